//! Instants, to the millisecond.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Milliseconds since the Unix epoch; RFC 3339 in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

impl Time {
    /// The year 2200. Keeps every time within the 14 digits that Redis's Lua prints exactly.
    pub const NEVER: Self = Self(7_258_118_400_000);

    pub fn now() -> Self {
        Self(Timestamp::now().as_millisecond())
    }

    /// Stays within the years that can be read back.
    #[must_use]
    pub fn plus_ms(self, ms: i64) -> Self {
        Self((self.0 + ms).clamp(0, Self::NEVER.0 - 1))
    }

    #[must_use]
    pub fn plus(self, duration: std::time::Duration) -> Self {
        self.plus_ms(duration.as_millis() as i64)
    }

    /// Keeps this time's distance from an event that moves from `from` to `to`, as the clocks of
    /// `zone` show it. If a clock change would then put it on the event's other side, it keeps the
    /// elapsed time instead.
    #[must_use]
    pub fn shift_in_zone(self, from: Self, to: Self, zone: &TimeZone) -> Self {
        let to_local =
            |time: Self| Some(zone.to_datetime(Timestamp::from_millisecond(time.0).ok()?));
        let shift_locally = || {
            let distance = to_local(self)?.duration_since(to_local(from)?);
            let shifted = zone
                .to_timestamp(to_local(to)?.checked_add(distance).ok()?)
                .ok()?;
            Some(Self(shifted.as_millisecond()))
        };
        let shifted = shift_locally().filter(|shifted| shifted.cmp(&to) == self.cmp(&from));
        self.plus_ms(shifted.map_or(to.0 - from.0, |shifted| shifted.0 - self.0))
    }

    pub fn seconds(self) -> i64 {
        self.0.div_euclid(1000)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Timestamp::from_millisecond(self.0)
            .map_err(|_| fmt::Error)?
            .fmt(f)
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        match text
            .parse::<Timestamp>()
            .map(|time| Self(time.as_millisecond()))
        {
            Ok(time) if (Self(0)..Self::NEVER).contains(&time) => Ok(time),
            Ok(_) => Err(format!("{text:?} is not between the years 1970 and 2199")),
            Err(_) if text.parse::<jiff::civil::DateTime>().is_ok() => Err(format!(
                "{text:?} has no UTC offset; end the time with Z or an offset, \
                 as in 2027-03-01T10:00:00+01:00"
            )),
            Err(_) => Err(format!(
                "{text:?} is not a time; write it as 2027-03-01T10:00:00+01:00"
            )),
        }
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}

super::json_schema!(Time, {"type": "string", "format": "date-time"});
