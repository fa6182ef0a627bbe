//! An order's payment entries, and the work that they leave for a checkout.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::sale::{
    Claim, ClaimState, Currency, DeadlineStop, MoneyStatus, Order, OrderId, OrderPayments,
    PaymentAction, PaymentEntry, PaymentKind, PaymentState, Price, Reason, Record, Time,
};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Payment {
    pub order: OrderId,
    pub kind: PaymentKind,
    /// The payment's id. Null if it was a shop's free text, and the buyer has been erased.
    pub reference: Option<String>,
    pub amount: Price,
    pub state: PaymentState,
    pub at: Time,
    /// Null if the entry rests only on a shop's `confirm`, `cancel` or `change`.
    pub provider: Option<String>,
    /// For a refund, its own id at the provider.
    pub provider_id: Option<String>,
    /// Why it failed, or why it is disputed.
    pub detail: Option<String>,
}

impl Payment {
    pub fn from_entry(entry: &PaymentEntry, order: OrderId, currency: Currency) -> Self {
        Self {
            order,
            kind: entry.kind,
            reference: entry.get_visible_reference().map(Into::into),
            amount: Price::from_minor_units(entry.amount, currency),
            state: entry.state,
            at: entry.at,
            provider: entry.provider.clone(),
            provider_id: entry.provider_id.clone(),
            detail: entry.detail.clone(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct OrderDetail {
    #[serde(flatten)]
    pub order: Order,
    /// Why it was cancelled.
    pub reason: Option<Reason>,
    /// Set while `pay_by` keeps moving.
    pub deadline_stopped_by: Option<DeadlineStop>,
    /// It is paid by an authorization that has yet to be captured, and can still fail.
    pub capture_pending: bool,
    pub money: Option<MoneyStatus>,
    /// Oldest first.
    pub payments: Vec<Payment>,
}

impl OrderDetail {
    /// `None` for a claim that has not won.
    pub fn from_claim(claim: Claim, payments: &OrderPayments, record: &Record) -> Option<Self> {
        let id = claim.order_id();
        let to_payment = |entry| Payment::from_entry(entry, id, record.sale.currency);
        let shop_reason = (claim.state == ClaimState::Cancelled)
            .then(|| Reason::of_shops_cancellation(claim.paid_at.is_some()));
        Some(Self {
            reason: claim.reason.or(shop_reason),
            deadline_stopped_by: DeadlineStop::find(&claim, record),
            capture_pending: claim.awaits_capture(),
            money: record.get_money_status(&claim, payments),
            payments: payments.entries.iter().map(to_payment).collect(),
            order: Order::of(claim, record)?,
        })
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PaymentOutcome {
    pub action: PaymentAction,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PaymentSearch {
    /// Up to 1,000 ids at the provider.
    pub references: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PaymentList {
    pub payments: Vec<Payment>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PaymentLease {
    pub provider: String,
    /// 1 to 1,000.
    pub limit: usize,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct DuePayment {
    pub order: OrderId,
    pub reference: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct DuePayments {
    pub payments: Vec<DuePayment>,
}
