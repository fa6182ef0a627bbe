//! One buyer, over all sales.

use serde::Deserialize;
use utoipa::ToSchema;

use super::call::{Answer, Call};
use crate::http;
use crate::sale::{Buyer, OrderId, Refusal, SaleId, check_text};

const MAX_PART_CHARS: usize = 255;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PartialSearch {
    contains: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Search {
    buyer: String,
    #[serde(default)]
    brief: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Erasure {
    buyer: Buyer,
}

/// Takes a buyer's id, or that of one of their orders, and then gives its sale too.
async fn resolve(call: &Call, typed: &str) -> Result<(Buyer, Option<SaleId>), Refusal> {
    let without_spaces: String = typed.split_whitespace().collect();
    if let Ok(order) = without_spaces.to_lowercase().parse::<OrderId>() {
        let order = call.worker.orders.get(order).await?.order;
        return Ok((order.buyer, Some(order.sale)));
    }
    // An id may itself end in a space, but never in a tab or a line break.
    let buyer = typed.parse().or_else(|_| typed.trim().parse());
    Ok((
        buyer.map_err(|why| Refusal::invalid(format!("buyer: {why}")))?,
        None,
    ))
}

pub(super) async fn show(call: Call) -> Answer {
    let Search { buyer, brief } = call.query()?;
    let (buyer, _) = resolve(&call, &buyer).await?;
    Ok(http::ok(&call.worker.buyers.show(buyer, !brief).await?))
}

pub(super) async fn find_ids(call: Call) -> Answer {
    let PartialSearch { contains } = call.query()?;
    check_text("contains", &contains, MAX_PART_CHARS)?;
    Ok(http::ok(
        &call.worker.buyers.find_ids(contains.trim()).await?,
    ))
}

pub(super) async fn erase(call: Call) -> Answer {
    let Erasure { buyer } = call.json()?;
    let (buyer, found_in) = resolve(&call, buyer.as_str()).await?;
    Ok(http::ok(
        &call
            .worker
            .buyers
            .erase(&call.author, &buyer, found_in.as_ref())
            .await?,
    ))
}
