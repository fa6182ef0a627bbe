//! Converts Stripe's objects to payment reports, and finds those that the ledger has yet to record.

use anyhow::{Context, Result};

use crate::api::Payment;
use crate::sale::{
    Currency, DisputeReport, OrderId, OrderSnapshot, PaymentKind, PaymentReport, PaymentState,
    ProviderStatus, RefundReport, Time,
};
use crate::storefront::clients::stripe::{
    Dispute, Intent, IntentStatus, Metadata, Refund, StripeClient, StripeError, from_stripe_amount,
};

pub(super) const PROVIDER: &str = "stripe";

fn parse_text<T: serde::de::DeserializeOwned>(text: &str) -> Option<T> {
    serde_json::from_value(text.into()).ok()
}

/// `None` while nothing is decided.
pub(super) fn get_provider_status(intent: &Intent) -> Option<ProviderStatus> {
    match intent.status {
        IntentStatus::RequiresCapture => Some(ProviderStatus::Authorized),
        IntentStatus::Succeeded => Some(ProviderStatus::Captured),
        IntentStatus::Canceled => Some(ProviderStatus::Voided),
        IntentStatus::Processing | IntentStatus::Unauthorized => None,
    }
}

fn get_refund_state(refund: &Refund) -> PaymentState {
    match refund.status.as_deref() {
        Some("succeeded") => PaymentState::Succeeded,
        Some("failed" | "canceled") => PaymentState::Failed,
        _ => PaymentState::Pending,
    }
}

fn get_dispute_state(dispute: &Dispute) -> PaymentState {
    match &*dispute.status {
        "won" | "warning_closed" | "prevented" => PaymentState::Won,
        "lost" => PaymentState::Lost,
        _ => PaymentState::Open,
    }
}

fn parse_snapshot(metadata: &Metadata) -> Option<OrderSnapshot> {
    (!metadata.sku.is_empty()).then(|| OrderSnapshot {
        sku: metadata.sku.clone(),
        sale: metadata.flashsale_sale.parse().ok(),
        buyer: metadata.flashsale_buyer.parse().ok(),
        unit_price: parse_text(&metadata.flashsale_unit_price),
    })
}

async fn fetch_dispute(
    stripe: &StripeClient,
    intent: &Intent,
    currency: Currency,
) -> Result<DisputeReport> {
    let disputes = match stripe.list_for_intent::<Dispute>(&intent.id).await {
        // The charge's flag is enough to open an incident.
        Err(StripeError::Forbidden(_)) => Vec::new(),
        disputes => disputes?,
    };
    let dispute = disputes.first();
    Ok(DisputeReport {
        amount: from_stripe_amount(
            dispute.map_or(intent.amount_received, |dispute| dispute.amount),
            currency,
        ),
        state: dispute.map_or(PaymentState::Open, get_dispute_state),
        detail: dispute.and_then(|dispute| dispute.reason.clone()),
    })
}

/// Failed refunds show only in the list of refunds, which `includes_all_refunds` fetches in any case.
pub(super) async fn build_report(
    stripe: &StripeClient,
    intent: &Intent,
    (order, status): (OrderId, ProviderStatus),
    includes_all_refunds: bool,
) -> Result<PaymentReport> {
    let currency: Currency = parse_text(&intent.currency.to_uppercase())
        .with_context(|| format!("{} has the unknown currency {}", intent.id, intent.currency))?;
    let is_captured = status == ProviderStatus::Captured;
    let refunds = match is_captured && (includes_all_refunds || intent.get_refunded_amount() > 0) {
        true => stripe.list_for_intent::<Refund>(&intent.id).await?,
        false => Vec::new(),
    };
    let to_refund_report = |refund: Refund| RefundReport {
        state: get_refund_state(&refund),
        id: refund.id,
        request: refund
            .metadata
            .and_then(|metadata| metadata.flashsale_refund),
        amount: from_stripe_amount(refund.amount, currency),
        at: Time(refund.created * 1000),
        detail: refund.failure_reason,
    };
    Ok(PaymentReport {
        order,
        provider: PROVIDER.into(),
        reference: intent.id.clone(),
        status,
        currency,
        authorized_amount: from_stripe_amount(intent.amount, currency),
        captured_amount: from_stripe_amount(intent.amount_received, currency),
        capture_error: None,
        refunds: refunds.into_iter().rev().map(to_refund_report).collect(),
        refund_error: None,
        dispute: match intent.is_disputed() {
            true => Some(fetch_dispute(stripe, intent, currency).await?),
            false => None,
        },
        snapshot: parse_snapshot(&intent.metadata),
    })
}

/// `entries` are the ledger's for this payment, here and below.
pub(super) fn is_intent_recorded(intent: &Intent, entries: &[Payment]) -> bool {
    let list_entries = |kind| {
        entries
            .iter()
            .filter(move |entry| entry.kind == kind && entry.provider.is_some())
    };
    let has_succeeded =
        |kind| list_entries(kind).any(|entry| entry.state == PaymentState::Succeeded);
    match get_provider_status(intent) {
        None => true,
        Some(ProviderStatus::Authorized) => has_succeeded(PaymentKind::Authorization),
        Some(ProviderStatus::Voided) => entries.is_empty() || has_succeeded(PaymentKind::Void),
        Some(ProviderStatus::Captured) => {
            let refunded_amount: i64 = list_entries(PaymentKind::Refund)
                .filter(|entry| {
                    matches!(entry.state, PaymentState::Pending | PaymentState::Succeeded)
                })
                .map(|entry| entry.amount.minor_units())
                .sum();
            let stripe_refunded_amount =
                parse_text(&intent.currency.to_uppercase()).map(|currency| {
                    from_stripe_amount(intent.get_refunded_amount(), currency).minor_units()
                });
            has_succeeded(PaymentKind::Capture)
                && stripe_refunded_amount == Some(refunded_amount)
                && (!intent.is_disputed() || list_entries(PaymentKind::Dispute).next().is_some())
        }
    }
}

pub(super) fn is_refund_recorded(refund: &Refund, entries: &[Payment]) -> bool {
    let state = get_refund_state(refund);
    entries
        .iter()
        .any(|entry| entry.provider_id.as_ref() == Some(&refund.id) && entry.state >= state)
}

pub(super) fn is_dispute_recorded(dispute: &Dispute, entries: &[Payment]) -> bool {
    let state = get_dispute_state(dispute);
    entries
        .iter()
        .any(|entry| entry.kind == PaymentKind::Dispute && entry.state >= state)
}
