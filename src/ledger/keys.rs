//! Named keys to the admin API. A token is 256 random bits, so a plain hash keeps it safe.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};
use tokio_postgres::Row;
use utoipa::ToSchema;

use super::connection::Ledger;
use super::error::Result;
use crate::sale::{Author, Time};

pub const MAX_KEYS: i64 = 1000;

#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema, EnumString, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Admin,
    Support,
    Viewer,
}

#[derive(Serialize, ToSchema)]
pub struct Key {
    pub name: String,
    pub role: Role,
    created_at: Time,
}

fn hash(token: &[u8]) -> Vec<u8> {
    blake3::hash(token).as_bytes().into()
}

/// A role that a later version has added opens nothing here.
fn read_key(row: &Row) -> Option<Key> {
    Some(Key {
        name: row.get("name"),
        role: row.get::<_, &str>("role").parse().ok()?,
        created_at: row.get("created_at"),
    })
}

impl Ledger {
    pub async fn keys(&self) -> Result<Vec<Key>> {
        let rows = self
            .query("SELECT * FROM flashsale.keys ORDER BY name", &[])
            .await?;
        Ok(rows.iter().filter_map(read_key).collect())
    }

    pub async fn key_for(&self, token: &[u8]) -> Result<Option<Key>> {
        let rows = self
            .query(
                "SELECT * FROM flashsale.keys WHERE token_hash = $1",
                &[&hash(token)],
            )
            .await?;
        Ok(rows.first().and_then(read_key))
    }

    /// `None` if the name is taken, or there are too many.
    pub async fn add_key(
        &self,
        author: &Author,
        name: &str,
        role: Role,
        token: &str,
    ) -> Result<Option<Key>> {
        let insert = format!(
            "INSERT INTO flashsale.keys SELECT $1, $2, $3 WHERE (SELECT count(*) FROM flashsale.keys) < {MAX_KEYS} \
             ON CONFLICT ON CONSTRAINT keys_key DO NOTHING RETURNING *"
        );
        let rows = self
            .query_as(
                author,
                &insert,
                &[&name, &<&str>::from(role), &hash(token.as_bytes())],
            )
            .await?;
        Ok(rows.first().and_then(read_key))
    }

    /// False if there was none.
    pub async fn revoke_key(&self, author: &Author, name: &str) -> Result<bool> {
        let delete = "DELETE FROM flashsale.keys WHERE name = $1 RETURNING name";
        Ok(!self.query_as(author, delete, &[&name]).await?.is_empty())
    }
}
