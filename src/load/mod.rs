//! Simulated buyers, for the demo and for load tests.

mod buyer_api;
mod crowd;
mod replay;

pub use crowd::Crowd;
pub use replay::{Replay, Route};
