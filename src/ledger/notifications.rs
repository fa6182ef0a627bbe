//! The mail queue, which is filled from the outbox, and the buyers' contacts.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use strum::IntoStaticStr;
use tokio_postgres::Row;

use super::claim_rows::{read_claim, selected_columns};
use super::connection::{BEGIN_CHANGE, Ledger, Session};
use super::error::Result;
use super::param::{Param, array};
use super::sql;
use crate::api::{Contact, Notification, NotificationBatch, NotificationId};
use crate::sale::{
    Buyer, NotificationDecision, NotificationKind, Order, OrderPayments, Position, SaleId, Time,
};

const LEASE_SECONDS: i32 = 10;
const EVENTS_PER_TRANSACTION: i64 = 1024;
/// Two leases at once could each take a notification of the same claim. The first number spells "flsh".
const LOCK_QUEUE: &str = "SELECT pg_advisory_xact_lock(1718383464, -2)";

/// What becomes of a leased notification.
#[derive(Clone, Copy, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum NotificationStep {
    Finish,
    Renew,
    Fail,
    /// Without a time, it keeps its position in the queue.
    Defer(Option<Time>),
}

pub struct EnqueuedNotifications {
    /// Each buyer with a new notification, and the position of its claim.
    pub recipients: Vec<(Position, Buyer)>,
    pub has_more: bool,
}

impl Session {
    /// Queues it, also if it has been sent before.
    pub(super) async fn enqueue_notification(
        &self,
        position: Position,
        kind: NotificationKind,
    ) -> Result<()> {
        let insert = "INSERT INTO flashsale.notifications (position, kind) VALUES ($1, $2) \
            ON CONFLICT ON CONSTRAINT notifications_key \
            DO UPDATE SET created_at = now(), due_at = now(), finished_at = NULL";
        self.execute(insert, &[&position.0, &<&str>::from(kind)])
            .await
            .map(drop)
    }

    /// For a message that was sent before the ledger lost its event.
    pub(super) async fn suppress_notification(
        &self,
        position: Position,
        kind: NotificationKind,
    ) -> Result<()> {
        let insert = "INSERT INTO flashsale.notifications (position, kind, finished_at) \
            VALUES ($1, $2, now()) ON CONFLICT ON CONSTRAINT notifications_key DO NOTHING";
        self.execute(insert, &[&position.0, &<&str>::from(kind)])
            .await
            .map(drop)
    }

    async fn apply_notification_steps(
        &self,
        steps: &[(NotificationId, NotificationStep)],
    ) -> Result<()> {
        if steps.is_empty() {
            return Ok(());
        }
        let params: [&dyn Param; 7] = [
            &array(steps, |(id, _)| id.order.position.0),
            &array(steps, |(id, _)| id.order.claim.0),
            &array(steps, |(id, _)| <&str>::from(id.kind)),
            &array(steps, |(id, _)| id.queued_at),
            &array(steps, |(_, step)| <&str>::from(step)),
            &array(steps, |(_, step)| match step {
                NotificationStep::Defer(time) => *time,
                _ => None,
            }),
            &LEASE_SECONDS,
        ];
        self.execute(sql!("notifications/finish"), &params)
            .await
            .map(drop)
    }

    /// Keeps the leased rows that are true now, and finishes or defers the others.
    async fn decide_notifications(&self, rows: &[Row]) -> Result<Vec<Notification>> {
        let claims = rows.iter().map(read_claim).collect::<Result<Vec<_>>>()?;
        let sale_ids: BTreeSet<SaleId> = rows.iter().map(|row| row.get("sale_id")).collect();
        let records = self.records(&Vec::from_iter(sale_ids)).await?;
        let paid_claims = claims.iter().filter(|claim| claim.paid_at.is_some());
        let positions: Vec<_> = paid_claims.map(|claim| claim.position).collect();
        let payments = self.read_payments(&positions).await?;
        let no_payments = OrderPayments::default();

        let mut notifications = Vec::new();
        let mut steps = Vec::new();
        for (row, claim) in rows.iter().zip(claims) {
            let key = claim.position.sale_key();
            let Some(record) = records.iter().find(|record| record.progress.key == key) else {
                continue;
            };
            let payments = payments.get(&claim.position).unwrap_or(&no_payments);
            let id = NotificationId {
                order: claim.order_id(),
                kind: row.try_get("kind")?,
                queued_at: row.try_get("queued_at")?,
            };
            match record.decide_notification(id.kind, &claim, payments, id.queued_at) {
                NotificationDecision::Discard => steps.push((id, NotificationStep::Finish)),
                NotificationDecision::DeferUntil(time) => {
                    steps.push((id, NotificationStep::Defer(Some(time))));
                }
                NotificationDecision::Send => notifications.push(Notification {
                    id,
                    sale: record.sale.id.clone(),
                    buyer: claim.buyer.clone(),
                    contact: row
                        .get::<_, Option<Value>>("contact")
                        .and_then(|contact| serde_json::from_value(contact).ok()),
                    sku: record.stock(claim.item).sku.clone(),
                    quantity: claim.quantity,
                    reason: claim.reason,
                    failed_refund_count: payments.count_failed_refunds(),
                    money: record.get_money_status(&claim, payments),
                    order: Order::of(claim.clone(), record).map(|order| Order {
                        pay_by: record.get_announced_deadline(&claim),
                        ..order
                    }),
                }),
            }
        }
        self.apply_notification_steps(&steps).await?;
        Ok(notifications)
    }
}

impl Ledger {
    /// The topics, `order` and `claim`, that have events to turn into notifications.
    pub async fn find_unqueued_topics(&self) -> Result<Vec<String>> {
        let rows = self
            .query(sql!("notifications/find_unqueued_topics"), &[])
            .await?;
        Ok(array(&rows, |row| row.get("topic")))
    }

    pub async fn enqueue_notifications(&self, topic: &str) -> Result<EnqueuedNotifications> {
        let rows = self
            .with_outbox(
                sql!("notifications/enqueue"),
                &[&topic, &EVENTS_PER_TRANSACTION],
            )
            .await?;
        let read_recipient = |row: &Row| {
            let position: Option<i64> = row.get("position");
            Some((Position(position?), row.get("buyer")))
        };
        Ok(EnqueuedNotifications {
            recipients: rows.iter().filter_map(read_recipient).collect(),
            has_more: rows.iter().any(|row| row.get("has_more")),
        })
    }

    /// Applies `steps` to earlier leases, and leases up to `limit` notifications.
    pub async fn exchange_notifications(
        &self,
        steps: &[(NotificationId, NotificationStep)],
        limit: usize,
    ) -> Result<NotificationBatch> {
        let db = self.begin(&format!("{BEGIN_CHANGE}{LOCK_QUEUE}")).await?;
        db.apply_notification_steps(steps).await?;
        let lease = sql!("notifications/lease").replace("c.*", selected_columns());
        let mut rows = db.query(&lease, &[&(limit as i64), &LEASE_SECONDS]).await?;
        rows.sort_by_key(|row| row.get::<_, i32>("priority"));
        let mut batch = NotificationBatch::default();
        if !rows.is_empty() {
            batch.notifications = db.decide_notifications(&rows).await?;
            batch.may_have_more = true;
        }
        db.commit().await.map(|()| batch)
    }

    pub async fn save_contacts(&self, contacts: &[(Position, Buyer, Contact)]) -> Result<()> {
        if contacts.is_empty() {
            return Ok(());
        }
        let params: [&dyn Param; 3] = [
            &array(contacts, |(position, ..)| position.0),
            &array(contacts, |(_, buyer, _)| buyer.as_str()),
            &array(contacts, |(.., contact)| Some(json!(contact).to_string())),
        ];
        self.query_in(BEGIN_CHANGE, sql!("notifications/save_contacts"), &params)
            .await
            .map(drop)
    }

    pub async fn find_contacts(&self, buyers: &[Buyer]) -> Result<Vec<Contact>> {
        let select = "SELECT contact FROM flashsale.contacts WHERE buyer = ANY ($1)";
        let rows = self.query(select, &[&array(buyers, Buyer::as_str)]).await?;
        let read_contact = |row: &Row| serde_json::from_value(row.get("contact")).ok();
        Ok(rows.iter().filter_map(read_contact).collect())
    }

    pub async fn delete_contacts(&self, buyers: &[Buyer]) -> Result<()> {
        let delete = "DELETE FROM flashsale.contacts WHERE buyer = ANY ($1)";
        self.query(delete, &[&array(buyers, Buyer::as_str)])
            .await
            .map(drop)
    }
}
