//! Showing and erasing a buyer, the retention period, and pruning.

use crate::support::*;

const ANN: &str = "Ann.Lee@gmail.com";
const REFERENCE: &str = "payment-of-hers";

/// Every key and value in Redis, and every row in Postgres, in lower case.
fn all_that_is_stored(stack: &Stack) -> String {
    let script = "local readers = {hash = {'HGETALL'}, set = {'SMEMBERS'}, string = {'GET'}, \
          stream = {'XRANGE', '-', '+'}, zset = {'ZRANGE', 0, -1}} \
        local all = {} \
        for _, key in ipairs(redis.call('KEYS', '*')) do \
          local reader = readers[redis.call('TYPE', key).ok] \
          all[#all + 1] = {key, redis.call(reader[1], key, unpack(reader, 2))} \
        end return all";
    let gate = stack.redis(&["EVAL", script, "0"]);
    assert!(gate.contains(":heads"), "{gate}");
    let set_aside = stack.sql("SELECT encode(content, 'escape') FROM flashsale.set_aside");
    (gate + &set_aside + &std::fs::read_to_string(stack.back_up()).unwrap()).to_lowercase()
}

fn names_ann(stored: &str) -> Vec<&str> {
    let traces = ["ann.lee", "annlee", REFERENCE];
    stored
        .lines()
        .filter(|line| traces.iter().any(|trace| line.contains(trace)))
        .collect()
}

async fn erase(stack: &Stack, buyer: &str) -> Reply {
    stack
        .admin("POST", "/v1/buyers/erase", json!({"buyer": buyer}))
        .await
}

#[tokio::test(flavor = "multi_thread")]
async fn an_erased_buyer_is_in_neither_store_while_totals_audit_and_proof_stand() {
    let (stack, _endpoint) = crate::webhooks::with_endpoint(204).await;
    stack.create(5, json!({"max_per_buyer": 2})).await;
    stack
        .create(
            1,
            json!({"id": "raffle", "draw_at": get_deferred_draw_time()}),
        )
        .await;
    let (ann, bob) = (stack.buyer(ANN), stack.buyer("bob"));
    for entrant in [&ann, &bob] {
        entrant.in_sale("raffle").gets("entered").await;
    }
    stack.close_entries("raffle").await;
    let order = ann.win().await;
    stack.pay(&order, REFERENCE).await.expect(200);
    ann.claim(2, "a", 1).await.expect(202);
    let bobs_order = bob.win().await;
    let listed = json!({"buyers": ["annlee+news@gmail.com", "bob"]});
    stack
        .admin("POST", "/v1/sales/drop/groups/vip", listed)
        .await
        .expect(200);
    stack.sql(&format!(
        "INSERT INTO flashsale.set_aside VALUES (0, '1-1', now(), 'malformed', 'claims {ANN}\n')"
    ));
    let proof = async || {
        stack
            .admin("GET", "/v1/sales/raffle/proof", Value::Null)
            .await
    };
    wait_until!(proof().await.status == 200);

    let export = stack
        .cli(&["buyer", "show", &format!(" {order} "), "--json"])
        .json();
    assert_eq!(column(&export["sales"], "sale"), json!(["raffle", SALE]));
    assert_eq!(
        pick(&export["sales"][1]["orders"][0], ["buyer", "reference"]),
        json!([ANN, REFERENCE])
    );
    assert!(!export.to_string().contains("bob"), "{export}");
    assert!(
        erase(&stack, ANN)
            .await
            .refused(409, "buyer_in_use")
            .contains("has not ended")
    );
    assert!(!names_ann(&all_that_is_stored(&stack)).is_empty());

    for id in [SALE, "raffle"] {
        let path = format!("/v1/sales/{id}");
        stack
            .admin("PATCH", &path, json!({"ends_at": in_ms(0)}))
            .await
            .expect(200);
    }
    let (report, proven) = (
        stack.read("/v1/sales/drop/report").await,
        proof().await.text,
    );
    assert_eq!(
        erase(&stack, &order).await.expect(200),
        json!({"sales": 2, "claims": 3})
    );
    assert_eq!(erase(&stack, ANN).await.expect(200)["claims"], 0);

    assert_eq!(names_ann(&all_that_is_stored(&stack)), [""; 0]);
    assert_eq!(
        names_ann(&stack.read("/v1/events").await.to_string().to_lowercase()),
        [""; 0]
    );
    assert_eq!(
        stack.sql("SELECT count(address) FROM flashsale.claims"),
        "2"
    );
    let totals = |report: &Value| pick(&report["totals"], ["came", "paid", "revenue"]);
    assert_eq!(
        totals(&stack.read("/v1/sales/drop/report").await),
        totals(&report)
    );
    assert_eq!(proof().await.text, proven);
    stack
        .cli(&["verify-draw", &stack.file("proof.json", proven)])
        .ok();
    stack.cli(&["sale", "verify-draw", "raffle"]).ok();
    for id in [SALE, "raffle"] {
        stack.assert_clean(id).await;
    }
    assert_eq!(bob.order().await, bobs_order);
    ann.reaches("none").await;
    assert!(
        stack
            .cli(&["buyer", "show", ANN])
            .ok()
            .contains("Nothing is held")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn erasing_a_buyer_in_a_running_sale_costs_no_other_their_claim_or_a_unit() {
    let stack = Stack::selling(300, json!({})).await;
    let ann = stack.buyer(ANN);
    stack.refund(&ann.win().await).await;
    let crowd = stack.crowd("fan", 200);
    let (erased, _) = tokio::join!(erase(&stack, ANN), all(crowd.iter().map(Buyer::win)));
    erased.expect(200);
    assert_eq!(stack.units("reserved").await, 200);
    stack.sell_out(300).await;
    assert_eq!(names_ann(&all_that_is_stored(&stack)), [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_retention_period_erases_the_buyers_of_old_sales_and_of_no_others() {
    let mut stack = Stack::selling(5, json!({})).await;
    stack.create(5, json!({"id": "recent"})).await;
    stack
        .pay(&stack.buyer(ANN).win().await, REFERENCE)
        .await
        .expect(200);
    stack
        .admin("POST", "/v1/sales/drop/blocked", json!({"buyers": [ANN]}))
        .await
        .expect(200);
    stack.buyer("bob").in_sale("recent").win().await;
    stack
        .edit(json!({"starts_at": "2020-01-01T00:00:00Z", "ends_at": "2020-01-02T00:00:00Z"}))
        .await
        .expect(200);
    stack.sql("UPDATE flashsale.sales SET retires_at = now() WHERE id = 'drop'");
    wait_until!(stack.redis(&["KEYS", "*:drop"]).is_empty());

    stack.workers[0]
        .settings
        .insert("RETENTION_DAYS", "30".into());
    stack.workers[0].restart().await;
    wait_until!(stack.read("/v1/sales/drop/history").await["history"][0]["actor"] == "retention");
    assert_eq!(names_ann(&all_that_is_stored(&stack)), [""; 0]);
    assert_eq!(
        stack.read("/v1/sales/drop/report").await["totals"]["revenue"],
        "19.90"
    );
    assert_eq!(stack.read("/v1/sales/drop/audit").await["ok"], true);
    assert_eq!(
        stack.read("/v1/sales/recent/orders").await["orders"][0]["buyer"],
        "bob"
    );

    stack
        .admin("POST", "/v1/sales/drop/blocked", json!({"buyers": [ANN]}))
        .await
        .expect(200);
    stack.workers[0].restart().await;
    wait_until!(names_ann(&all_that_is_stored(&stack)).is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn old_versions_and_finished_deliveries_are_pruned_and_an_old_gate_still_catches_up() {
    let (mut stack, _endpoint) = crate::webhooks::with_endpoint(204).await;
    stack.create(5, json!({})).await;
    for name in ["ann", "bob"] {
        stack.buyer(name).win().await;
    }
    wait_until!(
        stack.sql("SELECT count(*) FROM flashsale.deliveries WHERE state = 'delivered'") == "2"
    );
    stack.workers[0].kill();
    // As if 5,000 commits had not reached Redis.
    stack.sql(
        "INSERT INTO flashsale.versions SELECT key, version + step, CASE WHEN step = 5000 THEN tag ELSE step END \
         FROM flashsale.sales, generate_series(1, 5000) step; \
         UPDATE flashsale.sales SET version = version + 5000; \
         UPDATE flashsale.deliveries SET queued_at = now() - interval '8 days'; \
         UPDATE flashsale.deliveries SET state = 'failed' WHERE event = (SELECT min(event) FROM flashsale.deliveries)",
    );
    let (heads, old_head) = (
        stack.key("heads"),
        stack.redis(&["HGET", &stack.key("heads"), SALE]),
    );
    stack.workers[0].restart().await;
    wait_until!(stack.sql("SELECT count(*) <= 1001 FROM flashsale.versions") == "t");
    wait_until!(stack.sql("SELECT string_agg(state, ',') FROM flashsale.deliveries") == "failed");

    // A replica that far behind takes over.
    stack.redis(&["HSET", &heads, SALE, &old_head]);
    stack.buyer("cy").win().await;
    assert_eq!(
        stack.read("/v1/sales/drop").await["paused_reason"],
        Value::Null
    );
    stack.sell_out(5).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_erased_buyers_expired_order_cannot_be_paid_and_an_alias_is_checked_first() {
    let stack = Stack::selling(5, json!({"pay_within_seconds": 1})).await;
    let ann = stack.buyer(ANN);
    let order = ann.win().await;
    ann.reaches("expired").await;
    stack.create(5, json!({"id": "other"})).await;
    let alias = "annlee+x@gmail.com";
    let aliases_order = stack.buyer(alias).in_sale("other").win().await;
    stack
        .admin(
            "POST",
            "/v1/sales/drop/groups/vip",
            json!({"buyers": [alias]}),
        )
        .await
        .expect(200);
    erase(&stack, ANN).await.refused(409, "buyer_in_use");

    stack.refund(&aliases_order).await;
    erase(&stack, ANN).await.expect(200);
    stack
        .pay(&order, REFERENCE)
        .await
        .refused(409, "order_expired");
    assert_eq!(names_ann(&all_that_is_stored(&stack)), [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn erasing_touches_no_other_row_unless_redis_has_missed_it() {
    let mut stack = Stack::selling(5, json!({})).await;
    stack.refund(&stack.buyer(ANN).win().await).await;
    stack
        .admin("POST", "/v1/sales/drop/blocked", json!({"buyers": [ANN]}))
        .await
        .expect(200);
    // The group is then no longer counted, but still has one spelling.
    for (method, member) in [
        ("POST", "annlee+x@gmail.com"),
        ("DELETE", "annlee@gmail.com"),
    ] {
        stack
            .admin(
                method,
                "/v1/sales/drop/groups/vip",
                json!({"buyers": [member]}),
            )
            .await
            .expect(200);
    }
    let (snapshot, blocked) = (
        crate::chaos::snapshot_redis(&stack),
        stack.key("blocked:drop"),
    );
    // A rebuild would drop it.
    stack.redis(&["SADD", &blocked, "marker"]);
    erase(&stack, ANN).await.expect(200);
    assert_eq!(stack.redis(&["SPOP", &blocked, "9"]), "marker");
    assert_eq!(names_ann(&all_that_is_stored(&stack)), [""; 0]);
    stack.assert_clean(SALE).await;

    crate::chaos::roll_redis_back(&mut stack, snapshot);
    wait_until!(names_ann(&all_that_is_stored(&stack)).is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_winner_who_was_erased_and_came_back_is_erased_again_and_stays_so() {
    let stack = Stack::selling(5, json!({"draw_at": get_deferred_draw_time()})).await;
    let ann = stack.buyer(ANN);
    ann.gets("entered").await;
    stack.run_draw().await;
    for is_back in [false, true] {
        if is_back {
            stack
                .edit(json!({"ends_at": in_ms(600_000)}))
                .await
                .expect(200);
            wait_until!(ann.buy().await.status == 202);
        }
        let order = ann.order().await;
        stack.pay(&order, REFERENCE).await.expect(200);
        stack.edit(json!({"ends_at": in_ms(0)})).await.expect(200);
        wait_until!(stack.sql("SELECT proof_parts FROM flashsale.sales") == "1");
        erase(&stack, ANN).await.expect(200);
        stack.pay(&order, REFERENCE).await.expect(200);
        assert_eq!(names_ann(&all_that_is_stored(&stack)), [""; 0]);
    }
    assert_eq!(stack.units("paid").await, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_unit_that_comes_back_passes_over_an_erased_runner_up() {
    let stack = Stack::start().await;
    let draw_at = get_deferred_draw_time();
    stack
        .create(1, json!({"draw_at": draw_at, "ends_at": draw_at}))
        .await;
    all(stack.crowd("entrant", 3).iter().map(Buyer::buy)).await;
    stack.run_draw().await;
    wait_until!(stack.sql("SELECT proof_parts FROM flashsale.sales") == "1");
    let ranking = stack.ranking();
    let order = stack.buyer(&ranking[0]).order().await;
    stack.sql("UPDATE flashsale.sales SET retires_at = now()");
    wait_until!(stack.redis(&["KEYS", "*:drop"]).is_empty());
    erase(&stack, &ranking[1]).await.expect(200);

    // A later end brings the sale back.
    stack.edit(json!({"ends_at": in_ms(0)})).await.expect(200);
    stack.refund(&order).await;
    stack.buyer(&ranking[2]).reaches("won").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn erasing_waits_until_the_shop_has_heard_which_payment_to_refund() {
    let (stack, endpoint) = crate::webhooks::with_endpoint(500).await;
    stack.create(5, json!({})).await;
    let order = stack.buyer(ANN).win().await;
    stack.pay(&order, REFERENCE).await.expect(200);
    stack.refund(&order).await;
    let is_failing = "SELECT count(*) FROM flashsale.deliveries WHERE last_error IS NOT NULL";
    erase(&stack, ANN).await.refused(409, "buyer_in_use");
    wait_until!(stack.sql(is_failing) == "3");
    erase(&stack, ANN).await.refused(409, "buyer_in_use");

    endpoint
        .status
        .store(204, std::sync::atomic::Ordering::SeqCst);
    stack.admin("POST", "/v1/events/replay", Value::Null).await;
    wait_until!(erase(&stack, ANN).await.status == 200);
    assert_eq!(endpoint.delivered().len(), 3);
}
