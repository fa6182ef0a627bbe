//! Managing webhook endpoints.

use std::str::FromStr;

use hyper::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::call::{Answer, Call};
use crate::http;
use crate::ledger::Webhook;
use crate::sale::{EventType, Refusal, check_text};

const MAX_ID_CHARS: usize = 64;

/// Text that is fit to be looked up.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct WebhookId(String);

impl WebhookId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for WebhookId {
    type Error = Refusal;

    fn try_from(text: String) -> Result<Self, Refusal> {
        check_text("webhook", &text, MAX_ID_CHARS).map(|()| Self(text))
    }
}

impl FromStr for WebhookId {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        text.to_owned().try_into()
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewWebhook {
    url: String,
    /// Event types, `order.*` or `claim.*`. By default `order.*`.
    types: Option<Vec<String>>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WebhookPatch {
    url: Option<String>,
    types: Option<Vec<String>>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct WebhookList {
    webhooks: Vec<Webhook>,
}

fn parse_types(names: Option<Vec<String>>) -> Result<Option<Vec<EventType>>, Refusal> {
    names
        .map(|names| EventType::parse_all(names.iter().map(String::as_str)))
        .transpose()
}

pub(super) async fn list(call: Call) -> Answer {
    Ok(http::ok(&WebhookList {
        webhooks: call.worker.webhooks.list().await?,
    }))
}

pub(super) async fn add(call: Call) -> Answer {
    let NewWebhook { url, types } = call.json()?;
    let types = parse_types(types)?.unwrap_or_else(EventType::usual);
    let (creation, webhook) = call.worker.webhooks.add(&call.author, &url, &types).await?;
    Ok(http::json(super::sales::status_of(creation), &webhook))
}

pub(super) async fn show(call: Call) -> Answer {
    let WebhookId(id) = call.param("webhook")?;
    Ok(http::ok(&call.worker.webhooks.get(&id).await?))
}

pub(super) async fn edit(call: Call) -> Answer {
    let WebhookId(id) = call.param("webhook")?;
    let WebhookPatch { url, types } = call.json()?;
    Ok(http::ok(
        &call
            .worker
            .webhooks
            .edit(&call.author, &id, url.as_deref(), parse_types(types)?)
            .await?,
    ))
}

pub(super) async fn rotate(call: Call) -> Answer {
    let WebhookId(id) = call.param("webhook")?;
    Ok(http::ok(
        &call.worker.webhooks.rotate(&call.author, &id).await?,
    ))
}

pub(super) async fn remove(call: Call) -> Answer {
    let WebhookId(id) = call.param("webhook")?;
    call.worker.webhooks.remove(&call.author, &id).await?;
    Ok(http::empty(StatusCode::NO_CONTENT))
}
