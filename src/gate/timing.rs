//! The times on which edges, workers and scripts rely together, with what must hold between them.

use std::time::Duration;

pub use crate::link::CALL_TIMEOUT;
use crate::sale::Service;

/// A batch admits nothing this close to the moment at which the edge gives up on it.
pub const DEADLINE_MARGIN: Duration = Duration::from_millis(200);
const _: () = assert!(millis(DEADLINE_MARGIN) < millis(CALL_TIMEOUT) / 2);

/// How often an edge asks what has changed.
pub const POLL_EVERY: Duration = Duration::from_millis(80);
/// An edge refuses buyers without asking the gate only from a view this fresh.
pub const REFUSE_WITHIN: Duration = Duration::from_millis(200);
/// The gate keeps what reopens closed for this long.
pub const REOPEN_HOLD: Duration = Duration::from_millis(250);
// One late poll must not send the refused crowd to Redis.
const _: () = assert!(2 * millis(POLL_EVERY) < millis(REFUSE_WITHIN));
// So no edge refuses a buyer who has just been admitted.
const _: () = assert!(millis(REFUSE_WITHIN) < millis(REOPEN_HOLD));

/// Challenges and paths are counted per buyer over this time.
pub const PERMIT_WINDOW: Duration = Duration::from_secs(60);
pub const CHALLENGE_LIFETIME: Duration = Duration::from_secs(170);
/// The gate remembers a counter or a used challenge for at least this long.
pub const PERMIT_GENERATION: Duration = Duration::from_secs(180);
const _: () = assert!(millis(PERMIT_WINDOW) < millis(PERMIT_GENERATION));
const _: () = assert!(millis(CHALLENGE_LIFETIME) < millis(PERMIT_GENERATION));

pub const SESSION_LIFETIME: Duration = Duration::from_secs(12 * 3600);

/// How often edges and workers show that they are alive.
pub const BEAT: Duration = Duration::from_millis(500);
/// A lane passes to another instance of its ledger once no worker has renewed it for this long.
pub const LEASE: Duration = Duration::from_secs(4);
/// A secret may be replaced once no edge has used it for this long.
pub const SECRET_LAPSE: Duration = Duration::from_millis(1500);
// A renewal that hangs once does not cost the lease.
const _: () = assert!(millis(CALL_TIMEOUT) + 2 * millis(BEAT) < millis(LEASE));
const _: () = assert!(2 * millis(BEAT) < millis(SECRET_LAPSE));
// A sign of life passes through an edge's beat and two of a worker's before it is on record.
const _: () = assert!(3 * millis(BEAT) < Service::SHORTEST_OUTAGE_MS);

/// How often a daemon describes itself for operators.
pub const ANNOUNCE_EVERY: Duration = Duration::from_secs(2);
/// One that has been silent for this long is shown so, and later not at all.
pub const DAEMON_SILENCE: Duration = Duration::from_secs(5);
pub const FORGET_DAEMON: Duration = Duration::from_secs(60);
const _: () = assert!(2 * millis(ANNOUNCE_EVERY) < millis(DAEMON_SILENCE));

pub const fn millis(duration: Duration) -> i64 {
    duration.as_millis() as i64
}
