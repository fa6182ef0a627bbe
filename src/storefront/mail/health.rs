//! Tracks whether mail can be sent, from the results of sends and probes.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::errors::SendError;

/// Throttling is routine, unless no message has been accepted for this long.
const MAX_THROTTLE_DURATION: Duration = Duration::from_secs(10);
/// An error that only a message can disprove is dropped after this.
const ERROR_TTL: Duration = Duration::from_mins(1);

struct Failure {
    error: SendError,
    first_at: Instant,
    last_at: Instant,
}

#[derive(Default)]
pub struct MailHealth(Mutex<Option<Failure>>);

impl MailHealth {
    pub(super) fn record_send(&self, result: &Result<(), SendError>) {
        let mut failure = self.0.lock();
        match result {
            Ok(()) | Err(SendError::RecipientRejected) => *failure = None,
            Err(SendError::RecipientDeferred(_)) => {}
            Err(error) => {
                let now = Instant::now();
                let ongoing = failure
                    .take()
                    .filter(|failure| failure.last_at.elapsed() < MAX_THROTTLE_DURATION);
                *failure = Some(Failure {
                    error: error.clone(),
                    first_at: ongoing.map_or(now, |failure| failure.first_at),
                    last_at: now,
                });
            }
        }
    }

    /// A probe sends no message, so its success clears only a connection error.
    pub(super) fn record_probe(&self, result: &Result<(), SendError>) {
        if result.is_err() || self.is_server_unavailable() {
            self.record_send(result);
        }
    }

    pub(super) fn is_server_unavailable(&self) -> bool {
        matches!(self.get_error(), Some(SendError::ServerUnavailable(_)))
    }

    pub fn get_error(&self) -> Option<SendError> {
        let failure = self.0.lock();
        let failure = failure
            .as_ref()
            .filter(|failure| failure.last_at.elapsed() < ERROR_TTL)?;
        let is_routine = matches!(failure.error, SendError::Throttled(_))
            && failure.last_at - failure.first_at < MAX_THROTTLE_DURATION;
        (!is_routine).then(|| failure.error.clone())
    }
}
