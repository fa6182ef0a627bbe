//! Fetches rounds from a drand relay, by version 1 of its HTTP API.

use std::time::Duration;

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::endpoint::parse_url;
use crate::sale::{BEACON_SCHEME, BeaconRound, Chain, QUICKNET_HASH};

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_REPLY_BYTES: usize = 16 * 1024;

pub struct Beacon {
    url: Url,
    client: reqwest::Client,
}

#[derive(Deserialize)]
struct Info {
    #[serde(flatten)]
    chain: Chain,
    #[serde(rename = "schemeID")]
    scheme: Option<String>,
}

#[derive(Deserialize)]
struct Signed {
    signature: String,
}

impl Beacon {
    pub fn new(url: &str) -> anyhow::Result<Self> {
        Ok(Self {
            url: parse_url(url)
                .context("FLASHSALE_BEACON_URL must start with https:// or http://")?,
            client: reqwest::Client::builder().timeout(TIMEOUT).build()?,
        })
    }

    /// For quicknet, the relay is not taken at its word.
    pub(super) async fn chain(&self) -> anyhow::Result<Chain> {
        if self.url.path().contains(QUICKNET_HASH) {
            return Ok(Chain::quicknet());
        }
        let Info { chain, scheme } = self.get(&["info"]).await?;
        ensure!(
            scheme
                .as_deref()
                .is_none_or(|scheme| scheme == BEACON_SCHEME),
            "its scheme is not {BEACON_SCHEME}; for quicknet, end the URL with /{QUICKNET_HASH}"
        );
        Ok(chain)
    }

    /// Not checked yet.
    pub(super) async fn round(&self, chain: Chain, round: u64) -> anyhow::Result<BeaconRound> {
        let Signed { signature } = self.get(&["public", &round.to_string()]).await?;
        Ok(BeaconRound {
            chain,
            round,
            signature,
        })
    }

    /// An error leaves out the URL, which may hold a key.
    async fn get<T: DeserializeOwned>(&self, path: &[&str]) -> anyhow::Result<T> {
        let mut url = self.url.clone();
        url.path_segments_mut()
            .expect("an HTTP URL")
            .pop_if_empty()
            .extend(path);
        let reply = self
            .client
            .get(url)
            .send()
            .await
            .and_then(reqwest::Response::error_for_status);
        let mut reply = reply.map_err(reqwest::Error::without_url)?;
        let mut body = Vec::new();
        while let Some(chunk) = reply.chunk().await.map_err(reqwest::Error::without_url)? {
            body.extend_from_slice(&chunk);
            ensure!(body.len() <= MAX_REPLY_BYTES, "its reply is too large");
        }
        serde_json::from_slice(&body).context("its reply is not a drand relay's")
    }
}
