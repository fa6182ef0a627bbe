//! Reads a sale's items from a spreadsheet: plain columns, or a Shopify or WooCommerce export.

mod columns;
mod currency_marks;
mod discount;
mod numbers;
mod plain;
mod raw_item;
mod shopify;
mod table;
mod validation;
mod woocommerce;

use anyhow::{Result, ensure};

use super::diagnostics::Diagnostics;
use super::source::Source;
use crate::api::{ItemSheet, ItemSummary, SheetItem};
use crate::sale::{Currency, MAX_ITEMS, Time};
use raw_item::{RawItem, disambiguate_products};
use table::Table;

pub const MAX_BYTES: u64 = 8 << 20;
const DRAFT_WARNING: &str = "left out, because it is a draft or unpublished; \
    include drafts (--include-drafts) to sell it";

/// What to do with rows that give no stock.
#[derive(Clone, Copy)]
pub enum MissingStock {
    Refuse,
    /// The sale may have the item already.
    LeaveOut,
    Fill(u32),
}

#[derive(Clone, Copy)]
pub struct ImportOptions {
    pub missing_stock: MissingStock,
    pub includes_drafts: bool,
    /// The sale's, if it is known. Prices are checked against it.
    pub currency: Option<Currency>,
    /// A discount with dates counts if it runs at this time.
    pub priced_at: Time,
}

/// The sale's start, or the present if that has passed or is not known.
pub fn get_pricing_time(starts_at: Option<Time>) -> Time {
    starts_at.unwrap_or(Time(0)).max(Time::now())
}

fn is_heading_row(cells: &[String]) -> bool {
    let has_any = |headings: &[&str]| cells.iter().any(|cell| headings.contains(&cell.as_str()));
    has_any(plain::PRICE)
        && [plain::SKU, plain::NAME, &["product"]]
            .into_iter()
            .any(has_any)
}

fn check_item_count(item_count: usize) -> Result<()> {
    ensure!(
        item_count <= MAX_ITEMS,
        "it has more than the {MAX_ITEMS} items that a sale may have; \
         export only the products of this sale"
    );
    Ok(())
}

fn read_raw_items<'a>(
    table: &'a Table,
    options: &ImportOptions,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<RawItem<'a>>> {
    let mut items = if table.find_column(shopify::HANDLE).is_some() {
        shopify::read_items(table, options, diagnostics)?
    } else if table.find_column(woocommerce::REGULAR_PRICE).is_some() {
        woocommerce::read_items(table, options, diagnostics)?
    } else {
        plain::read_items(table, diagnostics)?
    };
    items.retain(|item| !item.is_comment_row());
    if let Some(total) = items.pop_if(|item| item.is_total()) {
        diagnostics.add_row_warning(total.line, total.get_label(), "left out as a row of totals");
    }
    check_item_count(items.len())?;
    for index in disambiguate_products(&mut items) {
        let message = "another product has the same title, so its id is appended";
        diagnostics.add_row_warning(items[index].line, &items[index].product, message);
    }
    Ok(items)
}

fn summarize_items(items: &[SheetItem]) -> ItemSummary {
    let prices = || items.iter().map(|item| item.price);
    let stocks = || items.iter().filter_map(|item| item.stock);
    ItemSummary {
        item_count: items.len(),
        unit_count: stocks().map(u64::from).sum(),
        items_without_stock: items.len() - stocks().count(),
        min_price: prices().min(),
        max_price: prices().max(),
    }
}

/// Takes a CSV or .xlsx file. An error has one line for each row that cannot be read.
pub fn parse_item_sheet(bytes: &[u8], options: &ImportOptions) -> Result<ItemSheet> {
    let mut diagnostics = Diagnostics::default();
    let source = Source::decode(bytes, MAX_BYTES, &mut diagnostics)?;
    let table = Table::read(&source, is_heading_row, &mut diagnostics)?;
    let raw_items = read_raw_items(&table, options, &mut diagnostics)?;
    let items =
        validation::validate_items(&raw_items, source.is_workbook, options, &mut diagnostics);
    let warnings = diagnostics.into_warnings()?;
    ensure!(
        !items.is_empty(),
        "{}",
        [vec!["it has no item".into()], warnings]
            .concat()
            .join("\n")
    );
    Ok(ItemSheet {
        summary: summarize_items(&items),
        items,
        warnings,
    })
}

#[cfg(test)]
mod tests;
