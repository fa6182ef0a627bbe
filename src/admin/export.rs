//! Orders and claims as CSV that spreadsheets open as it is.

use std::borrow::Cow;
use std::net::IpAddr;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, future, stream};
use hyper::header::{CONTENT_DISPOSITION, CONTENT_TYPE, HeaderValue};
use serde::Serialize;
use tokio_util::task::AbortOnDropHandle;

use super::call::{Answer, Call};
use crate::http;
use crate::ledger::ClaimFilter;
use crate::sale::{
    Claim, ClaimDetail, ClaimStatus, Code, Currency, Order, OrderId, OrderState, Price, Reason,
    Record, Refusal, Time,
};
use crate::spreadsheet::guard_cell;

/// Each page is a query of its own, so a slow download holds no connection and no snapshot.
const PAGE: u32 = 8192;
const PAGES_IN_FLIGHT: usize = 3;
const USUAL_ROW_BYTES: usize = 160;
/// Tells spreadsheets that the file is UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

type Sheet = csv::Writer<Vec<u8>>;

#[derive(Clone, Copy)]
struct Table {
    name: &'static str,
    /// Stated apart from the rows, since a table without any still has it.
    header: &'static str,
    filter: fn() -> ClaimFilter,
    write_row: fn(&mut Sheet, Claim, &Record) -> csv::Result<()>,
}

const ORDERS: Table = Table {
    name: "orders",
    header: "id,sale,buyer,sku,quantity,unit_price,currency,state,version,created_at,pay_by,paid_at,reference",
    filter: ClaimFilter::orders,
    write_row: write_order,
};

#[derive(Serialize)]
struct OrderRow<'a> {
    id: OrderId,
    sale: Cow<'a, str>,
    buyer: Cow<'a, str>,
    sku: Cow<'a, str>,
    quantity: u16,
    unit_price: Price,
    currency: Currency,
    state: OrderState,
    version: i32,
    created_at: Time,
    pay_by: Option<Time>,
    paid_at: Option<Time>,
    reference: Option<Cow<'a, str>>,
}

fn write_order(sheet: &mut Sheet, claim: Claim, record: &Record) -> csv::Result<()> {
    let Some(order) = Order::of(claim, record) else {
        return Ok(());
    };
    sheet.serialize(OrderRow {
        id: order.id,
        sale: guard_cell(order.sale.as_str()),
        buyer: guard_cell(order.buyer.as_str()),
        sku: guard_cell(&order.sku),
        quantity: order.quantity,
        unit_price: order.unit_price,
        currency: order.currency,
        state: order.state,
        version: order.version,
        created_at: order.created_at,
        pay_by: order.pay_by,
        paid_at: order.paid_at,
        reference: order.reference.as_deref().map(guard_cell),
    })
}

const CLAIMS: Table = Table {
    name: "claims",
    header: "arrival,buyer,sku,quantity,status,reason,in_draw,order,claimed_at,address",
    filter: ClaimFilter::claims,
    write_row: write_claim,
};

#[derive(Serialize)]
struct ClaimRow<'a> {
    arrival: u32,
    buyer: Cow<'a, str>,
    sku: Cow<'a, str>,
    quantity: u16,
    status: ClaimStatus,
    reason: Option<Reason>,
    in_draw: bool,
    order: Option<OrderId>,
    claimed_at: Time,
    address: Option<IpAddr>,
}

fn write_claim(sheet: &mut Sheet, claim: Claim, record: &Record) -> csv::Result<()> {
    let claim = ClaimDetail::of(claim, record);
    sheet.serialize(ClaimRow {
        arrival: claim.arrival,
        buyer: guard_cell(claim.buyer.as_str()),
        sku: guard_cell(&claim.sku),
        quantity: claim.quantity,
        status: claim.status,
        reason: claim.reason,
        in_draw: claim.in_draw,
        order: claim.order,
        claimed_at: claim.claimed_at,
        address: claim.address,
    })
}

pub(super) async fn orders(call: Call) -> Answer {
    export(call, ORDERS).await
}

pub(super) async fn claims(call: Call) -> Answer {
    export(call, CLAIMS).await
}

async fn export(call: Call, table: Table) -> Answer {
    let sales = call.worker.sales.clone();
    let record = Arc::new(sales.get(&call.sale()?).await?);
    let attachment = format!(
        "attachment; filename=\"{}-{}.csv\"",
        record.sale.id, table.name
    );
    let page_starts = (0..record.progress.last_arrival).step_by(PAGE as usize);
    let start_page = move |after_arrival: u32| {
        let sales = sales.clone();
        let record = record.clone();
        let through_arrival = after_arrival.saturating_add(PAGE);
        let filter = ClaimFilter {
            after_arrival,
            through_arrival,
            ..(table.filter)()
        };
        AbortOnDropHandle::new(tokio::spawn(async move {
            let claims = sales.claims(&record, &filter, PAGE as usize).await?;
            Ok::<_, Refusal>(render(table, claims, &record))
        }))
    };
    let pages = stream::iter(page_starts)
        .map(start_page)
        .buffered(PAGES_IN_FLIGHT)
        .map(|page| page.unwrap_or(Err(Code::Unavailable.into())))
        .try_filter(|page| future::ready(!page.is_empty()));
    let header = Bytes::from(format!("{BYTE_ORDER_MARK}{}\r\n", table.header));

    let mut reply = http::streamed(stream::iter([Ok(header)]).chain(pages));
    let headers = reply.headers_mut();
    headers.insert(
        CONTENT_TYPE,
        HeaderValue::from_static("text/csv; charset=utf-8"),
    );
    headers.insert(
        CONTENT_DISPOSITION,
        attachment.try_into().expect("a sale id is ASCII"),
    );
    Ok(reply)
}

fn render(table: Table, claims: Vec<Claim>, record: &Record) -> Bytes {
    let mut sheet = csv::WriterBuilder::new()
        .has_headers(false)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::with_capacity(claims.len() * USUAL_ROW_BYTES));
    for claim in claims {
        (table.write_row)(&mut sheet, claim, record)
            .expect("a row is flat, and a Vec takes any write");
    }
    sheet.into_inner().expect("a Vec takes any write").into()
}
