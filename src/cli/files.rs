//! The sale files that operators write.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, anyhow};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;
use toml::Spanned;

use crate::text_file::read_text;

const MAX_SALE_BYTES: u64 = 4 << 20;
const MAX_QUOTED_CHARS: usize = 120;

/// A sale, or some fields of one, in TOML or JSON.
pub fn read_sale(path: &Path) -> anyhow::Result<Value> {
    read_text(path, MAX_SALE_BYTES)
        .and_then(|text| parse_sale(&text))
        .with_context(|| path.display().to_string())
}

pub fn parse_sale(text: &str) -> anyhow::Result<Value> {
    if text.trim_start().starts_with('{') {
        parse_json(text)
    } else {
        parse_toml(text)
    }
}

fn parse_json(text: &str) -> anyhow::Result<Value> {
    let sale = serde_json::from_str(text)
        .map_err(|error| syntax_error(text, error.line(), &error.to_string()))?;
    let places = serde_json::from_str(text).ok();
    Ok(with_prices_as_typed(sale, places, |raw: &&RawValue| {
        raw.get()
    }))
}

fn parse_toml(text: &str) -> anyhow::Result<Value> {
    let table: toml::Table = toml::from_str(text).map_err(|error| {
        let line = error
            .span()
            .map_or(1, |span| text[..span.start].split('\n').count());
        syntax_error(text, line, error.message())
    })?;
    let places = toml::from_str(text).ok();
    let typed = |place: &Spanned<IgnoredAny>| &text[place.span()];
    Ok(with_prices_as_typed(to_json(table.into()), places, typed))
}

/// Where the items' values stand in the file.
#[derive(Deserialize)]
struct Places<P> {
    items: Vec<HashMap<String, P>>,
}

/// A float forgets its trailing zeros, and `1.200` may mean twelve hundred.
fn with_prices_as_typed<'t, P>(
    mut sale: Value,
    places: Option<Places<P>>,
    typed: impl Fn(&P) -> &'t str,
) -> Value {
    for (index, item) in places.iter().flat_map(|places| &places.items).enumerate() {
        for (field, place) in item.iter().filter(|(field, _)| field.ends_with("price")) {
            let price = &mut sale["items"][index][field];
            if price.is_f64() && !typed(place).contains(['e', 'E']) {
                *price = typed(place).into();
            }
        }
    }
    sale
}

fn syntax_error(text: &str, line_number: usize, message: &str) -> anyhow::Error {
    let line = text
        .lines()
        .nth(line_number.saturating_sub(1))
        .unwrap_or_default()
        .trim();
    let has_comma_in_number = line
        .as_bytes()
        .windows(3)
        .any(|three| matches!(three, [b'0'..=b'9', b',', b'0'..=b'9']));
    let cure = if line.contains(['“', '”', '‘', '’']) {
        "; use straight quotes"
    } else if line.contains('\u{a0}') {
        "; replace its no-break spaces with plain ones"
    } else if has_comma_in_number {
        "; write a point for decimals and no thousands separator, as in 1299.90"
    } else {
        ""
    };
    let quoted: String = line.chars().take(MAX_QUOTED_CHARS).collect();
    anyhow!("line {line_number}, `{quoted}`: {message}{cure}")
}

fn to_json(value: toml::Value) -> Value {
    match value {
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(values) => values.into_iter().map(to_json).collect(),
        toml::Value::Table(table) => table
            .into_iter()
            .map(|(key, value)| (key, to_json(value)))
            .collect(),
        toml::Value::Float(number) if !number.is_finite() => number.to_string().into(),
        plain => serde_json::json!(plain),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_sale_file_is_refused_or_gives_a_sale_that_reads_back() {
        let toml = include_str!("../../examples/sale.toml");
        let toml: String = toml
            .split_inclusive('\n')
            .filter(|line| !line.starts_with('#'))
            .collect();
        let json = parse_sale(&toml).unwrap().to_string();
        crate::fuzz::fuzz(&[&toml, &json], |text| {
            if let Ok(Ok(sale)) = parse_sale(text).map(crate::sale::Sale::parse) {
                assert_eq!(crate::sale::Sale::parse(sale.fields().into()), Ok(sale));
            }
        });
    }
}
