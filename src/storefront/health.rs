//! Whether a winner can pay now. Probes write it, and the heartbeat reports it.

use std::collections::BTreeMap;
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::api::{HeartbeatReply, Reconciliation};

/// In the order in which their errors are reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dependency {
    PublicUrl,
    Edge,
    StripeSessions,
    Reconciliation,
}

#[derive(PartialEq)]
pub(super) enum CheckoutState {
    Healthy,
    /// Payments made during a failure must be recorded before deadlines run again.
    Reconciling,
    Failing(String),
}

struct State {
    errors: BTreeMap<Dependency, String>,
    /// The last time at which a payment may have gone unreported.
    failed_at: Instant,
    /// The ledger instance and the start of the last full scan.
    last_full_scan: Option<(String, Instant)>,
    reconciliation: Option<Reconciliation>,
    ledger: Option<HeartbeatReply>,
}

pub(super) struct CheckoutHealth {
    state: Mutex<State>,
    has_payments: bool,
    /// Makes the next heartbeat go out at once.
    pub changed: Notify,
}

impl State {
    fn is_reconciled(&self) -> bool {
        let scan = self.last_full_scan.as_ref().zip(self.ledger.as_ref());
        scan.is_some_and(|((instance, started_at), ledger)| {
            *instance == ledger.ledger_instance && *started_at > self.failed_at
        })
    }
}

impl CheckoutHealth {
    pub fn new(has_payments: bool) -> Self {
        let state = State {
            errors: BTreeMap::new(),
            failed_at: Instant::now(),
            last_full_scan: None,
            reconciliation: None,
            ledger: None,
        };
        Self {
            state: Mutex::new(state),
            has_payments,
            changed: Notify::new(),
        }
    }

    pub fn get_state(&self) -> CheckoutState {
        let state = self.state.lock();
        match state.errors.values().next() {
            Some(error) => CheckoutState::Failing(error.clone()),
            None if self.has_payments && !state.is_reconciled() => CheckoutState::Reconciling,
            None => CheckoutState::Healthy,
        }
    }

    pub fn has_error(&self, dependency: Dependency) -> bool {
        self.state.lock().errors.contains_key(&dependency)
    }

    pub fn set_error(&self, dependency: Dependency, error: Option<String>) {
        let mut state = self.state.lock();
        let has_error = error.is_some();
        let had_error = match error {
            Some(error) => state.errors.insert(dependency, error),
            None => state.errors.remove(&dependency),
        }
        .is_some();
        if has_error != had_error {
            state.failed_at = Instant::now();
            self.changed.notify_one();
        }
    }

    /// For a time in which the worker got no heartbeat.
    pub fn record_lapse(&self) {
        self.state.lock().failed_at = Instant::now();
    }

    /// `None` while the worker is unreachable.
    pub fn get_ledger_state(&self) -> Option<HeartbeatReply> {
        self.state.lock().ledger.clone()
    }

    pub fn set_ledger_state(&self, ledger: Option<HeartbeatReply>) {
        self.state.lock().ledger = ledger;
    }

    pub fn needs_full_scan(&self) -> bool {
        let state = self.state.lock();
        state.errors.contains_key(&Dependency::Reconciliation) || !state.is_reconciled()
    }

    pub fn record_full_scan(&self, ledger_instance: &str, started_at: Instant) {
        let mut state = self.state.lock();
        state.errors.remove(&Dependency::Reconciliation);
        state.last_full_scan = Some((ledger_instance.into(), started_at));
        self.changed.notify_one();
    }

    pub fn get_reconciliation(&self) -> Option<Reconciliation> {
        self.state.lock().reconciliation.clone()
    }

    /// Returns whether it differs from the previous one.
    pub fn set_reconciliation(&self, reconciliation: Reconciliation) -> bool {
        let previous = self
            .state
            .lock()
            .reconciliation
            .replace(reconciliation.clone());
        let is_new = previous != Some(reconciliation);
        if is_new {
            self.changed.notify_one();
        }
        is_new
    }
}
