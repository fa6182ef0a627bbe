//! Renders what a buyer holds.

use std::io::Write;
use std::ops::RangeInclusive;

use serde::Serialize;
use utoipa::ToSchema;

use super::presence::Presence;
use super::prospect::{Prospect, find_next_claim};
use super::sale_view::SaleView;
use crate::gate::{Access, Account, HeldOrder, Holding};
use crate::sale::{
    Buyer, ClaimId, ClaimStatus, Code, OrderId, OrderState, PendingStep, Price, Reason, Sale,
    Ticket, Time,
};

const ASK_QUEUED_AFTER_MS: i64 = 250;
const ASK_STANDBY_AFTER_MS: i64 = 2000;
/// An entrant is told to ask at the draw, within these bounds.
const ASK_ENTERED_AFTER_MS: RangeInclusive<i64> = 1000..=30_000;

#[derive(Serialize, ToSchema)]
pub(super) struct BuyerResult<'a> {
    /// The claim that the request names, or else the newest.
    #[serde(flatten)]
    shown: BuyerClaim<'a>,
    /// Whose it is: another tab may have changed the cookie. The reply to a claim needs none, since its path is one buyer's.
    #[serde(skip_serializing_if = "Option::is_none")]
    buyer: Option<&'a Buyer>,
    /// With `max_per_buyer`: the latest claim of each number, oldest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    claims: Option<Vec<BuyerClaim<'a>>>,
    /// In a sale with a draw, for a buyer who has claimed: how to find any entry of theirs in its proof.
    #[serde(skip_serializing_if = "Option::is_none")]
    draw: Option<Ticket>,
    #[serde(flatten)]
    prospect: Prospect,
}

#[derive(Serialize, ToSchema)]
struct BuyerClaim<'a> {
    /// 1: won. 0: ask again after `retry_after_ms`. -1: no live claim.
    result: i8,
    status: ClaimStatus,
    claim: Option<ClaimId>,
    number: Option<u8>,
    /// Only if the claim entered the draw.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    in_draw: bool,
    /// Only for an entry that has lost, and would still be given a unit that comes back.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    runner_up: bool,
    /// Why it was lost or cancelled.
    reason: Option<Reason>,
    sku: Option<&'a str>,
    quantity: Option<u16>,
    /// On standby: the claims that come first. Past the first 1,000, at most so many.
    ahead: Option<u32>,
    /// On standby: its fixed number, to hold against the item's `first_in_line`.
    place: Option<u32>,
    order: Option<BuyerOrder>,
    retry_after_ms: Option<i64>,
}

#[derive(Serialize, ToSchema)]
struct BuyerOrder {
    id: OrderId,
    state: OrderState,
    /// Null only for an order that has not changed since version 0.1.0 made it.
    unit_price: Option<Price>,
    pay_by: Option<Time>,
    /// Only while `pay_by` keeps moving: a part of the service is down, or the win has only now been read.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    deadline_stopped: bool,
    /// Only while its payment is authorized and not yet captured. It then has no deadline.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    payment_pending: bool,
    checkout_url: Option<String>,
}

impl BuyerOrder {
    fn of(order: &HeldOrder, status: ClaimStatus, standing: &Standing<'_>) -> Self {
        let listing = &standing.view.listing;
        let sale = &listing.sale;
        let awaits_notification = order.awaits_notification();
        // The capture can still fail, so the buyer must not read "paid" yet.
        let payment_pending =
            order.state == OrderState::Paid && order.pending_step == Some(PendingStep::Capture);
        let pay_by =
            order
                .pay_by
                .filter(|_| !payment_pending)
                .map(|pay_by| match awaits_notification {
                    true => sale.get_restarted_deadline(pay_by, standing.now),
                    false => pay_by,
                });
        let has_deadline = order.state == OrderState::Reserved && pay_by.is_some();
        let checkout = sale
            .checkout_url
            .as_deref()
            .filter(|_| status == ClaimStatus::Won);
        Self {
            id: order.id,
            state: if payment_pending {
                OrderState::Reserved
            } else {
                order.state
            },
            unit_price: order
                .unit_price
                .map(|units| Price::from_minor_units(units, sale.currency)),
            pay_by,
            deadline_stopped: has_deadline
                && (listing.is_clock_stopped
                    || awaits_notification
                    || standing.presence.is_ledger_unavailable(sale.id.lane())),
            payment_pending,
            checkout_url: checkout.and_then(|url| checkout_url(url, order.id)),
        }
    }
}

/// `None` once the result is decided.
fn retry_after_ms(status: ClaimStatus, sale: &Sale, now: Time) -> Option<i64> {
    match status {
        ClaimStatus::Queued => Some(ASK_QUEUED_AFTER_MS),
        ClaimStatus::Standby => Some(ASK_STANDBY_AFTER_MS),
        ClaimStatus::Entered => {
            let until_draw = sale.draw_at.map_or(0, |draw_at| draw_at.0 - now.0);
            Some(until_draw.clamp(*ASK_ENTERED_AFTER_MS.start(), *ASK_ENTERED_AFTER_MS.end()))
        }
        _ => None,
    }
}

/// The result of a claim that has just been queued, where that is the same for every buyer but for
/// the claim's id. Rendering it anew would cost a tenth of the claim.
pub(super) struct QueuedResult {
    json: Vec<u8>,
    id_at: usize,
}

impl QueuedResult {
    pub fn new(json: Vec<u8>, id: ClaimId) -> Option<Self> {
        let id_at = str::from_utf8(&json).ok()?.find(&id.to_string())?;
        Some(Self { json, id_at })
    }

    pub fn for_claim(&self, id: ClaimId) -> Vec<u8> {
        let mut json = self.json.clone();
        write!(&mut json[self.id_at..], "{id}").expect("all ids are of one length");
        json
    }
}

/// One buyer's part in a sale.
pub(super) struct Standing<'a> {
    pub view: &'a SaleView,
    pub buyer: &'a Buyer,
    pub names_buyer: bool,
    pub access: Access,
    pub account: &'a Account,
    pub now: Time,
    pub presence: &'a Presence,
}

impl<'a> Standing<'a> {
    pub fn render(&self, shown: Option<&Holding>) -> Result<Vec<u8>, Code> {
        let all = || {
            self.account
                .claims
                .iter()
                .map(|claim| self.claim(Some(claim)))
                .collect()
        };
        let result = BuyerResult {
            shown: self.claim(shown)?,
            buyer: self.names_buyer.then_some(self.buyer),
            claims: self.view.listing.has_several.then(all).transpose()?,
            draw: self.ticket(),
            prospect: Prospect::of(self.view, self.access, self.account),
        };
        Ok(serde_json::to_vec(&result).expect("a result is JSON"))
    }

    fn ticket(&self) -> Option<Ticket> {
        let key = self.view.listing.ticket_key.as_ref()?;
        // Their entry may have been replaced by a later claim of its number.
        let may_have_entered = !self.account.claims.is_empty();
        may_have_entered.then(|| Ticket::issue(key, self.buyer))
    }

    fn is_runner_up(&self, holding: &Holding) -> bool {
        let listing = &self.view.listing;
        // A list that an entrant has left since does not bar them.
        let access = match self.access {
            Access::Blocked => Access::Blocked,
            _ => Access::Public,
        };
        holding.is_entrant
            && holding.reason == Some(Reason::NoStock)
            && listing.sale.standby_until.is_none()
            && !listing.is_aborted
            && find_next_claim(&listing.sale, access, self.account)
                .is_ok_and(|next| next.max_quantity >= holding.quantity)
    }

    fn claim(&self, holding: Option<&Holding>) -> Result<BuyerClaim<'a>, Code> {
        let listing = &*self.view.listing;
        let sale = &listing.sale;
        let status = holding.map_or(ClaimStatus::None, |holding| holding.status);
        // The item can be newer than this edge's view for a moment.
        let item = holding
            .map(|holding| listing.item(holding.item).ok_or(Code::Unavailable))
            .transpose()?;
        let order = holding.and_then(|holding| holding.order.as_ref());
        Ok(BuyerClaim {
            result: match status {
                ClaimStatus::Won => 1,
                _ if status.is_live() => 0,
                _ => -1,
            },
            status,
            claim: holding.map(|holding| holding.claim),
            number: holding.map(|holding| holding.number),
            in_draw: holding.is_some_and(|holding| holding.is_entrant),
            runner_up: holding.is_some_and(|holding| self.is_runner_up(holding)),
            reason: holding.and_then(|holding| holding.reason),
            sku: item.map(|item| item.sku.as_str()),
            quantity: holding.map(|holding| holding.quantity),
            ahead: holding.and_then(|holding| self.account.count_claims_ahead(holding)),
            place: holding.and_then(|holding| holding.place),
            order: order.map(|order| BuyerOrder::of(order, status, self)),
            retry_after_ms: retry_after_ms(status, sale, self.now),
        })
    }
}

fn checkout_url(base: &str, order: OrderId) -> Option<String> {
    let mut url = url::Url::parse(base).ok()?;
    url.query_pairs_mut()
        .append_pair("order", &order.to_string());
    Some(url.into())
}
