//! Buyers who change their minds.

use crate::support::*;

fn with_standby() -> Value {
    json!({"tolerance": 9, "retries": 0, "pay_within_seconds": 600})
}

#[tokio::test(flavor = "multi_thread")]
async fn one_who_waits_for_m_can_leave_and_take_l_without_a_retry() {
    let mut rules = with_standby();
    rules["items"] = json!([item("m", 1), item("l", 1)]);
    let stack = Stack::selling(0, rules).await;
    let [ann, bo] = ["ann", "bo"].map(|name| stack.buyer(name));
    ann.claim(1, "m", 1).await.expect(202);
    bo.claim(1, "m", 1).await.expect(202);
    let waiting = bo.reaches("standby").await;
    ann.withdraw(&waiting).await.refused(404, "not_found");
    for edge in &stack.edges {
        let left = bo.on(&edge.site).withdraw(&waiting).await.expect(200);
        assert_eq!(
            pick(&left, ["result", "status", "may_claim"]),
            json!([-1, "withdrawn", true])
        );
    }
    bo.claim(1, "l", 1).await.expect(202);
    let won = bo.reaches("won").await;
    // A repeat that comes late names the old claim, and leaves the new one alone.
    assert_eq!(bo.withdraw(&waiting).await.expect(200), won);
    assert_eq!(
        column(
            &stack.read("/v1/sales/drop/claims?status=withdrawn").await["claims"],
            "buyer"
        ),
        json!(["bo"])
    );
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_release_goes_to_the_next_in_line_and_uses_a_retry_and_leaving_loses_the_place() {
    let stack = Stack::selling(1, with_standby()).await;
    let [ann, bo, cy] = ["ann", "bo", "cy"].map(|name| stack.buyer(name));
    let order = ann.gets("won").await;
    let first_in_line = bo.gets("standby").await;
    cy.gets("standby").await;
    bo.withdraw(&first_in_line).await.expect(200);
    bo.gets("standby").await;

    let released = ann.withdraw(&order).await.expect(200);
    assert_eq!(
        pick(&released, ["status", "reason", "why_not"]),
        json!(["cancelled", "released", "no_retries"])
    );
    assert_eq!(
        json!([cy.status().await, bo.status().await]),
        json!(["won", "standby"])
    );
    stack
        .pay(&text(&order["order"]["id"]), "late")
        .await
        .refused(409, "order_cancelled");
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_payment_and_a_release_that_race_have_one_winner_and_both_are_told() {
    let stack = Stack::selling(60, with_standby()).await;
    all(stack
        .crowd("racer", 60)
        .iter()
        .zip(0..)
        .map(async |(buyer, delay_ms)| {
            let won = buyer.gets("won").await;
            let paying = async {
                sleep_ms(delay_ms * 2).await;
                stack.pay(&text(&won["order"]["id"]), "payment").await
            };
            let (paid, mut released) = tokio::join!(paying, buyer.withdraw(&won));
            while released.status == 202 {
                released = buyer.withdraw(&won).await;
            }
            let outcomes = (paid.code(), released.code());
            assert!(
                matches!(outcomes, ("", "already_paid") | ("order_cancelled", "")),
                "{outcomes:?}"
            );
        }))
    .await;
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_withdrawal_outlasts_the_worker_and_costs_no_retry_for_a_win_never_seen() {
    let mut stack = Stack::selling(1, with_standby()).await;
    let ann = stack.buyer("ann");
    stack.workers[0].kill();
    let queued = ann.buy().await.expect(202);
    assert_eq!(ann.withdraw(&queued).await.expect(202)["status"], "queued");
    stack.workers[0].restart().await;
    assert_eq!(ann.reaches("cancelled").await["reason"], "withdrawn");
    ann.gets("won").await;
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn entering_and_leaving_is_bounded_and_never_changes_the_rank() {
    let stack = Stack::start_stores()
        .set("LIMIT_PER_SECOND", 1000)
        .run(1, 1)
        .await;
    stack.create(1, json!({"draw_at": in_ms(600_000)})).await;
    let ann = stack.buyer("ann");
    for _ in 0..100 {
        ann.withdraw(&ann.buy().await.expect(202)).await.expect(200);
    }
    ann.withdraw(&ann.buy().await.expect(202))
        .await
        .refused(409, "limit_reached");
    stack.assert_clean(SALE).await;
    assert_eq!(
        stack.sql("SELECT count(*), count(DISTINCT rank) FROM flashsale.claims"),
        "101|1"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn after_the_sell_out_a_strangers_withdrawal_does_not_reach_redis() {
    let stack = Stack::selling(1, json!({})).await;
    let won = stack.buyer("ann").gets("won").await;
    stack.everywhere("sold_out").await;
    // On a busy machine the edge's view can go stale for a moment.
    wait_until!({
        stack.redis(&["CONFIG", "RESETSTAT"]);
        stack
            .buyer("bo")
            .withdraw(&won)
            .await
            .refused(404, "not_found");
        !stack
            .redis(&["INFO", "commandstats"])
            .contains("cmdstat_hmget")
    });
}

#[tokio::test(flavor = "multi_thread")]
async fn a_queued_claim_that_a_late_payment_hides_can_be_withdrawn() {
    let mut stack = Stack::selling(5, json!({"pay_within_seconds": 2})).await;
    let ann = stack.buyer("ann");
    ann.win().await;
    let rows = stack.key("rows:drop");
    let live_row = stack.redis(&["HGET", &rows, "ann"]);
    ann.reaches("expired").await;
    stack.workers[0].kill();
    let queued = ann.buy().await.expect(202);
    // As another worker would, on taking a late payment that is then refunded.
    stack.redis(&["HSET", &rows, "ann", &live_row]);

    ann.withdraw(&queued).await.expect(200);
    stack.workers[0].restart().await;
    stack.settled().await;
    let reason = "SELECT reason FROM flashsale.claims ORDER BY position DESC LIMIT 1";
    assert_eq!(stack.sql(reason), "withdrawn");
}
