//! A limit per buyer over several claims, and what a result says of the next claim.

use crate::support::*;

fn limited(limit: u32) -> Value {
    json!({"max_per_buyer": limit, "max_quantity": 3, "items": [item("a", 500), item("b", 500)]})
}

async fn prospect(buyer: &Buyer) -> Value {
    pick(&buyer.result().await.expect(200), ["may_claim", "why_not"])
}

#[tokio::test(flavor = "multi_thread")]
async fn claims_of_one_and_two_win_and_a_third_is_refused_on_any_edge_and_after_a_flush() {
    let stack = Stack::selling(0, limited(3)).await;
    let ann = stack.buyer("ann");
    let elsewhere = ann.on(&stack.edges[1].site);
    let first = ann.claim(1, "a", 1).await.expect(202);
    assert_eq!(
        pick(&first["next"], ["number", "max_quantity"]),
        json!([2, 2])
    );
    elsewhere
        .claim(2, "b", 3)
        .await
        .refused(409, "limit_reached");
    elsewhere.claim(2, "b", 2).await.expect(202);
    let result = ann.reaches("won").await;
    assert_eq!(
        pick(&result, ["number", "sku", "why_not"]),
        json!([2, "b", "limit_reached"])
    );
    assert_eq!(column(&result["claims"], "status"), json!(["won", "won"]));

    for is_flushed in [false, true] {
        if is_flushed {
            stack.redis(&["FLUSHALL"]);
            wait_until!(
                ann.result().await.body == result && elsewhere.result().await.body == result
            );
        }
        assert_eq!(
            elsewhere.claim(1, "a", 1).await.expect(200)["claim"],
            first["claim"]
        );
        ann.claim(1, "b", 1).await.refused(409, "already_claimed");
        ann.claim(3, "a", 1).await.refused(409, "limit_reached");
    }
    for number in [0, 101] {
        ann.claim(number, "a", 1)
            .await
            .refused(400, "invalid_request");
    }
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_claims_fill_the_limit_and_no_more() {
    let stack = Stack::selling(0, limited(3)).await;
    let mut attempts = Vec::new();
    for buyer in stack.crowd("racer", 30) {
        for number in 1..=6 {
            attempts.extend(
                stack
                    .edges
                    .iter()
                    .map(|edge| (buyer.on(&edge.site), number)),
            );
        }
    }
    let replies = all(attempts
        .iter()
        .map(|(buyer, number)| buyer.claim(*number, "a", 1)))
    .await;
    assert_eq!((count(&replies, 202), count(&replies, 200)), (90, 90));
    stack.assert_clean(SALE).await;
    assert_eq!(stack.units("reserved").await, 90);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_ledger_holds_the_limit_when_the_gate_or_the_worker_is_wrong() {
    let stack = Stack::selling(0, limited(3)).await;
    let ann = stack.buyer("ann");
    ann.claim(2, "a", 2).await.expect(202);
    ann.reaches("won").await;
    stack.redis(&["DEL", &stack.key("numbers:drop")]);
    ann.claim(3, "a", 2).await.expect(202);
    assert_eq!(ann.reaches("lost").await["reason"], "limit_reached");

    let revive = "UPDATE flashsale.claims SET state = 'reserved' WHERE claim_number = 3";
    Ran::from(
        stack
            .postgres_tool("psql")
            .args(["-c", revive])
            .output()
            .unwrap(),
    )
    .fails_with("max_per_buyer");
    stack.sql(&format!(
        "ALTER TABLE flashsale.claims DISABLE TRIGGER limit_updated; {revive}"
    ));
    stack
        .cli(&["audit", SALE])
        .fails_with("more than the sale allows");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_limit_can_be_added_lowered_and_removed_while_orders_stand() {
    let stack = Stack::selling(50, json!({})).await;
    let ann = stack.buyer("ann");
    let first = ann.win().await;
    ann.claim(2, "a", 1).await.refused(409, "limit_reached");
    stack.edit(json!({"max_per_buyer": 5})).await.expect(200);
    wait_until!(ann.claim(2, "a", 1).await.status == 202);
    ann.reaches("won").await;
    for limit in [json!(1), Value::Null] {
        stack
            .edit(json!({"max_per_buyer": limit}))
            .await
            .expect(200);
        ann.claim(3, "a", 1).await.refused(409, "limit_reached");
        stack.assert_clean(SALE).await;
    }
    stack.order("cancel", &first, Value::Null).await.expect(200);
    ann.claim(1, "a", 1).await.refused(409, "limit_reached");
    assert_eq!(
        column(&ann.result().await.body["claims"], "reason"),
        json!(["shop", null])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_late_payment_is_taken_only_within_the_limit() {
    let rules =
        json!({"max_per_buyer": 2, "max_quantity": 2, "pay_within_seconds": 1, "retries": 5});
    let stack = Stack::selling(50, rules).await;
    let mut expired = Vec::new();
    for (name, quantity) in [("ann", 1), ("bo", 2)] {
        let buyer = stack.buyer(name);
        buyer.buy().await.expect(202);
        expired.push(text(&buyer.reaches("expired").await["order"]["id"]));
        buyer.claim(2, "a", quantity).await.expect(202);
        stack.pay(&buyer.order().await, "second").await.expect(200);
    }
    stack.pay(&expired[0], "late").await.expect(200);
    stack
        .pay(&expired[1], "late")
        .await
        .refused(409, "order_expired");
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_result_says_whether_the_buyer_may_claim_and_why_not() {
    let stack = Stack::selling(2, json!({"starts_at": in_ms(600_000), "retries": 0})).await;
    let [ann, bot, cy] = ["ann", "bot", "cy"].map(|name| stack.buyer(name));
    stack
        .admin("POST", "/v1/sales/drop/blocked", json!({"buyers": ["bot"]}))
        .await
        .expect(200);
    wait_until!(prospect(&bot).await == json!([false, "blocked"]));
    assert_eq!(prospect(&ann).await, json!([false, "not_started"]));

    stack
        .edit(json!({"starts_at": in_ms(-1000)}))
        .await
        .expect(200);
    wait_until!(prospect(&ann).await == json!([true, null]));
    let order = ann.win().await;
    assert_eq!(prospect(&ann).await, json!([false, "limit_reached"]));
    stack.pay(&order, "payment").await.expect(200);
    stack
        .order("cancel", &order, json!({"refunded": true}))
        .await
        .expect(200);
    assert_eq!(
        pick(&ann.result().await.body, ["reason", "why_not"]),
        json!(["refunded", "no_retries"])
    );

    for (edit, why_not) in [
        (json!({"items": [{"sku": "a", "stock": 0}]}), "sold_out"),
        (json!({"paused": true}), "paused"),
        (json!({"ends_at": in_ms(-500)}), "ended"),
        (json!({"only_group": "vip"}), "not_eligible"),
    ] {
        stack.edit(edit).await.expect(200);
        wait_until!(prospect(&cy).await == json!([false, why_not]));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_claim_that_is_queued_while_the_last_retry_goes_is_shown_as_lost() {
    let stack = Stack::selling(5, json!({"max_per_buyer": 2, "retries": 0})).await;
    let ann = stack.buyer("ann");
    let first = ann.win().await;
    stack.sql("ALTER TABLE flashsale.claims ADD CONSTRAINT unsettled CHECK (claim_number = 1)");
    ann.claim(2, "a", 1).await.expect(202);
    stack.order("cancel", &first, Value::Null).await.expect(200);
    stack.sql("ALTER TABLE flashsale.claims DROP CONSTRAINT unsettled");
    assert_eq!(
        pick(&ann.reaches("lost").await, ["number", "reason"]),
        json!([2, "no_retries"])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_claim_that_was_pending_during_an_erasure_is_shown_once_it_wins() {
    let mut stack = Stack::selling(0, limited(3)).await;
    let ann = stack.buyer("ann");
    stack.workers[0].kill();
    ann.claim(2, "a", 1).await.expect(202);
    stack.redis(&["HDEL", &stack.key("numbers:drop"), "ann"]);
    stack.workers[0].restart().await;
    ann.reaches("won").await;
}
