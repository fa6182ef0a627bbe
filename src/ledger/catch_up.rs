//! Reads what a gate is missing, a page at a time.

use std::slice;

use tokio::try_join;
use tokio_postgres::Row;

use super::CHUNK;
use super::claim_rows::{read_claim, read_cursor, selected_columns};
use super::connection::{BEGIN_READ, Ledger, Session};
use super::error::{LedgerError, Result};
use super::lists::read_list;
use super::param::Param;
use crate::sale::{
    CatchUp, Cursor, Goal, Head, LedgerIdentity, ListChange, Position, Publication, Record,
    Removal, Start, Testimony,
};

/// A [`CatchUp`], with the rows that it needs.
pub enum Delta {
    Nothing,
    Halt,
    StayHalted,
    Remove(Head, Removal),
    Publish(Start, Box<Publication>),
}

impl Ledger {
    /// The next step for the gate of `owner`, read from one snapshot.
    pub async fn delta(
        &self,
        owner: &LedgerIdentity,
        told: &Testimony,
        goal: Goal,
    ) -> Result<Delta> {
        let db = self.lease().await?;
        let ((), identity, mut records, memories) = try_join!(
            biased;
            db.run(BEGIN_READ),
            db.identity(),
            db.records(slice::from_ref(&told.sale)),
            db.memories(slice::from_ref(told)),
        )?;
        if identity != *owner {
            return db.commit().await.and(Err(LedgerError::NotTheGates));
        }
        let delta = match told.plan(goal, memories[0], records.first()) {
            CatchUp::Nothing => Delta::Nothing,
            CatchUp::Halt => Delta::Halt,
            CatchUp::StayHalted => Delta::StayHalted,
            CatchUp::Remove(head, cause) => Delta::Remove(head, cause),
            CatchUp::Publish(start) => {
                let applied = told.loaded_head().filter(|_| start == Start::Continue);
                let publication = page(&db, records.remove(0), last_applied(applied)).await?;
                Delta::Publish(start, Box::new(publication))
            }
        };
        db.commit().await?;
        Ok(delta)
    }
}

fn last_applied(head: Option<Head>) -> Cursor {
    let end_of = |version| Cursor {
        version,
        position: Position(i64::MAX),
    };
    match head {
        None => end_of(0),
        Some(head) => head.cursor.unwrap_or(end_of(head.version)),
    }
}

async fn page(db: &Session, record: Record, after: Cursor) -> Result<Publication> {
    let changed = |columns: &str, table: &str| {
        format!(
            "SELECT {columns} FROM flashsale.{table} c \
             WHERE sale = $1 AND version > 0 AND (version, position) > ($2, $3) \
             ORDER BY c.version, c.position LIMIT {CHUNK}"
        )
    };
    let claims = changed(selected_columns(), "claims");
    let blocks = changed(
        "position, version, buyer, blocked AS is_listed, NULL::text AS group_name",
        "blocks",
    );
    let members = changed(
        "position, version, buyer, is_member AS is_listed, group_name",
        "members",
    );
    let params: [&dyn Param; 3] = [&record.progress.key, &after.version, &after.position.0];
    let (claims, blocks, members) = try_join!(
        db.query(&claims, &params),
        db.query(&blocks, &params),
        db.query(&members, &params)
    )?;

    // The page ends where the first of the tables has more.
    let ends_of_full_tables = [&claims, &blocks, &members]
        .into_iter()
        .filter_map(|rows| rows.get(CHUNK - 1));
    let cursor = ends_of_full_tables
        .map(read_cursor)
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .min();
    let is_on_page =
        |row: &&Row| cursor.is_none_or(|end| read_cursor(row).is_ok_and(|at| at <= end));
    let read_change = |row: &Row| {
        Ok(ListChange {
            list: read_list(row),
            buyer: row.try_get("buyer")?,
            is_listed: row.get("is_listed"),
        })
    };
    Ok(Publication {
        changed_items: None,
        vacated: Vec::new(),
        claims: claims
            .iter()
            .filter(is_on_page)
            .map(read_claim)
            .collect::<Result<_>>()?,
        lists: blocks
            .iter()
            .chain(&members)
            .filter(is_on_page)
            .map(read_change)
            .collect::<Result<_>>()?,
        record,
        cursor,
    })
}
