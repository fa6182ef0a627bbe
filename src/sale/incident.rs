//! Conditions that need an operator.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};
use utoipa::ToSchema;

use super::{OrderId, SaleId};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, EnumString, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum IncidentKind {
    /// The provider refused a refund, or the refund failed later.
    RefundFailed,
    Dispute,
    /// The provider has a charge for an order that the ledger lacks.
    ChargeWithoutOrder,
    /// The provider holds money that pays no order, and no refund was requested.
    UnmatchedPayment,
    /// The provider refused to take the payment of an order.
    PaymentRefused,
    /// A price is outside the limits of the sale's checkout.
    PriceRefused,
    /// The mail of a winner who does not know of the win was rejected.
    MailUndeliverable,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NewIncident {
    pub kind: IncidentKind,
    pub sale: Option<SaleId>,
    pub order: Option<OrderId>,
    pub reference: Option<String>,
    /// Names no buyer, so that it can outlive an erasure.
    pub detail: String,
}

impl NewIncident {
    /// The deduplication key: one incident exists per kind and subject.
    pub fn get_subject(&self) -> String {
        let is_per_sale = matches!(
            self.kind,
            IncidentKind::PaymentRefused | IncidentKind::PriceRefused
        );
        let sale = self.sale.as_ref().map(ToString::to_string);
        let order = self.order.map(|order| order.to_string());
        let fallback = if is_per_sale { sale } else { order };
        self.reference.clone().or(fallback).unwrap_or_default()
    }
}
