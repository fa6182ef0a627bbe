//! A failure of either store.

use crate::gate::GateError;
use crate::ledger::LedgerError;
use crate::sale::Refusal;

#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    #[error(transparent)]
    Gate(#[from] GateError),
    #[error(transparent)]
    Ledger(#[from] LedgerError),
}

pub(super) type Result<T> = std::result::Result<T, WorkerError>;

impl From<WorkerError> for Refusal {
    fn from(error: WorkerError) -> Self {
        match error {
            WorkerError::Gate(error) => error.into(),
            WorkerError::Ledger(error) => error.into(),
        }
    }
}
