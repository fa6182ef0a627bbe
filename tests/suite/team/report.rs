//! A sale's report.

use crate::support::*;

#[track_caller]
fn assert_near(figure: &Value, truth: f64) {
    let figure = figure.as_f64().unwrap();
    assert!(
        (figure - truth).abs() <= truth * 0.05,
        "{figure} for {truth}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn demand_counts_each_refused_buyer_once_and_outlasts_redis() {
    let items = [item("s", 60), item("m", 59), item("l", 5)];
    let stack = Stack::selling(0, json!({"items": items})).await;
    let wishes = [("m", stack.crowd("m", 630)), ("s", stack.crowd("s", 169))];
    for (sku, crowd) in &wishes {
        all(crowd.iter().map(|buyer| buyer.claim(1, sku, 1))).await;
        // Again, and on the other edge for half of them.
        let again: Vec<_> = crowd.iter().map(|buyer| buyer.on(stack.edge())).collect();
        all(again.iter().map(|buyer| buyer.claim(1, sku, 1))).await;
    }
    let report = async || stack.read("/v1/sales/drop/report").await;
    wait_until!(report().await["items"][0]["turned_away"].as_u64() > Some(103));
    stack.settled().await;
    stack.redis(&["FLUSHALL"]);

    let report = report().await;
    assert_eq!(column(&report["items"], "sku"), json!(["s", "m", "l"]));
    assert_eq!(column(&report["items"], "claimed"), json!([60, 59, 0]));
    assert_near(&report["items"][0]["came"], 169.0);
    assert_near(&report["items"][1]["came"], 630.0);
    assert_near(&report["items"][1]["turned_away"], 571.0);
    assert_near(&report["totals"]["came"], 799.0);
    assert_eq!(
        pick(&report["items"][2], ["turned_away", "sold_out_at"]),
        json!([0, null])
    );
    assert!(report["items"][1]["seconds_to_sell_out"].as_f64() >= Some(60.0));
    assert_eq!(report["totals"]["sold_out_at"], Value::Null);
}

#[tokio::test(flavor = "multi_thread")]
async fn revenue_is_what_was_paid_at_each_orders_own_price_and_the_command_agrees() {
    let stack = Stack::selling(4, json!({"max_quantity": 2, "pay_within_seconds": 1})).await;
    let late = stack.buyer("late");
    late.win().await;
    late.reaches("expired").await;
    stack
        .edit(json!({"pay_within_seconds": 600}))
        .await
        .expect(200);
    for name in ["ann", "refunded"] {
        stack
            .pay(&stack.buyer(name).win().await, name)
            .await
            .expect(200);
    }
    stack.refund(&stack.buyer("refunded").order().await).await;
    stack
        .edit(json!({"items": [{"sku": "a", "price": 30}]}))
        .await
        .expect(200);
    let bob = stack.buyer("bob");
    bob.claim(1, "a", 2).await.expect(202);
    stack.pay(&bob.order().await, "bob").await.expect(200);
    stack.buyer("unpaid").win().await;

    let report = stack.read("/v1/sales/drop/report").await;
    let figures = [
        "came",
        "paid",
        "reserved",
        "expired",
        "cancelled",
        "revenue",
    ];
    assert_eq!(
        pick(&report["totals"], figures),
        json!([5, 3, 1, 1, 1, "79.90"])
    );
    assert!(report["totals"]["sold_out_at"].is_string());
    let sum = |field| {
        list(&column(&report["timeline"], field))
            .iter()
            .filter_map(Value::as_i64)
            .sum::<i64>()
    };
    assert_eq!(["claims", "units_ordered"].map(sum), [5, 6]);
    assert_eq!(
        stack.cli(&["sale", "report", SALE, "--json"]).json(),
        report
    );
    let printed = stack.cli(&["sale", "report", SALE]).ok();
    assert!(
        printed.contains("79.90") && printed.contains("Not counted"),
        "{printed}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn buyers_who_get_no_captcha_after_the_sell_out_count_for_the_item_that_they_named() {
    let rules = json!({"items": [item("s", 0), item("m", 0)], "captcha": "math"});
    let stack = Stack::selling(0, rules).await;
    for (name, route, sku) in [
        ("ann", "challenge", "m"),
        ("bob", "path", "m"),
        ("cy", "path", "no-such"),
    ] {
        stack
            .buyer(name)
            .ask(route, json!({"sku": sku}))
            .await
            .refused(409, "sold_out");
    }
    let report = async || stack.read("/v1/sales/drop/report").await;
    wait_until!(report().await["totals"]["turned_away"] == 3);
    assert_eq!(
        column(&report().await["items"], "turned_away"),
        json!([0, 2])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_item_whose_stock_is_lowered_to_its_orders_sells_out_then() {
    let stack = Stack::selling(5, json!({})).await;
    stack.buyer("ann").win().await;
    stack.restock(1).await.expect(200);
    assert!(stack.read("/v1/sales/drop/report").await["totals"]["sold_out_at"].is_string());
}

#[tokio::test(flavor = "multi_thread")]
async fn timeline_and_totals_agree_on_paid_units_after_a_refund() {
    let stack = Stack::selling(2, json!({})).await;
    let orders = all(stack.crowd("buyer", 2).iter().map(Buyer::win)).await;
    all(orders.iter().map(|order| stack.pay(order, order))).await;
    stack.refund(&orders[0]).await;
    let report = stack.read("/v1/sales/drop/report").await;
    let steps = list(&column(&report["timeline"], "units_paid"));
    assert_eq!(steps.iter().filter_map(Value::as_i64).sum::<i64>(), 1);
    assert_eq!(report["totals"]["paid"], 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn erasing_a_buyer_who_was_also_refused_changes_no_count() {
    let stack = Stack::selling(1, json!({})).await;
    let order = stack.buyer("ann").win().await;
    let bo = stack.buyer("bo");
    bo.buy().await.refused(409, "sold_out");
    let read_counts = async || {
        pick(
            &stack.read("/v1/sales/drop/report").await["totals"],
            ["came", "turned_away"],
        )
    };
    wait_until!(read_counts().await == json!([2, 1]));
    stack.order("cancel", &order, json!({})).await.expect(200);
    wait_until!(bo.buy().await.status == 202);
    bo.order().await;
    stack.edit(json!({"ends_at": in_ms(0)})).await.expect(200);
    stack.cli(&["buyer", "erase", "bo"]).ok();
    assert_eq!(read_counts().await, json!([2, 1]));
}
