mod plain;
mod shopify;
mod woocommerce;
mod workbook;

use serde_json::{Value, json};

use super::*;

/// 2027-03-10.
const PRICED_AT: Time = Time(1_804_680_000_000);
const OPTIONS: ImportOptions = ImportOptions {
    missing_stock: MissingStock::Fill(7),
    includes_drafts: false,
    currency: None,
    priced_at: PRICED_AT,
};
const WITHOUT_DEFAULT_STOCK: ImportOptions = ImportOptions {
    missing_stock: MissingStock::Refuse,
    ..OPTIONS
};

fn parse_sheet(text: &str, options: ImportOptions) -> ItemSheet {
    parse_item_sheet(text.as_bytes(), &options).unwrap()
}

fn parse_items(text: &str) -> Value {
    json!(parse_sheet(text, OPTIONS).items)
}

fn parse_error(text: &str, options: ImportOptions) -> String {
    format!(
        "{:#}",
        parse_item_sheet(text.as_bytes(), &options).unwrap_err()
    )
}

fn list_field(sheet: &ItemSheet, field: &str) -> Value {
    sheet
        .items
        .iter()
        .map(|item| json!(item)[field].clone())
        .collect()
}

/// Each of `expected_parts` must be in one warning, in order, and there must be no other.
#[track_caller]
fn assert_warnings(sheet: &ItemSheet, expected_parts: &[&str]) {
    let pairs = sheet.warnings.iter().zip(expected_parts);
    let match_count = pairs
        .filter(|(warning, part)| warning.contains(*part))
        .count();
    assert!(
        match_count == expected_parts.len() && match_count == sheet.warnings.len(),
        "{:#?}",
        sheet.warnings
    );
}

#[test]
fn damaged_sheet_is_refused_or_has_distinct_skus() {
    let samples = [
        "sku;name;price;stock;Option: Fit\r\n007;Kettle;1.299,90 €;1.200;slim\r\n;Lid;5,-\r\n",
        "Handle,Title,Option1 Name,Option1 Value,Variant Price,Status\nsock,Sock,Colour,Grey,9.50,active\nsock,,,Red,9.50,\n",
        "ID,Type,SKU,Name,Stock,Sale price,Date sale price ends,Regular price,Parent,Attribute 1 name,Attribute 1 value(s)\n\
         1,variable,t,Tee,,,,,,Size,\"S, M\"\n2,variation,s,Tee S,,4,2027-04-01,5,id:1,Size,\n",
    ];
    crate::fuzz::fuzz(&samples, |text| {
        if let Ok(sheet) = parse_item_sheet(text.as_bytes(), &OPTIONS) {
            let skus =
                std::collections::HashSet::<_>::from_iter(sheet.items.iter().map(|item| &item.sku));
            assert_eq!(skus.len(), sheet.items.len());
        }
    });
}
