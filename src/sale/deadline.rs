//! Guarantee 7 beyond the workers and edges: a deadline runs only while its winner can know of the
//! win and can pay.

use std::sync::Arc;

use super::{Claim, ClaimState, PendingStep, Record, Service, Standby, Time};

/// The longest that a deadline waits for its winner's notification.
const MAX_NOTIFICATION_DELAY_MS: i64 = 24 * 3600 * 1000;

/// What the heartbeats of a sale's checkout imply. The view `checkout_health` derives it.
#[derive(Clone, Copy, Debug)]
pub struct CheckoutHealth {
    /// Set while the checkout is down: from when the sale's clock should stand still.
    pub stops_clock_at: Option<Time>,
    /// The last `ok` heartbeat. Later deadlines wait for the next one, so an outage expires nobody
    /// before it is detected.
    pub expiry_cutoff: Option<Time>,
    /// False until the checkout has reconciled its provider's payments with this ledger instance.
    pub is_verified: bool,
}

impl CheckoutHealth {
    /// For a checkout that has never sent a heartbeat.
    #[cfg(test)]
    pub const UNMONITORED: Self = Self {
        stops_clock_at: None,
        expiry_cutoff: None,
        is_verified: true,
    };
}

impl Record {
    /// When a pause or a checkout outage stopped the sale's clock.
    pub fn get_clock_stop_time(&self) -> Option<Time> {
        self.progress.paused_at.or(self.progress.clock_stopped_at)
    }

    /// Orders that are due by this time on the sale's clock may expire.
    pub fn get_expiry_cutoff(&self) -> Time {
        let cutoff = self.checkout.expiry_cutoff.unwrap_or(self.now);
        cutoff.min(self.now).plus_ms(-self.held_ms())
    }

    /// Stops or restarts the clock by the checkout's health. sql/due_sales.sql has the same condition.
    pub(super) fn apply_checkout_health(&mut self) {
        if self.progress.is_unverified && self.checkout.is_verified {
            self.progress.is_unverified = false;
            self.wake_by(self.now);
        }
        let is_stopped = self.progress.clock_stopped_at.is_some();
        let has_deadlines = is_stopped || self.stocks.iter().any(|stock| stock.unpaid > 0);
        let stop_time = self
            .checkout
            .stops_clock_at
            .filter(|_| has_deadlines)
            .or(self.progress.is_unverified.then_some(self.now))
            .filter(|_| self.progress.paused_at.is_none());
        match stop_time {
            Some(time) if !is_stopped => {
                self.count_outages();
                self.progress.clock_stopped_at = Some(time.min(self.now));
            }
            Some(_) => {}
            None => self.restart_clock(),
        }
    }

    /// Ends a stop for a checkout outage, with the same grace as any other outage.
    pub(super) fn restart_clock(&mut self) {
        let Some(stopped_at) = self.progress.clock_stopped_at else {
            return;
        };
        self.count_outages();
        let outage_ms = (self.now.0 - stopped_at.0).max(0);
        self.progress.held_ms += outage_ms + Service::get_grace_ms(outage_ms);
        self.progress.clock_stopped_at = None;
        self.wake_by(self.now);
    }

    /// Moves `standby_until` by what outages have added to deadlines since the last change.
    pub(super) fn postpone_standby_for_outages(&mut self) {
        if self.sale.standby_until.is_none() || self.progress.paused_at.is_some() {
            return;
        }
        let added_ms = self.held_ms() - self.progress.standby_held_ms;
        if added_ms > 0 {
            self.progress.standby_held_ms += added_ms;
            // An outage before the start delayed nobody.
            let elapsed_ms = (self.now.0 - self.sale.earliest_start().0).max(0);
            let has_deadlines = self.stocks.iter().any(|stock| stock.unpaid > 0);
            self.postpone_standby(if has_deadlines {
                added_ms
            } else {
                added_ms.min(elapsed_ms)
            });
        }
    }

    fn postpone_standby(&mut self, delay_ms: i64) {
        if self.progress.standby == Standby::Standing
            && let Some(until) = self.sale.standby_until
        {
            Arc::make_mut(&mut self.sale).standby_until = Some(until.plus_ms(delay_ms));
        }
    }

    /// Gives a waiting claim its order. The reply to its claim did not say so, so the deadline waits
    /// for a notification, if the buyer can be mailed.
    pub(super) fn reserve_for_waiting_claim(&mut self, claim: &mut Claim) {
        self.transition(claim, ClaimState::Reserved);
        if self.has_mailer && claim.due_at.is_some() && claim.buyer.as_str().contains('@') {
            claim.pending_step = Some(PendingStep::Notification);
        }
    }

    /// Gives the winner the whole payment window from now. Never shortens the deadline.
    fn restart_deadline(&mut self, order: &mut Claim) {
        order.order_version += 1;
        let Some(due_at) = order.due_at else {
            return;
        };
        let Some(window_ms) = self.sale.pay_within_ms() else {
            // The sale has dropped its payment window since the order was made.
            return self.recount(order, |order, _| {
                order.due_at = None;
                order.pending_step = None;
            });
        };
        let clock = self.clock();
        let delay_ms = clock.0 + window_ms - due_at.0;
        if delay_ms <= 0 {
            return;
        }
        self.set_deadline(order, self.now.plus_ms(window_ms));
        if self.sale.standby_until.is_some() {
            // The delays of concurrent winners overlap, and must count once.
            let counted_until = self.progress.notification_delay_until.unwrap_or(Time(0));
            self.postpone_standby(delay_ms.min(clock.0 - counted_until.0).max(0));
            self.progress.notification_delay_until = Some(clock.max(counted_until));
        }
    }

    /// The winner's mail was accepted or rejected for good, or they have read their result.
    pub(super) fn mark_notified(&mut self, order: &mut Claim) {
        if order.awaits_notification() {
            order.pending_step = None;
            self.restart_deadline(order);
        }
    }

    /// Handles an order whose deadline has passed. Returns whether it expired.
    pub fn expire_or_postpone(&mut self, order: &mut Claim) -> bool {
        if !order.awaits_notification() {
            self.transition(order, ClaimState::Expired);
            return true;
        }
        let delay_ms = self.now.0 - order.ordered_at.map_or(0, |time| time.0);
        if !self.has_mailer || delay_ms >= MAX_NOTIFICATION_DELAY_MS {
            order.pending_step = None;
        }
        self.restart_deadline(order);
        false
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::sale::History;
    use crate::sale::testing::{admitted, record, sale};

    const STANDBY_UNTIL: Time = Time(100_000);

    /// A sale with a 60 s window, one order made at time 5, and two waiting claims.
    fn create_sale() -> (Record, Claim, [Claim; 2]) {
        let rules =
            json!({"pay_within_seconds": 60, "tolerance": 5, "standby_until": STANDBY_UNTIL});
        let mut record = record(1, rules);
        record.has_mailer = true;
        let mut settle = |buyer| record.settle(&admitted(buyer, 1), Time(5), &History::default());
        let order = settle("ann@example.com");
        let waiting_claims = ["bo@example.com", "cy@example.com"].map(settle);
        (record, order, waiting_claims)
    }

    fn advance_to(record: &mut Record, time: i64, checkout_down_at: Option<i64>) {
        record.now = Time(time);
        record.checkout.stops_clock_at = checkout_down_at.map(Time);
        record.follow_clock();
    }

    #[test]
    fn checkout_outage_moves_deadline_and_standby_until_by_its_length_and_grace() {
        let (mut record, order, _) = create_sale();
        advance_to(&mut record, 13_000, Some(10_000));
        advance_to(&mut record, 500_000, Some(497_000));
        assert!(!record.has_running_deadlines());
        assert_eq!(record.progress.standby, Standby::Standing);

        advance_to(&mut record, 510_000, None);
        let added_ms = 500_000 + 30_000;
        assert_eq!(
            order.pay_by(record.held_ms()),
            Some(Time(60_005 + added_ms))
        );
        assert_eq!(
            record.sale.standby_until,
            Some(STANDBY_UNTIL.plus_ms(added_ms))
        );
    }

    #[test]
    fn overlapping_checkout_and_worker_outages_count_once() {
        let (mut record, order, _) = create_sale();
        advance_to(&mut record, 10_000, Some(10_000));
        record.service.served_at = Time(20_000);
        record.service = record.service.served(Time(400_000), Time(400_000));
        advance_to(&mut record, 401_000, None);
        let added_ms = 391_000 + 2 * 30_000;
        assert_eq!(
            order.pay_by(record.held_ms()),
            Some(Time(60_005 + added_ms))
        );
    }

    #[test]
    fn pause_does_not_move_standby_until() {
        let (mut record, ..) = create_sale();
        for (time, paused) in [(10_000, true), (50_000, false)] {
            advance_to(&mut record, time, None);
            record.redefine(record.edited(json!({"paused": paused})).unwrap());
        }
        assert_eq!(record.sale.standby_until, Some(STANDBY_UNTIL));
    }

    #[test]
    fn concurrent_notification_delays_move_standby_until_once() {
        let (mut record, _, mut winners) = create_sale();
        record.stocks[0].stock = 3;
        assert!(winners.iter_mut().all(|claim| record.promote(claim)));
        for (winner, time) in winners.iter_mut().zip([20_005, 30_005]) {
            advance_to(&mut record, time, None);
            record.mark_notified(winner);
            assert_eq!(winner.due_at, Some(Time(time + 60_000)));
        }
        assert_eq!(
            record.sale.standby_until,
            Some(STANDBY_UNTIL.plus_ms(30_000))
        );
    }

    #[test]
    fn unnotified_winner_expires_one_window_after_the_maximum_delay() {
        let (mut record, _, [mut winner, _]) = create_sale();
        record.stocks[0].stock = 2;
        assert!(record.promote(&mut winner));
        let outcomes = [
            60_005,
            MAX_NOTIFICATION_DELAY_MS + 5,
            MAX_NOTIFICATION_DELAY_MS + 60_005,
        ]
        .map(|time| {
            record.now = Time(time);
            record.expire_or_postpone(&mut winner)
        });
        assert_eq!(outcomes, [false, false, true]);
    }

    #[test]
    fn unnotified_winner_has_no_deadline_once_the_sale_has_no_window() {
        let (mut record, mut order, [mut winner, _]) = create_sale();
        record.transition(&mut order, ClaimState::Expired);
        record.reserve_for_waiting_claim(&mut winner);
        Arc::make_mut(&mut record.sale).pay_within_seconds = sale(1, json!({})).pay_within_seconds;
        assert!(!record.expire_or_postpone(&mut winner));
        assert_eq!(winner.due_at, None);
        assert!(!record.has_running_deadlines());
    }
}
