//! The record of an order's money: authorizations, captures, voids, refunds and disputes.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};
use utoipa::ToSchema;

use crate::sale::{Claim, ClaimState, Position, Reason, Time};

const HASHED_REFERENCE_PREFIX: &str = "erased:";

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PaymentKind {
    Authorization,
    Capture,
    Void,
    Refund,
    Dispute,
}

/// An entry only moves to a later state of this list, so an outdated report changes nothing.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PaymentState {
    /// The checkout has yet to call the provider. For an authorization: it is not decided yet.
    Requested,
    /// The request turned out to be unnecessary.
    Skipped,
    /// The provider has accepted the refund, and not finished it.
    Pending,
    Succeeded,
    Failed,
    Open,
    Won,
    Lost,
}

impl PaymentState {
    pub(super) const OF_REFUNDS: [Self; 3] = [Self::Pending, Self::Succeeded, Self::Failed];
    pub(super) const OF_DISPUTES: [Self; 3] = [Self::Open, Self::Won, Self::Lost];
}

#[derive(Clone, Debug, PartialEq)]
pub struct PaymentEntry {
    /// The payment's id. Erasure replaces it by [`hash_reference`] if `provider` is `None`.
    pub reference: String,
    pub kind: PaymentKind,
    /// Distinguishes the refunds of one payment: a request's id, or else the provider's id.
    pub key: String,
    /// In minor units.
    pub amount: i64,
    pub state: PaymentState,
    /// `None` if the entry rests only on a shop's `confirm`, `cancel` or `change`.
    pub provider: Option<String>,
    pub provider_id: Option<String>,
    /// True of the capture by which the order was confirmed.
    pub pays_order: bool,
    pub detail: Option<String>,
    pub at: Time,
}

impl PaymentEntry {
    pub(super) fn new(reference: &str, kind: PaymentKind, amount: i64, at: Time) -> Self {
        Self {
            reference: reference.into(),
            kind,
            key: String::new(),
            amount,
            state: PaymentState::Requested,
            provider: None,
            provider_id: None,
            pays_order: false,
            detail: None,
            at,
        }
    }

    /// `None` once erasure has hashed it.
    pub fn get_visible_reference(&self) -> Option<&str> {
        let is_hashed =
            self.provider.is_none() && self.reference.starts_with(HASHED_REFERENCE_PREFIX);
        (!is_hashed).then_some(&self.reference)
    }

    /// For a requested refund: the quantity that the order keeps.
    pub(super) fn get_retained_quantity(&self) -> Option<u16> {
        parse_retained_quantity(&self.key)
    }
}

/// A refund request's id is `keep-QUANTITY-ATTEMPT`.
pub(super) fn parse_retained_quantity(request: &str) -> Option<u16> {
    let (quantity, _) = request.strip_prefix("keep-")?.split_once('-')?;
    quantity.parse().ok()
}

/// Lets a repeated `confirm` be told from a second payment, without keeping the free-text reference.
pub fn hash_reference(position: Position, reference: &str) -> String {
    let digest = blake3::hash(format!("{} {reference}", position.0).as_bytes());
    format!("{HASHED_REFERENCE_PREFIX}{}", &digest.to_hex()[..32])
}

/// All entries of one order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OrderPayments {
    pub entries: Vec<PaymentEntry>,
}

impl OrderPayments {
    pub fn count_failed_refunds(&self) -> usize {
        let is_failed_refund = |entry: &&PaymentEntry| {
            entry.kind == PaymentKind::Refund && entry.state == PaymentState::Failed
        };
        self.entries.iter().filter(is_failed_refund).count()
    }

    pub(super) fn filter_entries(
        &self,
        reference: &str,
        kind: PaymentKind,
    ) -> impl Iterator<Item = &PaymentEntry> {
        let entries = self.entries.iter();
        entries.filter(move |entry| entry.reference == reference && entry.kind == kind)
    }

    pub(super) fn find_entry(&self, reference: &str, kind: PaymentKind) -> Option<&PaymentEntry> {
        self.filter_entries(reference, kind).next()
    }

    pub fn has_state(&self, reference: &str, kind: PaymentKind, state: PaymentState) -> bool {
        self.filter_entries(reference, kind)
            .any(|entry| entry.state == state)
    }

    /// The capture by which the order was confirmed.
    pub fn find_order_capture(&self) -> Option<&PaymentEntry> {
        self.entries.iter().find(|entry| entry.pays_order)
    }

    pub fn sum_amounts(&self, reference: &str, kind: PaymentKind, states: &[PaymentState]) -> i64 {
        self.filter_entries(reference, kind)
            .filter(|entry| states.contains(&entry.state))
            .map(|entry| entry.amount)
            .sum()
    }

    /// What was captured, less the refunds that the provider has accepted.
    pub fn get_net_amount(&self, reference: &str) -> i64 {
        use PaymentState::{Pending, Succeeded};
        self.sum_amounts(reference, PaymentKind::Capture, &[Succeeded])
            - self.sum_amounts(reference, PaymentKind::Refund, &[Pending, Succeeded])
    }

    /// Inserts `entry`, or moves the entry with its identity to a later state.
    pub(super) fn merge_entry(&mut self, entry: PaymentEntry) {
        let has_same_identity = |known: &&mut PaymentEntry| {
            (&known.reference, known.kind, &known.key) == (&entry.reference, entry.kind, &entry.key)
        };
        let Some(known) = self.entries.iter_mut().find(has_same_identity) else {
            return self.entries.push(entry);
        };
        known.pays_order |= entry.pays_order;
        // A refusal is a failure without the provider's id, and yields to a refund that does exist.
        let is_first_seen = known.provider_id.is_none() && entry.provider_id.is_some();
        if entry.state > known.state || is_first_seen {
            *known = PaymentEntry {
                at: known.at,
                pays_order: known.pays_order,
                ..entry
            };
        }
    }

    /// Records a shop's `confirm`. A free order has no entry.
    pub fn record_confirmation(&mut self, order: &Claim, now: Time) {
        let Some(reference) = order.reference.as_deref().filter(|_| order.unit_price > 0) else {
            return;
        };
        self.merge_entry(PaymentEntry {
            state: PaymentState::Succeeded,
            pays_order: true,
            ..PaymentEntry::new(reference, PaymentKind::Capture, order.get_total(), now)
        });
    }

    /// Records that `amount` is to go back, so that the order keeps `retained_quantity` units. A shop
    /// with its own checkout has refunded it already. Returns whether a checkout must execute it.
    pub fn request_refund(&mut self, amount: i64, retained_quantity: u16, now: Time) -> bool {
        let Some(capture) = self.find_order_capture() else {
            return false;
        };
        let earlier_requests: Vec<_> = self
            .filter_entries(&capture.reference, PaymentKind::Refund)
            .filter(|refund| refund.get_retained_quantity() == Some(retained_quantity))
            .collect();
        let is_executed_by_checkout = capture.provider.is_some();
        let is_open = |refund: &&PaymentEntry| {
            refund.state == PaymentState::Requested || !is_executed_by_checkout
        };
        if earlier_requests.iter().any(is_open) {
            return is_executed_by_checkout;
        }
        // The id depends only on the order's history, so a restored ledger arrives at the same one.
        let refund = PaymentEntry {
            key: format!("keep-{retained_quantity}-{}", earlier_requests.len()),
            provider: capture.provider.clone(),
            state: match is_executed_by_checkout {
                true => PaymentState::Requested,
                false => PaymentState::Succeeded,
            },
            ..PaymentEntry::new(&capture.reference, PaymentKind::Refund, amount, now)
        };
        self.entries.push(refund);
        is_executed_by_checkout
    }

    /// Adds what follows from a change that a recovery writes back from the gate.
    pub fn restore_entries(&mut self, before: Option<&Claim>, after: &Claim, now: Time) {
        if self.find_order_capture().is_none() {
            self.record_confirmation(after, now);
        }
        let paid_before = before.filter(|order| order.state == ClaimState::Paid);
        if let Some(before) = paid_before.filter(|order| order.quantity > after.quantity) {
            self.request_refund(before.get_total() - after.get_total(), after.quantity, now);
        }
        let was_refund_requested = matches!(after.reason, None | Some(Reason::RefundPending));
        if after.state == ClaimState::Cancelled && was_refund_requested {
            self.request_refund(after.get_total(), 0, now);
        }
    }

    /// True of a paid order that version 0.2.0 erased, or that was recovered without its reference.
    pub fn is_payer_unknown(&self, order: &Claim) -> bool {
        order.state == ClaimState::Paid
            && order.reference.is_none()
            && self.find_order_capture().is_none()
    }

    /// Whether `reference` is the payment by which the order was confirmed. `None` if that is unknown.
    pub fn is_order_paid_by(&self, order: &Claim, reference: &str) -> Option<bool> {
        if let Some(known) = &order.reference {
            return Some(known == reference);
        }
        let known = &self.find_order_capture()?.reference;
        Some(known == reference || *known == hash_reference(order.position, reference))
    }
}
