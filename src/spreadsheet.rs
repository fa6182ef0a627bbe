//! Keeps outside text as text in a cell, in a way that can be undone exactly.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashSet;

const GUARD: char = '\'';
const FORMULA_STARTS: [char; 9] = ['=', '+', '-', '@', '#', '＝', '＋', '－', '＠'];
/// Longer whole numbers are shown rounded.
const MAX_PLAIN_DIGITS: usize = 11;

/// In English, German, French, Spanish, Portuguese, Italian and Dutch, as spreadsheets read dates
/// by their user's language. Three letters or more of one count as well.
const MONTHS: &str = "january february march april may june july august september october \
    november december januar februar märz mrz mai juni juli oktober dezember janvier février mars \
    avril juin juillet août septembre octobre novembre décembre enero febrero marzo abril mayo \
    junio julio agosto septiembre octubre noviembre diciembre janeiro fevereiro março maio junho \
    julho setembro outubro novembro dezembro gennaio febbraio aprile maggio giugno luglio \
    settembre ottobre dicembre januari februari maart mrt mei augustus";
/// The other words that may stand in a number, date or time.
const NUMBER_WORDS: [&str; 9] = ["e", "t", "z", "am", "pm", "年", "月", "日", "时"];
const TRUTH_VALUES: [&str; 6] = ["true", "false", "wahr", "falsch", "vrai", "faux"];

/// Puts an apostrophe before text that a spreadsheet would run, round, trim or take for a date.
/// Where the separator is a semicolon, a new cell starts after each one, so a formula there gets
/// an apostrophe too.
pub fn guard_cell(text: &str) -> Cow<'_, str> {
    let guards_start = would_be_changed(text);
    if !guards_start && !text.contains(';') {
        return text.into();
    }
    let mut cell = String::with_capacity(text.len() + 2);
    for (index, part) in text.split_inclusive(';').enumerate() {
        let needs_guard = if index == 0 {
            guards_start
        } else {
            starts_actively(part)
        };
        if needs_guard {
            cell.push(GUARD);
        }
        cell.push_str(part);
    }
    cell.into()
}

/// The text that `cell` stands for, if it is as [`guard_cell`] wrote it and has a guard.
pub fn unguard_cell(cell: &str) -> Option<String> {
    if !cell.contains(GUARD) {
        return None;
    }
    let parts = cell.split_inclusive(';');
    let text: String = parts
        .map(|part| part.strip_prefix(GUARD).unwrap_or(part))
        .collect();
    (text != cell && guard_cell(&text) == cell).then_some(text)
}

/// With a formula, or with what would be taken for a guard.
fn starts_actively(text: &str) -> bool {
    let is_skipped = |character: char| character.is_whitespace() || character == '"';
    text.starts_with(GUARD)
        || text
            .trim_start_matches(is_skipped)
            .starts_with(FORMULA_STARTS)
}

fn would_be_changed(text: &str) -> bool {
    starts_actively(text)
        || text.trim() != text
        || TRUTH_VALUES
            .iter()
            .any(|word| text.eq_ignore_ascii_case(word))
        || (looks_like_number_or_date(text) && !is_plain_integer(text))
}

fn looks_like_number_or_date(text: &str) -> bool {
    let words = text.split(|character: char| !character.is_alphabetic());
    let mut words = words.filter(|word| !word.is_empty());
    text.contains(|character: char| character.is_ascii_digit())
        && !text.contains(['@', '_'])
        && words.all(may_stand_in_a_date)
}

fn may_stand_in_a_date(word: &str) -> bool {
    static KNOWN: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let beginnings = |month: &'static str| {
            let ends = month
                .char_indices()
                .map(|(at, letter)| at + letter.len_utf8());
            ends.skip(2).map(|end| &month[..end])
        };
        MONTHS
            .split_whitespace()
            .flat_map(beginnings)
            .chain(NUMBER_WORDS)
            .collect()
    });
    KNOWN.contains(word.to_lowercase().as_str())
}

fn is_plain_integer(text: &str) -> bool {
    let has_leading_zero = text.starts_with('0') && text != "0";
    let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    is_digits && !has_leading_zero && text.len() <= MAX_PLAIN_DIGITS
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::sale::testing::seeded;

    #[test]
    fn what_a_spreadsheet_would_change_is_guarded() {
        let dates = [
            "MARCH1",
            "1-JAN",
            "Sept 2",
            "3. Okt",
            "12:30 PM",
            "2027年3月1日",
        ];
        let numbers = [
            "007",
            "1E5",
            "$5",
            "(5)",
            "5%",
            "123456789012",
            "TRUE",
            "#N/A",
        ];
        for text in dates
            .into_iter()
            .chain(numbers)
            .chain([" ann", "ann ", "=1", "'a"])
        {
            assert_eq!(guard_cell(text), format!("'{text}"));
        }
        for text in [
            "42",
            "0",
            "may",
            "marcus1",
            "jan1@example.com",
            "tr-42",
            "a;b",
            "张伟",
        ] {
            assert_eq!(guard_cell(text), text);
        }
        assert_eq!(guard_cell("x;=1+1;"), "x;'=1+1;");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_part_of_a_cell_is_a_formula_and_it_reads_back_exactly(
            text in "[ '\";=+@0-9a-e张-]{1,14}",
        ) {
            let cell = guard_cell(&text);
            for part in cell.split(';') {
                prop_assert!(!part.trim_start_matches([' ', '"']).starts_with(FORMULA_STARTS));
            }
            prop_assert_eq!(unguard_cell(&cell).unwrap_or(cell.to_string()), text.clone());
        }
    }
}
