//! The layout of a sheet that an operator has typed: one row for each item.

use anyhow::Result;

use super::columns::ColumnSelector;
use super::raw_item::{RawItem, find_first_filled};
use super::table::{Row, Table};
use crate::import::diagnostics::Diagnostics;
use crate::import::source::normalize_heading;

pub(super) const SKU: &[&str] = &["sku", "variantsku"];
pub(super) const NAME: &[&str] = &["name", "title", "item", "itemname"];
pub(super) const PRICE: &[&str] = &["price", "variantprice", "unitprice", "regularprice"];
pub(super) const LIST_PRICE: &[&str] = &["listprice", "variantcompareatprice", "compareatprice"];
pub(super) const STOCK: &[&str] = &[
    "stock",
    "variantinventoryqty",
    "inventoryquantity",
    "quantity",
    "qty",
];
/// Any other option's heading starts with "Option", as in "Option: Fit".
const UNPREFIXED_OPTIONS: [&str; 3] = ["size", "colour", "color"];
const OPTION_SEPARATORS: [char; 4] = [':', ' ', '_', '.'];

fn parse_option_heading(heading: &str) -> Option<&str> {
    if UNPREFIXED_OPTIONS.contains(&&*normalize_heading(heading)) {
        return Some(heading);
    }
    let (prefix, name) = heading.split_at_checked("option".len())?;
    let is_option = prefix.eq_ignore_ascii_case("option") && name.starts_with(OPTION_SEPARATORS);
    is_option.then(|| name.trim_start_matches(OPTION_SEPARATORS))
}

pub(super) fn read_items<'a>(
    table: &'a Table,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<RawItem<'a>>> {
    let mut selector = ColumnSelector::new(table);
    let sku = selector.select_column(SKU);
    let name = selector.select_column(NAME);
    let product = selector.select_column(&["product"]);
    let price = selector.select_column(PRICE);
    let list_price = selector.select_column(LIST_PRICE);
    let stock = selector.select_column(STOCK);
    let image_url = selector.select_column(&["imageurl", "image"]);
    let mut options = Vec::new();
    for column in table.list_filled_columns() {
        if let Some(option_name) = parse_option_heading(&table.headings[column]) {
            let heading = &table.normalized_headings[column];
            options.push((option_name, selector.select_column(&[heading])));
        }
    }
    selector.check_other_columns(|_| false, diagnostics)?;

    let read_item = |row: &'a Row| {
        let filled_options = options.iter().filter_map(|&(option_name, column)| {
            let value = row.get_cell(column);
            (!value.is_empty()).then(|| (option_name, value.into()))
        });
        RawItem {
            line: row.line,
            sku: row.get_cell(sku).into(),
            handle: find_first_filled([row.get_cell(name), row.get_cell(product)]).into(),
            name: row.get_cell(name).into(),
            product: row.get_cell(product).into(),
            product_id: "".into(),
            options: filled_options.collect(),
            price: row.get_cell(price),
            list_price: list_price.map(|_| row.get_cell(list_price)),
            stock: row.get_cell(stock),
            image_url: row.get_cell(image_url).into(),
        }
    };
    Ok(table.rows.iter().map(read_item).collect())
}
