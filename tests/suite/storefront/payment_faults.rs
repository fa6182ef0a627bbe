//! Nobody is charged without a unit, and nobody keeps a unit unpaid.

use std::sync::atomic::Ordering::SeqCst;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

impl Shop {
    /// Kills the storefront while it is at the call that the last fault strikes.
    async fn dies_there(&mut self) {
        self.stripe.has_struck().await;
        self.fronts[0].restart().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_kill_between_any_two_steps_is_made_good() {
    let mut shop = Shop::open(50, json!({})).await;
    for fault in [Fault::Hangs, Fault::HangsAfterDoingIt] {
        for (call, card, state, kept) in [
            ("payment_intents", Card::Good, "paid", 1990),
            ("capture", Card::Good, "paid", 1990),
            ("cancel", Card::FailsCapture, "cancelled", 0),
        ] {
            shop.stripe.strike(call, fault);
            let order = shop.payer(&format!("{call}-{fault:?}"), 1, card).await;
            shop.dies_there().await;
            shop.settles(&order, state, kept).await;
            if call == "capture" {
                shop.stripe.strike("refunds", fault);
                shop.stack.refund(&order).await;
                shop.dies_there().await;
                shop.settles(&order, "cancelled", 0).await;
            }
        }
    }

    // The worker's own event finishes it too.
    shop.stripe.holds_events.store(true, SeqCst);
    shop.stripe.strike("capture", Fault::Hangs);
    let (mut visitor, order) = shop.winner("without-stripes-events", 1).await;
    let way_back = shop
        .stripe
        .pay(&visitor.click_pay().await, Card::Good)
        .unwrap();
    tokio::spawn(async move { visitor.go(&way_back).await.page.status });
    shop.dies_there().await;
    shop.settles(&order, "paid", 1990).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn while_stripe_is_away_a_buyer_is_told_so_and_loses_no_time() {
    let shop = Shop::open(1, json!({"pay_within_seconds": 5})).await;
    let (mut ann, order) = shop.winner("ann", 1).await;
    shop.stripe.is_down.store(true, SeqCst);
    ann.submit(&[]).await.reads("tries again by itself");
    let recovers = async {
        sleep_ms(7000).await;
        shop.stripe.strike("sessions", Fault::Fails);
        shop.stripe.is_down.store(false, SeqCst);
    };
    tokio::join!(ann.follow_refresh(), recovers);
    assert_eq!(shop.state_of(&order).await, "reserved");

    shop.stripe.is_down.store(true, SeqCst);
    let way_back = shop
        .stripe
        .pay(ann.url.rsplit('/').next().unwrap(), Card::Good)
        .unwrap();
    ann.go(&way_back).await.reads("not known yet");
    shop.stripe.is_down.store(false, SeqCst);
    assert_eq!(ann.follow_refresh().await.screen(), "paid");
    shop.settles(&order, "paid", 1990).await;
}

/// One buyer, and then an operator, each doing whatever the seed says.
async fn muddle_through(shop: &Shop, seed: u64) -> String {
    let mut random = StdRng::seed_from_u64(seed);
    let (mut visitor, order) = shop.winner(&format!("buyer-{seed}"), 3).await;
    let mut session = None;
    for _ in 0..8 {
        sleep_ms(random.random_range(0..600)).await;
        let payment = shop
            .stripe
            .payments_for(&order)
            .pop()
            .map(|payment| payment.id)
            .unwrap_or_default();
        match random.random_range(0..16) {
            _ if session.is_none() && visitor.screen() == "won" => {
                let mut tab = visitor.clone();
                session = tab
                    .submit(&[])
                    .await
                    .url
                    .split_once("/pay/")
                    .map(|(_, id)| id.to_owned());
            }
            0..=8 => {
                let card = if random.random_ratio(1, 5) {
                    Card::FailsCapture
                } else {
                    Card::Good
                };
                if let Some(way_back) = session.take().and_then(|id| shop.stripe.pay(&id, card)) {
                    visitor.clone().go(&shop.elsewhere(&way_back)).await;
                }
            }
            9 => drop(
                shop.stack
                    .order("cancel", &order, json!({"refunded": true}))
                    .await,
            ),
            10 | 11 => drop(
                shop.stack
                    .order(
                        "change",
                        &order,
                        json!({"quantity": random.random_range(1..3), "refunded": true}),
                    )
                    .await,
            ),
            12 => drop(
                shop.stack
                    .order(
                        "extend",
                        &order,
                        json!({"pay_by": in_ms(200), "shorten": true}),
                    )
                    .await,
            ),
            13 => drop(shop.stripe.account.lock().refund_payment(&payment, None)),
            14 => drop(shop.stripe.account.lock().void_payment(&payment)),
            _ => drop(
                visitor
                    .go(&shop.at(&format!("/checkout?order={order}")))
                    .await,
            ),
        }
    }
    order
}

/// MONEY_SEED tries another.
#[tokio::test(flavor = "multi_thread")]
async fn money_and_units_agree_after_a_muddle_of_faults() {
    let seed = std::env::var("MONEY_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut shop = Shop::open(500, json!({"max_quantity": 3})).await;
    let mut random = StdRng::seed_from_u64(seed);
    for _ in 0..16 {
        let call = [
            "sessions",
            "payment_intents",
            "capture",
            "cancel",
            "refunds",
        ]
        .choose(&mut random)
        .unwrap();
        shop.stripe.strike(
            call,
            *[Fault::Fails, Fault::FailsAfterDoingIt, Fault::LosesReply]
                .choose(&mut random)
                .unwrap(),
        );
    }
    let mut orders = Vec::new();
    for round in 0..3 {
        let buyers =
            all((0..15).map(|number| muddle_through(&shop, seed * 1000 + round * 100 + number)));
        let killer = async {
            sleep_ms(random.random_range(2000..3500)).await;
            let front = nix::unistd::Pid::from_raw(shop.fronts[0].process.id() as i32);
            nix::sys::signal::kill(front, Signal::SIGKILL).unwrap();
        };
        orders.extend(tokio::join!(buyers, killer).0);
        shop.fronts[0].restart().await;
    }
    shop.stripe.faults.lock().clear();
    shop.stack.cli(&["webhook", "replay"]).ok();
    shop.is_quiet().await;
    shop.is_quiet().await;

    let mut paid = 0;
    for id in orders {
        let order = shop.stack.read(&format!("/v1/orders/{id}")).await;
        let payments = shop.stripe.payments_for(&id);
        let due = if order["state"] == "paid" {
            1990 * order["quantity"].as_i64().unwrap()
        } else {
            0
        };
        assert_eq!(kept_of(&payments), due, "{order} {payments:?}");
        assert!(
            payments
                .iter()
                .all(|payment| payment.status != "requires_capture"),
            "{order} {payments:?}"
        );
        paid += usize::from(due > 0);
    }
    assert!(paid > 0);
    shop.stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refund_that_failed_does_not_block_a_larger_one() {
    let mut shop = Shop::open(5, json!({"max_quantity": 3})).await;
    let order = shop.payer("ann", 3, Card::Good).await;
    shop.settles(&order, "paid", 5970).await;
    shop.stripe.strike("refunds", Fault::Fails);
    shop.stripe.strike("refunds", Fault::Hangs);
    let lowered = json!({"quantity": 2, "refunded": true});
    shop.stack
        .order("change", &order, lowered)
        .await
        .expect(200);
    shop.stripe.has_struck().await;
    shop.fronts[0].kill();
    shop.stack.refund(&order).await;
    shop.fronts[0].restart().await;
    shop.settles(&order, "cancelled", 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hold_for_an_order_that_the_ledger_has_lost_is_voided() {
    let shop = Shop::open(1, json!({})).await;
    shop.stripe.holds_events.store(true, SeqCst);
    let order = shop.payer("ann", 1, Card::Good).await;
    shop.stack.sql("UPDATE flashsale.claims SET id = id # 1");
    shop.stripe.holds_events.store(false, SeqCst);
    wait_until!(shop.stripe.payments_for(&order)[0].status == "canceled");
    wait_until!(shop.stripe.has_no_events());
}

#[tokio::test(flavor = "multi_thread")]
async fn time_is_given_back_also_to_an_order_that_was_paused_overnight() {
    let shop = Shop::open(1, json!({})).await;
    let (mut ann, order) = shop.winner("ann", 1).await;
    shop.stack
        .sql("UPDATE flashsale.claims SET ordered_at = ordered_at - interval '1 day'");
    let pay_by = async || text(&shop.stack.read(&format!("/v1/orders/{order}")).await["pay_by"]);
    let before = pay_by().await;
    shop.stripe.is_down.store(true, SeqCst);
    ann.submit(&[]).await.reads("tries again by itself");
    assert!(pay_by().await > before);
}
