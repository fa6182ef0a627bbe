//! The stand-in for Stripe, behind a front that fails, hangs and limits, and that sends every event
//! twice and the newest first.

use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use flashsale::http::{self, Handler};
use flashsale::stand_ins::{Account, ApiAnswer, ApiCall, signed_event};
use parking_lot::Mutex;

use super::*;

const LIVE_CALLS_PER_SECOND: usize = 100;
/// A sandbox's limit.
const CALLS_PER_SECOND: usize = 25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// With 500, which its idempotency key then repeats.
    Fails,
    FailsAfterDoingIt,
    LosesReply,
    Hangs,
    HangsAfterDoingIt,
}

pub struct FaultyStripe {
    pub url: String,
    pub account: Mutex<Account>,
    pub calls: Mutex<Vec<(Instant, ApiCall)>>,
    /// Each strikes the next call whose path has this part.
    pub faults: Mutex<Vec<(&'static str, Fault)>>,
    pub is_down: AtomicBool,
    pub hangs: AtomicBool,
    pub refuses_sessions: AtomicBool,
    pub holds_events: AtomicBool,
    pub calls_past_the_limit: AtomicUsize,
    /// Each body and signature.
    pub sent_events: Mutex<Vec<(String, String)>>,
}

impl Handler for FaultyStripe {
    async fn handle(&self, request: http::Request, _: IpAddr) -> http::Reply {
        self.answer(ApiCall::read(request).await.unwrap())
            .await
            .into_reply()
    }
}

impl FaultyStripe {
    pub async fn start(hook: String) -> Arc<Self> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let mut account = Account::new(&url);
        account.webhooks.push(hook);
        let stripe = Arc::new(Self {
            url,
            account: account.into(),
            calls: Mutex::default(),
            faults: Mutex::default(),
            is_down: false.into(),
            hangs: false.into(),
            refuses_sessions: false.into(),
            holds_events: false.into(),
            calls_past_the_limit: 0.into(),
            sent_events: Mutex::default(),
        });
        tokio::spawn(http::serve(
            listener,
            stripe.clone(),
            1024,
            Default::default(),
        ));
        tokio::spawn(stripe.clone().deliver_for_ever());
        stripe
    }

    fn is_past_the_limit(&self, call: &ApiCall) -> bool {
        let mut calls = self.calls.lock();
        calls.push((Instant::now(), call.clone()));
        // Over two seconds, as a bucket would, since this machine can stall for a moment.
        let recent = calls
            .iter()
            .rev()
            .take_while(|(at, _)| at.elapsed() < Duration::from_secs(2));
        let limit = if call.key.starts_with("sk_live_") {
            LIVE_CALLS_PER_SECOND
        } else {
            CALLS_PER_SECOND
        };
        recent.count() > 2 * limit
    }

    /// A reconciliation's listing, or a probe's session.
    fn is_background_call(&self, call: &ApiCall) -> bool {
        let session = call
            .path
            .split('/')
            .find_map(|id| self.account.lock().find_session(id));
        call.params.contains_key("created[gte]")
            || format!("{:?}{session:?}", call.params).contains("flashsale health check")
    }

    pub fn list_order_calls(&self) -> Vec<ApiCall> {
        let mut calls = Vec::from_iter(self.calls.lock().iter().map(|(_, call)| call.clone()));
        calls.retain(|call| !self.is_background_call(call));
        calls
    }

    async fn answer(&self, call: ApiCall) -> ApiAnswer {
        let failure = |status| ApiAnswer::error(status, "api_error", "Something went wrong.");
        if self.is_past_the_limit(&call) {
            self.calls_past_the_limit.fetch_add(1, SeqCst);
            return failure(429);
        }
        if self.is_down.load(SeqCst) {
            return failure(503);
        }
        wait_until!(!self.hangs.load(SeqCst), 600_000);
        if self.refuses_sessions.load(SeqCst)
            && call.method == "POST"
            && call.path.ends_with("sessions")
        {
            return ApiAnswer::error(
                400,
                "invalid_request_error",
                "Your account cannot make charges.",
            );
        }
        if self.is_background_call(&call) {
            return self.account.lock().handle_call(&call);
        }
        let is_replay = call
            .idempotency_key
            .as_ref()
            .is_some_and(|key| self.account.lock().keys.contains_key(key));
        let index = self
            .faults
            .lock()
            .iter()
            .position(|(part, _)| call.path.contains(part) && !is_replay);
        let Some((_, fault)) = index.map(|index| self.faults.lock().remove(index)) else {
            return self.account.lock().handle_call(&call);
        };
        if !matches!(fault, Fault::Fails | Fault::Hangs) {
            self.account.lock().handle_call(&call);
        }
        match (fault, call.idempotency_key) {
            (Fault::Hangs | Fault::HangsAfterDoingIt, _) => std::future::pending().await,
            (Fault::LosesReply, _) => failure(502),
            (_, Some(key)) => {
                self.account
                    .lock()
                    .keys
                    .insert(key, (call.params, failure(500)));
                failure(500)
            }
            (_, None) => failure(500),
        }
    }

    async fn deliver_for_ever(self: Arc<Self>) {
        let client = Site::at(0).client;
        loop {
            sleep_ms(100).await;
            if self.holds_events.load(SeqCst) {
                continue;
            }
            let events = self.account.lock().events.clone();
            let hook = self.account.lock().webhooks[0].clone();
            let deliver = async |event: &Value| {
                let (body, signature) = signed_event(event, STRIPE_SECRET);
                self.sent_events
                    .lock()
                    .push((body.clone(), signature.clone()));
                let post = || {
                    send(
                        client
                            .post(&hook)
                            .header("stripe-signature", &signature)
                            .body(body.clone()),
                    )
                };
                let (first, second) = tokio::join!(post(), post());
                if first.status == 204 || second.status == 204 {
                    self.account
                        .lock()
                        .events
                        .retain(|other| other["id"] != event["id"]);
                }
            };
            futures_util::future::join_all(Vec::from_iter(events.iter().rev().map(&deliver))).await;
        }
    }

    pub fn strike(&self, part: &'static str, fault: Fault) {
        self.faults.lock().push((part, fault));
    }

    pub async fn has_struck(&self) {
        wait_until!(self.faults.lock().is_empty());
    }

    pub fn has_no_events(&self) -> bool {
        self.account.lock().events.is_empty()
    }

    pub fn pay(&self, session: &str, card: Card) -> Option<String> {
        self.account.lock().complete_session(session, card)
    }

    pub fn status_of(&self, session: &str) -> Value {
        self.account.lock().find_session(session).unwrap()["status"].take()
    }

    pub fn payments_for(&self, order: &str) -> Vec<Payment> {
        self.account
            .lock()
            .payments
            .values()
            .filter(|payment| payment.metadata["flashsale_order"] == order)
            .cloned()
            .collect()
    }
}
