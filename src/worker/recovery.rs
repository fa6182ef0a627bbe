//! After a restore: shows what the gate remembers and the ledger has lost, and writes it back.

use std::collections::{BTreeMap, BTreeSet};
use std::slice;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::stores::Stores;
use crate::gate::Scan;
use crate::ledger::Recorded;
use crate::ledger::{Delta, Forgotten, LostOrder, RecoveryStep, RestoreLostOrders, SetListed};
use crate::sale::{
    Author, Buyer, Code, Goal, LedgerIdentity, List, OrderId, Price, Record, Refusal, Remembered,
    Removal, Sale, SaleId, Testimony, Trace,
};

const MAX_LISTED_ORDERS: usize = 1000;
const ONLY_CHARGES_WARNING: &str = "Only orders that were paid through the storefront can be written back. \
    If you raised the stock or added items since the backup, repeat that before you recover. \
    If other orders were paid since, lower the stock by their units before you resume.";

/// What Redis knows of a sale and Postgres has forgotten.
#[derive(Default, Serialize, ToSchema)]
pub struct Recovery {
    /// False if there is nothing to write back or discard.
    has_evidence: bool,
    /// Fields of the sale that differ.
    edits: Vec<ForgottenEdit>,
    /// The number of claims that are new or have changed, by their state.
    claims: BTreeMap<&'static str, u64>,
    /// Up to 1,000 of the orders among them.
    orders: Vec<ForgottenOrder>,
    /// Up to 1,000 charges at the payment provider whose orders neither store has.
    charges: Vec<LostCharge>,
    /// For people.
    notes: Vec<&'static str>,
}

#[derive(Serialize, ToSchema)]
struct ForgottenEdit {
    field: String,
    ledger: Value,
    redis: Value,
}

#[derive(Serialize, ToSchema)]
struct ForgottenOrder {
    id: OrderId,
    buyer: Buyer,
    sku: Option<String>,
    quantity: u16,
    /// Null if the ledger has no such claim.
    ledger: Option<&'static str>,
    redis: &'static str,
    reference: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct LostCharge {
    order: OrderId,
    buyer: Option<Buyer>,
    sku: Option<String>,
    amount: Price,
    reference: String,
}

impl From<LostOrder> for LostCharge {
    fn from(LostOrder { report, .. }: LostOrder) -> Self {
        let (sku, buyer) = report
            .snapshot
            .map(|snapshot| (snapshot.sku, snapshot.buyer))
            .unzip();
        Self {
            order: report.order,
            buyer: buyer.flatten(),
            sku,
            amount: report.captured_amount,
            reference: report.reference,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Resolution {
    OnlyShow,
    WriteBack,
    Discard,
}

pub struct Recoverer(pub(super) Arc<Stores>);

/// A halted sale, and what the gate has of it.
struct Case<'a> {
    author: &'a Author,
    stores: &'a Stores,
    ledger: LedgerIdentity,
    told: Testimony,
    record: Record,
    /// `None` if the gate has only a note that it removed the sale.
    remembered: Option<Remembered>,
}

impl Recoverer {
    /// Gives what was found before anything was changed. Safe to repeat, also after a failure.
    pub async fn resolve(
        &self,
        author: &Author,
        sale: &SaleId,
        resolution: Resolution,
    ) -> Result<Recovery, Refusal> {
        let stores = &*self.0;
        let mut recovery = self.resolve_gate_evidence(author, sale, resolution).await?;
        let lost_orders = stores
            .ledger
            .list_lost_orders(sale, MAX_LISTED_ORDERS)
            .await?;
        if lost_orders.is_empty() {
            return Ok(recovery);
        }
        if !recovery.has_evidence {
            recovery.notes = vec![ONLY_CHARGES_WARNING];
        }
        recovery.has_evidence = true;
        recovery.charges = lost_orders.into_iter().map(Into::into).collect();
        let discard = resolution == Resolution::Discard;
        let action = if discard { "discard" } else { "recover" };
        let mut has_more = resolution != Resolution::OnlyShow;
        while has_more {
            let step = Recorded::new(author, action, RestoreLostOrders { discard });
            (has_more, _) = stores.request(sale, step).await?;
        }
        Ok(recovery)
    }

    async fn resolve_gate_evidence(
        &self,
        author: &Author,
        sale: &SaleId,
        resolution: Resolution,
    ) -> Result<Recovery, Refusal> {
        let stores = &*self.0;
        let mut witness = stores
            .gate
            .witness(sale.lane(), slice::from_ref(sale))
            .await?;
        let ledger = witness.owner.ok_or(Code::Unavailable)?;
        let told = witness.sales.remove(0);
        let has_evidence = matches!(
            stores.ledger.delta(&ledger, &told, Goal::Latest).await?,
            Delta::Halt | Delta::StayHalted
        );
        if !has_evidence {
            return Ok(without_evidence(&stores.record(sale).await?));
        }

        stores.catch_up(&ledger, sale, Goal::Latest).await?;
        let remembered = stores.remembered(&ledger, &told).await?;
        let case = Case {
            author,
            stores,
            ledger,
            told,
            record: stores.record(sale).await?,
            remembered,
        };
        let recovery = case.describe().await?;
        match resolution {
            Resolution::OnlyShow => return Ok(recovery),
            Resolution::WriteBack => case.write_back().await?,
            Resolution::Discard => case.discard().await?,
        }
        tracing::warn!(%sale, discarded = resolution == Resolution::Discard, "an operator has ended the halt");
        stores.catch_up(&case.ledger, sale, Goal::Latest).await?;
        Ok(recovery)
    }
}

fn without_evidence(record: &Record) -> Recovery {
    let lost_too = "The sale was halted, but Redis no longer has what Postgres forgot. Find those \
        orders in the shop's records, lower the stock by their units, and then resume.";
    Recovery {
        notes: Vec::from_iter(record.is_halted().then_some(lost_too)),
        ..Recovery::default()
    }
}

fn forgotten_edits(in_ledger: &Sale, in_gate: &Sale) -> Vec<ForgottenEdit> {
    let in_ledger = in_ledger.fields();
    let differing = in_gate
        .fields()
        .into_iter()
        .filter(|(field, value)| field != "paused" && in_ledger[field] != *value);
    differing
        .map(|(field, redis)| ForgottenEdit {
            ledger: in_ledger[&field].clone(),
            field,
            redis,
        })
        .collect()
}

impl Case<'_> {
    fn sale(&self) -> &SaleId {
        &self.told.sale
    }

    async fn step(&self, step: RecoveryStep<'_>) -> Result<(), Refusal> {
        let action = if matches!(step, RecoveryStep::Discard(_)) {
            "discard"
        } else {
            "recover"
        };
        self.stores
            .commit(self.sale(), Recorded::new(self.author, action, step))
            .await
            .map(drop)
    }

    fn notes(&self) -> Vec<&'static str> {
        let remembered = self.remembered.as_ref();
        let notes = [
            (
                matches!(self.told.trace, Some(Trace::Removed(Removal::Deleted, _))),
                "The sale was deleted after the backup, so recovering deletes it again.",
            ),
            (
                matches!(self.told.trace, Some(Trace::Removed(Removal::Retired, _))),
                "The sale finished and left Redis after the backup, so its later orders are known only to the shop.",
            ),
            (
                remembered.is_some_and(|remembered| remembered.is_aborted)
                    && !self.record.is_aborted(),
                "The sale was aborted after the backup.",
            ),
            (
                remembered.is_some_and(|remembered| remembered.has_lost_seed(&self.record)),
                "The draw's secret seed is in neither store. It gets a new one, and so a new commitment: tell the entrants.",
            ),
        ];
        notes
            .into_iter()
            .filter_map(|(applies, note)| applies.then_some(note))
            .collect()
    }

    async fn describe(&self) -> Result<Recovery, Refusal> {
        let mut recovery = Recovery {
            has_evidence: true,
            notes: self.notes(),
            ..Recovery::default()
        };
        let Some(Remembered { listing, .. }) = &self.remembered else {
            return Ok(recovery);
        };
        recovery.edits = forgotten_edits(&self.record.sale, &listing.sale);
        let mut scan = Scan::default();
        while let Some(rows) = self.stores.gate.scan_rows(self.sale(), &mut scan).await? {
            for Forgotten {
                buyer, row, known, ..
            } in self.stores.ledger.forgotten(&self.record, &rows).await?
            {
                *recovery.claims.entry(row.state.name()).or_default() += 1;
                if row.state.is_order() && recovery.orders.len() < MAX_LISTED_ORDERS {
                    recovery.orders.push(ForgottenOrder {
                        id: OrderId {
                            position: row.position,
                            claim: row.id,
                        },
                        buyer,
                        sku: listing.item(row.item).map(|item| item.sku.clone()),
                        quantity: row.quantity,
                        ledger: known.map(|known| known.state.name()),
                        redis: row.state.name(),
                        reference: row.reference,
                    });
                }
            }
        }
        recovery.orders.sort_by_key(|order| order.id.position);
        Ok(recovery)
    }

    async fn write_back(&self) -> Result<(), Refusal> {
        let Some(remembered) = &self.remembered else {
            return self.step(RecoveryStep::Finish(None)).await;
        };
        if remembered.listing.uid != self.record.uid {
            let detail = "Redis and Postgres each have claims of a different sale with this id. \
                They cannot be merged; discard those in Redis.";
            return Err(Refusal::new(Code::SaleHalted, detail));
        }
        let gate = &self.stores.gate;
        // Each pass may raise a stock to make room for its rows, so the definition is adopted after each too.
        self.step(RecoveryStep::Adopt(remembered)).await?;
        let mut scan = Scan::default();
        while let Some(rows) = gate.scan_rows(self.sale(), &mut scan).await? {
            self.step(RecoveryStep::EndClaims(&rows)).await?;
        }
        self.step(RecoveryStep::Adopt(remembered)).await?;
        let mut scan = Scan::default();
        while let Some(rows) = gate.scan_rows(self.sale(), &mut scan).await? {
            self.step(RecoveryStep::WriteClaims(&rows)).await?;
        }
        self.step(RecoveryStep::Adopt(remembered)).await?;
        // A gate that was still loading has only some of its lists.
        if self
            .told
            .loaded_head()
            .is_some_and(|head| head.cursor.is_none())
        {
            let groups = self
                .record
                .progress
                .members
                .keys()
                .map(|name| List::Group(name.as_str().into()));
            for list in groups.chain([List::Blocked]).collect::<Vec<_>>() {
                self.take_off_again(&list).await?;
            }
        }
        let mut scan = Scan::default();
        while let Some(blocked) = gate.scan_blocked(self.sale(), &mut scan).await? {
            self.put_on_again(blocked).await?;
        }
        let mut scan = Scan::default();
        while let Some(members) = gate.scan_members(self.sale(), &mut scan).await? {
            self.put_on_again(members).await?;
        }
        self.step(RecoveryStep::Finish(Some(remembered))).await
    }

    /// Those whom the ledger has on the list, and the gate no longer.
    async fn take_off_again(&self, list: &List) -> Result<(), Refusal> {
        let mut after = None;
        loop {
            let listed = self
                .stores
                .ledger
                .listed_after(&self.record, list, after.as_ref())
                .await?;
            after = listed.last().cloned();
            if after.is_none() {
                return Ok(());
            }
            let gone = self
                .stores
                .gate
                .not_listed(self.sale(), list, listed)
                .await?;
            self.set_listed(list, &gone, false).await?;
        }
    }

    async fn put_on_again(&self, listed: Vec<(List, Buyer)>) -> Result<(), Refusal> {
        let mut by_list: BTreeMap<List, BTreeSet<Buyer>> = BTreeMap::new();
        for (list, buyer) in listed {
            by_list.entry(list).or_default().insert(buyer);
        }
        for (list, buyers) in by_list {
            self.set_listed(&list, &Vec::from_iter(buyers), true)
                .await?;
        }
        Ok(())
    }

    async fn set_listed(
        &self,
        list: &List,
        buyers: &[Buyer],
        is_listed: bool,
    ) -> Result<(), Refusal> {
        if buyers.is_empty() {
            return Ok(());
        }
        self.step(RecoveryStep::SetListed(SetListed {
            list,
            buyers,
            is_listed,
        }))
        .await
    }

    async fn discard(&self) -> Result<(), Refusal> {
        let mut scan = Scan::default();
        while let Some(rows) = self.stores.gate.scan_rows(self.sale(), &mut scan).await? {
            self.step(RecoveryStep::SkipVersions(&rows)).await?;
        }
        self.step(RecoveryStep::Discard(self.remembered.as_ref()))
            .await
    }
}
