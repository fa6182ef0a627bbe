//! Finds a lane's primary in a Cluster.

use std::collections::HashSet;

use fred::prelude::Config;
use fred::types::config::Server;
use futures_util::future::select_ok;
use parking_lot::Mutex;

use super::connection::{Connection, announced_server};
use super::error::{GateError, Result};
use super::keys;
use super::value::{Args, Reply};
use crate::sale::Lane;

pub(super) struct Cluster {
    seeds: Vec<Server>,
    /// The nodes as last reported, in case the seeds are down.
    learned: Mutex<Vec<Server>>,
}

fn slot(lane: Lane) -> u16 {
    fred::util::redis_keyslot(&keys::key(lane, ""))
}

impl Cluster {
    pub fn new(seeds: Vec<Server>) -> Self {
        Self {
            seeds,
            learned: Mutex::default(),
        }
    }

    pub async fn primary(&self, config: &Config, lane: Lane) -> Result<Server> {
        let learned = self.learned.lock().clone();
        let nodes: HashSet<_> = self.seeds.iter().cloned().chain(learned).collect();
        let questions = nodes
            .into_iter()
            .map(|node| Box::pin(self.ask(config, node, lane)));
        let (primary, _) = select_ok(questions).await?;
        Ok(primary)
    }

    async fn ask(&self, config: &Config, node: Server, lane: Lane) -> Result<Server> {
        let connection = Connection::open(config, node.clone()).await?;
        let ranges = connection
            .send("CLUSTER", Args::default().text("SLOTS"))
            .await?;
        let server = |described: Reply| {
            let (host, port) = described.into_list().ok()?.pairs().next()?;
            announced_server(&host, &port, &node)
        };
        let mut nodes = Vec::new();
        let mut primary = None;
        for range in ranges.into_list()? {
            let mut range = range.into_list()?;
            let slots = range.integer()?..=range.integer()?;
            // The primary comes first.
            let shard: Vec<_> = range.filter_map(server).collect();
            if slots.contains(&slot(lane)) {
                primary = shard.first().cloned();
            }
            nodes.extend(shard);
        }
        if !nodes.is_empty() {
            *self.learned.lock() = nodes;
        }
        primary.ok_or_else(|| GateError::Unavailable("the cluster has unassigned slots".into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sale::LANES;

    #[test]
    fn lanes_spread_evenly_over_cluster_slots() {
        for lane in Lane::all() {
            assert_eq!(usize::from(slot(lane)) / (16384 / LANES), lane.index());
        }
    }
}
