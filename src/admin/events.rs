//! Polling and replaying events.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::call::{Answer, Call};
use super::listing::page_size;
use super::webhooks::WebhookId;
use crate::http;
use crate::ledger::{
    DEFAULT_ENDPOINT, Delivery, EventFilter, EventQuery, Replay, Role, StoredEvent,
};
use crate::sale::{Code, Event, EventType};

#[derive(Serialize, ToSchema)]
pub(super) struct EventPage {
    events: Vec<ListedEvent>,
    /// Null on the last page.
    next: Option<String>,
    /// Where to go on from at the next poll, also when the page is empty.
    cursor: String,
}

#[derive(Serialize, ToSchema)]
struct ListedEvent {
    /// The `webhook-id`.
    id: String,
    cursor: String,
    #[serde(flatten)]
    event: Event,
    /// To the webhook that was named, or else the default. Null if that did not ask for it at the time.
    delivery: Option<Delivery>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Replayed {
    events: i64,
}

/// Far beyond any real cursor, and safe to add a page to.
const MAX_CURSOR: u64 = 1 << 62;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Query {
    limit: Option<usize>,
    after: Option<u64>,
    delivery: Option<EventFilter>,
    types: Option<String>,
    webhook: Option<WebhookId>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReplayQuery {
    webhook: Option<WebhookId>,
}

impl ListedEvent {
    fn of(
        StoredEvent {
            number,
            id,
            event,
            delivery,
        }: StoredEvent,
    ) -> Self {
        Self {
            id,
            cursor: number.to_string(),
            event,
            delivery,
        }
    }
}

pub(super) async fn list(call: Call) -> Answer {
    let query: Query = call.query()?;
    let endpoint = query.webhook.as_ref().map(WebhookId::as_str);
    let usual_types = match endpoint {
        Some(endpoint) => call.worker.events.types_for(endpoint).await?,
        None => EventType::usual(),
    };
    let types = query
        .types
        .as_ref()
        .map(|names| EventType::parse_all(names.split(',')))
        .transpose()?;
    let mut page = call
        .worker
        .events
        .page(&EventQuery {
            after: query.after.unwrap_or(0).min(MAX_CURSOR) as i64,
            limit: page_size(query.limit)?,
            types: &types.unwrap_or(usual_types),
            endpoint: endpoint.unwrap_or(DEFAULT_ENDPOINT),
            filter: query.delivery,
        })
        .await?;
    let cursor = page.cursor.to_string();
    // An error can name an endpoint's host. The orders token is the shop's, whose endpoint is the default.
    let is_own_endpoint = call.role.is_none() && endpoint.is_none_or(|id| id == DEFAULT_ENDPOINT);
    if call.role != Some(Role::Admin) && !is_own_endpoint {
        let deliveries = page
            .events
            .iter_mut()
            .filter_map(|event| event.delivery.as_mut());
        deliveries.for_each(|delivery| delivery.last_error = None);
    }
    Ok(http::ok(&EventPage {
        events: page.events.into_iter().map(ListedEvent::of).collect(),
        next: page.has_more.then(|| cursor.clone()),
        cursor,
    }))
}

pub(super) async fn replay_failing(call: Call) -> Answer {
    let ReplayQuery { webhook } = call.query()?;
    let endpoint = webhook.as_ref().map(WebhookId::as_str);
    if let Some(endpoint) = endpoint {
        call.worker.events.types_for(endpoint).await?;
    }
    Ok(http::ok(&Replayed {
        events: call
            .worker
            .events
            .replay(Replay::AllFailing(endpoint))
            .await?,
    }))
}

pub(super) async fn replay_one(call: Call) -> Answer {
    let ReplayQuery { webhook } = call.query()?;
    let which = Replay::Event {
        number: call.param::<u64>("cursor")?.min(MAX_CURSOR) as i64,
        endpoint: webhook.as_ref().map_or(DEFAULT_ENDPOINT, WebhookId::as_str),
    };
    match call.worker.events.replay(which).await? {
        0 => Err(Code::NotFound.into()),
        events => Ok(http::ok(&Replayed { events })),
    }
}
