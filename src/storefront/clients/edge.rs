//! The buyer API of an edge.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use moka::future::Cache;
use reqwest::header::COOKIE;
use reqwest::{RequestBuilder, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use url::Url;

use crate::sale::{Brand, Buyer, PayWithin, SaleId, Time, Translation, read_stored};
use crate::shop_token::SESSION_COOKIE;

const SALE_CACHE_TTL: Duration = Duration::from_secs(2);
const SALE_CACHE_CAPACITY: u64 = 256;

#[derive(Deserialize)]
pub struct PublicSale {
    pub title: String,
    pub brand: Option<Brand>,
    #[serde(default)]
    pub translations: BTreeMap<String, Translation>,
    pub items: Vec<PublicItem>,
    pub pay_within_seconds: PayWithin,
    pub draw_at: Option<Time>,
    pub sign_in_url: Option<String>,
}

#[derive(Deserialize)]
pub struct PublicItem {
    pub sku: String,
    pub name: String,
    pub product: Option<String>,
    #[serde(default)]
    pub options: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Session {
    buyer: Buyer,
}

pub struct EdgeClient {
    client: reqwest::Client,
    pub url: Url,
    sale_cache: Cache<SaleId, Option<Arc<PublicSale>>>,
}

/// `None` if the reply has `none_status`.
async fn fetch_json<T: DeserializeOwned>(
    request: RequestBuilder,
    none_status: StatusCode,
) -> Result<Option<T>> {
    let reply = request.send().await.context("the edge is unreachable")?;
    if reply.status() == none_status {
        return Ok(None);
    }
    let body = reply.error_for_status()?.bytes().await?;
    Ok(Some(read_stored(&body)?))
}

async fn fetch_buyer(request: RequestBuilder) -> Result<Option<Buyer>> {
    let session = fetch_json::<Session>(request, StatusCode::UNAUTHORIZED).await?;
    Ok(session.map(|session| session.buyer))
}

impl EdgeClient {
    pub fn new(client: reqwest::Client, url: Url) -> Self {
        let sale_cache = Cache::builder()
            .time_to_live(SALE_CACHE_TTL)
            .max_capacity(SALE_CACHE_CAPACITY)
            .build();
        Self {
            client,
            url,
            sale_cache,
        }
    }

    pub fn build_url(&self, path: &str) -> Url {
        let mut url = self.url.clone();
        url.set_path(path);
        url
    }

    /// The sale's page, or the list of sales.
    pub fn build_page_url(&self, sale: Option<&SaleId>, lang: &str) -> Url {
        let mut url = self.build_url(&sale.map_or("/".into(), |sale| format!("/s/{sale}")));
        url.query_pairs_mut().append_pair("lang", lang);
        url
    }

    /// `None` if the sale is hidden or deleted.
    pub async fn find_sale(&self, id: &SaleId) -> Result<Option<Arc<PublicSale>>> {
        let fetch_sale = async {
            let request = self.client.get(self.build_url(&format!("/v1/sales/{id}")));
            anyhow::Ok(
                fetch_json(request, StatusCode::NOT_FOUND)
                    .await?
                    .map(Arc::new),
            )
        };
        let sale = self.sale_cache.try_get_with_by_ref(id, fetch_sale).await;
        sale.map_err(|error| anyhow!("{error:#}"))
    }

    /// `None` if the edge rejects the shop token.
    pub async fn verify_token(&self, token: &str) -> Result<Option<Buyer>> {
        let request = self.client.post(self.build_url("/v1/sessions"));
        fetch_buyer(request.json(&json!({"token": token}))).await
    }

    /// `session` is the value of the edge's cookie.
    pub async fn verify_session(&self, session: &str) -> Result<Option<Buyer>> {
        let request = self.client.get(self.build_url("/v1/sessions"));
        fetch_buyer(request.header(COOKIE, format!("{SESSION_COOKIE}={session}"))).await
    }
}
