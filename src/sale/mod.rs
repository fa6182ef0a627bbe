//! The vocabulary as types, validation, and the rules for who gets which unit. No I/O.

mod address;
mod allocation;
mod beacon;
mod changes;
mod claim;
mod deadline;
mod definition;
mod draw;
mod erasure;
mod event;
mod flow;
mod history;
mod ids;
mod incident;
mod lifecycle;
mod lists;
mod look;
mod notification;
mod order;
mod order_rules;
mod payment;
mod price;
mod proof;
#[cfg(test)]
mod properties;
mod record;
mod recovery;
mod refusal;
mod replay;
mod report;
mod service;
mod sketch;
mod standby;
mod stock;
mod stored;
#[cfg(test)]
pub(crate) mod testing;
mod time;
mod validation;
mod witness;

pub(crate) use address::normalize_domain;
pub(crate) use beacon::{BEACON_SCHEME, BeaconRound, Chain, QUICKNET_HASH};
pub(crate) use changes::{Author, Difference, Outline};
pub(crate) use claim::{Claim, ClaimState, PendingStep, Reason};
pub(crate) use deadline::CheckoutHealth;
pub(crate) use definition::{Captcha, EarlyAccess, Item, PayWithin, Sale};
pub(crate) use draw::{Delay, DrawPhase, DrawTask, Lot, PublicDraw, Ticket};
pub(crate) use event::{ClaimAtEvent, Event, EventData, EventType, Previous};
pub(crate) use flow::{
    Admitted, Cursor, Entry, EntryBody, Head, Listing, Publication, SetAside, Withdrawal,
};
pub(crate) use history::{History, MAX_NUMBER, PastClaim};
pub(crate) use ids::{ClaimId, LANES, OrderId, Position, SaleId, SessionMark};
pub(crate) use incident::{IncidentKind, NewIncident};
pub(crate) use lists::{List, ListChange, count_distinct_entries};
pub(crate) use look::{Brand, ItemLook, Link, Translation, language_tag, match_language};
pub(crate) use notification::{MoneyStatus, NotificationDecision, NotificationKind};
pub(crate) use order::{ClaimDetail, ClaimStatus, DeadlineStop, Order, OrderState};
pub(crate) use order_rules::{Cancellation, Exchange, Extension, OrderChange};
pub(crate) use payment::{
    DisputeReport, OrderPayments, OrderSnapshot, PaymentAction, PaymentEntry, PaymentKind,
    PaymentReport, PaymentState, PriceLimit, PriceLimits, ProviderStatus, RefundError,
    RefundReport, RestorePlan, hash_reference,
};
pub(crate) use price::{Currency, Price};
pub(crate) use proof::{Entrant, Proof, beacon_checks, entries_digest};
pub(crate) use record::{AbortProgress, Progress, Record, SaleState};
pub(crate) use recovery::{HALT_REASON, LOST_PAYMENT_HALT_REASON, PublishedRow, Remembered};
pub(crate) use refusal::Code;
pub(crate) use replay::{DrawEntry, Outcome, Replay, replay};
pub(crate) use report::{ItemPast, Report, Reporter};
pub(crate) use service::Service;
pub(crate) use sketch::{Mark, REGISTERS, Refused, Sketch};
pub(crate) use standby::{Line, Standby, WaitlistGap, count_claims_ahead};
pub(crate) use stock::Stock;
pub(crate) use stored::read_stored;
pub(crate) use validation::{
    MAX_CODE_CHARS, MAX_ITEMS, check_item, check_text, from_json, to_single_line,
};
pub(crate) use witness::{
    CatchUp, Goal, LedgerIdentity, Memory, Removal, Start, Testimony, Trace, Witness,
};

pub use draw::Seed;
pub use ids::{Buyer, Lane};
pub use refusal::Refusal;
pub use time::Time;

/// Describes a type with hand-written serde code to OpenAPI.
macro_rules! json_schema {
    ($type:ty, $schema:tt) => {
        impl utoipa::ToSchema for $type {}
        impl utoipa::PartialSchema for $type {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                serde_json::from_value(serde_json::json!($schema)).expect("a valid schema")
            }
        }
    };
}
pub(crate) use json_schema;
