//! Keeps a working connection per lane, and puts a deadline on every call. The driver, fred, is
//! used nowhere else.

mod cluster;
mod connection;
pub mod error;
mod keys;
mod sentinel;
mod topology;
mod value;

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use bytes::Bytes;
use fred::prelude::Value;
use fred::types::config::Server;
use tokio::sync::Mutex;
use tokio::time::timeout_at;

pub use keys::{contact_name, key, storefront_key};
pub use topology::Topology;
pub use value::{Args, List, Reply};

use crate::sale::{LANES, Lane};
use connection::Connection;
use error::{GateError, Result};

/// The longest that anyone waits for Redis, so that requests fail within two seconds.
pub const CALL_TIMEOUT: Duration = Duration::from_millis(1500);
/// Starts the error of a script that a worker of another ledger has called.
pub const NOT_OWNER: &str = "NOTOWNER";
/// How long a lane answers with its last failure before it tries to connect again.
const RECONNECT_PAUSE: Duration = Duration::from_millis(100);

/// A script as Redis knows it.
pub struct Program {
    source: Bytes,
    sha: Bytes,
}

impl Program {
    pub fn new(source: String) -> Self {
        Self {
            sha: fred::util::sha1_hash(&source).into(),
            source: source.into(),
        }
    }
}

type SharedSlot = Arc<Mutex<Weak<Connection>>>;

pub struct Link {
    topology: Arc<Topology>,
    routes: [Route; LANES],
    /// Present if lanes on one server share a connection, so that their calls are pipelined.
    by_server: Option<parking_lot::Mutex<HashMap<Server, SharedSlot>>>,
}

#[derive(Default)]
struct Route {
    current: ArcSwapOption<Connection>,
    /// Held while connecting.
    last_failure: Mutex<Option<Failure>>,
}

struct Failure {
    at: Instant,
    error: GateError,
}

impl Route {
    fn usable(&self) -> Option<Arc<Connection>> {
        self.current
            .load_full()
            .filter(|connection| connection.is_usable())
    }
}

fn timed_out() -> GateError {
    GateError::Unavailable("no answer in time".into())
}

impl Link {
    pub fn per_lane(topology: Arc<Topology>) -> Self {
        Self {
            topology,
            routes: Default::default(),
            by_server: None,
        }
    }

    pub fn shared(topology: Arc<Topology>) -> Self {
        Self {
            by_server: Some(Default::default()),
            ..Self::per_lane(topology)
        }
    }

    /// The address of the lane's primary.
    pub async fn address(&self, lane: Lane) -> Result<String> {
        let connection = self.connection(lane, Instant::now() + CALL_TIMEOUT).await?;
        Ok(connection.server.to_string())
    }

    pub async fn send(&self, lane: Lane, command: &'static str, args: Args) -> Result<Reply> {
        self.send_until(Instant::now() + CALL_TIMEOUT, lane, command, args)
            .await
    }

    pub async fn send_until(
        &self,
        deadline: Instant,
        lane: Lane,
        command: &'static str,
        args: Args,
    ) -> Result<Reply> {
        let connection = self.connection(lane, deadline).await?;
        in_time(&connection, deadline, connection.send(command, args)).await
    }

    pub async fn evaluate(
        &self,
        deadline: Instant,
        lane: Lane,
        program: &Program,
        keys: &[Bytes],
        args: Args,
    ) -> Result<Reply> {
        let args = args.freeze();
        let values = |body: &Bytes| {
            let head = [
                Value::Bytes(body.clone()),
                Value::Integer(keys.len() as i64),
            ];
            let keys = keys.iter().cloned().map(Value::Bytes);
            head.into_iter().chain(keys).chain(args.values()).collect()
        };
        let connection = self.connection(lane, deadline).await?;
        let evaluation = async {
            match connection
                .send_values("EVALSHA", values(&program.sha))
                .await
            {
                Err(error) if error.details().starts_with("NOSCRIPT") => Ok(connection
                    .send_values("EVAL", values(&program.source))
                    .await?),
                reply => Ok(reply?),
            }
        };
        in_time(&connection, deadline, evaluation).await
    }

    async fn connection(&self, lane: Lane, deadline: Instant) -> Result<Arc<Connection>> {
        let finding = async {
            if let Some(connection) = self.routes[lane.index()].usable() {
                if self.topology.is_still_primary(&connection.server).await {
                    return Ok(connection);
                }
                connection.give_up();
            }
            Box::pin(self.reconnect(lane)).await
        };
        timeout_at(deadline.into(), finding)
            .await
            .map_err(|_| timed_out())?
    }

    async fn reconnect(&self, lane: Lane) -> Result<Arc<Connection>> {
        let route = &self.routes[lane.index()];
        let mut last_failure = route.last_failure.lock().await;
        if let Some(connection) = route.usable() {
            return Ok(connection);
        }
        if let Some(failure) = &*last_failure
            && failure.at.elapsed() < RECONNECT_PAUSE
        {
            return Err(failure.error.clone());
        }
        let opened = self.open(lane).await;
        route.current.store(opened.as_ref().ok().cloned());
        *last_failure = opened.clone().err().map(|error| Failure {
            at: Instant::now(),
            error,
        });
        opened
    }

    async fn open(&self, lane: Lane) -> Result<Arc<Connection>> {
        let server = self.topology.primary(lane).await?;
        let slot = match &self.by_server {
            Some(slots) => slots.lock().entry(server.clone()).or_default().clone(),
            None => SharedSlot::default(),
        };
        let mut slot = slot.lock().await;
        if let Some(connection) = slot.upgrade().filter(|connection| connection.is_usable()) {
            return Ok(connection);
        }
        let connection = Arc::new(self.topology.connect(server).await?);
        *slot = Arc::downgrade(&connection);
        Ok(connection)
    }
}

async fn in_time(
    connection: &Connection,
    deadline: Instant,
    call: impl Future<Output = Result<Reply>>,
) -> Result<Reply> {
    let sent = Instant::now();
    timeout_at(deadline.into(), call).await.unwrap_or_else(|_| {
        // A call that spent its time in our own queue proves nothing about the server.
        if sent.elapsed() > CALL_TIMEOUT / 2 {
            connection.give_up();
        }
        Err(timed_out())
    })
}
