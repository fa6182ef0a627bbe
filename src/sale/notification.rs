//! Decides whether a queued notification is still true, and what it says of the money.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};
use utoipa::ToSchema;

use super::PaymentKind::Refund;
use super::PaymentState::{Failed, Pending, Requested, Succeeded};
use super::{Claim, ClaimState, OrderPayments, Price, Reason, Record, Time};

const MAX_REMINDER_LEAD_MS: i64 = 24 * 3600 * 1000;
/// A message waits this long for the outcome of its refund, and then calls the refund pending.
const MAX_REFUND_WAIT_MS: i64 = 10 * 60 * 1000;
const RECHECK_DELAY_MS: i64 = 1000;

/// The column `notifications.priority` ranks these.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum NotificationKind {
    Entered,
    Standby,
    Lost,
    Won,
    Reminder,
    Paid,
    Changed,
    Expired,
    Cancelled,
    RefundFailed,
}

/// What has happened to the money of an order that was cancelled, lowered or has expired.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum MoneyStatus {
    NotCharged,
    RefundPending,
    /// The total of all refunds.
    Refunded {
        amount: Price,
    },
    RefundFailed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NotificationDecision {
    Send,
    DeferUntil(Time),
    /// It is no longer true.
    Discard,
}

impl Record {
    /// `None` where the ledger does not know, as for a payment that a shop's own checkout may have taken.
    pub fn get_money_status(&self, order: &Claim, payments: &OrderPayments) -> Option<MoneyStatus> {
        if matches!(
            order.reason,
            Some(Reason::PaymentFailed | Reason::NotCharged)
        ) {
            return Some(MoneyStatus::NotCharged);
        }
        let reference = &payments.find_order_capture()?.reference;
        let has_refund = |state| payments.has_state(reference, Refund, state);
        let is_due = order.state == ClaimState::Paid || order.reason == Some(Reason::PaymentKept);
        let due_amount = if is_due { order.get_total() } else { 0 };
        if has_refund(Requested) || has_refund(Pending) {
            return Some(MoneyStatus::RefundPending);
        }
        if has_refund(Failed) && payments.get_net_amount(reference) > due_amount {
            return Some(MoneyStatus::RefundFailed);
        }
        let refunded_amount = payments.sum_amounts(reference, Refund, &[Succeeded]);
        (refunded_amount > 0).then(|| MoneyStatus::Refunded {
            amount: Price::from_minor_units(refunded_amount, self.sale.currency),
        })
    }

    pub fn decide_notification(
        &self,
        kind: NotificationKind,
        claim: &Claim,
        payments: &OrderPayments,
        queued_at: Time,
    ) -> NotificationDecision {
        use NotificationKind as Kind;
        let recheck = NotificationDecision::DeferUntil(self.now.plus_ms(RECHECK_DELAY_MS));
        if self.is_suspended() {
            return recheck;
        }
        let money = self.get_money_status(claim, payments);
        let has_failed_refund = money == Some(MoneyStatus::RefundFailed);
        let is_true = match (kind, claim.state) {
            (Kind::Entered, ClaimState::Waiting) => claim.place.is_none(),
            (Kind::Standby, ClaimState::Waiting)
            | (Kind::Lost, ClaimState::Lost)
            | (Kind::Won | Kind::Reminder, ClaimState::Reserved)
            | (Kind::Paid, ClaimState::Paid)
            | (Kind::Changed, ClaimState::Reserved | ClaimState::Paid)
            | (Kind::Expired, ClaimState::Expired) => true,
            // The message about the failed refund says both.
            (Kind::Cancelled, ClaimState::Cancelled) => !has_failed_refund,
            (Kind::RefundFailed, _) => has_failed_refund,
            _ => false,
        };
        let is_refund_requested = payments
            .entries
            .iter()
            .any(|entry| entry.kind == Refund && entry.state == Requested);
        let may_wait_for_refund = self.now < queued_at.plus_ms(MAX_REFUND_WAIT_MS);
        match kind {
            _ if !is_true || claim.buyer.is_erased() => NotificationDecision::Discard,
            Kind::Paid if claim.awaits_capture() => recheck,
            Kind::Changed | Kind::Cancelled if is_refund_requested && may_wait_for_refund => {
                recheck
            }
            Kind::Reminder => self.decide_reminder(claim),
            _ => NotificationDecision::Send,
        }
    }

    /// A reminder is due when a third of the payment window is left, and the clock is running.
    fn decide_reminder(&self, order: &Claim) -> NotificationDecision {
        let pay_by = order.pay_by(self.held_ms());
        let Some((pay_by, window_ms)) = pay_by.zip(self.sale.pay_within_ms()) else {
            return NotificationDecision::Discard;
        };
        let due_at = pay_by.plus_ms(-(window_ms / 3).min(MAX_REMINDER_LEAD_MS));
        if due_at > self.now {
            NotificationDecision::DeferUntil(due_at)
        } else if self.get_clock_stop_time().is_some() {
            NotificationDecision::DeferUntil(self.now.plus_ms(RECHECK_DELAY_MS))
        } else if pay_by <= self.now {
            NotificationDecision::Discard
        } else {
            NotificationDecision::Send
        }
    }

    /// The deadline to show a winner. While it waits for this notification, that is a full window.
    pub fn get_announced_deadline(&self, order: &Claim) -> Option<Time> {
        let pay_by = order.pay_by(self.held_ms())?;
        Some(match order.awaits_notification() {
            true => self.sale.get_restarted_deadline(pay_by, self.now),
            false => pay_by,
        })
    }
}
