//! Questions that change nothing.

use std::collections::HashMap;
use std::slice;

use futures_util::future::try_join4;
use strum::VariantArray;
use tokio_postgres::Row;

use super::claim_rows::{read_claim, select_claims};
use super::connection::{BEGIN_READ, Ledger};
use super::error::{LedgerError, Result};
use super::param::{Param, array};
use super::sql;
use crate::api::OrderDetail;
use crate::sale::{
    Buyer, Claim, ClaimState, Head, Lane, LedgerIdentity, OrderId, Position, Record, SaleId,
};

#[derive(Clone)]
pub struct ClaimFilter {
    pub buyer: Option<Buyer>,
    pub states: Vec<ClaimState>,
    /// For waiting claims: only those that await a draw, or only the others.
    pub in_draw: Option<bool>,
    pub after_arrival: u32,
    pub through_arrival: u32,
}

impl ClaimFilter {
    pub fn claims() -> Self {
        Self {
            buyer: None,
            states: ClaimState::VARIANTS.into(),
            in_draw: None,
            after_arrival: 0,
            through_arrival: u32::MAX,
        }
    }

    pub fn orders() -> Self {
        let mut filter = Self::claims();
        filter.states.retain(|state| state.is_order());
        filter
    }
}

/// What needs an operator.
pub struct Troubles {
    pub halted_sales: i64,
    pub unverified_sales: i64,
    pub open_incidents: i64,
    /// Calls to a provider that have been outstanding for more than five minutes.
    pub overdue_payments: i64,
    pub delayed_draws: i64,
    pub set_aside_in_last_hour: i64,
}

fn sale_ids(rows: &[Row]) -> Vec<SaleId> {
    array(rows, |row| row.get("id"))
}

impl Ledger {
    /// In order of id; unknown ids are left out.
    pub async fn records(&self, ids: &[SaleId]) -> Result<Vec<Record>> {
        let db = self.lease().await?;
        let records = db.within(BEGIN_READ, db.records(ids)).await?;
        db.release();
        Ok(records)
    }

    pub async fn record(&self, id: &SaleId) -> Result<Option<Record>> {
        Ok(self.records(slice::from_ref(id)).await?.pop())
    }

    pub async fn sales_after(&self, after: Option<&SaleId>, limit: usize) -> Result<Vec<Record>> {
        let page = "SELECT id FROM flashsale.sales WHERE id > $1 ORDER BY id LIMIT $2";
        let rows = self
            .query(page, &[&after.map_or("", SaleId::as_str), &(limit as i64)])
            .await?;
        self.records(&sale_ids(&rows)).await
    }

    /// The sales of these lanes that need a tick.
    pub async fn due_sales(&self, lanes: &[Lane]) -> Result<Vec<SaleId>> {
        let lanes = array(lanes, |lane| lane.index() as i32);
        Ok(sale_ids(
            &self.query_prepared(sql!("due_sales"), &[&lanes]).await?,
        ))
    }

    pub async fn sale_of(&self, order: OrderId) -> Result<Option<SaleId>> {
        let by_key = "SELECT id FROM flashsale.sales WHERE key = $1";
        Ok(sale_ids(
            &self
                .query_prepared(by_key, &[&order.position.sale_key()])
                .await?,
        )
        .pop())
    }

    /// Whether any of these is one of this ledger's sales.
    pub async fn has_any_sale(&self, uids: Vec<i64>) -> Result<bool> {
        let any = "SELECT FROM flashsale.sales WHERE uid = ANY ($1) LIMIT 1";
        Ok(!self.query(any, &[&uids]).await?.is_empty())
    }

    /// The heads of the sales that belong in the gate.
    pub async fn heads(&self, lane: Lane) -> Result<HashMap<SaleId, Head>> {
        let live = "SELECT id, uid, version, tag FROM flashsale.sales \
            WHERE lane = $1 AND (retires_at IS NULL OR retires_at > now())";
        let rows = self.query_prepared(live, &[&(lane.index() as i32)]).await?;
        let head = |row: &Row| Head {
            uid: row.get("uid"),
            version: row.get("version"),
            tag: row.get("tag"),
            cursor: None,
        };
        Ok(rows.iter().map(|row| (row.get("id"), head(row))).collect())
    }

    /// The order's sale, and the order if that has it.
    pub async fn read_order(
        &self,
        sale: &SaleId,
        id: OrderId,
        expected_ledger: &LedgerIdentity,
    ) -> Result<Option<(Record, Option<OrderDetail>)>> {
        let db = self.lease().await?;
        let reads = try_join4(
            db.identity(),
            db.orders(slice::from_ref(&id)),
            db.read_records(slice::from_ref(sale), Some(id.position)),
            db.read_payments(slice::from_ref(&id.position)),
        );
        let (ledger, mut orders, mut records, mut payments) = db.within(BEGIN_READ, reads).await?;
        db.release();
        if ledger != *expected_ledger {
            return Err(LedgerError::NotTheGates);
        }
        Ok(records.pop().map(|record| {
            let payments = payments.remove(&id.position).unwrap_or_default();
            let order = orders.remove(&id);
            let detail = order.and_then(|claim| OrderDetail::from_claim(claim, &payments, &record));
            (record, detail)
        }))
    }

    /// In order of arrival, up to the last claim that `record` knows of.
    pub async fn claims(
        &self,
        record: &Record,
        filter: &ClaimFilter,
        limit: usize,
    ) -> Result<Vec<Claim>> {
        let key = record.progress.key;
        let after = Position::new(key, filter.after_arrival);
        let last = Position::new(
            key,
            filter.through_arrival.min(record.progress.last_arrival),
        );
        // Adding 0 keeps the planner on the buyer's index.
        let (scope, position) = match filter.buyer {
            Some(_) => (
                "sale = $5 AND (buyer = ANY ($6) OR listed_as = ANY ($6)) AND",
                "c.position + 0",
            ),
            None => ("", "c.position"),
        };
        let draw = match filter.in_draw {
            Some(true) => "AND rank < 0 AND place IS NULL",
            Some(false) => "AND (rank > 0 OR place IS NOT NULL)",
            None => "",
        };
        let statement = select_claims(&format!(
            "{scope} {position} > $1 AND {position} <= $2 \
             AND state = ANY ($3::flashsale.claim_state[]) {draw} ORDER BY {position} LIMIT $4"
        ));
        let states = array(&filter.states, |state| state.name());
        let spellings = Vec::from_iter(filter.buyer.iter().flat_map(Buyer::list_search_spellings));
        let spellings = array(&spellings, Buyer::as_str);
        let params: [&dyn Param; 6] = [
            &after.0,
            &last.0,
            &states,
            &(limit as i64),
            &key,
            &spellings,
        ];
        self.query_in(BEGIN_READ, &statement, &params)
            .await?
            .iter()
            .map(read_claim)
            .collect()
    }

    pub async fn troubles(&self) -> Result<Troubles> {
        let counts = "SELECT \
            (SELECT count(*) FROM flashsale.sales WHERE halted IS NOT NULL) AS halted, \
            (SELECT count(*) FROM flashsale.sales WHERE is_unverified) AS unverified, \
            (SELECT count(*) FROM flashsale.incidents WHERE resolved_at IS NULL) AS incidents, \
            (SELECT count(*) FROM flashsale.payments \
             WHERE next_attempt_at IS NOT NULL AND at < now() - interval '5 minutes') AS overdue, \
            (SELECT count(lot ->> 'waiting_because') FROM flashsale.sales \
             WHERE draw = 'awaiting_beacon' AND aborted_through IS NULL) AS delayed, \
            (SELECT count(*) FROM flashsale.set_aside WHERE at > now() - interval '1 hour') AS set_aside";
        let row = &self.query(counts, &[]).await?[0];
        Ok(Troubles {
            halted_sales: row.get("halted"),
            unverified_sales: row.get("unverified"),
            open_incidents: row.get("incidents"),
            overdue_payments: row.get("overdue"),
            delayed_draws: row.get("delayed"),
            set_aside_in_last_hour: row.get("set_aside"),
        })
    }
}
