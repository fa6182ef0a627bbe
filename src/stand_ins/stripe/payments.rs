//! The fake account's payments, refunds and disputes.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Account, ApiAnswer, ApiResult, reject_request, reject_unknown_id};
use crate::sale::Time;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Card {
    Good,
    /// It can be authorized, and then not captured.
    FailsCapture,
}

#[derive(Clone, Debug)]
pub struct Payment {
    pub id: String,
    pub status: &'static str,
    pub amount: i64,
    pub received: i64,
    pub refunded: i64,
    pub currency: String,
    pub metadata: Value,
    pub is_disputed: bool,
    created_at: Time,
    card: Card,
}

impl Payment {
    pub(super) fn render_charge(&self) -> Value {
        json!({
            "id": self.id.replace("pi_", "ch_"),
            "object": "charge",
            "payment_intent": self.id,
            "amount_refunded": self.refunded,
            "disputed": self.is_disputed,
        })
    }

    pub(super) fn render_intent(&self, expands_charge: bool) -> Value {
        let charge = self.render_charge();
        json!({
            "id": self.id,
            "object": "payment_intent",
            "status": self.status,
            "created": self.created_at.seconds(),
            "currency": self.currency,
            "amount": self.amount,
            "amount_received": self.received,
            "metadata": self.metadata,
            "latest_charge": if expands_charge { &charge } else { &charge["id"] },
        })
    }
}

impl Account {
    pub(super) fn get_payment(&mut self, id: &str) -> ApiResult<&mut Payment> {
        self.payments.get_mut(id).ok_or_else(reject_unknown_id)
    }

    fn save_payment(&mut self, payment: Payment, event_type: &str) -> Payment {
        self.emit_event(event_type, payment.render_intent(false));
        self.payments.insert(payment.id.clone(), payment.clone());
        payment
    }

    pub(super) fn authorize_payment(
        &mut self,
        amount: i64,
        currency: &str,
        metadata: Value,
        card: Card,
    ) -> Payment {
        let payment = Payment {
            id: self.generate_id("pi"),
            status: "requires_capture",
            amount,
            received: 0,
            refunded: 0,
            currency: currency.into(),
            metadata,
            is_disputed: false,
            created_at: Time::now(),
            card,
        };
        self.save_payment(payment, "payment_intent.amount_capturable_updated")
    }

    fn get_authorized_payment(&mut self, id: &str) -> ApiResult<Payment> {
        let payment = self.get_payment(id)?;
        match payment.status {
            "requires_capture" => Ok(payment.clone()),
            _ => Err(reject_request(
                "The payment's status is not requires_capture.",
            )),
        }
    }

    pub fn capture_payment(&mut self, id: &str, amount: Option<i64>) -> ApiResult<Payment> {
        let mut payment = self.get_authorized_payment(id)?;
        payment.received = amount.unwrap_or(payment.amount);
        if payment.received > payment.amount {
            return Err(reject_request("The amount exceeds the authorization."));
        }
        if payment.card == Card::FailsCapture {
            return Err(ApiAnswer::error(
                402,
                "card_error",
                "The card was declined.",
            ));
        }
        payment.status = "succeeded";
        Ok(self.save_payment(payment, "payment_intent.succeeded"))
    }

    pub fn void_payment(&mut self, id: &str) -> ApiResult<Payment> {
        let mut payment = self.get_authorized_payment(id)?;
        payment.status = "canceled";
        Ok(self.save_payment(payment, "payment_intent.canceled"))
    }

    /// A refund from Stripe's dashboard. Without `amount`, of all that is left.
    pub fn refund_payment(&mut self, id: &str, amount: Option<i64>) -> ApiResult {
        self.create_refund(id, amount, json!({}))
    }

    pub(super) fn create_refund(
        &mut self,
        id: &str,
        amount: Option<i64>,
        metadata: Value,
    ) -> ApiResult {
        let payment = self.get_payment(id)?;
        let refundable_amount = payment.received - payment.refunded;
        let amount = amount.unwrap_or(refundable_amount);
        if payment.is_disputed {
            return Err(reject_request(
                "The charge has been disputed, and cannot be refunded.",
            ));
        }
        if !(1..=refundable_amount).contains(&amount) {
            return Err(reject_request("The amount exceeds what is left to refund."));
        }
        payment.refunded += amount;
        let charge = payment.render_charge();
        self.emit_event("charge.refunded", charge);
        let refund_id = self.generate_id("re");
        let refund = json!({
            "id": refund_id,
            "object": "refund",
            "payment_intent": id,
            "amount": amount,
            "status": "succeeded",
            "created": Time::now().seconds(),
            "metadata": metadata,
        });
        self.refunds.insert(refund_id, refund.clone());
        Ok(refund)
    }

    /// The bank returns the payment's latest refund.
    pub fn fail_refund(&mut self, id: &str) -> ApiResult<()> {
        let refund = self
            .refunds
            .values_mut()
            .rfind(|refund| refund["payment_intent"] == id);
        let refund = refund.ok_or_else(reject_unknown_id)?;
        refund["status"] = "failed".into();
        refund["failure_reason"] = "expired_or_canceled_card".into();
        let refund = refund.clone();
        self.get_payment(id)?.refunded -= refund["amount"].as_i64().unwrap_or(0);
        self.emit_event("refund.failed", refund);
        Ok(())
    }

    /// Opens the payment's dispute, or changes its `status`.
    pub fn dispute_payment(&mut self, id: &str, status: &str) -> ApiResult<()> {
        let payment = self.get_payment(id)?;
        let event_type = if payment.is_disputed {
            "charge.dispute.closed"
        } else {
            "charge.dispute.created"
        };
        payment.is_disputed = true;
        let dispute_id = id.replace("pi_", "du_");
        let dispute = json!({
            "id": dispute_id,
            "object": "dispute",
            "payment_intent": id,
            "amount": payment.received,
            "status": status,
            "reason": "fraudulent",
            "created": Time::now().seconds(),
        });
        self.disputes.insert(dispute_id, dispute.clone());
        self.emit_event(event_type, dispute);
        Ok(())
    }
}
