//! Groups, visibility, blocking, pausing and aborting.

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_member_buys_during_early_access_and_others_cannot() {
    let early = json!({"group": "vip", "starts_at": in_ms(-1000)});
    let stack = Stack::selling(
        5,
        json!({"starts_at": in_ms(600_000), "early_access": early}),
    )
    .await;
    let public = stack.edge().get("/v1/sales/drop").await.expect(200);
    assert_eq!(
        (&public["state"], &public["early_access_state"]),
        (&json!("upcoming"), &json!("open"))
    );
    let token = stack
        .cli(&["token", "ann", "--group", "staff", "--group", "vip"])
        .ok();
    let ann = Buyer {
        session: text(&stack.edge().exchange(token.trim()).await.expect(201)["session"]),
        ..stack.buyer("ann")
    };
    ann.ask("path", Value::Null).await.expect(200);
    ann.win().await;
    let other = Buyer::new(stack.edge(), "bo", &["vips"]);
    other
        .ask("path", Value::Null)
        .await
        .refused(409, "not_started");
    other.buy().await.refused(409, "not_started");
}

#[tokio::test(flavor = "multi_thread")]
async fn only_the_named_group_may_claim() {
    let stack = Stack::selling(5, json!({"only_group": "vip"})).await;
    stack
        .buyer("bo")
        .ask("path", Value::Null)
        .await
        .refused(403, "not_eligible");
    stack.buyer("bo").buy().await.refused(403, "not_eligible");
    let order = Buyer::new(stack.edge(), "ann", &["vip"]).win().await;
    assert_eq!(
        stack.buyer("ann").buy().await.expect(200)["order"]["id"],
        order
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sale_is_not_public_until_it_is_visible_and_not_listed_unless_listed() {
    let stack = Stack::selling(5, json!({"listed": false})).await;
    let visible_at = in_ms(2500);
    stack
        .admin(
            "POST",
            "/v1/sales",
            sale(5, json!({"id": "secret", "visible_at": visible_at})),
        )
        .await
        .expect(201);
    sleep_ms(500).await;
    stack
        .edge()
        .get("/v1/sales/secret")
        .await
        .refused(404, "not_found");
    stack
        .buyer("ann")
        .in_sale("secret")
        .buy()
        .await
        .refused(404, "not_found");
    assert_eq!(
        stack.edge().get("/v1/sales").await.expect(200),
        json!({"sales": []})
    );
    wait_until!(stack.edge().get("/v1/sales").await.body["sales"][0]["id"] == "secret");
    assert!(Time::now() >= visible_at);
}

#[tokio::test(flavor = "multi_thread")]
async fn blocking_takes_unpaid_orders_away_and_survives_a_flush() {
    let stack = Stack::selling(2, json!({"tolerance": 3, "pay_within_seconds": 600})).await;
    let [payer, bot, waiting_bot, next, new_bot] =
        ["payer", "bot-1", "bot-2", "next", "bot-9999"].map(|name| stack.buyer(name));
    stack.pay(&payer.win().await, "payment").await.expect(200);
    let order = bot.win().await;
    for buyer in [&waiting_bot, &next] {
        buyer.buy().await.expect(202);
        buyer.reaches("standby").await;
    }
    let list: String = (0..10_000).map(|n| format!("bot-{n}\r\n")).collect();
    let file = stack.file("bots.csv", format!("\u{feff}buyer\r\npayer\r\n{list}"));
    assert_eq!(
        stack.cli(&["sale", "block", SALE, &file, "--json"]).json()["buyers"],
        10_001
    );
    stack
        .pay(&order, "payment")
        .await
        .refused(409, "order_cancelled");

    stack.redis(&["FLUSHALL"]);
    stack.assert_clean(SALE).await;
    for (buyer, status) in [
        (&payer, "won"),
        (&bot, "cancelled"),
        (&waiting_bot, "lost"),
        (&next, "won"),
    ] {
        buyer.reaches(status).await;
    }
    stack.restock(3).await.expect(200);
    stack.everywhere("open").await;
    new_bot.buy().await.refused(403, "not_eligible");
    bot.ask("path", Value::Null)
        .await
        .refused(403, "not_eligible");
    stack.cli(&["sale", "block", SALE, &file, "--lift"]).ok();
    new_bot.win().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pause_longer_than_the_deadline_expires_nobody() {
    let stack = Stack::selling(2, json!({"pay_within_seconds": 2})).await;
    let ann = stack.buyer("ann");
    let order = format!("/v1/orders/{}", ann.win().await);
    let pay_by = time(&stack.read(&order).await["pay_by"]);
    stack.edit(json!({"paused": true})).await.expect(200);
    let paused_at = Time::now();
    stack.buyer("bo").buy().await.refused(409, "paused");
    sleep_ms(3000).await;
    assert_eq!(ann.buy().await.expect(200)["status"], "won");

    let held_ms = Time::now().0 - paused_at.0;
    stack.edit(json!({"paused": false})).await.expect(200);
    let moved = time(&stack.read(&order).await["pay_by"]);
    assert!(moved >= pay_by.plus_ms(held_ms));
    assert_eq!(
        time(&ann.reaches("expired").await["order"]["pay_by"]),
        moved
    );
    assert!(Time::now() >= moved);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_abort_ends_everything_but_paid_orders() {
    let stack = Stack::selling(5000, json!({"tolerance": 2, "pay_within_seconds": 600})).await;
    let payer = stack.buyer("payer");
    stack.pay(&payer.win().await, "payment").await.expect(200);
    let crowd = stack.crowd("buyer", 5100);
    all(crowd.iter().map(Buyer::buy)).await;
    let aborted = stack
        .admin("POST", "/v1/sales/drop/abort", Value::Null)
        .await
        .expect(200);
    let item = &aborted["items"][0];
    assert_eq!(
        json!([
            aborted["state"],
            item["reserved"],
            item["paid"],
            item["standby"]
        ]),
        json!(["ended", 0, 1, 0])
    );
    for (buyer, status) in [
        (&payer, "won"),
        (&crowd[0], "cancelled"),
        (&crowd[5099], "lost"),
    ] {
        buyer.reaches(status).await;
    }
    crowd[0].buy().await.refused(409, "ended");
    stack.assert_clean(SALE).await;
}
