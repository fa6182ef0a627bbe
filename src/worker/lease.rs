//! Keeps one lane for this worker's ledger, and takes it only where no other copy is in use.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::custody::Mandate;
use super::error::Result;
use super::kinship::{EMPTIED_GATE, OTHER_LEDGER};
use super::stores::Stores;
use crate::gate::LeaseState;
use crate::gate::timing::{BEAT, LEASE};
use crate::log::error_sparsely;
use crate::sale::{Lane, LedgerIdentity};

/// Another instance that outlives this is not a predecessor on its way out, but the one in use.
/// This worker then never takes its place, not even while that one is being restarted.
const LONGEST_HANDOVER: Duration = Duration::from_secs(12);

const OTHER_INSTANCE: &str = "Redis is in use by workers of another copy of this database. Nothing \
    is changed. If this copy is meant to replace that one, stop those workers and restart this one.";

/// Another instance of the ledger that has been seen to own the lane.
#[derive(Clone, Copy)]
struct Rival {
    first_seen: Instant,
    last_alive: Instant,
}

#[derive(Debug, PartialEq)]
enum Decision {
    Take,
    /// It may only be that the other's lease has yet to run out.
    Wait,
    KeepAway(&'static str),
}

#[derive(Default)]
struct Tenure {
    /// The ledger for which this worker last held the lane.
    held_as: Option<LedgerIdentity>,
    rival: Option<Rival>,
    has_seen_other_ledger: bool,
}

impl Tenure {
    /// For a lane that is not the mandate's.
    fn decide(&mut self, lease: &LeaseState, mandate: &Mandate, now: Instant) -> Decision {
        if lease.owner.is_none() && self.has_seen_other_ledger {
            return Decision::KeepAway(EMPTIED_GATE);
        }
        if let Some(owner) = &lease.owner {
            if owner.id != mandate.ledger.id && !mandate.predecessors.contains(&owner.id) {
                self.has_seen_other_ledger = true;
                return Decision::KeepAway(OTHER_LEDGER);
            }
            // The same URL now leads to a new instance, as after a restart or a failover.
            if self.held_as.as_ref() == Some(owner) {
                return Decision::Take;
            }
            self.note_rival(lease.renewed_ago, now);
        }
        match self.rival {
            Some(rival) if rival.last_alive > rival.first_seen + LONGEST_HANDOVER => {
                Decision::KeepAway(OTHER_INSTANCE)
            }
            Some(rival) if now >= rival.last_alive + LEASE => Decision::Take,
            Some(rival) if rival.last_alive > rival.first_seen + BEAT => {
                Decision::KeepAway(OTHER_INSTANCE)
            }
            Some(_) => Decision::Wait,
            None => Decision::Take,
        }
    }

    /// By this process's own clock, since Redis may forget the lease or have its clock set.
    fn note_rival(&mut self, renewed_ago: Option<Duration>, now: Instant) {
        let renewed_at = renewed_ago.and_then(|ago| now.checked_sub(ago.min(LEASE)));
        let rival = self.rival.get_or_insert(Rival {
            first_seen: now,
            last_alive: renewed_at.unwrap_or(now),
        });
        rival.last_alive = renewed_at.map_or(rival.last_alive, |at| at.max(rival.last_alive));
    }
}

pub(super) async fn keep(stores: Arc<Stores>, lane: Lane) {
    let mut mandates = stores.custody.mandate.subscribe();
    let mut tenure = Tenure::default();
    loop {
        let mandate = mandates.borrow_and_update().clone();
        let holder = match mandate {
            None => None,
            Some(mandate) => renew(&stores, lane, &mandate, &mut tenure)
                .await
                .unwrap_or_else(|_| {
                    stores.custody.note_trouble(lane);
                    None
                }),
        };
        stores
            .custody
            .holder(lane)
            .send_if_modified(|known| std::mem::replace(known, holder) != *known);
        if tokio::time::timeout(BEAT, mandates.changed()).await.is_ok() {
            tenure = Tenure {
                held_as: tenure.held_as,
                ..Tenure::default()
            };
        }
    }
}

/// Gives the ledger if the lane is its own.
async fn renew(
    stores: &Stores,
    lane: Lane,
    mandate: &Mandate,
    tenure: &mut Tenure,
) -> Result<Option<LedgerIdentity>> {
    let ledger = &mandate.ledger;
    let beaten_at = stores.custody.ledger.lock().beaten_at;
    let reaches_ledger = beaten_at.is_some_and(|time| time.elapsed() < 2 * BEAT);
    let mut lease = stores
        .gate
        .renew_lease(lane, ledger, reaches_ledger)
        .await?;
    let mut objection = None;
    if lease.owner.as_ref() != Some(ledger) {
        match tenure.decide(&lease, mandate, Instant::now()) {
            Decision::Take => {
                lease = stores
                    .gate
                    .take_lane(lane, ledger, lease.owner.as_ref())
                    .await?
            }
            Decision::Wait => {}
            Decision::KeepAway(why) => {
                error_sparsely!("{why}");
                objection = Some(why);
            }
        }
    }

    let mut status = stores.custody.lane(lane);
    status.objection = objection;
    if lease.owner.as_ref() != Some(ledger) {
        status.lease = None;
        status.agreed_with = None;
        return Ok(None);
    }
    status.lease = Some((lease, Instant::now()));
    *tenure = Tenure {
        held_as: Some(ledger.clone()),
        ..Tenure::default()
    };
    Ok(Some(ledger.clone()))
}

#[cfg(test)]
mod tests {
    use super::Decision::{KeepAway, Take, Wait};
    use super::*;

    /// What a worker of the ledger "ours" decides each second, on seeing these owners and leases.
    fn decisions(
        held_as: &str,
        seen: impl IntoIterator<Item = (&'static str, Option<u64>)>,
    ) -> Vec<Decision> {
        let mandate = Mandate {
            ledger: "ours new".parse().unwrap(),
            predecessors: vec!["earlier".into()],
        };
        let mut tenure = Tenure {
            held_as: held_as.parse().ok(),
            ..Tenure::default()
        };
        let start = Instant::now() + LEASE;
        let decide = |(second, (owner, renewed_ago)): (u64, (&str, Option<u64>))| {
            let renewed_ago = renewed_ago.map(Duration::from_secs);
            let lease = LeaseState {
                owner: owner.parse().ok(),
                renewed_ago,
                ..LeaseState::default()
            };
            tenure.decide(&lease, &mandate, start + Duration::from_secs(second))
        };
        (0..).zip(seen).map(decide).collect()
    }

    #[test]
    fn a_lane_is_taken_when_vacant_lapsed_or_last_held_by_this_worker() {
        assert_eq!(decisions("", [("", None)]), [Take]);
        assert_eq!(
            decisions("", [("ours old", Some(3)), ("ours old", Some(4))]),
            [Wait, Take]
        );
        assert_eq!(decisions("", [("earlier old", Some(60))]), [Take]);
        assert_eq!(decisions("ours old", [("ours old", Some(0))]), [Take]);
        assert_eq!(
            decisions("theirs old", [("theirs old", Some(60))]),
            [KeepAway(OTHER_LEDGER)]
        );
    }

    #[test]
    fn another_ledgers_lane_is_not_taken_when_redis_forgets_it() {
        let seen = [("theirs old", Some(0)), ("", None)];
        assert_eq!(decisions("", seen)[1], KeepAway(EMPTIED_GATE));
    }

    #[test]
    fn a_copy_does_not_slip_in_when_redis_forgets_or_the_real_workers_restart() {
        let alive = ("ours old", Some(0));
        for gap in [("", None), ("ours old", None), ("ours old", Some(3600))] {
            assert_ne!(decisions("", [alive, gap])[1], Take);
            let long_after = decisions("", [alive; 14].into_iter().chain([gap; 60]));
            assert_eq!(long_after.last(), Some(&KeepAway(OTHER_INSTANCE)));
        }
    }
}
