//! Calls to an edge, as a patient buyer makes them.

use std::time::Duration;

use anyhow::{Context, anyhow};
use reqwest::{Client, RequestBuilder, StatusCode};
use serde_json::Value;
use tokio::time::{Instant, sleep};
use url::Url;

use crate::sale::SaleId;

/// How long a buyer puts up with `queued`, and with being told to try again.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// A refusal's code, or what else went wrong.
pub(super) type Setback = String;

pub(super) fn client() -> reqwest::Result<Client> {
    Client::builder()
        .no_proxy()
        .timeout(REQUEST_TIMEOUT)
        .build()
}

pub(super) async fn call(request: RequestBuilder) -> Result<Value, Setback> {
    let started = Instant::now();
    loop {
        let attempt = request.try_clone().ok_or("bad request")?;
        let reply = attempt.send().await.map_err(|_| "no answer")?;
        let is_busy = matches!(
            reply.status(),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE
        );
        let body: Value = reply.json().await.map_err(|_| "not JSON")?;
        let Some(code) = body["code"].as_str() else {
            return Ok(body);
        };
        if !is_busy || started.elapsed() >= PATIENCE {
            return Err(code.into());
        }
        sleep(RETRY_AFTER).await;
    }
}

/// What a simulated buyer needs to know of a sale.
pub(super) struct Offer {
    pub sale: SaleId,
    /// At least one.
    pub skus: Vec<Value>,
    pub has_captcha: bool,
}

impl Offer {
    pub async fn read(client: &Client, site: &Url, sale: &SaleId) -> anyhow::Result<Self> {
        let listing = call(client.get(site.join(&format!("/v1/sales/{sale}"))?))
            .await
            .map_err(|setback| {
                anyhow!("cannot read the sale {sale} as a buyer at {site}: {setback}")
            })?;
        let items = listing["items"]
            .as_array()
            .filter(|items| !items.is_empty())
            .context("not a sale")?;
        Ok(Self {
            sale: sale.clone(),
            skus: items.iter().map(|item| item["sku"].clone()).collect(),
            has_captcha: listing["captcha"] != "none",
        })
    }

    /// Buyers take turns over the items.
    pub fn sku_for(&self, turn: usize) -> &Value {
        &self.skus[turn % self.skus.len()]
    }
}
