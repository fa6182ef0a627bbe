//! Whether a buyer may make another claim, and if not why.

use serde::Serialize;
use utoipa::ToSchema;

use super::sale_view::SaleView;
use crate::gate::{Access, Account, Availability, Phase};
use crate::sale::{MAX_NUMBER, Sale, Time};

/// The first of these that applies is given.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum WhyNot {
    Blocked,
    LimitReached,
    NotEligible,
    NoRetries,
    Ended,
    Paused,
    SoldOut,
    NotStarted,
}

/// What this buyer's next claim may be.
#[derive(Serialize, ToSchema)]
pub(super) struct NextClaim {
    /// The `number` to send.
    number: u8,
    pub max_quantity: u16,
    /// For this buyer, who may have early access.
    starts_at: Time,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Prospect {
    may_claim: bool,
    /// Null if they may.
    why_not: Option<WhyNot>,
    /// They may, but for any item it would only join the waiting list. The sale says so per item.
    standby_only: bool,
    /// Null if it is not only the sale's state that stands in the way.
    next: Option<NextClaim>,
}

impl Prospect {
    pub fn of(view: &SaleView, access: Access, account: &Account) -> Self {
        let next = find_next_claim(&view.listing.sale, access, account);
        let why_not = match &next {
            Ok(_) => closed_because(view, access),
            Err(personal) => Some(*personal),
        };
        Self {
            may_claim: why_not.is_none(),
            standby_only: why_not.is_none() && view.availability == Availability::StandbyOnly,
            why_not,
            next: next.ok(),
        }
    }
}

fn closed_because(view: &SaleView, access: Access) -> Option<WhyNot> {
    match view.phase(access) {
        Phase::Ended => Some(WhyNot::Ended),
        Phase::Paused => Some(WhyNot::Paused),
        _ if view.availability == Availability::SoldOut => Some(WhyNot::SoldOut),
        Phase::Hidden | Phase::Upcoming => Some(WhyNot::NotStarted),
        Phase::Open => None,
    }
}

pub(super) fn find_next_claim(
    sale: &Sale,
    access: Access,
    account: &Account,
) -> Result<NextClaim, WhyNot> {
    if access == Access::Blocked {
        return Err(WhyNot::Blocked);
    }
    let held: u32 = account.live().map(|claim| u32::from(claim.quantity)).sum();
    let (number, units_left) = match sale.max_per_buyer {
        Some(limit) => (free_number(account), limit.saturating_sub(held)),
        None => (Some(1), if held == 0 { u32::MAX } else { 0 }),
    };
    let number = number
        .filter(|_| units_left > 0)
        .ok_or(WhyNot::LimitReached)?;
    if !access.is_eligible() {
        return Err(WhyNot::NotEligible);
    }
    if account.ended_orders > sale.retries {
        return Err(WhyNot::NoRetries);
    }
    Ok(NextClaim {
        number,
        max_quantity: units_left.min(sale.max_quantity.into()) as u16,
        starts_at: if access == Access::EarlyMember {
            sale.earliest_start()
        } else {
            sale.starts_at
        },
    })
}

/// One that was never used is best: it keeps ended claims in view, and open to a late payment.
fn free_number(account: &Account) -> Option<u8> {
    let unused = (1..=MAX_NUMBER).find(|number| account.numbered(*number).is_none());
    let ended = account.claims.iter().find(|claim| !claim.status.is_live());
    unused.or(ended.map(|claim| claim.number))
}
