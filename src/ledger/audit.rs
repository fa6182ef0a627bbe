//! Recounts a sale from its rows, with queries that nothing else uses.

use std::ops::RangeInclusive;
use std::time::Duration;

use tokio::try_join;
use tokio_postgres::Row;

use super::connection::Ledger;
use super::error::Result;
use super::param::Param;
use super::sql;
use crate::sale::{Record, SaleId};

const BEGIN_AUDIT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off";
const AUDIT_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Recount {
    pub record: Record,
    pub units: Vec<UnitCount>,
    pub claims: i64,
    pub lines: Vec<LineCount>,
    pub list_entries: i64,
    /// One for each number under which a buyer has a claim that the gate should show.
    pub shown_rows: i64,
    /// Up to ten of them.
    pub buyers_past_their_limit: Vec<String>,
}

pub struct UnitCount {
    pub sku: String,
    pub stock: i64,
    pub by_counters: Units,
    pub by_claims: Units,
}

/// The places of one item's waiting claims.
pub struct LineCount {
    pub item: u16,
    pub places: RangeInclusive<u32>,
    pub is_in_order: bool,
}

pub struct Units {
    pub reserved: i64,
    pub paid: i64,
    pub unpaid: i64,
    pub waiting: i64,
}

impl Units {
    fn read(row: &Row, prefix: &str) -> Self {
        let count = |name: &str| row.get(format!("{prefix}{name}").as_str());
        Self {
            reserved: count("reserved"),
            paid: count("paid"),
            unpaid: count("unpaid"),
            waiting: count("waiting"),
        }
    }
}

impl Ledger {
    pub async fn recount(&self, sale: &SaleId) -> Result<Option<Recount>> {
        let mut db = self.begin(BEGIN_AUDIT).await?;
        db.be_patient(AUDIT_TIMEOUT);
        let Some(record) = db.records(std::slice::from_ref(sale)).await?.pop() else {
            return db.commit().await.map(|()| None);
        };
        let key: [&dyn Param; 1] = [&record.progress.key];
        let members = "SELECT count(*) FROM flashsale.members WHERE sale = $1 AND is_member";
        let (lines, members, units, buyers) = try_join!(
            db.query(sql!("audit_lines"), &key),
            db.query(members, &key),
            db.query(sql!("audit_units"), &key),
            db.query(sql!("audit_buyers"), &key)
        )?;
        db.commit().await?;
        let units = units.iter().map(|row| UnitCount {
            sku: row.get("sku"),
            stock: row.get("stock"),
            by_counters: Units::read(row, ""),
            by_claims: Units::read(row, "counted_"),
        });
        let lines = lines.iter().map(|row| {
            let place = |name| row.get::<_, i32>(name).cast_unsigned();
            LineCount {
                item: row.get::<_, i32>("item") as u16,
                places: place("first_place")..=place("last_place"),
                is_in_order: row.get("is_in_order"),
            }
        });
        let buyers = &buyers[0];
        Ok(Some(Recount {
            units: units.collect(),
            lines: lines.collect(),
            list_entries: members[0].get("count"),
            shown_rows: buyers.get("shown_rows"),
            claims: buyers.get("claims"),
            buyers_past_their_limit: buyers.get("buyers_past_their_limit"),
            record,
        }))
    }
}
