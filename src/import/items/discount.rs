//! Whether a WooCommerce sale price applies at a given time.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::sale::Time;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DiscountPeriod {
    Unlimited,
    NotStarted,
    Running,
    Ended,
}

/// WooCommerce writes ISO dates, and a spreadsheet rewrites them in its own locale. The time of
/// day is ignored: it is always the first or the last second.
fn list_date_readings(text: &str) -> Vec<Date> {
    let date = text.split([' ', 'T']).next().unwrap_or_default();
    let formats: &[_] = match date.rsplit(['.', '/']).next().map(str::len) {
        _ if date.contains('-') => &["%Y-%m-%d"],
        Some(4) => &["%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y"],
        _ if date.find('/') == Some(4) => &["%Y/%m/%d"],
        _ => &["%d.%m.%y", "%d/%m/%y", "%m/%d/%y"],
    };
    let readings = formats
        .iter()
        .filter_map(|format| Date::strptime(format, date).ok());
    readings.filter(|date| date.year() >= 1970).collect()
}

/// `false` for an empty `text`. Fails unless all readings of the date agree.
fn test_date(text: &str, predicate: impl Fn(Date) -> bool) -> Result<bool> {
    if text.is_empty() {
        return Ok(false);
    }
    let mut results = list_date_readings(text).into_iter().map(predicate);
    let result = results
        .next()
        .with_context(|| format!("{text:?} is not a date; write it as 2027-03-01"))?;
    ensure!(
        results.all(|other| other == result),
        "the date {text:?} may start with its day or its month; write it as 2027-03-01"
    );
    Ok(result)
}

pub(super) fn check_discount_period(start: &str, end: &str, time: Time) -> Result<DiscountPeriod> {
    let day = TimeZone::UTC
        .to_datetime(Timestamp::from_millisecond(time.0)?)
        .date();
    Ok(if start.is_empty() && end.is_empty() {
        DiscountPeriod::Unlimited
    } else if test_date(end, |end| end < day)? {
        DiscountPeriod::Ended
    } else if test_date(start, |start| start > day)? {
        DiscountPeriod::NotStarted
    } else {
        DiscountPeriod::Running
    })
}
