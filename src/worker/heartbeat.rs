//! Twice a second: finds out which ledger the database holds, and records which lanes are served.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;

use super::custody::Mandate;
use super::error::{Result, WorkerError};
use super::kinship::{EMPTIED_GATE, Kinship, kinship};
use super::stores::Stores;
use crate::gate::timing::{BEAT, millis};
use crate::ledger::{LedgerError, Pulse, Schema};
use crate::log::{error_sparsely, warn_sparsely};
use crate::sale::{Lane, LedgerIdentity};

/// An older sign of life counts as none.
const FRESH_WITHIN: Duration = BEAT.saturating_mul(3);

pub(super) struct Heartbeat {
    stores: Arc<Stores>,
    delivers_webhooks: bool,
    has_had_a_mandate: bool,
    /// What the database held when it was last found to be foreign to the gate.
    foreign_with: Option<Schema>,
}

impl Heartbeat {
    pub fn new(stores: Arc<Stores>, delivers_webhooks: bool) -> Self {
        Self {
            stores,
            delivers_webhooks,
            has_had_a_mandate: false,
            foreign_with: None,
        }
    }

    /// Returns only a fault that is there from the start.
    pub async fn run(mut self) -> LedgerError {
        loop {
            match self.beat().await {
                Ok(()) => {}
                Err(WorkerError::Ledger(fault @ LedgerError::Misconfigured(_)))
                    if !self.has_had_a_mandate =>
                {
                    return fault;
                }
                Err(WorkerError::Ledger(error)) => {
                    warn_sparsely!(%error, "waiting for Postgres");
                    self.note_trouble();
                }
                // The gate's own watch logs it.
                Err(WorkerError::Gate(_)) => {}
            }
            tokio::time::sleep(BEAT).await;
        }
    }

    fn note_trouble(&self) {
        Lane::all().for_each(|lane| self.stores.custody.note_trouble(lane));
    }

    async fn beat(&mut self) -> Result<()> {
        let Stores {
            ledger, custody, ..
        } = &*self.stores;
        let mandated = custody
            .mandate
            .borrow()
            .as_ref()
            .map(|mandate| mandate.ledger.clone());
        if let Some(mandated) = mandated {
            match ledger.pulse().await {
                Ok(pulse) if pulse.identity == mandated => return self.record_service(pulse).await,
                Ok(_) | Err(LedgerError::NotMigrated) => custody.mandate.send_replace(None),
                Err(error) => return Err(error.into()),
            };
        }
        self.seek_mandate().await
    }

    async fn seek_mandate(&mut self) -> Result<()> {
        let Stores {
            gate,
            ledger,
            custody,
            ..
        } = &*self.stores;
        let server = ledger.examine().await?;
        if server.schema == Schema::Missing && server.encoding != "UTF8" {
            let cure = format!(
                "the database's encoding is {}; create it with ENCODING 'UTF8'",
                server.encoding
            );
            return Err(LedgerError::Misconfigured(cure).into());
        }
        let predecessors = match kinship(gate, ledger, server.schema).await? {
            Kinship::Vacant { was_cleared: false } if self.foreign_with == Some(server.schema) => {
                self.object(EMPTIED_GATE);
                return Ok(());
            }
            Kinship::Vacant { .. } => Vec::new(),
            Kinship::Kin { predecessors } => predecessors,
            // Another worker of this database has just set up both.
            Kinship::Foreign { .. } if ledger.examine().await?.schema != server.schema => {
                return Ok(());
            }
            Kinship::Foreign { why } => {
                self.foreign_with = Some(server.schema);
                self.object(why);
                return Ok(());
            }
        };
        ledger.migrate().await?;
        let pulse = ledger.pulse().await?;
        let leases = join_all(Lane::all().map(|lane| gate.lease(lane))).await;
        // A lane whose shard is unreachable has not been found empty.
        let empty_lanes: Vec<_> = Lane::all()
            .zip(leases)
            .filter(|(_, lease)| lease.as_ref().is_ok_and(|lease| !lease.is_loaded))
            .map(|(lane, _)| lane)
            .collect();
        ledger
            .note_instance(&pulse.identity, !predecessors.is_empty(), &empty_lanes)
            .await?;
        if self.delivers_webhooks {
            ledger.start_deliveries().await?;
        }
        if pulse.has_beaten_before() {
            self.note_trouble();
        }
        self.note_beat();
        custody.mandate.send_replace(Some(Mandate {
            ledger: pulse.identity,
            predecessors,
        }));
        self.has_had_a_mandate = true;
        self.foreign_with = None;
        Ok(())
    }

    fn object(&self, why: &'static str) {
        error_sparsely!("{why}");
        self.stores.custody.ledger.lock().objection = Some(why);
    }

    fn note_beat(&self) {
        let mut status = self.stores.custody.ledger.lock();
        status.beaten_at = Some(Instant::now());
        status.objection = None;
    }

    async fn record_service(&self, mut pulse: Pulse) -> Result<()> {
        let mut serves_a_lane = false;
        for lane in Lane::all() {
            let Some(age) = self.sign_of_life(lane, &pulse.identity, &mut pulse.has_had_an_edge)
            else {
                continue;
            };
            let service = &mut pulse.services[lane.index()];
            let served = service.served(pulse.now.plus_ms(-millis(age)), pulse.now);
            let added_seconds = (served.outage_ms - service.outage_ms) / 1000;
            if added_seconds > 0 {
                warn_sparsely!(
                    added_seconds,
                    "an outage has ended; running deadlines are moved"
                );
            }
            *service = served;
            serves_a_lane = true;
        }
        let ledger = &self.stores.ledger;
        if serves_a_lane {
            ledger.save_pulse(&pulse).await?;
        }
        self.note_beat();

        let ended = ledger.end_stuck_changes().await?;
        if ended > 0 {
            tracing::warn!(
                ended,
                "ended transactions of a worker that had stopped answering"
            );
        }
        Ok(())
    }

    /// How long ago the lane was served, if that is recent. Until a first edge has come, no buyer
    /// can have missed one.
    fn sign_of_life(
        &self,
        lane: Lane,
        ledger: &LedgerIdentity,
        has_had_an_edge: &mut bool,
    ) -> Option<Duration> {
        let status = self.stores.custody.lane(lane);
        let (lease, lease_age) = status.served_lease(ledger)?;
        *has_had_an_edge |= lease.edge_seen_ago.is_some();
        let edge_age = if *has_had_an_edge {
            lease.edge_seen_ago?
        } else {
            Duration::ZERO
        };
        Some(lease_age + edge_age).filter(|age| *age < FRESH_WITHIN)
    }
}
