use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use flashsale::servers::{Process, free_port};

use super::*;

pub const FLASHSALE: &str = env!("CARGO_BIN_EXE_flashsale");
pub const WORKER: &str = env!("CARGO_BIN_EXE_flashsale-worker");

/// Settings, without their `FLASHSALE_` prefix.
pub type Settings = BTreeMap<&'static str, String>;

pub fn command(program: &str, settings: &Settings) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(
        settings
            .iter()
            .map(|(name, value)| (format!("FLASHSALE_{name}"), value)),
    );
    command
}

/// An edge, a worker or a storefront.
pub struct Daemon {
    pub process: Process,
    pub site: Site,
    pub port: u16,
    pub settings: Settings,
    pub program: &'static str,
    name: &'static str,
    dir: PathBuf,
}

impl Daemon {
    pub fn start(program: &'static str, settings: &Settings, dir: &Path) -> Self {
        let name = if program.ends_with("worker") {
            "worker"
        } else {
            "edge"
        };
        Self::start_on(free_port().unwrap(), name, program, settings, dir)
    }

    pub fn storefront(port: u16, settings: &Settings, dir: &Path) -> Self {
        Self::start_on(port, "storefront", FLASHSALE, settings, dir)
    }

    fn start_on(
        port: u16,
        name: &'static str,
        program: &'static str,
        settings: &Settings,
        dir: &Path,
    ) -> Self {
        let mut command = command(program, settings);
        command
            .args((name != "worker").then_some(name))
            .arg(format!("--listen=127.0.0.1:{port}"));
        let process =
            Process::start(name, command, &dir.join(format!("{name}-{port}.log"))).unwrap();
        Self {
            process,
            site: Site::at(port),
            port,
            settings: settings.clone(),
            program,
            name,
            dir: dir.into(),
        }
    }

    pub async fn ready(&mut self) {
        wait_until!({
            self.process.require_running().unwrap();
            self.site.get("/readyz").await.status == 200
        });
    }

    /// Waits until `/readyz` gives this as its reason.
    pub async fn objects(&self, reason: &str) {
        wait_until!(self.site.get("/readyz").await.text.contains(reason));
        assert_eq!(self.site.get("/readyz").await.status, 503);
        wait_until!(self.log().contains(reason));
    }

    pub fn kill(&mut self) {
        self.process.end_with(Signal::SIGKILL);
    }

    /// With `kill -9`, on the same port, and with its current settings.
    pub fn respawn(&mut self) {
        self.kill();
        *self = Self::start_on(
            self.port,
            self.name,
            self.program,
            &self.settings,
            &self.dir,
        );
    }

    pub async fn restart(&mut self) {
        self.respawn();
        self.ready().await;
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.process.log).unwrap()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!(
                "--- {}\n{}",
                self.process.log.display(),
                std::fs::read_to_string(&self.process.log).unwrap_or_default()
            );
        }
    }
}

/// Signals a server that the test started, and the processes that it forked.
pub fn signal_family(process: &mut Process, signal: Signal) {
    let children = Command::new("pgrep")
        .args(["-P", &process.id().to_string()])
        .output()
        .unwrap()
        .stdout;
    process.signal(signal);
    for child in String::from_utf8(children).unwrap().lines() {
        let _ = nix::sys::signal::kill(nix::unistd::Pid::from_raw(child.parse().unwrap()), signal);
    }
}
