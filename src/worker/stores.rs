//! Both stores together: a change commits in the ledger, and its facts flow out to the gate.

use std::slice;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::custody::Custody;
use super::error::Result;
use super::metrics::Metrics;
use crate::gate::Gate;
use crate::ledger::{Committed, Ledger, Operation};
use crate::log::warn_sparsely;
use crate::sale::{Code, Record, Refusal, SaleId, Testimony, Witness};

/// A requested change waits this long for the gate's word, and then goes ahead without it.
const WITNESS_TIMEOUT: Duration = Duration::from_millis(500);
/// A requested change waits this long to be published. The next comparison makes up for it.
const PUBLISH_TIMEOUT: Duration = Duration::from_secs(1);
/// Changes requested at once. More would only queue for the sales' locks while holding connections
/// that settling needs.
const MAX_REQUESTED_CHANGES: usize = 4;
/// How long a request waits for its turn before it gets 503.
const TURN_TIMEOUT: Duration = Duration::from_secs(5);
/// How long background work stays throttled after the settlement backlog exceeded one batch.
const THROTTLE_DURATION: Duration = Duration::from_secs(1);

pub(super) struct Stores {
    pub gate: Arc<Gate>,
    pub ledger: Ledger,
    pub custody: Custody,
    pub metrics: Metrics,
    /// When a lane last had more to settle than one batch.
    pub behind_at: Mutex<Option<Instant>>,
    turns: Semaphore,
}

impl Stores {
    pub fn new(gate: Arc<Gate>, ledger: Ledger, metrics: Metrics) -> Self {
        Self {
            gate,
            ledger,
            custody: Custody::default(),
            metrics,
            behind_at: Mutex::default(),
            turns: Semaphore::new(MAX_REQUESTED_CHANGES),
        }
    }

    pub async fn record(&self, sale: &SaleId) -> std::result::Result<Record, Refusal> {
        self.ledger
            .record(sale)
            .await?
            .ok_or_else(Refusal::no_such_sale)
    }

    /// For whatever numbers new events, which a restored ledger must not do from its old count.
    pub fn require_mandate(&self) -> std::result::Result<(), Code> {
        self.custody
            .mandate
            .borrow()
            .as_ref()
            .map(drop)
            .ok_or(Code::Unavailable)
    }

    /// Until the gate has been compared, the ledger may be a restored one that has lost commits.
    pub fn require_comparison(&self) -> std::result::Result<(), Code> {
        self.custody.has_agreed_on_all().ok_or(Code::Unavailable)
    }

    /// Background work slows down while this is true, so that claims are settled first.
    pub fn is_settling_behind(&self) -> bool {
        let behind_at = *self.behind_at.lock();
        behind_at.is_some_and(|time| time.elapsed() < THROTTLE_DURATION)
    }

    /// The gate's word on a sale. While the gate is away, the last comparison vouches for the
    /// ledger, provided that it is still the same instance.
    pub async fn witness(&self, sale: &SaleId) -> Witness {
        let lane = sale.lane();
        match timeout(
            WITNESS_TIMEOUT,
            self.gate.witness(lane, slice::from_ref(sale)),
        )
        .await
        {
            Ok(Ok(witness)) if witness.owner.is_some() => witness,
            _ => Witness {
                owner: self.custody.lane(lane).agreed_with.clone(),
                sales: vec![Testimony::unheard(sale.clone())],
                is_heard: false,
            },
        }
    }

    /// Commits a change that was asked for over the API.
    pub async fn commit<O: Operation>(
        &self,
        sale: &SaleId,
        operation: O,
    ) -> std::result::Result<Committed<O::Outcome>, Refusal> {
        // Redis is spoken to only outside the turn, so that its hanging cannot use the turns up.
        let witness = self.witness(sale).await;
        let turn = timeout(TURN_TIMEOUT, self.turns.acquire()).await;
        let _turn = turn.map_err(|_| Code::Unavailable)?;
        self.ledger.change(&witness, operation).await?
    }

    /// Commits and publishes a change that was asked for. Gives the sale as it left it.
    pub async fn request<O: Operation>(
        &self,
        sale: &SaleId,
        operation: O,
    ) -> std::result::Result<(O::Outcome, Record), Refusal> {
        let Committed {
            outcome,
            ledger,
            mut sales,
        } = self.commit(sale, operation).await?;
        if_possible(self.publish(&ledger, &sales)).await;
        Ok((outcome, sales.remove(0).publication.record))
    }
}

/// For publishing a change that has committed, and must not fail now.
pub(super) async fn if_possible(publishing: impl Future<Output = Result<()>>) {
    if let Ok(Err(error)) = timeout(PUBLISH_TIMEOUT, publishing).await {
        warn_sparsely!(%error, "a committed change has not reached Redis yet");
    }
}
