//! Deletes bookkeeping that nothing reads any more.

use super::connection::Ledger;
use super::error::Result;
use super::sql;

const VERSIONS_KEPT: i64 = 1000;
const ROWS_AT_ONCE: i64 = 20_000;
/// Each table, with the condition of its obsolete rows.
const OBSOLETE_ROWS: [(&str, &str); 4] = [
    (
        "deliveries",
        "state = 'delivered' AND queued_at < now() - interval '7 days'",
    ),
    (
        "notifications",
        "coalesce(finished_at, due_at) < now() - interval '7 days'",
    ),
    ("contacts", "updated_at < now() - interval '180 days'"),
    ("sign_outs", "expires_at < now()"),
];

impl Ledger {
    /// Gives whether more may be left.
    pub async fn prune(&self) -> Result<bool> {
        let db = self.lease().await?;
        let mut largest_count = db
            .execute(sql!("prune_versions"), &[&VERSIONS_KEPT, &ROWS_AT_ONCE])
            .await?;
        for (table, condition) in OBSOLETE_ROWS {
            let delete = format!(
                "DELETE FROM flashsale.{table} WHERE {condition} AND ctid = ANY (ARRAY(\
                 SELECT ctid FROM flashsale.{table} WHERE {condition} LIMIT $1))"
            );
            largest_count = largest_count.max(db.execute(&delete, &[&ROWS_AT_ONCE]).await?);
        }
        db.release();
        Ok(largest_count == ROWS_AT_ONCE as u64)
    }
}
