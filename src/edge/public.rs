//! A sale as everyone may see it.

use std::collections::BTreeMap;

use hyper::header::{HeaderMap, HeaderName, HeaderValue};
use serde::Serialize;
use utoipa::ToSchema;

use crate::gate::{Availability, ItemReading, Phase};
use crate::http::Document;
use crate::sale::{
    Brand, Captcha, Currency, EarlyAccess, ItemLook, Listing, PayWithin, Price, PublicDraw, SaleId,
    SaleState, Time, Translation,
};

/// The Unix second in which an edge gave this reply. By it, `doctor` finds a front that caches too long.
pub static SERVED_AT: HeaderName = HeaderName::from_static("flashsale-served-at");

#[derive(Serialize, ToSchema)]
pub(super) struct PublicSale<'a> {
    id: &'a SaleId,
    title: &'a str,
    description: Option<&'a str>,
    image_url: Option<&'a str>,
    brand: Option<&'a Brand>,
    translations: &'a BTreeMap<String, Translation>,
    state: SaleState,
    /// The state for members of the early-access group, if there is one.
    early_access_state: Option<SaleState>,
    currency: Currency,
    starts_at: Time,
    ends_at: Time,
    items: Vec<PublicItem<'a>>,
    max_quantity: u16,
    max_per_buyer: Option<u32>,
    captcha: Captcha,
    pay_within_seconds: PayWithin,
    standby_until: Option<Time>,
    draw_at: Option<Time>,
    draw_beacon: bool,
    draw: Option<&'a PublicDraw>,
    /// A path, once the draw has its proof.
    proof_url: Option<String>,
    only_group: Option<&'a str>,
    early_access: Option<&'a EarlyAccess>,
    sign_in_url: Option<&'a str>,
}

#[derive(Serialize, ToSchema)]
struct PublicItem<'a> {
    sku: &'a str,
    name: &'a str,
    price: Price,
    list_price: Option<Price>,
    #[serde(flatten)]
    look: ItemLook<'a>,
    sold_out: bool,
    /// A claim would only join the waiting list.
    standby_only: bool,
    /// No lower `place` is waiting. At most `place` less this many claims are ahead of one that is.
    first_in_line: u32,
}

/// Put together from each sale's rendered text by [`render_list`].
#[derive(Serialize, ToSchema)]
pub(super) struct PublicSales<'a> {
    sales: Vec<PublicSale<'a>>,
}

pub(super) fn document(json: Vec<u8>) -> Document {
    Document::new("application/json", "public, max-age=1", json.into())
}

pub(super) fn add_freshness(request: &HeaderMap, reply: &mut HeaderMap, now: Time) {
    reply.insert(&SERVED_AT, now.seconds().into());
    if let Some(expiry) = end_of_nginxs_second(request) {
        reply.insert("x-accel-expires", expiry);
    }
}

/// nginx counts whole seconds, so it would keep `max-age=1` for up to two. The shipped
/// configuration sends its own time, and is told to keep the reply until that second ends.
fn end_of_nginxs_second(request: &HeaderMap) -> Option<HeaderValue> {
    let second = request
        .get("x-cache-time")?
        .to_str()
        .ok()?
        .split('.')
        .next()?;
    format!("@{second}").try_into().ok()
}

pub(super) fn state_in(phase: Phase, availability: Availability) -> SaleState {
    match phase {
        Phase::Hidden | Phase::Upcoming => SaleState::Upcoming,
        Phase::Open if availability != Availability::SoldOut => SaleState::Open,
        Phase::Open => SaleState::SoldOut,
        Phase::Paused => SaleState::Paused,
        Phase::Ended => SaleState::Ended,
    }
}

pub(super) fn render(
    listing: &Listing,
    public: Phase,
    member: Phase,
    readings: &[ItemReading],
) -> Document {
    let sale = &listing.sale;
    let state = |phase| state_in(phase, ItemReading::best(readings));
    let items = sale
        .items
        .iter()
        .zip(readings)
        .map(|(item, reading)| PublicItem {
            sku: &item.sku,
            name: &item.name,
            price: item.price,
            list_price: item.list_price,
            look: item.look(),
            sold_out: reading.availability == Availability::SoldOut,
            standby_only: reading.availability == Availability::StandbyOnly,
            first_in_line: reading.first_in_line,
        });
    let shown = PublicSale {
        id: &sale.id,
        title: &sale.title,
        description: sale.description.as_deref(),
        image_url: sale.image_url.as_deref(),
        brand: sale.brand.as_ref(),
        translations: &sale.translations,
        state: state(public),
        early_access_state: sale.early_access.as_ref().map(|_| state(member)),
        currency: sale.currency,
        starts_at: sale.starts_at,
        ends_at: sale.ends_at,
        items: items.collect(),
        max_quantity: sale.max_quantity,
        max_per_buyer: sale.max_per_buyer,
        captcha: sale.captcha,
        pay_within_seconds: sale.pay_within_seconds.unwrap_or(PayWithin::Never),
        standby_until: sale.standby_until,
        draw_at: sale.draw_at,
        draw_beacon: sale.draw_beacon,
        draw: listing.draw.as_ref(),
        proof_url: listing
            .result_digest()
            .map(|_| format!("/v1/sales/{}/proof", sale.id)),
        only_group: sale.only_group.as_deref(),
        early_access: sale.early_access.as_ref(),
        sign_in_url: sale.sign_in_url.as_deref(),
    };
    document(serde_json::to_vec(&shown).expect("a sale is JSON"))
}

pub(super) fn render_list<'a>(sales: impl Iterator<Item = &'a Document>) -> Document {
    let sales: Vec<&[u8]> = sales.map(|sale| &sale.body()[..]).collect();
    document([br#"{"sales":["#, &sales.join(&b',')[..], b"]}"].concat())
}
