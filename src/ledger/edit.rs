//! What an operator does to a sale: create, edit, delete, abort.

use serde_json::{Value, json};

use super::change::{Operation, Step};
use super::connection::Session;
use super::error::Result;
use super::locked_sale::LockedSale;
use crate::sale::{
    AbortProgress, Code, Head, IncidentKind, LOST_PAYMENT_HALT_REASON, Record, Refusal, Sale,
    SaleState,
};

/// Whether the gate had no pending claim and would admit none, just before a change that needs that.
#[derive(Clone, Copy, Debug)]
pub enum GateIdle {
    At(Head),
    No,
    Unknown,
}

impl GateIdle {
    fn require_unused(self, record: &Record) -> Step<()> {
        let is_open = matches!(record.state(), SaleState::Open | SaleState::SoldOut);
        if is_open || record.progress.claims > 0 {
            return Err(Code::SaleInUse.into());
        }
        match self {
            _ if record.is_retired() => Ok(()),
            Self::At(head) if head == record.head() => Ok(()),
            Self::No => Err(Code::SaleInUse.into()),
            Self::At(_) | Self::Unknown => {
                let detail = "Redis cannot confirm that no claim is pending. Try again.";
                Err(Refusal::new(Code::Unavailable, detail).into())
            }
        }
    }
}

/// Leaves a blank row unless the id is taken. Without `key`, it gets the next.
pub(super) async fn insert_if_new(
    db: &Session,
    sale: &Sale,
    uid: i64,
    key: Option<i32>,
) -> Result<()> {
    let key = key.map_or("DEFAULT".into(), |key| key.to_string());
    let insert = format!(
        "INSERT INTO flashsale.sales (key, id, uid, lane, definition) VALUES ({key}, $1, $2, $3, $4) \
         ON CONFLICT ON CONSTRAINT sales_id DO NOTHING"
    );
    let lane = sale.id.lane().index() as i32;
    db.execute(&insert, &[&sale.id.as_str(), &uid, &lane, &json!(sale)])
        .await
        .map(drop)
}

pub struct Create<'a>(pub &'a Sale);

#[derive(Clone, Copy)]
pub enum Creation {
    New,
    Repeated,
}

impl Operation for Create<'_> {
    /// With the price warnings.
    type Outcome = (Creation, Vec<String>);

    async fn prepare(&self, db: &Session) -> Result<()> {
        insert_if_new(db, self.0, rand::random(), None).await
    }

    async fn apply(self, db: &Session, sale: &mut LockedSale) -> Step<Self::Outcome> {
        let Self(definition) = self;
        if !sale.record.is_blank() {
            let is_the_same = *sale.record.sale == *definition;
            return if is_the_same {
                Ok((
                    Creation::Repeated,
                    db.find_price_warnings(definition).await?,
                ))
            } else {
                Err(Code::SaleExists.into())
            };
        }
        sale.record.redefine(definition.clone());
        // The gate may have a note on an earlier sale of this id, which says nothing against this one.
        sale.record.progress.accepted_tag = sale.trace.map(|trace| trace.head().tag);
        if db.has_lost_orders(&definition.id).await? {
            sale.record.halt(LOST_PAYMENT_HALT_REASON);
        }
        sale.save_definition(db).await?;
        Ok((Creation::New, db.check_prices(definition).await?))
    }
}

/// What `If-Match` asks for.
#[derive(Clone, Copy)]
pub enum Precondition {
    None,
    Revision(i64),
    /// A tag that we never gave out.
    Unmeetable,
}

pub struct Edit {
    pub patch: Value,
    pub precondition: Precondition,
    pub gate_idle: GateIdle,
}

impl Operation for Edit {
    /// The price warnings.
    type Outcome = Vec<String>;

    async fn apply(self, db: &Session, sale: &mut LockedSale) -> Step<Vec<String>> {
        let record = &mut sale.record;
        match self.precondition {
            Precondition::None => {}
            Precondition::Revision(revision) if revision == record.progress.revision => {}
            _ => return Err(Code::PreconditionFailed.into()),
        }
        let edited = record.edited(self.patch)?;
        if record.sale.is_restructured_by(&edited) {
            self.gate_idle.require_unused(record)?;
        }
        // Other edits may be what makes room for the lost orders.
        if record.is_halted() && !edited.paused && db.has_lost_orders(&edited.id).await? {
            return Err(Code::SaleHalted.into());
        }
        if edited == *record.sale {
            return Ok(db.find_price_warnings(&edited).await?);
        }
        record.redefine(edited);
        sale.save_definition(db).await?;
        Ok(db.check_prices(&sale.record.sale).await?)
    }
}

pub struct Delete(pub GateIdle);

impl Operation for Delete {
    type Outcome = ();

    async fn apply(self, db: &Session, sale: &mut LockedSale) -> Step<()> {
        self.0.require_unused(&sale.record)?;
        Ok(delete(db, sale).await?)
    }
}

pub(super) async fn delete(db: &Session, sale: &mut LockedSale) -> Result<()> {
    sale.is_deleted = true;
    db.close_incident(IncidentKind::PriceRefused, sale.record.sale.id.as_str())
        .await?;
    db.execute("DELETE FROM flashsale.sales WHERE key = $1", &[&sale.key()])
        .await
        .map(drop)
}

/// Ticks carry it through.
pub struct Abort;

impl Operation for Abort {
    type Outcome = ();

    async fn apply(self, _: &Session, sale: &mut LockedSale) -> Step<()> {
        if !sale.record.is_aborted() {
            sale.record.progress.abort = AbortProgress::STARTED;
        }
        Ok(())
    }
}
