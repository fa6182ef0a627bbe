//! Prices and times by CLDR's patterns, as a browser writes them on the sale's page.

use icu_datetime::DateTimeFormatter;
use icu_datetime::fieldsets::{YMDT, zone::SpecificShort};
use icu_datetime::input::{TimeZoneInfo, ZonedDateTime};
use icu_datetime::options::TimePrecision;
use icu_experimental::dimension::currency::CurrencyType;
use icu_experimental::dimension::currency::formatter::CurrencyFormatter;
use icu_locale_core::Locale;
use icu_time::zone::models::AtTime;
use jiff::tz::TimeZone;
use jiff_icu::ConvertFrom;

use crate::sale::{Currency, Price, Time};

/// `None` if ICU cannot write exactly `amount`.
pub(super) fn format_price(lang: &str, amount: Price, currency: Currency) -> Option<String> {
    let locale: Locale = lang.parse().ok()?;
    let code = CurrencyType::try_from_str(currency.code()).ok()?;
    let formatter =
        CurrencyFormatter::try_new_symbol(locale.into(), code, Default::default()).ok()?;
    let format_digits = |digits: &str| {
        Some(
            formatter
                .format_fixed_decimal(&digits.parse().ok()?)
                .to_string(),
        )
    };
    // CLDR gives some currencies fewer decimals than ISO 4217 does, and the formatter would round.
    let decimal_count = format_digits("0")?
        .matches(char::is_numeric)
        .count()
        .checked_sub(1)?;
    amount.in_units_of(decimal_count as u32)?;
    format_digits(&amount.to_string())
}

/// The zone is named, since the buyer may have travelled.
pub(super) fn format_time(lang: &str, time: Time, zone: &str) -> Option<String> {
    let locale: Locale = lang.parse().ok()?;
    let fields = YMDT::medium()
        .with_time_precision(TimePrecision::Minute)
        .with_zone(SpecificShort);
    let formatter = DateTimeFormatter::try_new(locale.into(), fields).ok()?;
    let zone = TimeZone::get(zone).unwrap_or(TimeZone::UTC);
    let zoned_time = jiff::Timestamp::from_millisecond(time.0)
        .ok()?
        .to_zoned_datetime(zone);
    let input = ZonedDateTime::<_, TimeZoneInfo<AtTime>>::convert_from(&zoned_time);
    Some(formatter.format(&input).to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn price_follows_the_locale_and_is_never_rounded() {
        for (lang, amount, code, expected) in [
            ("en", "1019.90", "EUR", Some("€1,019.90")),
            ("de", "1019.90", "EUR", Some("1.019,90\u{a0}€")),
            ("ja", "500", "JPY", Some("￥500")),
            ("en", "1.250", "KWD", Some("KWD\u{a0}1.250")),
            ("en", "500.50", "MGA", None),
            ("en", "999.50", "MGA", None),
        ] {
            let amount = from_value(json!(amount)).unwrap();
            let currency = from_value(json!(code)).unwrap();
            assert_eq!(format_price(lang, amount, currency).as_deref(), expected);
        }
    }

    #[test]
    fn time_follows_the_locale_and_names_its_zone() {
        let time = from_value(json!("2027-01-10T14:05:00Z")).unwrap();
        for (lang, zone, expected) in [
            ("en", "America/New_York", "Jan 10, 2027, 9:05\u{202f}AM EST"),
            ("de", "Asia/Tokyo", "10.01.2027, 23:05 GMT+9"),
            ("en", "no such zone", "Jan 10, 2027, 2:05\u{202f}PM UTC"),
        ] {
            assert_eq!(format_time(lang, time, zone).unwrap(), expected);
        }
    }
}
