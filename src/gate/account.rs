//! What a buyer holds in a sale, read from the gate's records.

use std::sync::Arc;

use foldhash::HashMap;

use super::contract::{Access, ENTERED};
use super::format::{self, Prefix};
use crate::link::error::{GateError, Result};
use crate::link::{List, Reply};
use crate::sale::{
    ClaimId, ClaimState, ClaimStatus, OrderId, OrderState, PendingStep, Reason, Time, WaitlistGap,
    count_claims_ahead,
};

/// One claim.
#[derive(Clone, Debug, PartialEq)]
pub struct Holding {
    pub claim: ClaimId,
    pub number: u8,
    pub item: u16,
    pub quantity: u16,
    pub status: ClaimStatus,
    pub is_entrant: bool,
    pub reason: Option<Reason>,
    pub order: Option<HeldOrder>,
    /// While it is on standby.
    pub place: Option<u32>,
    /// `None` until it is settled.
    arrival: Option<u32>,
    /// Those of this number that used a retry.
    ended_orders: u16,
}

#[derive(Clone, Debug, PartialEq)]
pub struct HeldOrder {
    pub id: OrderId,
    pub state: OrderState,
    /// In minor units.
    pub unit_price: Option<i64>,
    pub pay_by: Option<Time>,
    pub pending_step: Option<PendingStep>,
}

impl HeldOrder {
    pub fn awaits_notification(&self) -> bool {
        self.state == OrderState::Reserved && self.pending_step == Some(PendingStep::Notification)
    }
}

impl Holding {
    pub fn is_paid(&self) -> bool {
        self.order
            .as_ref()
            .is_some_and(|order| order.state == OrderState::Paid)
    }

    pub fn pending(
        claim: ClaimId,
        number: u8,
        item: u16,
        quantity: u16,
        status: ClaimStatus,
    ) -> Self {
        Self {
            claim,
            number,
            item,
            quantity,
            status,
            is_entrant: status == ClaimStatus::Entered,
            reason: None,
            order: None,
            place: None,
            arrival: None,
            ended_orders: 0,
        }
    }
}

#[derive(Debug)]
pub(super) struct WaitlistFront {
    /// The lowest place that may still be waiting.
    pub first_position: u32,
    pub gaps: Vec<WaitlistGap>,
}

/// All that the gate knows of one buyer.
#[derive(Debug, Default)]
pub struct Account {
    /// The latest of each number, oldest first.
    pub claims: Vec<Holding>,
    /// Those that used a retry.
    pub ended_orders: u16,
    /// What the sale's lists make of their token's, if it has any.
    pub access: Option<Access>,
    /// By number, for the items that they wait for.
    pub(super) waitlists: Option<Arc<HashMap<u16, WaitlistFront>>>,
}

impl From<Holding> for Account {
    fn from(only: Holding) -> Self {
        Self {
            ended_orders: only.ended_orders,
            claims: vec![only],
            ..Self::default()
        }
    }
}

impl Account {
    pub fn numbered(&self, number: u8) -> Option<&Holding> {
        self.claims.iter().find(|claim| claim.number == number)
    }

    pub fn with_id(&self, id: ClaimId) -> Option<&Holding> {
        self.claims.iter().find(|claim| claim.claim == id)
    }

    pub fn count_claims_ahead(&self, claim: &Holding) -> Option<u32> {
        let front = self.waitlists.as_ref()?.get(&claim.item)?;
        Some(count_claims_ahead(
            claim.place?,
            front.first_position,
            &front.gaps,
        ))
    }

    pub fn live(&self) -> impl Iterator<Item = &Holding> {
        self.claims.iter().filter(|claim| claim.status.is_live())
    }

    /// From one buyer's part of result.lua's reply.
    pub(super) fn read(records: Reply, context: RowContext) -> Result<Self> {
        let Some(records) = records.present() else {
            return Ok(Self::default());
        };
        if records.as_bytes().is_some() {
            return context.holding(&records, 1).map(Self::from);
        }
        let mut fields = records.into_list()?;
        let mut account = Self {
            ended_orders: fields.integer()?,
            ..Self::default()
        };
        while let Ok(number) = fields.integer() {
            account
                .claims
                .push(context.holding(&fields.reply()?, number)?);
        }
        account
            .claims
            .sort_by_key(|claim| (claim.arrival.unwrap_or(u32::MAX), claim.number));
        Ok(account)
    }
}

/// What is needed of a sale to show one of its rows.
#[derive(Clone, Copy)]
pub(super) struct RowContext {
    pub held_ms: i64,
    pub is_draw_undecided: bool,
}

impl RowContext {
    pub fn read(reply: &mut List) -> Result<Self> {
        Ok(Self {
            held_ms: reply.integer()?,
            is_draw_undecided: reply.flag()?,
        })
    }

    pub fn holding(self, record: &Reply, number: u8) -> Result<Holding> {
        let holding = record
            .as_text()
            .and_then(|text| read_holding(text, number, self));
        holding.ok_or_else(GateError::unknown_format)
    }
}

/// Reads a pending claim or a published row.
pub(super) fn read_holding(record: &str, number: u8, context: RowContext) -> Option<Holding> {
    let Prefix {
        id,
        item,
        quantity,
        letter,
    } = Prefix::read(record)?;
    if letter.is_ascii_lowercase() {
        return Some(Holding::pending(
            id,
            number,
            item,
            quantity,
            ClaimStatus::while_pending(letter == ENTERED),
        ));
    }
    let row = format::read_row(record, number)?;
    let order = OrderState::of(row.state).map(|state| HeldOrder {
        id: OrderId {
            position: row.position,
            claim: id,
        },
        state,
        unit_price: row.unit_price,
        pay_by: row.state.pay_by(row.due_at, context.held_ms),
        pending_step: row.pending_step,
    });
    let awaits_draw = row.is_entrant && row.place.is_none() && context.is_draw_undecided;
    // A row of version 0.1.0 has neither a price nor a reason.
    let is_cancelled = row.state == ClaimState::Cancelled && row.unit_price.is_some();
    let by_shop = is_cancelled.then(|| Reason::of_shops_cancellation(row.reference.is_some()));
    Some(Holding {
        claim: id,
        number,
        item,
        quantity,
        status: ClaimStatus::of(row.state, awaits_draw),
        place: row.place.filter(|_| row.state == ClaimState::Waiting),
        is_entrant: row.is_entrant,
        reason: row.reason.or(by_shop),
        order,
        arrival: Some(row.position.arrival()),
        ended_orders: row.ended_orders,
    })
}
