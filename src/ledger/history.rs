//! The record of what operators and shops have changed. Each entry is written by its change's own transaction.

use serde::Serialize;
use serde_json::{Value, json};
use tokio::try_join;
use tokio_postgres::Row;
use utoipa::ToSchema;

use super::change::{Operation, Stance, Step};
use super::connection::{BEGIN_CHANGE, Ledger, Session};
use super::error::Result;
use super::locked_sale::LockedSale;
use super::param::{Param, array};
use crate::sale::{Author, Buyer, Difference, OrderId, Outline, SaleId, Time};

/// A longer list is recorded by its length.
const MOST_BUYERS_NAMED: usize = 20;
const SELECT: &str = "SELECT id, at, actor, request_id, action, sale, order_id, buyers, before, after FROM flashsale.history";

#[derive(Serialize, ToSchema)]
pub struct HistoryEntry {
    #[serde(skip)]
    pub id: i64,
    at: Time,
    /// A key's name; `admin` and `orders` for the two tokens of the settings.
    actor: String,
    action: String,
    sale: Option<String>,
    order: Option<String>,
    /// Of a change to a list, if they were 20 or fewer.
    pub buyers: Vec<String>,
    /// Only the fields that differ.
    #[schema(value_type = Object)]
    before: Value,
    #[schema(value_type = Object)]
    after: Value,
    request_id: Option<String>,
}

fn read_entry(row: &Row) -> HistoryEntry {
    HistoryEntry {
        id: row.get("id"),
        at: row.get("at"),
        actor: row.get("actor"),
        action: row.get("action"),
        sale: row.get("sale"),
        order: row.get("order_id"),
        buyers: row.get::<_, Option<_>>("buyers").unwrap_or_default(),
        before: row.get("before"),
        after: row.get("after"),
        request_id: row.get("request_id"),
    }
}

/// A row for [`Session::write_history`].
pub(super) fn entry(
    author: &Author,
    action: &str,
    sale: &SaleId,
    difference: &Difference,
) -> Value {
    json!({"actor": author.actor, "request_id": author.request_id, "action": action, "sale": sale, "before": difference.before, "after": difference.after})
}

impl Session {
    pub(super) async fn write_history(&self, entries: Vec<Value>) -> Result<()> {
        let insert = "INSERT INTO flashsale.history (actor, request_id, action, sale, order_id, buyers, before, after) \
            SELECT actor, request_id, action, sale, order_id, buyers, before, after \
            FROM jsonb_populate_recordset(NULL::flashsale.history, $1)";
        if !entries.is_empty() {
            self.query_prepared(insert, &[&Value::from(entries)])
                .await?;
        }
        Ok(())
    }

    /// For the triggers that record keys and webhook endpoints, until the transaction ends.
    pub(super) async fn name_author(&self, author: &Author) -> Result<()> {
        let set = "SELECT set_config('flashsale.actor', $1, true), set_config('flashsale.request_id', $2, true)";
        self.query(
            set,
            &[
                &author.actor.as_str(),
                &author.request_id.as_deref().unwrap_or_default(),
            ],
        )
        .await
        .map(drop)
    }
}

/// An operation, with an entry for whatever it changes.
pub struct Recorded<'a, O> {
    author: &'a Author,
    action: &'static str,
    operation: O,
    /// It is recorded even if the sale's outline stays the same.
    effect: Outline,
    buyers: &'a [Buyer],
}

impl<'a, O> Recorded<'a, O> {
    pub fn new(author: &'a Author, action: &'static str, operation: O) -> Self {
        Self {
            author,
            action,
            operation,
            effect: Outline::new(),
            buyers: &[],
        }
    }

    pub fn with_effect(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.effect.insert(name.into(), value.into());
        self
    }

    pub fn on_buyers(self, buyers: &'a [Buyer]) -> Self {
        Self { buyers, ..self }.with_effect("buyers", buyers.len())
    }
}

impl<O: Operation> Operation for Recorded<'_, O> {
    type Outcome = O::Outcome;

    const STANCE: Stance = O::STANCE;

    async fn prepare(&self, db: &Session) -> Result<()> {
        self.operation.prepare(db).await
    }

    async fn apply(self, db: &Session, sale: &mut LockedSale) -> Step<O::Outcome> {
        let before = sale.record.outline();
        let outcome = self.operation.apply(db, sale).await?;
        let after = if sale.is_deleted {
            Outline::new()
        } else {
            sale.record.outline()
        };
        let mut difference = Difference::between(&before, &after);
        difference.after.extend(self.effect);
        if !difference.is_empty() {
            let mut row = entry(self.author, self.action, &sale.record.sale.id, &difference);
            if (1..=MOST_BUYERS_NAMED).contains(&self.buyers.len()) {
                row["buyers"] = json!(array(self.buyers, Buyer::to_address));
            }
            db.write_history(vec![row]).await?;
        }
        Ok(outcome)
    }
}

impl Ledger {
    /// One statement on keys or endpoints, which records itself.
    pub(super) async fn query_as(
        &self,
        author: &Author,
        statement: &str,
        params: &[&dyn Param],
    ) -> Result<Vec<Row>> {
        let db = self.lease().await?;
        let work = async { try_join!(biased; db.name_author(author), db.query(statement, params)) };
        let ((), rows) = db.within(BEGIN_CHANGE, work).await?;
        db.release();
        Ok(rows)
    }

    /// The newest first. Without a sale, of keys and webhooks.
    pub async fn history(
        &self,
        sale: Option<&SaleId>,
        with_orders: bool,
        before_id: i64,
        limit: usize,
    ) -> Result<Vec<HistoryEntry>> {
        let scope = if sale.is_some() {
            "sale = $1"
        } else {
            "sale IS NULL"
        };
        let kind = if with_orders {
            ""
        } else {
            "AND order_id IS NULL"
        };
        let page = format!("{SELECT} WHERE {scope} {kind} AND id < $2 ORDER BY id DESC LIMIT $3");
        let rows = self
            .query(
                &page,
                &[&sale.map(SaleId::as_str), &before_id, &(limit as i64)],
            )
            .await?;
        Ok(array(&rows, read_entry))
    }

    /// The latest that concern these orders or buyers, the newest first.
    pub(super) async fn history_of(
        &self,
        orders: &[OrderId],
        buyers: &[Buyer],
        limit: usize,
    ) -> Result<Vec<HistoryEntry>> {
        let select = format!(
            "{SELECT} WHERE order_id = ANY ($1) OR buyers && $2 ORDER BY id + 0 DESC LIMIT {limit}"
        );
        let orders = array(orders, |order| Some(order.to_string()));
        let rows = self
            .query(&select, &[&orders, &array(buyers, Buyer::as_str)])
            .await?;
        let mut entries = array(&rows, read_entry);
        // What is exported for one buyer must not name another.
        for entry in &mut entries {
            entry
                .buyers
                .retain(|named| buyers.iter().any(|buyer| buyer.as_str() == named));
        }
        Ok(entries)
    }
}
