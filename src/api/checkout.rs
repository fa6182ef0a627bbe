//! The heartbeat by which a checkout says that it can take payments.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::sale::{OrderId, PriceLimits, Time};

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckoutHeartbeat {
    /// The `checkout_url` of the sales whose deadlines depend on this checkout.
    pub checkout_url: String,
    /// Whether a winner can pay now.
    pub ok: bool,
    /// Why not. Operators see it.
    pub detail: Option<String>,
    /// The checkout counts as down after this long without an `ok`: 2 to 600, by default 8.
    pub timeout_seconds: Option<u16>,
    /// Set by a checkout that reports its payments and reconciles them.
    pub provider: Option<String>,
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, crate::sale::PriceLimit>)]
    pub price_limits: PriceLimits,
    pub reconciliation: Option<Reconciliation>,
    /// Set by a checkout that sends the queued notifications.
    pub mail: Option<MailStatus>,
    /// Lists the sender in `GET /v1/status`.
    pub daemon: Option<DaemonInfo>,
}

/// A finished comparison of the provider's payments with the ledger.
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Reconciliation {
    pub ledger_instance: String,
    pub started_at: Time,
    /// One order of each sale that answered a report with 503. Those sales do not count as reconciled.
    #[serde(default)]
    pub deferred_orders: Vec<OrderId>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MailStatus {
    /// False for no mail about draws and waiting lists.
    pub includes_claims: bool,
    /// Why no mail can be sent.
    pub error: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DaemonInfo {
    pub host: String,
    pub listen: String,
    pub version: String,
    pub started_at: Time,
}

impl DaemonInfo {
    pub fn for_this_process(listen: SocketAddr) -> Self {
        let host = nix::unistd::gethostname().unwrap_or_default();
        Self {
            host: host.to_string_lossy().into(),
            listen: listen.to_string(),
            version: env!("CARGO_PKG_VERSION").into(),
            started_at: Time::now(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct HeartbeatReply {
    /// Changes whenever the ledger may have been restored.
    pub ledger_instance: String,
    pub ledger_created_at: Time,
    /// The start of the last finished reconciliation that this ledger knows of.
    pub reconciled_at: Option<Time>,
    /// Some sender of this heartbeat has just reported a failure.
    pub has_recent_failure: bool,
    pub has_unpaid_orders: bool,
    /// `POST /v1/payments/lease` has work.
    pub has_due_payments: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct CheckoutSelector {
    pub checkout_url: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct CheckoutStatus {
    pub checkout_url: String,
    pub ok: bool,
    /// Why it is down.
    pub detail: Option<String>,
    pub mail_error: Option<String>,
    pub seen_at: Time,
    /// The sales that point at it, and have not ended or still have unpaid orders.
    pub sale_count: i64,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct CheckoutList {
    pub checkouts: Vec<CheckoutStatus>,
}
