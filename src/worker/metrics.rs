//! The worker's Prometheus metrics.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use super::health::is_outage;
use crate::api::CheckoutStatus;
use crate::gate::Survey;
use crate::ledger::{Committed, Settled, Summary};
use crate::sale::{ClaimState, Lane};

const FIRST_STATES: [ClaimState; 4] = [
    ClaimState::Reserved,
    ClaimState::Waiting,
    ClaimState::Lost,
    ClaimState::Void,
];
const HISTOGRAM_BUCKETS: u16 = 14;

type Seconds = Gauge<f64, AtomicU64>;
type PerLane<M> = Family<[(&'static str, usize); 1], M>;
type PerCheckoutCause = Family<[(&'static str, String); 2], Gauge>;
type PerOutcome = Family<[(&'static str, &'static str); 1], Counter>;

pub(super) struct Metrics {
    settled: PerOutcome,
    batch_size: Histogram,
    settle_seconds: Histogram,
    set_aside: Counter,
    pub set_aside_recently: Gauge,
    pub halts: Counter,
    pub sales_halted: Gauge,
    pub sales_unverified: Gauge,
    pub incidents_open: Gauge,
    pub payments_overdue: Gauge,
    checkout_down: PerCheckoutCause,
    mail_down: PerCheckoutCause,
    pub draws_delayed: Gauge,
    backlog: PerLane<Gauge>,
    backlog_age: PerLane<Seconds>,
    deliveries: PerOutcome,
    pub webhooks_pending: Gauge,
    pub webhooks_failed: Gauge,
    pub webhooks_stopped: Gauge,
    pub webhook_lag: Seconds,
    pub ready: Gauge,
    sale_units: Family<[(&'static str, String); 2], Gauge>,
    sale_claims: Family<[(&'static str, String); 1], Gauge>,
}

struct Registrar<'a>(&'a mut Registry);

impl Registrar<'_> {
    fn add<M: Metric + Clone + Default>(&mut self, name: &str, help: &str) -> M {
        let metric = M::default();
        self.0.register(name, help, metric.clone());
        metric
    }

    fn histogram(&mut self, name: &str, help: &str, first_bound: f64) -> Histogram {
        let histogram = Histogram::new(exponential_buckets(first_bound, 2.0, HISTOGRAM_BUCKETS));
        self.0.register(name, help, histogram.clone());
        histogram
    }
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        let mut registrar = Registrar(registry);
        Self {
            settled: registrar.add("settled", "Rows written by settling, by their state"),
            batch_size: registrar.histogram("batch_size", "Claims per transaction", 1.0),
            settle_seconds: registrar.histogram("settle_seconds", "Time to commit a batch", 0.001),
            set_aside: registrar.add("set_aside", "Stream entries that could not be settled"),
            set_aside_recently: registrar.add("set_aside_recently", "The same, in the last hour"),
            halts: registrar.add("halts", "Sales paused because the ledger lost commits"),
            sales_halted: registrar.add("sales_halted", "Sales that wait for `sale recover`"),
            sales_unverified: registrar.add(
                "sales_unverified",
                "Sales closed until their payments are reconciled",
            ),
            incidents_open: registrar.add("incidents_open", "Incidents that need an operator"),
            payments_overdue: registrar.add(
                "payments_overdue",
                "Provider calls outstanding for over five minutes",
            ),
            checkout_down: registrar.add(
                "checkout_down",
                "1 while a sale's checkout cannot take payments",
            ),
            mail_down: registrar.add("mail_down", "1 while a storefront cannot send mail"),
            draws_delayed: registrar
                .add("draws_delayed", "Draws whose beacon has failed them so far"),
            backlog: registrar.add("backlog", "Claims waiting to be settled"),
            backlog_age: registrar.add("backlog_age_seconds", "Age of the oldest waiting claim"),
            deliveries: registrar.add("webhook_deliveries", "Attempts to deliver a webhook"),
            webhooks_pending: registrar.add("webhooks_pending", "Events not delivered yet"),
            webhooks_failed: registrar.add("webhooks_failed", "Events given up after a day"),
            webhooks_stopped: registrar.add("webhooks_stopped", "1 if the endpoint answered 410"),
            webhook_lag: registrar.add("webhook_lag_seconds", "Age of the oldest pending event"),
            sale_units: registrar.add(
                "sale_units",
                "Units of a sale that are free, reserved, paid or asked for on standby",
            ),
            sale_claims: registrar.add("sale_claims", "Settled claims of a sale"),
            ready: registrar.add("ready", "1 while both stores answer and agree"),
        }
    }

    pub fn observe_settling(&self, committed: &Committed<Settled>, took: Duration) {
        let rows = || {
            committed
                .sales
                .iter()
                .flat_map(|sale| &sale.publication.claims)
        };
        for state in FIRST_STATES {
            let count = rows().filter(|row| row.state == state).count();
            self.settled
                .get_or_create(&[("outcome", state.name())])
                .inc_by(count as u64);
        }
        self.batch_size.observe(rows().count() as f64);
        self.settle_seconds.observe(took.as_secs_f64());
        self.set_aside.inc_by(committed.outcome.set_aside as u64);
    }

    pub fn observe_backlog(&self, lane: Lane, survey: &Survey) {
        let lane = [("lane", lane.index())];
        self.backlog.get_or_create(&lane).set(survey.backlog);
        self.backlog_age
            .get_or_create(&lane)
            .set(survey.backlog_age.as_secs_f64());
    }

    pub fn observe_sales(&self, sales: &[Summary]) {
        self.sale_units.clear();
        self.sale_claims.clear();
        for sale in sales.iter().filter(|sale| !sale.is_retired) {
            let id = || ("sale", sale.id.to_string());
            self.sale_claims.get_or_create(&[id()]).set(sale.claims);
            for (state, units) in [
                ("free", sale.free),
                ("reserved", sale.reserved),
                ("paid", sale.paid),
                ("standby", sale.standby),
            ] {
                self.sale_units
                    .get_or_create(&[id(), ("state", state.into())])
                    .set(units);
            }
        }
    }

    pub fn observe_checkouts(&self, checkouts: &[CheckoutStatus]) {
        self.checkout_down.clear();
        self.mail_down.clear();
        for checkout in checkouts {
            let outage = checkout.detail.as_ref().filter(|_| is_outage(checkout));
            let causes = [
                (&self.checkout_down, outage),
                (&self.mail_down, checkout.mail_error.as_ref()),
            ];
            for (gauge, cause) in causes {
                let Some(cause) = cause else { continue };
                let labels = [("checkout", &checkout.checkout_url), ("cause", cause)];
                // The encoder does not escape label values.
                let labels = labels.map(|(name, value)| (name, value.replace(['"', '\\'], "'")));
                gauge.get_or_create(&labels).set(1);
            }
        }
    }

    pub fn count_delivery(&self, was_delivered: bool) {
        let outcome = if was_delivered { "delivered" } else { "failed" };
        self.deliveries.get_or_create(&[("outcome", outcome)]).inc();
    }
}
