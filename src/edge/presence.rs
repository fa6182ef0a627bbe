//! Twice a second and per lane: says that this edge is there, which keeps deadlines running, and
//! hears of the sessions that have ended. So a request needs no look-up.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use foldhash::HashSet;
use parking_lot::RwLock;
use tokio::time::MissedTickBehavior;

use super::secrets::SecretCheck;
use super::view::View;
use crate::gate::timing::{BEAT, POLL_EVERY};
use crate::gate::{Gate, GateError, SignOutCursor};
use crate::process::spawn_vital;
use crate::sale::{LANES, Lane, SessionMark};

const PRUNE_EVERY: Duration = Duration::from_secs(600);

#[derive(Default)]
struct SignOuts {
    sessions: RwLock<HashSet<SessionMark>>,
    /// The log has been read while its lane was loaded, and so after any restore of it.
    is_complete: AtomicBool,
    is_checked_in: AtomicBool,
}

pub(super) struct Presence {
    gate: Arc<Gate>,
    lanes: [SignOuts; LANES],
    ledger_outages: [AtomicBool; LANES],
}

impl Presence {
    pub fn start(gate: &Arc<Gate>, view: &Arc<View>, secrets: &Arc<SecretCheck>) -> Arc<Self> {
        let presence = Arc::new(Self {
            gate: gate.clone(),
            lanes: Default::default(),
            ledger_outages: Default::default(),
        });
        for lane in Lane::all() {
            spawn_vital(
                presence
                    .clone()
                    .keep_checking_in(lane, view.clone(), secrets.clone()),
            );
        }
        presence
    }

    /// Whether an outage of the workers or of Postgres has stopped the lane's deadlines.
    pub fn is_ledger_unavailable(&self, lane: Lane) -> bool {
        self.ledger_outages[lane.index()].load(Ordering::Relaxed)
    }

    pub fn has_ended(&self, session: SessionMark) -> bool {
        self.lanes[session.lane().index()]
            .sessions
            .read()
            .contains(&session)
    }

    /// False while this edge cannot know whether the session has ended.
    pub fn can_verify(&self, session: SessionMark) -> bool {
        let sign_outs = &self.lanes[session.lane().index()];
        sign_outs.is_complete.load(Ordering::Relaxed)
    }

    pub async fn end(&self, session: SessionMark) -> Result<(), GateError> {
        self.gate.sign_out(session.lane(), &[session]).await?;
        self.lanes[session.lane().index()]
            .sessions
            .write()
            .insert(session);
        Ok(())
    }

    /// Whether this edge has read the sign-outs from before it started, and would be missed if it went.
    pub fn is_checked_in(&self) -> bool {
        self.lanes
            .iter()
            .all(|lane| lane.is_checked_in.load(Ordering::Relaxed))
    }

    async fn check_in(
        &self,
        lane: Lane,
        is_serving: bool,
        cursor: &SignOutCursor,
    ) -> Result<SignOutCursor, GateError> {
        let sessions = &self.lanes[lane.index()].sessions;
        let log = self.gate.check_in(lane, is_serving, cursor).await?;
        self.ledger_outages[lane.index()].store(log.is_ledger_unavailable, Ordering::Relaxed);
        sessions.write().extend(&log.sessions);
        // The workers' copy lacks the last second.
        if log.is_reset {
            let known_sessions = Vec::from_iter(sessions.read().iter().copied());
            self.gate
                .restore_sign_outs(lane, known_sessions, &log.sessions)
                .await?;
        }
        Ok(log.cursor)
    }

    async fn keep_checking_in(
        self: Arc<Self>,
        lane: Lane,
        view: Arc<View>,
        secrets: Arc<SecretCheck>,
    ) {
        let known = &self.lanes[lane.index()];
        let mut cursor = SignOutCursor::default();
        let mut pruned_at = Instant::now();
        let mut beat = tokio::time::interval(BEAT);
        beat.set_missed_tick_behavior(MissedTickBehavior::Skip);
        loop {
            if known.is_checked_in.load(Ordering::Relaxed) {
                beat.tick().await;
            } else {
                tokio::time::sleep(POLL_EVERY).await;
            }
            let now = Instant::now();
            let is_lane_ready = view.is_lane_ready(lane, now);
            let is_ready = is_lane_ready && !secrets.is_at_odds();
            let is_serving = is_ready && view.shows_every_sale(lane);
            // The view logs a gate that is away.
            if let Ok(next_cursor) = self.check_in(lane, is_serving, &cursor).await {
                cursor = next_cursor;
                known.is_complete.fetch_or(is_lane_ready, Ordering::Relaxed);
                known.is_checked_in.fetch_or(is_ready, Ordering::Relaxed);
            }
            if pruned_at.elapsed() > PRUNE_EVERY {
                pruned_at = now;
                let time = self.gate.time_at(Lane::FIRST, now);
                known
                    .sessions
                    .write()
                    .retain(|session| session.expires_at > time);
            }
        }
    }
}
