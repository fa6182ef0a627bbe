//! Checks the guarantees across both stores, trusting none of the running totals.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use utoipa::ToSchema;

use super::stores::Stores;
use crate::gate::{GateError, Inspection, ItemUnits};
use crate::ledger::{Recount, UnitCount};
use crate::sale::{Record, Refusal, SaleId};

/// The stores can be compared only at one version, and a busy sale keeps moving on.
const ATTEMPTS: u32 = 40;
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(75);
/// Open incidents that are read for one audit.
const MAX_INCIDENTS: usize = 100;

#[derive(Serialize, ToSchema)]
pub struct Audit {
    ok: bool,
    problems: Vec<String>,
    claims: i64,
    /// Admitted by the gate and not settled yet.
    pending_claims: i64,
    /// False for a sale that has left the gate, or that changed during every attempt.
    gate_compared: bool,
    items: Vec<AuditedItem>,
}

#[derive(Serialize, ToSchema)]
struct AuditedItem {
    sku: String,
    stock: i64,
    free: i64,
    reserved: i64,
    paid: i64,
    standby: i64,
}

impl AuditedItem {
    fn of(
        UnitCount {
            sku,
            stock,
            by_claims,
            ..
        }: UnitCount,
    ) -> Self {
        Self {
            sku,
            stock,
            free: stock - by_claims.reserved - by_claims.paid,
            reserved: by_claims.reserved,
            paid: by_claims.paid,
            standby: by_claims.waiting,
        }
    }
}

pub struct Auditor(pub(super) Arc<Stores>);

impl Auditor {
    pub async fn audit(&self, sale: &SaleId) -> Result<Audit, Refusal> {
        let recount = self
            .0
            .ledger
            .recount(sale)
            .await?
            .ok_or_else(Refusal::no_such_sale)?;
        let mut problems = ledger_problems(&recount);
        let incidents = self
            .0
            .ledger
            .list_incidents(false, Some(sale), 0, MAX_INCIDENTS)
            .await?;
        let payment_incidents = incidents.iter().filter_map(|incident| {
            let reference = incident.reference.as_ref()?;
            Some(format!(
                "payment {reference} has the open incident {}",
                incident.id
            ))
        });
        problems.extend(payment_incidents);
        let gate = match recount.record.is_retired() || recount.record.is_halted() {
            true => None,
            false => self.compare_gate(&recount, &mut problems).await?,
        };
        Ok(Audit {
            ok: problems.is_empty(),
            problems,
            claims: recount.claims,
            pending_claims: gate.as_ref().map_or(0, |gate| gate.pending_claims),
            gate_compared: gate.is_some(),
            items: recount.units.into_iter().map(AuditedItem::of).collect(),
        })
    }

    async fn compare_gate(
        &self,
        recount: &Recount,
        problems: &mut Vec<String>,
    ) -> Result<Option<Inspection>, Refusal> {
        let sale = &recount.record.sale.id;
        let mut gate_heads = Vec::new();
        for _ in 0..ATTEMPTS {
            let (gate, record) = tokio::join!(self.0.gate.inspect(sale), self.0.record(sale));
            let record = record?;
            match gate {
                Ok(gate) if gate.head == record.head() => {
                    problems.extend(gate_problems(&gate, &record));
                    problems.extend(missing_results(&gate, recount));
                    return Ok(Some(gate));
                }
                Ok(gate) => gate_heads.push(Some(gate.head)),
                Err(GateError::NotLoaded) => gate_heads.push(None),
                Err(error) => return Err(error.into()),
            }
            tokio::time::sleep(BETWEEN_ATTEMPTS).await;
        }
        if gate_heads.iter().all(|head| *head == gate_heads[0]) {
            problems.push("the gate is not at the ledger's version, and is not catching up".into());
        }
        Ok(None)
    }
}

fn ledger_problems(recount: &Recount) -> Vec<String> {
    let Recount { record, claims, .. } = recount;
    let mut problems = Vec::from_iter(record.get_suspension_reason().map(String::from));
    for count in &recount.units {
        problems.extend(item_problems(count, record));
    }
    for counted in &recount.lines {
        let sku = &record.stock(counted.item).sku;
        let line = record.line(counted.item);
        if !counted.is_in_order {
            problems.push(format!("{sku}: the places in line do not follow the ranks"));
        }
        if *counted.places.start() <= line.served || *counted.places.end() > line.last_place {
            problems.push(format!(
                "{sku}: a waiting claim's place lies outside its line"
            ));
        }
    }
    if recount.list_entries != record.list_entries() {
        problems.push("the groups' lists are not as long as they are counted".into());
    }
    let settled = record.progress.claims;
    if *claims != settled {
        problems.push(format!(
            "{settled} claims were settled, but {claims} are stored"
        ));
    }
    for buyer in &recount.buyers_past_their_limit {
        problems.push(format!("buyer {buyer:?} holds more than the sale allows"));
    }
    problems
}

fn item_problems(count: &UnitCount, record: &Record) -> Vec<String> {
    let UnitCount {
        sku,
        stock,
        by_counters,
        by_claims,
    } = count;
    let mut problems = Vec::new();
    let sold = by_claims.reserved + by_claims.paid;
    if sold > *stock {
        problems.push(format!(
            "{sku}: oversold, with {sold} units ordered and a stock of {stock}"
        ));
    }
    for (name, counted, held) in [
        ("reserved", by_counters.reserved, by_claims.reserved),
        ("paid", by_counters.paid, by_claims.paid),
        ("unpaid", by_counters.unpaid, by_claims.unpaid),
        ("waiting", by_counters.waiting, by_claims.waiting),
    ] {
        if counted != held {
            problems.push(format!(
                "{sku}: {counted} units are counted as {name}, but its claims hold {held}"
            ));
        }
    }
    if record
        .sale
        .item(sku)
        .is_none_or(|item| i64::from(item.stock) != *stock)
    {
        problems.push(format!(
            "{sku}: its stock of {stock} is not what the sale says"
        ));
    }
    problems
}

fn gate_problems(gate: &Inspection, record: &Record) -> Vec<String> {
    let mut problems = Vec::new();
    for stock in &record.stocks {
        let ItemUnits { left, pending } =
            gate.items.get(&stock.number).copied().unwrap_or_default();
        let room = record.room(stock);
        if left + pending != room {
            problems.push(format!(
                "{}: the gate has {left} units left and {pending} pending, but the ledger has room \
                 for {room}",
                stock.sku
            ));
        }
    }
    let members = record.list_entries();
    if gate.members != members {
        problems.push(format!(
            "the gate has {} members, the ledger has {members}",
            gate.members
        ));
    }
    let units: i64 = gate.items.values().map(|item| item.pending).sum();
    let claims = gate.pending_claims;
    if units < claims || (units > 0 && claims == 0) {
        problems.push(format!(
            "the gate holds {units} units for {claims} pending claims"
        ));
    }
    problems
}

/// Can be told only if the sale has not moved on since the recount.
fn missing_results(gate: &Inspection, recount: &Recount) -> Option<String> {
    let differs = gate.head == recount.record.head() && gate.rows != recount.shown_rows;
    differs.then(|| {
        format!(
            "the gate shows {} results, the ledger has {}",
            gate.rows, recount.shown_rows
        )
    })
}
