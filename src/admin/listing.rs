//! Pages of orders and claims.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::call::{Answer, Call};
use crate::http;
use crate::ledger::ClaimFilter;
use crate::sale::{
    Buyer, Claim, ClaimDetail, ClaimState, ClaimStatus, Order, OrderState, Record, Refusal,
};

pub(super) const MAX_PAGE: usize = 1000;
const USUAL_PAGE: usize = 100;

pub(super) fn page_size(limit: Option<usize>) -> Result<usize, Refusal> {
    match limit.unwrap_or(USUAL_PAGE) {
        limit @ 1..=MAX_PAGE => Ok(limit),
        _ => Err(Refusal::invalid(format!(
            "limit: must be from 1 to {MAX_PAGE}"
        ))),
    }
}

/// Takes one row more than the page has, if there is one, and gives the page's `next`.
pub(super) fn cut_page<T>(
    rows: &mut Vec<T>,
    limit: usize,
    cursor: impl Fn(&T) -> String,
) -> Option<String> {
    let next = (rows.len() > limit).then(|| cursor(&rows[limit - 1]));
    rows.truncate(limit);
    next
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Query {
    buyer: Option<Buyer>,
    state: Option<OrderState>,
    status: Option<ClaimStatus>,
    limit: Option<usize>,
    after: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct OrderPage {
    orders: Vec<Order>,
    next: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ClaimPage {
    claims: Vec<ClaimDetail>,
    next: Option<String>,
}

struct Page {
    claims: Vec<Claim>,
    next: Option<String>,
}

async fn page(
    call: &Call,
    record: &Record,
    query: Query,
    filter: ClaimFilter,
) -> Result<Page, Refusal> {
    let limit = page_size(query.limit)?;
    let filter = ClaimFilter {
        buyer: query.buyer,
        after_arrival: query.after.unwrap_or(0),
        ..filter
    };
    let mut claims = call.worker.sales.claims(record, &filter, limit + 1).await?;
    let next = cut_page(&mut claims, limit, |claim| {
        claim.position.arrival().to_string()
    });
    Ok(Page { claims, next })
}

pub(super) async fn orders(call: Call) -> Answer {
    let query: Query = call.query()?;
    let record = call.worker.sales.get(&call.sale()?).await?;
    if query.status.is_some() {
        return Err(Refusal::invalid("status: orders are filtered by `state`"));
    }
    let mut filter = ClaimFilter::orders();
    if let Some(state) = query.state {
        filter.states = vec![state.claim_state()];
    }
    let Page { claims, next } = page(&call, &record, query, filter).await?;
    let orders = claims
        .into_iter()
        .filter_map(|claim| Order::of(claim, &record))
        .collect();
    Ok(http::ok(&OrderPage { orders, next }))
}

pub(super) async fn claims(call: Call) -> Answer {
    let query: Query = call.query()?;
    let record = call.worker.sales.get(&call.sale()?).await?;
    if query.state.is_some() {
        return Err(Refusal::invalid("state: claims are filtered by `status`"));
    }
    let filter = match query.status {
        Some(status) => with_status(status, record.progress.draw.is_undecided())?,
        None => ClaimFilter::claims(),
    };
    let Page { claims, next } = page(&call, &record, query, filter).await?;
    let claims = claims
        .into_iter()
        .map(|claim| ClaimDetail::of(claim, &record))
        .collect();
    Ok(http::ok(&ClaimPage { claims, next }))
}

fn with_status(status: ClaimStatus, is_draw_undecided: bool) -> Result<ClaimFilter, Refusal> {
    let mut filter = ClaimFilter::claims();
    match status {
        ClaimStatus::Queued | ClaimStatus::None => {
            return Err(Refusal::invalid("status: only settled claims are listed"));
        }
        // Until the draw, its entrants and those on standby wait side by side.
        ClaimStatus::Entered | ClaimStatus::Standby if is_draw_undecided => {
            filter.states = vec![ClaimState::Waiting];
            filter.in_draw = Some(status == ClaimStatus::Entered);
        }
        _ => filter
            .states
            .retain(|state| ClaimStatus::of(*state, false) == status),
    }
    Ok(filter)
}
