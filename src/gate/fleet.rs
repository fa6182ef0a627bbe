//! Which edges, workers and storefronts are running.

use std::net::SocketAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::client::Gate;
use super::script::Script;
use crate::api::DaemonInfo;
use crate::link::error::Result;
use crate::link::{Args, Reply};
use crate::sale::{Lane, Time};

/// What a daemon says of itself.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Announcement {
    /// `edge`, `worker` or `storefront`.
    pub role: String,
    pub host: String,
    listen: String,
    version: String,
    started_at: Time,
    /// Why it is not ready.
    pub trouble: Option<String>,
}

impl Announcement {
    pub fn new(role: &str, listen: SocketAddr) -> Self {
        Self::from_info(role, DaemonInfo::for_this_process(listen), None)
    }

    /// A storefront has no access to the gate, so the worker that takes its heartbeat registers it.
    pub fn for_storefront(daemon: DaemonInfo, error: Option<String>) -> Self {
        Self::from_info("storefront", daemon, error)
    }

    fn from_info(role: &str, daemon: DaemonInfo, error: Option<String>) -> Self {
        Self {
            role: role.into(),
            host: daemon.host,
            listen: daemon.listen,
            version: daemon.version,
            started_at: daemon.started_at,
            trouble: error,
        }
    }

    pub fn name(&self) -> String {
        format!("{} {} {}", self.role, self.host, self.listen)
    }
}

impl Gate {
    pub async fn announce(&self, daemon: &Announcement) -> Result<()> {
        let args = Args::default()
            .text(daemon.name())
            .text(serde_json::to_vec(daemon).expect("plain data is JSON"));
        self.run_on_lane(Script::Announce, Lane::FIRST, args)
            .await
            .map(drop)
    }

    /// Each with how long it has been silent.
    pub async fn fleet(&self) -> Result<Vec<(Announcement, Duration)>> {
        let reply = self
            .run_on_lane(Script::Announce, Lane::FIRST, Args::default())
            .await?;
        let read = |(silence, said): (Reply, Reply)| {
            Some((
                serde_json::from_slice(said.as_bytes()?).ok()?,
                Duration::from_millis(silence.as_integer()?.unsigned_abs()),
            ))
        };
        Ok(reply.into_list()?.pairs().filter_map(read).collect())
    }
}
