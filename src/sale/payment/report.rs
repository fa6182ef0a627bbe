//! What a checkout reports of one payment, and what it is told to do next.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::PaymentState;
use super::entries::parse_retained_quantity;
use crate::sale::{Buyer, Currency, OrderId, Price, Refusal, SaleId, Time, check_text};

const MAX_ID_CHARS: usize = 255;
const MAX_DETAIL_CHARS: usize = 1000;
const MAX_REFUND_COUNT: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProviderStatus {
    /// The amount is held, and can be captured or voided.
    Authorized,
    Captured,
    Voided,
}

/// A payment as its provider has it. Reports may repeat, and arrive in any order.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PaymentReport {
    pub order: OrderId,
    /// Such as `stripe`.
    pub provider: String,
    /// The payment's id at the provider. It must not name a person, since erasure keeps it.
    pub reference: String,
    pub status: ProviderStatus,
    pub currency: Currency,
    pub authorized_amount: Price,
    pub captured_amount: Price,
    /// Set if the provider has refused the capture, and still holds the amount.
    pub capture_error: Option<String>,
    #[serde(default)]
    pub refunds: Vec<RefundReport>,
    pub refund_error: Option<RefundError>,
    pub dispute: Option<DisputeReport>,
    /// Lets `sale recover` write the order back if the ledger has lost it.
    pub snapshot: Option<OrderSnapshot>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RefundReport {
    /// The refund's id at the provider.
    pub id: String,
    /// The `request` of the action that it executes. Null for a refund made at the provider.
    pub request: Option<String>,
    pub amount: Price,
    /// `pending`, `succeeded` or `failed`.
    pub state: PaymentState,
    pub at: Time,
    pub detail: Option<String>,
}

/// The provider's refusal of a refund action.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RefundError {
    pub request: String,
    pub amount: Price,
    pub detail: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DisputeReport {
    pub amount: Price,
    /// `open`, `won` or `lost`.
    pub state: PaymentState,
    pub detail: Option<String>,
}

/// The order as it was when the payment began. Payments of version 0.2.0 have only `sku`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OrderSnapshot {
    pub sku: String,
    pub sale: Option<SaleId>,
    pub buyer: Option<Buyer>,
    pub unit_price: Option<Price>,
}

/// The checkout's next call to the provider. It reports the payment again afterwards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum PaymentAction {
    None,
    /// The authorization cannot be decided until the ledger has been reconciled or recovered.
    Wait,
    Capture {
        amount: Price,
    },
    Void,
    /// `request` is unique within the payment: derive the idempotency key from it.
    Refund {
        request: String,
        amount: Price,
    },
}

impl PaymentReport {
    /// Checks every bound, and pads the amounts to the currency's decimals.
    pub fn normalize(mut self) -> Result<Self, Refusal> {
        check_text("provider", &self.provider, MAX_ID_CHARS)?;
        check_text("reference", &self.reference, MAX_ID_CHARS)?;
        if self.refunds.len() > MAX_REFUND_COUNT {
            return Err(Refusal::invalid(format!(
                "refunds: at most {MAX_REFUND_COUNT} are accepted"
            )));
        }
        let mut amounts = vec![&mut self.authorized_amount, &mut self.captured_amount];
        let mut details = Vec::from_iter(&self.capture_error);
        for refund in &mut self.refunds {
            check_text("refunds.id", &refund.id, MAX_ID_CHARS)?;
            require_state("refunds.state", refund.state, PaymentState::OF_REFUNDS)?;
            amounts.push(&mut refund.amount);
            details.extend(&refund.detail);
            details.extend(&refund.request);
        }
        if let Some(error) = &mut self.refund_error {
            amounts.push(&mut error.amount);
            details.push(&error.detail);
        }
        if let Some(dispute) = &mut self.dispute {
            require_state("dispute.state", dispute.state, PaymentState::OF_DISPUTES)?;
            amounts.push(&mut dispute.amount);
            details.extend(&dispute.detail);
        }
        if let Some(snapshot) = &mut self.snapshot {
            amounts.extend(&mut snapshot.unit_price);
            details.push(&snapshot.sku);
        }
        for detail in details {
            check_text("detail", detail, MAX_DETAIL_CHARS)?;
        }
        for amount in amounts {
            *amount = amount
                .in_currency(self.currency)
                .map_err(|error| Refusal::invalid(format!("amount: {error}")))?;
        }
        Ok(self)
    }

    /// The captured amount less the refunds that have not failed, in minor units.
    pub fn get_net_amount(&self) -> i64 {
        let refunds = self.refunds.iter();
        let refunded_amount: i64 = refunds
            .filter(|refund| refund.state != PaymentState::Failed)
            .map(|refund| refund.amount.minor_units())
            .sum();
        self.captured_amount.minor_units() - refunded_amount
    }

    /// The lowest quantity, above 0, to which one of its refunds lowered the order.
    pub(super) fn get_retained_quantity(&self) -> Option<u16> {
        let requests = self
            .refunds
            .iter()
            .filter_map(|refund| refund.request.as_deref());
        requests
            .filter_map(parse_retained_quantity)
            .filter(|quantity| *quantity > 0)
            .min()
    }

    /// True on the path of a successful payment, where the report cannot cancel or lower a paid order.
    pub fn is_routine(&self) -> bool {
        self.status != ProviderStatus::Voided
            && self.capture_error.is_none()
            && self.refunds.is_empty()
            && self.refund_error.is_none()
            && self.dispute.is_none()
    }
}

fn require_state(
    field: &str,
    state: PaymentState,
    allowed_states: [PaymentState; 3],
) -> Result<(), Refusal> {
    if allowed_states.contains(&state) {
        return Ok(());
    }
    let names = allowed_states.map(<&str>::from).join(", ");
    Err(Refusal::invalid(format!("{field}: must be one of {names}")))
}
