//! Reads a Postgres URL as libpq takes it and as providers print it.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{anyhow, bail, ensure};
use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};

use super::error::describe;
use crate::tls::TlsFiles;

const DEFAULT_PORT: u16 = 5432;
const TCP_USER_TIMEOUT: Duration = Duration::from_secs(10);
const KEEPALIVE_IDLE: Duration = Duration::from_secs(10);

pub(super) struct Address {
    /// One for each host, in the URL's order.
    pub hosts: Vec<Config>,
    pub tls: TlsFiles,
}

/// A URL's query, sorted into what we act on and what the driver does.
#[derive(Default)]
struct Parameters {
    ssl_mode: Option<SslMode>,
    /// Naming a certificate or an authority asks for TLS.
    names_certificates: bool,
    tls: TlsFiles,
    for_driver: Vec<String>,
}

impl Parameters {
    fn take(&mut self, name: &str, value: &str) -> anyhow::Result<()> {
        let path = || {
            Some(PathBuf::from(
                &*percent_decode_str(value).decode_utf8_lossy(),
            ))
        };
        self.names_certificates |= matches!(name, "sslrootcert" | "sslcert");
        match (name, value) {
            ("sslmode", "disable") => self.ssl_mode = Some(SslMode::Disable),
            ("sslmode", "require" | "verify-ca" | "verify-full") => {
                self.ssl_mode = Some(SslMode::Require);
            }
            ("sslmode", "prefer" | "allow") | ("sslrootcert", "system") => {}
            ("sslrootcert", _) => self.tls.authorities = path(),
            ("sslcert", _) => self.tls.certificate = path(),
            ("sslkey", _) => self.tls.key = path(),
            ("target_session_attrs", "primary" | "read-write") => {
                self.for_driver.push(format!("{name}=read-write"));
            }
            ("target_session_attrs", "standby" | "prefer-standby" | "read-only") => {
                bail!("the ledger is written to, so target_session_attrs must be primary")
            }
            ("keepalives_count", _) => self.for_driver.push(format!("keepalives_retries={value}")),
            // Text always travels as UTF-8, and the others describe what we do anyway.
            ("client_encoding" | "fallback_application_name" | "pgbouncer", _)
            | ("gssencmode", "disable" | "prefer")
            | ("sslcompression", "0")
            | ("sslsni", "1") => {}
            _ => self.for_driver.push(format!("{name}={value}")),
        }
        Ok(())
    }
}

/// TLS is never used without verifying the server. Unless the URL says otherwise, it is off on
/// this machine and used wherever else the server offers it.
pub(super) fn parse(url: &str) -> anyhow::Result<Address> {
    ensure!(
        url.starts_with("postgres://") || url.starts_with("postgresql://"),
        "it must start with postgres:// or postgresql://"
    );
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let mut parameters = Parameters::default();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        parameters.take(name, value)?;
    }
    let whole: Config = format!("{base}?{}", parameters.for_driver.join("&"))
        .parse()
        .map_err(|error| anyhow!(describe(&error)))?;

    let ssl_mode = match (parameters.ssl_mode, parameters.names_certificates) {
        (Some(mode), _) => mode,
        (None, true) => SslMode::Require,
        (None, false) if is_local(&whole) => SslMode::Disable,
        (None, false) => SslMode::Prefer,
    };
    let host_count = whole.get_hosts().len().max(whole.get_hostaddrs().len());
    ensure!(host_count > 0, "it names no host");
    let mut hosts: Vec<_> = (0..host_count)
        .map(|index| for_one_host(&whole, index))
        .collect();
    for host in &mut hosts {
        host.ssl_mode(ssl_mode);
        if host_count > 1 {
            host.target_session_attrs(TargetSessionAttrs::ReadWrite);
        }
    }
    Ok(Address {
        hosts,
        tls: parameters.tls,
    })
}

fn is_local(config: &Config) -> bool {
    let is_local_name = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local_name)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

/// The driver would try the hosts itself, but waits for ever on one that accepts and says nothing.
fn for_one_host(whole: &Config, index: usize) -> Config {
    let mut config = Config::new();
    match whole.get_hosts().get(index) {
        Some(Host::Tcp(name)) => {
            config.host(name);
        }
        Some(Host::Unix(path)) => {
            config.host_path(path);
        }
        None => {}
    }
    if let Some(address) = whole.get_hostaddrs().get(index) {
        config.hostaddr(*address);
    }
    if let Some(user) = whole.get_user() {
        config.user(user);
    }
    if let Some(password) = whole.get_password() {
        config.password(password);
    }
    if let Some(database) = whole.get_dbname() {
        config.dbname(database);
    }
    if let Some(options) = whole.get_options() {
        config.options(options);
    }
    if let Some(interval) = whole.get_keepalives_interval() {
        config.keepalives_interval(interval);
    }
    if let Some(retries) = whole.get_keepalives_retries() {
        config.keepalives_retries(retries);
    }
    let ports = whole.get_ports();
    config
        .port(
            ports
                .get(index)
                .or(ports.first())
                .copied()
                .unwrap_or(DEFAULT_PORT),
        )
        .application_name(whole.get_application_name().unwrap_or("flashsale-worker"))
        .ssl_negotiation(whole.get_ssl_negotiation())
        .channel_binding(whole.get_channel_binding())
        .target_session_attrs(whole.get_target_session_attrs())
        .tcp_user_timeout(TCP_USER_TIMEOUT)
        .keepalives(whole.get_keepalives())
        .keepalives_idle(whole.get_keepalives_idle().min(KEEPALIVE_IDLE));
    config
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_providers_url_is_understood() {
        let url = "postgresql://u:p%40ss@db.example.com:6543/shop\
            ?sslmode=verify-full&sslrootcert=%2Fetc%2Fca.pem&channel_binding=require";
        let Address { hosts, tls } = parse(url).unwrap();
        assert_eq!(hosts[0].get_ssl_mode(), SslMode::Require);
        assert_eq!(hosts[0].get_password(), Some(&b"p@ss"[..]));
        assert_eq!(tls.authorities, Some("/etc/ca.pem".into()));
    }

    #[test]
    fn libpqs_parameters_are_understood() {
        let url = "postgres://u@one,two:5433/shop?target_session_attrs=primary&keepalives_count=4\
            &client_encoding=UTF8&sslcert=c.pem&sslkey=k.pem";
        let Address { hosts, tls } = parse(url).unwrap();
        assert_eq!(hosts[1].get_hosts(), [Host::Tcp("two".into())]);
        assert_eq!(
            [hosts[0].get_ports(), hosts[1].get_ports()],
            [[5432], [5433]]
        );
        assert_eq!(
            hosts[1].get_target_session_attrs(),
            TargetSessionAttrs::ReadWrite
        );
        assert_eq!(hosts[1].get_keepalives_retries(), Some(4));
        assert_eq!(
            (tls.certificate, tls.key),
            (Some("c.pem".into()), Some("k.pem".into()))
        );
    }

    #[test]
    fn trusting_the_systems_authorities_requires_tls() {
        for host in ["localhost", "db.example.com"] {
            let address = parse(&format!("postgres://u@{host}/shop?sslrootcert=system")).unwrap();
            assert_eq!(address.hosts[0].get_ssl_mode(), SslMode::Require);
        }
    }

    #[test]
    fn a_bad_url_is_named_without_its_password() {
        let error = parse("postgres://u:hunter2@db/shop?colour=red")
            .err()
            .unwrap()
            .to_string();
        assert!(
            error.contains("colour") && !error.contains("hunter2"),
            "{error}"
        );
    }

    #[test]
    fn a_damaged_url_is_refused_or_has_a_host() {
        let samples =
            ["postgres://ann:p%40ss@db1:5432,[::1]:5433/shop?sslmode=disable&connect_timeout=5"];
        crate::fuzz::fuzz(&samples, |text| {
            assert!(parse(text).map_or(true, |address| !address.hosts.is_empty()));
        });
    }
}
