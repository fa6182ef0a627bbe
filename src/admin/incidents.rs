//! Listing and resolving incidents.

use serde::Deserialize;

use super::call::{Answer, Call};
use super::listing::{cut_page, page_size};
use crate::api::IncidentPage;
use crate::http;
use crate::sale::SaleId;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct IncidentQuery {
    limit: Option<usize>,
    after: Option<i64>,
    sale: Option<SaleId>,
    all: Option<bool>,
}

pub(super) async fn list_incidents(call: Call) -> Answer {
    let IncidentQuery {
        limit,
        after,
        sale,
        all,
    } = call.query()?;
    let limit = page_size(limit)?;
    let mut incidents = call
        .worker
        .incidents
        .list(
            all == Some(true),
            sale.as_ref(),
            after.unwrap_or(0),
            limit + 1,
        )
        .await?;
    let next = cut_page(&mut incidents, limit, |incident| incident.id.0.to_string());
    Ok(http::ok(&IncidentPage { incidents, next }))
}

pub(super) async fn resolve_incident(call: Call) -> Answer {
    let incidents = &call.worker.incidents;
    Ok(http::ok(
        &incidents.resolve(&call.author, call.param("id")?).await?,
    ))
}
