//! How long a waiting list lasts, and each claim's place in it.

use crate::support::*;

async fn first_item(stack: &Stack) -> Value {
    stack.edge().get("/v1/sales/drop").await.body["items"][0].take()
}

async fn ahead(buyer: &Buyer) -> Value {
    buyer.result().await.expect(200)["ahead"].take()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_list_with_a_date_can_be_joined_with_everything_paid_and_offers_nothing_after_it() {
    let stack = Stack::selling(1, json!({"tolerance": 3, "standby_until": in_ms(600_000)})).await;
    let [ann, bo, cy, dee] = ["ann", "bo", "cy", "dee"].map(|name| stack.buyer(name));
    assert_eq!(first_item(&stack).await["standby_only"], false);
    let first = ann.win().await;
    stack.pay(&first, "ann's").await.expect(200);
    wait_until!(first_item(&stack).await["standby_only"] == true);
    assert_eq!(
        pick(&bo.result().await.body, ["may_claim", "standby_only"]),
        json!([true, true])
    );
    bo.gets("standby").await;
    cy.gets("standby").await;
    dee.buy().await.refused(409, "sold_out");

    stack.refund(&first).await;
    let second = bo.order().await;
    stack
        .edit(json!({"standby_until": in_ms(1000)}))
        .await
        .expect(200);
    assert_eq!(cy.reaches("lost").await["reason"], "no_stock");
    stack.everywhere("sold_out").await;
    stack.refund(&second).await;
    dee.win().await;
    assert_eq!(cy.status().await, "lost");
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deadline_that_is_still_running_keeps_no_list_past_its_date() {
    let stack = Stack::selling(1, json!({"tolerance": 3, "pay_within_seconds": 600})).await;
    stack.buyer("ann").win().await;
    let bo = stack.buyer("bo");
    bo.gets("standby").await;
    stack
        .edit(json!({"standby_until": in_ms(1000)}))
        .await
        .expect(200);
    bo.reaches("lost").await;
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refunded_raffle_ticket_goes_to_the_next_in_rank_who_may_have_it() {
    let stack = Stack::start().await;
    let draw_at = get_deferred_draw_time();
    stack
        .create(1, json!({"draw_at": draw_at, "ends_at": draw_at}))
        .await;
    assert_eq!(
        count(
            &all(stack.crowd("entrant", 5).iter().map(Buyer::buy)).await,
            202
        ),
        5
    );
    stack.run_draw().await;
    let ranked: Vec<_> = stack
        .ranking()
        .iter()
        .map(|name| stack.buyer(name))
        .collect();
    let won = ranked[0].order().await;
    stack.pay(&won, "payment").await.expect(200);
    ranked[2].reaches("lost").await;
    stack
        .admin(
            "POST",
            "/v1/sales/drop/blocked",
            json!({"buyers": [ranked[1].name]}),
        )
        .await
        .expect(200);

    stack.refund(&won).await;
    let promoted = ranked[2].reaches("won").await;
    assert!(promoted["reason"].is_null());
    stack.restock(2).await.expect(200);
    ranked[3].reaches("won").await;
    stack.cli(&["sale", "verify-draw", SALE]).ok();
    stack.assert_clean(SALE).await;

    stack
        .edit(json!({"standby_until": draw_at}))
        .await
        .expect(200);
    stack.refund(&text(&promoted["order"]["id"])).await;
    sleep_ms(600).await;
    assert_eq!(
        json!([ranked[1].status().await, ranked[4].status().await]),
        json!(["lost", "lost"])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn ahead_counts_down_and_the_public_sale_bounds_it() {
    let stack = Stack::selling(1, json!({"tolerance": 9, "pay_within_seconds": 600})).await;
    let order = stack.buyer("ann").win().await;
    let line = stack.crowd("waiting", 4);
    let mut results = Vec::new();
    for buyer in &line {
        results.push(buyer.gets("standby").await);
    }
    assert_eq!(column(&json!(results), "ahead"), json!([0, 1, 2, 3]));
    assert_eq!(line[2].buy().await.expect(200)["ahead"], 2);

    stack.order("cancel", &order, Value::Null).await.expect(200);
    assert_eq!(
        all(line.iter().map(ahead)).await,
        [Value::Null, json!(0), json!(1), json!(2)]
    );
    line[2].withdraw(&results[2]).await.expect(200);
    line[1].withdraw(&results[1]).await.expect(200);
    assert_eq!(ahead(&line[3]).await, 0);
    wait_until!(first_item(&stack).await["first_in_line"] == results[3]["place"]);
    stack.redis(&["FLUSHALL"]);
    wait_until!(line[3].result().await.body["ahead"] == 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_draws_entrants_stand_in_line_by_rank_and_latecomers_behind_them() {
    let stack = Stack::start_stores().run(1, 1).await;
    stack
        .create(
            100,
            json!({"draw_at": get_deferred_draw_time(), "tolerance": 60, "pay_within_seconds": 600}),
        )
        .await;
    assert_eq!(
        count(
            &all(stack.crowd("entrant", 5000).iter().map(Buyer::buy)).await,
            202
        ),
        5000
    );
    stack.run_draw().await;
    let ranking = stack.ranking();
    for rank in [100, 101, 1023, 1024, 4999] {
        assert_eq!(
            stack.buyer(&ranking[rank]).reaches("standby").await["ahead"],
            rank - 100
        );
    }
    assert_eq!(stack.buyer("late").gets("standby").await["ahead"], 4900);
    stack.assert_clean(SALE).await;
}
