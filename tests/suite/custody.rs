//! Guarantee 8: a gate belongs to one ledger.

use crate::recovery::with_winners;
use crate::support::*;

/// All that Redis stores, but for the signs of life.
fn gate_contents(stack: &Stack) -> String {
    let script = "local keys = redis.call('KEYS', '*') table.sort(keys) local all = {} \
        for _, key in ipairs(keys) do \
          if not key:find('presence') and not key:find('fleet') then all[#all + 1] = key .. redis.sha1hex(redis.call('DUMP', key)) end \
        end return all";
    stack.redis(&["EVAL", script, "0"])
}

fn doctor(settings: &Settings) -> Ran {
    command(FLASHSALE, settings)
        .arg("doctor")
        .output()
        .unwrap()
        .into()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_on_an_empty_or_foreign_database_touches_nothing_and_says_why() {
    let (mut stack, ..) = with_winners(100, 10).await;
    let elsewhere = Stack::start_stores()
        .run(1, 1)
        .await
        .open(7, json!({}))
        .await;
    let mut foreign = stack.settings.clone();
    foreign.insert("DATABASE_URL", elsewhere.postgres.url());
    let empty = stack.with_new_database("empty", "");
    stack.workers[0].kill();
    let queued = stack.crowd("queued", 30);
    assert_eq!(count(&all(queued.iter().map(Buyer::buy)).await, 202), 30);
    let before = gate_contents(&stack);

    let mut strays = Vec::new();
    for (settings, reason) in [(&empty, "has no ledger"), (&foreign, "another ledger")] {
        let stray = Daemon::start(WORKER, settings, stack.dir.path());
        stray.objects(reason).await;
        let created = stray.site.call(
            ADMIN_TOKEN,
            "POST",
            "/v1/sales",
            sale(1, json!({"id": "new"})),
        );
        assert!(created.await.refused(503, "unavailable").contains(reason));
        doctor(settings).fails_with(reason);
        strays.push(stray);
    }
    // Past the end of the real worker's lease.
    sleep_ms(5000).await;
    assert_eq!(gate_contents(&stack), before);

    stack.workers[0].restart().await;
    all(queued.iter().map(Buyer::order)).await;

    stack.workers[0].kill();
    stack.redis(&["FLUSHALL"]);
    for stray in &strays {
        stray.objects("has lost its data").await;
    }
    stack.workers[0].restart().await;
    stack.sell_out(100).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_on_a_copy_neither_halts_a_sale_nor_decides_a_claim() {
    let (stack, _, orders) = with_winners(400, 10).await;
    let leaver = stack.buyer("leaver");
    leaver.withdraw(&leaver.gets("won").await).await.expect(200);
    let withdrawals = stack.key("withdrawals:drop");
    let copy = stack.with_copy_of_ledger("staging");
    let stray = Daemon::start(WORKER, &copy, stack.dir.path());
    stray.objects("another copy").await;
    doctor(&copy).fails_with("another copy");
    stack.cli(&["doctor"]).ok();
    let confirm = format!("/v1/orders/{}/confirm", orders[0]);
    stray
        .site
        .call(ORDERS_TOKEN, "POST", &confirm, json!({"reference": "1"}))
        .await
        .refused(503, "unavailable");
    let erasure = json!({"buyer": "leaver"});
    stray
        .site
        .call(ADMIN_TOKEN, "POST", "/v1/buyers/erase", erasure)
        .await
        .refused(503, "unavailable");
    assert_eq!(stack.redis(&["EXISTS", &withdrawals]), "1");

    for round in 0..3 {
        let crowd = stack.crowd(&format!("round-{round}"), 100);
        for order in all(crowd.iter().map(Buyer::win)).await {
            stack.read(&format!("/v1/orders/{order}")).await;
        }
        // Nor does it take a gate that has just forgotten its owner.
        stack.redis(&["FLUSHALL"]);
    }
    stack.sell_out(400).await;
    stray.objects("another copy").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn starting_afresh_takes_one_explicit_step() {
    let (mut stack, winners, _) = with_winners(3, 2).await;
    stack
        .cli(&["start-afresh", "--yes"])
        .fails_with("stop them first");
    stack.sql("DROP SCHEMA flashsale CASCADE");
    stack.workers[0].objects("start-afresh").await;
    stack.buyer("pending").buy().await.expect(202);
    stack
        .cli(&["start-afresh"])
        .fails_with("1 sales and 1 claims");
    assert_eq!(winners[0].status().await, "won");

    stack.cli(&["start-afresh", "--yes"]).ok();
    stack.workers[0].ready().await;
    wait_until!(stack.edge().get("/v1/sales/drop").await.status == 404);
    stack.create(4, json!({})).await;
    assert_eq!(winners[0].status().await, "none");
    stack.sell_out(4).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edge_with_another_secret_is_not_ready_and_signs_nobody_in_or_out() {
    let mut stack = Stack::selling(5, json!({})).await;
    for name in ["SECRET", "SHOP_SECRET"] {
        let mut settings = stack.settings.clone();
        settings.insert(name, "another-secret-another-secret-another".into());
        let odd = Daemon::start(FLASHSALE, &settings, stack.dir.path());
        odd.objects(&format!("FLASHSALE_{name} is not")).await;
        odd.site
            .exchange(&shop_token("ann"))
            .await
            .refused(503, "unavailable");
        assert_ne!(stack.buyer("ann").on(&odd.site).result().await.status, 401);
        assert_eq!(stack.edge().get("/readyz").await.status, 200);
    }

    // A secret that has leaked is replaced on all edges at once.
    stack.edges.iter_mut().for_each(Daemon::kill);
    for edge in &mut stack.edges {
        edge.settings
            .insert("SECRET", "a-new-secret-a-new-secret-a-new-secret".into());
        edge.restart().await;
    }
    stack.edge().exchange(&shop_token("ann")).await.expect(201);
}
