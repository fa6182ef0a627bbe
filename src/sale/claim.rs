//! One row of the ledger: a claim, which is also an order once it has won.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::{Buyer, ClaimId, OrderId, Position, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum ClaimState {
    /// In a draw, or on standby: both are one list, in `rank` order.
    Waiting,
    Reserved,
    Paid,
    Expired,
    Cancelled,
    Lost,
    /// Admitted by a gate that was behind. Never replaces what the buyer is shown.
    Void,
    /// Its buyer left the waiting list.
    Withdrawn,
}

impl ClaimState {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Every step that a settled claim may take.
    fn next_states(self) -> &'static [Self] {
        match self {
            Self::Waiting => &[Self::Reserved, Self::Lost, Self::Withdrawn],
            Self::Reserved => &[Self::Paid, Self::Expired, Self::Cancelled],
            // A late payment, while the units are still free.
            Self::Expired => &[Self::Paid],
            Self::Paid => &[Self::Cancelled],
            // A runner-up in a draw that has ended.
            Self::Lost => &[Self::Reserved],
            Self::Cancelled | Self::Void | Self::Withdrawn => &[],
        }
    }

    pub fn may_become(self, next: Self) -> bool {
        self.next_states().contains(&next)
    }

    /// In one or more steps.
    pub fn may_lead_to(self, later: Self) -> bool {
        self.next_states()
            .iter()
            .any(|next| *next == later || next.may_lead_to(later))
    }

    /// Counts towards its buyer's limit. A test in ledger/schema.rs holds Postgres to the same states.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Waiting | Self::Reserved | Self::Paid)
    }

    /// A block, an abort or its buyer may end such a claim.
    pub fn is_revocable(self) -> bool {
        matches!(self, Self::Waiting | Self::Reserved)
    }

    pub fn is_order(self) -> bool {
        matches!(
            self,
            Self::Reserved | Self::Paid | Self::Expired | Self::Cancelled
        )
    }

    /// For a draw's entry with this [`Claim::is_final`].
    pub fn left_draw_early(self, is_final: bool) -> bool {
        is_final && !self.is_order()
    }

    /// The deadline on the wall clock, given how long the sale's clock has been held.
    pub fn pay_by(self, due_at: Option<Time>, held_ms: i64) -> Option<Time> {
        let due_at = due_at?;
        Some(if self == Self::Reserved {
            due_at.plus_ms(held_ms)
        } else {
            due_at
        })
    }

    /// An order that a block took away uses none, so that lifting the block undoes it. Nor does
    /// one that its buyer never saw.
    pub fn uses_a_retry(self, reason: Option<Reason>) -> bool {
        matches!(self, Self::Expired | Self::Cancelled)
            && !matches!(reason, Some(Reason::Blocked | Reason::Withdrawn))
    }
}

/// Why a claim lost or an order was taken away.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, EnumString, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    NoStock,
    Blocked,
    Aborted,
    Duplicate,
    NoRetries,
    LimitReached,
    /// Its buyer gave the unpaid order up.
    Released,
    /// It won while its buyer's withdrawal was on its way.
    Withdrawn,
    /// The shop cancelled the unpaid order.
    Shop,
    /// The shop cancelled the paid order, and it has been refunded.
    Refunded,
    /// The shop cancelled the paid order, and the provider has not finished the refund.
    RefundPending,
    /// The shop cancelled the paid order, and the refund failed.
    RefundFailed,
    /// The shop cancelled the paid order with `keep_payment`.
    PaymentKept,
    /// The shop cancelled the order before its payment was captured.
    NotCharged,
    /// The authorized payment could not be captured.
    PaymentFailed,
}

impl Reason {
    /// A shop's cancellation is stored without a reason, since the order itself tells which it was.
    pub fn of_shops_cancellation(was_paid: bool) -> Self {
        if was_paid { Self::Refunded } else { Self::Shop }
    }
}

/// What an order waits for within its state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum PendingStep {
    /// It is reserved, and cannot expire until its winner has been notified.
    Notification,
    /// It is paid by an authorization that has yet to be captured.
    Capture,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub position: Position,
    pub id: ClaimId,
    pub buyer: Buyer,
    /// Which of its buyer's claims this is. Each number has at most one live claim.
    pub number: u8,
    /// The sale's `max_per_buyer` when the claim last took units.
    pub unit_limit: Option<u32>,
    /// The item's number within its sale.
    pub item: u16,
    pub quantity: u16,
    /// In minor units, as it stood when the claim was made.
    pub unit_price: i64,
    pub state: ClaimState,
    pub reason: Option<Reason>,
    /// The buyer's other orders of this number that had ended by then.
    pub attempt: u16,
    /// Orders the waiting list: negative for a draw's entrants, then the arrival number.
    pub rank: Option<i64>,
    /// Its number in its item's waiting list, once that is in order.
    pub place: Option<u32>,
    pub claimed_at: Time,
    pub address: Option<IpAddr>,
    pub ordered_at: Option<Time>,
    /// While reserved, on the sale's clock, which stands still during a pause or an outage.
    pub due_at: Option<Time>,
    pub paid_at: Option<Time>,
    pub reference: Option<String>,
    /// Counts the order's changes; 0 until it is one.
    pub order_version: i32,
    /// The shop was told to refund, so this expired order can never be revived. Or this entry left
    /// its draw before the entrants were fixed.
    pub is_final: bool,
    pub pending_step: Option<PendingStep>,
}

impl Claim {
    pub fn order_id(&self) -> OrderId {
        OrderId {
            position: self.position,
            claim: self.id,
        }
    }

    /// In minor units.
    pub fn get_total(&self) -> i64 {
        self.unit_price.saturating_mul(self.quantity.into())
    }

    pub fn awaits_notification(&self) -> bool {
        self.state == ClaimState::Reserved && self.pending_step == Some(PendingStep::Notification)
    }

    pub fn awaits_capture(&self) -> bool {
        self.state == ClaimState::Paid && self.pending_step == Some(PendingStep::Capture)
    }

    pub fn uses_a_retry(&self) -> bool {
        self.state.uses_a_retry(self.reason)
    }

    pub fn is_draw_entry(&self) -> bool {
        self.rank.is_some_and(|rank| rank < 0)
    }

    pub fn pay_by(&self, held_ms: i64) -> Option<Time> {
        self.state.pay_by(self.due_at, held_ms)
    }
}
