//! Verifies webhooks. Each gets a 2xx only once its work is done, so that its sender retries until then.

use std::sync::Arc;

use anyhow::Result;
use hyper::StatusCode;
use hyper::header::HeaderMap;
use serde::Deserialize;
use serde_json::Value;

use super::checkout::StripeCheckout;
use super::metrics::ActionCounter;
use crate::http::{self, Reply};
use crate::log::warn_sparsely;
use crate::sale::{Code, EventType, Refusal, Time};
use crate::signature::{WebhookKeys, is_from_stripe};

#[derive(Deserialize)]
struct WorkerEvent {
    #[serde(rename = "type")]
    event_type: String,
    timestamp: Time,
    data: Value,
}

pub(super) struct WebhookHandler {
    /// With the secret of Stripe's webhook.
    pub stripe: Option<(Arc<StripeCheckout>, String)>,
    pub worker_keys: Option<WebhookKeys>,
    pub counter: ActionCounter,
}

fn get_header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers
        .get(name)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
}

fn reject_signature() -> Refusal {
    warn_sparsely!("a webhook's signature is invalid or expired; check its secret, and the clocks");
    Refusal::new(
        Code::InvalidRequest,
        "The signature is wrong, or more than five minutes old.",
    )
}

impl WebhookHandler {
    /// Without Retry-After, by which one failing event would delay all others.
    fn build_reply(&self, result: Result<()>) -> Reply {
        http::empty(match result {
            Ok(()) => StatusCode::NO_CONTENT,
            Err(error) => {
                warn_sparsely!("an event will be retried: {error:#}");
                self.counter.increment("event_failed");
                StatusCode::SERVICE_UNAVAILABLE
            }
        })
    }

    pub async fn handle_stripe_webhook(
        &self,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Reply, Refusal> {
        let (stripe, secret) = self.stripe.as_ref().ok_or(Code::NotFound)?;
        if !is_from_stripe(secret, get_header(headers, "stripe-signature"), body) {
            return Err(reject_signature());
        }
        Ok(self.build_reply(stripe.handle_stripe_event(&http::parse_json(body)?).await))
    }

    pub async fn handle_worker_webhook(
        &self,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Reply, Refusal> {
        let [id, timestamp, signature] = ["webhook-id", "webhook-timestamp", "webhook-signature"]
            .map(|name| get_header(headers, name));
        if !self
            .worker_keys
            .as_ref()
            .is_some_and(|keys| keys.verify(id, timestamp, body, signature))
        {
            return Err(reject_signature());
        }
        Ok(self.build_reply(self.handle_worker_event(http::parse_json(body)?).await))
    }

    async fn handle_worker_event(&self, event: WorkerEvent) -> Result<()> {
        // A later version may have more types.
        let event_type = event.event_type.parse::<EventType>().ok();
        let order_event_type = event_type.filter(|event_type| event_type.is_of_an_order());
        let Some(((stripe, _), event_type)) = self.stripe.as_ref().zip(order_event_type) else {
            return Ok(());
        };
        let order = serde_json::from_value(event.data)?;
        stripe
            .handle_order_event(event_type, &order, event.timestamp)
            .await
    }
}
