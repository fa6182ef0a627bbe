//! Parses uploaded spreadsheets. Nothing is saved.

use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

use super::call::{Answer, Call};
use crate::http;
use crate::import::buyer_list::{ListLimits, parse_buyer_list};
use crate::import::items::{self, ImportOptions, MissingStock, get_pricing_time, parse_item_sheet};
use crate::sale::{Code, Currency, Refusal, Time};

const LIST_LIMITS: ListLimits = ListLimits {
    max_bytes: items::MAX_BYTES,
    max_buyer_count: 500_000,
};

/// One import at a time bounds their memory, and leaves the other cores to settling.
static IMPORT_PERMITS: Semaphore = Semaphore::const_new(1);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ItemSheetQuery {
    stock: Option<u32>,
    #[serde(default)]
    include_drafts: bool,
    currency: Option<Currency>,
    starts_at: Option<Time>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BuyerSheetQuery {
    column: Option<String>,
}

async fn run_import<T: Serialize>(
    parse: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> Answer {
    let permit = IMPORT_PERMITS
        .acquire()
        .await
        .map_err(|_| Code::Unavailable)?;
    let task = tokio::task::spawn_blocking(move || {
        // Held here, since a disconnect drops the handler and not this task.
        let _permit = permit;
        let sheet = parse().map_err(|error| Refusal::invalid(format!("{error:#}")))?;
        Ok(http::ok(&sheet))
    });
    task.await
        .map_err(|_| Refusal::invalid("the file is damaged; save it again"))?
}

pub(super) async fn read_item_sheet(call: Call) -> Answer {
    let query: ItemSheetQuery = call.query()?;
    let options = ImportOptions {
        missing_stock: query
            .stock
            .map_or(MissingStock::LeaveOut, MissingStock::Fill),
        includes_drafts: query.include_drafts,
        currency: query.currency,
        priced_at: get_pricing_time(query.starts_at),
    };
    run_import(move || parse_item_sheet(&call.body, &options)).await
}

pub(super) async fn read_buyer_sheet(call: Call) -> Answer {
    let BuyerSheetQuery { column } = call.query()?;
    run_import(move || parse_buyer_list(&call.body, column.as_deref(), LIST_LIMITS)).await
}
