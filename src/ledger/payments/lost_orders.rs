//! A charge for an order that the ledger lacks is evidence of lost commits. It halts the sale, and
//! `sale recover` writes the order back from the payment's snapshot.

use serde_json::Value;

use super::entries::PaymentWrites;
use crate::ledger::change::{Operation, Stance, Step};
use crate::ledger::claim_rows::Stamped;
use crate::ledger::connection::{Ledger, Session};
use crate::ledger::error::{LedgerError, Result};
use crate::ledger::locked_sale::LockedSale;
use crate::ledger::recover::recount_undrawn;
use crate::sale::{
    Buyer, Claim, ClaimState, Code, History, IncidentKind, LOST_PAYMENT_HALT_REASON, NewIncident,
    NotificationKind, OrderPayments, PaymentReport, RestorePlan, SaleId,
};

/// Each takes about ten statements under the sale's lock.
const ORDERS_PER_TRANSACTION: i64 = 100;

pub struct LostOrder {
    incident_id: i64,
    pub report: PaymentReport,
}

fn create_incident(
    report: &PaymentReport,
    sale: Option<&SaleId>,
    remediation: &str,
) -> NewIncident {
    NewIncident {
        kind: IncidentKind::ChargeWithoutOrder,
        sale: sale.cloned(),
        order: Some(report.order),
        reference: Some(report.reference.clone()),
        detail: format!(
            "The provider has charged {} {} for an order that the ledger lacks. {remediation}",
            report.captured_amount,
            report.currency.code()
        ),
    }
}

fn to_evidence(report: &PaymentReport) -> Value {
    serde_json::to_value(report).expect("plain data is JSON")
}

impl Session {
    async fn read_lost_orders(&self, sale: &SaleId, limit: i64) -> Result<Vec<LostOrder>> {
        let select = "SELECT id, evidence FROM flashsale.incidents \
            WHERE sale = $1 AND evidence IS NOT NULL ORDER BY id LIMIT $2";
        let rows = self.query(select, &[&sale.as_str(), &limit]).await?;
        let read_row = |row: &tokio_postgres::Row| {
            let report = serde_json::from_value(row.get("evidence")).map_err(|error| {
                LedgerError::Unavailable(format!("an incident's evidence is invalid: {error}"))
            })?;
            Ok(LostOrder {
                incident_id: row.get("id"),
                report,
            })
        };
        rows.iter().map(read_row).collect()
    }

    pub(in crate::ledger) async fn has_lost_orders(&self, sale: &SaleId) -> Result<bool> {
        Ok(!self.read_lost_orders(sale, 1).await?.is_empty())
    }
}

impl Ledger {
    pub async fn list_lost_orders(&self, sale: &SaleId, limit: usize) -> Result<Vec<LostOrder>> {
        let db = self.lease().await?;
        let lost_orders = db.read_lost_orders(sale, limit as i64).await?;
        db.release();
        Ok(lost_orders)
    }

    /// For a charge whose whole sale the ledger lacks.
    pub async fn record_charge_without_sale(&self, report: &PaymentReport) -> Result<()> {
        let sale = report
            .snapshot
            .as_ref()
            .and_then(|snapshot| snapshot.sale.as_ref());
        let remediation = "It lacks the sale too. Create the sale again under its id and run \
            `flashsale sale recover`, or refund the charge at the provider.";
        let db = self.lease().await?;
        db.open_incident(
            &create_incident(report, sale, remediation),
            to_evidence(report),
        )
        .await?;
        db.release();
        Ok(())
    }
}

pub struct RecordLostOrder<'a>(pub &'a PaymentReport);

impl Operation for RecordLostOrder<'_> {
    /// Whether this halted the sale.
    type Outcome = bool;

    const STANCE: Stance = Stance::NeedsAgreement {
        otherwise: Code::Unavailable,
    };

    async fn apply(self, db: &Session, sale: &mut LockedSale) -> Step<bool> {
        let Self(report) = self;
        // A recovery may have written it back since the caller looked.
        if !db.orders(&[report.order]).await?.is_empty() {
            return Err(Code::Unavailable.into());
        }
        let id = sale.record.sale.id.clone();
        let buyer_claims = read_live_claims(db, sale, report).await?;
        let arrival = report.order.position.arrival();
        // A recovery from the gate leaves out an order that had ended and been replaced.
        let is_replaced = sale.record.progress.accepted_tag.is_some()
            && sale.record.sale.max_per_buyer.is_none()
            && buyer_claims
                .iter()
                .any(|claim| claim.position.arrival() > arrival);
        if is_replaced {
            let remediation = "Its buyer has claimed again since. Refund it at the provider.";
            db.open_incident(
                &create_incident(report, Some(&id), remediation),
                Value::Null,
            )
            .await?;
            return Ok(false);
        }
        let incident = create_incident(report, Some(&id), "Run `flashsale sale recover`.");
        if !db.open_incident(&incident, to_evidence(report)).await? {
            return Ok(false);
        }
        // No other claim may take the order's position before it is written back.
        let last_arrival = &mut sale.record.progress.last_arrival;
        *last_arrival = arrival.max(*last_arrival);
        let was_halted = sale.record.is_halted();
        if !was_halted {
            sale.record.halt(LOST_PAYMENT_HALT_REASON);
            sale.save_definition(db).await?;
        }
        Ok(!was_halted)
    }
}

async fn read_live_claims(
    db: &Session,
    sale: &LockedSale,
    report: &PaymentReport,
) -> Result<Vec<Claim>> {
    let buyers: Vec<Buyer> = report
        .snapshot
        .iter()
        .filter_map(|snapshot| snapshot.buyer.clone())
        .collect();
    db.claims_of(sale.key(), &buyers, "flashsale.is_live(state)")
        .await
}

/// Writes back, or drops, a chunk of the sale's lost orders. The last call ends the halt.
pub struct RestoreLostOrders {
    pub discard: bool,
}

impl Operation for RestoreLostOrders {
    /// Whether more may be left.
    type Outcome = bool;

    async fn apply(self, db: &Session, sale: &mut LockedSale) -> Step<bool> {
        let lost_orders = db
            .read_lost_orders(&sale.record.sale.id, ORDERS_PER_TRANSACTION)
            .await?;
        if lost_orders.is_empty() {
            recount_undrawn(db, sale).await?;
            sale.record.progress.halted = None;
            return Ok(false);
        }
        // The waiting lists must not take the units meanwhile.
        if !sale.record.is_halted() {
            sale.record.halt(LOST_PAYMENT_HALT_REASON);
            sale.save_definition(db).await?;
        }
        for LostOrder {
            incident_id,
            report,
        } in lost_orders
        {
            let outcome = match self.discard {
                true => Err("an operator discarded it"),
                false => restore_order(db, sale, &report).await?,
            };
            if let Err(cause) = outcome {
                let remediation =
                    format!("It was not written back, since {cause}. Refund it at the provider.");
                let detail = create_incident(&report, None, &remediation).detail;
                let update =
                    "UPDATE flashsale.incidents SET evidence = NULL, detail = $2 WHERE id = $1";
                db.execute(update, &[&incident_id, &detail.as_str()])
                    .await?;
            }
        }
        Ok(true)
    }
}

/// The inner error says why the order cannot be written back.
async fn restore_order(
    db: &Session,
    sale: &mut LockedSale,
    report: &PaymentReport,
) -> Result<std::result::Result<(), &'static str>> {
    let occupant = db.claims_at(&[report.order.position]).await?.pop();
    let known = occupant
        .as_ref()
        .filter(|claim| claim.id == report.order.claim);
    if known.is_some_and(|claim| claim.state.is_order()) {
        // The ledger has given the claim its order since, and the next report applies to it.
        db.sync_payment_incidents(&report.reference, &[]).await?;
        return Ok(Ok(()));
    }
    let mut buyer_claims = read_live_claims(db, sale, report).await?;
    buyer_claims.retain(|claim| claim.id != report.order.claim);
    let RestorePlan {
        buyer,
        row,
        replaced_claims,
    } = match sale.record.plan_restore(report, known, buyer_claims) {
        Ok(plan) => plan,
        Err(cause) => return Ok(Err(cause)),
    };
    revoke_claims(db, sale, replaced_claims).await?;
    let missing_units = i64::from(row.quantity) - sale.record.stock(row.item).free();
    free_units(db, sale, row.item, missing_units).await?;

    let mut order = known
        .cloned()
        .unwrap_or_else(|| sale.record.forgotten_claim(buyer, &row));
    if known.is_none() {
        sale.record.progress.claims += 1;
        sale.record
            .assign_restored_position(&mut order, occupant.is_some());
    }
    sale.record.reinstate(&mut order, &row);
    sale.note(order.clone());
    let mut payments = OrderPayments::default();
    sale.record
        .apply_payment_report(&mut order, &mut payments, report, &History::default());
    match known {
        Some(_) => db.update_claims(sale.stamp(), &[order.clone()]).await?,
        None => {
            let version = sale.stamp();
            db.insert_claims(&[Stamped {
                claim: &order,
                version,
            }])
            .await?;
        }
    }
    let mut writes = PaymentWrites::default();
    writes.add_changes(
        order.position,
        &OrderPayments::default(),
        &payments,
        sale.record.now,
    );
    writes.write(db).await?;
    let incidents = sale
        .record
        .find_payment_incidents(&order, &payments, report);
    db.sync_payment_incidents(&report.reference, &incidents)
        .await?;
    db.suppress_notification(order.position, NotificationKind::Paid)
        .await?;
    sale.note(order);
    Ok(Ok(()))
}

async fn revoke_claims(db: &Session, sale: &mut LockedSale, mut claims: Vec<Claim>) -> Result<()> {
    for claim in &mut claims {
        sale.record.revoke_for_restore(claim);
    }
    sale.save(db, claims).await
}

/// Unpaid orders yield to a paid one. Those that were due first had most likely expired.
async fn free_units(
    db: &Session,
    sale: &mut LockedSale,
    item: u16,
    mut unit_count: i64,
) -> Result<()> {
    if unit_count <= 0 {
        return Ok(());
    }
    let state = ClaimState::Reserved.name();
    let condition =
        format!("sale = $1 AND item = $2 AND state = '{state}' ORDER BY due_at, position LIMIT $3");
    let mut orders = db
        .claims(&condition, &[&sale.key(), &i32::from(item), &unit_count])
        .await?;
    orders.retain(|order| {
        let is_needed = unit_count > 0;
        unit_count -= i64::from(order.quantity);
        is_needed
    });
    revoke_claims(db, sale, orders).await
}
