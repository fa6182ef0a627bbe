//! The handle through which everything in this module reaches Redis.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::time::Instant;

use bytes::Bytes;
use parking_lot::Mutex;

use super::script::Script;
use super::timing::{CALL_TIMEOUT, millis};
use crate::link::error::{GateError, Result};
use crate::link::{Args, Link, Reply, Topology};
use crate::sale::{LANES, Lane, LedgerIdentity, SaleId, Time};

pub struct Gate {
    pub(super) link: Link,
    /// A blocking read stalls its connection, so each lane waits on one of its own.
    pub(super) waiting_link: Link,
    started: Instant,
    /// Per lane, what Redis's clock read at `started`, in milliseconds.
    clocks: [AtomicI64; LANES],
    pub(super) may_evict: AtomicBool,
    /// Per lane, a text that changes whenever its server has evicted keys.
    pub(super) evictions: Mutex<[Option<String>; LANES]>,
}

impl Gate {
    /// Connects on first use.
    pub fn new(topology: Topology) -> Arc<Self> {
        let topology = Arc::new(topology);
        let now = Time::now().0;
        Arc::new(Self {
            link: Link::shared(topology.clone()),
            waiting_link: Link::per_lane(topology),
            started: Instant::now(),
            clocks: std::array::from_fn(|_| AtomicI64::new(now)),
            may_evict: AtomicBool::new(false),
            evictions: Mutex::default(),
        })
    }

    /// The time by the clock that judges this lane's sales, as of the last poll for changes.
    pub fn time_at(&self, lane: Lane, instant: Instant) -> Time {
        let elapsed_ms = millis(instant.saturating_duration_since(self.started));
        Time(self.clocks[lane.index()].load(Ordering::Relaxed) + elapsed_ms)
    }

    pub(super) fn set_time(&self, lane: Lane, now: Time) {
        let elapsed_ms = millis(self.started.elapsed());
        self.clocks[lane.index()].store(now.0 - elapsed_ms, Ordering::Relaxed);
    }

    pub(super) async fn run_until(
        &self,
        deadline: Instant,
        script: Script,
        lane: Lane,
        keys: &[Bytes],
        args: Args,
    ) -> Result<Reply> {
        if self.may_evict.load(Ordering::Relaxed) {
            return Err(eviction_error());
        }
        self.link
            .evaluate(deadline, lane, script.program(), keys, args)
            .await
    }

    pub(super) async fn run_on_lane(
        &self,
        script: Script,
        lane: Lane,
        args: Args,
    ) -> Result<Reply> {
        let keys = script.keys(lane, None);
        self.run_until(Instant::now() + CALL_TIMEOUT, script, lane, &keys, args)
            .await
    }

    pub(super) async fn run_on_sale(
        &self,
        script: Script,
        sale: &SaleId,
        args: Args,
    ) -> Result<Reply> {
        let lane = sale.lane();
        let keys = script.keys(lane, Some(sale));
        self.run_until(Instant::now() + CALL_TIMEOUT, script, lane, &keys, args)
            .await
    }
}

/// The first argument of a script that lua/lib/owner.lua guards.
pub(super) fn as_owner(ledger: &LedgerIdentity) -> Args {
    Args::default().text(ledger.to_string())
}

pub(super) fn eviction_error() -> GateError {
    let cure = "the server may evict keys, which would give buyers wrong answers; \
        set maxmemory-policy noeviction";
    GateError::Misconfigured(cure.into())
}
