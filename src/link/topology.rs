//! Finds the primary that holds a lane.
//!
//! fred only ever gets plain connections to single servers. Its own Cluster client needs every
//! shard up in order to connect, and its reconnection resends commands.

use std::sync::Arc;

use anyhow::{anyhow, ensure};
use fred::prelude::{Config, ServerConfig};
use fred::types::config::{Server, TlsConfig};

use super::cluster::Cluster;
use super::connection::Connection;
use super::error::{GateError, Result};
use super::sentinel::Sentinels;
use super::value::Args;
use crate::sale::Lane;
use crate::tls::TlsFiles;

pub struct Topology {
    config: Config,
    shape: Shape,
}

enum Shape {
    Single(Server),
    Cluster(Cluster),
    Sentinel(Arc<Sentinels>),
}

impl Topology {
    pub fn parse(url: &str, tls: &TlsFiles) -> anyhow::Result<Self> {
        ensure!(
            url.contains("://") && (url.starts_with("redis") || url.starts_with("valkey")),
            "it must start with redis://, rediss://, redis-cluster:// or redis-sentinel://"
        );
        let mut config = Config::from_url(url).map_err(|error| anyhow!("{}", error.details()))?;
        if config.tls.is_some() {
            config.tls = Some(TlsConfig::from(tls.client_config()?));
        } else {
            ensure!(
                tls.is_empty(),
                "a certificate file is set, so it must start with rediss"
            );
        }
        let shape = match config.server.clone() {
            ServerConfig::Centralized { server } => Shape::Single(server),
            ServerConfig::Clustered { hosts, .. } => Shape::Cluster(Cluster::new(hosts)),
            ServerConfig::Sentinel {
                hosts,
                service_name,
                username,
                password,
            } => {
                let config = Config {
                    username,
                    password,
                    database: None,
                    ..config.clone()
                };
                Shape::Sentinel(Sentinels::new(config, service_name, hosts))
            }
        };
        Ok(Self { config, shape })
    }

    pub(super) async fn primary(&self, lane: Lane) -> Result<Server> {
        match &self.shape {
            Shape::Single(server) => Ok(server.clone()),
            Shape::Cluster(cluster) => cluster.primary(&self.config, lane).await,
            Shape::Sentinel(sentinels) => sentinels.primary().await,
        }
    }

    /// Only Sentinel has to be asked: otherwise a server that is no longer the primary says so.
    pub(super) async fn is_still_primary(&self, server: &Server) -> bool {
        match &self.shape {
            Shape::Single(_) | Shape::Cluster(_) => true,
            Shape::Sentinel(sentinels) => Box::pin(sentinels.primary())
                .await
                .is_ok_and(|primary| primary == *server),
        }
    }

    pub(super) async fn connect(&self, server: Server) -> Result<Connection> {
        let connection = Connection::open(&self.config, server).await?;
        // The Sentinel that was asked may be behind.
        if let Shape::Sentinel(_) = self.shape {
            let role = connection
                .send("ROLE", Args::default())
                .await?
                .into_list()?
                .reply()?;
            if role.as_text() != Some("master") {
                let why = format!("{} is not the primary", connection.server);
                return Err(GateError::Unavailable(why));
            }
        }
        Ok(connection)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_url_is_refused_without_a_panic() {
        let samples = [
            "redis://ann:secret@host:6379/2",
            "redis-sentinel://:secret@one:26379?sentinelServiceName=main&node=two:26379",
            "redis-cluster://:secret@one:6379?node=two:6379",
        ];
        crate::fuzz::fuzz(&samples, |text| {
            drop(Topology::parse(text, &TlsFiles::default()))
        });
    }
}
