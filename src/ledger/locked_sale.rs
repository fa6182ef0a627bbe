//! A sale whose row this transaction has locked, and what it has done to it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::json;

use super::connection::Session;
use super::error::Result;
use super::param::array;
use super::sql;
use crate::sale::{
    Buyer, Claim, ClaimState, EventType, Head, ListChange, Progress, Publication, Reason, Record,
    Sale, Stock, Time, Trace,
};

pub struct LockedSale {
    pub(super) record: Record,
    /// The last that the gate saw of this sale's id.
    pub(super) trace: Option<Trace>,
    /// To be published.
    pub(super) claims: Vec<Claim>,
    pub(super) events: Vec<NewEvent>,
    pub(super) is_deleted: bool,
    pub(super) lists: Vec<ListChange>,
    pub(super) vacated: Vec<(Buyer, u8)>,
    progress_before: Progress,
    definition_before: Arc<Sale>,
    stocks_before: Vec<Stock>,
}

/// What can change in a claim, as it stood at an event.
pub(super) struct NewEvent {
    pub kind: EventType,
    pub position: i64,
    pub reason: Option<Reason>,
    pub state: ClaimState,
    pub order_version: i32,
    pub pay_by: Option<Time>,
}

pub struct Changed {
    pub before: Head,
    /// Its head equals `before` if nothing changed.
    pub publication: Publication,
}

impl LockedSale {
    pub(super) fn new(mut record: Record) -> Self {
        let progress_before = record.progress.clone();
        let definition_before = record.sale.clone();
        let stocks_before = record.stocks.clone();
        record.follow_clock();
        if record.progress.lines_version != record.progress.version {
            record.line_all_up();
        }
        Self {
            progress_before,
            definition_before,
            stocks_before,
            record,
            trace: None,
            claims: Vec::new(),
            events: Vec::new(),
            is_deleted: false,
            lists: Vec::new(),
            vacated: Vec::new(),
        }
    }

    pub(super) fn key(&self) -> i32 {
        self.record.progress.key
    }

    /// The version that stamps this transaction's rows.
    pub(super) fn stamp(&self) -> i64 {
        self.progress_before.version + 1
    }

    /// Notes a claim whose state was just decided, for publishing and as an event.
    pub(super) fn note(&mut self, claim: Claim) {
        self.note_as(EventType::of(&claim), claim);
    }

    pub(super) fn note_as(&mut self, event: Option<EventType>, claim: Claim) {
        self.events.extend(event.map(|kind| NewEvent {
            kind,
            position: claim.position.0,
            reason: claim.reason,
            state: claim.state,
            order_version: claim.order_version,
            pay_by: claim.pay_by(self.record.held_ms()),
        }));
        self.claims.push(claim);
    }

    /// Writes down that an order, whose own row is for the caller to write, has been exchanged.
    pub(super) async fn save_exchange(
        &self,
        db: &Session,
        before: &Claim,
        after: &Claim,
    ) -> Result<()> {
        let insert = "INSERT INTO flashsale.exchanges VALUES ($1, $2, $3, $4)";
        db.execute(
            insert,
            &[
                &after.position.0,
                &after.order_version,
                &i32::from(before.item),
                &i32::from(before.quantity),
            ],
        )
        .await
        .map(drop)
    }

    /// Writes and notes stored claims whose state has changed.
    pub(super) async fn save(&mut self, db: &Session, claims: Vec<Claim>) -> Result<()> {
        db.update_claims(self.stamp(), &claims).await?;
        claims.into_iter().for_each(|claim| self.note(claim));
        Ok(())
    }

    pub(super) async fn save_definition(&self, db: &Session) -> Result<()> {
        let stocks = &self.record.stocks;
        let definition = json!(self.record.sale);
        let numbers = array(stocks, |stock| i32::from(stock.number));
        let skus = array(stocks, |stock| stock.sku.as_str());
        let units = array(stocks, |stock| stock.stock);
        let statement = sql!("save_definition");
        db.execute(
            statement,
            &[&self.key(), &definition, &numbers, &skus, &units],
        )
        .await
        .map(drop)
    }

    /// An outage or a notification delay moves it in any kind of change.
    pub(super) async fn save_standby_until(&self, db: &Session) -> Result<()> {
        match self.record.sale.standby_until == self.definition_before.standby_until {
            true => Ok(()),
            false => self.save_definition(db).await,
        }
    }

    /// Gives the sale a new version if anything has happened to it. Says whether it did.
    pub(super) fn raise_version(&mut self) -> bool {
        let has_changed = self.record.progress != self.progress_before || !self.claims.is_empty();
        if has_changed {
            self.record.progress.version = self.stamp();
            self.record.progress.lines_version = self.stamp();
            self.record.progress.tag = rand::random();
        }
        has_changed
    }

    /// `None` unless only orders have changed, which leaves the gate's rules as they are.
    fn list_changed_items(&self) -> Option<BTreeSet<u16>> {
        let Record {
            sale,
            progress,
            stocks,
            ..
        } = &self.record;
        let unversioned_progress = Progress {
            version: progress.version,
            lines_version: progress.lines_version,
            tag: progress.tag,
            wake_at: progress.wake_at,
            retires_at: progress.retires_at,
            ..self.progress_before.clone()
        };
        if *progress != unversioned_progress || !Arc::ptr_eq(sale, &self.definition_before) {
            return None;
        }
        let pairs = stocks.iter().zip(&self.stocks_before);
        let restocked = pairs
            .filter(|(after, before)| after != before)
            .map(|(after, _)| after.number);
        Some(
            restocked
                .chain(self.claims.iter().map(|claim| claim.item))
                .collect(),
        )
    }

    /// Keeps the last state of each row, in the order in which a catch-up would read them.
    pub(super) fn into_changed(self) -> Changed {
        let changed_items = self.list_changed_items();
        let Self {
            record,
            mut claims,
            lists,
            vacated,
            progress_before,
            ..
        } = self;
        if !claims.is_sorted_by(|a, b| a.position < b.position) {
            claims.reverse();
            claims.sort_by_key(|claim| claim.position);
            claims.dedup_by_key(|claim| claim.position);
        }
        Changed {
            before: Head {
                version: progress_before.version,
                tag: progress_before.tag,
                ..record.head()
            },
            publication: Publication {
                record,
                claims,
                lists,
                vacated,
                cursor: None,
                changed_items,
            },
        }
    }
}
