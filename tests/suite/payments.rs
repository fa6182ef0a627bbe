//! Deadlines, confirming, cancelling and standby.

use std::collections::HashSet;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn an_unpaid_order_expires_within_a_second_and_its_buyer_may_retry_once_exclusive() {
    let stack = Stack::start_stores().run(1, 1).await;
    stack.create(1, json!({"pay_within_seconds": 1, "checkout_url": "https://shop.example/pay?lang=de#top"})).await;
    let ann = stack.buyer("ann");
    let order = ann.win().await;
    let shown = ann.result().await.expect(200)["order"].take();
    assert_eq!(
        shown["checkout_url"],
        format!("https://shop.example/pay?lang=de&order={order}#top")
    );
    let pay_by = time(&shown["pay_by"]);
    assert_eq!(ann.reaches("expired").await["result"], -1);
    assert!((pay_by..pay_by.plus_ms(1000)).contains(&Time::now()));

    assert_ne!(ann.win().await, order);
    ann.reaches("expired").await;
    stack.everywhere("open").await;
    ann.buy().await.refused(409, "already_claimed");
    stack.buyer("bo").win().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn confirm_racing_expiry_has_one_outcome() {
    let stack = Stack::start_stores().run(1, 2).await;
    stack
        .create(2000, json!({"pay_within_seconds": 6, "tolerance": 2}))
        .await;
    // Each unit that expires is taken at once by a claim on standby, which then keeps it.
    let crowd = stack.crowd("buyer", 4000);
    assert_eq!(
        count(&all(crowd[..2000].iter().map(Buyer::buy)).await, 202),
        2000
    );
    all(crowd[2000..].iter().map(Buyer::buy)).await;
    stack.settled().await;
    let orders = stack.rows("orders").await;
    stack
        .edit(json!({"pay_within_seconds": 3600}))
        .await
        .expect(200);
    let replies = all(orders[..2000].iter().enumerate().map(async |(n, order)| {
        // From clearly early to clearly late.
        sleep_until(time(&order["pay_by"]).plus_ms(n as i64 - 500)).await;
        let path = format!("/v1/orders/{}/confirm", text(&order["id"]));
        stack.workers[n % 2]
            .site
            .call(ORDERS_TOKEN, "POST", &path, json!({"reference": "payment"}))
            .await
    }))
    .await;

    for (reply, order) in replies.iter().zip(stack.rows("orders").await) {
        let outcome = (reply.status, reply.code(), &*text(&order["state"]));
        assert!(
            matches!(
                outcome,
                (200, "", "paid") | (409, "order_expired", "expired")
            ),
            "{outcome:?}"
        );
    }
    assert!(
        count(&replies, 200) > 0 && count(&replies, 409) > 0,
        "there was no race"
    );
    assert_eq!(stack.units("paid").await, count(&replies, 200) as i64);
    stack.edit(json!({"tolerance": 1})).await.expect(200);
    stack.sell_out(2000).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn confirm_racing_confirm_has_one_winner() {
    let stack = Stack::start_stores()
        .run(1, 2)
        .await
        .open(2000, json!({}))
        .await;
    all(stack.crowd("buyer", 2000).iter().map(Buyer::buy)).await;
    stack.settled().await;
    let winners = all(stack.rows("orders").await.iter().map(async |order| {
        let path = format!("/v1/orders/{}/confirm", text(&order["id"]));
        let confirm = |n: usize| {
            stack.workers[n].site.call(
                ORDERS_TOKEN,
                "POST",
                &path,
                json!({"reference": n.to_string()}),
            )
        };
        let (first, second) = tokio::join!(confirm(0), confirm(1));
        let (won, lost) = if first.status == 200 {
            (first, second)
        } else {
            (second, first)
        };
        lost.refused(409, "already_paid");
        won.expect(200)
    }))
    .await;
    assert_eq!(winners, stack.rows("orders").await);
    assert_eq!(stack.units("paid").await, 2000);
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_late_payment_is_refused_for_good_once_the_unit_has_gone_to_another() {
    let stack = Stack::selling(1, json!({"pay_within_seconds": 1})).await;
    let (ann, bo) = (stack.buyer("ann"), stack.buyer("bo"));
    let late = ann.win().await;
    stack
        .edit(json!({"pay_within_seconds": 600}))
        .await
        .expect(200);
    ann.reaches("expired").await;
    let taken = bo.win().await;
    stack
        .pay(&late, "ann-1")
        .await
        .refused(409, "order_expired");
    stack.restock(2).await.expect(200);
    stack
        .pay(&late, "ann-1")
        .await
        .refused(409, "order_expired");

    let paid = stack.pay(&taken, "bo-1").await.expect(200);
    assert_eq!(stack.pay(&taken, "bo-1").await.expect(200), paid);
    stack.pay(&taken, "bo-2").await.refused(409, "already_paid");
    stack
        .order("cancel", &taken, Value::Null)
        .await
        .refused(409, "already_paid");
    assert_eq!(
        (stack.units("paid").await, stack.units("free").await),
        (1, 1)
    );
    for _ in 0..2 {
        assert_eq!(
            stack
                .order("cancel", &taken, json!({"refunded": true}))
                .await
                .expect(200)["version"],
            3
        );
    }
    stack
        .pay(&taken, "bo-1")
        .await
        .refused(409, "order_cancelled");
    bo.reaches("cancelled").await;
    stack.sell_out(2).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_late_payment_takes_free_units_unless_the_buyer_has_claimed_again() {
    let stack = Stack::selling(5, json!({"pay_within_seconds": 1})).await;
    let (ann, bo) = (stack.buyer("ann"), stack.buyer("bo"));
    let (anns, bos) = (ann.win().await, bo.win().await);
    stack
        .edit(json!({"pay_within_seconds": 600}))
        .await
        .expect(200);
    bo.reaches("expired").await;
    assert_eq!(stack.pay(&anns, "late").await.expect(200)["state"], "paid");
    assert_eq!(ann.reaches("won").await["order"]["state"], "paid");

    let second = bo.win().await;
    stack.pay(&bos, "late").await.refused(409, "order_expired");
    stack.redis(&["FLUSHALL"]);
    assert_eq!(bo.order().await, second);
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn payments_that_wait_together_share_a_transaction_and_each_gets_its_own_answer() {
    let mut stack = Stack::selling(20, json!({"pay_within_seconds": 1})).await;
    all(stack.crowd("late", 10).iter().map(Buyer::buy)).await;
    stack.settled().await;
    stack
        .edit(json!({"pay_within_seconds": 600}))
        .await
        .expect(200);
    wait_until!(stack.units("free").await == 20);
    let prompt = stack.crowd("prompt", 16);
    all(prompt.iter().map(Buyer::win)).await;
    let orders: Vec<_> = stack
        .rows("orders")
        .await
        .iter()
        .map(|order| text(&order["id"]))
        .collect();
    let version = |stack: &Stack| {
        stack
            .sql("SELECT version FROM flashsale.sales")
            .parse::<i32>()
    };
    let before = version(&stack).unwrap();

    signal_family(&mut stack.postgres.process, Signal::SIGSTOP);
    let site = &stack.workers[0].site;
    let post = async |order: &str, action: &str, body| {
        site.call(
            ORDERS_TOKEN,
            "POST",
            &format!("/v1/orders/{order}/{action}"),
            body,
        )
        .await
    };
    let pay_twice = all(orders.iter().map(async |order| {
        let (_, first, second) = tokio::join!(
            post(order, "extend", json!({"pay_by": in_ms(900_000)})),
            post(order, "confirm", json!({"reference": "first"})),
            post(order, "confirm", json!({"reference": "second"})),
        );
        let mut codes = [first.code(), second.code()];
        codes.sort_unstable();
        codes.join(" ")
    }));
    let thaw = async {
        sleep_ms(500).await;
        signal_family(&mut stack.postgres.process, Signal::SIGCONT);
    };
    let (mut answers, ()) = tokio::join!(pay_twice, thaw);

    // Four units were free for the ten late payers.
    answers[..10].sort();
    assert_eq!(answers[4..10], ["order_expired order_expired"; 6]);
    assert_eq!(
        [&answers[..4], &answers[10..]].concat(),
        [" already_paid"; 20]
    );
    assert!(version(&stack).unwrap() - before < 10);
    assert_eq!(stack.units("paid").await, 20);
    for buyer in &prompt {
        assert_eq!(buyer.result().await.body["order"]["state"], "paid");
    }
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn extending_moves_a_running_deadline() {
    let stack = Stack::selling(1, json!({"pay_within_seconds": 2})).await;
    let ann = stack.buyer("ann");
    let (order, pay_by) = (ann.win().await, in_ms(4000));
    for _ in 0..2 {
        let extended = stack
            .order("extend", &order, json!({"pay_by": pay_by}))
            .await
            .expect(200);
        assert_eq!(
            (time(&extended["pay_by"]), &extended["version"]),
            (pay_by, &json!(2))
        );
    }
    stack
        .order(
            "extend",
            &order,
            json!({"pay_by": in_ms(-1000), "shorten": true}),
        )
        .await
        .refused(400, "invalid_request");
    let earlier = json!({"pay_by": pay_by.plus_ms(-1000)});
    let unchanged = stack.order("extend", &order, earlier).await.expect(200);
    assert_eq!(time(&unchanged["pay_by"]), pay_by);
    assert_eq!(
        time(&ann.reaches("expired").await["order"]["pay_by"]),
        pay_by
    );
    assert!(Time::now() >= pay_by);
    stack
        .order("extend", &order, json!({"pay_by": in_ms(9000)}))
        .await
        .refused(409, "order_expired");
}

#[tokio::test(flavor = "multi_thread")]
async fn with_half_the_winners_not_paying_exactly_the_stock_is_paid_in_arrival_order() {
    let stack = Stack::selling(100, json!({"tolerance": 5, "pay_within_seconds": 600})).await;
    let replies = all(stack.crowd("buyer", 600).iter().map(Buyer::buy)).await;
    assert_eq!(count(&replies, 202), 500);
    let mut seen = HashSet::new();
    wait_until!({
        for order in stack.rows("orders").await {
            let id = text(&order["id"]);
            if !seen.insert(id.clone()) {
                continue;
            }
            if seen.len() % 2 == 1 {
                stack.pay(&id, "payment").await.expect(200);
            } else {
                // A short deadline for all would catch payers too, on a slow machine.
                let soon = json!({"pay_by": in_ms(1500), "shorten": true});
                stack.order("extend", &id, soon).await.expect(200);
            }
        }
        stack.units("paid").await == 100
    });

    let claims = stack.rows("claims").await;
    let offered = claims
        .iter()
        .take_while(|claim| claim["order"].is_string())
        .count();
    assert_eq!((offered, seen.len()), (199, 199));
    assert!(
        claims[offered..]
            .iter()
            .all(|claim| claim["status"] == "lost")
    );
    stack
        .buyer(&text(&claims[499]["buyer"]))
        .reaches("lost")
        .await;
    stack.sell_out(100).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn standby_is_served_first_by_returned_units_and_added_stock() {
    let stack = Stack::selling(
        2,
        json!({"tolerance": 5, "pay_within_seconds": 600, "max_quantity": 2}),
    )
    .await;
    let [ann, bo, pair, cy, di] = ["ann", "bo", "pair", "cy", "di"].map(|name| stack.buyer(name));
    let order = ann.win().await;
    bo.win().await;
    for (buyer, quantity) in [(&pair, 2), (&cy, 1), (&di, 1)] {
        buyer
            .choose(json!({"quantity": quantity}))
            .await
            .expect(202);
        assert_eq!(buyer.reaches("standby").await["result"], 0);
    }
    let returned_at = Time::now();
    stack.order("cancel", &order, Value::Null).await.expect(200);
    assert!(time(&cy.reaches("won").await["order"]["pay_by"]) >= returned_at.plus_ms(600_000));
    stack.restock(4).await.expect(200);
    pair.reaches("won").await;
    assert_eq!(di.status().await, "standby");
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn without_a_deadline_the_surplus_is_lost_at_once() {
    let mut stack = Stack::selling(2, json!({"tolerance": 3})).await;
    stack.workers[0].kill();
    let crowd: Vec<_> = (0..7).map(|n| stack.buyer(&n.to_string())).collect();
    for (n, buyer) in crowd.iter().enumerate() {
        buyer.buy().await.expect(if n < 6 { 202 } else { 409 });
    }
    stack.workers[0].restart().await;
    for (buyer, status) in crowd
        .iter()
        .zip(["won", "won", "lost", "lost", "lost", "lost", "none"])
    {
        buyer.reaches(status).await;
    }
    stack.restock(3).await.expect(200);
    crowd[5].win().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn payments_are_taken_while_redis_hangs() {
    let mut stack = Stack::selling(60, json!({})).await;
    let orders = all(stack.crowd("buyer", 60).iter().map(Buyer::win)).await;
    stack.redis.process.signal(Signal::SIGSTOP);
    assert_eq!(
        count(
            &all(orders.iter().map(|order| stack.pay(order, "payment"))).await,
            200
        ),
        60
    );
    stack.redis.process.signal(Signal::SIGCONT);
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn lone_confirmations_are_prepared_on_a_direct_connection() {
    let stack = Stack::start_stores().set("DATABASE_CONNECTIONS", 4);
    let stack = stack.run(1, 1).await.open(30, json!({})).await;
    let orders = all(stack.crowd("winner", 30).iter().map(Buyer::win)).await;
    stack.sql("ALTER SYSTEM SET log_statement = 'mod'");
    stack.sql("SELECT pg_reload_conf()");
    for order in &orders {
        stack.pay(order, "payment").await.expect(200);
    }
    let log = std::fs::read_to_string(stack.postgres.dir.with_extension("log")).unwrap();
    let updates = log
        .lines()
        .filter(|line| line.contains("UPDATE flashsale.claims"));
    let prepared = updates.filter(|line| !line.contains("<unnamed>")).count();
    // Each connection's first is not.
    assert!(prepared >= 20, "{prepared}");
    assert_eq!(stack.units("paid").await, 30);
}
