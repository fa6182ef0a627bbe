//! Moving an order to another item, and lowering it.

use crate::support::*;

async fn shop() -> Stack {
    let items = [
        item("s", 2),
        json!({"sku": "m", "name": "M", "price": "25.00", "stock": 2}),
    ];
    Stack::selling(
        0,
        json!({"items": items, "max_quantity": 2, "tolerance": 3, "pay_within_seconds": 600}),
    )
    .await
}

async fn order_of(stack: &Stack, name: &str, sku: &str, quantity: u32) -> String {
    let buyer = stack.buyer(name);
    buyer.claim(1, sku, quantity).await.expect(202);
    buyer.order().await
}

#[tokio::test(flavor = "multi_thread")]
async fn an_exchange_keeps_the_price_frees_the_old_units_and_leaves_earlier_events_as_they_were() {
    let stack = shop().await;
    let order = order_of(&stack, "ann", "s", 2).await;
    let bo = stack.buyer("bo");
    bo.claim(1, "s", 2).await.expect(202);
    bo.reaches("standby").await;
    stack.pay(&order, "payment").await.expect(200);
    bo.reaches("lost").await;

    for _ in 0..2 {
        let moved = stack
            .cli(&["order", "change", &order, "--sku", "m", "--json"])
            .json();
        assert_eq!(
            pick(&moved, ["sku", "unit_price", "state", "version"]),
            json!(["m", "19.90", "paid", 3])
        );
    }
    stack
        .order("change", &order, json!({"quantity": 1}))
        .await
        .refused(409, "already_paid");
    stack
        .order("change", &order, json!({"quantity": 1, "refunded": true}))
        .await
        .expect(200);
    assert_eq!(
        pick(&stack.buyer("ann").result().await.body, ["sku", "quantity"]),
        json!(["m", 1])
    );
    assert_eq!(
        column(&stack.read("/v1/sales/drop").await["items"], "free"),
        json!([2, 1])
    );

    let events = list(&stack.read("/v1/events").await["events"]);
    let story: Vec<_> = events
        .iter()
        .map(|e| {
            json!([
                e["type"],
                e["data"]["sku"],
                e["data"]["quantity"],
                e["previous"]
            ])
        })
        .collect();
    let expected = json!([
        ["order.reserved", "s", 2, null],
        ["order.paid", "s", 2, null],
        ["order.changed", "m", 2, {"sku": "s", "quantity": 2}],
        ["order.changed", "m", 1, {"sku": "m", "quantity": 2}],
    ]);
    assert_eq!(json!(story), expected);
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_exchange_that_cannot_be_made_changes_nothing_and_freed_units_go_to_the_waiting() {
    let stack = shop().await;
    let anns = order_of(&stack, "ann", "s", 2).await;
    let bos = order_of(&stack, "bo", "m", 2).await;
    let cy = stack.buyer("cy");
    cy.claim(1, "m", 1).await.expect(202);
    cy.reaches("standby").await;
    stack
        .order("change", &bos, json!({"quantity": 1}))
        .await
        .expect(200);
    assert_eq!(cy.status().await, "won");

    let before = stack.read(&format!("/v1/orders/{anns}")).await;
    for (change, status, code) in [
        (json!({"sku": "m", "quantity": 1}), 409, "not_enough_stock"),
        (json!({"sku": "xl"}), 400, "invalid_request"),
        (json!({"quantity": 3}), 400, "invalid_request"),
    ] {
        stack
            .order("change", &anns, change)
            .await
            .refused(status, code);
    }
    assert_eq!(stack.read(&format!("/v1/orders/{anns}")).await, before);
    stack.assert_clean(SALE).await;
}
