//! A ledger that is restored from a backup, and `sale recover`.

use std::collections::HashMap;
use std::path::Path;

use crate::recovery::with_winners;
use crate::support::*;

async fn restore(stack: &mut Stack, backup: &Path) {
    stack.workers[0].kill();
    stack.restore(backup);
    stack.workers[0].restart().await;
}

async fn is_halted(stack: &Stack, sale: &str) -> bool {
    let standing = stack
        .admin("GET", &format!("/v1/sales/{sale}"), Value::Null)
        .await
        .body;
    standing["paused_reason"]
        .as_str()
        .is_some_and(|reason| reason.contains("sale recover"))
}

fn recover_and_resume(stack: &Stack, sale: &str) -> String {
    let shown = stack.cli(&["sale", "recover", sale]).ok();
    stack.cli(&["sale", "resume", sale]).ok();
    shown
}

/// What a recovery can give back of each order.
async fn orders(stack: &Stack) -> Vec<Value> {
    let facts = [
        "id",
        "buyer",
        "sku",
        "quantity",
        "unit_price",
        "state",
        "version",
        "reference",
    ];
    stack
        .rows("orders")
        .await
        .iter()
        .map(|order| json!(facts.map(|fact| &order[fact])))
        .collect()
}

async fn events_after(stack: &Stack, cursor: &str) -> (Vec<Value>, String) {
    let page = stack
        .read(&format!("/v1/events?limit=1000&after={cursor}"))
        .await;
    (list(&page["events"]), text(&page["cursor"]))
}

#[tokio::test(flavor = "multi_thread")]
async fn all_that_happened_since_the_backup_is_shown_and_written_back() {
    let mut stack = Stack::selling(4, json!({"tolerance": 3, "pay_within_seconds": 600})).await;
    stack.create(5, json!({"id": "untouched"})).await;
    let [payer, quitter, returner, bot] =
        ["payer", "quitter", "returner", "bot"].map(|name| stack.buyer(name));
    let [paid, quit, first_try, _] = [
        payer.win().await,
        quitter.win().await,
        returner.win().await,
        bot.win().await,
    ];
    let next = stack.buyer("next");
    next.buy().await.expect(202);
    next.reaches("standby").await;
    stack
        .admin(
            "POST",
            "/v1/sales/drop/blocked",
            json!({"buyers": ["pardoned"]}),
        )
        .await
        .expect(200);
    let backup = stack.back_up();

    stack.pay(&paid, "payment 1").await.expect(200);
    stack.order("cancel", &quit, Value::Null).await.expect(200);
    stack
        .pay(&next.order().await, "payment 2")
        .await
        .expect(200);
    stack
        .order("cancel", &first_try, Value::Null)
        .await
        .expect(200);
    stack
        .edit(json!({"items": [{"sku": "a", "price": "25.00", "stock": 6}]}))
        .await
        .expect(200);
    returner.win().await;
    stack
        .admin("POST", "/v1/sales/drop/blocked", json!({"buyers": ["bot"]}))
        .await
        .expect(200);
    stack
        .admin(
            "DELETE",
            "/v1/sales/drop/blocked",
            json!({"buyers": ["pardoned"]}),
        )
        .await
        .expect(200);
    let forgotten = stack.buyer("forgotten").win().await;
    let mut expected = orders(&stack).await;
    stack.workers[0].kill();
    let pending = stack.buyer("pending");
    pending.buy().await.expect(202);
    restore(&mut stack, &backup).await;

    stack.everywhere("paused").await;
    assert!(is_halted(&stack, SALE).await && stack.workers[0].log().contains("paused the sale"));
    stack.cli(&["audit", SALE]).fails_with("restore");
    stack.cli(&["doctor"]).fails_with("1 sales are halted");
    assert_eq!(
        stack.cli(&["sale", "list"]).ok().matches("halted").count(),
        1
    );
    stack
        .cli(&["sale", "resume", SALE])
        .fails_with("sale recover");
    stack
        .pay(&forgotten, "payment 3")
        .await
        .refused(503, "unavailable");
    stack
        .admin("GET", &format!("/v1/orders/{forgotten}"), Value::Null)
        .await
        .refused(503, "unavailable");
    stack.buyer("other").in_sale("untouched").win().await;
    assert_eq!(
        (next.status().await, pending.status().await),
        (json!("won"), json!("queued"))
    );

    // The evidence outlasts a look at it, and a second restore.
    assert!(
        stack
            .cli(&["sale", "recover", SALE, "--dry-run"])
            .ok()
            .contains(&forgotten)
    );
    restore(&mut stack, &backup).await;
    let shown = recover_and_resume(&stack, SALE);
    assert!(
        shown.contains("2 cancelled, 2 paid, 2 reserved") && shown.contains("25.00"),
        "{shown}"
    );

    // How a claim ended that its buyer has replaced is not on record.
    expected[2][5] = "expired".into();
    pending.reaches("won").await;
    assert_eq!(orders(&stack).await[..expected.len()], expected);
    stack.pay(&paid, "payment 1").await.expect(200);
    stack
        .pay(&paid, "another")
        .await
        .refused(409, "already_paid");
    stack.pay(&forgotten, "payment 3").await.expect(200);
    bot.buy().await.refused(403, "not_eligible");
    stack.buyer("pardoned").win().await;
    assert!(
        stack
            .cli(&["sale", "recover", SALE])
            .ok()
            .contains("knows nothing")
    );
    assert_eq!(stack.units("free").await, 0);
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn paid_units_do_not_sell_again_when_postgres_comes_back_empty_and_is_then_restored() {
    let mut stack = Stack::selling(5000, json!({})).await;
    let backup = stack.back_up();
    all(stack.crowd("buyer", 5000).iter().map(Buyer::buy)).await;
    stack.settled().await;
    let sold: Vec<_> = stack
        .rows("orders")
        .await
        .iter()
        .map(|order| text(&order["id"]))
        .collect();
    all(sold[..100].iter().map(|order| stack.pay(order, "payment"))).await;
    let expected = orders(&stack).await;

    stack.sql("DROP SCHEMA flashsale CASCADE");
    stack.workers[0].objects("has no ledger").await;
    // Statement by statement, so that the worker meets it half done.
    let restore_section = |section: &str| {
        let dump = std::fs::read_to_string(&backup).unwrap();
        let first_constraint = dump.find("ADD CONSTRAINT").unwrap();
        let (tables, rest) = dump.split_at(dump[..first_constraint].rfind("ALTER TABLE").unwrap());
        let sql = if section == "tables" { tables } else { rest };
        let sql: Vec<_> = sql
            .lines()
            .filter(|line| !line.contains("restrict "))
            .collect();
        let file = stack.file("section.sql", sql.join("\n"));
        run(stack
            .postgres_tool("psql")
            .args(["-qX", "-v", "ON_ERROR_STOP=1", "-f", &file]));
    };
    restore_section("tables");
    stack.workers[0].objects("incomplete").await;
    restore_section("constraints");
    stack.workers[0].ready().await;

    assert!(is_halted(&stack, SALE).await);
    stack.everywhere("paused").await;
    stack.buyer("latecomer").buy().await.refused(409, "paused");
    recover_and_resume(&stack, SALE);
    assert_eq!(orders(&stack).await, expected);
    stack.sell_out(5000).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_expires_while_a_restored_ledger_waits_for_redis() {
    let mut stack = Stack::selling(20, json!({"tolerance": 2, "pay_within_seconds": 5})).await;
    let won = all(stack.crowd("winner", 20).iter().map(Buyer::win)).await;
    all(stack.crowd("standby", 20).iter().map(Buyer::buy)).await;
    stack.settled().await;
    let backup = stack.back_up();
    assert_eq!(
        count(
            &all(won.iter().map(|order| stack.pay(order, "payment"))).await,
            200
        ),
        20
    );

    stack.workers[0].kill();
    stack.redis.process.stop();
    stack.restore(&backup);
    // As if the backup were from a ledger whose deadlines were running at that very moment.
    stack.sql(
        "UPDATE flashsale.ledger SET served_at = array_fill(now() + interval '1 hour', '{16}')",
    );
    sleep_ms(5000).await;
    stack.workers[0].respawn();
    sleep_ms(4000).await;
    stack
        .order("cancel", &won[0], Value::Null)
        .await
        .refused(503, "unavailable");
    stack.redis.restart().unwrap();
    wait_until!(is_halted(&stack, SALE).await);
    assert_eq!(stack.rows("orders").await.len(), 20);
    recover_and_resume(&stack, SALE);
    assert_eq!(stack.units("paid").await, 20);
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sale_that_was_created_deleted_replaced_or_reopened_since_the_backup_is_halted() {
    let mut stack = Stack::start().await;
    let long_ago = json!({"id": "retired", "starts_at": "2020-01-01T00:00:00Z", "ends_at": "2020-01-02T00:00:00Z"});
    stack
        .admin("POST", "/v1/sales", sale(5, long_ago))
        .await
        .expect(201);
    for id in ["deleted", "replaced"] {
        stack.create(5, json!({"id": id})).await;
    }
    let backup = stack.back_up();

    for id in ["deleted", "replaced"] {
        stack.cli(&["sale", "pause", id]).ok();
        stack.cli(&["sale", "delete", id]).ok();
    }
    let dearer = json!([{"sku": "new", "name": "New", "price": "99.00", "stock": 2}]);
    stack
        .create(0, json!({"id": "replaced", "items": dearer}))
        .await;
    stack.create(2, json!({"id": "created"})).await;
    stack
        .cli(&[
            "sale",
            "edit",
            "retired",
            "--set",
            &format!("ends_at={}", in_ms(600_000)),
        ])
        .ok();
    let mut sold = HashMap::new();
    for id in ["replaced", "created", "retired"] {
        sold.insert(id, stack.buyer("ann").in_sale(id).win().await);
    }
    restore(&mut stack, &backup).await;

    assert!(is_halted(&stack, "deleted").await);
    stack
        .edge()
        .get("/v1/sales/deleted")
        .await
        .refused(404, "not_found");
    assert!(
        stack
            .cli(&["sale", "recover", "deleted"])
            .ok()
            .contains("deletes it again")
    );
    stack
        .cli(&["sale", "show", "deleted"])
        .fails_with("no such sale");
    stack.create(1, json!({"id": "deleted"})).await;

    for (id, order) in sold {
        assert!(is_halted(&stack, id).await, "{id}");
        stack
            .buyer("bo")
            .in_sale(id)
            .buy()
            .await
            .refused(409, "paused");
        recover_and_resume(&stack, id);
        let price = if id == "replaced" { "99.00" } else { "19.90" };
        assert_eq!(
            stack.pay(&order, "payment").await.expect(200)["unit_price"],
            price
        );
        let next = stack.buyer("bo").in_sale(id).win().await;
        assert_eq!(
            stack.read(&format!("/v1/orders/{next}")).await["unit_price"],
            price
        );
        stack.assert_clean(id).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_draw_whose_seed_is_public_is_not_opened_again_with_that_seed() {
    let mut stack = Stack::start().await;
    let draw_at = in_ms(8000);
    stack.create(3, json!({"draw_at": draw_at})).await;
    stack
        .create(3, json!({"id": "dropped", "draw_at": draw_at}))
        .await;
    all(stack.crowd("early", 5).iter().map(Buyer::buy)).await;
    let of_dropped = stack.crowd("entrant", 40);
    all(of_dropped
        .iter()
        .map(async |buyer| buyer.in_sale("dropped").buy().await))
    .await;
    stack.settled().await;
    let backup = stack.back_up();
    assert_eq!(
        count(
            &all(stack.crowd("late", 10).iter().map(Buyer::buy)).await,
            202
        ),
        10
    );
    let draw =
        async |stack: &Stack, id: &str| stack.read(&format!("/v1/sales/{id}")).await["draw"].take();
    wait_until!(
        stack.units("reserved").await == 3 && draw(&stack, "dropped").await["seed"].is_string()
    );
    stack.assert_clean("dropped").await;
    wait_until!(draw(&stack, SALE).await["result_digest"].is_string());
    let (winners, published) = (orders(&stack).await, draw(&stack, SALE).await);
    let verified = stack.cli(&["sale", "verify-draw", SALE]).ok();
    let dropped = draw(&stack, "dropped").await;
    restore(&mut stack, &backup).await;

    recover_and_resume(&stack, SALE);
    // The proof is made in the background.
    wait_until!(draw(&stack, SALE).await["result_digest"].is_string());
    assert_eq!(
        (orders(&stack).await, draw(&stack, SALE).await),
        (winners, published)
    );
    assert_eq!(stack.cli(&["sale", "verify-draw", SALE]).ok(), verified);

    stack.cli(&["sale", "recover", "dropped", "--discard"]).ok();
    assert_ne!(
        draw(&stack, "dropped").await["commitment"],
        dropped["commitment"]
    );
    stack.cli(&["sale", "resume", "dropped"]).ok();
    wait_until!(draw(&stack, "dropped").await["state"] == "drawn");
    stack.cli(&["sale", "verify-draw", "dropped"]).ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_restore_no_event_id_order_version_or_cursor_is_used_again() {
    let (mut stack, _, won) = with_winners(5, 2).await;
    let backup = stack.back_up();
    stack.pay(&won[0], "payment").await.expect(200);
    stack.pay(&won[1], "payment").await.expect(200);
    let (before, cursor) = events_after(&stack, "").await;
    restore(&mut stack, &backup).await;
    stack.cli(&["sale", "recover", SALE, "--discard"]).ok();
    assert_eq!(stack.units("paid").await, 0);

    stack
        .order("cancel", &won[0], Value::Null)
        .await
        .expect(200);
    let (after, _) = events_after(&stack, &cursor).await;
    let cancelled = after.last().unwrap();
    assert_eq!(
        json!([cancelled["type"], cancelled["data"]["version"]]),
        json!(["order.cancelled", 3])
    );
    assert!(before.iter().all(|event| event["id"] != cancelled["id"]));
    assert_eq!(events_after(&stack, "").await.0.len(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn restoring_the_right_backup_after_a_wrong_one_ends_the_halt_by_itself() {
    let (mut stack, ..) = with_winners(10, 2).await;
    let wrong = stack.back_up();
    stack.buyer("ann").win().await;
    let right = stack.back_up();
    stack.workers[0].kill();
    let pending = stack.buyer("pending");
    pending.buy().await.expect(202);
    restore(&mut stack, &wrong).await;
    stack.everywhere("paused").await;
    stack.settled().await;
    restore(&mut stack, &right).await;
    pending.reaches("won").await;
    stack.sell_out(10).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_alert_fires_in_a_prometheus_that_first_scrapes_after_the_halt() {
    let (mut stack, ..) = with_winners(10, 1).await;
    let backup = stack.back_up();
    stack.buyer("ann").win().await;
    restore(&mut stack, &backup).await;

    let prometheus = Prometheus::scraping(&stack);
    let alerts = async || prometheus.site.get("/api/v1/alerts").await.text;
    wait_until!(alerts().await.contains("FlashsaleLedgerLostCommits"));
    recover_and_resume(&stack, SALE);
    wait_until!(!alerts().await.contains("FlashsaleLedgerLostCommits"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_late_payment_that_was_refused_after_the_backup_stays_refused() {
    let mut stack = Stack::selling(1, json!({"pay_within_seconds": 1})).await;
    let late = stack.buyer("late");
    let refunded = late.win().await;
    late.reaches("expired").await;
    stack
        .edit(json!({"pay_within_seconds": 600}))
        .await
        .expect(200);
    let backup = stack.back_up();
    stack.everywhere("open").await;
    let next = stack.buyer("next").win().await;
    stack
        .pay(&refunded, "late")
        .await
        .refused(409, "order_expired");
    stack.order("cancel", &next, Value::Null).await.expect(200);
    restore(&mut stack, &backup).await;
    recover_and_resume(&stack, SALE);
    stack
        .pay(&refunded, "late")
        .await
        .refused(409, "order_expired");
}

#[tokio::test(flavor = "multi_thread")]
async fn several_claims_exchanges_withdrawals_places_and_members_are_written_back() {
    let rules = json!({"max_per_buyer": 3, "max_quantity": 2, "tolerance": 5, "pay_within_seconds": 600, "items": [item("a", 2), item("b", 2)]});
    let mut stack = Stack::selling(0, rules).await;
    let [ann, bo, cy, dee] = ["ann", "bo", "cy", "dee"].map(|name| stack.buyer(name));
    let club = "/v1/sales/drop/groups/club";
    stack
        .admin("POST", club, json!({"buyers": ["gone", "stays"]}))
        .await
        .expect(200);
    ann.claim(1, "a", 2).await.expect(202);
    let anns = ann.order().await;
    bo.claim(1, "b", 1).await.expect(202);
    let bos = bo.order().await;
    let backup = stack.back_up();

    // They swap, and the units that Ann gives back make room for two more claims of hers.
    for (order, change) in [
        (&anns, json!({"sku": "b", "quantity": 1})),
        (&bos, json!({"sku": "a"})),
    ] {
        stack.order("change", order, change).await.expect(200);
    }
    for (buyer, number, sku, status) in [
        (&ann, 2, "a", "won"),
        (&cy, 1, "a", "standby"),
        (&ann, 3, "a", "standby"),
        (&dee, 1, "a", "standby"),
    ] {
        wait_until!(buyer.claim(number, sku, 1).await.status == 202);
        buyer.reaches(status).await;
    }
    cy.withdraw(&cy.result().await.body).await.expect(200);
    stack
        .admin("DELETE", club, json!({"buyers": ["gone"]}))
        .await
        .expect(200);
    stack
        .admin("POST", club, json!({"buyers": ["new", "newer"]}))
        .await
        .expect(200);
    let facts = async |stack: &Stack| {
        let results = all([&ann, &bo, &cy, &dee].map(Buyer::result)).await;
        let claims: Vec<_> = results
            .iter()
            .map(|result| {
                ["claim", "status", "ahead"].map(|field| column(&result.body["claims"], field))
            })
            .collect();
        json!([
            claims,
            orders(stack).await,
            pick(&stack.read("/v1/sales/drop").await, ["items", "members"])
        ])
    };
    let before = facts(&stack).await;

    restore(&mut stack, &backup).await;
    wait_until!(is_halted(&stack, SALE).await);
    recover_and_resume(&stack, SALE);
    stack.assert_clean(SALE).await;
    assert_eq!(facts(&stack).await, before);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_beacon_draw_that_the_backup_lacks_keeps_its_round_its_winners_and_its_proof() {
    let beacon = Beacon::start(Conduct::Honest).await;
    let mut stack = Stack::start_stores()
        .set("BEACON_URL", &beacon.url)
        .run(1, 1)
        .await;
    let backup = stack.back_up();
    stack
        .create(
            3,
            json!({"draw_at": get_deferred_draw_time(), "draw_beacon": true, "pay_within_seconds": 600}),
        )
        .await;
    let crowd = stack.crowd("entrant", 12);
    let entries = all(crowd.iter().map(Buyer::buy)).await;
    crowd[0].withdraw(&entries[0].body).await.expect(200);
    stack.close_entries(SALE).await;
    let proof = async |stack: &Stack| {
        stack
            .admin("GET", "/v1/sales/drop/proof", Value::Null)
            .await
    };
    wait_until!(stack.edge().get("/v1/sales/drop/proof").await.status == 200);
    let before = (stack.ranking(), proof(&stack).await.text);

    restore(&mut stack, &backup).await;
    wait_until!(is_halted(&stack, SALE).await);
    recover_and_resume(&stack, SALE);
    wait_until!(proof(&stack).await.status == 200);
    assert_eq!((stack.ranking(), proof(&stack).await.text), before);
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_order_whose_buyer_was_erased_after_the_backup_is_not_recovered_twice() {
    let mut stack = Stack::selling(1, json!({})).await;
    let order = stack.buyer("ann").win().await;
    let backup = stack.back_up();
    stack.pay(&order, "payment").await.expect(200);
    stack.edit(json!({"ends_at": in_ms(0)})).await.expect(200);
    stack.cli(&["buyer", "erase", "ann"]).ok();
    restore(&mut stack, &backup).await;
    recover_and_resume(&stack, SALE);
    let orders = json!(stack.rows("orders").await);
    assert_eq!(
        [column(&orders, "id"), column(&orders, "state")],
        [json!([order]), json!(["paid"])]
    );
    assert_eq!(stack.units("stock").await, 1);
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_buyer_who_was_erased_and_came_back_after_the_backup_keeps_their_new_order() {
    let mut stack = Stack::selling(1, json!({})).await;
    let ann = stack.buyer("ann");
    let first = ann.win().await;
    let backup = stack.back_up();
    stack.refund(&first).await;
    stack.cli(&["buyer", "erase", "ann"]).ok();
    let second = ann.win().await;
    stack.pay(&second, "payment").await.expect(200);
    restore(&mut stack, &backup).await;
    recover_and_resume(&stack, SALE);
    assert_eq!(
        column(&json!(stack.rows("orders").await), "state"),
        json!(["cancelled", "paid"])
    );
    assert_eq!(ann.order().await, second);
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn repeating_a_withdrawal_during_a_halt_parks_it_once() {
    let mut stack = Stack::selling(5, json!({})).await;
    let backup = stack.back_up();
    let ann = stack.buyer("ann");
    let won = ann.gets("won").await;
    restore(&mut stack, &backup).await;
    stack.everywhere("paused").await;
    for reply in all([(); 3].map(|()| ann.withdraw(&won))).await {
        reply.expect(202);
    }
    ann.withdraw(&won).await.expect(202);
    stack.settled().await;
    assert_eq!(stack.redis(&["XLEN", &stack.key("parked:drop")]), "1");
    recover_and_resume(&stack, SALE);
    ann.reaches("cancelled").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_order_that_ended_and_was_replaced_since_the_backup_takes_no_payment() {
    let mut stack = Stack::selling(1, json!({"pay_within_seconds": 600})).await;
    let backup = stack.back_up();
    let buyer = stack.buyer("ann");
    let first = buyer.win().await;
    stack.order("cancel", &first, Value::Null).await.expect(200);
    let second = buyer.win().await;
    restore(&mut stack, &backup).await;
    recover_and_resume(&stack, SALE);

    stack.pay(&first, "late").await.refused(404, "not_found");
    stack.pay(&second, "in time").await.expect(200);
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn nor_does_one_whose_place_an_older_order_took_by_being_paid_late() {
    let mut stack = Stack::selling(1, json!({"pay_within_seconds": 1})).await;
    let backup = stack.back_up();
    let buyer = stack.buyer("ann");
    let first = buyer.win().await;
    buyer.reaches("expired").await;
    let second = buyer.win().await;
    buyer.reaches("expired").await;
    stack.pay(&first, "late").await.expect(200);
    restore(&mut stack, &backup).await;
    recover_and_resume(&stack, SALE);

    stack.pay(&second, "later").await.refused(404, "not_found");
    assert_eq!(buyer.order().await, first);
    stack.assert_clean(SALE).await;
}
