//! Leases notifications from the ledger's queue, sends them concurrently, and reports the outcomes.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::MailService;
use super::errors::SendError;
use crate::api::{NotificationExchange, NotificationId, NotificationOutcome, NotificationResult};
use crate::log::warn_sparsely;
use crate::storefront::clients::WorkerClient;

const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// While sending fails, one message is tried per this interval.
const RETRY_DELAY: Duration = Duration::from_secs(1);
/// A lease lasts ten seconds.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(3);
/// Few are leased ahead, so that a win overtakes the rest of the queue.
const LEASES_PER_CONNECTION: usize = 3;
/// Each is reported or renewed in one exchange, which takes up to 1,000.
const MAX_LEASE_COUNT: usize = 500;

pub(super) struct Dispatcher {
    mail: Arc<MailService>,
    worker: WorkerClient,
    tasks: JoinSet<NotificationResult>,
    in_flight: HashSet<NotificationId>,
    unreported_results: Vec<NotificationResult>,
    renewed_at: Instant,
}

async fn select_outcome(result: Result<(), SendError>) -> NotificationOutcome {
    let error = match result {
        Ok(()) => return NotificationOutcome::Sent,
        Err(SendError::RecipientRejected) => return NotificationOutcome::Rejected,
        Err(error) => error,
    };
    warn_sparsely!(%error, "a mail will be retried");
    sleep(RETRY_DELAY).await;
    match error {
        SendError::ServerUnavailable(_) | SendError::NotPrepared(_) => {
            NotificationOutcome::Released
        }
        _ => NotificationOutcome::Failed,
    }
}

impl Dispatcher {
    pub fn new(mail: Arc<MailService>, worker: WorkerClient) -> Self {
        Self {
            mail,
            worker,
            tasks: JoinSet::new(),
            in_flight: HashSet::new(),
            unreported_results: Vec::new(),
            renewed_at: Instant::now(),
        }
    }

    fn get_capacity(&self) -> usize {
        match self.mail.health.get_error() {
            // The probe loop notices when the server returns.
            Some(SendError::ServerUnavailable(_)) => 0,
            Some(_) => 1,
            None => (self.mail.smtp.notification_connection_count * LEASES_PER_CONNECTION)
                .min(MAX_LEASE_COUNT),
        }
    }

    /// Returns when at most `max_remaining` tasks are left, or after `POLL_INTERVAL`.
    async fn collect_results(&mut self, max_remaining: usize) {
        let join_tasks = async {
            while self.tasks.len() > max_remaining
                && let Some(result) = self.tasks.join_next().await
            {
                let result = result.expect("a send task does not panic");
                self.in_flight.remove(&result.id);
                self.unreported_results.push(result);
            }
        };
        let _ = timeout(POLL_INTERVAL, join_tasks).await;
    }

    /// Returns whether more may be due at once.
    async fn exchange_leases(&mut self, limit: usize) -> bool {
        let mut results = self.unreported_results.clone();
        if self.renewed_at.elapsed() >= RENEWAL_INTERVAL {
            self.renewed_at = Instant::now();
            let outcome = NotificationOutcome::Sending;
            results.extend(
                self.in_flight
                    .iter()
                    .map(|&id| NotificationResult { id, outcome }),
            );
        }
        if results.is_empty() && limit == 0 {
            return false;
        }
        let batch = match self
            .worker
            .exchange_notifications(&NotificationExchange { results, limit })
            .await
        {
            Ok(batch) => batch,
            Err(error) => {
                warn_sparsely!(%error, "cannot lease notifications");
                return false;
            }
        };
        self.unreported_results.clear();
        for notification in batch.notifications {
            let id = notification.id;
            // A lease that expired during a worker outage may be granted again.
            if self.in_flight.insert(id) {
                let mail = self.mail.clone();
                self.tasks.spawn(async move {
                    let outcome = select_outcome(mail.send_notification(&notification).await).await;
                    NotificationResult { id, outcome }
                });
            }
        }
        batch.may_have_more && limit > 0
    }

    /// After `stop`, it reports what finishes within `POLL_INTERVAL`. The other leases expire.
    pub async fn run_loop(mut self, stop: CancellationToken) {
        while !stop.is_cancelled() {
            let capacity = self.get_capacity();
            let may_have_more = self
                .exchange_leases(capacity.saturating_sub(self.in_flight.len()))
                .await;
            if may_have_more {
                self.collect_results(capacity / 2).await;
            } else {
                tokio::join!(self.collect_results(0), sleep(POLL_INTERVAL));
            }
        }
        self.collect_results(0).await;
        self.exchange_leases(0).await;
    }
}
