//! Checks on what operators write. Each message names the field and the cure.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use serde::Deserializer;
use serde::de::DeserializeOwned;

use super::look::normalize_translations;
use super::{Brand, Item, Refusal, Sale};

pub const MAX_ITEMS: usize = 1000;
const MAX_STOCK: u32 = 1_000_000_000;
const MAX_OPTIONS: usize = 5;
pub(super) const MAX_NAME_CHARS: usize = 200;
const MAX_DESCRIPTION_CHARS: usize = 5000;
const MAX_URL_CHARS: usize = 2000;
/// For a sku or a group.
pub const MAX_CODE_CHARS: usize = 64;

/// Deserializes with the path of the offending field in the refusal.
pub fn from_json<'de, T: DeserializeOwned>(source: impl Deserializer<'de>) -> Result<T, Refusal> {
    serde_path_to_error::deserialize(source).map_err(|error| Refusal::invalid(error.to_string()))
}

pub(super) fn require(holds: bool, field: &str, cure: impl AsRef<str>) -> Result<(), Refusal> {
    if holds {
        Ok(())
    } else {
        Err(Refusal::invalid(format!("{field}: {}", cure.as_ref())))
    }
}

/// One line of text.
pub fn check_text(field: &str, text: &str, max_chars: usize) -> Result<(), Refusal> {
    require(!text.trim().is_empty(), field, "must not be empty")?;
    require(
        text.chars().count() <= max_chars,
        field,
        format!("at most {max_chars} characters"),
    )?;
    require(
        !text.chars().any(char::is_control),
        field,
        "must not contain control characters",
    )
}

/// Truncates `text` to `max_chars`, and replaces control characters with spaces.
pub fn to_single_line(text: &str, max_chars: usize) -> String {
    let to_printable = |letter: char| if letter.is_control() { ' ' } else { letter };
    text.chars().take(max_chars).map(to_printable).collect()
}

/// Lines of text, which it leaves with plain line breaks.
pub(super) fn check_description(field: &str, text: &mut String) -> Result<(), Refusal> {
    *text = text.replace("\r\n", "\n");
    check_text(
        field,
        &text.replace(['\n', '\t'], " "),
        MAX_DESCRIPTION_CHARS,
    )
}

fn check_range(field: &str, value: u32, range: RangeInclusive<u32>) -> Result<(), Refusal> {
    let cure = format!("must be from {} to {}", range.start(), range.end());
    require(range.contains(&value), field, cure)
}

pub(super) fn check_url(field: &str, text: &str) -> Result<(), Refusal> {
    check_text(field, text, MAX_URL_CHARS)?;
    // The parser also takes `https:/host`, which a page would resolve against its own address.
    let start = text.trim_start().to_lowercase();
    let is_web = url::Url::parse(text).is_ok()
        && ["https://", "http://"]
            .iter()
            .any(|scheme| start.starts_with(scheme));
    require(
        is_web,
        field,
        "must be a full address that starts with https:// or http://",
    )
}

pub(super) fn check_item_count(count: usize) -> Result<(), Refusal> {
    require(
        (1..=MAX_ITEMS).contains(&count),
        "items",
        format!("give 1 to {MAX_ITEMS} items"),
    )
}

/// Checks the whole sale and puts it in canonical form, so that equal sales compare equal.
pub(super) fn normalize(mut sale: Sale) -> Result<Sale, Refusal> {
    check_text("title", &sale.title, MAX_NAME_CHARS)?;
    if let Some(description) = &mut sale.description {
        check_description("description", description)?;
    }
    sale.brand.iter().try_for_each(Brand::check)?;
    normalize_translations(&mut sale.translations)?;
    let urls = [
        ("image_url", &sale.image_url),
        ("sign_in_url", &sale.sign_in_url),
        ("checkout_url", &sale.checkout_url),
    ];
    for (field, url) in urls {
        if let Some(url) = url {
            check_url(field, url)?;
        }
    }
    check_range("max_quantity", sale.max_quantity.into(), 1..=10_000)?;
    if let Some(units) = sale.max_per_buyer {
        check_range("max_per_buyer", units, 1..=1_000_000)?;
    }
    check_range("path_ttl_seconds", sale.path_ttl_seconds, 1..=3600)?;
    check_range("retries", sale.retries.into(), 0..=100)?;
    check_range("tolerance", sale.tolerance.into(), 1..=100)?;
    require(
        sale.checkout_url.is_none() || sale.pay_within_seconds.is_some(),
        "pay_within_seconds",
        "a sale with a checkout_url must state it: a number of seconds, or \"never\"",
    )?;
    if let Some(group) = &sale.only_group {
        check_text("only_group", group, MAX_CODE_CHARS)?;
    }
    require(
        !sale.draw_beacon || sale.draw_at.is_some(),
        "draw_beacon",
        "needs a draw_at",
    )?;
    check_times(&sale)?;
    normalize_items(&mut sale)?;
    Ok(sale)
}

fn check_times(sale: &Sale) -> Result<(), Refusal> {
    require(
        sale.starts_at < sale.ends_at,
        "ends_at",
        "must be after starts_at",
    )?;
    if let Some(early) = &sale.early_access {
        check_text("early_access.group", &early.group, MAX_CODE_CHARS)?;
        let in_order = early.starts_at <= sale.starts_at;
        require(
            in_order,
            "early_access.starts_at",
            "must not be after the sale's starts_at",
        )?;
    }
    if let Some(visible_at) = sale.visible_at {
        let can_be_entered = visible_at < sale.draw_at.unwrap_or(sale.ends_at);
        require(
            can_be_entered,
            "visible_at",
            "must be before ends_at, and before any draw",
        )?;
        let in_time = sale
            .early_access
            .as_ref()
            .is_none_or(|early| visible_at <= early.starts_at);
        require(
            in_time,
            "visible_at",
            "must not be after early_access.starts_at",
        )?;
    }
    let could_be_joined =
        |until| sale.starts_at < until && sale.draw_at.is_none_or(|draw_at| draw_at <= until);
    require(
        sale.standby_until.is_none_or(could_be_joined),
        "standby_until",
        "must be after starts_at, and not before any draw",
    )?;
    let in_window = |draw_at| sale.starts_at < draw_at && draw_at <= sale.ends_at;
    let cure = "must be after starts_at, and no later than ends_at";
    require(sale.draw_at.is_none_or(in_window), "draw_at", cure)
}

/// All but its prices. `field_prefix` precedes the field's name in an error.
pub fn check_item(item: &Item, field_prefix: &str) -> Result<(), Refusal> {
    let field = |name| format!("{field_prefix}{name}");
    check_text(&field("sku"), &item.sku, MAX_CODE_CHARS)?;
    // Clients would resolve these as steps in the item's URL.
    require(
        !matches!(&*item.sku, "." | ".."),
        &field("sku"),
        "must not be only dots",
    )?;
    check_text(&field("name"), &item.name, MAX_NAME_CHARS)?;
    if let Some(product) = &item.product {
        check_text(&field("product"), product, MAX_NAME_CHARS)?;
    }
    if let Some(url) = &item.image_url {
        check_url(&field("image_url"), url)?;
    }
    require(
        item.options.len() <= MAX_OPTIONS,
        &field("options"),
        format!("at most {MAX_OPTIONS}"),
    )?;
    for text in item.options.keys().chain(item.options.values()) {
        check_text(&field("options"), text, MAX_NAME_CHARS)?;
    }
    check_range(&field("stock"), item.stock, 0..=MAX_STOCK)
}

fn normalize_items(sale: &mut Sale) -> Result<(), Refusal> {
    check_item_count(sale.items.len())?;
    let mut skus = HashSet::new();
    for (index, item) in sale.items.iter_mut().enumerate() {
        let field = |name| format!("items[{index}].{name}");
        check_item(item, &field(""))?;
        require(
            skus.insert(item.sku.clone()),
            &field("sku"),
            "is used by an earlier item",
        )?;
        let prices = [
            ("price", Some(&mut item.price)),
            ("list_price", item.list_price.as_mut()),
        ];
        for (name, price) in prices {
            if let Some(price) = price {
                let invalid = |cure| Refusal::invalid(format!("{}: {cure}", field(name)));
                *price = price.in_currency(sale.currency).map_err(invalid)?;
            }
        }
    }
    Ok(())
}
