//! The layout of Shopify's product export, with its earlier and its current headings.
//!
//! A product's first row has its title, status, option names and picture. Later rows are further
//! variants, or only further pictures.

use std::collections::HashMap;

use anyhow::Result;

use super::columns::{ColumnSelector, OptionColumns, matches_any_pattern};
use super::numbers::parse_flag;
use super::raw_item::{RawItem, find_first_filled};
use super::table::{Column, Row, Table};
use super::{DRAFT_WARNING, ImportOptions, MissingStock, plain};
use crate::import::diagnostics::Diagnostics;

pub(super) const HANDLE: &[&str] = &["handle", "urlhandle"];
const PLACEHOLDER_OPTION_VALUE: &str = "Default Title";
/// Columns that say nothing about which items there are, their price or their stock.
/// Those of a market, such as `Price / International`, are missing on purpose.
const DESCRIPTIVE_COLUMNS: &str = "bodyhtml description vendor productcategory type tags \
    standardizedproducttype standardproducttype customproducttype collection \
    option1linkedto option2linkedto option3linkedto variantgrams weightvalue* variantweightunit \
    weightunit* variantfulfillmentservice fulfillmentservice variantrequiresshipping \
    requiresshipping varianttaxable chargetax varianttaxcode taxcode variantbarcode* barcode* \
    imageposition imagealttext seo* googleshopping* costperitem unitprice* packedproduct*";

struct Columns {
    handle: Column,
    title: Column,
    status: Column,
    is_published: Column,
    is_gift_card: Column,
    product_image: Column,
    options: Vec<OptionColumns>,
    sku: Column,
    price: Column,
    list_price: Column,
    stock: Column,
    inventory_tracker: Column,
    inventory_policy: Column,
    variant_image: Column,
}

impl Columns {
    fn select(table: &Table, diagnostics: &mut Diagnostics) -> Result<Self> {
        let mut selector = ColumnSelector::new(table);
        let columns = Self {
            handle: selector.select_column(HANDLE),
            title: selector.select_column(&["title"]),
            status: selector.select_column(&["status"]),
            is_published: selector.select_column(&["published", "publishedononlinestore"]),
            is_gift_card: selector.select_column(&["giftcard"]),
            product_image: selector.select_column(&["imagesrc", "productimageurl"]),
            options: selector.select_options("option", "value"),
            sku: selector.select_column(plain::SKU),
            price: selector.select_column(plain::PRICE),
            list_price: selector.select_column(plain::LIST_PRICE),
            stock: selector.select_column(plain::STOCK),
            inventory_tracker: selector
                .select_column(&["variantinventorytracker", "inventorytracker"]),
            inventory_policy: selector
                .select_column(&["variantinventorypolicy", "continuesellingwhenoutofstock"]),
            variant_image: selector.select_column(&["variantimage", "variantimageurl"]),
        };
        let is_descriptive = |heading: &str| {
            heading.contains("metafields") || matches_any_pattern(DESCRIPTIVE_COLUMNS, heading)
        };
        selector.check_other_columns(is_descriptive, diagnostics)?;
        Ok(columns)
    }

    /// Shopify derives a missing handle from the title.
    fn get_handle<'a>(&self, row: &'a Row) -> &'a str {
        find_first_filled([row.get_cell(self.handle), row.get_cell(self.title)])
    }

    /// `None` for a row that only adds a picture.
    fn read_variant<'a>(&self, row: &'a Row, product_row: &'a Row) -> Option<RawItem<'a>> {
        let handle = self.get_handle(row);
        let mut item = RawItem {
            line: row.line,
            sku: row.get_cell(self.sku).into(),
            handle: handle.into(),
            name: "".into(),
            product: find_first_filled([product_row.get_cell(self.title), handle]).into(),
            product_id: handle.into(),
            options: Vec::new(),
            price: row.get_cell(self.price),
            list_price: self.list_price.map(|_| row.get_cell(self.list_price)),
            stock: row.get_cell(self.stock),
            image_url: find_first_filled([
                row.get_cell(self.variant_image),
                product_row.get_cell(self.product_image),
            ])
            .into(),
        };
        for option in &self.options {
            let value = row.get_cell(option.value);
            if !value.is_empty() && value != PLACEHOLDER_OPTION_VALUE {
                item.options
                    .push((product_row.get_cell(option.name), value.into()));
            }
        }
        let variant_text = find_first_filled([&item.sku, item.price, item.stock]);
        let has_title = row.line == product_row.line && !row.get_cell(self.title).is_empty();
        (has_title || !variant_text.is_empty() || !item.options.is_empty()).then_some(item)
    }

    /// Returns whether the product is to be sold.
    fn check_status(
        &self,
        item: &RawItem<'_>,
        product_row: &Row,
        options: &ImportOptions,
        diagnostics: &mut Diagnostics,
    ) -> bool {
        let status = product_row.get_cell(self.status).to_lowercase();
        let is_unpublished = parse_flag(product_row.get_cell(self.is_published)) == Some(false);
        let (is_included, warning) = match status.as_str() {
            "archived" => (false, "left out, because it is archived"),
            "draft" if !options.includes_drafts => (false, DRAFT_WARNING),
            // Exports without a status mark a draft as unpublished.
            "" if is_unpublished && !options.includes_drafts => (false, DRAFT_WARNING),
            "active" if is_unpublished => (true, "included, though the online store hides it"),
            "unlisted" => (true, "included, though the shop does not list it"),
            "active" | "draft" | "" => return true,
            _ => {
                let message = format!("the status {status:?} is not active, draft or archived");
                diagnostics.add_error(item.line, &message);
                return false;
            }
        };
        diagnostics.add_row_warning(item.line, item.get_label(), warning);
        is_included
    }

    fn check_inventory(
        &self,
        item: &mut RawItem<'_>,
        row: &Row,
        options: &ImportOptions,
        diagnostics: &mut Diagnostics,
    ) {
        let is_untracked =
            self.inventory_tracker.is_some() && row.get_cell(self.inventory_tracker).is_empty();
        let policy = row.get_cell(self.inventory_policy);
        let warning = match options.missing_stock {
            MissingStock::Fill(_) if is_untracked => return item.stock = "",
            _ if item.stock.is_empty() => return,
            _ if is_untracked => {
                "the shop does not track its inventory, so its stock may be no count; \
                 give a default stock (--stock) to replace it"
            }
            _ if policy.eq_ignore_ascii_case("continue") || parse_flag(policy) == Some(true) => {
                "the shop sells it when out of stock, but the sale stops at its stock"
            }
            _ => return,
        };
        diagnostics.add_row_warning(item.line, item.get_label(), warning);
    }
}

pub(super) fn read_items<'a>(
    table: &'a Table,
    options: &ImportOptions,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<RawItem<'a>>> {
    let columns = Columns::select(table, diagnostics)?;
    let mut product_rows = HashMap::new();
    let mut items = Vec::new();
    for row in &table.rows {
        let handle = columns.get_handle(row);
        let product_row: &Row = product_rows.entry(handle).or_insert(row);
        let Some(mut item) = columns.read_variant(row, product_row) else {
            continue;
        };
        let title = row.get_cell(columns.title);
        if !title.is_empty() && title != item.product {
            let message = format!(
                "the handle {handle:?} has the title {title:?} here, and {:?} on line {}",
                item.product, product_row.line
            );
            diagnostics.add_error(row.line, &message);
            continue;
        }
        if !columns.check_status(&item, product_row, options, diagnostics) {
            continue;
        }
        if parse_flag(product_row.get_cell(columns.is_gift_card)) == Some(true) {
            let warning = "it is a gift card, and the sale issues none by itself";
            diagnostics.add_row_warning(item.line, item.get_label(), warning);
        }
        columns.check_inventory(&mut item, row, options, diagnostics);
        items.push(item);
    }
    Ok(items)
}
