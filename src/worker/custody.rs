//! Where this worker stands with each lane. The jobs write here what they find, and read here what
//! they may do.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::gate::LeaseState;
use crate::gate::timing::BEAT;
use crate::sale::{LANES, Lane, LedgerIdentity};

/// An outage too short to hold the deadlines may still have cost a shop one try. So after any
/// trouble, nothing expires for this long.
const CALM_AFTER_TROUBLE: Duration = Duration::from_secs(3);
/// A worker is ready if it has done each of its rounds within this time.
const READY_WITHIN: Duration = Duration::from_secs(3);

/// The ledger that this worker speaks for, once it has been found to belong with the gate.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Mandate {
    pub ledger: LedgerIdentity,
    /// Other ledger ids that own lanes, although their sales are this ledger's.
    pub predecessors: Vec<String>,
}

#[derive(Default)]
pub(super) struct LaneStatus {
    /// The last answer to a renewal, and when it came.
    pub lease: Option<(LeaseState, Instant)>,
    /// The ledger that the lane was last compared with, until another has taken the lane.
    pub agreed_with: Option<LedgerIdentity>,
    pub compared_at: Option<Instant>,
    pub cannot_compare: bool,
    pub settle_error: Option<String>,
    /// Why the lane is not this worker's.
    pub objection: Option<&'static str>,
    pub troubled_at: Option<Instant>,
}

fn is_within(time: Option<Instant>, limit: Duration) -> bool {
    time.is_some_and(|time| time.elapsed() < limit)
}

impl LaneStatus {
    pub fn may_expire(&self) -> bool {
        !is_within(self.troubled_at, CALM_AFTER_TROUBLE)
    }

    /// The lease and its age, if this worker can take the lane's payments and publish its wins.
    pub fn served_lease(&self, ledger: &LedgerIdentity) -> Option<(&LeaseState, Duration)> {
        let (lease, heard_at) = self.lease.as_ref()?;
        let is_served = lease.is_loaded
            && self.agreed_with.as_ref() == Some(ledger)
            && !self.cannot_compare
            && self.settle_error.is_none()
            && !is_within(self.troubled_at, BEAT);
        is_served.then(|| (lease, heard_at.elapsed()))
    }
}

#[derive(Default)]
pub(super) struct LedgerStatus {
    pub beaten_at: Option<Instant>,
    /// Why there is no mandate.
    pub objection: Option<&'static str>,
}

#[derive(Default)]
pub(super) struct Custody {
    pub mandate: watch::Sender<Option<Mandate>>,
    pub ledger: Mutex<LedgerStatus>,
    /// Per lane, the ledger for which this worker holds the lease.
    holders: [watch::Sender<Option<LedgerIdentity>>; LANES],
    lanes: [Mutex<LaneStatus>; LANES],
}

impl Custody {
    pub fn lane(&self, lane: Lane) -> parking_lot::MutexGuard<'_, LaneStatus> {
        self.lanes[lane.index()].lock()
    }

    pub fn holder(&self, lane: Lane) -> &watch::Sender<Option<LedgerIdentity>> {
        &self.holders[lane.index()]
    }

    pub async fn until_held(&self, lane: Lane) -> LedgerIdentity {
        let mut holder = self.holder(lane).subscribe();
        let held = holder
            .wait_for(Option::is_some)
            .await
            .expect("`self` holds the sender");
        held.clone().expect("it was waited for")
    }

    pub fn note_trouble(&self, lane: Lane) {
        self.lane(lane).troubled_at = Some(Instant::now());
    }

    /// The lanes that have been compared with the ledger as it is now.
    pub fn agreed_lanes(&self) -> Vec<Lane> {
        let Some(Mandate { ledger, .. }) = self.mandate.borrow().clone() else {
            return Vec::new();
        };
        Lane::all()
            .filter(|lane| self.lane(*lane).agreed_with.as_ref() == Some(&ledger))
            .collect()
    }

    pub fn has_agreed_on_all(&self) -> bool {
        self.agreed_lanes().len() == LANES
    }

    /// The agreed lanes that this worker holds.
    pub fn held_lanes(&self) -> Vec<Lane> {
        let mut lanes = self.agreed_lanes();
        lanes.retain(|lane| self.holder(*lane).borrow().is_some());
        lanes
    }

    /// Another ledger's gate is left alone.
    pub fn may_announce(&self) -> bool {
        let is_compared = self.lane(Lane::FIRST).agreed_with.is_some();
        is_compared && self.objection().is_none()
    }

    /// Why this worker keeps away from the gate.
    pub fn objection(&self) -> Option<&'static str> {
        let about_ledger = self.ledger.lock().objection;
        about_ledger.or_else(|| Lane::all().find_map(|lane| self.lane(lane).objection))
    }

    /// Why this worker is not ready.
    pub fn shortcoming(&self) -> Option<String> {
        if let Some(objection) = self.objection() {
            return Some(objection.into());
        }
        if let Some(error) = Lane::all().find_map(|lane| self.lane(lane).settle_error.clone()) {
            return Some(format!("Claims cannot be settled. {error}"));
        }
        let is_compared =
            Lane::all().all(|lane| is_within(self.lane(lane).compared_at, READY_WITHIN));
        let is_beating = is_within(self.ledger.lock().beaten_at, READY_WITHIN);
        let is_ready = is_compared && is_beating && self.has_agreed_on_all();
        (!is_ready)
            .then(|| "Redis or Postgres does not answer, or they have yet to be compared.".into())
    }
}
