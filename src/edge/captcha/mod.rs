//! Challenges. Each is bound to a buyer and a sale and expires; the gate allows it one attempt.

mod challenge;
mod math;
mod picture;
mod pow;
mod queue;

pub use challenge::solve;
pub(super) use challenge::{Attempt, Challenge, ChallengeWish, Checked, Verdict, check, prepare};
pub(super) use queue::ChallengeQueue;
