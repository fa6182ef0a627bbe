//! What a result says of a claim's prospects: its waitlist position, its deadline and its chances.

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn ahead_is_exact_after_withdrawals_and_a_rebuild() {
    let stack = Stack::selling(1, json!({"tolerance": 9, "pay_within_seconds": 600})).await;
    let order = stack.buyer("winner").win().await;
    let waitlist = stack.crowd("waiting", 6);
    let mut claims = Vec::new();
    for buyer in &waitlist[..5] {
        claims.push(buyer.gets("standby").await);
    }
    for index in [1, 3, 4] {
        waitlist[index].withdraw(&claims[index]).await.expect(200);
    }
    waitlist[5].gets("standby").await;
    let read_ahead = async || {
        json!(
            all([0, 2, 5].map(async |index| waitlist[index].result().await.body["ahead"].take()))
                .await
        )
    };
    assert_eq!(read_ahead().await, json!([0, 1, 2]));

    stack.redis(&["FLUSHALL"]);
    wait_until!(read_ahead().await == json!([0, 1, 2]));
    stack.order("cancel", &order, json!({})).await.expect(200);
    wait_until!(read_ahead().await == json!([null, 0, 1]));
}

#[tokio::test(flavor = "multi_thread")]
async fn deadline_reads_as_stopped_while_the_worker_or_postgres_is_down() {
    let mut stack = Stack::selling(1, json!({"pay_within_seconds": 600})).await;
    let ann = stack.buyer("ann");
    ann.win().await;
    let is_stopped = async || ann.result().await.body["order"]["deadline_stopped"] == true;
    stack.workers[0].kill();
    wait_until!(is_stopped().await);
    stack.workers[0].restart().await;
    wait_until!(!is_stopped().await);
    stack.postgres.process.stop();
    wait_until!(is_stopped().await);
}

#[tokio::test(flavor = "multi_thread")]
async fn loser_is_a_runner_up_until_a_block_or_an_abort() {
    let stack = Stack::selling(1, json!({"draw_at": get_deferred_draw_time()})).await;
    all(stack.crowd("entrant", 3).iter().map(Buyer::buy)).await;
    stack.run_draw().await;
    let ranking = stack.ranking();
    let [blocked, other] = [1, 2].map(|rank| stack.buyer(&ranking[rank]));
    assert_eq!(blocked.reaches("lost").await["runner_up"], true);

    stack
        .admin(
            "POST",
            "/v1/sales/drop/blocked",
            json!({"buyers": [ranking[1]]}),
        )
        .await
        .expect(200);
    assert_eq!(blocked.result().await.expect(200)["runner_up"], Value::Null);
    assert_eq!(other.reaches("lost").await["runner_up"], true);
    stack
        .admin("POST", "/v1/sales/drop/abort", Value::Null)
        .await
        .expect(200);
    wait_until!(other.result().await.expect(200)["runner_up"].is_null());
}

#[tokio::test(flavor = "multi_thread")]
async fn order_changes_in_a_large_sale_keep_both_stores_exact() {
    let items = Vec::from_iter((0..40).map(|index| item(&format!("i{index}"), 1)));
    let stack = Stack::selling(0, json!({"items": items, "pay_within_seconds": 600})).await;
    let ann = stack.buyer("ann");
    ann.claim(1, "i17", 1).await.expect(202);
    let order = ann.order().await;
    stack.pay(&order, "payment").await.expect(200);
    // The worker has the definition cached by now.
    stack
        .edit(json!({"currency": "EUR", "items": [{"sku": "i30", "price": "5"}]}))
        .await
        .expect(200);
    stack
        .order("change", &order, json!({"sku": "i30"}))
        .await
        .expect(200);
    assert_eq!(
        stack.read(&format!("/v1/orders/{order}")).await["sku"],
        "i30"
    );

    stack
        .buyer("bo")
        .claim(1, "i30", 1)
        .await
        .refused(409, "sold_out");
    wait_until!(stack.buyer("bo").claim(1, "i17", 1).await.status == 202);
    assert_eq!(
        stack.read("/v1/sales/drop").await["items"][30]["price"],
        "5.00"
    );
    stack.assert_clean(SALE).await;
}
