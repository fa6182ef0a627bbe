use std::path::{Path, PathBuf};
use std::process::Command;

use super::run;

/// A private authority, and a server certificate that it signed.
pub struct Certificates {
    pub authority: PathBuf,
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl Certificates {
    /// `names` as in `IP:127.0.0.1`.
    pub fn new(dir: &Path, names: &str) -> Self {
        std::fs::create_dir_all(dir).unwrap();
        let make = |name: &str| {
            let mut command = Command::new("openssl");
            command.current_dir(dir).args(
                "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(' '),
            );
            command.args([
                "-subj",
                &format!("/CN={name}"),
                "-keyout",
                &format!("{name}.key"),
                "-out",
                &format!("{name}.pem"),
            ]);
            command
        };
        run(&mut make("authority"));
        let signed =
            "-CA authority.pem -CAkey authority.key -addext basicConstraints=CA:FALSE -addext";
        run(make("server")
            .args(signed.split(' '))
            .arg(format!("subjectAltName={names}")));
        Self {
            authority: dir.join("authority.pem"),
            certificate: dir.join("server.pem"),
            key: dir.join("server.key"),
        }
    }
}
