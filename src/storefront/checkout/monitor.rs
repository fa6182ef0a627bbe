//! The background work of a checkout with Stripe: reconciliation, session probes and leased requests.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::payments::SyncTrigger;
use super::reconcile::{OpenReports, Reconciler};
use super::reports::PROVIDER;
use super::sessions::SessionManager;
use crate::api::{HeartbeatReply, PaymentLease, Reconciliation};
use crate::log::warn_sparsely;
use crate::sale::Time;
use crate::storefront::health::{CheckoutHealth, Dependency};

const TICK_INTERVAL: Duration = Duration::from_millis(100);
const RETRY_DELAY: Duration = Duration::from_secs(1);
/// While orders are unpaid, this bounds the delay of a payment whose webhook is lost.
const QUICK_SCAN_INTERVAL: Duration = Duration::from_secs(3);
const FULL_SCAN_INTERVAL: Duration = Duration::from_mins(3);
const QUICK_SCAN_OVERLAP_MS: i64 = 30_000;
/// Covers a buyer who takes long to authenticate their card.
const FULL_SCAN_OVERLAP_MS: i64 = 3_600_000;
/// A Checkout Session lasts 24 hours.
const INITIAL_SCAN_OVERLAP_MS: i64 = 25 * 3_600_000;
/// A refund can fail for 30 days, and a dispute takes months to close.
const REFUND_WINDOW_MS: i64 = 30 * 24 * 3_600_000;
const DISPUTE_WINDOW_MS: i64 = 180 * 24 * 3_600_000;
const CLOCK_SKEW_MS: i64 = 60_000;
/// How long the checkout stays down for the ledger to decide the authorizations that waited.
const WAITING_REPORT_TIMEOUT: Duration = Duration::from_secs(5);
/// With unpaid orders, a probe runs if no session has been created for this long.
const SESSION_PROBE_INTERVAL: Duration = Duration::from_mins(5);
const SESSION_PROBE_INTERVAL_AFTER_FAILURE: Duration = Duration::from_secs(5);
const MAX_LEASE_COUNT: usize = 16;

pub struct PaymentMonitor {
    pub sessions: Arc<SessionManager>,
    pub health: Arc<CheckoutHealth>,
}

/// The scans for one ledger instance.
struct ScanHistory {
    ledger_instance: String,
    last_full_scan: (Time, Instant),
    last_scan: (Time, Instant),
}

impl PaymentMonitor {
    pub async fn run_loops(self) {
        tokio::join!(
            self.run_reconciliation_loop(),
            self.run_probe_loop(),
            self.run_lease_loop()
        );
    }

    async fn run_reconciliation_loop(&self) {
        let mut reconciler = Reconciler {
            payments: &self.sessions.payments,
            open_reports: OpenReports::default(),
        };
        let mut history = None;
        loop {
            sleep(TICK_INTERVAL).await;
            let Some(ledger) = self.health.get_ledger_state() else {
                continue;
            };
            let result = self
                .reconcile_if_due(&mut reconciler, &mut history, &ledger)
                .await;
            if let Err(error) = result {
                warn_sparsely!("cannot reconcile payments with Stripe: {error:#}");
                self.health
                    .set_error(Dependency::Reconciliation, Some(format!("{error:#}")));
                sleep(RETRY_DELAY).await;
            }
        }
    }

    async fn reconcile_if_due(
        &self,
        reconciler: &mut Reconciler<'_>,
        history: &mut Option<ScanHistory>,
        ledger: &HeartbeatReply,
    ) -> Result<()> {
        let now = (Time::now(), Instant::now());
        let bound_time = |time: Time| time.max(ledger.ledger_created_at.plus_ms(-CLOCK_SKEW_MS));
        let previous = history
            .as_mut()
            .filter(|history| history.ledger_instance == ledger.ledger_instance);
        let since = match previous {
            None => ledger
                .reconciled_at
                .map_or(Time(0), |time| time.plus_ms(-INITIAL_SCAN_OVERLAP_MS)),
            Some(history)
                if self.health.needs_full_scan()
                    || history.last_full_scan.1.elapsed() >= FULL_SCAN_INTERVAL =>
            {
                history.last_full_scan.0.plus_ms(-FULL_SCAN_OVERLAP_MS)
            }
            Some(history) if history.last_scan.1.elapsed() >= QUICK_SCAN_INTERVAL => {
                if ledger.has_unpaid_orders {
                    let since = history.last_scan.0.plus_ms(-QUICK_SCAN_OVERLAP_MS);
                    reconciler.reconcile_intents(bound_time(since)).await?;
                }
                history.last_scan = now;
                return self.finish_open_reports(reconciler, history).await;
            }
            Some(_) => return Ok(()),
        };
        reconciler.reconcile_intents(bound_time(since)).await?;
        let get_window_start = |window_ms: i64| bound_time(since.min(now.0.plus_ms(-window_ms)));
        reconciler
            .reconcile_refunds_and_disputes(
                get_window_start(REFUND_WINDOW_MS),
                get_window_start(DISPUTE_WINDOW_MS),
            )
            .await?;
        let history = history.insert(ScanHistory {
            ledger_instance: ledger.ledger_instance.clone(),
            last_full_scan: now,
            last_scan: now,
        });
        self.finish_open_reports(reconciler, history).await?;
        self.health.record_full_scan(&ledger.ledger_instance, now.1);
        Ok(())
    }

    /// Tells the ledger of the last full scan, so that it decides the authorizations that waited for it.
    async fn finish_open_reports(
        &self,
        reconciler: &mut Reconciler<'_>,
        history: &ScanHistory,
    ) -> Result<()> {
        reconciler.retry_deferred_reports().await?;
        let deferred_orders = reconciler
            .open_reports
            .deferred
            .values()
            .map(|report| report.order);
        let orders_by_sale: BTreeMap<_, _> = deferred_orders
            .map(|order| (order.position.sale_key(), order))
            .collect();
        let is_new = self.health.set_reconciliation(Reconciliation {
            ledger_instance: history.ledger_instance.clone(),
            started_at: history.last_full_scan.0,
            deferred_orders: orders_by_sale.into_values().collect(),
        });
        let deadline = Instant::now() + WAITING_REPORT_TIMEOUT;
        while is_new && !reconciler.open_reports.waiting.is_empty() && Instant::now() < deadline {
            sleep(TICK_INTERVAL).await;
            reconciler.retry_waiting_reports().await?;
        }
        // The ledger leases those that are left.
        reconciler.open_reports.waiting.clear();
        Ok(())
    }

    async fn run_probe_loop(&self) {
        loop {
            sleep(TICK_INTERVAL).await;
            let interval = match self.health.get_ledger_state() {
                _ if self.health.has_error(Dependency::StripeSessions) => RETRY_DELAY,
                Some(ledger) if ledger.has_unpaid_orders && ledger.has_recent_failure => {
                    SESSION_PROBE_INTERVAL_AFTER_FAILURE
                }
                Some(ledger) if ledger.has_unpaid_orders => SESSION_PROBE_INTERVAL,
                _ => continue,
            };
            // The probe records its result in `health`.
            let _ = self.sessions.probe_if_older_than(interval).await;
        }
    }

    async fn run_lease_loop(&self) {
        let payments = &self.sessions.payments;
        let mut tasks = JoinSet::new();
        loop {
            sleep(TICK_INTERVAL).await;
            while tasks.try_join_next().is_some() {}
            let limit = MAX_LEASE_COUNT - tasks.len();
            if limit == 0
                || !self
                    .health
                    .get_ledger_state()
                    .is_some_and(|ledger| ledger.has_due_payments)
            {
                continue;
            }
            let lease = PaymentLease {
                provider: PROVIDER.into(),
                limit,
            };
            let due_payments =
                payments
                    .worker
                    .lease_payments(&lease)
                    .await
                    .unwrap_or_else(|error| {
                        warn_sparsely!(%error, "cannot lease payments");
                        Vec::new()
                    });
            if due_payments.is_empty() {
                sleep(RETRY_DELAY).await;
            }
            for payment in due_payments {
                let payments = payments.clone();
                tasks.spawn(async move {
                    let reference = payment.reference;
                    if let Err(error) = payments.sync_payment(&reference, SyncTrigger::Lease).await
                    {
                        warn_sparsely!(reference, "a payment will be retried: {error:#}");
                    }
                });
            }
        }
    }
}
