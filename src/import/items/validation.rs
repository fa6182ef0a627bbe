//! Turns raw items into typed ones, with the checks that a sale will apply to them.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::numbers::{PriceParser, parse_stock};
use super::raw_item::{RawItem, find_first_filled};
use super::{ImportOptions, MissingStock};
use crate::api::SheetItem;
use crate::import::diagnostics::Diagnostics;
use crate::import::source::is_rounded_id;
use crate::sale::{Item, Price, check_item};

/// How a workbook's date cell ends once it is text.
const DATE_SUFFIX: &str = " 00:00:00";

struct Validator<'a> {
    prices: PriceParser,
    options: &'a ImportOptions,
    diagnostics: &'a mut Diagnostics,
}

/// `None` for an empty text.
fn normalize_spaces(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| Vec::from_iter(text.split_whitespace()).join(" "))
}

fn check_identifiers(raw: &RawItem<'_>, name: &str) -> Result<()> {
    ensure!(
        raw.options.iter().all(|(option, _)| !option.is_empty()),
        "{name} has an option without a name; check that its handle is that of the product's first row"
    );
    let values = raw.options.iter().map(|(_, value)| value.as_str());
    for text in [&*raw.sku].into_iter().chain(values) {
        ensure!(
            !is_rounded_id(text),
            "a spreadsheet has rounded {text}; format the column as text"
        );
        ensure!(
            !text.ends_with(DATE_SUFFIX),
            "a spreadsheet has turned a sku or an option into the date {text}; format the column as text"
        );
    }
    Ok(())
}

impl Validator<'_> {
    fn parse_price(&mut self, input: &str) -> Result<Price> {
        let price: Price = self
            .prices
            .parse_price(input)?
            .parse()
            .map_err(anyhow::Error::msg)?;
        match self.options.currency {
            Some(currency) => price.in_currency(currency).map_err(anyhow::Error::msg),
            None => Ok(price),
        }
    }

    fn parse_list_price(
        &mut self,
        raw: &RawItem<'_>,
        input: &str,
        price: Price,
    ) -> Result<Option<Price>> {
        if input.is_empty() {
            return Ok(None);
        }
        let list_price = self.parse_price(input)?;
        // Exports write zero for none.
        if !list_price.is_zero() && list_price <= price {
            let message = "its list price is left out, because it is not above its price";
            self.diagnostics
                .add_row_warning(raw.line, raw.get_label(), message);
        }
        Ok(Some(list_price).filter(|list_price| *list_price > price))
    }

    fn validate_item(&mut self, raw: &RawItem<'_>) -> Result<SheetItem> {
        // Option values such as "L" do not name an item without a prefix.
        let prefix = normalize_spaces(find_first_filled([&*raw.product, &raw.sku]));
        let name = normalize_spaces(&raw.name)
            .or_else(|| normalize_spaces(&raw.append_option_values(&prefix?, ", ")))
            .context("it has no name and no sku")?;
        check_identifiers(raw, &name)?;
        ensure!(!raw.price.is_empty(), "{name} has no price");
        let price = self
            .parse_price(raw.price)
            .map_err(|error| anyhow!("{name}: {error}"))?;
        if price.is_zero() {
            self.diagnostics.add_row_warning(
                raw.line,
                raw.get_label(),
                "its price is 0, so it is free",
            );
        }
        let stock = match (raw.stock, self.options.missing_stock) {
            ("", MissingStock::Refuse) => {
                bail!("{name} has no stock; fill it in, or give one for all such rows with --stock")
            }
            ("", MissingStock::LeaveOut) => None,
            ("", MissingStock::Fill(units)) => Some(units),
            (input, _) => Some(parse_stock(input)?),
        };
        let options = raw.options.iter();
        let item = Item {
            sku: normalize_spaces(&raw.sku).unwrap_or_else(|| raw.generate_sku()),
            name,
            price,
            list_price: self.parse_list_price(raw, raw.list_price.unwrap_or_default(), price)?,
            stock: stock.unwrap_or(0),
            product: normalize_spaces(&raw.product),
            options: options
                .map(|(name, value)| (name.to_string(), value.clone()))
                .collect(),
            image_url: normalize_spaces(&raw.image_url),
        };
        check_item(&item, "").map_err(|refusal| anyhow!("{}", refusal.detail()))?;

        // A list of prices must not rename the items that it edits.
        let may_edit = matches!(self.options.missing_stock, MissingStock::LeaveOut);
        let is_unnamed = raw.name.is_empty() && raw.product.is_empty() && !raw.sku.is_empty();
        Ok(SheetItem {
            sku: item.sku,
            name: (!(may_edit && is_unnamed)).then_some(item.name),
            price,
            list_price: raw.list_price.map(|_| item.list_price),
            stock,
            product: item.product,
            options: item.options,
            image_url: item.image_url,
        })
    }
}

/// Leaves out each item for which it adds an error.
pub(super) fn validate_items(
    raw_items: &[RawItem<'_>],
    is_workbook: bool,
    options: &ImportOptions,
    diagnostics: &mut Diagnostics,
) -> Vec<SheetItem> {
    let prices = raw_items
        .iter()
        .flat_map(|raw| [raw.price, raw.list_price.unwrap_or_default()]);
    let mut validator = Validator {
        prices: PriceParser::new(prices, is_workbook, options.currency),
        options,
        diagnostics,
    };
    let mut lines_by_sku = HashMap::new();
    let mut items = Vec::new();
    for raw in raw_items {
        let item = validator.validate_item(raw).and_then(|item| {
            match lines_by_sku.insert(item.sku.clone(), raw.line) {
                Some(other_line) => bail!("the sku {:?} is on line {other_line} too", item.sku),
                None => Ok(item),
            }
        });
        match item {
            Ok(item) => items.push(item),
            Err(error) => validator
                .diagnostics
                .add_error(raw.line, &error.to_string()),
        }
    }
    items
}
