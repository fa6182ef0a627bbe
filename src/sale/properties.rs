//! What holds after any sequence of claims, payments, withdrawals and exchanges.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use super::ClaimState::{Expired, Lost, Paid, Reserved, Waiting};
use super::testing::{admitted, record, seeded};
use super::{
    Admitted, Cancellation, Claim, ClaimState, Exchange, History, OrderChange, OrderPayments,
    Reason, Record, Time, Withdrawal,
};

const BUYERS: [&str; 4] = ["ann", "bo", "cy", "dee"];
const ITEMS: [(u16, &str); 2] = [(1, "a"), (2, "b")];

#[derive(Clone, Copy, Debug)]
enum Action {
    Claim,
    Pay,
    Expire,
    Block,
    Refund,
    Withdraw,
    Exchange,
    RunnerUp,
}

const ACTIONS: [Action; 11] = [
    Action::Claim,
    Action::Claim,
    Action::Claim,
    Action::Claim,
    Action::Pay,
    Action::Expire,
    Action::Block,
    Action::Refund,
    Action::Withdraw,
    Action::Exchange,
    Action::RunnerUp,
];

#[derive(Clone, Debug)]
struct Step {
    action: Action,
    buyer: &'static str,
    number: u8,
    item: (u16, &'static str),
    quantity: u16,
    /// Of the claims so far.
    which: Index,
}

prop_compose! {
    fn any_step()(
        action in select(&ACTIONS[..]),
        buyer in select(&BUYERS[..]),
        number in 1_u8..4,
        item in select(&ITEMS[..]),
        quantity in 1_u16..4,
        which: Index,
    ) -> Step {
        Step { action, buyer, number, item, quantity, which }
    }
}

struct World {
    record: Record,
    claims: Vec<Claim>,
}

impl World {
    fn history(&self, buyer: &str) -> History {
        let mut history = History::default();
        self.own(buyer).for_each(|claim| history.note(claim));
        history
    }

    fn own(&self, buyer: &str) -> impl Iterator<Item = &Claim> {
        self.claims
            .iter()
            .filter(move |claim| claim.buyer.as_str() == buyer)
    }

    fn units(&self, item: u16, state: ClaimState) -> i64 {
        let claims = self
            .claims
            .iter()
            .filter(|claim| claim.item == item && claim.state == state);
        claims.map(|claim| i64::from(claim.quantity)).sum()
    }

    fn claim(&mut self, step: &Step) {
        let (item, _) = step.item;
        let fits = i64::from(step.quantity) <= self.record.stock(item).free();
        let asked = Admitted {
            number: step.number,
            item,
            ..admitted(step.buyer, step.quantity)
        };
        let claim = self
            .record
            .settle(&asked, Time(5), &self.history(step.buyer));
        let is_barred = claim.reason.is_some_and(|reason| reason != Reason::NoStock);
        assert_eq!(claim.state == Reserved, fits && !is_barred, "{claim:?}");
        self.claims.push(claim);
    }

    fn change(&mut self, step: &Step) {
        let index = step.which.index(self.claims.len());
        let history = self.history(self.claims[index].buyer.as_str());
        let Self { record, claims } = self;
        let claim = &mut claims[index];
        let before = claim.clone();
        let change = match (step.action, claim.state) {
            (Action::Pay, state) if state.is_order() => OrderChange::Confirm {
                reference: "payment".into(),
            },
            (Action::Refund, state) if state.is_order() => OrderChange::Cancel(Cancellation {
                refunded: true,
                ..Cancellation::default()
            }),
            (Action::Exchange, state) if state.is_order() => OrderChange::Exchange(Exchange {
                version: None,
                sku: Some(step.item.1.into()),
                quantity: Some(step.quantity),
                refunded: true,
            }),
            (Action::Expire, Reserved) => return record.transition(claim, Expired),
            (Action::Block, Reserved | Waiting) => return record.revoke(claim, Reason::Blocked),
            (Action::RunnerUp, Lost)
                if i64::from(claim.quantity) <= record.stock(claim.item).free() =>
            {
                let outcome = record.promote_runner_up(claim, &history);
                return assert_eq!(outcome.is_ok(), *claim != before);
            }
            (Action::Withdraw, _) => {
                let withdrawal = Withdrawal {
                    buyer: claim.buyer.clone(),
                    claim: claim.id,
                    is_release: before.state == Reserved,
                };
                assert_eq!(
                    record.withdraw(claim, &withdrawal),
                    before.state.is_revocable()
                );
                assert_eq!(
                    claim.uses_a_retry(),
                    before.uses_a_retry() || before.state == Reserved
                );
                return;
            }
            _ => return,
        };
        let was_refused = record
            .change_order(claim, &mut OrderPayments::default(), &change, &history)
            .is_err();
        assert_eq!(claim.unit_price, before.unit_price);
        assert!(claim.quantity <= before.quantity);
        if was_refused {
            assert_eq!(
                Claim {
                    is_final: before.is_final,
                    ..claim.clone()
                },
                before
            );
        }
    }

    fn check_item(&self, item: u16, stock: i64) {
        let Self { record, .. } = self;
        let counted = record.stock(item);
        assert_eq!(
            counted.free() + self.units(item, Reserved) + self.units(item, Paid),
            stock
        );
        assert_eq!(counted.waiting, self.units(item, Waiting));
        let has_deadline = record.sale.pay_within_ms().is_some();
        assert_eq!(
            counted.unpaid,
            if has_deadline { counted.reserved } else { 0 }
        );
        assert!(has_deadline || record.sale.standby_until.is_some() || counted.waiting == 0);
        let room = record.room(counted);
        assert!((0..=room).contains(&counted.free()));
        assert!(
            room <= i64::from(record.sale.tolerance) * counted.attainable(record.progress.standby)
        );
        assert!(record.sale.tolerance > 1 || room == counted.free());
        let waiting = self
            .claims
            .iter()
            .filter(|claim| claim.item == item && claim.state == Waiting);
        let places: Vec<_> = waiting.map(|claim| claim.place.unwrap()).collect();
        assert!(places.is_sorted_by(|earlier, later| earlier < later));
    }

    fn check_buyer(&self, buyer: &str) {
        let live: Vec<_> = self
            .own(buyer)
            .filter(|claim| claim.state.is_live())
            .collect();
        match self.record.sale.max_per_buyer {
            None => assert!(live.len() <= 1),
            Some(limit) => assert!(
                live.iter()
                    .map(|claim| u32::from(claim.quantity))
                    .sum::<u32>()
                    <= limit
            ),
        }
        for claim in &live {
            assert_eq!(
                live.iter()
                    .filter(|other| other.number == claim.number)
                    .count(),
                1
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn units_are_conserved_none_is_withheld_and_no_buyer_passes_the_limit(
        stock in 0_u32..12,
        tolerance in 1_u16..5,
        has_deadline: bool,
        standby_until in prop::option::of(1_i64..10),
        max_per_buyer in prop::option::of(1_u32..6),
        steps in prop::collection::vec(any_step(), 1..120),
    ) {
        let rules = json!({
            "items": ITEMS.map(|(_, sku)| json!({"sku": sku, "name": sku, "price": 1, "stock": stock})),
            "tolerance": tolerance,
            "retries": 3,
            "pay_within_seconds": has_deadline.then_some(60),
            "standby_until": standby_until.map(Time),
            "max_per_buyer": max_per_buyer,
        });
        let mut world = World { record: record(stock, rules), claims: Vec::new() };
        for step in steps {
            let free_before = ITEMS.map(|(item, _)| world.record.stock(item).free());
            match step.action {
                Action::Claim => world.claim(&step),
                _ if world.claims.is_empty() => {}
                _ => world.change(&step),
            }
            for ((item, _), free) in ITEMS.into_iter().zip(free_before) {
                // Returned units are owed to the waiting list before any newcomer.
                let is_owed = world.record.progress.owed.remove(&item);
                prop_assert_eq!(is_owed, world.record.stock(item).free() > free);
                world.check_item(item, stock.into());
            }
            BUYERS.into_iter().for_each(|buyer| world.check_buyer(buyer));
        }
    }
}
