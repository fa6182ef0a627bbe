//! Tracks which columns a layout reads, so that the others are named in a warning.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::table::{Column, Table};
use crate::import::diagnostics::Diagnostics;

const MAX_OPTION_COUNT: usize = 10;

pub(super) struct ColumnSelector<'a> {
    table: &'a Table,
    selected_columns: BTreeSet<usize>,
}

/// The columns of one option's name and value.
#[derive(Clone, Copy)]
pub(super) struct OptionColumns {
    pub name: Column,
    pub value: Column,
}

impl<'a> ColumnSelector<'a> {
    pub fn new(table: &'a Table) -> Self {
        Self {
            table,
            selected_columns: BTreeSet::new(),
        }
    }

    /// Takes normalized headings, the preferred one first.
    pub fn select_column(&mut self, headings: &[&str]) -> Column {
        let column = self.table.find_column(headings);
        self.selected_columns.extend(column);
        column
    }

    /// For headings such as `option1name` and `option1value`.
    pub fn select_options(&mut self, prefix: &str, value_suffix: &str) -> Vec<OptionColumns> {
        let select_option = |number| OptionColumns {
            name: self.select_column(&[&format!("{prefix}{number}name")]),
            value: self.select_column(&[&format!("{prefix}{number}{value_suffix}")]),
        };
        (1..=MAX_OPTION_COUNT).map(select_option).collect()
    }

    /// Refuses a selected heading that occurs twice, and names each filled column that is not
    /// selected. `is_descriptive` tells by the normalized heading that a column changes no item.
    pub fn check_other_columns(
        self,
        is_descriptive: impl Fn(&str) -> bool,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let mut ignored_headings = Vec::new();
        for &column in self
            .table
            .list_filled_columns()
            .difference(&self.selected_columns)
        {
            let normalized_heading = &self.table.normalized_headings[column];
            let heading = &self.table.headings[column];
            let first_column = self.table.find_column(&[normalized_heading]);
            if first_column.is_some_and(|first| self.selected_columns.contains(&first)) {
                bail!("it has two columns {heading:?}");
            }
            if heading.is_empty() {
                ignored_headings.push(format!("column {}", column + 1));
            } else if !is_descriptive(normalized_heading) {
                ignored_headings.push(format!("{heading:?}"));
            }
        }
        if !ignored_headings.is_empty() {
            let message = format!("these columns are ignored: {}", ignored_headings.join(", "));
            diagnostics.add_file_warning(&message);
        }
        Ok(())
    }
}

/// `patterns` is a space-separated list, in which a final `*` matches any ending.
pub(super) fn matches_any_pattern(patterns: &str, normalized_heading: &str) -> bool {
    patterns.split_whitespace().any(|pattern| {
        let prefix = pattern.strip_suffix('*');
        prefix.map_or(normalized_heading == pattern, |prefix| {
            normalized_heading.starts_with(prefix)
        })
    })
}
