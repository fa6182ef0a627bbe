//! One call to a shop's webhook endpoint, by the Standard Webhooks specification.

use std::time::{Duration, SystemTime};

use anyhow::Context;
use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};

use crate::ledger::{Attempt, EndpointHold, Recipient, StoredEvent};
use crate::sale::Time;
use crate::signature::WebhookKeys;

pub(super) const TIMEOUT: Duration = Duration::from_secs(15);
/// For an endpoint that is overloaded, and does not say for how long.
const USUAL_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone)]
pub struct Endpoint {
    pub(super) id: String,
    url: url::Url,
    pub(super) digest: String,
    keys: WebhookKeys,
    client: reqwest::Client,
}

pub(super) fn parse_url(text: &str) -> Option<url::Url> {
    url::Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Given as seconds, or as a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?;
    let wait = match text.parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => {
            let left = httpdate::parse_http_date(text)
                .ok()?
                .duration_since(SystemTime::now())
                .ok()?;
            Duration::from_secs(left.as_secs() + 1)
        }
    };
    Some(wait.min(LONGEST_WAIT))
}

fn hold_for(status: StatusCode, retry_after: Option<Duration>) -> Option<EndpointHold> {
    match status {
        StatusCode::GONE => Some(EndpointHold::Stop),
        StatusCode::TOO_MANY_REQUESTS | StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT => {
            Some(EndpointHold::Wait(retry_after.unwrap_or(USUAL_WAIT)))
        }
        StatusCode::SERVICE_UNAVAILABLE => retry_after.map(EndpointHold::Wait),
        _ => None,
    }
}

impl Endpoint {
    pub fn new(id: &str, url: &str, secrets: &[impl AsRef<str>]) -> anyhow::Result<Self> {
        let url =
            parse_url(url).context("FLASHSALE_WEBHOOK_URL must start with https:// or http://")?;
        let client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(TIMEOUT)
            .user_agent(concat!("flashsale/", env!("CARGO_PKG_VERSION")))
            .build()?;
        Ok(Self {
            id: id.into(),
            digest: blake3::hash(url.as_str().as_bytes()).to_string(),
            keys: WebhookKeys::new(secrets)?,
            url,
            client,
        })
    }

    pub(super) fn recipient(&self) -> Recipient<'_> {
        Recipient {
            endpoint: &self.id,
            url_digest: &self.digest,
        }
    }

    /// An error is shown to operators, so it leaves out the URL.
    pub(super) async fn deliver(self, stored: StoredEvent) -> (Attempt, Option<EndpointHold>) {
        let StoredEvent {
            number, id, event, ..
        } = stored;
        let timestamp = Time::now().seconds().to_string();
        let body = serde_json::to_string(&event).expect("an event is JSON");
        let request = self
            .client
            .post(self.url.clone())
            .header(CONTENT_TYPE, "application/json")
            .header(
                "webhook-signature",
                self.keys.sign(&id, &timestamp, body.as_bytes()),
            )
            .header("webhook-id", id)
            .header("webhook-timestamp", timestamp)
            .body(body);

        let mut attempt = Attempt {
            event: number,
            error: None,
            retry_after: Duration::ZERO,
        };
        let mut hold = None;
        match request.send().await {
            Ok(reply) if reply.status().is_success() => {}
            Ok(reply) => {
                let retry_after = retry_after(reply.headers());
                attempt.error = Some(format!("the shop answered {}", reply.status()));
                attempt.retry_after = retry_after.unwrap_or_default();
                hold = hold_for(reply.status(), retry_after);
            }
            Err(error) => {
                attempt.error = Some(
                    anyhow::Error::from(error.without_url())
                        .root_cause()
                        .to_string(),
                );
            }
        }
        (attempt, hold)
    }
}
