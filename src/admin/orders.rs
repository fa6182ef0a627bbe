//! What a shop does with one order.

use serde::Deserialize;
use utoipa::ToSchema;

use super::call::{Answer, Call};
use crate::http;
use crate::ledger::AskedChange;
use crate::sale::{OrderChange, OrderId, check_text};

pub(super) const MAX_REFERENCE_CHARS: usize = 255;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Confirmation {
    /// The payment's id. It tells a repeated confirmation from a second payment.
    reference: String,
}

pub(super) async fn show(call: Call) -> Answer {
    Ok(http::ok(&call.worker.orders.get(call.param("id")?).await?))
}

pub(super) async fn confirm(call: Call) -> Answer {
    let order = call.param("id")?;
    let Confirmation { reference } = call.json()?;
    check_text("reference", &reference, MAX_REFERENCE_CHARS)?;
    change(&call, order, OrderChange::Confirm { reference }).await
}

pub(super) async fn cancel(call: Call) -> Answer {
    let order = call.param("id")?;
    change(&call, order, OrderChange::Cancel(call.json()?)).await
}

pub(super) async fn extend(call: Call) -> Answer {
    let order = call.param("id")?;
    change(&call, order, OrderChange::Extend(call.json()?)).await
}

pub(super) async fn exchange(call: Call) -> Answer {
    let order = call.param("id")?;
    change(&call, order, OrderChange::Exchange(call.json()?)).await
}

async fn change(call: &Call, order: OrderId, change: OrderChange) -> Answer {
    let asked = AskedChange {
        id: order,
        change,
        author: call.author.clone(),
    };
    Ok(http::ok(&call.worker.orders.change(asked).await?.order))
}
