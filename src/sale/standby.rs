//! The waiting lists: how long they stand, and each claim's place in them.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Claim, DrawPhase, History, Reason, Record, Stock, Time};

/// Who can still be given a unit that comes back. It follows the clock, but only in a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standby {
    /// A list lasts while an order of its item has a deadline running.
    WhileUnpaid,
    /// The same, in a draw that has ended. After the list come the entrants who have lost.
    RunnersUp,
    /// Until `standby_until`.
    Standing,
    /// After it.
    Over,
}

/// One item's waiting list. Places rise with rank, and never change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// No claim up to this place is waiting any more.
    pub served: u32,
    pub last_place: u32,
    /// Claims from this rank on have yet to be given a place.
    pub unplaced_from: Option<i64>,
    /// What is left of the units that a draw had at its close, while it gives them out.
    pub undrawn: Option<i64>,
    /// The places that claims have left, among the first [`Line::EXACT_CLAIM_COUNT`] that wait.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<WaitlistGap>,
}

/// The first and the last of some consecutive waitlist positions that no claim has any more.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitlistGap(u32, u32);

/// The claims that come before `position`. Beyond the reach of `gaps`, it is an upper bound.
pub fn count_claims_ahead(position: u32, first_position: u32, gaps: &[WaitlistGap]) -> u32 {
    let passed_gaps = gaps
        .iter()
        .take_while(|WaitlistGap(_, last)| *last < position);
    let vacated_count = passed_gaps
        .map(|WaitlistGap(first, last)| last - first + 1)
        .sum();
    position
        .saturating_sub(first_position)
        .saturating_sub(vacated_count)
}

impl Line {
    pub const EXACT_CLAIM_COUNT: usize = 1000;

    /// Takes the positions of the first [`Self::EXACT_CLAIM_COUNT`] waiting claims, in order.
    pub fn set_front(&mut self, mut positions: Vec<u32>) {
        // The next newcomer must find any gap at the end.
        if positions.len() < Self::EXACT_CLAIM_COUNT {
            positions.push(self.last_place + 1);
        }
        self.served = positions[0] - 1;
        let neighbours = positions
            .array_windows()
            .filter(|[before, after]| before + 1 < *after);
        self.gaps =
            Vec::from_iter(neighbours.map(|[before, after]| WaitlistGap(before + 1, after - 1)));
    }

    pub fn next_place(&mut self) -> u32 {
        self.last_place += 1;
        self.last_place
    }
}

impl Record {
    pub fn line(&self, item: u16) -> &Line {
        static EMPTY: LazyLock<Line> = LazyLock::new(Line::default);
        self.progress.lines.get(&item).unwrap_or(&EMPTY)
    }

    pub fn line_mut(&mut self, item: u16) -> &mut Line {
        self.progress.lines.entry(item).or_default()
    }

    /// `None` while claims before it have none.
    pub(super) fn place_for_newcomer(&mut self, item: u16) -> Option<u32> {
        let is_in_order =
            !self.progress.draw.is_undecided() && self.line(item).unplaced_from.is_none();
        if !is_in_order && self.progress.draw == DrawPhase::Drawing {
            // Its item's entrants may have been lined up already.
            self.line_mut(item).unplaced_from.get_or_insert(0);
        }
        is_in_order.then(|| self.line_mut(item).next_place())
    }

    /// Has each waiting claim that lacks a place given one.
    pub fn line_all_up(&mut self) {
        for stock in self.stocks.iter().filter(|stock| stock.waiting > 0) {
            self.progress
                .lines
                .entry(stock.number)
                .or_default()
                .unplaced_from = Some(i64::MIN);
        }
    }

    /// Items whose lists have claims without a place.
    pub fn unplaced_items(&self) -> impl Iterator<Item = u16> {
        let lines = self.progress.lines.iter();
        lines
            .filter(|(_, line)| line.unplaced_from.is_some())
            .map(|(item, _)| *item)
    }

    /// Whether newcomers must leave this item's free units to the waiting list.
    pub fn is_owed(&self, item: u16) -> bool {
        self.is_list_held() || self.progress.owed.contains(&item)
    }

    /// Whether the waiting lists must stay as they are for now.
    pub fn is_list_held(&self) -> bool {
        match self.progress.draw {
            DrawPhase::Entering | DrawPhase::AwaitingBeacon | DrawPhase::Ranking => true,
            DrawPhase::Drawing => self.is_paused(),
            DrawPhase::None | DrawPhase::Drawn => self.is_suspended(),
        }
    }

    /// The units that an item's list can be given now. Those that are added or come back during a draw
    /// wait for its end, or they would change who wins its own.
    pub fn units_for_list(&self, item: u16) -> i64 {
        let free = self.stock(item).free();
        self.line(item)
            .undrawn
            .map_or(free, |undrawn| undrawn.min(free))
    }

    /// Gives a waiting claim its units, if there are enough. Says whether it did.
    pub fn promote(&mut self, claim: &mut Claim) -> bool {
        let quantity = i64::from(claim.quantity);
        if quantity > self.units_for_list(claim.item) {
            return false;
        }
        if let Some(undrawn) = &mut self.line_mut(claim.item).undrawn {
            *undrawn -= quantity;
        }
        self.reserve_for_waiting_claim(claim);
        true
    }

    /// Items whose waiting claims can no longer get a unit.
    pub fn hopeless_items(&self) -> impl Iterator<Item = u16> {
        let standby = self.progress.standby;
        let is_hopeless = move |stock: &&Stock| {
            stock.waiting > 0
                && standby != Standby::Standing
                && stock.returnable(standby) == 0
                && !self.is_owed(stock.number)
        };
        let newly = self
            .stocks
            .iter()
            .filter(is_hopeless)
            .map(|stock| stock.number);
        newly.chain(self.progress.losing.iter().copied())
    }

    /// The units that a newcomer, a late payment or an exchange may take.
    pub fn spare(&self, stock: &Stock) -> i64 {
        stock.spare(self.is_owed(stock.number), self.progress.standby)
    }

    pub fn room(&self, stock: &Stock) -> i64 {
        stock.room(
            self.is_owed(stock.number),
            self.progress.standby,
            self.sale.tolerance,
        )
    }

    /// The kind of standby that the clock calls for, and when that next changes.
    fn standby_by_clock(&self) -> (Standby, Option<Time>) {
        let draw = self.progress.draw;
        match self.sale.standby_until {
            // However late a draw is, it gives out its units.
            Some(_) if draw.is_undecided() => (Standby::Standing, None),
            // It moves for as long as the clock stands still, and the restart wakes the sale.
            Some(until) if self.now < until && self.progress.clock_stopped_at.is_some() => {
                (Standby::Standing, None)
            }
            Some(until) if self.now < until => (Standby::Standing, Some(until)),
            Some(_) => (Standby::Over, None),
            // A sale that has left the gate could not show a win.
            None if draw != DrawPhase::Drawn || self.is_retired() => (Standby::WhileUnpaid, None),
            None if self.now < self.sale.ends_at => (Standby::WhileUnpaid, Some(self.sale.ends_at)),
            None => (Standby::RunnersUp, None),
        }
    }

    /// Comes first and last in every change.
    pub fn follow_clock(&mut self) {
        self.apply_checkout_health();
        if self.is_aborted() {
            return;
        }
        self.postpone_standby_for_outages();
        let (standby, changes_at) = self.standby_by_clock();
        if standby != self.progress.standby {
            self.progress.standby = standby;
            self.owe_all();
        }
        if let Some(time) = changes_at {
            self.wake_by(time);
        }
    }

    /// Gives an entrant who had lost their units after all, or says why they can no longer have them.
    pub fn promote_runner_up(
        &mut self,
        claim: &mut Claim,
        history: &History,
    ) -> Result<(), Reason> {
        if claim.buyer.is_erased() {
            return Err(Reason::Withdrawn);
        }
        if let Some(reason) = self.bar(history, claim.number, claim.quantity) {
            return Err(reason);
        }
        // The unit may be the very one that they have just given back.
        if history.ended_orders_under(claim.number) > claim.attempt {
            return Err(Reason::Duplicate);
        }
        claim.reason = None;
        claim.unit_limit = self.sale.max_per_buyer;
        self.reserve_for_waiting_claim(claim);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::sale::testing::{admitted, record};
    use crate::sale::{History, Time};

    #[test]
    fn a_draw_that_is_taken_up_again_gives_out_only_what_is_left_of_its_own_units() {
        let mut record = record(3, json!({"draw_at": Time(1000)}));
        let mut entry = admitted("ann", 1);
        entry.enters_draw = true;
        record.settle(&entry, Time(5), &History::default());
        assert!(record.close_draw(Time(1000)));
        record.stocks[0].stock = 10;
        assert_eq!(record.units_for_list(1), 3);

        record.count_undrawn(&[(1, 2)].into());
        assert_eq!(record.units_for_list(1), 1);
    }
}
