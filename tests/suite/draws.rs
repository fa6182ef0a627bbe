//! The draw.

use std::collections::BTreeSet;

use aws_lc_rs::{digest, hmac};

use crate::support::*;

async fn winners(stack: &Stack) -> BTreeSet<String> {
    stack
        .rows("orders")
        .await
        .iter()
        .map(|order| text(&order["buyer"]))
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn early_and_late_entrants_win_alike_and_the_seed_reproduces_the_winners_exclusive() {
    let stack = Stack::start_stores().run(2, 1).await;
    let draw_at = in_ms(4000);
    stack
        .create(500, json!({"draw_at": draw_at, "ends_at": draw_at}))
        .await;
    let before = stack.edge().get("/v1/sales/drop").await.expect(200)["draw"].take();
    assert!(before["seed"].is_null() && stack.read("/v1/sales/drop").await["draw"] == before);
    let (early, late) = (stack.crowd("early", 1000), stack.crowd("late", 1000));
    for reply in all(early.iter().chain(&late).map(Buyer::buy)).await {
        assert_eq!(reply.expect(202)["status"], "entered");
    }
    stack
        .cli(&["sale", "verify-draw", SALE])
        .fails_with("still secret");
    stack.drawn().await;
    stack.buyer("too-late").buy().await.refused(409, "ended");

    wait_until!(stack.edge().get("/v1/sales/drop").await.body["draw"]["seed"].is_string());
    let seed = text(&stack.edge().get("/v1/sales/drop").await.body["draw"]["seed"]);
    assert_eq!(
        hex::encode(digest::digest(&digest::SHA256, seed.as_bytes())),
        before["commitment"]
    );
    let mut ranked: Vec<_> = early
        .iter()
        .chain(&late)
        .map(|buyer| buyer.name.clone())
        .collect();
    ranked.sort_by_cached_key(|name| {
        hex::encode(hmac::sign(
            &hmac::Key::new(hmac::HMAC_SHA256, seed.as_bytes()),
            name.as_bytes(),
        ))
    });
    let winners = winners(&stack).await;
    assert_eq!(winners, ranked[..500].iter().cloned().collect());
    // Six standard deviations around 250.
    assert!(
        (192..=308).contains(
            &winners
                .iter()
                .filter(|name| name.starts_with("early"))
                .count()
        )
    );
    stack.buyer(&ranked[499]).reaches("won").await;
    stack.buyer(&ranked[500]).reaches("lost").await;

    let verified = stack
        .cli(&[
            "sale",
            "verify-draw",
            SALE,
            "--json",
            "--commitment",
            &text(&before["commitment"]),
        ])
        .json();
    assert_eq!(verified["winners"], json!(ranked[..500]));
    for (noted, message) in [
        ("0".repeat(64), "does not match"),
        ("00".into(), "64 hex digits"),
    ] {
        stack
            .cli(&["sale", "verify-draw", SALE, "--commitment", &noted])
            .fails_with(message);
    }
    stack.sql(&format!(
        "UPDATE flashsale.claims SET buyer = 'a-friend-' || position WHERE buyer IN ('{}')",
        ranked[..30].join("','")
    ));
    stack
        .cli(&["sale", "verify-draw", SALE])
        .fails_with("a-friend");
}

#[tokio::test(flavor = "multi_thread")]
async fn every_entry_takes_part_when_the_worker_is_behind_and_dies_mid_draw_exclusive() {
    let mut stack = Stack::start_stores().run(1, 1).await;
    let draw_at = in_ms(9000);
    stack
        .create(9000, json!({"draw_at": draw_at, "pay_within_seconds": 600}))
        .await;
    stack.workers[0].kill();
    assert_eq!(
        count(
            &all(stack.crowd("entrant", 10_000).iter().map(Buyer::buy)).await,
            202
        ),
        10_000
    );
    sleep_until(draw_at).await;
    stack.buyer("after").buy().await.refused(409, "sold_out");

    // Holds the draw before its last chunk.
    stack.sql("ALTER TABLE flashsale.sales ADD CONSTRAINT held CHECK (draw <> 'drawn')");
    stack.workers[0].respawn();
    wait_until!(stack.sql("SELECT sum(reserved) > 0 FROM flashsale.items") == "t");
    stack.workers[0].kill();
    assert_eq!(stack.sql("SELECT draw FROM flashsale.sales"), "drawing");
    stack.sql("ALTER TABLE flashsale.sales DROP CONSTRAINT held");
    stack.workers[0].restart().await;
    stack.drawn().await;
    assert_eq!(
        (stack.units("reserved").await, stack.units("standby").await),
        (9000, 1000)
    );
    assert_eq!(
        stack.cli(&["sale", "verify-draw", SALE, "--json"]).json()["entrants"],
        10_000
    );
    stack.assert_clean(SALE).await;

    stack.cli(&["sale", "abort", SALE]).ok();
    assert_eq!(
        stack.cli(&["sale", "verify-draw", SALE, "--json"]).json()["removed"],
        0
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_blocked_entrant_cannot_win_and_units_left_over_go_on_sale() {
    let stack = Stack::start().await;
    stack
        .create(3, json!({"draw_at": get_deferred_draw_time()}))
        .await;
    let (ann, bot) = (stack.buyer("ann"), stack.buyer("bot"));
    assert_eq!(count(&all([ann.buy(), bot.buy()]).await, 202), 2);
    stack.settled().await;
    // The second bot is blocked while its entry is still on its way to the ledger.
    stack.sql("ALTER TABLE flashsale.claims ADD CONSTRAINT unsettled CHECK (buyer <> 'bot-2')");
    stack.buyer("bot-2").buy().await.expect(202);
    stack
        .cli(&[
            "sale",
            "block",
            SALE,
            &stack.file("bots.txt", "bot\nbot-2\n"),
        ])
        .ok();
    stack.sql("ALTER TABLE flashsale.claims DROP CONSTRAINT unsettled");
    stack.run_draw().await;
    assert_eq!(winners(&stack).await, ["ann".to_owned()].into());
    bot.reaches("lost").await;
    stack.sell_out(3).await;
    assert_eq!(
        stack.cli(&["sale", "verify-draw", SALE, "--json"]).json()["removed"],
        2
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pause_holds_a_pure_draw_and_gives_its_time_back() {
    let stack = Stack::start().await;
    let draw_at = in_ms(3000);
    stack
        .create(1, json!({"draw_at": draw_at, "ends_at": draw_at}))
        .await;
    let ann = stack.buyer("ann");
    ann.buy().await.expect(202);
    stack.edit(json!({"paused": true})).await.expect(200);
    let left_ms = draw_at.0 - Time::now().0;
    sleep_until(draw_at.plus_ms(1000)).await;
    assert_eq!(
        (ann.status().await, stack.edge().state(SALE).await),
        (json!("entered"), json!("paused"))
    );

    let resumed_at = Time::now();
    let resumed = stack.edit(json!({"paused": false})).await.expect(200);
    assert!(
        time(&resumed["draw_at"]) >= resumed_at.plus_ms(left_ms)
            && resumed["ends_at"] == resumed["draw_at"]
    );
    wait_until!(stack.buyer("bo").buy().await.body["status"] == "entered");
    stack.drawn().await;
    assert_eq!(winners(&stack).await.len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_draw_with_more_losers_than_one_chunk_tells_them_all() {
    let stack = Stack::start_stores().run(1, 1).await;
    stack
        .create(10, json!({"draw_at": get_deferred_draw_time()}))
        .await;
    assert_eq!(
        count(
            &all(stack.crowd("entrant", 5000).iter().map(Buyer::buy)).await,
            202
        ),
        5000
    );
    stack.run_draw().await;
    assert_eq!(
        (stack.units("reserved").await, stack.units("standby").await),
        (10, 0)
    );
    stack.cli(&["sale", "verify-draw", SALE]).ok();
    stack.restock(11).await.expect(200);
    stack.sell_out(11).await;
}
