//! A private Postgres.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};

use super::{
    Process, create_private_dir, find_program, free_port, run_unprivileged, write_private,
};

pub struct Postgres {
    pub process: Process,
    pub port: u16,
    pub dir: PathBuf,
    password: String,
}

/// A command for one of Postgres's programs, and the name by which it can reach the folder.
struct Invocation {
    command: Command,
    dir: PathBuf,
    _open_dir: File,
}

impl Postgres {
    pub fn program(name: &str) -> anyhow::Result<PathBuf> {
        let server = find_program(&["postgres"], "postgresql", "postgresql@17")?;
        Ok(server.canonicalize()?.with_file_name(name))
    }

    pub fn start(dir: &Path, password: &str) -> anyhow::Result<Self> {
        create_private_dir(dir)?;
        if !dir.join("data/PG_VERSION").exists() {
            initialize(dir, password)?;
        }
        let port = free_port()?;
        Ok(Self {
            process: launch(dir, port)?,
            port,
            dir: dir.into(),
            password: password.into(),
        })
    }

    /// On the same port and data.
    pub fn restart(&mut self) -> anyhow::Result<()> {
        self.process.stop();
        self.process = launch(&self.dir, self.port)?;
        Ok(())
    }

    pub fn url(&self) -> String {
        format!(
            "postgres://flashsale:{}@127.0.0.1:{}/postgres",
            self.password, self.port
        )
    }
}

/// Postgres refuses to run as root, and the user that it gets instead may not be able to enter the
/// folders above `dir`, such as root's home. It reaches `dir` through an open descriptor then.
fn invoke(program: &str, dir: &Path) -> anyhow::Result<Invocation> {
    let mut command = Command::new(Postgres::program(program)?);
    let open_dir = File::open(dir)?;
    // macOS's Postgres will not start without a valid locale.
    command.env("LC_ALL", "C");
    let mut name = dir.to_owned();
    if let Some(user) = run_unprivileged(&mut command)? {
        chown(dir, Some(user.uid.as_raw()), Some(user.gid.as_raw()))?;
        if cfg!(target_os = "linux") {
            fcntl(&open_dir, FcntlArg::F_SETFD(FdFlag::empty()))?;
            name = format!("/proc/self/fd/{}", open_dir.as_raw_fd()).into();
        }
    }
    command.arg("-D").arg(name.join("data"));
    Ok(Invocation {
        command,
        dir: name,
        _open_dir: open_dir,
    })
}

fn initialize(dir: &Path, password: &str) -> anyhow::Result<()> {
    let mut initdb = invoke("initdb", dir)?;
    let password_file = dir.join("password");
    write_private(&password_file, password)?;
    chown(&password_file, Some(dir.metadata()?.uid()), None)?;
    let output = initdb
        .command
        .args(["--username=flashsale", "--encoding=UTF8", "--locale=C"])
        .args(["--auth=scram-sha-256", "--no-sync", "--pwfile"])
        .arg(initdb.dir.join("password"))
        .output()
        .context("cannot run initdb")?;
    std::fs::remove_file(password_file)?;
    ensure!(
        output.status.success(),
        "initdb failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}

fn launch(dir: &Path, port: u16) -> anyhow::Result<Process> {
    let mut server = invoke("postgres", dir)?;
    server
        .command
        .args(["-h", "127.0.0.1", "-k", "", "-p", &port.to_string()]);
    let mut process = Process::start("Postgres", server.command, &dir.with_extension("log"))?;
    let own_id = process.id().to_string();
    process.wait_until(|| {
        let status = std::fs::read_to_string(dir.join("data/postmaster.pid")).unwrap_or_default();
        status.lines().next() == Some(&own_id) && status.trim_end().ends_with("ready")
    })?;
    Ok(process)
}
