//! The table of payment entries, and the orders that only a provider's payment proves.

mod entries;
mod lost_orders;

pub(super) use entries::PaymentWrites;
pub use lost_orders::{LostOrder, RecordLostOrder, RestoreLostOrders};
