//! Prices, counts and flags as people type them. What could be read in two ways is refused.

use anyhow::{Context, Result, ensure};

use super::currency_marks::list_denoted_currencies;
use crate::sale::Currency;

#[derive(Clone, Copy, PartialEq)]
struct DecimalMark(char);

/// What the prices of one file have in common.
pub(super) struct PriceParser {
    /// The only one by which all of them can be read, if there is one.
    decimal_mark: Option<DecimalMark>,
    /// Those that the sale and every currency mark so far allow. Empty means any.
    currencies: Vec<Currency>,
}

/// Removes the spaces and apostrophes that group digits.
fn remove_digit_spacing(text: &str) -> String {
    text.replace(
        |letter: char| letter.is_whitespace() || "'’".contains(letter),
        "",
    )
}

/// Returns the text before the number, the number, and the text after it.
fn split_price(input: &str) -> (&str, String, &str) {
    let is_affix = |letter: char| !letter.is_ascii_digit() && !".,-".contains(letter);
    let mut number = input.trim_start_matches(is_affix);
    let prefix = &input[..input.len() - number.len()];
    // In "Fr. 89" the point is the abbreviation's, and in "$.89" the number's.
    if prefix.ends_with(char::is_alphabetic) {
        number = number.strip_prefix('.').unwrap_or(number);
    }
    // The point of "89 kr." is the abbreviation's too.
    let unabbreviated = number
        .strip_suffix('.')
        .filter(|rest| rest.ends_with(char::is_alphabetic));
    let with_suffix = unabbreviated.unwrap_or(number);
    number = with_suffix.trim_end_matches(is_affix);
    let suffix = &with_suffix[number.len()..];
    let whole = number.strip_suffix(",-").or(number.strip_suffix(".-"));
    (
        prefix.trim(),
        remove_digit_spacing(whole.unwrap_or(number)),
        suffix.trim(),
    )
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Returns the digits, if they are plain or grouped in threes.
fn remove_group_separators(whole: &str, separators: &[char]) -> Option<String> {
    let groups: Vec<_> = whole.split(separators).collect();
    let is_grouped = groups[0].len() <= 3
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    (groups.iter().all(|group| is_digits(group)) && (groups.len() == 1 || is_grouped))
        .then(|| groups.concat())
}

impl DecimalMark {
    const POINT: Self = Self('.');
    const BOTH: [Self; 2] = [Self::POINT, Self(',')];

    /// Returns the number with a decimal point and no separators.
    fn parse_number(self, number: &str) -> Option<String> {
        let separator = if self == Self::POINT { ',' } else { '.' };
        match number.split_once(self.0) {
            None => remove_group_separators(number, &[separator]),
            Some(("", fraction)) => is_digits(fraction).then(|| format!("0.{fraction}")),
            Some((whole, fraction)) => remove_group_separators(whole, &[separator])
                .filter(|_| is_digits(fraction))
                .map(|whole| format!("{whole}.{fraction}")),
        }
    }
}

impl PriceParser {
    pub fn new<'a>(
        prices: impl Iterator<Item = &'a str>,
        is_workbook: bool,
        currency: Option<Currency>,
    ) -> Self {
        let is_readable = |number: &String| {
            let mut marks = DecimalMark::BOTH.into_iter();
            marks.any(|mark| mark.parse_number(number).is_some())
        };
        let numbers = Vec::from_iter(prices.map(|price| split_price(price).1).filter(is_readable));
        let reads_all = |mark: DecimalMark| {
            numbers
                .iter()
                .all(|number| mark.parse_number(number).is_some())
        };
        let decimal_mark = match DecimalMark::BOTH.map(reads_all) {
            [true, is_comma] if is_workbook || !is_comma => Some(DecimalMark::POINT),
            // A workbook's numeric cells have a point, even beside text with a comma.
            [false, true] if !is_workbook => Some(DecimalMark(',')),
            _ => None,
        };
        Self {
            decimal_mark,
            currencies: Vec::from_iter(currency),
        }
    }

    fn check_currency_mark(&mut self, input: &str, mark: &str) -> Result<()> {
        let mut currencies = list_denoted_currencies(mark);
        ensure!(
            !currencies.is_empty(),
            "the price {input:?} has {mark:?}, which is no currency; \
             write it in the currency's main unit, as 0.99 or 1500"
        );
        if let Some(expected) = self.currencies.first() {
            currencies.retain(|currency| self.currencies.contains(currency));
            ensure!(
                !currencies.is_empty(),
                "the price {input:?} is not in {}",
                expected.code()
            );
        }
        self.currencies = currencies;
        Ok(())
    }

    pub fn parse_price(&mut self, input: &str) -> Result<String> {
        let (prefix, number, suffix) = split_price(input);
        let marks = DecimalMark::BOTH
            .into_iter()
            .filter(|mark| self.decimal_mark.is_none_or(|common| common == *mark));
        let mut readings = Vec::from_iter(marks.filter_map(|mark| mark.parse_number(&number)));
        readings.dedup();
        ensure!(
            readings.len() < 2,
            "the price {input:?} may be {} or {}; leave out thousands separators, or write one more or one fewer decimal",
            readings[0],
            readings[1]
        );
        let price = readings
            .pop()
            .with_context(|| format!("{input:?} is not a price; write it as 19.90 or 19,90"))?;
        for mark in [prefix, suffix].into_iter().filter(|mark| !mark.is_empty()) {
            self.check_currency_mark(input, mark)?;
        }
        Ok(price)
    }
}

pub(super) fn parse_stock(input: &str) -> Result<u32> {
    let number = remove_digit_spacing(input);
    let whole = [".0", ",0", ".00", ",00"]
        .iter()
        .find_map(|zeros| number.strip_suffix(zeros))
        .unwrap_or(&number);
    // A shop that has taken backorders exports a negative stock.
    if whole.strip_prefix('-').is_some_and(is_digits) {
        return Ok(0);
    }
    remove_group_separators(whole, &['.', ','])
        .and_then(|digits| digits.parse().ok())
        .with_context(|| format!("the stock {input:?} is not a whole number"))
}

/// A spreadsheet rewrites `true` and `false` in its own language.
pub(super) fn parse_flag(input: &str) -> Option<bool> {
    match input.to_lowercase().as_str() {
        "1" | "yes" | "true" | "wahr" | "vrai" | "verdadero" | "verdadeiro" | "vero" | "waar" => {
            Some(true)
        }
        "0" | "no" | "false" | "falsch" | "faux" | "falso" | "onwaar" => Some(false),
        _ => None,
    }
}
