//! The layout of WooCommerce's product export.
//!
//! A variable product's row is no item. Its variations name it by its sku, or as `id:N`.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use super::columns::{ColumnSelector, OptionColumns, matches_any_pattern};
use super::discount::{DiscountPeriod, check_discount_period};
use super::numbers::{parse_flag, parse_stock};
use super::raw_item::{RawItem, create_slug, find_first_filled};
use super::table::{Column, MAX_CELL_BYTES, Row, Table};
use super::{DRAFT_WARNING, ImportOptions, check_item_count, plain};
use crate::import::diagnostics::Diagnostics;

pub(super) const REGULAR_PRICE: &[&str] = &["regularprice"];
/// Columns that say nothing about which items there are, their price or their stock.
const DESCRIPTIVE_COLUMNS: &str = "gtin* isfeatured shortdescription description taxstatus \
    taxclass lowstockamount weight* length* width* height* allowcustomerreviews purchasenote \
    categories tags brands shippingclass download* groupedproducts upsells crosssells externalurl \
    buttontext position attribute* meta* costofgoods";
const SUPPORTED_TYPES: [&str; 5] = ["", "simple", "variation", "virtual", "downloadable"];

struct Columns {
    id: Column,
    product_type: Column,
    sku: Column,
    name: Column,
    parent: Column,
    published: Column,
    visibility: Column,
    regular_price: Column,
    sale_price: Column,
    sale_start: Column,
    sale_end: Column,
    stock: Column,
    is_in_stock: Column,
    backorders: Column,
    is_sold_individually: Column,
    images: Column,
    attributes: Vec<OptionColumns>,
}

/// A row, with that of its product. For a simple product the two are the same.
struct Variation<'a, 'c> {
    columns: &'c Columns,
    row: &'a Row,
    product_row: &'a Row,
}

/// A list's values are separated by commas, and a comma within one is written `\,`.
fn split_values(list: &str) -> Vec<String> {
    let escaped_list = list.replace("\\,", "\0");
    let values = escaped_list.split(',').map(str::trim);
    let filled_values = values.filter(|value| !value.is_empty());
    Vec::from_iter(filled_values.map(|value| value.replace('\0', ",")))
}

impl Columns {
    fn select(table: &Table, diagnostics: &mut Diagnostics) -> Result<Self> {
        let mut selector = ColumnSelector::new(table);
        let columns = Self {
            id: selector.select_column(&["id"]),
            product_type: selector.select_column(&["type"]),
            sku: selector.select_column(plain::SKU),
            name: selector.select_column(plain::NAME),
            parent: selector.select_column(&["parent"]),
            published: selector.select_column(&["published"]),
            visibility: selector.select_column(&["visibilityincatalog", "visibilityincatalogue"]),
            regular_price: selector.select_column(REGULAR_PRICE),
            sale_price: selector.select_column(&["saleprice"]),
            sale_start: selector.select_column(&["datesalepricestarts"]),
            sale_end: selector.select_column(&["datesalepriceends"]),
            stock: selector.select_column(plain::STOCK),
            is_in_stock: selector.select_column(&["instock"]),
            backorders: selector.select_column(&["backordersallowed"]),
            is_sold_individually: selector.select_column(&["soldindividually"]),
            images: selector.select_column(&["images"]),
            attributes: selector.select_options("attribute", "values"),
        };
        let is_descriptive = |heading: &str| matches_any_pattern(DESCRIPTIVE_COLUMNS, heading);
        selector.check_other_columns(is_descriptive, diagnostics)?;
        Ok(columns)
    }

    fn list_types<'a>(&self, row: &'a Row) -> impl Iterator<Item = &'a str> {
        row.get_cell(self.product_type).split(',').map(str::trim)
    }

    fn has_type(&self, row: &Row, expected: &str) -> bool {
        let mut types = self.list_types(row);
        types.any(|product_type| product_type.eq_ignore_ascii_case(expected))
    }

    fn get_label<'a>(&self, row: &'a Row) -> &'a str {
        find_first_filled([
            row.get_cell(self.sku),
            row.get_cell(self.name),
            row.get_first_cell(),
        ])
    }
}

impl<'a> Variation<'a, '_> {
    fn add_warning(&self, diagnostics: &mut Diagnostics, message: &str) {
        diagnostics.add_row_warning(self.row.line, self.columns.get_label(self.row), message);
    }

    /// 1 is published, 0 private or a disabled variation, -1 a draft, and 2 awaiting review.
    fn is_published(&self) -> bool {
        [self.row, self.product_row].iter().all(|row| {
            let published = row.get_cell(self.columns.published);
            published.is_empty() || parse_flag(published) == Some(true)
        })
    }

    fn check_product_flags(&self, diagnostics: &mut Diagnostics) {
        let visibility = self.product_row.get_cell(self.columns.visibility);
        if visibility.eq_ignore_ascii_case("hidden") {
            self.add_warning(
                diagnostics,
                "included, though the shop's catalogue hides it",
            );
        }
        if parse_flag(self.product_row.get_cell(self.columns.is_sold_individually)) == Some(true) {
            let message = "the shop sells it individually, but the sale's max_quantity applies";
            self.add_warning(diagnostics, message);
        }
    }

    /// Returns the price and the list price.
    fn select_prices(
        &self,
        options: &ImportOptions,
        diagnostics: &mut Diagnostics,
    ) -> Result<(&'a str, &'a str)> {
        let regular_price = self.row.get_cell(self.columns.regular_price);
        let sale_price = self.row.get_cell(self.columns.sale_price);
        if sale_price.is_empty() {
            return Ok((regular_price, ""));
        }
        let start = self.row.get_cell(self.columns.sale_start);
        let end = self.row.get_cell(self.columns.sale_end);
        let (is_discounted, message) = match check_discount_period(start, end, options.priced_at)? {
            DiscountPeriod::Unlimited => return Ok((sale_price, regular_price)),
            DiscountPeriod::Running => (
                true,
                "its sale price is used for the whole sale, though the shop limits it to some days",
            ),
            DiscountPeriod::Ended => (
                false,
                "its regular price is used, because its discount ends before the sale",
            ),
            DiscountPeriod::NotStarted => (
                false,
                "its regular price is used, because its discount starts after the sale does",
            ),
        };
        self.add_warning(diagnostics, message);
        Ok(match is_discounted {
            true => (sale_price, regular_price),
            false => (regular_price, ""),
        })
    }

    fn select_stock(&self, diagnostics: &mut Diagnostics) -> &'a str {
        let stock = self.row.get_cell(self.columns.stock);
        let is_in_stock = self.row.get_cell(self.columns.is_in_stock);
        if parse_flag(is_in_stock) == Some(false) {
            if !matches!(parse_stock(stock), Ok(0)) {
                self.add_warning(
                    diagnostics,
                    "its stock is 0, because the shop marks it out of stock",
                );
            }
            return "0";
        }
        let backorders = self.row.get_cell(self.columns.backorders);
        if is_in_stock == "backorder"
            || backorders == "notify"
            || parse_flag(backorders) == Some(true)
        {
            self.add_warning(
                diagnostics,
                "the shop takes backorders, but the sale stops at its stock",
            );
        }
        let product_stock = self.product_row.get_cell(self.columns.stock);
        if stock == "parent" || (stock.is_empty() && !product_stock.is_empty()) {
            let message =
                "in the shop it shares its product's stock, but in the sale each item has its own";
            self.add_warning(diagnostics, message);
            return "";
        }
        stock
    }

    fn list_product_values(&self, attribute_name: &str) -> Result<Vec<String>> {
        let mut attributes = self.columns.attributes.iter();
        let attribute = attributes
            .find(|attribute| self.product_row.get_cell(attribute.name) == attribute_name);
        let list = attribute.map_or("", |attribute| self.product_row.get_cell(attribute.value));
        ensure!(
            list.len() + char::MAX_LEN_UTF8 < MAX_CELL_BYTES,
            "its product has too many values for {attribute_name}; give each a row"
        );
        Ok(split_values(list))
    }

    /// An empty attribute means any value, so it gives one item for each of the product's values.
    fn expand_attributes(&self, item: RawItem<'a>) -> Result<Vec<RawItem<'a>>> {
        let has_own_stock = parse_stock(item.stock).is_ok_and(|units| units > 0);
        let mut items = vec![item];
        for attribute in &self.columns.attributes {
            let name = self.row.get_cell(attribute.name);
            let value = self.row.get_cell(attribute.value);
            if !value.is_empty() {
                for item in &mut items {
                    item.options.push((name, value.replace("\\,", ",")));
                }
                continue;
            }
            if name.is_empty() {
                continue;
            }
            let label = self.columns.get_label(self.row);
            let values = self.list_product_values(name)?;
            ensure!(
                !values.is_empty(),
                "{label} is for any {name}, but its product lists none"
            );
            ensure!(
                !has_own_stock || values.len() == 1,
                "{label} has one stock for any {name}, and items cannot share a stock; \
                 give each {name} a row, or clear the stock and give a default (--stock)"
            );
            check_item_count(items.len() * values.len())?;
            let specialize = |item: &RawItem<'a>, value: &String| {
                let mut item = item.clone();
                if !item.sku.is_empty() {
                    item.sku = format!("{}-{}", item.sku, create_slug(value)).into();
                }
                if !item.name.is_empty() {
                    item.name = format!("{}, {value}", item.name).into();
                }
                item.options.push((name, value.clone()));
                item
            };
            let combinations = items
                .iter()
                .flat_map(|item| values.iter().map(move |value| (item, value)));
            items = Vec::from_iter(combinations.map(|(item, value)| specialize(item, value)));
        }
        Ok(items)
    }

    fn read_items(
        &self,
        options: &ImportOptions,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<RawItem<'a>>> {
        let Self {
            columns,
            row,
            product_row,
        } = *self;
        if !options.includes_drafts && !self.is_published() {
            self.add_warning(diagnostics, DRAFT_WARNING);
            return Ok(Vec::new());
        }
        self.check_product_flags(diagnostics);
        let (price, list_price) = self.select_prices(options, diagnostics)?;
        let images = find_first_filled([row, product_row].map(|row| row.get_cell(columns.images)));
        let product_id =
            find_first_filled([columns.sku, columns.id].map(|column| product_row.get_cell(column)));
        let item = RawItem {
            line: row.line,
            sku: row.get_cell(columns.sku).into(),
            handle: product_row.get_cell(columns.name).into(),
            name: row.get_cell(columns.name).into(),
            product: product_row.get_cell(columns.name).into(),
            product_id: product_id.into(),
            options: Vec::new(),
            price,
            list_price: Some(list_price),
            stock: self.select_stock(diagnostics),
            image_url: split_values(images)
                .into_iter()
                .next()
                .unwrap_or_default()
                .into(),
        };
        // A simple product's attributes describe it, and are no choice.
        match columns.has_type(row, "variation") {
            true => self.expand_attributes(item),
            false => Ok(vec![item]),
        }
    }
}

pub(super) fn read_items<'a>(
    table: &'a Table,
    options: &ImportOptions,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<RawItem<'a>>> {
    let columns = &Columns::select(table, diagnostics)?;
    let (variable_rows, item_rows): (Vec<_>, Vec<_>) = table
        .rows
        .iter()
        .partition(|row| columns.has_type(row, "variable"));
    let mut product_rows = HashMap::new();
    for &row in &variable_rows {
        product_rows.insert(row.get_cell(columns.sku).to_owned(), row);
        product_rows.insert(format!("id:{}", row.get_cell(columns.id)), row);
    }
    let find_product_row = |row: &'a Row| match row.get_cell(columns.parent) {
        "" if columns.has_type(row, "variation") => bail!("the variation names no parent"),
        "" => Ok(row),
        parent => {
            let product_row = product_rows.get(parent).copied();
            product_row.with_context(|| format!("its parent {parent:?} is not in the file"))
        }
    };

    let mut unused_products: HashMap<_, _> =
        variable_rows.iter().map(|row| (row.line, row)).collect();
    let mut items = Vec::new();
    for row in item_rows {
        let is_supported =
            |product_type: &str| SUPPORTED_TYPES.contains(&&*product_type.to_lowercase());
        if !columns.list_types(row).all(is_supported) {
            let message = format!(
                "left out, because its type is {:?}",
                row.get_cell(columns.product_type)
            );
            diagnostics.add_row_warning(row.line, columns.get_label(row), &message);
            continue;
        }
        let row_items = find_product_row(row).and_then(|product_row| {
            unused_products.remove(&product_row.line);
            Variation {
                columns,
                row,
                product_row,
            }
            .read_items(options, diagnostics)
        });
        match row_items {
            Ok(row_items) => {
                items.extend(row_items.into_iter().filter(|item| !item.is_comment_row()))
            }
            Err(error) => diagnostics.add_error(row.line, &error.to_string()),
        }
        // A row of totals is removed later.
        check_item_count(items.len().saturating_sub(1))?;
    }
    for row in variable_rows
        .iter()
        .filter(|row| unused_products.contains_key(&row.line))
    {
        let message = "left out, because the file has none of its variations";
        diagnostics.add_row_warning(row.line, columns.get_label(row), message);
    }
    Ok(items)
}
