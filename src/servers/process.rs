//! Child processes that never outlive their parent.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, Uid, User};

const START_TIMEOUT: Duration = Duration::from_secs(60);
const STOP_TIMEOUT: Duration = Duration::from_secs(15);
const LOG_LINES_IN_AN_ERROR: usize = 8;

pub struct Process {
    name: String,
    child: Child,
    pub log: PathBuf,
}

impl Process {
    /// Its output is appended to `log`. On Linux it is stopped when the calling thread ends.
    pub fn start(name: &str, mut command: Command, log: &Path) -> anyhow::Result<Self> {
        let output = File::options()
            .create(true)
            .append(true)
            .open(log)
            .with_context(|| format!("cannot write {}", log.display()))?;
        // In a group of its own, Ctrl-C reaches only the parent, which stops things in order.
        command
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .process_group(0);
        #[cfg(target_os = "linux")]
        #[allow(unsafe_code)]
        // SAFETY: prctl is async-signal-safe, and the closure touches nothing else.
        unsafe {
            command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGINT)?));
        }
        let child = command
            .spawn()
            .with_context(|| format!("cannot start {}", command.get_program().display()))?;
        Ok(Self {
            name: name.into(),
            child,
            log: log.into(),
        })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn exit_status(&mut self) -> Option<std::process::ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    pub fn signal(&mut self, signal: Signal) {
        // Once it has been reaped, its id may belong to another process.
        if self.exit_status().is_none() {
            let _ = kill(Pid::from_raw(self.id() as i32), signal);
        }
    }

    pub(crate) fn failure(&self, what: &str) -> anyhow::Error {
        let log = std::fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        let last_lines = lines[lines.len().saturating_sub(LOG_LINES_IN_AN_ERROR)..].join("\n");
        anyhow!(
            "{} {what}. The end of {}:\n{last_lines}",
            self.name,
            self.log.display()
        )
    }

    pub fn require_running(&mut self) -> anyhow::Result<()> {
        match self.exit_status() {
            Some(status) => Err(self.failure(&format!("stopped ({status})"))),
            None => Ok(()),
        }
    }

    pub fn wait_until(&mut self, mut is_ready: impl FnMut() -> bool) -> anyhow::Result<()> {
        let started = Instant::now();
        while !is_ready() {
            self.require_running()?;
            if started.elapsed() > START_TIMEOUT {
                return Err(self.failure("did not become ready"));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }

    /// Every server used here takes SIGINT as "stop now, cleanly".
    pub fn stop(&mut self) {
        self.end_with(Signal::SIGINT);
    }

    /// Waits for the process to end, and kills it if it takes too long.
    pub fn end_with(&mut self, signal: Signal) {
        self.signal(signal);
        self.signal(Signal::SIGCONT);
        let started = Instant::now();
        while self.exit_status().is_none() && started.elapsed() < STOP_TIMEOUT {
            std::thread::sleep(Duration::from_millis(5));
        }
        self.signal(Signal::SIGKILL);
        let _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

/// If this is root, makes `command` run as `nobody`, and gives that user.
pub fn run_unprivileged(command: &mut Command) -> anyhow::Result<Option<User>> {
    if !Uid::effective().is_root() {
        return Ok(None);
    }
    let user = User::from_name("nobody")?.context("there is no user `nobody` to run as")?;
    command
        .uid(user.uid.as_raw())
        .gid(user.gid.as_raw())
        .current_dir("/");
    Ok(Some(user))
}
