//! How a sale itself moves on: edits, pauses, and retirement.

use serde_json::Value;

use super::{AbortProgress, Code, DrawPhase, Item, Lot, Record, Refusal, Sale, Seed, Stock, Time};

/// How long after its end a finished sale stays in the gate.
const RETIRE_AFTER_MS: i64 = 7 * 24 * 3600 * 1000;

impl Record {
    pub(super) fn owe_all(&mut self) {
        self.progress.owed = self.stocks.iter().map(|stock| stock.number).collect();
    }

    /// The definition that `patch` asks for, if the sale's state allows it.
    pub fn edited(&self, patch: Value) -> Result<Sale, Refusal> {
        // Resuming is what ends a halt whose evidence has gone.
        if self.is_aborted() && !self.is_halted() && patch.get("paused").is_some() {
            let detail = "The sale was aborted, which is final: it cannot be paused or resumed.";
            return Err(Refusal::new(Code::Ended, detail));
        }
        let sale = self.sale.patched(patch)?;
        if usize::from(self.progress.last_item) + sale.items.len() > usize::from(u16::MAX) {
            let detail = "items: this sale has used up its item numbers; create another";
            return Err(Refusal::invalid(detail));
        }
        for stock in &self.stocks {
            let Stock { sku, .. } = stock;
            let sold = stock.sold();
            let drawn_units = self
                .progress
                .drawn_units
                .get(sku)
                .filter(|_| self.is_bound_by_digest());
            if let Some((item, drawn)) = sale.item(sku).zip(drawn_units)
                && i64::from(item.stock) < *drawn
            {
                let detail = format!(
                    "The draw is giving out {drawn} units of {sku}; lower its stock afterwards."
                );
                return Err(Refusal::new(Code::StockTooLow, detail));
            }
            if sale
                .item(sku)
                .is_some_and(|item| i64::from(item.stock) < sold)
            {
                let detail = format!(
                    "{sold} units of {sku} are reserved or paid; its stock cannot be lower."
                );
                return Err(Refusal::new(Code::StockTooLow, detail));
            }
        }
        Ok(sale)
    }

    /// From the close of a beacon's draw, its ranking may be known. Fewer units would then choose the losers.
    pub(super) fn is_bound_by_digest(&self) -> bool {
        self.sale.draw_beacon
            && self.progress.draw.is_undecided()
            && self.progress.draw != DrawPhase::Entering
    }

    /// Takes on a new definition, whose stocks must cover what is reserved and paid.
    pub fn redefine(&mut self, mut sale: Sale) {
        if self.is_blank()
            || sale.draw_at != self.sale.draw_at
            || sale.draw_beacon != self.sale.draw_beacon
        {
            self.schedule_draw(sale.draw_at);
        } else if !sale.paused && self.is_draw_held() {
            self.postpone_draw(&mut sale);
        }
        let was_paused = self.progress.paused_at.is_some();
        self.set_paused(sale.paused);
        // Neither a pause nor an earlier outage moves `standby_until`.
        if was_paused || sale.standby_until != self.sale.standby_until || self.is_blank() {
            self.progress.standby_held_ms = self.held_ms();
        }
        self.set_stocks(&sale.items);
        self.progress.has_several |= sale.max_per_buyer.is_some();
        self.sale = sale.into();
        self.progress.revision += 1;
        self.follow_clock();
        self.owe_all();
    }

    fn schedule_draw(&mut self, draw_at: Option<Time>) {
        // A seed is kept only while it is secret and its commitment stands.
        if self.progress.draw != DrawPhase::Entering {
            self.progress.seed = Seed::random();
            self.progress.lot = Lot::default();
            self.progress.proof_parts = 0;
        }
        self.progress.draw = draw_at.map_or(DrawPhase::None, |_| DrawPhase::Entering);
    }

    fn set_paused(&mut self, paused: bool) {
        self.count_outages();
        if paused {
            self.restart_clock();
            self.progress.paused_at.get_or_insert(self.now);
        } else if self.progress.paused_at.is_some() {
            self.wake_by(self.now);
            self.progress.held_ms = self.held_ms();
            self.progress.paused_at = None;
            self.progress.halted = None;
        }
    }

    /// Moves no deadline: it only makes what outages have added part of the sale's own row.
    pub(super) fn count_outages(&mut self) {
        self.progress.held_ms = self.held_ms_before_pause();
        self.progress.outage_ms += self.uncounted_outage_ms();
    }

    fn set_stocks(&mut self, items: &[Item]) {
        self.stocks
            .retain(|stock| items.iter().any(|item| item.sku == stock.sku));
        for item in items {
            let units = item.stock.into();
            if let Some(known) = self.stocks.iter_mut().find(|known| known.sku == item.sku) {
                known.stock = units;
                continue;
            }
            self.progress.last_item += 1;
            self.stocks.push(Stock {
                number: self.progress.last_item,
                sku: item.sku.clone(),
                stock: units,
                ..Stock::default()
            });
        }
    }

    /// Gives entrants back the time that a pause took from them.
    fn postpone_draw(&self, sale: &mut Sale) {
        let (Some(paused_at), Some(draw_at)) = (self.progress.paused_at, &mut sale.draw_at) else {
            return;
        };
        let lost_since = paused_at.max(self.sale.earliest_start());
        *draw_at = draw_at.plus_ms((self.now.0 - lost_since.0).max(0));
        sale.ends_at = sale.ends_at.max(*draw_at);
        sale.standby_until = sale.standby_until.map(|until| until.max(*draw_at));
    }

    /// Brings the derived parts of `progress` up to date at the end of a change.
    pub fn conclude(&mut self) {
        // Which raises the version, so that the gate shows the new deadlines.
        if self.has_running_deadlines() {
            self.count_outages();
        }
        if self.progress.draw == DrawPhase::Drawing && !self.is_serving() && !self.is_list_held() {
            self.progress.draw = DrawPhase::Drawn;
        }
        self.follow_clock();
        let is_sweeping = matches!(self.progress.abort, AbortProgress::SweptThrough(_));
        let is_ranking = self.progress.draw == DrawPhase::Ranking && !self.is_aborted();
        if is_sweeping || is_ranking || (self.is_serving() && !self.is_list_held()) {
            self.wake_by(self.now);
        }
        if let Some(draw_at) = self.awaited_draw() {
            self.wake_by(draw_at);
        }
        let is_busy = self
            .stocks
            .iter()
            .any(|stock| stock.unpaid + stock.waiting > 0);
        let ends_at = self
            .closes_at()
            .max(self.sale.ends_at)
            .max(self.sale.standby_until.unwrap_or(Time(0)));
        self.progress.retires_at =
            (!is_busy && ends_at < Time::NEVER).then(|| ends_at.plus_ms(RETIRE_AFTER_MS));
    }

    /// Whether a waiting list has work left.
    fn is_serving(&self) -> bool {
        !self.progress.owed.is_empty()
            || self
                .hopeless_items()
                .chain(self.unplaced_items())
                .next()
                .is_some()
    }

    /// The time of a draw that the gate has yet to close.
    pub fn awaited_draw(&self) -> Option<Time> {
        let is_awaited = self.progress.draw == DrawPhase::Entering && !self.is_paused();
        self.sale
            .draw_at
            .filter(|_| is_awaited && !self.is_aborted() && !self.is_retired())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::sale::testing::{admitted, record};
    use crate::sale::{ClaimState, History, SaleState, Service};

    fn edit(record: &mut Record, at: i64, patch: Value) {
        record.now = Time(at);
        record.redefine(record.edited(patch).unwrap());
    }

    #[test]
    fn a_deadline_stands_still_once_for_a_pause_an_outage_or_both() {
        let mut record = record(1, json!({"pay_within_seconds": 60}));
        let order = record.settle(&admitted("ann", 1), Time(5), &History::default());
        let ms_left = |record: &Record| order.pay_by(record.held_ms()).unwrap().0 - record.now.0;

        record.service = Service {
            served_at: Time(10_005),
            outage_ms: 0,
        };
        record.now = Time(500_000);
        assert_eq!(ms_left(&record), 50_000);
        record.conclude();
        edit(&mut record, 600_000, json!({"paused": true}));
        record.service = record.service.served(Time(700_000), Time(700_000));
        edit(&mut record, 701_000, json!({"paused": false}));
        let with_grace_ms = 80_000;
        assert_eq!(ms_left(&record), with_grace_ms);
        record.now = Time(702_000);
        assert_eq!(ms_left(&record), with_grace_ms - 1000);
    }

    #[test]
    fn a_short_pause_as_an_outage_ends_does_not_swallow_its_grace() {
        let mut record = record(1, json!({"pay_within_seconds": 2}));
        let order = record.settle(&admitted("ann", 1), Time(5), &History::default());
        record.service = Service {
            served_at: Time(1005),
            outage_ms: 0,
        };
        edit(&mut record, 5005, json!({"paused": true}));
        record.service = record.service.served(Time(5005), Time(5005));
        edit(&mut record, 5055, json!({"title": "Edited meanwhile"}));
        edit(&mut record, 5155, json!({"paused": false}));
        let (unused_ms, grace_ms) = (1000, 12_000);
        assert_eq!(
            order.pay_by(record.held_ms()),
            Some(Time(5155 + unused_ms + grace_ms))
        );
    }

    #[test]
    fn a_pause_gives_entrants_their_time_back_and_keeps_the_seed() {
        let mut record = record(1, json!({"draw_at": Time(1000), "ends_at": Time(1000)}));
        let commitment = record.progress.seed.commitment();
        edit(&mut record, 400, json!({"paused": true}));
        record.now = Time(5000);
        assert_eq!(
            (record.state(), record.close_draw(Time(1000))),
            (SaleState::Paused, false)
        );

        edit(&mut record, 5000, json!({"paused": false}));
        assert_eq!(
            (record.sale.draw_at, record.sale.ends_at),
            (Some(Time(5600)), Time(5600))
        );
        assert!(!record.close_draw(Time(1000)) && record.close_draw(Time(5600)));
        assert_eq!(record.progress.seed.commitment(), commitment);

        edit(
            &mut record,
            6000,
            json!({"draw_at": Time(9000), "ends_at": Time(9000)}),
        );
        assert_ne!(
            record.progress.seed.commitment(),
            commitment,
            "the old seed is public"
        );
    }

    #[test]
    fn an_item_keeps_its_number_and_a_removed_ones_is_not_used_again() {
        let mut record = record(1, json!({}));
        let item = |sku| json!({"sku": sku, "name": sku, "price": 1, "stock": 1});
        edit(
            &mut record,
            6,
            json!({"items": [item("b"), {"sku": "a", "remove": true}]}),
        );
        edit(&mut record, 7, json!({"items": [item("a")]}));
        assert_eq!(record.listing().numbers, [2, 3]);
    }

    #[test]
    fn an_edit_cannot_take_back_what_is_sold_or_undo_an_abort() {
        let mut record = record(2, json!({}));
        record.settle(&admitted("ann", 2), Time(5), &History::default());
        let refusal = |record: &Record, patch| record.edited(patch).unwrap_err().code;
        assert_eq!(
            refusal(&record, json!({"items": [{"sku": "a", "stock": 1}]})),
            Code::StockTooLow
        );
        record.progress.abort = AbortProgress::Finished;
        assert_eq!(refusal(&record, json!({"paused": false})), Code::Ended);
    }

    #[test]
    fn resuming_ends_the_halt_of_an_aborted_sale_and_leaves_it_ended() {
        let mut record = record(2, json!({"paused": true}));
        record.progress.abort = AbortProgress::Finished;
        record.progress.halted = Some("Postgres has lost commits.".into());
        edit(&mut record, 6, json!({"paused": false}));
        assert!(!record.is_halted());
        assert_eq!(record.state(), SaleState::Ended);
    }

    #[test]
    fn a_sale_retires_a_week_after_its_end_unless_a_deadline_runs() {
        let mut record = record(1, json!({"ends_at": Time(1000), "pay_within_seconds": 60}));
        let mut order = record.settle(&admitted("ann", 1), Time(5), &History::default());
        record.conclude();
        assert_eq!(record.progress.retires_at, None);
        record.transition(&mut order, ClaimState::Paid);
        record.conclude();
        assert_eq!(
            record.progress.retires_at,
            Some(Time(1000 + RETIRE_AFTER_MS))
        );
    }
}
