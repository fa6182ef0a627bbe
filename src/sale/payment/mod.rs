//! Guarantee 9: every payment ends in a paid order, a void, a refund, or an open incident.
//!
//! A checkout reports what its provider says of a payment. The rules merge that into the order's
//! entries, change the order, and answer with the checkout's next call to the provider.

mod entries;
mod incidents;
mod price_limits;
mod report;
mod restore;
mod rules;
#[cfg(test)]
mod tests;

pub use entries::{OrderPayments, PaymentEntry, PaymentKind, PaymentState, hash_reference};
pub use price_limits::{PriceLimit, PriceLimits};
pub use report::{
    DisputeReport, OrderSnapshot, PaymentAction, PaymentReport, ProviderStatus, RefundError,
    RefundReport,
};
pub use restore::RestorePlan;
