//! Blocking buyers, and adding them to groups.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::call::{Answer, Call};
use crate::http;
use crate::sale::{Buyer, List, MAX_CODE_CHARS, OrderId, Record, Refusal, check_text};

const MAX_BUYERS: usize = 100_000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BuyerList {
    /// Up to 100,000. An e-mail address matches in any spelling, and `@domain` every address there.
    buyers: Vec<Buyer>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Blocked {
    blocked: bool,
    buyers: usize,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Membership {
    group: String,
    /// The distinct buyers in this request.
    buyers: usize,
    /// All that are on the group's list now.
    members: i64,
    /// False if neither `only_group` nor `early_access` names the group, so that it has no effect yet.
    is_used: bool,
}

pub(super) async fn block(call: Call) -> Answer {
    set_blocked(call, true).await
}

pub(super) async fn unblock(call: Call) -> Answer {
    set_blocked(call, false).await
}

pub(super) async fn add_members(call: Call) -> Answer {
    set_members(call, true).await
}

pub(super) async fn remove_members(call: Call) -> Answer {
    set_members(call, false).await
}

async fn set_blocked(call: Call, blocked: bool) -> Answer {
    let (buyers, _) = set_listed(&call, List::Blocked, blocked).await?;
    Ok(http::ok(&Blocked { blocked, buyers }))
}

async fn set_members(call: Call, is_member: bool) -> Answer {
    let group: String = call.param("group")?;
    check_text("group", &group, MAX_CODE_CHARS)?;
    let (buyers, Record { sale, progress, .. }) =
        set_listed(&call, List::Group(group.as_str().into()), is_member).await?;
    let early_group = sale.early_access.as_ref().map(|early| &early.group);
    Ok(http::ok(&Membership {
        members: progress.members.get(&group).copied().unwrap_or(0),
        is_used: [sale.only_group.as_ref(), early_group].contains(&Some(&group)),
        buyers,
        group,
    }))
}

async fn set_listed(call: &Call, list: List, is_listed: bool) -> Result<(usize, Record), Refusal> {
    let sale = call.sale()?;
    let BuyerList { buyers } = call.json()?;
    if buyers.len() > MAX_BUYERS {
        return Err(Refusal::invalid(format!(
            "buyers: give 1 to {MAX_BUYERS} in one request"
        )));
    }
    if let Some(order_id) = buyers
        .iter()
        .find(|id| is_listed && id.as_str().parse::<OrderId>().is_ok())
    {
        return Err(Refusal::invalid(format!(
            "buyers: {order_id} is an order's id; give its buyer's, which `flashsale order show` prints"
        )));
    }
    call.worker
        .sales
        .set_listed(&call.author, &sale, &list, buyers, is_listed)
        .await
}
