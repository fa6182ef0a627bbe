//! The optional log of what buyers were answered. It drops entries rather than slow a request.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;

use crate::gate::{Gate, LoggedOutcome};
use crate::log::warn_sparsely;
use crate::process::spawn_vital;
use crate::sale::{LANES, Lane};

const WRITE_EVERY: Duration = Duration::from_millis(250);
/// Per lane and write, so that one call holds up no claim for long.
const MOST_WAITING: usize = 512;

#[derive(Default)]
pub(super) struct OutcomeLog([Mutex<Vec<(u64, LoggedOutcome)>>; LANES]);

impl OutcomeLog {
    /// `kept` counts over all lanes. `None` if it is 0.
    pub fn start(gate: &Arc<Gate>, kept: usize) -> Option<Arc<Self>> {
        let log = (kept > 0).then(Arc::<Self>::default)?;
        spawn_vital(log.clone().keep_writing(gate.clone(), kept.div_ceil(LANES)));
        Some(log)
    }

    pub fn note(&self, fingerprint: u64, outcome: impl FnOnce() -> LoggedOutcome) {
        let mut waiting = self.0[Lane::of_hash(fingerprint).index()].lock();
        if waiting.len() < MOST_WAITING {
            waiting.push((fingerprint, outcome()));
        } else {
            warn_sparsely!("the log of outcomes cannot keep up, and leaves some out");
        }
    }

    async fn keep_writing(self: Arc<Self>, gate: Arc<Gate>, kept: usize) {
        let write = async |lane: Lane| {
            let outcomes = std::mem::take(&mut *self.0[lane.index()].lock());
            if !outcomes.is_empty()
                && let Err(error) = gate.log_outcomes(lane, kept, &outcomes).await
            {
                warn_sparsely!(%error, "the log of outcomes leaves some out");
            }
        };
        loop {
            tokio::time::sleep(WRITE_EVERY).await;
            join_all(Vec::from_iter(Lane::all().map(&write))).await;
        }
    }
}
