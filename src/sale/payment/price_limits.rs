//! The prices that a checkout's provider can charge.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::sale::{Price, Sale};

/// More items than this are counted, not named.
const MAX_NAMED_ITEMS: usize = 10;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PriceLimit {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minimum: Option<Price>,
    /// Every amount must be a multiple of this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub increment: Option<Price>,
}

/// By ISO 4217 code.
pub type PriceLimits = BTreeMap<String, PriceLimit>;

impl Sale {
    /// One message per limit that some price violates. A free item needs no provider.
    pub fn check_price_limits(&self, limits: &PriceLimits) -> Vec<String> {
        let code = self.currency.code();
        let limit = limits.get(code).copied().unwrap_or_default();
        let pad = |price: Option<Price>| price?.in_currency(self.currency).ok();
        let mut warnings = Vec::new();
        if let Some(minimum) = pad(limit.minimum) {
            let skus = self.list_items(|price| price < minimum.minor_units());
            warnings.extend(skus.map(|skus| {
                format!(
                    "The checkout's minimum charge is {minimum} {code}, so one unit of {skus} \
                     cannot be paid. Raise the price, or make it 0."
                )
            }));
        }
        if let Some(increment) = pad(limit.increment) {
            let step = increment.minor_units().max(1);
            let skus = self.list_items(|price| price % step != 0);
            warnings.extend(skus.map(|skus| {
                format!(
                    "The checkout charges only multiples of {increment} {code}, so {skus} \
                     cannot be paid. Round the price."
                )
            }));
        }
        warnings
    }

    fn list_items(&self, is_refused: impl Fn(i64) -> bool) -> Option<String> {
        let refused_items: Vec<_> = self
            .items
            .iter()
            .filter(|item| item.price.minor_units() > 0 && is_refused(item.price.minor_units()))
            .collect();
        let mut names: Vec<_> = refused_items
            .iter()
            .take(MAX_NAMED_ITEMS)
            .map(|item| format!("{} ({})", item.sku, item.price))
            .collect();
        if refused_items.len() > MAX_NAMED_ITEMS {
            names.push(format!("{} more", refused_items.len() - MAX_NAMED_ITEMS));
        }
        (!names.is_empty()).then(|| names.join(", "))
    }
}
