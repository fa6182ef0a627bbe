//! The storefront in a fault run, and guarantee 9: every payment is accounted for.

use std::collections::BTreeMap;
use std::sync::Arc;

use flashsale::stand_ins::{Card, Payment};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::ledger::Row;
use super::traffic::Exchange;
use crate::storefront::{Fault, FaultyStripe, MailServer, Visitor, settings_with_stripe};
use crate::support::*;

const STRIPE_FAULTS: usize = 4;
const COUNT_OPEN_REQUESTS: &str =
    "SELECT count(*) FROM flashsale.payments WHERE state = 'requested'";
const UNIT_PRICE: i64 = 1990;

/// Where buyers pay.
#[derive(Clone)]
pub struct PaymentFixture {
    pub url: String,
    pub stripe: Arc<FaultyStripe>,
}

/// The storefront, and what can fail around it.
pub struct StorefrontFixture {
    pub daemon: Daemon,
    /// Serves the public URL.
    pub proxy: Proxy,
    pub mail: MailServer,
    pub stripe: Arc<FaultyStripe>,
}

/// Its confirmation came from the storefront, so no exchange of the run's own shows it.
pub fn is_by_card(row: &Row) -> bool {
    row.reference
        .as_ref()
        .is_some_and(|reference| reference.starts_with("pi_"))
}

impl PaymentFixture {
    pub async fn open(stack: &Stack, rng: &mut StdRng) -> (Self, StorefrontFixture) {
        let port = flashsale::servers::free_port().unwrap();
        let (mut settings, stripe) = settings_with_stripe(stack, port).await;
        let proxy = Proxy::to(port).await;
        let url = Site::at(proxy.port).url;
        let mail = MailServer::start(stack.dir.path(), &["plain"]).await;
        stripe.account.lock().webhooks = vec![format!("{url}/hooks/stripe")];
        settings.extend([
            ("STOREFRONT_URL", url.clone()),
            // A sandbox's rate limit would slow the run.
            ("STRIPE_KEY", "sk_live_key".into()),
            ("SMTP_URL", format!("smtp://127.0.0.1:{}", mail.port)),
            ("MAIL_FROM", "drop@shop.example".into()),
        ]);
        for _ in 0..STRIPE_FAULTS {
            let call = ["payment_intents", "capture", "cancel", "refunds"].choose(rng);
            let fault = [Fault::Fails, Fault::FailsAfterDoingIt, Fault::LosesReply].choose(rng);
            stripe.strike(call.unwrap(), *fault.unwrap());
        }
        let mut daemon = Daemon::storefront(port, &settings, stack.dir.path());
        daemon.ready().await;
        let storefront = StorefrontFixture {
            daemon,
            proxy,
            mail,
            stripe: stripe.clone(),
        };
        (Self { url, stripe }, storefront)
    }

    /// One try, which the buyer gives up at any obstacle.
    pub async fn pay(&self, buyer: &Buyer, order: &str, rng: &mut StdRng) {
        let mut visitor = Visitor::with_cookie("flashsale_session", &buyer.session);
        visitor
            .go(&format!("{}/checkout?order={order}", self.url))
            .await;
        if !visitor.page.text.contains("id=\"go\"") {
            return;
        }
        let Some((_, session)) = visitor.submit(&[]).await.url.split_once("/pay/") else {
            return;
        };
        // Around the deadline, as for the shop's own payments.
        sleep_ms(rng.random_range(0..1200)).await;
        let card = if rng.random_ratio(1, 5) {
            Card::FailsCapture
        } else {
            Card::Good
        };
        if let Some(way_back) = self.stripe.pay(session, card).filter(|_| rng.random()) {
            visitor.go(&way_back).await;
        }
    }

    /// Until then, a payment may still take a unit or give one back.
    pub async fn wait_for_payments(&self) {
        wait_until!(self.stripe.has_no_events(), 90_000);
    }

    /// Waits for the refunds that the worker's events set off.
    pub async fn finish(&self, stack: &Stack) {
        wait_until!(
            {
                stack.admin("POST", "/v1/events/replay", Value::Null).await;
                sleep_ms(200).await;
                let backlog = stack.admin("GET", "/v1/backlog", Value::Null).await.body;
                backlog["webhooks"]["pending"] == 0
                    && self.stripe.has_no_events()
                    && stack.sql(COUNT_OPEN_REQUESTS) == "0"
            },
            90_000
        );
    }

    pub fn payment_count(&self) -> usize {
        self.stripe.account.lock().payments.len()
    }

    /// With `allows_incidents`, a payment that an open incident names is accounted for too.
    pub fn find_violations(
        &self,
        stack: &Stack,
        rows: &[Row],
        allows_incidents: bool,
    ) -> Vec<String> {
        let paid_rows = rows
            .iter()
            .filter(|row| row.state == "paid" && is_by_card(row));
        let mut due_amounts: BTreeMap<_, _> = paid_rows
            .map(|row| (row.reference.clone().unwrap(), row.quantity * UNIT_PRICE))
            .collect();
        let incident_references =
            stack.sql("SELECT reference FROM flashsale.incidents WHERE resolved_at IS NULL");
        let mut violations = Vec::new();
        for payment in self.stripe.account.lock().payments.values() {
            let due_amount = due_amounts.remove(&payment.id).unwrap_or(0);
            let is_settled = payment.received - payment.refunded == due_amount
                && payment.status != "requires_capture";
            if !(is_settled || (allows_incidents && incident_references.contains(&payment.id))) {
                violations.push(format!("guarantee 9: {due_amount} is due of {payment:?}"));
            }
        }
        let describe_unknown = |reference| format!("guarantee 9: Stripe has no {reference}");
        violations.extend(due_amounts.keys().map(describe_unknown));
        violations
    }

    /// Money goes back only for an order that the run has asked to cancel or lower.
    pub fn find_unrequested_refunds(&self, history: &[Exchange]) -> Vec<String> {
        let is_requested = |payment: &Payment| {
            let mut exchanges = history.iter();
            exchanges.any(|exchange| {
                payment.metadata["flashsale_order"] == exchange.subject
                    && exchange.request["refunded"] == true
            })
        };
        let account = self.stripe.account.lock();
        let payments = account.payments.values();
        payments
            .filter(|payment| payment.refunded > 0 && !is_requested(payment))
            .map(|payment| format!("guarantee 9: nobody asked for the refund of {payment:?}"))
            .collect()
    }
}
