//! What can go wrong with Redis, sorted by what the caller should do about it.

use crate::log::warn_sparsely;
use crate::sale::{Code, Refusal};

#[derive(Clone, Debug, thiserror::Error)]
pub enum GateError {
    /// Waiting will not help: a wrong password, certificate or setting.
    #[error("Redis: {0}")]
    Misconfigured(String),
    /// The outcome is unknown.
    #[error("Redis: {0}")]
    Unavailable(String),
    #[error("Redis does not belong to this ledger at the moment")]
    NotOwner,
    #[error("the sale is not loaded into Redis yet")]
    NotLoaded,
    #[error("too many claims are waiting for Redis or for the worker")]
    Busy,
}

pub type Result<T> = std::result::Result<T, GateError>;

impl From<GateError> for Refusal {
    fn from(error: GateError) -> Self {
        warn_sparsely!(%error, "answering 503");
        Code::Unavailable.into()
    }
}

impl GateError {
    pub fn unknown_format() -> Self {
        Self::Unavailable("a reply in an unknown format".into())
    }
}
