//! The fake account's Checkout Sessions.

use serde_json::{Value, json};

use super::{Account, ApiCall, ApiResult, Card, reject_request, reject_unknown_id};

const MINIMUM_AMOUNT: i64 = 50;

#[derive(Clone)]
pub(super) struct Session {
    status: &'static str,
    payment: Option<String>,
    create_call: ApiCall,
}

impl Session {
    fn get_total(&self) -> i64 {
        let get_factor = |name| self.create_call.parse_number(name).unwrap_or(0);
        get_factor("line_items[0][price_data][unit_amount]") * get_factor("line_items[0][quantity]")
    }
}

impl Account {
    pub(super) fn create_session(&mut self, call: &ApiCall) -> ApiResult {
        let session = Session {
            status: "open",
            payment: None,
            create_call: call.clone(),
        };
        if session.get_total() < MINIMUM_AMOUNT {
            return Err(reject_request("The total is below the minimum amount."));
        }
        let id = self.generate_id("cs_test");
        self.sessions.insert(id.clone(), session);
        self.find_session(&id).ok_or_else(reject_unknown_id)
    }

    pub fn find_session(&self, id: &str) -> Option<Value> {
        let session = self.sessions.get(id)?;
        let call = &session.create_call;
        Some(json!({
            "id": id,
            "object": "checkout.session",
            "status": session.status,
            "payment_status": "unpaid",
            "url": (session.status == "open").then(|| format!("{}/pay/{id}", self.url)),
            "payment_intent": session.payment,
            "metadata": call.map("metadata"),
            "amount_total": session.get_total(),
            "currency": call.param("line_items[0][price_data][currency]"),
            "description": call.param("payment_intent_data[description]"),
            "customer_email": call.params.get("customer_email"),
            "locale": call.param("locale"),
            "cancel_url": call.param("cancel_url"),
        }))
    }

    pub(super) fn expire_session(&mut self, id: &str) -> ApiResult {
        let session = self.sessions.get_mut(id).ok_or_else(reject_unknown_id)?;
        if session.status != "open" {
            return Err(reject_request("Only an open session can be expired."));
        }
        session.status = "expired";
        self.find_session(id).ok_or_else(reject_unknown_id)
    }

    /// What a buyer does on the payment page. Returns the success URL, unless the session is closed.
    pub fn complete_session(&mut self, id: &str, card: Card) -> Option<String> {
        let mut session = self
            .sessions
            .get(id)
            .filter(|session| session.status == "open")?
            .clone();
        let call = &session.create_call;
        let currency = call.param("line_items[0][price_data][currency]");
        let metadata = call.map("payment_intent_data[metadata]");
        let payment = self.authorize_payment(session.get_total(), currency, metadata, card);
        if call.param("payment_intent_data[capture_method]") != "manual" {
            self.capture_payment(&payment.id, None).ok()?;
        }
        let success_url = call
            .param("success_url")
            .replace("{CHECKOUT_SESSION_ID}", id);
        session.status = "complete";
        session.payment = Some(payment.id);
        self.sessions.insert(id.into(), session);
        self.emit_event("checkout.session.completed", self.find_session(id)?);
        Some(success_url)
    }
}
