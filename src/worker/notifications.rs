//! The mail queue: filling it from the outbox, leasing it to storefronts, and starting the deadlines
//! of winners who have been notified.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use tokio::time::sleep;

use super::error::Result;
use super::orders::Orders;
use super::stores::Stores;
use crate::api::{
    NotificationBatch, NotificationExchange, NotificationId, NotificationOutcome,
    NotificationResult,
};
use crate::ledger::{AskedChange, NotificationStep};
use crate::log::warn_sparsely;
use crate::sale::{
    Author, Buyer, Code, DeadlineStop, IncidentKind, Lane, NewIncident, NotificationKind,
    OrderChange, OrderId, Position, Refusal,
};

const ENQUEUE_INTERVAL: Duration = Duration::from_millis(200);
const READ_RECEIPT_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Notifications {
    pub(super) stores: Arc<Stores>,
    pub(super) orders: Orders,
}

impl Notifications {
    pub async fn exchange(
        &self,
        request: &NotificationExchange,
    ) -> std::result::Result<NotificationBatch, Refusal> {
        // A restored ledger would mail what is no longer true.
        self.stores.require_comparison()?;
        let steps = join_all(
            request
                .results
                .iter()
                .map(|result| self.handle_result(*result)),
        )
        .await;
        let ledger = &self.stores.ledger;
        Ok(ledger.exchange_notifications(&steps, request.limit).await?)
    }

    async fn handle_result(
        &self,
        result: NotificationResult,
    ) -> (NotificationId, NotificationStep) {
        let NotificationResult { id, outcome } = result;
        let step = match outcome {
            NotificationOutcome::Sending => NotificationStep::Renew,
            NotificationOutcome::Failed => NotificationStep::Fail,
            NotificationOutcome::Released => NotificationStep::Defer(None),
            _ if id.kind != NotificationKind::Won => NotificationStep::Finish,
            // After a failure it is leased again, and the storefront remembers that it was sent.
            _ => match self.finish_win(id.order, outcome).await {
                Ok(()) => NotificationStep::Finish,
                Err(_) => NotificationStep::Fail,
            },
        };
        (id, step)
    }

    async fn finish_win(
        &self,
        id: OrderId,
        outcome: NotificationOutcome,
    ) -> std::result::Result<(), Refusal> {
        if outcome == NotificationOutcome::Rejected {
            let detail = self.orders.get(id).await?;
            if detail.deadline_stopped_by == Some(DeadlineStop::Notification) {
                let incident = NewIncident {
                    kind: IncidentKind::MailUndeliverable,
                    sale: Some(detail.order.sale),
                    order: Some(id),
                    reference: None,
                    detail: "The mail server rejected the winner's address, so they may not know \
                        of the win. Their deadline is running."
                        .into(),
                };
                self.stores.ledger.open_incident(&incident).await?;
            }
        }
        self.mark_notified(id).await
    }

    async fn mark_notified(&self, id: OrderId) -> std::result::Result<(), Refusal> {
        let request = AskedChange {
            id,
            change: OrderChange::MarkNotified,
            author: Author {
                actor: "worker".into(),
                request_id: None,
            },
        };
        match self.orders.change(request).await {
            Err(refusal) if refusal.code != Code::NotFound => Err(refusal),
            _ => Ok(()),
        }
    }

    fn holds_first_lane(&self) -> bool {
        self.stores.custody.held_lanes().contains(&Lane::FIRST)
    }

    /// A receipt that fails is dropped, which only delays the deadline until the next read or the mail.
    pub(super) async fn run_read_receipt_loop(self) {
        loop {
            sleep(READ_RECEIPT_INTERVAL).await;
            while self.holds_first_lane()
                && let Ok(orders) = self.stores.gate.take_read_receipts().await
                && !orders.is_empty()
            {
                join_all(orders.into_iter().map(|order| self.mark_notified(order))).await;
            }
        }
    }

    pub(super) async fn run_enqueue_loop(self) {
        loop {
            let outcome = match self.stores.custody.has_agreed_on_all() {
                true => self.enqueue_events().await,
                false => Ok(false),
            };
            let has_more = outcome.unwrap_or_else(|error| {
                warn_sparsely!(%error, "cannot queue notifications");
                false
            });
            if !has_more || self.stores.is_settling_behind() {
                sleep(ENQUEUE_INTERVAL).await;
            }
        }
    }

    /// One chunk per topic, so that a draw's claim events cannot delay its wins. Returns whether more is left.
    async fn enqueue_events(&self) -> Result<bool> {
        let ledger = &self.stores.ledger;
        let mut has_more = false;
        for topic in ledger.find_unqueued_topics().await? {
            let enqueued = ledger.enqueue_notifications(&topic).await?;
            has_more |= enqueued.has_more;
            if let Err(error) = self.copy_contacts(enqueued.recipients).await {
                warn_sparsely!(%error, "cannot copy contacts from Redis to Postgres");
            }
        }
        Ok(has_more)
    }

    /// Sign-in writes only to Redis. A contact reaches the ledger once its buyer has a claim.
    async fn copy_contacts(&self, recipients: Vec<(Position, Buyer)>) -> Result<()> {
        let Stores { gate, ledger, .. } = &*self.stores;
        let contacts =
            try_join_all(recipients.iter().map(|(_, buyer)| gate.contact_of(buyer))).await?;
        let rows: Vec<_> = recipients
            .into_iter()
            .zip(contacts)
            .filter_map(|((position, buyer), contact)| Some((position, buyer, contact?)))
            .collect();
        Ok(ledger.save_contacts(&rows).await?)
    }
}
