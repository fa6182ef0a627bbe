//! A sale as operators see it.

use std::collections::BTreeMap;

use hyper::StatusCode;
use hyper::header::ETAG;
use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use crate::http::{self, Reply};
use crate::sale::{
    Item, ItemLook, Price, PublicDraw, Record, Sale, SaleId, SaleState, Stock, Time,
};

/// A sale's definition, with where it stands.
#[derive(Serialize, ToSchema)]
pub(super) struct SaleStanding<'a> {
    #[serde(flatten)]
    #[schema(inline)]
    definition: Definition,
    items: Vec<ItemStanding<'a>>,
    state: SaleState,
    /// The ETag without its quotes. Edits raise it; selling does not.
    revision: i64,
    /// Settled claims, winners or not.
    claims: i64,
    aborted: bool,
    /// Set if the worker paused the sale by itself.
    paused_reason: Option<&'a str>,
    /// Set while an outage of its checkout stops the payment deadlines.
    deadlines_stopped_at: Option<Time>,
    /// Prices that its checkout cannot charge. Lists of sales leave it out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    warnings: Vec<String>,
    draw: Option<PublicDraw>,
    /// Units per sku that the draw had to give.
    drawn_units: &'a BTreeMap<String, i64>,
    /// The length of each group's list.
    members: &'a BTreeMap<String, i64>,
}

/// The fields of a `Sale`, but for its items.
#[derive(Serialize)]
struct Definition(Map<String, Value>);

impl PartialSchema for Definition {
    fn schema() -> RefOr<Schema> {
        let mut schema = Sale::schema();
        if let RefOr::T(Schema::Object(sale)) = &mut schema {
            sale.properties.remove("items");
            sale.additional_properties = None;
        }
        schema
    }
}

impl ToSchema for Definition {}

#[derive(Serialize, ToSchema)]
struct ItemStanding<'a> {
    sku: &'a str,
    name: &'a str,
    price: Price,
    list_price: Option<Price>,
    #[serde(flatten)]
    look: ItemLook<'a>,
    stock: u32,
    free: i64,
    reserved: i64,
    paid: i64,
    /// Units asked for by claims on standby or in the draw.
    standby: i64,
}

impl<'a> ItemStanding<'a> {
    fn of((item, units): (&'a Item, &Stock)) -> Self {
        Self {
            sku: &item.sku,
            name: &item.name,
            price: item.price,
            list_price: item.list_price,
            look: item.look(),
            stock: item.stock,
            free: units.free(),
            reserved: units.reserved,
            paid: units.paid,
            standby: units.waiting,
        }
    }
}

impl<'a> SaleStanding<'a> {
    pub fn of(record: &'a Record) -> Self {
        let mut definition = record.sale.fields();
        definition.shift_remove("items");
        Self {
            definition: Definition(definition),
            items: record
                .sale
                .items
                .iter()
                .zip(record.item_stocks())
                .map(ItemStanding::of)
                .collect(),
            state: record.state(),
            revision: record.progress.revision,
            claims: record.progress.claims,
            aborted: record.is_aborted(),
            paused_reason: record.get_suspension_reason(),
            deadlines_stopped_at: record.progress.clock_stopped_at,
            warnings: Vec::new(),
            draw: record.public_draw(),
            drawn_units: &record.progress.drawn_units,
            members: &record.progress.members,
        }
    }
}

pub(super) fn reply(status: StatusCode, record: &Record, warnings: Vec<String>) -> Reply {
    let mut reply = http::json(
        status,
        &SaleStanding {
            warnings,
            ..SaleStanding::of(record)
        },
    );
    let etag = format!("\"{}\"", record.progress.revision);
    reply
        .headers_mut()
        .insert(ETAG, etag.try_into().expect("digits"));
    reply
}

#[derive(Serialize, ToSchema)]
pub(super) struct SalePage<'a> {
    pub sales: Vec<SaleStanding<'a>>,
    pub next: Option<&'a SaleId>,
}
