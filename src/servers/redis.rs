//! A private Redis with the shipped settings.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::{Process, create_private_dir, find_program, free_port, write_private};

const SHIPPED_CONFIG: &str = include_str!("../../deploy/redis.conf");

pub struct Redis {
    pub process: Process,
    pub port: u16,
    pub dir: PathBuf,
    /// For the server, from its next restart on.
    pub environment: Vec<(&'static str, PathBuf)>,
    password: String,
}

impl Redis {
    pub fn program() -> anyhow::Result<PathBuf> {
        find_program(&["redis-server", "valkey-server"], "redis-server", "redis")
    }

    /// `extra` holds further lines for redis.conf.
    pub fn start(dir: &Path, password: &str, extra: &str) -> anyhow::Result<Self> {
        let port = free_port()?;
        create_private_dir(dir)?;
        let config = format!(
            "{SHIPPED_CONFIG}\nbind 127.0.0.1\nport {port}\nrequirepass {password}\n{extra}\n"
        );
        write_private(&dir.join("redis.conf"), &config)?;
        Ok(Self {
            process: launch(dir, port, password, &[])?,
            environment: Vec::new(),
            port,
            dir: dir.into(),
            password: password.into(),
        })
    }

    /// On the same port and data.
    pub fn restart(&mut self) -> anyhow::Result<()> {
        self.process.stop();
        self.process = launch(&self.dir, self.port, &self.password, &self.environment)?;
        Ok(())
    }

    pub fn url(&self) -> String {
        format!("redis://:{}@127.0.0.1:{}", self.password, self.port)
    }
}

fn launch(
    dir: &Path,
    port: u16,
    password: &str,
    environment: &[(&str, PathBuf)],
) -> anyhow::Result<Process> {
    let mut command = Command::new(Redis::program()?);
    command
        .arg("./redis.conf")
        .current_dir(dir)
        .envs(environment.iter().cloned());
    let mut process = Process::start("Redis", command, &dir.with_extension("log"))?;
    process.wait_until(|| has_loaded(port, password).unwrap_or(false))?;
    Ok(process)
}

fn has_loaded(port: u16, password: &str) -> std::io::Result<bool> {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    stream.set_read_timeout(Some(Duration::from_secs(2)))?;
    stream.write_all(format!("AUTH {password}\r\nPING\r\n").as_bytes())?;
    let mut reply = [0; b"+OK\r\n+PONG".len()];
    stream.read_exact(&mut reply)?;
    Ok(reply.ends_with(b"+PONG"))
}
