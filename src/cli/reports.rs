//! Reports, histories and differences, for people.

use std::collections::BTreeSet;

use serde_json::Value;

use super::output::{self, rows, text};

const ITEM_COLUMNS: [&str; 12] = [
    "sku",
    "stock",
    "came",
    "claimed",
    "turned_away",
    "waiting",
    "reserved",
    "paid",
    "expired",
    "cancelled",
    "revenue",
    "seconds_to_sell_out",
];
/// In a table's cell. `--json` has them all.
const MOST_CHANGES_SHOWN: usize = 6;

pub fn report(report: &Value) -> String {
    let mut sections = vec![
        format!(
            "Buyers, units, and revenue in {}:\n{}",
            text(&report["currency"]),
            output::fields(&report["totals"])
        ),
        output::table(rows(&report["items"]), &ITEM_COLUMNS),
    ];
    let is_busy = |step: &&Value| {
        ["claims", "units_ordered", "units_paid"]
            .iter()
            .any(|count| step[count] != 0)
    };
    let steps: Value = rows(&report["timeline"])
        .iter()
        .filter(is_busy)
        .cloned()
        .collect();
    let timeline = output::table_if_any(&steps, &["at", "claims", "units_ordered", "units_paid"]);
    sections.extend(
        timeline.map(|table| format!("In steps of {} s:\n{table}", report["step_seconds"])),
    );
    let limits: Vec<_> = rows(&report["not_counted"])
        .iter()
        .map(|limit| format!("- {}", text(limit)))
        .collect();
    sections.push(format!(
        "Came and turned away are estimates once anyone was turned away. Not counted:\n{}",
        limits.join("\n")
    ));
    sections.join("\n\n")
}

/// One line for each field of a `before` and an `after`.
pub fn changes(difference: &Value) -> Vec<String> {
    let (before, after) = (&difference["before"], &difference["after"]);
    let fields: BTreeSet<_> = [before, after]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(|side| side.keys())
        .collect();
    let line = |field: &String| match &before[field] {
        Value::Null => format!("{field}: {}", text(&after[field])),
        old => format!("{field}: {} -> {}", text(old), text(&after[field])),
    };
    fields.into_iter().map(line).collect()
}

pub fn history_table(entries: &[Value]) -> String {
    let row = |entry: &Value| {
        let mut lines = changes(entry);
        if lines.len() > MOST_CHANGES_SHOWN {
            lines = vec![format!("{} fields; --json shows them", lines.len())];
        }
        let subjects = [&entry["order"]]
            .into_iter()
            .chain(rows(&entry["buyers"]))
            .filter_map(Value::as_str);
        let mut row = entry.clone();
        row["change"] = subjects
            .map(String::from)
            .chain(lines)
            .collect::<Vec<_>>()
            .join("\n")
            .into();
        row
    };
    output::table(
        &entries.iter().map(row).collect::<Vec<_>>(),
        &["at", "actor", "action", "change"],
    )
}
