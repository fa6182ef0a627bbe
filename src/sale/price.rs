//! Money: decimals in a currency's main unit outside, whole minor units inside.

use std::fmt;
use std::str::FromStr;

use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

const MAX_PRICE: i64 = 1_000_000_000_000;

/// An ISO 4217 currency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Currency(iso_currency::Currency);

impl Currency {
    /// In any case.
    pub fn from_code(code: &str) -> Option<Self> {
        iso_currency::Currency::from_code(&code.trim().to_uppercase()).map(Self)
    }

    pub fn code(self) -> &'static str {
        self.0.code()
    }

    fn decimals(self) -> u32 {
        self.0.exponent().map_or(0, u32::from)
    }
}

impl Serialize for Currency {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.code())
    }
}

impl<'de> Deserialize<'de> for Currency {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::from_code(&text).ok_or_else(|| {
            de::Error::custom(format!(
                "{text:?} is not an ISO 4217 code such as EUR, USD or CNY"
            ))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Price(Decimal);

impl Price {
    pub fn from_minor_units(units: i64, currency: Currency) -> Self {
        Self::from_units_of(currency.decimals(), units)
    }

    pub fn from_sum(minor_units: i128, currency: Currency) -> Self {
        Self(
            Decimal::try_from_i128_with_scale(minor_units, currency.decimals())
                .unwrap_or(Decimal::MAX),
        )
    }

    pub fn from_units_of(decimals: u32, units: i64) -> Self {
        Self(Decimal::new(units, decimals))
    }

    /// `None` if it is no whole number of them.
    pub fn in_units_of(self, decimals: u32) -> Option<i64> {
        let mut scaled = self.0;
        scaled.rescale(decimals);
        (scaled == self.0).then(|| scaled.mantissa().try_into().ok())?
    }

    #[must_use]
    pub fn times(self, quantity: u16) -> Self {
        let mut total = self.0 * Decimal::from(quantity);
        total.rescale(self.0.scale());
        Self(total)
    }

    pub fn is_zero(self) -> bool {
        self.0.is_zero()
    }

    /// Only meaningful after [`Price::in_currency`].
    pub fn minor_units(self) -> i64 {
        self.0.mantissa() as i64
    }

    /// Pads to the currency's decimals. Never rounds, and never guesses at `1.000`.
    pub fn in_currency(self, currency: Currency) -> Result<Self, String> {
        let code = currency.code();
        let decimals = currency.decimals();
        let could_be_thousands = self.0.scale() == 3 && decimals < 3;
        if self.0.normalize().scale() > decimals || could_be_thousands {
            return Err(format!(
                "{self} has more decimals than {code}, which has {decimals}; \
                 round it, and leave out thousands separators"
            ));
        }
        let mut padded = self.0;
        padded.rescale(decimals);
        Ok(Self(padded))
    }
}

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for Price {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Price {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            other => other.to_string(),
        };
        text.parse().map_err(de::Error::custom)
    }
}

impl FromStr for Price {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let cure = match Decimal::from_str_exact(text.trim()) {
            Ok(price) if price.is_sign_negative() => "a price cannot be negative",
            Ok(price) if price >= MAX_PRICE.into() => "a price must be under 1,000,000,000,000",
            Ok(price) => return Ok(Self(price)),
            Err(_) if text.contains(',') => {
                "write a point for decimals and no thousands separator, as in 1299.90"
            }
            Err(_) => "write digits only, with no currency sign, as in 19.90",
        };
        Err(format!("{text:?} is not a price; {cure}"))
    }
}

super::json_schema!(Currency, {"type": "string", "description": "ISO 4217", "examples": ["EUR"]});
super::json_schema!(Price, {
    "type": ["string", "number"],
    "description": "A decimal in the currency's main unit. Always a string in replies.",
    "examples": ["19.99"]
});

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(written: &Value, currency: &str) -> Result<Price, String> {
        let currency = Currency::deserialize(json!(currency)).unwrap();
        let price = Price::deserialize(written).map_err(|error| error.to_string())?;
        let price = price.in_currency(currency)?;
        assert_eq!(
            Price::from_minor_units(price.minor_units(), currency),
            price
        );
        Ok(price)
    }

    #[test]
    fn a_price_is_padded_to_its_currency() {
        for (written, currency, shown, minor_units) in [
            (json!(19.9), "EUR", "19.90", 1990),
            (json!(" 19.90 "), "eur", "19.90", 1990),
            (json!(20), "EUR", "20.00", 2000),
            (json!("0"), "EUR", "0.00", 0),
            (json!("1500.00"), "JPY", "1500", 1500),
            (json!("1.250"), "KWD", "1.250", 1250),
            (
                json!("999999999999.999"),
                "KWD",
                "999999999999.999",
                999_999_999_999_999,
            ),
        ] {
            let price = read(&written, currency).unwrap();
            assert_eq!(
                (&*price.to_string(), price.minor_units()),
                (shown, minor_units)
            );
        }
    }

    #[test]
    fn a_price_is_never_rounded_or_guessed_at() {
        for (written, currency, cure) in [
            (json!("19.999"), "EUR", "more decimals"),
            (json!("1.000"), "EUR", "thousands separators"),
            (json!(1.5), "JPY", "more decimals"),
            (json!("19,90"), "EUR", "write a point"),
            (json!("€19"), "EUR", "no currency sign"),
            (json!(-1), "EUR", "negative"),
            (json!(1_000_000_000_000_i64), "EUR", "must be under"),
        ] {
            assert!(
                read(&written, currency).unwrap_err().contains(cure),
                "{written}"
            );
        }
    }
}
