//! `flashsale demo`, as a newcomer meets it.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use flashsale::servers::{Process, free_port, run_unprivileged};
use tempfile::TempDir;

use crate::support::*;

pub struct Demo {
    pub process: Process,
    pub output: String,
    pub site: Site,
    pub port: u16,
}

impl Demo {
    pub async fn start(mut command: Command, data: &Path, log: PathBuf) -> Self {
        let port = free_port().unwrap();
        command
            .args(["--port", &port.to_string(), "--data-dir"])
            .arg(data);
        let mut process = Process::start("demo", command, &log).unwrap();
        let output = || std::fs::read_to_string(&log).unwrap();
        process.wait_until(|| output().contains("/result")).unwrap();
        Self {
            process,
            output: output(),
            site: Site::at(port),
            port,
        }
    }

    /// The address that the demo printed after `label`.
    pub fn url(&self, label: &str) -> String {
        self.output
            .split_once(label)
            .unwrap()
            .1
            .split_whitespace()
            .next()
            .unwrap()
            .to_owned()
    }

    /// Runs commands in a shell that has loaded the demo's settings.
    pub fn shell(&self, commands: &str) -> String {
        let load = self
            .output
            .lines()
            .find(|line| line.starts_with("  . "))
            .unwrap();
        run(Command::new("sh").args(["-ec", &format!("{load}\n{commands}")]))
    }

    /// Ctrl-C, after which nothing that the demo started may be left.
    fn interrupt(mut self) {
        let children = run(Command::new("pgrep").args(["-P", &self.process.id().to_string()]));
        self.process.stop();
        assert!(self.process.exit_status().unwrap().success());
        let survivors = Command::new("ps")
            .args(["-o", "args=", "-p", &children.replace('\n', ",")])
            .output()
            .unwrap()
            .stdout;
        assert_eq!(String::from_utf8(survivors).unwrap(), "");
        assert!(std::net::TcpStream::connect(("127.0.0.1", self.port)).is_err());
    }
}

pub fn demo(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.arg("demo");
    command
}

#[tokio::test(flavor = "multi_thread")]
async fn the_printed_commands_work_and_data_survives_a_restart() {
    let dir = TempDir::new().unwrap();
    // Like root's home, it is closed to the user that Postgres runs as.
    std::fs::set_permissions(dir.path(), Permissions::from_mode(0o700)).unwrap();
    let data = dir.path().join("my demo's data");
    let first = Demo::start(demo(FLASHSALE), &data, dir.path().join("first.log")).await;
    assert_eq!(
        first.site.get("/s/trail-runner").await.header("server"),
        "nginx"
    );
    let pasted: Vec<_> = first
        .output
        .lines()
        .skip_while(|line| !line.contains("sale list"))
        .filter(|line| line.starts_with("  "))
        .collect();
    let printed = first.shell(&pasted.join("\n"));
    assert!(
        printed.contains("The audit is clean.") && printed.contains(r#""status":"queued""#),
        "{printed}"
    );
    assert!(
        !first
            .output
            .contains(&first.shell("echo $FLASHSALE_ADMIN_TOKEN"))
    );
    assert!(!first.shell("flashsale doctor").contains("FAIL"));
    Ran::from(
        demo(FLASHSALE)
            .arg("--data-dir")
            .arg(&data)
            .output()
            .unwrap(),
    )
    .fails_with("another demo is using");
    first.interrupt();

    let mut again = demo(FLASHSALE);
    again.args(["--crowd", "400", "--no-nginx"]);
    let second = Demo::start(again, &data, dir.path().join("second.log")).await;
    assert!(
        second
            .shell("flashsale order list stickers")
            .contains(" ann ")
    );
    wait_until!(
        std::fs::read_to_string(&second.process.log)
            .unwrap()
            .contains("250 sold out, 150 won")
    );
    assert_eq!(second.site.state("trail-runner").await, "sold_out");
    second.interrupt();
}

/// Run by an ordinary user, this test is that user; run by root, it is `nobody`.
#[tokio::test(flavor = "multi_thread")]
async fn the_demo_works_without_privileges() {
    let dir = TempDir::new_in("/tmp").unwrap();
    std::fs::set_permissions(dir.path(), Permissions::from_mode(0o777)).unwrap();
    run(Command::new("cp").args([FLASHSALE, WORKER]).arg(dir.path()));
    let mut command = demo(dir.path().join("flashsale"));
    run_unprivileged(&mut command).unwrap();
    if cfg!(target_os = "linux") {
        command.env(
            "PATH",
            format!(
                "{}:/usr/bin:/bin",
                flashsale::servers::Redis::program()
                    .unwrap()
                    .with_file_name("")
                    .display()
            ),
        );
    }
    let demo = Demo::start(
        command,
        &dir.path().join("data"),
        dir.path().join("demo.log"),
    )
    .await;
    assert!(demo.output.contains("nginx in front of two edges"));
    assert!(
        demo.shell(&format!(
            "flashsale load crowd trail-runner --buyers 30 --url {}",
            demo.site.url
        ))
        .contains(r#"{"won":30}"#)
    );
    demo.interrupt();
}

#[test]
fn a_missing_server_comes_with_the_command_that_installs_it() {
    let dir = TempDir::new().unwrap();
    let mut command = demo(FLASHSALE);
    command
        .env("PATH", "/nonexistent")
        .args(["--port", &free_port().unwrap().to_string(), "--data-dir"])
        .arg(dir.path());
    Ran::from(command.output().unwrap()).fails_with("install redis");
}
