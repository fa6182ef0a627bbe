//! Handles Stripe's events and the worker's. An event only names a payment, whose state is then fetched.

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::StripeCheckout;
use super::payments::SyncTrigger;
use crate::sale::{EventType, Order, OrderState, Time};
use crate::storefront::clients::stripe::{
    Dispute, Metadata, Refund, Session, StripeError, Webhook,
};

/// Without the others, reconciliation finds failed refunds and disputes within minutes.
const REQUIRED_EVENTS: [&str; 3] = [
    "checkout.session.completed",
    "payment_intent.canceled",
    "charge.refunded",
];
const THIN_EVENT_PREFIX: &str = "v1.";

fn select_trigger(event_type: &str) -> Option<SyncTrigger> {
    match event_type {
        "checkout.session.completed"
        | "payment_intent.amount_capturable_updated"
        | "payment_intent.succeeded" => Some(SyncTrigger::Progress),
        "payment_intent.canceled"
        | "charge.refunded"
        | "charge.refund.updated"
        | "refund.failed"
        | "refund.updated" => Some(SyncTrigger::Change),
        _ => event_type
            .starts_with("charge.dispute.")
            .then_some(SyncTrigger::Change),
    }
}

impl StripeCheckout {
    /// A thin event has only the id of its object.
    async fn fetch_related_reference(&self, event_type: &str, id: &str) -> Result<Option<String>> {
        let stripe = &self.payments.stripe;
        let reference = match event_type
            .rsplit_once('.')
            .map_or("", |(object_type, _)| object_type)
        {
            "payment_intent" => return Ok(Some(id.into())),
            "checkout.session" => stripe
                .get_object::<Session>(id)
                .await
                .map(|object| object.payment_intent),
            "charge.dispute" => stripe
                .get_object::<Dispute>(id)
                .await
                .map(|object| object.payment_intent),
            "refund" | "charge.refund" => stripe
                .get_object::<Refund>(id)
                .await
                .map(|object| object.payment_intent),
            _ => stripe.get_charge_intent(id).await,
        };
        match reference {
            Err(StripeError::NotFound) => Ok(None),
            reference => Ok(reference?),
        }
    }

    pub async fn handle_stripe_event(&self, event: &Value) -> Result<()> {
        let event_type = event["type"]
            .as_str()
            .unwrap_or_default()
            .trim_start_matches(THIN_EVENT_PREFIX);
        let Some(trigger) = select_trigger(event_type) else {
            return Ok(());
        };
        let object = &event["data"]["object"];
        let id_field = if event_type.starts_with("payment_intent.") {
            "id"
        } else {
            "payment_intent"
        };
        let reference = match event["related_object"]["id"].as_str() {
            Some(id) => self.fetch_related_reference(event_type, id).await?,
            None => object[id_field].as_str().map(String::from),
        };
        let Some(reference) = reference else {
            return Ok(());
        };
        let sync_payment = self.payments.sync_payment(&reference, trigger);
        let metadata = Metadata::deserialize(&object["metadata"]).unwrap_or_default();
        match self
            .payments
            .find_own_order(&metadata)
            .filter(|_| trigger == SyncTrigger::Progress)
        {
            Some(order) => self
                .deadlines
                .run_with_extension(order, sync_payment)
                .await
                .map(drop),
            None => sync_payment.await.map(drop),
        }
    }

    pub async fn handle_order_event(
        &self,
        event_type: EventType,
        order: &Order,
        time: Time,
    ) -> Result<()> {
        let has_ended = matches!(order.state, OrderState::Expired | OrderState::Cancelled);
        match &order.reference {
            // The lease loop would execute the refund too, a few seconds later.
            Some(reference) if matches!(event_type, EventType::Cancelled | EventType::Changed) => {
                self.payments
                    .sync_payment(reference, SyncTrigger::Change)
                    .await
                    .map(drop)
            }
            None if has_ended && !order.is_free() => {
                self.expirer.expire_sessions(order.id, time).await
            }
            _ => Ok(()),
        }
    }

    pub async fn check_webhook(&self, url: &Url) -> Result<()> {
        let stripe = &self.payments.stripe;
        let find_missing_events = |webhooks: &[Webhook]| {
            let own_webhooks = webhooks.iter().filter(|webhook| {
                webhook.get_url() == Some(url.as_str()) && webhook.status == "enabled"
            });
            let events: Vec<_> = own_webhooks
                .flat_map(|webhook| &webhook.enabled_events)
                .map(|event| event.trim_start_matches(THIN_EVENT_PREFIX))
                .collect();
            let is_missing = |event: &&str| !events.contains(event) && !events.contains(&"*");
            Vec::from_iter(REQUIRED_EVENTS.into_iter().filter(is_missing))
        };
        let mut missing_events = find_missing_events(&stripe.list_webhooks().await?);
        if missing_events.len() == REQUIRED_EVENTS.len() {
            missing_events = find_missing_events(&stripe.list_event_destinations().await?);
        }
        match missing_events.len() {
            0 => Ok(()),
            count if count == REQUIRED_EVENTS.len() => {
                bail!(
                    "add a webhook at Stripe for {url}, with {}",
                    missing_events.join(", ")
                )
            }
            _ => bail!("add {} to the webhook at Stripe", missing_events.join(", ")),
        }
    }
}
