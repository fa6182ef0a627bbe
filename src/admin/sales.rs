//! Managing sales.

use hyper::StatusCode;
use hyper::header::IF_MATCH;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::call::{Answer, Call};
use super::listing::{MAX_PAGE, page_size};
use super::standing::{self, SalePage, SaleStanding};
use crate::http::{self, Document};
use crate::ledger::{Creation, Precondition};
use crate::sale::{Code, Difference, Refusal, Sale, SaleId, SaleState};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewStock {
    /// The total, including what is sold.
    stock: u32,
}

/// What an edit would change.
#[derive(Serialize, ToSchema)]
pub(super) struct Preview {
    #[serde(flatten)]
    difference: Difference,
    /// Send it as `If-Match`, so that the edit does no more than this.
    revision: i64,
    /// The sale is on, or buyers are paying or waiting in it.
    is_live: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListQuery {
    limit: Option<usize>,
    after: Option<SaleId>,
}

pub(super) async fn list(call: Call) -> Answer {
    let ListQuery { limit, after } = call.query()?;
    let limit = page_size(limit.or(Some(MAX_PAGE)))?;
    let records = call.worker.sales.after(after.as_ref(), limit + 1).await?;
    let page = SalePage {
        sales: records.iter().take(limit).map(SaleStanding::of).collect(),
        next: (records.len() > limit).then(|| &records[limit - 1].sale.id),
    };
    let body = serde_json::to_vec(&page).expect("a page is JSON");
    Ok(Document::new("application/json", "no-store", body.into()).reply(&call.head.headers))
}

/// The body may be a sale as the API shows it.
fn sale_fields(call: &Call) -> Result<Value, Refusal> {
    let mut fields = call.json()?;
    Sale::drop_standing(&mut fields);
    Ok(fields)
}

async fn add(call: &Call, sale: &Sale) -> Answer {
    let ((creation, warnings), record) = call.worker.sales.create(&call.author, sale).await?;
    Ok(standing::reply(status_of(creation), &record, warnings))
}

pub(super) async fn create(call: Call) -> Answer {
    add(&call, &Sale::parse(sale_fields(&call)?)?).await
}

pub(super) async fn copy(call: Call) -> Answer {
    let original = call.worker.sales.get(&call.sale()?).await?;
    let fields = call.json()?;
    add(&call, &original.sale.cloned(fields, original.now)?).await
}

pub(super) async fn preview(call: Call) -> Answer {
    let record = call.worker.sales.get(&call.sale()?).await?;
    let edited = record.edited(sale_fields(&call)?)?;
    let has_buyers = record
        .stocks
        .iter()
        .any(|stock| stock.reserved + stock.waiting > 0);
    Ok(http::ok(&Preview {
        difference: Difference::between(&record.sale.outline(), &edited.outline()),
        revision: record.progress.revision,
        is_live: has_buyers || !matches!(record.state(), SaleState::Upcoming | SaleState::Ended),
    }))
}

pub(super) fn status_of(creation: Creation) -> StatusCode {
    match creation {
        Creation::New => StatusCode::CREATED,
        Creation::Repeated => StatusCode::OK,
    }
}

pub(super) async fn show(call: Call) -> Answer {
    let record = call.worker.sales.get(&call.sale()?).await?;
    let warnings = call.worker.sales.find_warnings(&record.sale).await?;
    Ok(standing::reply(StatusCode::OK, &record, warnings))
}

pub(super) async fn edit(call: Call) -> Answer {
    let sale = call.sale()?;
    apply_patch(&call, &sale, sale_fields(&call)?).await
}

pub(super) async fn set_stock(call: Call) -> Answer {
    let sale = call.sale()?;
    let sku: String = call.param("sku")?;
    let NewStock { stock } = call.json()?;
    if call
        .worker
        .sales
        .get(&sale)
        .await?
        .sale
        .item(&sku)
        .is_none()
    {
        return Err(Refusal::new(Code::NotFound, "The sale has no such item."));
    }
    apply_patch(
        &call,
        &sale,
        json!({"items": [{"sku": sku, "stock": stock}]}),
    )
    .await
}

async fn apply_patch(call: &Call, sale: &SaleId, patch: Value) -> Answer {
    let (warnings, record) = call
        .worker
        .sales
        .edit(&call.author, sale, patch, precondition(call))
        .await?;
    Ok(standing::reply(StatusCode::OK, &record, warnings))
}

/// Also takes the bare revision that `sale show` prints, and a tag that a proxy has weakened.
fn precondition(call: &Call) -> Precondition {
    let Some(tag) = call.head.headers.get(IF_MATCH).filter(|tag| *tag != "*") else {
        return Precondition::None;
    };
    let revision = tag
        .to_str()
        .unwrap_or_default()
        .trim_start_matches("W/")
        .trim_matches('"');
    revision
        .parse()
        .map_or(Precondition::Unmeetable, Precondition::Revision)
}

pub(super) async fn delete(call: Call) -> Answer {
    call.worker
        .sales
        .delete(&call.author, &call.sale()?)
        .await?;
    Ok(http::empty(StatusCode::NO_CONTENT))
}

pub(super) async fn abort(call: Call) -> Answer {
    Ok(standing::reply(
        StatusCode::OK,
        &call.worker.sales.abort(&call.author, &call.sale()?).await?,
        Vec::new(),
    ))
}

pub(super) async fn audit(call: Call) -> Answer {
    Ok(http::ok(&call.worker.auditor.audit(&call.sale()?).await?))
}
