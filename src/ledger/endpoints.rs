//! The webhook endpoints.

use serde::Serialize;
use tokio_postgres::Row;
use utoipa::ToSchema;

use super::connection::Ledger;
use super::error::Result;
use super::param::{Param, array};
use super::sql;
use crate::sale::{Author, EventType};

/// The one whose URL and secrets are in the workers' settings.
pub const DEFAULT_ENDPOINT: &str = "default";
/// Besides that one. Each costs every worker a few queries a second.
pub const MAX_ENDPOINTS: i64 = 16;

/// The number of the last event that has committed.
const NEWEST_EVENT: &str = "(SELECT last_numbered + (\
    SELECT coalesce(sum(size), 0) FROM flashsale.event_batches WHERE last_number IS NULL\
    ) FROM flashsale.outbox)";

#[derive(Default, Serialize, ToSchema)]
pub struct WebhookBacklog {
    pub pending: i64,
    /// Those of `pending` that have failed three times or more.
    pub failing: i64,
    pub failed: i64,
    /// The age of the oldest pending event.
    pub lag_seconds: f64,
    /// The endpoint answered 410. Nothing is sent until a replay, or until its URL changes.
    pub stopped: bool,
}

impl WebhookBacklog {
    pub fn of_all(webhooks: &[Webhook]) -> Self {
        let mut all = Self::default();
        for Webhook { backlog, .. } in webhooks {
            all.pending += backlog.pending;
            all.failing += backlog.failing;
            all.failed += backlog.failed;
            all.lag_seconds = all.lag_seconds.max(backlog.lag_seconds);
            all.stopped |= backlog.stopped;
        }
        all
    }
}

#[derive(Serialize, ToSchema)]
pub struct Webhook {
    pub id: String,
    /// Null for `default`, which the workers' settings name.
    pub url: Option<String>,
    pub types: Vec<EventType>,
    /// Only in the reply to creating the endpoint, or to rotating its secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    pub backlog: WebhookBacklog,
}

/// What it takes to deliver to an endpoint.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Destination {
    pub id: String,
    pub url: String,
    pub secrets: Vec<String>,
}

pub enum Added {
    New,
    /// One with that URL and those types was there, under this id.
    Already(String),
    TooMany,
}

pub(super) fn read_types(row: &Row) -> Vec<EventType> {
    let names: Vec<&str> = row.get("types");
    names
        .into_iter()
        .filter_map(|name| name.parse().ok())
        .collect()
}

impl Ledger {
    /// Events from now on will be delivered to the default endpoint.
    pub async fn start_deliveries(&self) -> Result<()> {
        let start = format!(
            "UPDATE flashsale.endpoints SET last_queued = {NEWEST_EVENT} WHERE last_queued IS NULL"
        );
        self.query(&start, &[]).await.map(drop)
    }

    /// With their secrets. Takes the digest of the default endpoint's URL.
    pub async fn webhooks(&self, default_digest: Option<&str>) -> Result<Vec<Webhook>> {
        let rows = self
            .query(sql!("read_endpoints"), &[&default_digest])
            .await?;
        Ok(array(&rows, |row| Webhook {
            id: row.get("id"),
            url: row.get("url"),
            types: read_types(row),
            secret: row.get("secret"),
            backlog: WebhookBacklog {
                pending: row.get("pending"),
                failing: row.get("failing"),
                failed: row.get("failed"),
                lag_seconds: row.get("lag_seconds"),
                stopped: row.get("stopped"),
            },
        }))
    }

    /// `None` if there is no such endpoint.
    pub async fn types_of(&self, endpoint: &str) -> Result<Option<Vec<EventType>>> {
        let select = "SELECT types FROM flashsale.endpoints WHERE id = $1";
        Ok(self
            .query(select, &[&endpoint])
            .await?
            .first()
            .map(read_types))
    }

    /// All but the default.
    pub async fn destinations(&self) -> Result<Vec<Destination>> {
        let select = "SELECT id, url, \
            array_remove(ARRAY[secret, CASE WHEN old_secret_until > now() THEN old_secret END], NULL) AS secrets \
            FROM flashsale.endpoints WHERE url IS NOT NULL";
        let rows = self.query(select, &[]).await?;
        Ok(array(&rows, |row| Destination {
            id: row.get("id"),
            url: row.get("url"),
            secrets: row.get("secrets"),
        }))
    }

    /// It gets the events from now on.
    pub async fn add_endpoint(
        &self,
        author: &Author,
        id: &str,
        url: &str,
        types: &[EventType],
        secret: &str,
    ) -> Result<Added> {
        let add = format!(
            "WITH same AS (SELECT id FROM flashsale.endpoints WHERE url = $2 AND types = $3), \
            added AS (\
                INSERT INTO flashsale.endpoints (id, url, types, secret, last_queued) \
                SELECT $1, $2, $3, $4, {NEWEST_EVENT} \
                WHERE NOT EXISTS (SELECT FROM same) \
                    AND (SELECT count(url) FROM flashsale.endpoints) < {MAX_ENDPOINTS} \
                RETURNING id\
            ) SELECT id FROM same UNION ALL SELECT id FROM added"
        );
        let params: [&dyn Param; 4] = [&id, &url, &array(types, |kind| kind.name()), &secret];
        Ok(
            match self.with_outbox_as(author, &add, &params).await?.first() {
                Some(row) if row.get::<_, &str>("id") == id => Added::New,
                Some(row) => Added::Already(row.get("id")),
                None => Added::TooMany,
            },
        )
    }

    /// Its backlog stays. A new URL is called at once, whatever the old one had answered.
    pub async fn edit_endpoint(
        &self,
        author: &Author,
        id: &str,
        url: Option<&str>,
        types: Option<&[EventType]>,
    ) -> Result<()> {
        let types = types.map(|types| array(types, |kind| kind.name()));
        let edit = "UPDATE flashsale.endpoints SET url = coalesce($2, url), types = coalesce($3, types), \
            resumes_at = CASE WHEN $2 <> url THEN NULL ELSE resumes_at END, \
            gone_url = CASE WHEN $2 <> url THEN NULL ELSE gone_url END \
            WHERE id = $1";
        self.query_as(author, edit, &[&id, &url, &types])
            .await
            .map(drop)
    }

    /// The secret that it had signs too, for a day.
    pub async fn rotate_secret(&self, author: &Author, id: &str, secret: &str) -> Result<()> {
        let rotate = "UPDATE flashsale.endpoints \
            SET secret = $2, old_secret = secret, old_secret_until = now() + interval '1 day' WHERE id = $1";
        self.query_as(author, rotate, &[&id, &secret])
            .await
            .map(drop)
    }

    pub async fn remove_endpoint(&self, author: &Author, id: &str) -> Result<()> {
        self.with_outbox_as(
            author,
            "DELETE FROM flashsale.endpoints WHERE id = $1",
            &[&id],
        )
        .await?;
        // This reads the whole table, and so is done without the lock.
        self.query(
            "DELETE FROM flashsale.deliveries WHERE endpoint = $1",
            &[&id],
        )
        .await
        .map(drop)
    }
}
