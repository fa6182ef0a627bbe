//! Reports, histories, and the short list of sales.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::call::{Answer, Call};
use super::listing::{cut_page, page_size};
use crate::http;
use crate::ledger::{HistoryEntry, Summary};
use crate::sale::SaleId;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HistoryQuery {
    limit: Option<usize>,
    after: Option<i64>,
    orders: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct HistoryPage {
    history: Vec<HistoryEntry>,
    next: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SummaryQuery {
    limit: Option<usize>,
    after: Option<i32>,
    #[serde(default)]
    search: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct SummaryPage {
    summaries: Vec<Summary>,
    next: Option<String>,
}

pub(super) async fn report(call: Call) -> Answer {
    Ok(http::ok(&call.worker.reports.report(&call.sale()?).await?))
}

async fn history_page(call: &Call, sale: Option<&SaleId>) -> Answer {
    let HistoryQuery {
        limit,
        after,
        orders,
    } = call.query()?;
    let limit = page_size(limit)?;
    let mut history = call
        .worker
        .reports
        .history(
            sale,
            orders != Some(false),
            after.unwrap_or(i64::MAX),
            limit + 1,
        )
        .await?;
    let next = cut_page(&mut history, limit, |entry| entry.id.to_string());
    Ok(http::ok(&HistoryPage { history, next }))
}

pub(super) async fn sale_history(call: Call) -> Answer {
    history_page(&call, Some(&call.sale()?)).await
}

pub(super) async fn settings_history(call: Call) -> Answer {
    history_page(&call, None).await
}

pub(super) async fn summaries(call: Call) -> Answer {
    let SummaryQuery {
        limit,
        after,
        search,
    } = call.query()?;
    let limit = page_size(limit)?;
    let search = search.replace(char::is_control, " ");
    let mut summaries = call
        .worker
        .sales
        .summaries(search.trim(), after.unwrap_or(i32::MAX), limit + 1)
        .await?;
    let next = cut_page(&mut summaries, limit, |summary| summary.key.to_string());
    Ok(http::ok(&SummaryPage { summaries, next }))
}
