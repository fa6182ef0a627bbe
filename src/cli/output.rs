//! Tables for people.

use std::fmt::Display;
use std::io::Write;

use comfy_table::{Table, presets};
use serde_json::Value;

pub fn line(text: impl Display) -> anyhow::Result<()> {
    unless_reader_left(writeln!(std::io::stdout(), "{text}").map_err(Into::into))
}

/// A reader that has gone, as with `| head`, is no failure, and changes no verdict.
pub fn unless_reader_left(written: anyhow::Result<()>) -> anyhow::Result<()> {
    written.or_else(
        |error| match error.downcast_ref().map(std::io::Error::kind) {
            Some(std::io::ErrorKind::BrokenPipe) => Ok(()),
            _ => Err(error),
        },
    )
}

pub fn text(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub fn rows(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn render(rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

pub fn table(rows: &[Value], columns: &[&str]) -> String {
    let header = columns.iter().map(|name| name.to_uppercase()).collect();
    let body = rows
        .iter()
        .map(|row| columns.iter().map(|name| text(&row[name])).collect());
    render(std::iter::once(header).chain(body))
}

/// One line for each field that is set, apart from lists.
pub fn fields(object: &Value) -> String {
    let is_shown =
        |value: &Value| !value.is_null() && !value.is_array() && *value != serde_json::json!({});
    let fields = object
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| is_shown(value));
    render(fields.map(|(name, value)| vec![name.clone(), text(value)]))
}

pub fn table_if_any(list: &Value, columns: &[&str]) -> Option<String> {
    (!rows(list).is_empty()).then(|| table(rows(list), columns))
}
