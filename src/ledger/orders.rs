//! Applies changes to orders, with as few statements as they allow.

use std::mem::take;

use foldhash::HashMap;
use serde_json::Value;

use super::change::{Operation, Stance, Step};
use super::connection::Session;
use super::error::Result;
use super::histories::{Claimant, Histories};
use super::locked_sale::LockedSale;
use super::param::array;
use super::payments::PaymentWrites;
use super::{history, sql};
use crate::sale::{
    Author, Claim, ClaimState, Code, Difference, EventType, History, IncidentKind, MoneyStatus,
    NewIncident, NotificationKind, Order, OrderChange, OrderId, OrderPayments, PaymentAction,
    PaymentReport, ProviderStatus, Refusal,
};

/// The checkout that reported a payment has this long to act, before another may lease the work.
const REPORTER_PRIORITY_MS: i64 = 2000;

/// Changes to orders of one sale, applied in turn.
pub struct ChangeOrders<'a>(pub &'a [AskedChange]);

pub struct AskedChange {
    pub id: OrderId,
    pub change: OrderChange,
    pub author: Author,
}

#[derive(Clone)]
pub struct ChangedOrder {
    pub order: Order,
    pub action: PaymentAction,
}

impl Session {
    /// The orders that exist under these ids.
    pub(super) async fn orders(&self, ids: &[OrderId]) -> Result<HashMap<OrderId, Claim>> {
        let found = self.claims_at(&array(ids, |id| id.position)).await?;
        Ok(found
            .into_iter()
            .filter(|claim| claim.ordered_at.is_some() && ids.contains(&claim.order_id()))
            .map(|order| (order.order_id(), order))
            .collect())
    }
}

/// The writes that are deferred, so that one statement serves many changes.
#[derive(Default)]
struct PendingWrites {
    orders: HashMap<OrderId, Claim>,
    payments: PaymentWrites,
    history: Vec<Value>,
}

impl PendingWrites {
    async fn write_orders(&mut self, db: &Session, sale: &LockedSale) -> Result<()> {
        let orders = Vec::from_iter(take(&mut self.orders).into_values());
        db.update_claims(sale.stamp(), &orders).await
    }

    async fn write_all(mut self, db: &Session, sale: &LockedSale) -> Result<()> {
        let payments = take(&mut self.payments);
        let history = take(&mut self.history);
        tokio::try_join!(
            self.write_orders(db, sale),
            payments.write(db),
            db.write_history(history)
        )
        .map(drop)
    }
}

/// One order before and after one change.
struct OrderTransition<'a> {
    request: &'a AskedChange,
    before: Claim,
    after: &'a Claim,
    payments_before: OrderPayments,
    payments: &'a OrderPayments,
}

impl Operation for ChangeOrders<'_> {
    /// Each order as its change left it. These refusals commit: one may have made an expiry final.
    type Outcome = Vec<std::result::Result<ChangedOrder, Refusal>>;

    /// A shop takes a 409 for "refund it".
    const STANCE: Stance = Stance::NeedsAgreement {
        otherwise: Code::Unavailable,
    };

    async fn apply(self, db: &Session, sale: &mut LockedSale) -> Step<Self::Outcome> {
        let Self(requests) = self;
        let mut orders = db.orders(&array(requests, |request| request.id)).await?;
        let positions: Vec<_> = requests
            .iter()
            .filter(|request| {
                let order = orders.get(&request.id);
                order.is_some_and(|order| request.change.needs_payments(order))
            })
            .map(|request| request.id.position)
            .collect();
        let mut payments_by_order = db.read_payments(&positions).await?;
        let revision_before = sale.record.progress.revision;
        let mut writes = PendingWrites::default();
        let mut outcomes = Vec::new();
        for request in requests {
            let Some(order) = orders.get_mut(&request.id) else {
                // A recovery may still write it back. A payment report is the evidence for that.
                let is_report = matches!(request.change, OrderChange::ReportPayment(_));
                outcomes.push(Err(match sale.record.get_suspension_reason() {
                    Some(reason) if !is_report => {
                        Refusal::new(Code::Unavailable, reason.to_owned())
                    }
                    _ => Code::NotFound.into(),
                }));
                continue;
            };
            let needs_history = request.change.needs_history(order);
            // A statement writes an order once, and a history must see what came before.
            if writes.orders.contains_key(&request.id) || needs_history {
                writes.write_orders(db, sale).await?;
            }
            let history = match needs_history {
                true => read_history(db, sale, order).await?,
                false => History::default(),
            };
            let payments = payments_by_order.entry(order.position).or_default();
            let before = order.clone();
            let payments_before = payments.clone();
            let result = sale
                .record
                .change_order(order, payments, &request.change, &history);
            outcomes.push(result.and_then(|action| {
                let order = Order::of(order.clone(), &sale.record).ok_or(Code::NotFound)?;
                Ok(ChangedOrder { order, action })
            }));
            let transition = OrderTransition {
                request,
                before,
                after: order,
                payments_before,
                payments,
            };
            transition.save_order(db, sale, &mut writes).await?;
            transition.save_payments(db, sale, &mut writes).await?;
        }
        writes.write_all(db, sale).await?;
        // Only now, since the stock may not fall below the units that are still held.
        if sale.record.progress.revision != revision_before {
            sale.save_definition(db).await?;
        }
        Ok(outcomes)
    }
}

impl OrderTransition<'_> {
    async fn save_order(
        &self,
        db: &Session,
        sale: &mut LockedSale,
        writes: &mut PendingWrites,
    ) -> Result<()> {
        let Self {
            request,
            before,
            after,
            ..
        } = self;
        if after.order_version == before.order_version {
            if after.is_final != before.is_final {
                update_unpublished(db, after).await?;
            }
            return Ok(());
        }
        if before.state == ClaimState::Cancelled {
            let newer_claims = db
                .query(sql!("payments/has_newer_claim"), &[&after.position.0])
                .await?;
            if !newer_claims.is_empty() {
                return update_unpublished(db, after).await;
            }
        }
        let is_exchanged = (after.item, after.quantity) != (before.item, before.quantity);
        if is_exchanged {
            sale.save_exchange(db, before, after).await?;
        }
        let event = match after.state == before.state {
            // A moved deadline or a finished capture is published, but is no event.
            true => is_exchanged.then_some(EventType::Changed),
            false => EventType::of(after),
        };
        sale.note_as(event, (*after).clone());
        writes.orders.insert(request.id, (*after).clone());

        if let Some(action) = request.change.get_history_action(before, after) {
            let get_outline = |claim: &Claim| {
                let order = Order::of(claim.clone(), &sale.record);
                order.map(|order| order.outline()).unwrap_or_default()
            };
            let mut difference = Difference::between(&get_outline(before), &get_outline(after));
            difference
                .after
                .extend(request.change.get_history_options());
            let mut entry =
                history::entry(&request.author, action, &sale.record.sale.id, &difference);
            entry["order_id"] = request.id.to_string().into();
            writes.history.push(entry);
        }
        Ok(())
    }

    async fn save_payments(
        &self,
        db: &Session,
        sale: &LockedSale,
        writes: &mut PendingWrites,
    ) -> Result<()> {
        let mut due_at = sale.record.now;
        match &self.request.change {
            OrderChange::ReportPayment(report) => {
                due_at = due_at.plus_ms(REPORTER_PRIORITY_MS);
                self.save_report_effects(db, sale, report).await?;
            }
            OrderChange::Confirm { .. }
                if self.after.unit_price > 0 && self.payments.is_payer_unknown(self.after) =>
            {
                let incident = NewIncident {
                    kind: IncidentKind::UnmatchedPayment,
                    sale: Some(sale.record.sale.id.clone()),
                    order: Some(self.request.id),
                    reference: None,
                    detail: "A payment was confirmed for a paid order whose reference was erased. \
                        Check at the shop whether it is a second one."
                        .into(),
                };
                db.open_incident(&incident, Value::Null).await?;
            }
            _ => {}
        }
        let position = self.after.position;
        writes
            .payments
            .add_changes(position, &self.payments_before, self.payments, due_at);
        Ok(())
    }

    async fn save_report_effects(
        &self,
        db: &Session,
        sale: &LockedSale,
        report: &PaymentReport,
    ) -> Result<()> {
        let Self { before, after, .. } = self;
        let record = &sale.record;
        let incidents = record.find_payment_incidents(after, self.payments, report);
        // Every payment makes two routine reports, which can neither open nor close an incident.
        let is_confirmation = before.state != ClaimState::Paid && after.awaits_capture();
        let is_capture = before.awaits_capture() && report.is_routine();
        if !incidents.is_empty() || !(is_confirmation || is_capture) {
            db.sync_payment_incidents(&report.reference, &incidents)
                .await?;
        }
        let has_failed_refund = |order, payments| {
            record.get_money_status(order, payments) == Some(MoneyStatus::RefundFailed)
        };
        let was_failed = has_failed_refund(before, &self.payments_before);
        if record.has_mailer && !was_failed && has_failed_refund(after, self.payments) {
            db.enqueue_notification(after.position, NotificationKind::RefundFailed)
                .await?;
        }
        // A capture follows its confirmation, so the ledger has lost that, and its receipt was sent.
        let is_repair = report.status == ProviderStatus::Captured
            && before.state != ClaimState::Paid
            && after.state == ClaimState::Paid;
        if is_repair && !record.is_reconciled() {
            db.suppress_notification(after.position, NotificationKind::Paid)
                .await?;
        }
        Ok(())
    }
}

async fn read_history(db: &Session, sale: &LockedSale, order: &Claim) -> Result<History> {
    let claimant = Claimant {
        sale_key: sale.key(),
        buyer: order.buyer.as_str(),
    };
    let mut histories =
        Histories::read(db, vec![claimant], sale.record.progress.has_blocks).await?;
    Ok(histories.of(claimant).clone())
}

/// Not stamped with a version: published again, the row could hide the buyer's newer claim.
async fn update_unpublished(db: &Session, order: &Claim) -> Result<()> {
    let update = "UPDATE flashsale.claims SET is_final = $2, reason = $3, order_version = $4 \
        WHERE position = $1";
    let reason = order.reason.map(<&str>::from);
    db.execute(
        update,
        &[
            &order.position.0,
            &order.is_final,
            &reason,
            &order.order_version,
        ],
    )
    .await
    .map(drop)
}
