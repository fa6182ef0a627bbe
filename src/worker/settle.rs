//! Claims flow in: drains one lane's stream into the ledger.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::{sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::error::{Result, WorkerError};
use super::stores::Stores;
use crate::gate::{Batch, GateError, Receipt};
use crate::ledger::{CHUNK, Committed, LedgerError, Settled};
use crate::log::warn_sparsely;
use crate::process::spawn_vital;
use crate::sale::{Admitted, Entry, EntryBody, Goal, Lane, SetAside};

/// A lane that keeps up starts a transaction at most this often. Without it, a steady trickle
/// would cost a whole core in tiny transactions. The first claim after a lull does not wait.
const MIN_CYCLE: Duration = Duration::from_millis(40);
const RETRY_PAUSE: Duration = Duration::from_millis(200);

const UNSTORABLE: &str = "the database's encoding cannot store this buyer's id";

pub(super) struct Settler {
    pub stores: Arc<Stores>,
    pub lane: Lane,
    pub stop: CancellationToken,
}

/// A batch that is being published while the next is settled.
type Delivery = AbortOnDropHandle<Result<()>>;

impl Settler {
    pub async fn run(self) {
        while let Some(has_entries) = self.stop.run_until_cancelled(self.wait_for_entries()).await {
            let outcome = match has_entries {
                Ok(true) => self.drain().await,
                Ok(false) => Ok(()),
                Err(error) => Err(error),
            };
            self.note(outcome.as_ref().err());
            if let Err(error) = outcome {
                warn_sparsely!(%error, "cannot settle claims");
                sleep(RETRY_PAUSE).await;
            }
        }
    }

    async fn wait_for_entries(&self) -> Result<bool> {
        self.stores.custody.until_held(self.lane).await;
        Ok(self.stores.gate.wait_for_entries(self.lane).await?)
    }

    /// A fault of the gate's shows in the lease and in the comparison anyway.
    fn note(&self, error: Option<&WorkerError>) {
        let of_ledger = error.filter(|error| matches!(error, WorkerError::Ledger(_)));
        self.stores.custody.lane(self.lane).settle_error = of_ledger.map(ToString::to_string);
    }

    /// Settles until the stream is empty or another worker has the lane.
    async fn drain(&self) -> Result<()> {
        let mut after: Option<String> = None;
        let mut delivery: Option<Delivery> = None;
        while !self.stop.is_cancelled() {
            let started = Instant::now();
            let Some(batch) = self
                .stores
                .gate
                .read(self.lane, after.as_deref(), CHUNK)
                .await?
            else {
                break;
            };
            let Batch {
                entries,
                unreadable,
                has_more,
                receipt,
            } = batch;
            let commits = match self.settle(&entries, unreadable.clone()).await {
                Err(WorkerError::Ledger(LedgerError::Unstorable(_))) => {
                    self.settle_around_unstorable(entries, unreadable).await?
                }
                committed => committed?.map(|committed| vec![committed]),
            };
            finish(delivery.take()).await?;
            let Some(commits) = commits else {
                sleep(MIN_CYCLE).await;
                break;
            };
            self.note(None);
            for committed in &commits {
                self.stores
                    .metrics
                    .observe_settling(committed, started.elapsed());
            }

            after = Some(receipt.last_id.clone());
            let delivering = deliver(self.stores.clone(), commits, receipt);
            delivery = Some(AbortOnDropHandle::new(spawn_vital(delivering)));
            if has_more {
                *self.stores.behind_at.lock() = Some(Instant::now());
            } else {
                sleep_until((started + MIN_CYCLE).into()).await;
            }
        }
        finish(delivery).await
    }

    /// `None` if another worker has the lane.
    async fn settle(
        &self,
        entries: &[Entry],
        set_aside: Vec<SetAside>,
    ) -> Result<Option<Committed<Settled>>> {
        let sales: BTreeSet<_> = entries.iter().map(|entry| &entry.sale).collect();
        let sales: Vec<_> = sales.into_iter().cloned().collect();
        let witness = self.stores.gate.witness(self.lane, &sales).await?;
        if witness.owner.is_none() {
            return Err(GateError::NotOwner.into());
        }
        let committed = self
            .stores
            .ledger
            .settle(self.lane, &witness, entries, set_aside)
            .await?;
        if let Some(entries @ 1..) = committed
            .as_ref()
            .map(|committed| committed.outcome.set_aside)
        {
            warn_sparsely!(
                entries,
                "set stream entries aside; see the table flashsale.set_aside"
            );
        }
        Ok(committed)
    }

    /// Halves the batch, in order, until each claim that the database refuses stands alone.
    async fn settle_around_unstorable(
        &self,
        entries: Vec<Entry>,
        mut set_aside: Vec<SetAside>,
    ) -> Result<Option<Vec<Committed<Settled>>>> {
        let singles: Vec<_> = entries.into_iter().flat_map(one_entry_per_claim).collect();
        let mut parts = vec![&singles[..]];
        let mut commits = Vec::new();
        while let Some(part) = parts.pop() {
            match (self.settle(part, set_aside.clone()).await, part) {
                (Ok(Some(committed)), _) => {
                    commits.push(committed);
                    set_aside.clear();
                }
                (Ok(None), _) => return Ok(None),
                (Err(WorkerError::Ledger(LedgerError::Unstorable(_))), [single]) => {
                    set_aside.push(single.set_aside(UNSTORABLE));
                    parts.push(&[]);
                }
                (Err(WorkerError::Ledger(LedgerError::Unstorable(_))), [_, _, ..]) => {
                    let (first, second) = part.split_at(part.len() / 2);
                    parts.extend([second, first]);
                }
                (Err(error), _) => return Err(error),
            }
        }
        Ok(Some(commits))
    }
}

fn one_entry_per_claim(entry: Entry) -> Vec<Entry> {
    let EntryBody::Claims(claims) = &entry.body else {
        return vec![entry];
    };
    let single = |(index, claim): (usize, &Admitted)| Entry {
        stream_id: format!("{}/{index}", entry.stream_id),
        sale: entry.sale.clone(),
        body: EntryBody::Claims(vec![claim.clone()]),
        ..entry
    };
    claims.iter().enumerate().map(single).collect()
}

/// An entry may go only once its rows have reached the gate, or it has been parked.
async fn deliver(
    stores: Arc<Stores>,
    commits: Vec<Committed<Settled>>,
    receipt: Receipt,
) -> Result<()> {
    for Committed {
        outcome,
        ledger,
        sales,
    } in &commits
    {
        stores.publish(ledger, sales).await?;
        for sale in &outcome.disputed {
            stores.catch_up(ledger, sale, Goal::Latest).await?;
            if !stores.gate.park(ledger, sale, &receipt).await? {
                // It has just been recovered, so its entries are read again.
                return Err(GateError::NotLoaded.into());
            }
        }
    }
    let last = commits.last().expect("a batch has a commit");
    Ok(stores.gate.acknowledge(&last.ledger, receipt).await?)
}

async fn finish(delivery: Option<Delivery>) -> Result<()> {
    match delivery {
        Some(delivery) => delivery
            .await
            .expect("a vital task ends the process if it fails"),
        None => Ok(()),
    }
}
