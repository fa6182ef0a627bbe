//! What state the database is in, and bringing the schema up to date.

use std::time::Duration;

use super::connection::Ledger;
use super::error::{LedgerError, Result};
use super::sql;
use crate::sale::Time;

/// In order. A released migration is never edited.
const MIGRATIONS: &[&str] = &[
    sql!("migrations/0001_ledger"),
    sql!("migrations/0002_custody"),
    sql!("migrations/0003_claims"),
    sql!("migrations/0004_storefront"),
    sql!("migrations/0005_team"),
    sql!("migrations/0006_payments"),
    sql!("migrations/0007_support"),
];
const MIGRATION_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schema {
    Missing,
    /// As while a dump is being restored.
    Incomplete,
    /// Of any version.
    Whole,
}

pub struct ServerFacts {
    pub major_version: i32,
    pub now: Time,
    pub fsync: bool,
    pub is_standby: bool,
    pub encoding: String,
    pub schema: Schema,
}

impl Ledger {
    /// Changes nothing, and works on any database.
    pub async fn examine(&self) -> Result<ServerFacts> {
        let row = &self
            .own_session()
            .await?
            .query(sql!("examine_server"), &[])
            .await?[0];
        Ok(ServerFacts {
            major_version: row.get("major_version"),
            now: row.get("now"),
            fsync: row.get("fsync"),
            is_standby: row.get("is_standby"),
            encoding: row.get("encoding"),
            schema: match (row.get("has_tables"), row.get("is_whole")) {
                (false, _) => Schema::Missing,
                (true, false) => Schema::Incomplete,
                (true, true) => Schema::Whole,
            },
        })
    }

    pub async fn migrate(&self) -> Result<()> {
        let mut session = self.own_session().await?;
        session.patience = MIGRATION_TIMEOUT;
        session.run(sql!("begin_migration")).await?;
        let latest = "SELECT coalesce(max(number), 0) AS latest FROM flashsale.migrations";
        let applied: i32 = session.query(latest, &[]).await?[0].get("latest");
        let Some(missing) = MIGRATIONS.get(applied as usize..) else {
            let cure = format!(
                "the ledger is at migration {applied}, from a newer flashsale; upgrade this one"
            );
            return Err(LedgerError::Misconfigured(cure));
        };
        for (number, statements) in (applied + 1..).zip(missing) {
            session.run(statements).await?;
            session
                .execute(
                    "INSERT INTO flashsale.migrations (number) VALUES ($1)",
                    &[&number],
                )
                .await?;
        }
        session.run("COMMIT").await
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;
    use crate::sale::ClaimState;
    use crate::servers::Postgres;

    #[tokio::test]
    async fn postgres_and_rust_agree_on_the_states_and_on_which_are_live() {
        let dir = tempfile::tempdir().unwrap();
        let postgres = Postgres::start(&dir.path().join("postgres"), "password").unwrap();
        let ledger = Ledger::new(&postgres.url(), 4).unwrap();
        ledger.migrate().await.unwrap();
        let query = "SELECT state::text, flashsale.is_live(state) AS is_live \
            FROM unnest(enum_range(NULL::flashsale.claim_state)) state ORDER BY 1";
        let rows = ledger
            .own_session()
            .await
            .unwrap()
            .query(query, &[])
            .await
            .unwrap();
        let in_postgres: Vec<(&str, bool)> = rows
            .iter()
            .map(|row| (row.get("state"), row.get("is_live")))
            .collect();
        let mut in_rust: Vec<_> = ClaimState::VARIANTS
            .iter()
            .map(|state| (state.name(), state.is_live()))
            .collect();
        in_rust.sort_unstable();
        assert_eq!(in_postgres, in_rust);
    }
}
