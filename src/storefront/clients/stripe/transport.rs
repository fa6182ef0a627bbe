//! Sends one call to Stripe, with rate limiting and retries, and classifies its errors.

use std::sync::Arc;
use std::time::Duration;

use reqwest::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::rate_limit::RateLimiter;
use crate::sale::to_single_line;
use crate::storefront::clients::KvStore;

/// Pinned, so that an account's default version changes no name and no reply.
const API_VERSION: &str = "2026-12-16.endive";
const MAX_ATTEMPTS: u32 = 3;
const RETRY_DELAY: Duration = Duration::from_millis(400);
const MAX_MESSAGE_CHARS: usize = 500;

pub type Params = Vec<(String, String)>;
pub type Result<T> = std::result::Result<T, StripeError>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum StripeError {
    /// The call had no effect.
    #[error("Stripe refused: {0}")]
    Refused(String),
    #[error("Stripe's key lacks a permission: {0}")]
    Forbidden(String),
    #[error("Stripe has no such object")]
    NotFound,
    /// The first call with this idempotency key failed, and every repeat fails too.
    #[error("Stripe replayed an earlier failure")]
    IdempotencyKeyUsed,
    /// The outcome is unknown.
    #[error("Stripe is unavailable: {0}")]
    Unavailable(String),
}

pub fn build_params<const N: usize>(pairs: [(&str, &str); N]) -> Params {
    pairs
        .map(|(name, value)| (name.into(), value.into()))
        .into()
}

pub(super) struct Call<'a> {
    /// Calls with the same name share a rate limit.
    pub endpoint: &'static str,
    /// It counts against the rate limit, and does not wait for it.
    pub is_priority: bool,
    pub method: Method,
    pub collection: &'static str,
    /// Appended to `collection`, each percent-encoded.
    pub segments: &'a [&'a str],
    pub params: Params,
    pub idempotency_key: Option<&'a str>,
}

pub(super) struct Response<T> {
    pub body: T,
    pub is_replay: bool,
}

pub(super) struct Transport {
    client: reqwest::Client,
    url: Url,
    key: String,
    pub is_sandbox: bool,
    rate_limiter: RateLimiter,
}

fn classify_error(status: StatusCode, response: &Response<Value>) -> StripeError {
    let error = &response.body["error"];
    let message = format!(
        "{status}: {}",
        error["message"].as_str().unwrap_or_default()
    );
    // The ledger stores it, and accepts only one bounded line.
    let message = to_single_line(&message, MAX_MESSAGE_CHARS);
    match status {
        _ if response.is_replay => StripeError::IdempotencyKeyUsed,
        // An earlier call with the key had other parameters.
        StatusCode::BAD_REQUEST if error["type"] == "idempotency_error" => {
            StripeError::IdempotencyKeyUsed
        }
        StatusCode::NOT_FOUND if error.is_object() => StripeError::NotFound,
        StatusCode::FORBIDDEN => StripeError::Forbidden(message),
        StatusCode::BAD_REQUEST | StatusCode::PAYMENT_REQUIRED => StripeError::Refused(message),
        _ => StripeError::Unavailable(message),
    }
}

impl Transport {
    pub fn new(
        client: reqwest::Client,
        url: Url,
        key: &str,
        kv_store: Option<Arc<KvStore>>,
    ) -> Self {
        let is_sandbox = key.starts_with("sk_test_") || key.starts_with("rk_test_");
        Self {
            client,
            url,
            key: key.into(),
            is_sandbox,
            rate_limiter: RateLimiter::new(kv_store, is_sandbox),
        }
    }

    async fn send_once(&self, call: &Call<'_>) -> reqwest::Result<(StatusCode, Response<Value>)> {
        let mut url = self.url.clone();
        url.set_path(call.collection);
        url.path_segments_mut()
            .expect("FLASHSALE_STRIPE_URL is an origin")
            .extend(call.segments);
        let mut request = self
            .client
            .request(call.method.clone(), url)
            .bearer_auth(&self.key)
            .header("stripe-version", API_VERSION);
        request = match call.method {
            Method::GET => request.query(&call.params),
            _ => request.form(&call.params),
        };
        if let Some(key) = call.idempotency_key {
            request = request.header("idempotency-key", key);
        }
        let reply = request.send().await?;
        let status = reply.status();
        let is_replay = reply.headers().contains_key("idempotent-replayed");
        let body = serde_json::from_slice(&reply.bytes().await?).unwrap_or_default();
        Ok((status, Response { body, is_replay }))
    }

    /// Every call is safe to repeat: it has an idempotency key, or can succeed only once.
    pub async fn send_call<T: DeserializeOwned>(&self, call: Call<'_>) -> Result<Response<T>> {
        let mut attempt = 1;
        loop {
            if !self
                .rate_limiter
                .wait_for_capacity(call.endpoint, call.is_priority)
                .await
            {
                let detail = "too many calls are waiting for its rate limit";
                return Err(StripeError::Unavailable(detail.into()));
            }
            let (error, is_retryable) = match self.send_once(&call).await {
                Ok((status, Response { body, is_replay })) if status.is_success() => {
                    let body = T::deserialize(body)
                        .map_err(|error| StripeError::Unavailable(error.to_string()))?;
                    return Ok(Response { body, is_replay });
                }
                Ok((status, response)) => {
                    let is_transient = matches!(status.as_u16(), 409 | 429 | 502..=504);
                    (
                        classify_error(status, &response),
                        is_transient && !response.is_replay,
                    )
                }
                Err(error) => {
                    let is_retryable = !error.is_timeout();
                    let detail = format!("{:#}", anyhow::Error::from(error.without_url()));
                    (StripeError::Unavailable(detail), is_retryable)
                }
            };
            if !is_retryable || attempt == MAX_ATTEMPTS {
                return Err(error);
            }
            let jitter = rand::random_range(1.0..2.0);
            tokio::time::sleep((RETRY_DELAY * attempt).mul_f64(jitter)).await;
            attempt += 1;
        }
    }
}
