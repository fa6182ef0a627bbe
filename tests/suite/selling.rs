//! Admitting and settling claims.

use std::collections::HashMap;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn twenty_thousand_buyers_sending_everything_twice_get_exactly_the_stock() {
    let stack = Stack::start_stores()
        .run(2, 2)
        .await
        .open(1000, json!({}))
        .await;
    let crowd = stack.crowd("buyer", 20_000);
    let (here, there) = (&stack.edges[0].site, &stack.edges[1].site);
    let replies = all(crowd.iter().map(async |buyer| {
        let (first, second) = (buyer.on(here), buyer.on(there));
        let (first, second) = tokio::join!(first.buy(), second.buy());
        (
            first.status.min(second.status),
            first.status.max(second.status),
        )
    }))
    .await;
    stack.assert_clean(SALE).await;

    let orders = stack.rows("orders").await;
    let by_buyer: HashMap<_, _> = orders
        .iter()
        .map(|order| (text(&order["buyer"]), order))
        .collect();
    assert_eq!(
        (
            orders.len(),
            by_buyer.len(),
            stack.rows("claims").await.len()
        ),
        (1000, 1000, 1000)
    );
    let results = all(crowd.iter().map(Buyer::result)).await;
    for ((buyer, statuses), result) in crowd.iter().zip(replies).zip(results) {
        let result = result.expect(200);
        match by_buyer.get(&buyer.name) {
            Some(order) => assert_eq!(
                (statuses, &result["result"], &result["order"]["id"]),
                ((200, 202), &json!(1), &order["id"])
            ),
            None => assert_eq!(
                (statuses, &result["result"], &result["status"]),
                ((409, 409), &json!(-1), &json!("none"))
            ),
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn one_buyer_clicking_200_times_takes_one_unit() {
    let stack = Stack::start_stores()
        .set("LIMIT_PER_SECOND", 1000)
        .run(2, 1)
        .await
        .open(10, json!({}))
        .await;
    let clicks: Vec<_> = (0..200)
        .map(|n| stack.buyer("ann").on(&stack.edges[n % 2].site))
        .collect();
    let replies = all(clicks.iter().map(Buyer::buy)).await;
    assert_eq!((count(&replies, 202), count(&replies, 200)), (1, 199));
    stack.assert_clean(SALE).await;
    assert_eq!(stack.units("free").await, 9);
}

#[tokio::test(flavor = "multi_thread")]
async fn repeats_within_one_batch_take_one_unit_each_and_every_edge_learns_the_holders() {
    let stack = Stack::selling(20, json!({})).await;
    let crowd = stack.crowd("buyer", 20);
    // The first call waits, so that the other claims gather behind it.
    stack.redis(&["CLIENT", "PAUSE", "300"]);
    let replies = all(crowd.iter().flat_map(|buyer| [buyer.buy(), buyer.buy()])).await;
    assert_eq!((count(&replies, 202), count(&replies, 200)), (20, 20));
    stack.everywhere("sold_out").await;
    for buyer in &crowd {
        buyer.on(&stack.edges[1].site).buy().await.expect(200);
    }
    assert_eq!(stack.redis(&["STRLEN", &stack.key("holders:drop")]), "80");
}

#[tokio::test(flavor = "multi_thread")]
async fn one_buyer_is_held_to_twenty_requests_a_second() {
    let stack = Stack::selling(10, json!({})).await;
    let (ann, started) = (stack.buyer("ann"), Instant::now());
    let replies = all((0..200).map(|_| ann.buy())).await;
    let served = 200 - count(&replies, 429);
    assert!(
        (20..=21 + started.elapsed().as_millis() as usize / 50).contains(&served),
        "{served}"
    );
    replies
        .into_iter()
        .find(|reply| reply.status == 429)
        .unwrap()
        .refused(429, "rate_limited");
    stack.buyer("bo").buy().await.expect(202);
}

#[tokio::test(flavor = "multi_thread")]
async fn requests_outside_the_window_take_no_stock_and_the_sale_opens_on_time_exclusive() {
    let stack = Stack::start_stores().run(2, 1).await;
    let (starts_at, ends_at) = (in_ms(1500), in_ms(2500));
    stack
        .create(10, json!({"starts_at": starts_at, "ends_at": ends_at}))
        .await;
    let (early, punctual) = (stack.buyer("early"), stack.crowd("punctual", 2));
    early.buy().await.refused(409, "not_started");
    early
        .ask("path", Value::Null)
        .await
        .refused(409, "not_started");
    sleep_until(starts_at.plus_ms(1)).await;
    assert_eq!(count(&all(punctual.iter().map(Buyer::buy)).await, 202), 2);
    sleep_until(ends_at.plus_ms(1)).await;
    early.buy().await.refused(409, "ended");
    stack.everywhere("ended").await;
    assert_eq!(punctual[0].buy().await.expect(200)["status"], "won");
    stack.assert_clean(SALE).await;
    assert_eq!(stack.units("free").await, 8);
}

#[tokio::test(flavor = "multi_thread")]
async fn one_buyer_cannot_win_two_items() {
    let stack = Stack::selling(0, json!({"items": [item("a", 50), item("b", 50)]})).await;
    for buyer in stack.crowd("buyer", 20) {
        let elsewhere = buyer.on(&stack.edges[1].site);
        let (a, b) = tokio::join!(
            buyer.choose(json!({"sku": "a"})),
            elsewhere.choose(json!({"sku": "b"}))
        );
        let (won, refused) = if a.status == 202 { (a, b) } else { (b, a) };
        refused.refused(409, "already_claimed");
        assert_eq!(buyer.reaches("won").await["sku"], won.expect(202)["sku"]);
    }
    assert_eq!(stack.rows("orders").await.len(), 20);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_claim_reads_queued_while_the_worker_is_stopped_and_the_item_sold_out() {
    let mut stack = Stack::selling(1, json!({})).await;
    stack.workers[0].kill();
    let ann = stack.buyer("ann");
    assert_eq!(ann.buy().await.expect(202)["result"], 0);
    stack.everywhere("sold_out").await;
    for edge in &stack.edges {
        assert_eq!(ann.on(&edge.site).status().await, "queued");
        assert_eq!(
            ann.on(&edge.site).buy().await.expect(200)["status"],
            "queued"
        );
    }
    stack.workers[0].restart().await;
    ann.reaches("won").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn winner_retrying_after_sellout_sees_their_order() {
    let stack = Stack::selling(1, json!({})).await;
    let order = stack.buyer("ann").win().await;
    let stack = stack.run(1, 0).await;
    stack.everywhere("sold_out").await;
    for edge in &stack.edges {
        let ann = stack.buyer("ann").on(&edge.site);
        let path = text(&ann.ask("path", Value::Null).await.expect(200)["path"]);
        assert_eq!(
            ann.post(&path, Value::Null).await.expect(200)["order"]["id"],
            order
        );
        stack
            .buyer("bo")
            .on(&edge.site)
            .ask("path", Value::Null)
            .await
            .refused(409, "sold_out");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn refused_buyers_reach_neither_store_exclusive() {
    let stack = Stack::start_stores()
        .run(1, 1)
        .await
        .open(1, json!({}))
        .await;
    stack.buyer("ann").win().await;
    stack.everywhere("sold_out").await;
    stack.redis(&["CONFIG", "RESETSTAT"]);
    for buyer in stack.crowd("late", 300) {
        buyer.buy().await.refused(409, "sold_out");
        buyer
            .ask("path", Value::Null)
            .await
            .refused(409, "sold_out");
        assert_eq!(buyer.status().await, "none");
    }
    // Every script that looks at a buyer uses it.
    assert!(
        !stack
            .redis(&["INFO", "commandstats"])
            .contains("cmdstat_hmget")
    );
    assert_eq!(stack.rows("claims").await.len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn raising_the_stock_reopens_every_edge_within_a_second_exclusive() {
    let stack = Stack::start_stores()
        .run(2, 1)
        .await
        .open(1, json!({}))
        .await;
    stack.buyer("ann").win().await;
    stack.everywhere("sold_out").await;
    stack.restock(0).await.refused(409, "stock_too_low");
    stack.restock(3).await.expect(200);
    sleep_ms(1000).await;
    for buyer in stack.crowd("next", 2) {
        assert_eq!(buyer.site.state(SALE).await, "open");
        buyer.buy().await.expect(202);
    }
    stack.sell_out(3).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_holder_is_shown_their_claim_on_every_edge_right_after_a_reopening() {
    let stack = Stack::start_stores()
        .set("LIMIT_PER_SECOND", 10_000)
        .run(2, 1)
        .await
        .open(0, json!({}))
        .await;
    for stock in 1..=8 {
        stack.restock(stock).await.expect(200);
        let buyer = stack.buyer(&format!("buyer-{stock}"));
        // Without a pause, so as to be admitted at the first moment.
        let restocked = Instant::now();
        while buyer.buy().await.status != 202 {
            assert!(
                restocked.elapsed() < Duration::from_secs(40),
                "the unit never went on sale"
            );
        }
        buyer.on(&stack.edges[1].site).buy().await.expect(200);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_last_unit_goes_to_a_buyer_who_asks_for_one() {
    let stack = Stack::selling(3, json!({"max_quantity": 2})).await;
    let two = json!({"quantity": 2});
    stack.buyer("ann").choose(two.clone()).await.expect(202);
    stack
        .buyer("ann")
        .buy()
        .await
        .refused(409, "already_claimed");
    stack
        .buyer("bo")
        .choose(two)
        .await
        .refused(409, "not_enough_stock");
    stack.buyer("cy").buy().await.expect(202);
    stack.sell_out(3).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_claim_keeps_the_price_at_which_it_was_made() {
    let stack = Stack::selling(2, json!({})).await;
    // Holding the lane's lock keeps the claim pending across the edit.
    let lock = format!(
        "SELECT pg_advisory_lock(1718383464, {}), pg_sleep(2)",
        flashsale::sale::Lane::of(SALE).index()
    );
    let mut holder = stack
        .postgres_tool("psql")
        .args(["-qo", "/dev/null", "-c", &lock])
        .spawn()
        .unwrap();
    wait_until!(stack.sql("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == "1");
    stack.buyer("ann").buy().await.expect(202);
    assert_eq!(
        stack
            .edit(json!({"items": [{"sku": "a", "price": 25}]}))
            .await
            .expect(200)["claims"],
        0
    );
    holder.wait().unwrap();
    stack.buyer("bo").win().await;
    let prices: Vec<_> = stack
        .rows("orders")
        .await
        .iter()
        .map(|order| text(&order["unit_price"]))
        .collect();
    assert_eq!(prices, ["19.90", "25.00"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn bad_input_gets_a_clear_refusal_and_changes_nothing() {
    let stack = Stack::selling(
        0,
        json!({"items": [item("a", 5), item("b", 5)], "max_quantity": 2}),
    )
    .await;
    let cases = [
        ("", "sku"),
        (r#"{"sku": "c"}"#, "sku"),
        (r#"{"sku": "a", "quantity": 0}"#, "quantity"),
        (r#"{"sku": "a", "quantity": 3}"#, "quantity"),
        (r#"{"sku": "a", "quantity": -1}"#, "quantity"),
        (r#"{"sku": "a", "quantity": 1.5}"#, "quantity"),
        (r#"{"sku": "a", "qty": 1}"#, "qty"),
        (r#"{"sku": "a"} x"#, "trailing"),
        (r#"["a", 1]"#, "object"),
    ];
    let ann = stack.buyer("ann");
    let post = |body: String| {
        send(
            ann.site
                .request("POST", &ann.path())
                .bearer_auth(&ann.session)
                .body(body),
        )
    };
    for (body, cause) in cases {
        assert!(
            post(body.into())
                .await
                .refused(400, "invalid_request")
                .contains(cause),
            "{body}"
        );
    }
    post(" ".repeat(9000)).await.refused(413, "too_large");
    ann.in_sale("other").buy().await.refused(404, "not_found");
    ann.site
        .get(&ann.path())
        .await
        .refused(405, "method_not_allowed");
    assert_eq!(ann.status().await, "none");
    assert_eq!(stack.read("/v1/sales/drop/audit").await["claims"], 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn sales_that_share_a_lane_keep_their_own_stock_and_one_that_is_damaged_fails_no_other() {
    let mut stack = Stack::start().await;
    let lane = flashsale::sale::Lane::of(SALE);
    let ids = (0..).map(|number| format!("sale-{number}"));
    let ids: Vec<_> = ids
        .filter(|id| flashsale::sale::Lane::of(id) == lane)
        .take(4)
        .collect();
    for (stock, id) in (10..).step_by(10).zip(&ids) {
        stack.create(stock, json!({"id": id})).await;
    }
    stack.workers[0].kill();
    let pending = stack
        .key(&format!("state:{}", ids[1]))
        .replace("state", "pending");
    stack.redis(&["SET", &pending, "of the wrong type"]);
    let crowd = stack.crowd("buyer", 200);
    let crowd: Vec<_> = crowd
        .iter()
        .zip(ids.iter().cycle())
        .map(|(buyer, id)| buyer.on(stack.edge()).in_sale(id))
        .collect();
    let replies = all(crowd.iter().map(Buyer::buy)).await;
    let of_sale = |index: usize| Vec::from_iter(replies.iter().skip(index).step_by(4).cloned());
    assert_eq!(
        [0, 1, 2, 3].map(|index| count(&of_sale(index), 202)),
        [10, 0, 30, 40]
    );
    assert_eq!(count(&replies, 503), 50);
}
