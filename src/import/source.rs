//! Turns a CSV or .xlsx file into rows of text, one at a time.

use std::borrow::Cow;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;

use super::diagnostics::Diagnostics;
use super::workbook::convert_to_csv;
use crate::text_file::decode;

/// Bounds the memory of one row's cell offsets.
const MAX_ROW_BYTES: u64 = 2 << 20;
/// The most that Excel has.
const MAX_COLUMN_COUNT: usize = 16_384;
const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
/// Of .xls files, and of .xlsx files with a password.
const COMPOUND_FILE_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";

pub(super) struct Source<'a> {
    text: Cow<'a, str>,
    /// Its numeric cells have a decimal point, whatever its author's locale.
    pub is_workbook: bool,
}

pub(super) struct SourceRow {
    /// As an editor or a spreadsheet numbers it.
    pub line: u64,
    pub cells: StringRecord,
}

impl<'a> Source<'a> {
    /// A workbook's text may be at most `max_bytes` long.
    pub fn decode(bytes: &'a [u8], max_bytes: u64, diagnostics: &mut Diagnostics) -> Result<Self> {
        if bytes.starts_with(COMPOUND_FILE_SIGNATURE) {
            bail!("it is an .xls file or has a password; save it as .xlsx without one");
        }
        let is_workbook = bytes.starts_with(ZIP_SIGNATURE);
        let text = match is_workbook {
            true => convert_to_csv(bytes, max_bytes, diagnostics)?.into(),
            false => decode(bytes).ok().context(
                "it is not UTF-8; in Excel, save it as \"CSV UTF-8\" or as an .xlsx workbook",
            )?,
        };
        Ok(Self { text, is_workbook })
    }

    /// Ends after the first error.
    pub fn read_rows(&self, delimiter: u8) -> impl Iterator<Item = Result<SourceRow>> {
        let text = &*self.text;
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes().take(MAX_ROW_BYTES));
        let mut previous_start = 0;
        let mut line = 1;
        let mut read_row = move || {
            // The reader stops before empty lines, and before the second half of a CRLF.
            let rest = text[reader.position().byte() as usize..].trim_start_matches(['\r', '\n']);
            let start = text.len() - rest.len();
            let passed = &text[previous_start..start];
            line += (passed.matches(['\r', '\n']).count() - passed.matches("\r\n").count()) as u64;
            previous_start = start;

            let mut cells = csv::ByteRecord::new();
            reader.get_mut().set_limit(MAX_ROW_BYTES);
            let has_row = reader.read_byte_record(&mut cells)?;
            ensure!(
                reader.get_ref().limit() > 0,
                "line {line}: the row is longer than {} MiB; check for an unclosed quote",
                MAX_ROW_BYTES >> 20
            );
            ensure!(
                cells.len() <= MAX_COLUMN_COUNT,
                "line {line}: the row has {} columns, and the limit is {MAX_COLUMN_COUNT}",
                cells.len()
            );
            let cells = StringRecord::from_byte_record(cells)?;
            // An unclosed quote makes the rest of the file one cell.
            let is_last = reader.position().byte() as usize == text.len();
            let is_unclosed = is_last
                && rest.matches('"').count() % 2 == 1
                && cells.as_slice().trim_end().contains(['\r', '\n']);
            ensure!(!is_unclosed, "line {line}: a quote (\") is never closed");
            Ok(has_row.then_some(SourceRow { line, cells }))
        };
        let mut has_failed = false;
        std::iter::from_fn(move || {
            let row = (!has_failed).then(&mut read_row)?.transpose()?;
            has_failed = row.is_err();
            Some(row)
        })
    }
}

/// A heading by its letters and digits, in lower case.
pub(super) fn normalize_heading(heading: &str) -> String {
    let letters = heading.chars().filter(|letter| letter.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

/// Whether a spreadsheet has rewritten a long number in scientific notation.
pub(super) fn is_rounded_id(text: &str) -> bool {
    text.contains("E+") && text.replace(',', ".").parse::<f64>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_line_numbers(bytes: &[u8]) -> Result<Vec<u64>> {
        let source = Source::decode(bytes, 1 << 20, &mut Diagnostics::default())?;
        source.read_rows(b',').map(|row| Ok(row?.line)).collect()
    }

    #[test]
    fn line_numbers_are_independent_of_line_endings() {
        for ending in ["\n", "\r\n", "\r"] {
            let text = "a\n\n\"b\nb\"\nc\n".replace('\n', ending);
            assert_eq!(read_line_numbers(text.as_bytes()).unwrap(), [1, 3, 5]);
        }
    }

    #[test]
    fn unreadable_file_is_refused_with_its_cause() {
        for (bytes, cause) in [
            (b"gr\xf6\xdfe\n".to_vec(), "CSV UTF-8"),
            (b"a\n\"b\nc\nd\n".to_vec(), "line 2: a quote"),
            (b"a,".repeat(200_000), "200001 columns"),
            ("ü".repeat(2 << 20).into_bytes(), "longer than 2 MiB"),
            (b"\xd0\xcf\x11\xe0\xa1\xb1".to_vec(), ".xls file"),
            (b"PK\x03\x04truncated".to_vec(), "as an .xlsx"),
        ] {
            let error = format!("{:#}", read_line_numbers(&bytes).unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
    }
}
