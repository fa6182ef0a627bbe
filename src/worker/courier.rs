//! Delivers one endpoint's events, as fast as it and the settling of claims allow.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use super::endpoint::{self, Endpoint};
use super::stores::Stores;
use crate::ledger::{Attempt, Destination, EndpointHold, LedgerError};
use crate::log::{error_sparsely, warn_sparsely};
use crate::process::vital;

const LOOK_FOR_ENDPOINTS_EVERY: Duration = Duration::from_millis(500);
const MAX_CONCURRENT: usize = 64;
/// Outlasts a delivery. If the worker dies, another takes over after this long.
const DELIVERY_LEASE: Duration = endpoint::TIMEOUT.saturating_add(Duration::from_secs(5));
const IDLE_POLL: Duration = Duration::from_millis(200);
/// Deliveries that end within this time of each other are recorded together.
const ROUND: Duration = Duration::from_millis(100);

/// Keeps a courier running for each endpoint in the ledger, until all have stopped.
pub(super) async fn dispatch(stores: Arc<Stores>, stop: CancellationToken) {
    let couriers = TaskTracker::new();
    let mut running: HashMap<Destination, DropGuard> = HashMap::new();
    while !stop.is_cancelled() {
        // The heartbeat logs a ledger that is away.
        if !stores.custody.agreed_lanes().is_empty()
            && let Ok(wanted) = stores.ledger.destinations().await
        {
            running.retain(|destination, _| wanted.contains(destination));
            for destination in wanted {
                let Entry::Vacant(place) = running.entry(destination) else {
                    continue;
                };
                let Destination { id, url, secrets } = place.key();
                match Endpoint::new(id, url, secrets) {
                    Ok(endpoint) => {
                        let stop = stop.child_token();
                        couriers.spawn(vital(
                            Courier::new(stores.clone(), endpoint, stop.clone()).run(),
                        ));
                        place.insert(stop.drop_guard());
                    }
                    Err(error) => {
                        error_sparsely!(endpoint = id, "cannot deliver webhooks: {error:#}")
                    }
                }
            }
        }
        stop.run_until_cancelled(sleep(LOOK_FOR_ENDPOINTS_EVERY))
            .await;
    }
    couriers.close();
    couriers.wait().await;
}

pub(super) struct Courier {
    stores: Arc<Stores>,
    endpoint: Endpoint,
    stop: CancellationToken,
    running: JoinSet<(Attempt, Option<EndpointHold>)>,
    /// How many may run at once. Halves when the shop is overloaded, and grows back by one a round.
    window: usize,
}

enum Round {
    Busy,
    Idle,
}

impl Courier {
    pub fn new(stores: Arc<Stores>, endpoint: Endpoint, stop: CancellationToken) -> Self {
        Self {
            stores,
            endpoint,
            stop,
            running: JoinSet::new(),
            window: MAX_CONCURRENT,
        }
    }

    pub async fn run(mut self) {
        while !(self.stop.is_cancelled() && self.running.is_empty()) {
            match self.round().await {
                Ok(Round::Busy) if !self.stores.is_settling_behind() => continue,
                Ok(_) => {}
                Err(error) => warn_sparsely!(%error, "cannot read the outbox"),
            }
            self.stop.run_until_cancelled(sleep(IDLE_POLL)).await;
        }
    }

    /// Starts deliveries up to the window, and records those that end.
    async fn round(&mut self) -> Result<Round, LedgerError> {
        self.start_more().await?;
        let mut attempts = Vec::new();
        let mut strictest_hold = None;
        let round_ends = Instant::now() + ROUND;
        while let Ok(Some(Ok((attempt, hold)))) =
            timeout_at(round_ends, self.running.join_next()).await
        {
            if let Some(error) = &attempt.error {
                warn_sparsely!(
                    endpoint = self.endpoint.id,
                    error,
                    "a webhook was not delivered"
                );
            }
            self.stores.metrics.count_delivery(attempt.error.is_none());
            attempts.push(attempt);
            strictest_hold = strictest_hold.max(hold);
        }

        let has_delivered = attempts.iter().any(|attempt| attempt.error.is_none());
        match strictest_hold {
            Some(hold) => self.hold_back(hold).await?,
            None if has_delivered => self.window = (self.window + 1).min(MAX_CONCURRENT),
            None => {}
        }
        if !attempts.is_empty() {
            self.stores
                .ledger
                .finish_deliveries(&self.endpoint.id, &attempts)
                .await?;
        }
        Ok(if has_delivered || !self.running.is_empty() {
            Round::Busy
        } else {
            Round::Idle
        })
    }

    async fn start_more(&mut self) -> Result<(), LedgerError> {
        let room = self.window.saturating_sub(self.running.len());
        // A copy of the ledger must not speak to the shop.
        let is_the_real_ledger = !self.stores.custody.agreed_lanes().is_empty();
        if room == 0 || self.stop.is_cancelled() || !is_the_real_ledger {
            return Ok(());
        }
        for event in self
            .stores
            .ledger
            .lease_deliveries(self.endpoint.recipient(), room, DELIVERY_LEASE)
            .await?
        {
            self.running
                .spawn(vital(self.endpoint.clone().deliver(event)));
        }
        Ok(())
    }

    async fn hold_back(&mut self, hold: EndpointHold) -> Result<(), LedgerError> {
        self.window = self.window.div_ceil(2);
        if hold == EndpointHold::Stop {
            error_sparsely!(
                "the webhook endpoint answered 410; nothing is sent until a replay or a new URL"
            );
        }
        self.stores
            .ledger
            .hold_endpoint(self.endpoint.recipient(), hold)
            .await
    }
}
