//! What the clock does to a sale.

use super::BACKGROUND_CHUNK;
use super::change::{Operation, Step};
use super::connection::Session;
use super::locked_sale::LockedSale;
use crate::sale::{EventType, Time};

/// Expires a chunk of overdue orders, and carries on with work that a change left unfinished.
pub struct Tick {
    pub may_expire: bool,
}

impl Operation for Tick {
    type Outcome = ();

    async fn apply(self, db: &Session, sale: &mut LockedSale) -> Step<()> {
        // A sale that the gate was not seen to have cannot show its next winners.
        let may_expire = self.may_expire && sale.trace.is_some();
        if sale.record.has_running_deadlines() && !may_expire {
            return Ok(());
        }
        sale.record.progress.wake_at = None;
        if !sale.record.has_running_deadlines() {
            return Ok(());
        }
        let overdue = format!(
            "sale = $1 AND state = 'reserved' AND due_at <= $2 ORDER BY due_at LIMIT {BACKGROUND_CHUNK}"
        );
        let mut orders = db
            .claims(&overdue, &[&sale.key(), &sale.record.get_expiry_cutoff()])
            .await?;
        let events: Vec<_> = orders
            .iter_mut()
            .map(|order| {
                sale.record
                    .expire_or_postpone(order)
                    .then_some(EventType::Expired)
            })
            .collect();
        db.update_claims(sale.stamp(), &orders).await?;
        for (event, order) in events.into_iter().zip(orders) {
            sale.note_as(event, order);
        }

        let next = "SELECT due_at FROM flashsale.claims \
            WHERE sale = $1 AND state = 'reserved' AND due_at IS NOT NULL ORDER BY due_at LIMIT 1";
        if let Some(row) = db.query(next, &[&sale.key()]).await?.first() {
            let due_at: Time = row.get("due_at");
            sale.record.wake_by(due_at.plus_ms(sale.record.held_ms()));
        }
        Ok(())
    }
}
