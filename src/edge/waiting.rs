//! Requests that wait for the worker's decision.
//!
//! One task per sale watches its head for all of them. When it moves they wake together, and so
//! read their results in one batch.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use hyper::header::{HeaderMap, HeaderName, HeaderValue};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout_at};
use tokio_util::sync::CancellationToken;

use crate::gate::{Account, Gate, GateError};
use crate::process::spawn_vital;
use crate::sale::SaleId;

/// From the request's arrival. The shipped nginx gives an edge four seconds.
const LONGEST_WAIT_SECONDS: u64 = 3;
const WATCH_EVERY: Duration = Duration::from_millis(10);

static PREFER: HeaderName = HeaderName::from_static("prefer");
static PREFERENCE_APPLIED: HeaderName = HeaderName::from_static("preference-applied");

/// How long a request may wait.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Patience {
    seconds: u64,
}

impl Patience {
    pub const LONGEST: Self = Self {
        seconds: LONGEST_WAIT_SECONDS,
    };

    /// By RFC 7240, the first `wait` counts, and what cannot be read is ignored.
    pub fn preferred(headers: &HeaderMap) -> Option<Self> {
        let lines = headers
            .get_all(&PREFER)
            .iter()
            .filter_map(|line| line.to_str().ok());
        let (_, digits) = lines
            .flat_map(|line| line.split(','))
            .filter_map(|preference| preference.split(';').next()?.split_once('='))
            .find(|(name, _)| name.trim().eq_ignore_ascii_case("wait"))?;
        let asked: u64 = digits.trim().trim_matches('"').parse().ok()?;
        (asked > 0).then_some(Self {
            seconds: asked.min(LONGEST_WAIT_SECONDS),
        })
    }

    pub fn acknowledge(self, reply: &mut HeaderMap) {
        let applied = HeaderValue::try_from(format!("wait={}", self.seconds));
        reply.insert(&PREFERENCE_APPLIED, applied.expect("ASCII"));
    }
}

pub(super) struct Waiters {
    gate: Arc<Gate>,
    /// A sale has an entry while its task runs.
    watched: Mutex<HashMap<SaleId, watch::Sender<()>>>,
    room: Semaphore,
    stop: CancellationToken,
}

/// Hears of every publish since it was made.
pub(super) struct Wait<'a> {
    waiters: &'a Waiters,
    published: watch::Receiver<()>,
    deadline: Instant,
}

impl Waiters {
    pub fn new(gate: &Arc<Gate>, max_waiting: usize, stop: CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            gate: gate.clone(),
            watched: Mutex::default(),
            room: Semaphore::new(max_waiting),
            stop,
        })
    }

    /// To be called before the gate is first asked, so that no publish is missed. `None` while too
    /// many requests are waiting.
    pub fn begin(
        self: &Arc<Self>,
        sale: &SaleId,
        arrived_at: Instant,
        patience: Patience,
    ) -> Option<Wait<'_>> {
        if self.room.available_permits() == 0 {
            return None;
        }
        let mut watched = self.watched.lock();
        let publishes = watched.entry(sale.clone()).or_insert_with(|| {
            spawn_vital(self.clone().watch(sale.clone()));
            watch::Sender::new(())
        });
        Some(Wait {
            waiters: self,
            published: publishes.subscribe(),
            deadline: arrived_at + Duration::from_secs(patience.seconds),
        })
    }

    async fn watch(self: Arc<Self>, sale: SaleId) {
        let mut known = None;
        loop {
            sleep(WATCH_EVERY).await;
            let Some(publishes) = self.audience(&sale) else {
                return;
            };
            // The view logs a gate that is away.
            if let Ok(head) = self.gate.head(&sale).await
                && head != known
            {
                known = head;
                publishes.send_replace(());
            }
        }
    }

    /// Forgets the sale if nobody waits for it.
    fn audience(&self, sale: &SaleId) -> Option<watch::Sender<()>> {
        let mut watched = self.watched.lock();
        if watched.get(sale)?.is_closed() {
            watched.remove(sale);
        }
        watched.get(sale).cloned()
    }
}

impl Wait<'_> {
    /// Reads the account again after each publish. Gives the last that it could read, decided or not.
    pub async fn until<F: Future<Output = Result<Account, GateError>>>(
        mut self,
        is_decided: impl Fn(&Account) -> bool,
        mut account: Account,
        read: impl Fn() -> F,
    ) -> Account {
        let Ok(_place) = self.waiters.room.try_acquire() else {
            return account;
        };
        let following = async {
            while !is_decided(&account) && self.published.changed().await.is_ok() {
                if let Ok(newer) = read().await {
                    account = newer;
                }
            }
        };
        let in_time = timeout_at(self.deadline.into(), following);
        self.waiters.stop.run_until_cancelled(in_time).await;
        account
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_is_found_among_other_preferences_and_is_capped() {
        for (header, seconds) in [
            ("wait=2", Some(2)),
            ("respond-async, WAIT = \"1\"; x=y, wait=2", Some(1)),
            ("wait=600", Some(3)),
            ("wait=0", None),
            ("wait=-1", None),
            ("wait=soon", None),
            ("return=minimal", None),
        ] {
            let headers =
                HeaderMap::from_iter([(PREFER.clone(), HeaderValue::from_static(header))]);
            assert_eq!(
                Patience::preferred(&headers),
                seconds.map(|seconds| Patience { seconds }),
                "{header}"
            );
        }
    }
}
