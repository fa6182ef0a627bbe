//! The audit must notice data that was corrupted on purpose, and the schema must refuse it.

use crate::support::*;

async fn three_orders() -> Stack {
    let stack = Stack::selling(5, json!({})).await;
    for name in ["ann", "bo", "cy"] {
        stack.buyer(name).win().await;
    }
    stack.assert_clean(SALE).await;
    stack
}

#[tokio::test(flavor = "multi_thread")]
async fn the_audit_fails_on_a_corrupted_ledger() {
    let stack = three_orders().await;
    stack.sql(
        "ALTER TABLE flashsale.claims DISABLE TRIGGER USER; DROP INDEX flashsale.one_live_claim",
    );
    for (damage, finding) in [
        (
            "UPDATE flashsale.claims SET buyer = 'ann' WHERE buyer = 'bo'",
            "\"ann\" holds more than the sale allows",
        ),
        (
            "UPDATE flashsale.claims SET quantity = 2",
            "oversold, with 6 units ordered",
        ),
        (
            "DELETE FROM flashsale.claims WHERE buyer = 'cy'",
            "3 claims were settled, but 2 are stored",
        ),
        (
            "UPDATE flashsale.items SET paid = 1",
            "1 units are counted as paid, but its claims hold 0",
        ),
    ] {
        stack.sql(damage);
        stack.cli(&["audit", SALE]).fails_with(finding);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_audit_fails_on_a_corrupted_gate() {
    let mut stack = three_orders().await;
    stack.redis(&["HDEL", &stack.key("rows:drop"), "ann"]);
    stack.cli(&["audit", SALE]).fails_with("shows 2 results");
    stack.redis(&["HSET", &stack.key("state:drop"), "0001", "9 0 9 1990 0"]);
    stack
        .cli(&["audit", SALE])
        .fails_with("the gate has 9 units left");

    // Whatever Redis says, the ledger sells only what there is.
    stack.workers[0].kill();
    assert_eq!(
        count(
            &all(stack.crowd("late", 9).iter().map(Buyer::buy)).await,
            202
        ),
        9
    );
    stack.workers[0].restart().await;
    stack.settled().await;
    assert_eq!(stack.rows("orders").await.len(), 5);
}

#[tokio::test(flavor = "multi_thread")]
async fn postgres_itself_refuses_an_oversell_and_a_second_live_claim() {
    let stack = three_orders().await;
    for (statement, constraint) in [
        ("UPDATE flashsale.claims SET quantity = 2", "no_oversell"),
        ("UPDATE flashsale.items SET stock = 2", "no_oversell"),
        (
            "UPDATE flashsale.claims SET buyer = 'ann' WHERE buyer = 'bo'",
            "one_live_claim",
        ),
    ] {
        Ran::from(
            stack
                .postgres_tool("psql")
                .args(["-c", statement])
                .output()
                .unwrap(),
        )
        .fails_with(constraint);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_audit_fails_on_a_corrupted_line_or_list() {
    let stack = Stack::selling(1, json!({"tolerance": 3, "pay_within_seconds": 600})).await;
    for (name, status) in [("ann", "won"), ("bo", "standby"), ("cy", "standby")] {
        stack.buyer(name).gets(status).await;
    }
    stack
        .admin(
            "POST",
            "/v1/sales/drop/groups/vip",
            json!({"buyers": ["ann"]}),
        )
        .await
        .expect(200);
    stack.assert_clean(SALE).await;
    stack.redis(&["DEL", &stack.key("members:drop")]);
    stack
        .cli(&["audit", SALE])
        .fails_with("the gate has 0 members");
    for (damage, finding) in [
        (
            "UPDATE flashsale.claims SET place = 3 - place",
            "do not follow the ranks",
        ),
        (
            "UPDATE flashsale.claims SET place = 9 WHERE buyer = 'cy'",
            "outside its line",
        ),
        ("DELETE FROM flashsale.members", "not as long"),
    ] {
        stack.sql(damage);
        stack.cli(&["audit", SALE]).fails_with(finding);
    }
}
