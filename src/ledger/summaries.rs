//! Sales without their items, for lists.

use serde::Serialize;
use utoipa::ToSchema;

use super::connection::Ledger;
use super::error::Result;
use super::sale_rows::{json, read_definition, read_record};
use super::sql;
use crate::sale::{SaleId, SaleState, Time};

#[derive(Serialize, ToSchema)]
pub struct Summary {
    #[serde(skip)]
    pub key: i32,
    #[serde(skip)]
    pub is_retired: bool,
    pub id: SaleId,
    title: String,
    state: SaleState,
    aborted: bool,
    /// Set if the worker paused the sale by itself.
    paused_reason: Option<String>,
    starts_at: Time,
    ends_at: Time,
    pub claims: i64,
    stock: i64,
    pub free: i64,
    pub reserved: i64,
    pub paid: i64,
    pub standby: i64,
}

impl Ledger {
    /// The newest first.
    pub async fn summaries(
        &self,
        containing: &str,
        before_key: i32,
        limit: usize,
    ) -> Result<Vec<Summary>> {
        let rows = self
            .query(
                sql!("read_summaries"),
                &[&before_key, &containing, &(limit as i64)],
            )
            .await?;
        let summary = |row| {
            let record = read_record(row, read_definition(row)?, json(row, "stocks")?)?;
            Ok(Summary {
                key: record.progress.key,
                is_retired: record.is_retired(),
                state: record.state(),
                aborted: record.is_aborted(),
                paused_reason: record.get_suspension_reason().map(Into::into),
                id: record.sale.id.clone(),
                title: record.sale.title.clone(),
                starts_at: record.sale.starts_at,
                ends_at: record.sale.ends_at,
                claims: record.progress.claims,
                stock: row.get("stock"),
                free: row.get("free"),
                reserved: row.get("reserved"),
                paid: row.get("paid"),
                standby: row.get("standby"),
            })
        };
        rows.iter().map(summary).collect()
    }
}
