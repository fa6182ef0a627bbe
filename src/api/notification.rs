//! The mail queue, as a storefront leases it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::sale::{Buyer, MoneyStatus, NotificationKind, Order, OrderId, Reason, SaleId, Time};

/// Stored in both stores: where and in which language to mail a buyer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Contact {
    /// As the buyer proved it.
    pub address: String,
    pub lang: String,
    /// An IANA time zone, or empty.
    pub zone: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NotificationId {
    /// The id that the claim has, or would have, as an order.
    pub order: OrderId,
    pub kind: NotificationKind,
    pub queued_at: Time,
}

/// A message that was true when it was leased.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Notification {
    pub id: NotificationId,
    pub sale: SaleId,
    pub buyer: Buyer,
    /// Null if the buyer did not sign in at a storefront.
    pub contact: Option<Contact>,
    pub sku: String,
    pub quantity: u16,
    pub reason: Option<Reason>,
    /// Its `pay_by` is the deadline that holds once this message is sent.
    pub order: Option<Order>,
    pub money: Option<MoneyStatus>,
    /// Distinguishes the messages about successive failures.
    pub failed_refund_count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum NotificationOutcome {
    /// It is still being sent: renew the lease.
    Sending,
    /// The mail server accepted it, or the buyer has no address.
    Sent,
    /// The mail server rejected the recipient for good.
    Rejected,
    /// This message failed for now. It is retried with a growing delay.
    Failed,
    /// It was not sent for a reason that affects all messages. It keeps its position in the queue.
    Released,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NotificationResult {
    pub id: NotificationId,
    pub outcome: NotificationOutcome,
}

/// Reports on leased notifications, and leases more. A lease lasts ten seconds.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NotificationExchange {
    /// Up to 1,000.
    #[serde(default)]
    pub results: Vec<NotificationResult>,
    /// How many to lease: 0 to 1,000.
    pub limit: usize,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct NotificationBatch {
    /// The most urgent first.
    pub notifications: Vec<Notification>,
    /// False if nothing was due.
    pub may_have_more: bool,
}
