//! Everything Redis. The gate admits or refuses claims; it is a copy that the worker can rebuild.

mod account;
mod admission;
mod batcher;
mod buyers;
mod client;
mod contract;
mod custody;
mod demand;
mod entry;
mod fleet;

mod evidence;
mod format;
mod health;
mod keys;

mod presence;
mod proof;
mod publish;
mod read_receipts;
mod script;
mod sign_outs;
mod stream;
mod survey;
#[cfg(test)]
mod tests;
pub mod timing;
mod view;

pub use crate::link::error::GateError;
pub use account::{Account, HeldOrder, Holding};
pub use admission::{Admission, Bought, ClaimRequest, Permit, PermitRequest, PermitRoute};
pub use batcher::Target;
pub use buyers::LoggedOutcome;
pub use client::Gate;
pub use contract::{Access, Availability, Phase, Standing};
pub use custody::LeaseState;
pub use evidence::Scan;
pub use fleet::Announcement;
pub use format::holder_mark;
pub use health::ServerReport;
pub use proof::ProofPart;
pub use sign_outs::SignOutCursor;
pub use stream::{Batch, Receipt};
pub use survey::{Inspection, ItemUnits, Survey};
pub use view::{ChangeMark, ItemReading, Sighting, ViewMark};
