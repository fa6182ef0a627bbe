//! Lists of buyers: one id per line, or a table such as a newsletter's export.

mod layout;

use anyhow::{Result, bail, ensure};

use super::diagnostics::Diagnostics;
use super::source::{Source, SourceRow, is_rounded_id, normalize_heading};
use crate::api::BuyerSheet;
use crate::sale::Buyer;
use crate::spreadsheet::unguard_cell;
use layout::{Layout, detect_layout, is_filled};

/// They come along when an address is copied from a page or a document.
const INVISIBLE_CHARACTERS: [char; 9] = [
    '\u{ad}', '\u{200b}', '\u{200e}', '\u{200f}', '\u{202a}', '\u{202c}', '\u{202d}', '\u{2060}',
    '\u{feff}',
];
/// Parts of the normalized headings of columns that say whether someone is still a subscriber.
const STATUS_HEADING_PARTS: [&str; 6] = [
    "status",
    "subscri",
    "consent",
    "emailmarketing",
    "acceptsmarketing",
    "optin",
];
const INACTIVE_STATUSES: &str = "unsubscribed notsubscribed nonsubscribed neversubscribed cleaned \
    bounced complained suppressed cancelled canceled expired inactive unconfirmed pending banned";

#[derive(Clone, Copy)]
pub struct ListLimits {
    pub max_bytes: u64,
    pub max_buyer_count: usize,
}

/// Reads `Ann Lee <ann@example.com>` and `mailto:ann@example.com` as the address alone.
fn extract_address(text: &str) -> String {
    let visible_text = text.replace(INVISIBLE_CHARACTERS, "");
    let text = visible_text.trim();
    let named_address = text
        .strip_suffix('>')
        .and_then(|text| text.rsplit_once('<'));
    let address = match named_address {
        // Two addresses in one cell stay as they are, and get a warning.
        Some((name, address)) if address.contains('@') && !name.contains('<') => address.trim(),
        _ => text,
    };
    address.strip_prefix("mailto:").unwrap_or(address).into()
}

/// Outer spaces count only in a cell that an export has guarded.
fn parse_id(cell: &str, is_exact: bool) -> Result<Buyer, String> {
    let trimmed = cell.trim();
    if is_rounded_id(trimmed) {
        return Err(format!(
            "{trimmed} is an id that a spreadsheet has rounded; format the column as text and \
             enter it again"
        ));
    }
    match unguard_cell(cell).or_else(|| unguard_cell(trimmed)) {
        Some(exported_id) => exported_id.try_into(),
        None if trimmed.contains('@') && !is_exact => extract_address(trimmed).try_into(),
        None => trimmed.parse(),
    }
}

fn find_id_warning(buyer: &Buyer, has_addresses: bool) -> Option<&'static str> {
    let entry = buyer.expand_wildcard();
    let id = entry.as_str();
    let Some((local_part, domain)) = id.split_once('@') else {
        return has_addresses.then_some("it is no e-mail address, unlike the first row");
    };
    let has_stray_character =
        id.contains(|letter: char| letter.is_whitespace() || "<>(),;:\"".contains(letter));
    if id.contains('*') {
        Some("it matches only this exact id; the only pattern is @domain")
    } else if has_stray_character
        || domain.contains('@')
        || (has_addresses && !domain.contains('.'))
    {
        Some("it is no valid e-mail address, and matches only this exact id")
    } else if local_part.is_empty() && domain.contains('.') {
        Some("it stands for every address at that domain")
    } else {
        None
    }
}

/// The columns that say whether someone is a subscriber, and whether each says so by a negation.
fn find_status_columns(layout: &Layout) -> Vec<(usize, bool)> {
    let headings = layout.headings.iter().map(normalize_heading).enumerate();
    headings
        .filter(|(_, heading)| {
            STATUS_HEADING_PARTS
                .iter()
                .any(|part| heading.contains(part))
        })
        .filter(|(_, heading)| !heading.contains("sms"))
        .map(|(column, heading)| (column, heading.contains("unsubscri")))
        .collect()
}

fn is_inactive_status(cell: &str, is_negated: bool) -> bool {
    let status = normalize_heading(cell);
    let is_negative = matches!(status.as_str(), "no" | "false" | "0");
    match is_negated {
        true => !status.is_empty() && !is_negative,
        false => {
            is_negative
                || INACTIVE_STATUSES
                    .split_whitespace()
                    .any(|known| known == status)
        }
    }
}

/// A word above nothing but addresses, or nothing but numbers, is most likely their heading.
fn check_for_unknown_heading(buyers: &[Buyer]) -> Result<()> {
    let [first, rest @ ..] = buyers else {
        return Ok(());
    };
    let is_address = |buyer: &Buyer| buyer.as_str().contains('@');
    let is_number = |buyer: &Buyer| buyer.as_str().bytes().all(|byte| byte.is_ascii_digit());
    let is_word = !is_address(first) && !first.as_str().contains(|c: char| c.is_ascii_digit());
    let are_alike = rest.iter().all(is_address) || rest.iter().all(is_number);
    ensure!(
        !(is_word && rest.len() > 1 && are_alike),
        "{:?} may be a heading or a buyer; name it with --column, or put `buyer` above it",
        first.as_str()
    );
    Ok(())
}

/// Takes a CSV, text or .xlsx file. `heading` names the column of the ids, where that is ambiguous.
pub fn parse_buyer_list(
    bytes: &[u8],
    heading: Option<&str>,
    limits: ListLimits,
) -> Result<BuyerSheet> {
    let mut diagnostics = Diagnostics::default();
    let source = Source::decode(bytes, limits.max_bytes, &mut diagnostics)?;
    let layout = detect_layout(&source, heading)?;
    let status_columns = find_status_columns(&layout);
    let is_exact = layout.is_own_export();
    if let Some(other) = layout.unused_address_column.filter(|_| !is_exact) {
        diagnostics.add_file_warning(&format!(
            "the ids are taken from {:?}, though {:?} has e-mail addresses; choose one with --column",
            &layout.headings[layout.column],
            &layout.headings[other]
        ));
    }
    // A heading that stands alone above several columns may be only a title.
    let is_single_column = !layout.has_other_columns() && heading.is_none() && layout.column == 0;
    let mut buyers: Vec<Buyer> = Vec::new();
    for row in source
        .read_rows(layout.delimiter)
        .skip(layout.header_row_count)
    {
        let SourceRow { line, cells } = row?;
        let cell = cells.get(layout.column).unwrap_or_default();
        if is_single_column
            && (cells.iter().skip(1).any(is_filled) || cell.trim().contains([';', '\t']))
        {
            bail!(
                "line {line} has several columns, separated by a comma, semicolon or tab; write \
                 one id per line, or name the heading of the ids with --column"
            );
        }
        if !is_filled(cell) {
            if let Some(label) = cells.iter().find(|cell| is_filled(cell)) {
                diagnostics.add_row_warning(line, label, "left out, because its id is empty");
            }
            continue;
        }
        let buyer = match parse_id(cell, is_exact) {
            Ok(buyer) => buyer,
            Err(message) => {
                diagnostics.add_error(line, &message);
                continue;
            }
        };
        let has_addresses = buyers.first().unwrap_or(&buyer).as_str().contains('@');
        if let Some(message) = find_id_warning(&buyer, has_addresses).filter(|_| !is_exact) {
            diagnostics.add_row_warning(line, buyer.as_str(), message);
        }
        for &(column, is_negated) in &status_columns {
            if !is_exact && is_inactive_status(cells.get(column).unwrap_or_default(), is_negated) {
                let message = format!(
                    "included, though {:?} says that they are not subscribed",
                    &layout.headings[column]
                );
                diagnostics.add_row_warning(line, buyer.as_str(), &message);
            }
        }
        ensure!(
            buyers.len() < limits.max_buyer_count,
            "it has more than {} rows; split it into several files",
            limits.max_buyer_count
        );
        buyers.push(buyer);
    }
    let warnings = diagnostics.into_warnings()?;
    ensure!(!buyers.is_empty(), "it names no buyer");
    if layout.header_row_count == 0 {
        check_for_unknown_heading(&buyers)?;
    }
    Ok(BuyerSheet { buyers, warnings })
}

#[cfg(test)]
mod tests;
