//! Crashes, lost data, and stores that are away.

use flashsale::sale::Lane;

use crate::support::*;

pub async fn with_winners(stock: u32, winners: usize) -> (Stack, Vec<Buyer>, Vec<String>) {
    let stack = Stack::selling(stock, json!({})).await;
    let crowd = stack.crowd("winner", winners);
    assert_eq!(
        count(&all(crowd.iter().map(Buyer::buy)).await, 202),
        winners
    );
    let orders = all(crowd.iter().map(Buyer::order)).await;
    (stack, crowd, orders)
}

#[tokio::test(flavor = "multi_thread")]
async fn restarting_anything_mid_sale_never_raises_stock_or_loses_a_claim() {
    let (mut stack, ..) = with_winners(100, 30).await;
    stack.workers[0].kill();
    let queued = stack.crowd("queued", 30);
    assert_eq!(count(&all(queued.iter().map(Buyer::buy)).await, 202), 30);
    stack.redis.process.end_with(Signal::SIGKILL);
    stack.redis.restart().unwrap();
    stack.workers[0].restart().await;
    for edge in &mut stack.edges {
        edge.restart().await;
    }
    assert_eq!(
        count(
            &all(stack.crowd("rest", 100).iter().map(Buyer::buy)).await,
            202
        ),
        40
    );
    all(queued
        .iter()
        .map(async |buyer| buyer.on(stack.edge()).order().await))
    .await;
    stack.sell_out(100).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_flush_every_order_stands_and_the_rest_sells_exactly() {
    let (mut stack, winners, orders) = with_winners(5100, 5000).await;
    stack.workers[0].process.signal(Signal::SIGSTOP);
    stack.redis(&["FLUSHALL"]);
    stack.redis(&["SCRIPT", "FLUSH"]);
    winners[0].result().await.refused(503, "unavailable");
    stack.buyer("new").buy().await.refused(503, "unavailable");
    wait_until!(stack.edge().get("/v1/sales/drop").await.status == 503);
    stack
        .edge()
        .get("/v1/sales/unknown")
        .await
        .refused(503, "unavailable");
    stack.workers[0].process.signal(Signal::SIGCONT);

    // A second flush, while the first is being repaired page by page.
    wait_until!(stack.redis(&["DBSIZE"]) != "0");
    stack.redis(&["FLUSHALL"]);
    assert_eq!(all(winners.iter().map(Buyer::order)).await, orders);
    stack.sell_out(5100).await;
    assert_eq!(count(&all(winners.iter().map(Buyer::buy)).await, 200), 5000);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edge_notices_that_redis_forgot_the_claims_that_sold_an_item_out() {
    let mut stack = Stack::selling(2, json!({})).await;
    stack.workers[0].kill();
    let snapshot = crate::chaos::snapshot_redis(&stack);
    all(stack.crowd("forgotten", 2).iter().map(Buyer::buy)).await;
    stack.everywhere("sold_out").await;
    crate::chaos::roll_redis_back(&mut stack, snapshot);
    stack.everywhere("open").await;
    assert_eq!(stack.buyer("forgotten-0").status().await, "none");
    stack.workers[0].restart().await;
    stack.sell_out(2).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_winner_whom_redis_forgot_cannot_win_again() {
    let mut stack = Stack::selling(2, json!({})).await;
    let (snapshot, ann) = (crate::chaos::snapshot_redis(&stack), stack.buyer("ann"));
    let order = ann.win().await;
    stack.workers[0].kill();
    crate::chaos::roll_redis_back(&mut stack, snapshot);
    wait_until!(ann.buy().await.status == 202);
    stack.workers[0].restart().await;
    assert_eq!(ann.order().await, order);
    stack.sell_out(2).await;
    assert_eq!(stack.rows("claims").await[1]["reason"], "duplicate");
}

#[tokio::test(flavor = "multi_thread")]
async fn while_postgres_is_away_for_a_minute_claims_queue_up_to_the_bound() {
    let mut stack = Stack::start_stores()
        .set("MAX_BACKLOG", 200)
        .run(1, 1)
        .await
        .open(1000, json!({}))
        .await;
    stack.postgres.process.end_with(Signal::SIGQUIT);
    let crowd = stack.crowd("buyer", 300);
    let replies = all(crowd.iter().map(Buyer::buy)).await;
    assert_eq!((count(&replies, 202), count(&replies, 503)), (200, 100));
    sleep_ms(60_000).await;
    assert_eq!(stack.workers[0].site.get("/readyz").await.status, 503);
    stack
        .admin("GET", "/v1/sales", Value::Null)
        .await
        .refused(503, "unavailable");
    assert!(
        stack.workers[0].log().lines().count() < 60,
        "{}",
        stack.workers[0].log()
    );

    stack.postgres.restart().unwrap();
    for (buyer, reply) in crowd.iter().zip(replies) {
        buyer
            .reaches(if reply.status == 202 { "won" } else { "none" })
            .await;
    }
    stack.buyer("later").win().await;
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_frozen_worker_does_not_keep_its_lane() {
    let mut stack = Stack::selling(10, json!({})).await;
    // The delay lets the test freeze the worker inside its transaction, as it starts to copy rows.
    stack.sql(
        "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(1); RETURN NULL; END'; \
         CREATE TRIGGER dawdle BEFORE INSERT ON flashsale.claims EXECUTE FUNCTION dawdle()",
    );
    let ann = stack.buyer("ann");
    ann.buy().await.expect(202);
    wait_until!(
        stack.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == "1"
    );
    stack.workers[0].process.signal(Signal::SIGSTOP);
    stack
        .workers
        .push(Daemon::start(WORKER, &stack.settings, stack.dir.path()));
    let order = ann.order().await;
    stack.workers[0].process.signal(Signal::SIGCONT);
    stack.sql("DROP TRIGGER dawdle ON flashsale.claims");
    stack.sell_out(10).await;
    assert_eq!(ann.order().await, order);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_malformed_entry_is_set_aside_and_its_units_return() {
    let mut stack = Stack::selling(3, json!({})).await;
    stack.workers[0].kill();
    let (ann, bo) = (stack.buyer("ann"), stack.buyer("bo"));
    ann.buy().await.expect(202);
    let stream = stack.key("stream");
    stack.redis(&["XTRIM", &stream, "MAXLEN", "0"]);
    stack.redis(&[
        "XADD", &stream, "*", "batch", "x", "count", "many", "claims", "ann\n??",
    ]);
    stack.redis(&[
        "EVAL",
        "return redis.call('XADD', KEYS[1], '*', '\\255', '\\0')",
        "1",
        &stream,
    ]);
    bo.buy().await.expect(202);
    stack.workers[0].restart().await;
    bo.reaches("won").await;
    ann.reaches("none").await;
    assert_eq!(
        stack.sql("SELECT count(*), min(lane), min(reason) FROM flashsale.set_aside"),
        format!("2|{}|the entry is malformed", Lane::of(SALE).index())
    );
    stack.sell_out(3).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_redis_that_starts_to_evict_gives_no_wrong_answer_and_is_healed() {
    let (mut stack, winners, orders) = with_winners(30, 20).await;
    stack.redis(&[
        "CONFIG",
        "SET",
        "maxmemory-policy",
        "allkeys-random",
        "maxmemory",
        "1gb",
    ]);
    wait_until!(winners[0].result().await.status == 503 && winners[1].result().await.status == 503);
    // Only some keys go: the case that no version number gives away.
    stack.redis(&["DEL", &stack.key("rows:drop")]);
    stack.redis(&["SET", "victim", "1", "EX", "100"]);
    stack.redis(&[
        "CONFIG",
        "SET",
        "maxmemory-policy",
        "volatile-random",
        "maxmemory",
        "1",
    ]);
    wait_until!(stack.redis(&["EXISTS", "victim"]) == "0");
    stack.redis(&[
        "CONFIG",
        "SET",
        "maxmemory",
        "0",
        "maxmemory-policy",
        "noeviction",
    ]);
    wait_until!({
        let reply = winners[0].result().await;
        assert_ne!(reply.body["status"], "none");
        reply.status == 200
    });
    assert_eq!(all(winners.iter().map(Buyer::order)).await, orders);
    stack.sell_out(30).await;

    // That eviction is dealt with, also for a worker that did not see it.
    let rebuilds = |stack: &Stack| {
        stack.redis(&[
            "XLEN",
            &stack.key("state:drop").replace("state:drop", "changes"),
        ])
    };
    sleep_ms(1500).await;
    let before = rebuilds(&stack);
    stack.workers[0].restart().await;
    sleep_ms(2500).await;
    assert_eq!(rebuilds(&stack), before);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_finished_sale_leaves_the_gate_after_seven_days_and_stays_in_the_ledger() {
    let (stack, _, orders) = with_winners(3, 2).await;
    let days_ago = |days: i64| in_ms(-days * 86_400_000);
    stack
        .edit(json!({"starts_at": days_ago(9), "ends_at": days_ago(6)}))
        .await
        .expect(200);
    stack.everywhere("ended").await;
    stack
        .edit(json!({"ends_at": days_ago(8)}))
        .await
        .expect(200);
    wait_until!(stack.edge().get("/v1/sales/drop").await.status == 404);
    stack.pay(&orders[0], "payment").await.expect(200);
    assert_eq!(stack.redis(&["KEYS", "*:drop"]), "");
    assert_eq!(stack.read("/v1/sales/drop/audit").await["ok"], true);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sale_or_an_entry_from_a_later_version_costs_the_lane_nothing() {
    let stack = Stack::selling(5, json!({})).await;
    let neighbour = (0..)
        .map(|n| format!("sale-{n}"))
        .find(|id| Lane::of(id) == Lane::of(SALE));
    let neighbour = neighbour.unwrap();
    stack.create(5, json!({"id": neighbour})).await;
    let rewrite_listing = |sale: &str, field: &str, value: Value| {
        let key = stack.key(&format!("state:{sale}"));
        let mut listing: Value =
            serde_json::from_str(&stack.redis(&["HGET", &key, "listing"])).unwrap();
        listing["sale"][field] = value;
        stack.redis(&["HSET", &key, "listing", &listing.to_string()]);
    };
    rewrite_listing(SALE, "brand", json!({"name": "Acme"}));
    rewrite_listing(&neighbour, "captcha", json!("riddle"));
    stack.sql("UPDATE flashsale.sales SET definition = definition || '{\"brand\": {}}'");
    let stream = stack.key("state:drop").replace("state:drop", "stream");
    stack.redis(&[
        "XADD", &stream, "*", "batch", "1", "count", "0", "kind", "gift", "sale", SALE,
    ]);

    let stack = stack.run(1, 0).await;
    let edge = &stack.edges[2].site;
    edge.get(&format!("/v1/sales/{neighbour}"))
        .await
        .refused(503, "unavailable");
    stack.buyer("ann").on(edge).win().await;
    assert!(
        stack
            .sql("SELECT reason FROM flashsale.set_aside")
            .contains("does not know")
    );
}
