//! A Stripe account in memory, as Stripe's documentation describes it: routing, idempotency keys,
//! lists and events.

mod payments;
mod sessions;
mod wire;

pub use payments::{Card, Payment};
pub use wire::{ApiAnswer, ApiCall, signed_event};

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use sessions::Session;

/// The maps are by id, which sorts the newest last.
#[derive(Default)]
pub struct Account {
    /// The origin of its payment pages.
    url: String,
    /// The URLs of its webhooks.
    pub webhooks: Vec<String>,
    /// Makes the webhooks event destinations, whose events carry only an id.
    pub sends_thin_events: bool,
    sessions: BTreeMap<String, Session>,
    pub payments: BTreeMap<String, Payment>,
    pub refunds: BTreeMap<String, Value>,
    disputes: BTreeMap<String, Value>,
    /// Each idempotency key's parameters and first response.
    pub keys: HashMap<String, (BTreeMap<String, String>, ApiAnswer)>,
    /// For the caller to deliver.
    pub events: Vec<Value>,
    object_count: u64,
}

type ApiResult<T = Value> = Result<T, ApiAnswer>;

fn reject_request(message: &str) -> ApiAnswer {
    ApiAnswer::error(400, "invalid_request_error", message)
}

fn reject_unknown_id() -> ApiAnswer {
    ApiAnswer::error(404, "invalid_request_error", "No such object.")
}

/// `objects` has the oldest first.
fn render_list(call: &ApiCall, objects: impl DoubleEndedIterator<Item = Value>) -> Value {
    let cursor = call.param("starting_after");
    let matches_filter = |object: &Value| {
        let has_value = |name| call.param(name).is_empty() || object[name] == call.param(name);
        has_value("status")
            && has_value("payment_intent")
            && object["created"].as_i64() >= call.parse_number("created[gte]")
            && (cursor.is_empty() || object["id"].as_str() < Some(cursor))
    };
    let mut matches = objects.rev().filter(matches_filter);
    let limit = call.parse_number("limit").unwrap_or(10) as usize;
    let page: Vec<_> = matches.by_ref().take(limit).collect();
    json!({"object": "list", "data": page, "has_more": matches.next().is_some()})
}

impl Account {
    pub fn new(url: &str) -> Self {
        Self {
            url: url.into(),
            ..Self::default()
        }
    }

    fn generate_id(&mut self, prefix: &str) -> String {
        self.object_count += 1;
        format!(
            "{prefix}_{:08}{:x}",
            self.object_count,
            rand::random::<u64>()
        )
    }

    fn emit_event(&mut self, event_type: &str, object: Value) {
        let id = self.generate_id("evt");
        self.events.push(match self.sends_thin_events {
            true => json!({
                "id": id,
                "object": "v2.core.event",
                "type": format!("v1.{event_type}"),
                "related_object": {"id": object["id"], "type": object["object"]},
            }),
            false => {
                json!({"id": id, "object": "event", "type": event_type, "data": {"object": object}})
            }
        });
    }

    pub fn handle_call(&mut self, call: &ApiCall) -> ApiAnswer {
        if !call.key.starts_with("sk_test_") && !call.key.starts_with("sk_live_") {
            return ApiAnswer::error(401, "invalid_request_error", "Invalid API Key provided.");
        }
        match call
            .idempotency_key
            .as_ref()
            .and_then(|key| self.keys.get(key))
        {
            Some((params, response)) if *params == call.params => {
                return ApiAnswer {
                    is_replay: true,
                    ..response.clone()
                };
            }
            Some(_) => {
                return ApiAnswer::error(
                    400,
                    "idempotency_error",
                    "That key was used with other parameters.",
                );
            }
            None => {}
        }
        let response = match self.route_call(call) {
            Ok(body) => ApiAnswer {
                status: 200,
                body,
                is_replay: false,
            },
            Err(response) => return response,
        };
        if let Some(key) = &call.idempotency_key {
            self.keys
                .insert(key.clone(), (call.params.clone(), response.clone()));
        }
        response
    }

    fn list_webhooks(&self, are_thin: bool) -> Value {
        let render_webhook = |url| match are_thin {
            true => json!({
                "webhook_endpoint": {"url": url},
                "status": "enabled",
                "enabled_events": ["v1.checkout.session.completed", "v1.payment_intent.canceled", "v1.charge.refunded"],
            }),
            false => json!({"url": url, "status": "enabled", "enabled_events": ["*"]}),
        };
        let urls = self
            .webhooks
            .iter()
            .filter(|_| are_thin == self.sends_thin_events);
        json!({"data": Vec::from_iter(urls.map(render_webhook))})
    }

    fn route_call(&mut self, call: &ApiCall) -> ApiResult {
        let segments: Vec<_> = call.path.split('/').skip(2).collect();
        let expands_charge = call.param("expand[]").ends_with("latest_charge");
        let render_payment = |payment: &Payment| payment.render_intent(expands_charge);
        Ok(match (&*call.method, &segments[..]) {
            ("POST", ["checkout", "sessions"]) => self.create_session(call)?,
            ("GET", ["checkout", "sessions"]) => render_list(
                call,
                self.sessions.keys().filter_map(|id| self.find_session(id)),
            ),
            ("GET", ["checkout", "sessions", id]) => {
                self.find_session(id).ok_or_else(reject_unknown_id)?
            }
            ("POST", ["checkout", "sessions", id, "expire"]) => self.expire_session(id)?,
            ("POST", ["payment_intents"]) => {
                let amount = call.parse_number("amount").unwrap_or(0);
                render_payment(&self.authorize_payment(
                    amount,
                    call.param("currency"),
                    json!({}),
                    Card::Good,
                ))
            }
            ("GET", ["payment_intents"]) => {
                render_list(call, self.payments.values().map(render_payment))
            }
            ("GET", ["payment_intents", id]) => render_payment(self.get_payment(id)?),
            ("POST", ["payment_intents", id, "capture"]) => {
                render_payment(&self.capture_payment(id, call.parse_number("amount_to_capture"))?)
            }
            ("POST", ["payment_intents", id, "cancel"]) => render_payment(&self.void_payment(id)?),
            ("GET", ["charges", id]) => {
                self.get_payment(&id.replace("ch_", "pi_"))?.render_charge()
            }
            ("POST", ["refunds"]) => self.create_refund(
                call.param("payment_intent"),
                call.parse_number("amount"),
                call.map("metadata"),
            )?,
            ("GET", ["refunds"]) => render_list(call, self.refunds.values().cloned()),
            ("GET", ["refunds", id]) => self
                .refunds
                .get(*id)
                .cloned()
                .ok_or_else(reject_unknown_id)?,
            ("GET", ["disputes"]) => render_list(call, self.disputes.values().cloned()),
            ("GET", ["disputes", id]) => self
                .disputes
                .get(*id)
                .cloned()
                .ok_or_else(reject_unknown_id)?,
            ("GET", ["webhook_endpoints"]) => self.list_webhooks(false),
            ("GET", ["core", "event_destinations"]) => self.list_webhooks(true),
            _ => return Err(reject_unknown_id()),
        })
    }
}
