//! Finds the headings and the delimiter of an item sheet, and holds its non-empty cells.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, ensure};

use crate::import::diagnostics::Diagnostics;
use crate::import::source::{Source, SourceRow, normalize_heading};
use crate::spreadsheet::unguard_cell;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// Titles, notes and empty rows may precede the headings.
const MAX_HEADING_ROW_COUNT: usize = 20;
/// Several times what a sale's items need, with their rows for pictures and drafts.
const MAX_ROW_COUNT: usize = 20_000;
const MAX_CELL_COUNT: usize = 500_000;

/// Longer cells are truncated, since an item can copy one a thousand times. Only descriptions and
/// lists of pictures are that long; in any field of an item it is an error either way.
pub(super) const MAX_CELL_BYTES: usize = 4096;

/// The index of a column, or `None` if the file lacks it.
pub(super) type Column = Option<usize>;

pub(super) struct Table {
    /// As they were typed.
    pub headings: Vec<String>,
    pub normalized_headings: Vec<String>,
    first_columns: HashMap<String, usize>,
    pub rows: Vec<Row>,
}

pub(super) struct Row {
    pub line: u64,
    /// The non-empty ones, in the order of their columns.
    cells: Vec<(usize, Box<str>)>,
}

fn clean_cell(text: &str) -> String {
    let text = text.trim();
    let text = &text[..text.floor_char_boundary(MAX_CELL_BYTES)];
    // Shopify puts an apostrophe before a sku of digits.
    unguard_cell(text).unwrap_or_else(|| text.strip_prefix('\'').unwrap_or(text).into())
}

impl Row {
    fn from_source(row: &SourceRow) -> Self {
        let cells = row.cells.iter().map(clean_cell).enumerate();
        let filled_cells = cells.filter(|(_, text)| !text.is_empty());
        Self {
            line: row.line,
            cells: Vec::from_iter(filled_cells.map(|(column, text)| (column, text.into()))),
        }
    }

    pub fn get_cell(&self, column: Column) -> &str {
        self.cells
            .binary_search_by_key(&column, |(column, _)| Some(*column))
            .map_or("", |index| &self.cells[index].1)
    }

    pub fn get_first_cell(&self) -> &str {
        self.cells.first().map_or("", |(_, text)| text)
    }
}

fn normalize_headings(row: &SourceRow) -> Vec<String> {
    row.cells.iter().map(normalize_heading).collect()
}

/// Returns the index of the heading row, and the delimiter.
fn find_heading_row(source: &Source, is_heading_row: fn(&[String]) -> bool) -> Result<(usize, u8)> {
    let mut candidates = Vec::new();
    let mut first_error = None;
    for delimiter in DELIMITERS {
        let rows = source.read_rows(delimiter).take(MAX_HEADING_ROW_COUNT);
        for (index, row) in rows.enumerate() {
            match row {
                Ok(row) if !is_heading_row(&normalize_headings(&row)) => continue,
                Ok(_) => candidates.push((index, delimiter)),
                Err(error) => _ = first_error.get_or_insert(error),
            }
            break;
        }
    }
    match (candidates.into_iter().min(), first_error) {
        (None, Some(error)) => Err(error),
        (candidate, _) => candidate.context(
            "it has no row of headings; use the columns sku, name, price and stock, \
             or an English export from Shopify or WooCommerce",
        ),
    }
}

impl Table {
    /// `is_heading_row` gets normalized cells.
    pub fn read(
        source: &Source,
        is_heading_row: fn(&[String]) -> bool,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let (index, delimiter) = find_heading_row(source, is_heading_row)?;
        let mut source_rows = source.read_rows(delimiter).skip(index);
        let heading_row = source_rows.next().context("it is empty")??;
        let normalized_headings = normalize_headings(&heading_row);
        let mut rows = Vec::new();
        let mut cell_count = 0;
        for (row_index, source_row) in source_rows.enumerate() {
            let source_row = source_row?;
            let row = Row::from_source(&source_row);
            let Some((last_column, _)) = row.cells.last() else {
                continue;
            };
            cell_count += row.cells.len();
            ensure!(
                row_index < MAX_ROW_COUNT && cell_count <= MAX_CELL_COUNT,
                "it has more than {MAX_ROW_COUNT} rows or {MAX_CELL_COUNT} cells; \
                 export only the products of this sale"
            );
            // Tables that were pasted together repeat their headings.
            let cells = source_row.cells.iter().map(normalize_heading);
            if cells.eq(normalized_headings.iter().map(String::as_str)) {
                continue;
            }
            if *last_column < normalized_headings.len() {
                rows.push(row);
            } else {
                let message = "it has more cells than there are headings; \
                    give each column a heading, and put a price with a comma in quotes";
                diagnostics.add_error(row.line, message);
            }
        }
        let columns = normalized_headings.iter().cloned().enumerate().rev();
        Ok(Self {
            headings: heading_row.cells.iter().map(clean_cell).collect(),
            first_columns: columns.map(|(column, heading)| (heading, column)).collect(),
            normalized_headings,
            rows,
        })
    }

    /// The column of the first of these normalized headings that the table has.
    pub fn find_column(&self, headings: &[&str]) -> Column {
        let mut headings = headings.iter();
        headings.find_map(|heading| self.first_columns.get(*heading).copied())
    }

    pub fn list_filled_columns(&self) -> BTreeSet<usize> {
        let cells = self.rows.iter().flat_map(|row| &row.cells);
        cells.map(|(column, _)| *column).collect()
    }
}
