//! The front page's list: a few words on each listed sale, the most urgent first, in pages.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use utoipa::ToSchema;

use super::public;
use super::sale_view::SaleView;
use crate::gate::Availability;
use crate::http::Document;
use crate::sale::{Currency, Price, SaleId, SaleState, Time};

const SALES_PER_PAGE: usize = 48;

#[derive(Serialize, ToSchema)]
pub(super) struct FrontPage<'a> {
    sales: Vec<Teaser<'a>>,
    /// The next page's number.
    next: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct Teaser<'a> {
    id: &'a SaleId,
    title: &'a str,
    /// By language.
    titles: BTreeMap<&'a str, &'a str>,
    /// The sale's, or else its first item's.
    image_url: Option<&'a str>,
    state: SaleState,
    takes_entries: bool,
    standby_only: bool,
    starts_at: Time,
    currency: Currency,
    lowest_price: Option<Price>,
    highest_price: Option<Price>,
}

impl<'a> Teaser<'a> {
    fn of(view: &'a SaleView) -> Self {
        let sale = &view.listing.sale;
        let prices = || sale.items.iter().map(|item| item.price);
        let is_open = view.state() == SaleState::Open;
        Self {
            id: &sale.id,
            title: &sale.title,
            titles: sale
                .translations
                .iter()
                .filter_map(|(tag, texts)| Some((tag.as_str(), texts.title.as_deref()?)))
                .collect(),
            image_url: sale
                .image_url
                .as_deref()
                .or_else(|| sale.items.iter().find_map(|item| item.image_url.as_deref())),
            state: view.state(),
            takes_entries: is_open
                && view
                    .listing
                    .draw
                    .as_ref()
                    .is_some_and(|draw| draw.seed.is_none()),
            standby_only: is_open && view.availability == Availability::StandbyOnly,
            starts_at: sale.starts_at,
            currency: sale.currency,
            lowest_price: prices().min_by_key(|price| price.minor_units()),
            highest_price: prices().max_by_key(|price| price.minor_units()),
        }
    }
}

/// What can be had comes first. Then what starts soonest, and last what has ended, latest first.
fn urgency(view: &SaleView) -> (u8, i64) {
    let sale = &view.listing.sale;
    match view.state() {
        SaleState::Open => (0, sale.starts_at.0),
        SaleState::Upcoming => (1, sale.starts_at.0),
        SaleState::Paused => (2, sale.starts_at.0),
        SaleState::SoldOut => (3, sale.starts_at.0),
        SaleState::Ended => (4, -sale.ends_at.0),
    }
}

/// The listed sales at one moment. Each document is rendered when it is first asked for.
pub(super) struct Listed {
    pub generation: u64,
    by_urgency: Vec<Arc<SaleView>>,
    whole: OnceLock<Document>,
    pages: Vec<OnceLock<Document>>,
}

impl Listed {
    pub fn new(generation: u64, mut sales: Vec<Arc<SaleView>>) -> Self {
        sales.sort_by(|a, b| (urgency(a), &a.target.id).cmp(&(urgency(b), &b.target.id)));
        let pages = sales.len().div_ceil(SALES_PER_PAGE).max(1);
        Self {
            generation,
            by_urgency: sales,
            whole: OnceLock::new(),
            pages: (0..pages).map(|_| OnceLock::new()).collect(),
        }
    }

    /// Every sale in full, by its start.
    pub fn whole(&self) -> &Document {
        self.whole.get_or_init(|| {
            let mut sales: Vec<_> = self.by_urgency.iter().collect();
            sales.sort_by_key(|view| (view.listing.sale.starts_at, &view.target.id));
            public::render_list(sales.iter().map(|view| &view.public))
        })
    }

    /// They count from 1.
    pub fn page(&self, number: usize) -> Option<&Document> {
        let index = number.checked_sub(1)?;
        Some(self.pages.get(index)?.get_or_init(|| {
            let sales = self
                .by_urgency
                .iter()
                .skip(index * SALES_PER_PAGE)
                .take(SALES_PER_PAGE);
            let page = FrontPage {
                sales: sales.map(|view| Teaser::of(view)).collect(),
                next: (number < self.pages.len()).then_some(number + 1),
            };
            public::document(serde_json::to_vec(&page).expect("a page is JSON"))
        }))
    }
}
