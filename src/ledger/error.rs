//! What can go wrong with Postgres, sorted by what the caller should do about it.

use std::error::Error as _;

use tokio_postgres::error::SqlState;

use crate::log::warn_sparsely;
use crate::sale::{Code, Refusal};
use crate::tls::TlsSettingNames;

const TLS_SETTINGS: TlsSettingNames = TlsSettingNames {
    authorities: "sslrootcert in the URL",
    certificate_and_key: "sslcert and sslkey in the URL",
};
const HOPELESS_STATES: [SqlState; 4] = [
    SqlState::INVALID_PASSWORD,
    SqlState::INVALID_AUTHORIZATION_SPECIFICATION,
    SqlState::INVALID_CATALOG_NAME,
    SqlState::INSUFFICIENT_PRIVILEGE,
];
/// The driver's own errors have no code.
const HOPELESS_TEXTS: [&str; 3] = [
    "does not support TLS",
    "invalid configuration",
    "authentication failed",
];

#[derive(Clone, Debug, thiserror::Error)]
pub enum LedgerError {
    /// Waiting will not help: a wrong password, database or certificate.
    #[error("Postgres: {0}")]
    Misconfigured(String),
    #[error("Postgres: the ledger's tables are missing")]
    NotMigrated,
    #[error(
        "Postgres: this ledger has not been compared with Redis, or is not the one that Redis belongs to"
    )]
    NotTheGates,
    /// The database's encoding lacks a character. The change was rolled back.
    #[error("Postgres: {0}")]
    Unstorable(String),
    /// If this ends a change, its outcome is unknown.
    #[error("Postgres: {0}")]
    Unavailable(String),
}

pub(super) type Result<T> = std::result::Result<T, LedgerError>;

pub(super) fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl From<tokio_postgres::Error> for LedgerError {
    fn from(error: tokio_postgres::Error) -> Self {
        let text = describe(&error);
        if let Some(explanation) = TLS_SETTINGS.explain(&text) {
            return Self::Misconfigured(explanation);
        }
        match error.code() {
            Some(&SqlState::UNDEFINED_TABLE | &SqlState::INVALID_SCHEMA_NAME) => Self::NotMigrated,
            Some(&SqlState::UNTRANSLATABLE_CHARACTER) => Self::Unstorable(text),
            Some(state) if HOPELESS_STATES.contains(state) => Self::Misconfigured(text),
            _ if HOPELESS_TEXTS.iter().any(|part| text.contains(part)) => Self::Misconfigured(text),
            _ => Self::Unavailable(text),
        }
    }
}

impl From<LedgerError> for Refusal {
    fn from(error: LedgerError) -> Self {
        if let LedgerError::Unstorable(why) = error {
            return Self::invalid(format!(
                "The database is not UTF8, and cannot store this: {why}"
            ));
        }
        warn_sparsely!(%error, "answering 503");
        Code::Unavailable.into()
    }
}
