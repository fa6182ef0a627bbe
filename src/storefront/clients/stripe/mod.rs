//! The calls that the storefront makes to Stripe's API.

mod amounts;
mod enums;
mod objects;
mod rate_limit;
mod transport;

pub use amounts::{from_stripe_amount, list_price_limits, to_stripe_amount};
pub use enums::{is_shipping_country, select_locale};
pub use objects::{
    Dispute, Intent, IntentStatus, Listable, Metadata, Refund, Session, SessionStatus, Webhook,
};
pub use transport::{Params, StripeError, build_params};

use std::sync::Arc;

use futures_util::{Stream, TryStreamExt, stream};
use reqwest::Method;
use serde::de::DeserializeOwned;
use url::Url;

use super::KvStore;
use objects::List;
use transport::{Call, Result, Transport};

const PAGE_SIZE: &str = "100";
/// A million objects.
const MAX_PAGE_COUNT: usize = 10_000;
const EXPAND_CHARGE: (&str, &str) = ("expand[]", "latest_charge");
/// Every list of payments needs it.
pub const EXPAND_LISTED_CHARGES: (&str, &str) = ("expand[]", "data.latest_charge");

pub struct StripeClient(Transport);

fn build_get<'a>(collection: &'static str, segments: &'a [&'a str], params: Params) -> Call<'a> {
    Call {
        endpoint: collection,
        is_priority: false,
        method: Method::GET,
        collection,
        segments,
        params,
        idempotency_key: None,
    }
}

fn build_post<'a, T: Listable>(
    endpoint: &'static str,
    segments: &'a [&'a str],
    params: Params,
) -> Call<'a> {
    Call {
        endpoint,
        method: Method::POST,
        ..build_get(T::PATH, segments, params)
    }
}

impl StripeClient {
    pub fn new(
        client: reqwest::Client,
        url: Url,
        key: &str,
        kv_store: Option<Arc<KvStore>>,
    ) -> Self {
        Self(Transport::new(client, url, key, kv_store))
    }

    pub fn is_sandbox(&self) -> bool {
        self.0.is_sandbox
    }

    async fn fetch_body<T: DeserializeOwned>(&self, call: Call<'_>) -> Result<T> {
        Ok(self.0.send_call(call).await?.body)
    }

    /// The newest objects first.
    pub fn list_pages<T: Listable>(&self, filter: Params) -> impl Stream<Item = Result<Vec<T>>> {
        let first_page = Some((0, None::<String>));
        stream::try_unfold(first_page, move |next_page| {
            let mut params = filter.clone();
            async move {
                let Some((page_index, last_id)) = next_page else {
                    return Ok(None);
                };
                if page_index == MAX_PAGE_COUNT {
                    let detail = format!("{} has more than {MAX_PAGE_COUNT} pages", T::PATH);
                    return Err(StripeError::Unavailable(detail));
                }
                params.push(("limit".into(), PAGE_SIZE.into()));
                params.extend(last_id.map(|id| ("starting_after".into(), id)));
                let call = Call {
                    // In a rush, this list is how a payment made in time is recorded in time.
                    is_priority: T::PATH == Intent::PATH,
                    ..build_get(T::PATH, &[], params)
                };
                let page: List<T> = self.fetch_body(call).await?;
                let last_object = page.data.last().filter(|_| page.has_more);
                let next_page =
                    last_object.map(|object| (page_index + 1, Some(object.get_id().into())));
                Ok(Some((page.data, next_page)))
            }
        })
    }

    /// The refunds or disputes of one payment.
    pub async fn list_for_intent<T: Listable>(&self, intent: &str) -> Result<Vec<T>> {
        let filter = build_params([("payment_intent", intent)]);
        self.list_pages(filter).try_concat().await
    }

    /// Returns the session's current state, also if the key has created it before.
    pub async fn create_session(&self, params: Params, idempotency_key: &str) -> Result<Session> {
        let call = Call {
            idempotency_key: Some(idempotency_key),
            ..build_post::<Session>("create_session", &[], params)
        };
        let response = self.0.send_call::<Session>(call).await?;
        match response.is_replay {
            true => self.get_object(&response.body.id).await,
            false => Ok(response.body),
        }
    }

    pub async fn get_object<T: Listable>(&self, id: &str) -> Result<T> {
        self.fetch_body(build_get(T::PATH, &[id], Params::new()))
            .await
    }

    /// The id of the charge's payment.
    pub async fn get_charge_intent(&self, id: &str) -> Result<Option<String>> {
        let charge: serde_json::Value = self
            .fetch_body(build_get("v1/charges", &[id], Params::new()))
            .await?;
        Ok(charge["payment_intent"].as_str().map(Into::into))
    }

    pub async fn expire_session(&self, id: &str) -> Result<Session> {
        self.fetch_body(build_post::<Session>(
            "expire",
            &[id, "expire"],
            Params::new(),
        ))
        .await
    }

    pub async fn create_intent(&self, mut params: Params) -> Result<Intent> {
        params.extend(build_params([EXPAND_CHARGE]));
        self.fetch_body(build_post::<Intent>("create_intent", &[], params))
            .await
    }

    pub async fn get_intent(&self, id: &str) -> Result<Intent> {
        self.fetch_body(build_get(
            Intent::PATH,
            &[id],
            build_params([EXPAND_CHARGE]),
        ))
        .await
    }

    pub async fn capture_intent(&self, id: &str, amount: i64) -> Result<Intent> {
        let params = build_params([("amount_to_capture", &amount.to_string()), EXPAND_CHARGE]);
        self.fetch_body(build_post::<Intent>("capture", &[id, "capture"], params))
            .await
    }

    pub async fn void_intent(&self, id: &str) -> Result<Intent> {
        let params = build_params([EXPAND_CHARGE]);
        self.fetch_body(build_post::<Intent>("void", &[id, "cancel"], params))
            .await
    }

    /// `request` is stored with the refund, so that it is recognized after `idempotency_key` has expired.
    pub async fn create_refund(
        &self,
        intent: &str,
        amount: i64,
        request: &str,
        idempotency_key: &str,
    ) -> Result<Refund> {
        let params = build_params([
            ("payment_intent", intent),
            ("amount", &amount.to_string()),
            ("metadata[flashsale_refund]", request),
        ]);
        let call = Call {
            idempotency_key: Some(idempotency_key),
            ..build_post::<Refund>("refund", &[], params)
        };
        self.fetch_body(call).await
    }

    /// The endpoints for snapshot events.
    pub async fn list_webhooks(&self) -> Result<Vec<Webhook>> {
        let params = build_params([("limit", PAGE_SIZE)]);
        let list: List<_> = self
            .fetch_body(build_get("v1/webhook_endpoints", &[], params))
            .await?;
        Ok(list.data)
    }

    /// Includes the endpoints for thin events.
    pub async fn list_event_destinations(&self) -> Result<Vec<Webhook>> {
        let params = build_params([("limit", PAGE_SIZE), ("include[0]", "webhook_endpoint.url")]);
        let call = build_get("v2/core/event_destinations", &[], params);
        Ok(self.fetch_body::<List<_>>(call).await?.data)
    }
}
