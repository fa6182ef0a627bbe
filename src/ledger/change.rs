//! The one path that every change to a sale takes.

use serde_json::json;
use tokio::try_join;

use super::connection::{BEGIN_CHANGE, Lease, Ledger, Session};
use super::error::{LedgerError, Result};
use super::events::write_events;
use super::locked_sale::{Changed, LockedSale};
use super::param::{Param, array};
use super::sql;
use crate::sale::{Code, LedgerIdentity, Refusal, SaleId, Witness};

/// A change to one sale.
pub trait Operation: Send + Sync {
    type Outcome: Send;

    const STANCE: Stance = Stance::NeedsAgreement {
        otherwise: Code::SaleHalted,
    };

    /// What must happen before the sale is locked.
    fn prepare(&self, _: &Session) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    fn apply(
        self,
        db: &Session,
        sale: &mut LockedSale,
    ) -> impl Future<Output = Step<Self::Outcome>> + Send;
}

/// How an operation stands to a gate that has seen commits which the ledger has lost.
pub enum Stance {
    NeedsAgreement { otherwise: Code },
    NeedsDispute,
}

pub enum StepError {
    Refused(Refusal),
    Failed(LedgerError),
}

pub type Step<T> = std::result::Result<T, StepError>;

impl From<Refusal> for StepError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Code> for StepError {
    fn from(code: Code) -> Self {
        Self::Refused(code.into())
    }
}

impl From<LedgerError> for StepError {
    fn from(error: LedgerError) -> Self {
        Self::Failed(error)
    }
}

pub struct Committed<T> {
    pub outcome: T,
    pub ledger: LedgerIdentity,
    pub sales: Vec<Changed>,
}

/// A transaction that holds the locks of some sales.
pub(super) struct Transaction<'a> {
    pub db: Lease<'a>,
    ledger: LedgerIdentity,
    /// In order of id. Those that do not exist are left out.
    pub sales: Vec<LockedSale>,
    /// The sales of which the gate has seen, or may have seen, commits that are lost.
    pub disputed: Vec<SaleId>,
}

impl Ledger {
    /// Applies the operation to the witness's one sale. A refusal leaves everything as it was.
    pub async fn change<O: Operation>(
        &self,
        witness: &Witness,
        operation: O,
    ) -> Result<std::result::Result<Committed<O::Outcome>, Refusal>> {
        let db = self.lease().await?;
        try_join!(biased; db.run(BEGIN_CHANGE), operation.prepare(&db))?;
        let mut transaction = Transaction::lock(db, witness).await?;
        match transaction.apply(operation, witness).await {
            Ok(outcome) => transaction.commit(outcome).await.map(Ok),
            Err(StepError::Refused(refusal)) => {
                transaction.db.roll_back().await.map(|()| Err(refusal))
            }
            Err(StepError::Failed(error)) => Err(error),
        }
    }
}

impl<'a> Transaction<'a> {
    /// Locks the witness's sales in order of id, and holds what it says against the ledger.
    pub async fn lock(db: Lease<'a>, witness: &Witness) -> Result<Self> {
        let ids = array(&witness.sales, |told| told.sale.clone());
        let names: [&dyn Param; 1] = [&array(&ids, SaleId::as_str)];
        let lock = "SELECT FROM flashsale.sales WHERE id = ANY ((SELECT $1)::text[]) ORDER BY id FOR NO KEY UPDATE";
        // Each read is a statement of its own, which sees what the lock's last holder wrote.
        let (_, ledger, records, memories) = try_join!(
            biased;
            db.query_prepared(lock, &names),
            db.identity(),
            db.records(&ids),
            db.memories(&witness.sales),
        )?;
        if witness.owner.as_ref() != Some(&ledger) {
            db.roll_back().await?;
            return Err(LedgerError::NotTheGates);
        }

        let mut sales: Vec<_> = records.into_iter().map(LockedSale::new).collect();
        let mut disputed = Vec::new();
        for (told, memory) in witness.sales.iter().zip(memories) {
            let index = sales
                .binary_search_by(|sale| sale.record.sale.id.cmp(&told.sale))
                .ok();
            let record = index
                .map(|index| &sales[index].record)
                .filter(|record| !record.is_blank());
            let may_have_evidence =
                !witness.is_heard && record.is_some_and(|record| record.is_halted());
            if may_have_evidence || told.disputes(memory, record) {
                disputed.push(told.sale.clone());
            }
            if let Some(index) = index {
                sales[index].trace = told.trace;
            }
        }
        Ok(Self {
            db,
            ledger,
            sales,
            disputed,
        })
    }

    async fn apply<O: Operation>(&mut self, operation: O, witness: &Witness) -> Step<O::Outcome> {
        let is_disputed = !self.disputed.is_empty();
        match O::STANCE {
            Stance::NeedsAgreement { otherwise } if is_disputed => {
                return Err(Refusal::new(otherwise, Code::SaleHalted.usual_detail()).into());
            }
            Stance::NeedsDispute if !is_disputed || !witness.is_heard => {
                let detail = "The sale changed meanwhile, or Redis is away. Try again.";
                return Err(Refusal::new(Code::Unavailable, detail).into());
            }
            _ => {}
        }
        let sale = self.sales.first_mut().ok_or_else(Refusal::no_such_sale)?;
        operation.apply(&self.db, sale).await
    }

    /// Serves the waiting lists, writes the events and raises the versions.
    pub async fn commit<T>(self, outcome: T) -> Result<Committed<T>> {
        let Self {
            db,
            ledger,
            mut sales,
            disputed,
        } = self;
        let mut raised = Vec::new();
        for sale in sales.iter_mut().filter(|sale| !sale.is_deleted) {
            if !disputed.contains(&sale.record.sale.id) {
                sale.serve_waiting_lists(&db).await?;
                sale.note_who_is_first(&db).await?;
            }
            sale.record.conclude();
            sale.save_standby_until(&db).await?;
            // A sale that is reopened, or whose lists change, has new ids for the retention period to erase.
            if !sale.record.is_retired() || !sale.lists.is_empty() {
                sale.record.progress.anonymised_through = 0;
            }
            if sale.raise_version() {
                raised.push(json!(sale.record.progress));
            }
        }
        try_join!(biased; save_progress(&db, raised), write_events(&db, &sales), db.run("COMMIT"))?;
        db.release();
        let sales = sales.into_iter().map(LockedSale::into_changed).collect();
        Ok(Committed {
            outcome,
            ledger,
            sales,
        })
    }
}

async fn save_progress(db: &Session, progress: Vec<serde_json::Value>) -> Result<()> {
    if !progress.is_empty() {
        db.query_prepared(sql!("save_progress"), &[&serde_json::Value::from(progress)])
            .await?;
    }
    Ok(())
}
