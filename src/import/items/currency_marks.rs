//! The symbols and abbreviations that may surround a price, and the currencies that they denote.

use crate::sale::Currency;

/// In lower case, without a final point. Marks of a minor unit, such as `p` and `¢`, are missing
/// on purpose.
const MARKS: &[(&str, &str)] = &[
    (
        "$",
        "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP BRL JMD TTD BBD BSD BZD BMD FJD NAD XCD BND KYD GYD",
    ),
    ("us$", "USD"),
    ("c$ ca$", "CAD"),
    ("a$ au$", "AUD"),
    ("nz$", "NZD"),
    ("s$", "SGD"),
    ("hk$", "HKD"),
    ("nt$", "TWD"),
    ("mx$", "MXN"),
    ("r$", "BRL"),
    ("€ euro euros", "EUR"),
    ("£", "GBP EGP GIP"),
    ("¥ ￥", "JPY CNY"),
    ("円", "JPY"),
    ("元", "CNY TWD HKD"),
    ("rmb", "CNY"),
    ("₩ 원", "KRW"),
    ("₹", "INR"),
    ("rs", "INR PKR LKR NPR MUR"),
    ("₽ руб", "RUB"),
    ("₴ грн", "UAH"),
    ("₺ tl", "TRY"),
    ("₪", "ILS"),
    ("₱", "PHP"),
    ("฿", "THB"),
    ("₫ đ", "VND"),
    ("₦", "NGN"),
    ("fr sfr", "CHF"),
    ("kr", "SEK NOK DKK ISK"),
    ("zł", "PLN"),
    ("kč", "CZK"),
    ("ft", "HUF"),
    ("lei", "RON MDL"),
    ("r", "ZAR"),
    ("rm", "MYR"),
    ("rp", "IDR"),
];

/// Empty if `mark` is no currency's symbol, abbreviation or ISO 4217 code.
pub(super) fn list_denoted_currencies(mark: &str) -> Vec<Currency> {
    let mark = mark.to_lowercase();
    let entry = MARKS
        .iter()
        .find(|(marks, _)| marks.split(' ').any(|known| known == mark));
    let codes = entry.map_or(mark.as_str(), |(_, codes)| codes);
    codes.split(' ').filter_map(Currency::from_code).collect()
}
