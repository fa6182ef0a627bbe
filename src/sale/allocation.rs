//! Who gets which unit: deciding a claim, and moving it from state to state.

use super::{
    Admitted, Claim, ClaimState, DrawPhase, History, Position, Reason, Record, Stock, Time,
    Withdrawal,
};

impl Record {
    pub fn next_position(&mut self) -> Position {
        self.progress.last_arrival += 1;
        Position::new(self.progress.key, self.progress.last_arrival)
    }

    /// What becomes of a new claim, and why if it has lost.
    fn first_state(
        &self,
        admitted: &Admitted,
        in_draw: bool,
        history: &History,
    ) -> (ClaimState, Option<Reason>) {
        match self.bar(history, admitted.number, admitted.quantity) {
            Some(Reason::Duplicate) => return (ClaimState::Void, Some(Reason::Duplicate)),
            // With several claims, the last retry can go while this one is queued, and it must not vanish.
            Some(Reason::NoRetries) if !self.progress.has_several => {
                return (ClaimState::Void, Some(Reason::NoRetries));
            }
            Some(reason) => return (ClaimState::Lost, Some(reason)),
            None => {}
        }
        if in_draw || self.is_suspended() {
            return (ClaimState::Waiting, None);
        }
        match self.stock(admitted.item).outcome(
            self.is_owed(admitted.item),
            self.progress.standby,
            admitted.quantity,
        ) {
            ClaimState::Lost => (ClaimState::Lost, Some(Reason::NoStock)),
            state => (state, None),
        }
    }

    /// Decides a new claim.
    pub fn settle(&mut self, admitted: &Admitted, at: Time, history: &History) -> Claim {
        let Admitted {
            id,
            number,
            item,
            quantity,
            unit_price,
            address,
            ..
        } = *admitted;
        let in_draw = admitted.enters_draw && self.progress.draw == DrawPhase::Entering;
        let (state, reason) = self.first_state(admitted, in_draw, history);
        let position = self.next_position();
        let rank = match (state, in_draw) {
            _ if matches!(reason, Some(Reason::LimitReached | Reason::NoRetries)) => None,
            // One who is blocked on the way here still counts among the entrants removed.
            (ClaimState::Waiting | ClaimState::Lost, true) => Some(self.ranker()(&admitted.buyer)),
            (ClaimState::Waiting, false) => Some(position.arrival().into()),
            _ => None,
        };
        let place = (state == ClaimState::Waiting)
            .then(|| self.place_for_newcomer(item))
            .flatten();
        let mut claim = Claim {
            place,
            position,
            id,
            buyer: admitted.buyer.clone(),
            number,
            unit_limit: self.sale.max_per_buyer,
            item,
            quantity,
            unit_price,
            state: ClaimState::Void,
            reason,
            attempt: history.ended_orders_under(number),
            rank,
            claimed_at: at,
            address,
            ordered_at: None,
            due_at: None,
            paid_at: None,
            reference: None,
            order_version: 0,
            is_final: false,
            pending_step: None,
        };
        self.progress.claims += 1;
        self.enter(&mut claim, state);
        claim
    }

    /// The only way that a settled claim changes state.
    pub fn transition(&mut self, claim: &mut Claim, state: ClaimState) {
        assert!(
            claim.state.may_become(state),
            "{:?} cannot become {state:?}",
            claim.state
        );
        self.enter(claim, state);
    }

    fn enter(&mut self, claim: &mut Claim, state: ClaimState) {
        let due_at = match state {
            ClaimState::Reserved => self
                .sale
                .pay_within_ms()
                .map(|ms| self.deadline(self.now.plus_ms(ms))),
            // From here on it is history, and stays on the wall clock.
            _ => claim.pay_by(self.held_ms()),
        };
        let leaves_draw_early =
            claim.is_draw_entry() && !state.is_live() && self.progress.draw == DrawPhase::Entering;
        claim.is_final |= leaves_draw_early;
        self.recount(claim, |claim, now| {
            if state == ClaimState::Reserved {
                claim.ordered_at = Some(now);
            }
            claim.state = state;
            claim.due_at = due_at;
            claim.pending_step = None;
            claim.order_version += i32::from(state.is_order());
        });
    }

    /// Changes a claim, and keeps its item's stock in step.
    pub(super) fn recount(&mut self, claim: &mut Claim, change: impl FnOnce(&mut Claim, Time)) {
        let item_before = claim.item;
        let free_before = self.stock(item_before).free();
        self.stock_mut(item_before).count_out(claim);
        change(claim, self.now);
        self.stock_mut(claim.item).count_in(claim);
        if self.stock(item_before).free() > free_before {
            self.progress.owed.insert(item_before);
        }
    }

    fn stock_mut(&mut self, item: u16) -> &mut Stock {
        let index = self.find_stock(item).expect("an item of this sale");
        &mut self.stocks[index]
    }

    /// Ends a waiting claim or an unpaid order.
    pub fn revoke(&mut self, claim: &mut Claim, reason: Reason) {
        let is_waiting = claim.state == ClaimState::Waiting;
        claim.reason = Some(reason);
        self.transition(
            claim,
            if is_waiting {
                ClaimState::Lost
            } else {
                ClaimState::Cancelled
            },
        );
    }

    /// Ends a claim on its buyer's word. Says whether it did: a payment that came first stands.
    pub fn withdraw(&mut self, claim: &mut Claim, withdrawal: &Withdrawal) -> bool {
        match claim.state {
            ClaimState::Waiting => self.transition(claim, ClaimState::Withdrawn),
            ClaimState::Reserved if withdrawal.is_release => self.revoke(claim, Reason::Released),
            ClaimState::Reserved => self.revoke(claim, Reason::Withdrawn),
            _ => return false,
        }
        true
    }

    pub(super) fn set_deadline(&mut self, claim: &mut Claim, pay_by: Time) {
        claim.due_at = Some(self.deadline(pay_by));
    }

    /// Sees to it that the sale wakes by then, and gives that time on the sale's own clock.
    fn deadline(&mut self, pay_by: Time) -> Time {
        self.wake_by(pay_by);
        pay_by.plus_ms(-self.held_ms())
    }
}
