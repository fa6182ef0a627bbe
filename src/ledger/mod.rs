//! Everything Postgres. The ledger decides and remembers, by the rules of `sale`.

mod audit;
mod buyers;
mod catch_up;
mod change;
mod checkouts;
mod claim_rows;
mod connection;
mod definition_cache;
mod deliveries;
mod demand;
mod draws;
mod edit;
mod endpoints;
mod erasure;
mod error;
mod events;
mod heartbeat;
mod histories;
mod history;
mod incidents;
mod keys;
mod lines;
mod lists;
mod locked_sale;
mod notifications;
mod orders;
mod param;
mod payments;
mod plans;
mod pruning;
mod reads;
mod recover;
mod sale_rows;
mod schema;
mod settle;
mod sign_outs;
mod summaries;
mod tick;
mod url;
mod waiting;

pub use audit::{Recount, UnitCount};
pub use buyers::Part;
pub use catch_up::Delta;
pub use change::{Committed, Operation};
pub use connection::Ledger;
pub use deliveries::{Attempt, EndpointHold, Recipient, Replay};
pub use draws::{DrawStep, Finding, PROOF_PART_BYTES};
pub use edit::{Abort, Create, Creation, Delete, Edit, GateIdle, Precondition};
pub use endpoints::{Added, DEFAULT_ENDPOINT, Destination, MAX_ENDPOINTS, Webhook, WebhookBacklog};
pub use erasure::{Anonymise, Erase};
pub use error::LedgerError;
pub use events::{Delivery, EventFilter, EventPage, EventQuery, StoredEvent};
pub use heartbeat::Pulse;
pub use history::{HistoryEntry, Recorded};
pub use keys::{Key, MAX_KEYS, Role};
pub use lists::{RevokeDomainClaims, SetListed};
pub use locked_sale::Changed;
pub use notifications::NotificationStep;
pub use orders::{AskedChange, ChangeOrders, ChangedOrder};
pub use payments::{LostOrder, RecordLostOrder, RestoreLostOrders};
pub use reads::{ClaimFilter, Troubles};
pub use recover::{Forgotten, Halt, RecoveryStep};
pub use schema::Schema;
pub use settle::Settled;
pub use summaries::Summary;
pub use tick::Tick;

/// Rows that one step of a change handles, so that the sale's lock is soon free again.
pub const CHUNK: usize = 4096;
/// The same for expiry, draws and aborts. Other sales' buyers wait behind each of these in the worker and in Redis.
const BACKGROUND_CHUNK: usize = 1024;

macro_rules! sql {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/sql/", $name, ".sql"))
    };
}
use sql;
