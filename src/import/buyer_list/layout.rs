//! Finds the column that holds the buyers' ids.

use anyhow::{Context, Result, anyhow, bail};
use csv::StringRecord;

use crate::import::source::{Source, SourceRow, normalize_heading};

const DELIMITERS: [u8; 3] = *b",;\t";
/// Spreadsheets put titles and empty rows above the headings.
const MAX_HEADING_ROW_COUNT: usize = 10;
/// Searched for columns of e-mail addresses.
const SAMPLE_ROW_COUNT: usize = 50;

/// These win over any other column.
const BUYER_HEADINGS: [&str; 3] = ["buyer", "buyers", "buyerid"];
const ID_HEADINGS: &str = "email emails emailaddress emailaddresses emailadresse mail \
    customeremail useremail contactemail id ids userid customerid memberid accountid username";

pub(super) struct Layout {
    pub delimiter: u8,
    /// The number of rows up to and including the headings; 0 without any.
    pub header_row_count: usize,
    pub column: usize,
    /// Another column that has e-mail addresses, if `column` has none.
    pub unused_address_column: Option<usize>,
    /// Empty without a row of headings.
    pub headings: StringRecord,
}

pub(super) fn is_filled(cell: &str) -> bool {
    !cell.trim().is_empty()
}

impl Layout {
    pub fn has_other_columns(&self) -> bool {
        self.headings.iter().filter(|cell| is_filled(cell)).count() > 1
    }

    /// Whether it is an export of orders or claims, whose ids are exact.
    pub fn is_own_export(&self) -> bool {
        let has_heading = |expected| self.headings.iter().any(|heading| heading == expected);
        self.headings.get(self.column) == Some("buyer") && has_heading("sku")
    }
}

/// Whether a column holds ids, by its normalized heading and by whether it has e-mail addresses.
type ColumnTest<'a> = &'a dyn Fn(&str, bool) -> bool;

/// The first rows of a file, read with one delimiter.
struct Sample {
    delimiter: u8,
    rows: Vec<StringRecord>,
}

impl Sample {
    fn read(source: &Source, delimiter: u8) -> Self {
        // An error comes again when the rows are read for their ids.
        let rows = source.read_rows(delimiter).map_while(Result::ok);
        let cells = rows.map(|SourceRow { cells, .. }| cells);
        Self {
            delimiter,
            rows: cells.take(SAMPLE_ROW_COUNT).collect(),
        }
    }

    /// Whether most of the column's filled cells below `row_index` are e-mail addresses.
    fn has_addresses(&self, row_index: usize, column: usize) -> bool {
        let cells = self.rows[row_index + 1..]
            .iter()
            .filter_map(|row| row.get(column));
        let is_address = |cell: &str| {
            cell.trim()
                .split_once('@')
                .is_some_and(|(local_part, _)| !local_part.is_empty())
        };
        let (addresses, others): (Vec<_>, Vec<_>) = cells
            .filter(|cell| is_filled(cell))
            .partition(|cell| is_address(cell));
        addresses.len() > others.len()
    }

    fn find_layout(&self, row_index: usize, is_id_column: ColumnTest) -> Result<Option<Layout>> {
        let Some(row) = self.rows.get(row_index) else {
            return Ok(None);
        };
        // Read with the wrong delimiter, "id;" would pass for the heading "id".
        let is_heading = |column: &usize| !row[*column].contains(['@', ',', ';', '\t']);
        let columns = Vec::from_iter((0..row.len()).filter(is_heading));
        let has_addresses = |column: &usize| self.has_addresses(row_index, *column);
        let mut id_columns = columns.iter().filter(|column| {
            is_id_column(&normalize_heading(&row[**column]), has_addresses(column))
        });
        let Some(&column) = id_columns.next() else {
            return Ok(None);
        };
        if let Some(&other) = id_columns.next() {
            return Err(build_ambiguity_error(&row[column], &row[other]));
        }
        let address_column = columns.iter().copied().find(has_addresses);
        Ok(Some(Layout {
            delimiter: self.delimiter,
            header_row_count: row_index + 1,
            column,
            unused_address_column: address_column.filter(|_| !has_addresses(&column)),
            headings: row.clone(),
        }))
    }
}

fn build_ambiguity_error(heading: &str, other_heading: &str) -> anyhow::Error {
    anyhow!(
        "both {heading:?} and {other_heading:?} could hold the buyers; choose one with --column"
    )
}

fn find_heading_row(samples: &[Sample], is_id_column: ColumnTest) -> Result<Option<Layout>> {
    for row_index in 0..MAX_HEADING_ROW_COUNT {
        for sample in samples {
            if let Some(layout) = sample.find_layout(row_index, is_id_column)? {
                return Ok(Some(layout));
            }
        }
    }
    Ok(None)
}

fn is_known_id_column(heading: &str, has_addresses: bool) -> bool {
    // As in "Billing Email". "Accepts Email Marketing" has no addresses.
    let is_address_column = has_addresses && heading.ends_with("email");
    is_address_column || ID_HEADINGS.split_whitespace().any(|known| known == heading)
}

/// Above a lone heading, a row could be a title as well as an id.
fn check_rows_above_heading(samples: &[Sample], layout: &Layout) -> Result<()> {
    let samples = samples
        .iter()
        .filter(|sample| sample.delimiter == layout.delimiter);
    let rows_above = samples
        .flat_map(|sample| &sample.rows)
        .take(layout.header_row_count - 1);
    let mut texts = rows_above.map(StringRecord::as_slice);
    match texts.find(|text| is_filled(text) && !text.starts_with("sep=")) {
        Some(text) if !layout.has_other_columns() => bail!(
            "{text:?} stands above the heading, and may be a title or an id; name the heading with \
             --column, or make `buyer` the first line"
        ),
        _ => Ok(()),
    }
}

/// `heading` names the column of the ids, where that is ambiguous.
pub(super) fn detect_layout(source: &Source, heading: Option<&str>) -> Result<Layout> {
    let samples = DELIMITERS.map(|delimiter| Sample::read(source, delimiter));
    if let Some(heading) = heading {
        let expected = normalize_heading(heading);
        let layout = find_heading_row(&samples, &|found, _| found == expected)?;
        let layout = layout.with_context(|| format!("it has no column {heading:?}"))?;
        return Ok(Layout {
            unused_address_column: None,
            ..layout
        });
    }
    if let Some(layout) = find_heading_row(&samples, &|found, _| BUYER_HEADINGS.contains(&found))? {
        check_rows_above_heading(&samples, &layout)?;
        return Ok(layout);
    }
    let Some(layout) = find_heading_row(&samples, &is_known_id_column)? else {
        return Ok(Layout {
            delimiter: b',',
            header_row_count: 0,
            column: 0,
            unused_address_column: None,
            headings: StringRecord::new(),
        });
    };
    if let Some(other) = layout.unused_address_column {
        return Err(build_ambiguity_error(
            &layout.headings[layout.column],
            &layout.headings[other],
        ));
    }
    check_rows_above_heading(&samples, &layout)?;
    Ok(layout)
}
