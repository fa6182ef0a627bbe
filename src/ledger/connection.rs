//! The pool, and transactions with a deadline on every statement.
//!
//! Settings are local to a transaction, and behind a pooler no statement is named, so that PgBouncer's
//! transaction mode works.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use bb8::{ManageConnection, Pool, PooledConnection};
use futures_util::future::select_ok;
use tokio::try_join;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::definition_cache::DefinitionCache;
use super::error::{LedgerError, Result};
use super::param::Param;
use super::plans::Plans;
use super::sql;

const CHECKOUT_TIMEOUT: Duration = Duration::from_secs(3);
/// Of several hosts, each is tried this long after the one before, which may still answer.
const HOST_STAGGER: Duration = Duration::from_millis(250);
/// Longer than the lock timeout, so it is reached only when the network has stalled.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(12);

pub struct Session {
    client: Client,
    plans: Plans,
    /// Shared by all sessions of the pool.
    pub(super) definitions: Arc<DefinitionCache>,
    /// A session that comes back in this state was abandoned midway, and is closed.
    is_mid_work: bool,
    pub(super) patience: Duration,
}

impl Session {
    pub(super) fn client(&self) -> &Client {
        &self.client
    }

    pub(super) async fn in_time<T>(
        &self,
        work: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        limit(self.patience, work).await
    }

    pub(super) async fn run(&self, statements: &str) -> Result<()> {
        self.in_time(self.client.batch_execute(statements)).await
    }

    /// Sends `begin`, `work` and the commit together. `work` must send all its statements at once.
    pub(super) async fn within<T>(
        &self,
        begin: &str,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let ((), outcome, ()) = try_join!(biased; self.run(begin), work, self.run("COMMIT"))?;
        Ok(outcome)
    }

    pub(super) async fn query(&self, statement: &str, params: &[&dyn Param]) -> Result<Vec<Row>> {
        self.in_time(self.client.query_typed(statement, &typed(params)))
            .await
    }

    /// For the statements that [`Plans`] describes.
    pub(super) async fn query_prepared(
        &self,
        statement: &'static str,
        params: &[&dyn Param],
    ) -> Result<Vec<Row>> {
        let types = params.iter().map(|param| param.typed().1);
        let Some(prepared) = self.plans.find(statement, types) else {
            return self.query(statement, params).await;
        };
        let values: Vec<_> = params.iter().map(|param| param.typed().0).collect();
        self.in_time(self.client.query(prepared, &values)).await
    }

    pub(super) async fn execute(&self, statement: &str, params: &[&dyn Param]) -> Result<u64> {
        self.in_time(self.client.execute_typed(statement, &typed(params)))
            .await
    }
}

fn typed<'a>(params: &[&'a dyn Param]) -> Vec<(&'a (dyn ToSql + Sync), Type)> {
    params.iter().map(|param| param.typed()).collect()
}

async fn limit<T>(
    patience: Duration,
    work: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
) -> Result<T> {
    let outcome = tokio::time::timeout(patience, work).await;
    Ok(outcome.map_err(|_| LedgerError::Unavailable("no answer in time".into()))??)
}

pub(super) struct Sessions {
    definitions: Arc<DefinitionCache>,
    hosts: Vec<Config>,
    tls: MakeRustlsConnect,
}

impl Sessions {
    async fn connect_to(&self, host: &Config, delay: Duration) -> Result<Session> {
        tokio::time::sleep(delay).await;
        let (client, connection) = limit(CHECKOUT_TIMEOUT, host.connect(self.tls.clone())).await?;
        // Its errors reach the client's calls.
        tokio::spawn(connection);
        let plans = Plans::new(&client, host.get_application_name());
        Ok(Session {
            definitions: self.definitions.clone(),
            plans: limit(CHECKOUT_TIMEOUT, plans).await?,
            client,
            is_mid_work: false,
            patience: STATEMENT_TIMEOUT,
        })
    }
}

impl ManageConnection for Sessions {
    type Connection = Session;
    type Error = LedgerError;

    async fn connect(&self) -> Result<Session> {
        let attempts = (0..).zip(&self.hosts);
        let attempts =
            attempts.map(|(index, host)| Box::pin(self.connect_to(host, HOST_STAGGER * index)));
        let (session, _) = select_ok(attempts).await?;
        Ok(session)
    }

    async fn is_valid(&self, session: &mut Session) -> Result<()> {
        if self.has_broken(session) {
            Err(LedgerError::Unavailable("closed".into()))
        } else {
            Ok(())
        }
    }

    fn has_broken(&self, session: &mut Session) -> bool {
        session.is_mid_work || session.client.is_closed()
    }
}

/// A session from the pool. Unless it is released, it is closed, which rolls back.
pub(super) struct Lease<'a>(PooledConnection<'a, Sessions>);

impl std::ops::Deref for Lease<'_> {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.0
    }
}

impl Lease<'_> {
    pub fn be_patient(&mut self, patience: Duration) {
        self.0.patience = patience;
    }

    pub fn release(mut self) {
        self.0.is_mid_work = false;
        self.0.patience = STATEMENT_TIMEOUT;
    }

    /// Only for a transaction whose statements all succeeded: Postgres answers the `COMMIT` of a
    /// failed one without an error.
    pub async fn commit(self) -> Result<()> {
        self.run("COMMIT").await?;
        self.release();
        Ok(())
    }

    pub async fn roll_back(self) -> Result<()> {
        self.run("ROLLBACK").await?;
        self.release();
        Ok(())
    }
}

pub(super) const BEGIN_CHANGE: &str = concat!(sql!("begin_change"), sql!("index_plans"));
pub(super) const BEGIN_READ: &str = concat!(
    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;",
    sql!("index_plans")
);

pub struct Ledger {
    pool: Pool<Sessions>,
}

impl Ledger {
    /// Connects on first use.
    pub fn new(url: &str, max_connections: u32) -> anyhow::Result<Self> {
        let address = super::url::parse(url).context("FLASHSALE_DATABASE_URL cannot be used")?;
        let tls = MakeRustlsConnect::new(address.tls.client_config()?);
        let pool = Pool::builder()
            .max_size(max_connections)
            .connection_timeout(CHECKOUT_TIMEOUT)
            .build_unchecked(Sessions {
                hosts: address.hosts,
                definitions: Arc::default(),
                tls,
            });
        Ok(Self { pool })
    }

    pub(super) async fn lease(&self) -> Result<Lease<'_>> {
        let mut session = self.pool.get().await.map_err(|error| match error {
            bb8::RunError::User(error) => error,
            bb8::RunError::TimedOut => LedgerError::Unavailable("no connection in time".into()),
        })?;
        session.is_mid_work = true;
        let Session { client, plans, .. } = &mut *session;
        limit(STATEMENT_TIMEOUT, plans.prepare_wanted(client)).await?;
        Ok(Lease(session))
    }

    /// Outside the pool, which would report a wrong password as a timeout.
    pub(super) async fn own_session(&self) -> Result<Session> {
        self.pool.dedicated_connection().await
    }

    pub(super) async fn begin(&self, begin: &str) -> Result<Lease<'_>> {
        let lease = self.lease().await?;
        lease.run(begin).await?;
        Ok(lease)
    }

    /// One statement on its own.
    pub(super) async fn query(&self, statement: &str, params: &[&dyn Param]) -> Result<Vec<Row>> {
        let lease = self.lease().await?;
        let rows = lease.query(statement, params).await?;
        lease.release();
        Ok(rows)
    }

    pub(super) async fn query_prepared(
        &self,
        statement: &'static str,
        params: &[&dyn Param],
    ) -> Result<Vec<Row>> {
        let lease = self.lease().await?;
        let rows = lease.query_prepared(statement, params).await?;
        lease.release();
        Ok(rows)
    }

    /// One statement under a transaction's settings, in a single round trip.
    pub(super) async fn query_in(
        &self,
        begin: &str,
        statement: &str,
        params: &[&dyn Param],
    ) -> Result<Vec<Row>> {
        let lease = self.lease().await?;
        let rows = lease.within(begin, lease.query(statement, params)).await?;
        lease.release();
        Ok(rows)
    }
}
