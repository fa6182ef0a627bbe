//! Request and response types that the admin API shares with the storefront and the CLI.

mod buyer;
mod checkout;
mod import;
mod incident;
mod notification;
mod payment;

pub use buyer::BuyerIdList;
pub use checkout::{
    CheckoutHeartbeat, CheckoutList, CheckoutSelector, CheckoutStatus, DaemonInfo, HeartbeatReply,
    MailStatus, Reconciliation,
};
pub use import::{BuyerSheet, ItemSheet, ItemSummary, SheetItem};
pub use incident::{Incident, IncidentId, IncidentPage, PaymentRefusal};
pub use notification::{
    Contact, Notification, NotificationBatch, NotificationExchange, NotificationId,
    NotificationOutcome, NotificationResult,
};
pub use payment::{
    DuePayment, DuePayments, OrderDetail, Payment, PaymentLease, PaymentList, PaymentOutcome,
    PaymentSearch,
};
