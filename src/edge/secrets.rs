//! Finds out whether this edge's secrets are those of the other edges.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::gate::timing::{BEAT, SECRET_LAPSE};
use crate::gate::{Gate, Standing};
use crate::log::error_sparsely;
use crate::process::spawn_vital;

/// An edge that has been refused for longer than this was started beside edges that went on
/// running. Its secret never takes over, not even while those are being restarted.
const LONGEST_HANDOVER: Duration = Duration::from_secs(6);

#[derive(Clone, Copy)]
enum Finding {
    Unchecked,
    Accepted,
    RefusedSince(Instant),
}

impl Finding {
    fn standing(self) -> Standing {
        match self {
            Self::Unchecked => Standing::New,
            Self::Accepted => Standing::Accepted,
            Self::RefusedSince(since)
                if (SECRET_LAPSE..LONGEST_HANDOVER).contains(&since.elapsed()) =>
            {
                Standing::Candidate
            }
            Self::RefusedSince(_) => Standing::Refused,
        }
    }
}

struct Checked {
    setting: &'static str,
    /// The main one first.
    fingerprints: Vec<String>,
    finding: Mutex<Finding>,
}

impl Checked {
    fn complaint(&self) -> String {
        format!(
            "{} is not the one that the other edges use. Correct it, or to change it on all edges, \
             rotate it with its _ALT.",
            self.setting
        )
    }

    async fn check(&self, gate: &Gate) {
        let finding = *self.finding.lock();
        // While the gate is away, the last finding stands.
        let Ok(is_accepted) = gate
            .vouch(self.setting, finding.standing(), &self.fingerprints)
            .await
        else {
            return;
        };
        *self.finding.lock() = match (is_accepted, finding) {
            (true, _) => Finding::Accepted,
            (false, Finding::RefusedSince(_)) => finding,
            (false, _) => Finding::RefusedSince(Instant::now()),
        };
        if !is_accepted {
            error_sparsely!("{}", self.complaint());
        }
    }
}

pub(super) struct SecretCheck(Vec<Checked>);

impl SecretCheck {
    /// Takes the fingerprints of each secret and its `_ALT`.
    pub fn start(gate: &Arc<Gate>, own: Vec<String>, shops: Vec<String>) -> Arc<Self> {
        let secrets = [("FLASHSALE_SECRET", own), ("FLASHSALE_SHOP_SECRET", shops)];
        let set = secrets
            .into_iter()
            .filter(|(_, fingerprints)| !fingerprints.is_empty());
        let checked = set.map(|(setting, fingerprints)| Checked {
            setting,
            fingerprints,
            finding: Mutex::new(Finding::Unchecked),
        });
        let check = Arc::new(Self(checked.collect()));
        spawn_vital(check.clone().keep_checking(gate.clone()));
        check
    }

    async fn keep_checking(self: Arc<Self>, gate: Arc<Gate>) {
        loop {
            for secret in &self.0 {
                secret.check(&gate).await;
            }
            tokio::time::sleep(BEAT).await;
        }
    }

    pub fn is_at_odds(&self) -> bool {
        self.0
            .iter()
            .any(|secret| matches!(*secret.finding.lock(), Finding::RefusedSince(_)))
    }

    /// Why the edge is not ready.
    pub fn shortcoming(&self) -> Option<String> {
        self.0
            .iter()
            .find_map(|secret| match *secret.finding.lock() {
                Finding::Accepted => None,
                Finding::Unchecked => Some("The secrets have yet to be checked.".into()),
                Finding::RefusedSince(_) => Some(secret.complaint()),
            })
    }
}
