//! Amounts in Stripe's minor units, which for a few currencies differ from those of ISO 4217.

use anyhow::{Context, Result, ensure};

use crate::sale::{Currency, Price, PriceLimits};

/// ISK and UGX have no decimals, and Stripe counts two. MGA has two, and Stripe counts none.
const ZERO_DECIMAL_CURRENCIES: [&str; 15] = [
    "BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF", "VND", "VUV", "XAF",
    "XOF", "XPF",
];
/// Their amounts must end in 0.
const THREE_DECIMAL_CURRENCIES: [&str; 5] = ["BHD", "JOD", "KWD", "OMR", "TND"];
/// Stripe's minimum charges, in its minor units.
const MINIMUM_AMOUNTS: [(i64, &str); 9] = [
    (30, "GBP"),
    (
        50,
        "ARS AUD BRL CAD CHF COP EUR IDR ILS INR JPY KRW NZD PHP RUB SGD USD ZAR",
    ),
    (200, "AED MYR PLN RON"),
    (250, "DKK"),
    (300, "NOK SEK"),
    (400, "HKD"),
    (1000, "MXN THB"),
    (1500, "CZK"),
    (17_500, "HUF"),
];

fn count_decimals(currency_code: &str) -> u32 {
    match currency_code {
        code if ZERO_DECIMAL_CURRENCIES.contains(&code) => 0,
        code if THREE_DECIMAL_CURRENCIES.contains(&code) => 3,
        _ => 2,
    }
}

/// Never rounds.
pub fn to_stripe_amount(price: Price, currency: Currency) -> Result<i64> {
    let format_error = || format!("Stripe cannot charge exactly {price} {}", currency.code());
    let decimal_count = count_decimals(currency.code());
    let amount = price
        .in_units_of(decimal_count)
        .with_context(format_error)?;
    ensure!(decimal_count < 3 || amount % 10 == 0, format_error());
    Ok(amount)
}

pub fn from_stripe_amount(amount: i64, currency: Currency) -> Price {
    let price = Price::from_units_of(count_decimals(currency.code()), amount);
    price.in_currency(currency).unwrap_or(price)
}

pub fn list_price_limits() -> PriceLimits {
    let mut limits = PriceLimits::new();
    for (amount, codes) in MINIMUM_AMOUNTS {
        for code in codes.split(' ') {
            let minimum = Price::from_units_of(count_decimals(code), amount);
            limits.entry(code.into()).or_default().minimum = Some(minimum);
        }
    }
    let increments = THREE_DECIMAL_CURRENCIES.map(|code| (code, 10));
    for (code, amount) in increments.into_iter().chain([("MGA", 1)]) {
        let increment = Price::from_units_of(count_decimals(code), amount);
        limits.entry(code.into()).or_default().increment = Some(increment);
    }
    limits
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn amounts_use_stripes_minor_units() {
        for (price, code, expected) in [
            ("19.90", "EUR", Some(1990)),
            ("500", "JPY", Some(500)),
            ("500", "ISK", Some(50_000)),
            ("500", "UGX", Some(50_000)),
            ("500.00", "MGA", Some(500)),
            ("500.50", "MGA", None),
            ("1.250", "KWD", Some(1250)),
            ("1.255", "KWD", None),
        ] {
            let amount = from_value(json!(price)).unwrap();
            let currency = from_value(json!(code)).unwrap();
            assert_eq!(
                to_stripe_amount(amount, currency).ok(),
                expected,
                "{price} {code}"
            );
            if let Some(stripe_amount) = expected {
                assert_eq!(
                    from_stripe_amount(stripe_amount, currency).to_string(),
                    price
                );
            }
        }
    }
}
