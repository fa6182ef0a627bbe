//! Orders and claims as shops and operators read them.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoEnumIterator};
use utoipa::ToSchema;

use super::{
    Buyer, Claim, ClaimId, ClaimState, Currency, OrderId, Price, Reason, Record, SaleId, Time,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, EnumIter)]
#[serde(rename_all = "snake_case")]
pub enum OrderState {
    Reserved,
    Paid,
    Expired,
    Cancelled,
}

impl OrderState {
    pub fn of(state: ClaimState) -> Option<Self> {
        Self::iter().find(|order_state| order_state.claim_state() == state)
    }

    pub fn claim_state(self) -> ClaimState {
        match self {
            Self::Reserved => ClaimState::Reserved,
            Self::Paid => ClaimState::Paid,
            Self::Expired => ClaimState::Expired,
            Self::Cancelled => ClaimState::Cancelled,
        }
    }
}

/// Why an order's deadline is not running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeadlineStop {
    Paused,
    /// The sale's checkout cannot take payments.
    Checkout,
    /// The winner has neither been mailed nor read the result.
    Notification,
}

impl DeadlineStop {
    pub fn find(order: &Claim, record: &Record) -> Option<Self> {
        if order.state != ClaimState::Reserved || order.due_at.is_none() {
            None
        } else if record.is_paused() {
            Some(Self::Paused)
        } else if record.progress.clock_stopped_at.is_some() {
            Some(Self::Checkout)
        } else {
            order.awaits_notification().then_some(Self::Notification)
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Order {
    pub id: OrderId,
    pub sale: SaleId,
    pub buyer: Buyer,
    pub sku: String,
    pub quantity: u16,
    pub unit_price: Price,
    pub currency: Currency,
    pub state: OrderState,
    /// Rises with each change, so that the newest of two events can be told.
    pub version: i32,
    pub created_at: Time,
    pub pay_by: Option<Time>,
    pub paid_at: Option<Time>,
    pub reference: Option<String>,
}

impl Order {
    pub fn total(&self) -> Price {
        self.unit_price.times(self.quantity)
    }

    pub fn is_free(&self) -> bool {
        self.unit_price.minor_units() == 0
    }

    /// `None` for a claim that has not won.
    pub fn of(claim: Claim, record: &Record) -> Option<Self> {
        let currency = record.sale.currency;
        Some(Self {
            id: claim.order_id(),
            sale: record.sale.id.clone(),
            sku: record.stock(claim.item).sku.clone(),
            quantity: claim.quantity,
            unit_price: Price::from_minor_units(claim.unit_price, currency),
            currency,
            state: OrderState::of(claim.state)?,
            version: claim.order_version,
            created_at: claim.ordered_at?,
            pay_by: claim.pay_by(record.held_ms()),
            paid_at: claim.paid_at,
            reference: claim.reference,
            buyer: claim.buyer,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClaimStatus {
    None,
    Queued,
    Entered,
    Standby,
    Won,
    Lost,
    Withdrawn,
    Expired,
    Cancelled,
}

impl ClaimStatus {
    /// `awaits_draw`: the claim entered a draw that is not decided yet, and has no place in line.
    pub fn of(state: ClaimState, awaits_draw: bool) -> Self {
        match state {
            ClaimState::Waiting if awaits_draw => Self::Entered,
            ClaimState::Waiting => Self::Standby,
            ClaimState::Reserved | ClaimState::Paid => Self::Won,
            ClaimState::Expired => Self::Expired,
            ClaimState::Cancelled => Self::Cancelled,
            ClaimState::Lost | ClaimState::Void => Self::Lost,
            ClaimState::Withdrawn => Self::Withdrawn,
        }
    }

    pub fn while_pending(enters_draw: bool) -> Self {
        if enters_draw {
            Self::Entered
        } else {
            Self::Queued
        }
    }

    pub fn is_live(self) -> bool {
        matches!(
            self,
            Self::Queued | Self::Entered | Self::Standby | Self::Won
        )
    }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ClaimDetail {
    /// Rises in the order in which the sale's claims were settled.
    pub arrival: u32,
    /// The id that its buyer is shown.
    pub claim: ClaimId,
    /// Which of its buyer's claims this is.
    pub number: u8,
    pub buyer: Buyer,
    pub sku: String,
    pub quantity: u16,
    pub status: ClaimStatus,
    pub reason: Option<Reason>,
    pub in_draw: bool,
    /// The number that it was given in its item's waiting list.
    pub place: Option<u32>,
    pub order: Option<OrderId>,
    pub claimed_at: Time,
    #[schema(value_type = Option<String>)]
    pub address: Option<IpAddr>,
}

impl ClaimDetail {
    pub fn of(claim: Claim, record: &Record) -> Self {
        let in_draw = claim.is_draw_entry();
        let awaits_draw = in_draw && claim.place.is_none() && record.progress.draw.is_undecided();
        Self {
            arrival: claim.position.arrival(),
            claim: claim.id,
            number: claim.number,
            sku: record.stock(claim.item).sku.clone(),
            quantity: claim.quantity,
            status: ClaimStatus::of(claim.state, awaits_draw),
            reason: claim.reason,
            in_draw,
            place: claim.place,
            order: claim.ordered_at.map(|_| claim.order_id()),
            claimed_at: claim.claimed_at,
            address: claim.address,
            buyer: claim.buyer,
        }
    }
}
