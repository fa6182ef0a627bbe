//! aiosmtpd, and what it has received.

use std::path::{Path, PathBuf};
use std::process::Command;

use flashsale::servers::Process;
use serde::Deserialize;

use super::*;

pub struct MailServer {
    pub port: u16,
    process: Option<Process>,
    arguments: Vec<String>,
    inbox: PathBuf,
}

#[derive(Debug, Deserialize)]
pub struct Mail {
    pub to: Vec<String>,
    pub headers: Value,
    pub text: String,
    pub html: String,
    pub is_encrypted: bool,
}

impl Mail {
    pub fn subject(&self) -> String {
        text(&self.headers["subject"])
    }

    pub fn link(&self) -> &str {
        self.text
            .split_whitespace()
            .find(|word| word.starts_with("http"))
            .unwrap()
    }

    pub fn code(&self) -> &str {
        self.text
            .lines()
            .find(|line| line.len() == 6 && line.parse::<u32>().is_ok())
            .unwrap()
    }
}

impl MailServer {
    pub async fn start(dir: &Path, arguments: &[&str]) -> Self {
        let port = free_port().unwrap();
        let mut server = Self {
            port,
            process: None,
            arguments: arguments.iter().map(ToString::to_string).collect(),
            inbox: dir.join(format!("inbox-{port}")),
        };
        server.resume().await;
        server
    }

    pub async fn resume(&mut self) {
        let mut command = Command::new("python3");
        command
            .arg(format!("{HERE}/mail_server.py"))
            .arg(self.port.to_string())
            .arg(&self.inbox)
            .args(&self.arguments);
        let mut process =
            Process::start("aiosmtpd", command, &self.inbox.with_extension("log")).unwrap();
        process
            .wait_until(|| std::net::TcpStream::connect(("127.0.0.1", self.port)).is_ok())
            .unwrap();
        self.process = Some(process);
    }

    pub fn stop(&mut self) {
        self.process.take().unwrap().end_with(Signal::SIGKILL);
    }

    pub fn set_options(&self, options: Value) {
        std::fs::write(self.inbox.with_extension("json"), options.to_string()).unwrap();
    }

    pub fn count_rejections(&self) -> usize {
        let lines = std::fs::read_to_string(self.inbox.with_extension("rejected"));
        lines.unwrap_or_default().lines().count()
    }

    pub fn count_subjects(&self, part: &str) -> usize {
        self.all()
            .iter()
            .filter(|mail| mail.subject().contains(part))
            .count()
    }

    /// In the order of their arrival.
    pub fn all(&self) -> Vec<Mail> {
        let lines = std::fs::read_to_string(&self.inbox).unwrap_or_default();
        lines
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    pub fn subjects_for(&self, address: &str) -> Vec<String> {
        self.all()
            .iter()
            .filter(|mail| mail.to == [address])
            .map(Mail::subject)
            .collect()
    }

    /// Waits for one, and gives the latest.
    pub async fn gets(&self, address: &str, subject: &str) -> Mail {
        let find = || {
            self.all()
                .into_iter()
                .rfind(|mail| mail.to == [address] && mail.subject().contains(subject))
        };
        let deadline = Instant::now() + Duration::from_secs(60);
        while find().is_none() && Instant::now() < deadline {
            sleep_ms(50).await;
        }
        find().unwrap_or_else(|| panic!("no {subject:?} among {:?}", self.subjects_for(address)))
    }
}
