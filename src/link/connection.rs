//! One socket to one server. It never reconnects: once broken, it is replaced.

use std::sync::atomic::{AtomicBool, Ordering};

use fred::prelude::{Builder, Client, ClientLike, Config, Error, ErrorKind, ServerConfig, Value};
use fred::types::config::Server;
use fred::types::{ClusterHash, CustomCommand};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::CALL_TIMEOUT;
use super::NOT_OWNER;
use super::error::{GateError, Result};
use super::value::{Args, Reply};
use crate::tls::TlsSettingNames;

const TLS_SETTINGS: TlsSettingNames = TlsSettingNames {
    authorities: "FLASHSALE_REDIS_CA_FILE",
    certificate_and_key: "FLASHSALE_REDIS_CERT_FILE and FLASHSALE_REDIS_KEY_FILE",
};

/// Replies that say nothing against the connection. After any other error, such as `READONLY` or
/// `MOVED`, the lane looks for its primary again.
const HARMLESS_ERRORS: [&str; 9] = [
    "ERR ",
    "OOM ",
    "WRONGTYPE ",
    "LOADING ",
    "BUSY ",
    "MISCONF ",
    "NOSCRIPT",
    "NOPERM",
    NOT_OWNER,
];

pub(super) struct Connection {
    pub server: Server,
    client: Client,
    is_given_up: AtomicBool,
    /// fred goes on calling a connection that the server has closed "connected", and never answers
    /// what is sent on it. Only the end of its task tells.
    closed: CancellationToken,
    _task: AbortOnDropHandle<()>,
}

impl Connection {
    pub async fn open(config: &Config, server: Server) -> Result<Self> {
        let mut builder = Builder::from_config(Config {
            server: ServerConfig::Centralized {
                server: server.clone(),
            },
            ..config.clone()
        });
        builder.with_connection_config(|connection| {
            connection.connection_timeout = CALL_TIMEOUT;
            connection.internal_command_timeout = CALL_TIMEOUT;
            connection.max_command_attempts = 1;
            connection.tcp.nodelay = Some(true);
        });
        // Spawned, because dropping `init` halfway would leave fred's task running for good.
        let opening = tokio::spawn(Self::start(builder.build()?, server));
        opening
            .await
            .map_err(|error| GateError::Unavailable(error.to_string()))?
    }

    async fn start(client: Client, server: Server) -> Result<Self> {
        let freds_task = match client.init().await.map_err(GateError::from) {
            Ok(task) => AbortOnDropHandle::new(task),
            Err(GateError::Unavailable(why)) => {
                return Err(GateError::Unavailable(format!("{server}: {why}")));
            }
            Err(other) => return Err(other),
        };
        let closed = CancellationToken::new();
        let closes = closed.clone().drop_guard();
        let task = tokio::spawn(async move {
            let _ = freds_task.await;
            drop(closes);
        });
        Ok(Self {
            server,
            client,
            is_given_up: AtomicBool::new(false),
            closed,
            _task: AbortOnDropHandle::new(task),
        })
    }

    pub fn is_usable(&self) -> bool {
        !self.is_given_up.load(Ordering::Relaxed) && !self.closed.is_cancelled()
    }

    pub fn give_up(&self) {
        self.is_given_up.store(true, Ordering::Relaxed);
    }

    pub async fn send(&self, command: &'static str, args: Args) -> Result<Reply> {
        Ok(self
            .send_values(command, args.freeze().values().collect())
            .await?)
    }

    pub async fn send_values(
        &self,
        command: &'static str,
        args: Vec<Value>,
    ) -> std::result::Result<Reply, Error> {
        let command = CustomCommand::new_static(command, ClusterHash::Random, false);
        let reply = tokio::select! {
            biased;
            reply = self.client.custom(command, args) => reply,
            () = self.closed.cancelled() => Err(Error::new(ErrorKind::IO, "the connection was closed")),
        };
        if let Err(error) = &reply
            && !HARMLESS_ERRORS
                .iter()
                .any(|prefix| error.details().starts_with(prefix))
        {
            self.give_up();
        }
        reply.map(Reply)
    }
}

impl From<Error> for GateError {
    fn from(error: Error) -> Self {
        let details = error.details();
        let says = |parts: &[&str]| parts.iter().any(|part| details.contains(part));
        if details.starts_with(NOT_OWNER) {
            Self::NotOwner
        } else if let Some(explanation) = TLS_SETTINGS.explain(details) {
            Self::Misconfigured(explanation)
        } else if says(&["NOPERM", "user executing the script", "ACL failure"]) {
            Self::Misconfigured(format!(
                "the user's ACL forbids what flashsale needs; docs/configuration.md lists it ({details})"
            ))
        } else if *error.kind() == ErrorKind::Auth || says(&["WRONGPASS", "NOAUTH", "ERR AUTH"]) {
            Self::Misconfigured(format!("wrong or missing user name or password: {details}"))
        } else if *error.kind() == ErrorKind::Tls {
            Self::Misconfigured(format!("TLS cannot be set up: {details}"))
        } else if says(&["cluster support disabled"]) {
            Self::Misconfigured("the server is not a cluster; use a redis:// URL".into())
        } else {
            Self::Unavailable(details.to_owned())
        }
    }
}

/// Reads a host and a port. An empty host means "where you reached me".
pub(super) fn announced_server(host: &Reply, port: &Reply, asked: &Server) -> Option<Server> {
    let host = host
        .as_text()
        .filter(|host| !host.is_empty())
        .unwrap_or(&asked.host);
    let port = port
        .parse()
        .or_else(|| port.as_integer()?.try_into().ok())?;
    Some(Server::new(host.to_owned(), port))
}
