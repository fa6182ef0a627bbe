//! Converts the first visible sheet of an .xlsx workbook to CSV with the same line numbers.

use std::fmt::Write;
use std::io::{Cursor, Read};

use anyhow::{Context, Result, ensure};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Style, Xlsx};

use super::diagnostics::Diagnostics;
use crate::sale::MAX_CODE_CHARS;

const NOT_A_WORKBOOK: &str = "cannot read it as an .xlsx workbook; save it as one, or as CSV UTF-8";
/// For the parts that are held in memory: shared strings and styles.
const MAX_LOADED_PART_BYTES: u64 = 96 << 20;
/// Worksheets are streamed, and their XML is several times as long as their text.
const XML_BYTES_PER_TEXT_BYTE: u64 = 4;
/// Excel keeps 15 significant digits.
const FIRST_ROUNDED_NUMBER: f64 = 1e15;

/// Decompresses the parts, since the sizes that an archive declares may be false.
fn check_uncompressed_size(bytes: &[u8], max_bytes: u64) -> Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).context(NOT_A_WORKBOOK)?;
    let mut loaded_budget = max_bytes.min(MAX_LOADED_PART_BYTES);
    let mut streamed_budget = max_bytes * XML_BYTES_PER_TEXT_BYTE;
    for index in 0..archive.len() {
        let part = archive.by_index(index).context(NOT_A_WORKBOOK)?;
        let budget = match part.name_raw() {
            name if name.starts_with(b"xl/media/") => continue,
            name if name.starts_with(b"xl/worksheets/") => &mut streamed_budget,
            _ => &mut loaded_budget,
        };
        let size = std::io::copy(&mut part.take(*budget + 1), &mut std::io::sink());
        *budget = budget
            .checked_sub(size.context(NOT_A_WORKBOOK)?)
            .context("the workbook is too large uncompressed; save only the sheet to be read")?;
    }
    Ok(())
}

/// The number of digits that a format such as `00000` pads to. Skus and ids are often shown so.
fn get_zero_padding(style: Option<&Style>) -> usize {
    let format = style.and_then(|style| style.number_format.as_ref());
    let code = format.map_or("", |format| &format.format_code);
    match code.bytes().all(|byte| byte == b'0') {
        true => code.len().min(MAX_CODE_CHARS),
        false => 0,
    }
}

fn format_number(number: f64) -> String {
    if number.abs() >= FIRST_ROUNDED_NUMBER {
        return format!("{number:E}").replace('E', "E+");
    }
    // Drops the binary noise of a formula's result, as Excel's display does.
    let rounded: f64 = format!("{number:.14e}").parse().unwrap_or(number);
    rounded.to_string()
}

fn format_cell(value: &DataRef<'_>, min_digits: usize) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => format!("{number:0min_digits$}"),
        DataRef::Float(number) if number.is_sign_positive() => {
            format!("{:0>min_digits$}", format_number(*number))
        }
        DataRef::Float(number) => format_number(*number),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::Bool(value) => value.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}

pub(super) fn convert_to_csv(
    bytes: &[u8],
    max_bytes: u64,
    diagnostics: &mut Diagnostics,
) -> Result<String> {
    check_uncompressed_size(bytes, max_bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).context(NOT_A_WORKBOOK)?;
    let sheet_names: Vec<_> = workbook
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect();
    let (sheet_name, other_names) = sheet_names.split_first().context(NOT_A_WORKBOOK)?;
    if !other_names.is_empty() {
        let message = format!("only the sheet {sheet_name:?} is read, not {other_names:?}");
        diagnostics.add_file_warning(&message);
    }

    let mut cells = workbook
        .worksheet_cells_reader(sheet_name)
        .context(NOT_A_WORKBOOK)?;
    let mut csv = String::new();
    let mut last_position = None;
    while let Some((cell, style_id)) = cells.next_cell_with_style_id().context(NOT_A_WORKBOOK)? {
        let text = format_cell(
            cell.get_value(),
            get_zero_padding(cells.styles().get(style_id)),
        );
        if text.is_empty() {
            continue;
        }
        let (row, column) = cell.get_position();
        ensure!(last_position < Some((row, column)), NOT_A_WORKBOOK);
        let (last_row, last_column) = last_position.unwrap_or_default();
        let newline_count = (row - last_row) as usize;
        let comma_count = (column - if row == last_row { last_column } else { 0 }) as usize;
        ensure!(
            (csv.len() + newline_count + comma_count + text.len()) as u64 <= max_bytes,
            "the sheet has more than {} MiB of text",
            max_bytes >> 20
        );
        csv.extend(std::iter::repeat_n('\n', newline_count));
        csv.extend(std::iter::repeat_n(',', comma_count));
        let escaped_text = text.replace(['\r', '\n'], " ").replace('"', "\"\"");
        write!(csv, "\"{escaped_text}\"")?;
        last_position = Some((row, column));
    }
    Ok(csv)
}
