//! `--items`: a sale's items from a spreadsheet.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use serde::Deserialize;
use serde_json::{Value, json};

use super::prompt;
use crate::api::ItemSummary;
use crate::import::items::{self, ImportOptions, MissingStock, get_pricing_time, parse_item_sheet};
use crate::sale::{Currency, Time};
use crate::text_file::read_bytes;

#[derive(Args)]
pub struct ItemSheetOptions {
    /// Take the items from this CSV or .xlsx file: sku, name, price and stock, or a Shopify or WooCommerce export
    #[arg(long, value_name = "FILE")]
    pub items: Option<PathBuf>,
    /// The stock of the rows that have none, or whose stock the shop does not track
    #[arg(long, value_name = "N", requires = "items")]
    stock: Option<u32>,
    /// Also take the export's drafts and unpublished products
    #[arg(long, requires = "items")]
    include_drafts: bool,
}

fn format_summary(summary: &ItemSummary, currency: Option<Currency>) -> String {
    let mut parts = vec![
        format!("Items: {}.", summary.item_count),
        format!("Units: {}.", summary.unit_count),
    ];
    if summary.items_without_stock > 0 {
        parts.push(format!(
            "Items that keep their stock: {}.",
            summary.items_without_stock
        ));
    }
    if let (Some(min_price), Some(max_price)) = (summary.min_price, summary.max_price) {
        let code = currency.map_or(String::new(), |currency| format!(" {}", currency.code()));
        parts.push(format!("Prices: {min_price} to {max_price}{code}."));
    }
    parts.join(" ")
}

impl ItemSheetOptions {
    /// Sets `fields["items"]`, and prints a summary. `current_sale` gives the currency and the start
    /// where `fields` does not. With `may_prompt`, warnings must be confirmed.
    pub fn load_items(
        &self,
        fields: &mut Value,
        current_sale: Option<&Value>,
        may_prompt: bool,
    ) -> anyhow::Result<()> {
        let Some(path) = &self.items else {
            return Ok(());
        };
        let get_field = |name| {
            fields
                .get(name)
                .or(current_sale.and_then(|sale| sale.get(name)))
        };
        let without_default = match current_sale {
            Some(_) => MissingStock::LeaveOut,
            None => MissingStock::Refuse,
        };
        // The worker reports a `currency` or `starts_at` that is invalid.
        let starts_at = get_field("starts_at").and_then(|time| Time::deserialize(time).ok());
        let options = ImportOptions {
            missing_stock: self.stock.map_or(without_default, MissingStock::Fill),
            includes_drafts: self.include_drafts,
            currency: get_field("currency").and_then(|code| Currency::deserialize(code).ok()),
            priced_at: get_pricing_time(starts_at),
        };
        let sheet = read_bytes(path, items::MAX_BYTES)
            .and_then(|bytes| parse_item_sheet(&bytes, &options))
            .with_context(|| path.display().to_string())?;
        eprintln!("{}", format_summary(&sheet.summary, options.currency));
        prompt::confirm_warnings(&sheet.warnings, may_prompt)?;
        fields["items"] = json!(sheet.items);
        Ok(())
    }
}
