//! Guarantee 7: an outage of ours costs no buyer their unit.

use flashsale::sale::Lane;

use crate::support::*;

const AWAY_MS: u64 = 8000;

#[derive(Clone, Copy)]
enum Away {
    Worker,
    FrozenWorker,
    Postgres,
    Redis,
    Edge,
}

impl Away {
    fn begin(self, stack: &mut Stack) {
        match self {
            Self::Worker => stack.workers[0].kill(),
            Self::FrozenWorker => stack.workers[0].process.signal(Signal::SIGSTOP),
            Self::Postgres => stack.postgres.process.end_with(Signal::SIGQUIT),
            Self::Redis => stack.redis.process.end_with(Signal::SIGKILL),
            Self::Edge => stack.edges[0].kill(),
        }
    }

    fn end(self, stack: &mut Stack) {
        match self {
            Self::Worker => stack.workers[0].respawn(),
            Self::FrozenWorker => stack.workers[0].process.signal(Signal::SIGCONT),
            Self::Postgres => stack.postgres.restart().unwrap(),
            Self::Redis => stack.redis.restart().unwrap(),
            Self::Edge => stack.edges[0].respawn(),
        }
    }
}

async fn one_of_each() -> Stack {
    Stack::start_stores().run(1, 1).await
}

/// The shop's next try comes only some seconds after the return.
async fn payments_stand_after(away: Away) {
    let mut stack = one_of_each()
        .await
        .open(20, json!({"tolerance": 2, "pay_within_seconds": 6}))
        .await;
    let orders = all(stack.crowd("winner", 20).iter().map(Buyer::win)).await;
    let standby = stack.crowd("standby", 20);
    all(standby.iter().map(Buyer::buy)).await;
    away.begin(&mut stack);
    sleep_ms(AWAY_MS).await;
    away.end(&mut stack);
    stack.workers[0].ready().await;
    let returned_at = Time::now();
    sleep_ms(7000).await;

    let (unpaid, to_pay) = orders.split_first().unwrap();
    for order in to_pay {
        stack.pay(order, "payment").await.expect(200);
    }
    let pay_by = time(&stack.read(&format!("/v1/orders/{unpaid}")).await["pay_by"]);
    let idler = stack.buyer("winner-0");
    assert_eq!(time(&idler.reaches("won").await["order"]["pay_by"]), pay_by);
    assert!(pay_by < returned_at.plus_ms(60_000));
    sleep_until(pay_by).await;
    idler.reaches("expired").await;
    wait_until!(stack.rows("orders").await.len() == 21);
}

#[tokio::test(flavor = "multi_thread")]
async fn orders_stand_while_the_worker_or_postgres_is_away_and_deadlines_then_run_again() {
    let outages = [Away::Worker, Away::FrozenWorker, Away::Postgres];
    futures_util::future::join_all(outages.map(|away| tokio::spawn(payments_stand_after(away))))
        .await
        .into_iter()
        .for_each(Result::unwrap);
}

async fn a_draws_winners_see_their_win_after(away: Away) {
    let mut stack = one_of_each().await;
    let draw_at = get_deferred_draw_time();
    stack
        .create(
            10,
            json!({"draw_at": draw_at, "ends_at": draw_at, "pay_within_seconds": 3}),
        )
        .await;
    let entrants = stack.crowd("entrant", 30);
    assert_eq!(count(&all(entrants.iter().map(Buyer::buy)).await, 202), 30);
    match away {
        Away::Edge => {
            stack.settled().await;
            away.begin(&mut stack);
            stack.close_entries(SALE).await;
        }
        _ => {
            stack.run_draw().await;
            away.begin(&mut stack);
        }
    }
    sleep_ms(12_000).await;
    away.end(&mut stack);
    stack.edges[0].ready().await;
    stack.workers[0].ready().await;
    sleep_ms(2000).await;

    let orders = stack.rows("orders").await;
    assert_eq!(orders.len(), 10, "nobody on standby has had a turn");
    for order in orders {
        let seen = stack.buyer(&text(&order["buyer"])).reaches("won").await;
        assert!(time(&seen["order"]["pay_by"]) > Time::now());
        stack.pay(&text(&order["id"]), "payment").await.expect(200);
    }
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn nobody_wins_and_expires_unseen_while_redis_or_the_only_edge_is_away() {
    let [redis, edge] = [Away::Redis, Away::Edge]
        .map(a_draws_winners_see_their_win_after)
        .map(tokio::spawn);
    redis.await.unwrap();
    edge.await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_restart_that_is_too_quick_to_count_still_leaves_the_shop_its_next_try_exclusive() {
    let mut stack = Stack::start_stores().run(1, 1).await;
    stack
        .create(1, json!({"tolerance": 2, "pay_within_seconds": 2}))
        .await;
    let order = stack.buyer("ann").win().await;
    stack.buyer("bo").buy().await.expect(202);
    let pay_by = time(&stack.read(&format!("/v1/orders/{order}")).await["pay_by"]);
    sleep_until(pay_by.plus_ms(-200)).await;
    stack.workers[0].restart().await;
    sleep_until(pay_by.plus_ms(1200)).await;
    stack.pay(&order, "payment").await.expect(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn losing_one_of_two_edges_and_workers_moves_no_deadline_exclusive() {
    let mut stack = Stack::start_stores().run(2, 2).await;
    stack.create(1, json!({"pay_within_seconds": 600})).await;
    let order = format!("/v1/orders/{}", stack.buyer("ann").win().await);
    let before = stack.read(&order).await;
    stack.edges[1].kill();
    stack.workers[1].kill();
    sleep_ms(3500).await;
    assert_eq!(stack.read(&order).await, before);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_that_cannot_settle_is_not_ready_and_says_why() {
    let mut stack = Stack::selling(5, json!({})).await;
    stack.sql(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS \
             'BEGIN RAISE disk_full USING MESSAGE = ''No space left on device''; END'; \
         CREATE TRIGGER refuse BEFORE INSERT ON flashsale.claims EXECUTE FUNCTION refuse()",
    );
    let ann = stack.buyer("ann");
    ann.buy().await.expect(202);
    stack.workers[0].objects("No space left on device").await;
    stack.sql("DROP TRIGGER refuse ON flashsale.claims");
    ann.reaches("won").await;
    stack.workers[0].ready().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_latin1_database_gets_no_ledger_and_in_one_that_has_it_a_claim_stalls_nobody() {
    let mut stack = Stack::selling(10, json!({})).await;
    let latin1 = stack.with_new_database("latin", "ENCODING 'LATIN1' TEMPLATE template0");
    crate::daemons::fails_to_start(WORKER, &latin1, "ENCODING 'UTF8'");

    stack.workers[0].kill();
    let mut psql =
        std::process::Command::new(flashsale::servers::Postgres::program("psql").unwrap());
    run(psql
        .args(["-qX1", "-d", &latin1["DATABASE_URL"], "-f"])
        .arg(stack.back_up()));
    let buyers = ["ann", "bo", "张伟", "Zoë", "cy"].map(|name| stack.buyer(name));
    assert_eq!(count(&all(buyers.iter().map(Buyer::buy)).await, 202), 5);
    stack.workers[0].settings = latin1;
    stack.workers[0].restart().await;
    for buyer in &buyers {
        buyer
            .reaches(if buyer.name == "张伟" {
                "none"
            } else {
                "won"
            })
            .await;
    }
    stack
        .edit(json!({"title": "跑鞋"}))
        .await
        .refused(400, "invalid_request");
    stack.sell_out(10).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_task_that_panics_ends_its_daemon() {
    let mut stack = Stack::selling(5, json!({"pay_within_seconds": 1})).await;
    stack.buyer("ann").win().await;
    // No code makes a claim for an item that its sale lacks.
    stack.sql(
        "ALTER TABLE flashsale.claims DISABLE TRIGGER USER; UPDATE flashsale.claims SET item = 99",
    );
    wait_until!(
        stack.workers[0]
            .process
            .exit_status()
            .is_some_and(|status| status.code() == Some(1))
    );
    assert!(
        stack.workers[0]
            .log()
            .contains("a task that this process needs has failed")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deadline_stands_still_while_its_sale_is_being_rebuilt() {
    let stack = one_of_each()
        .await
        .open(1, json!({"pay_within_seconds": 4}))
        .await;
    let ann = stack.buyer("ann");
    let order = ann.win().await;
    // As the first page of a rebuild leaves it.
    let state = stack.key("state:drop");
    stack.redis(&["HDEL", &state, "rules"]);
    let changes = state.replace("state:drop", "changes");
    stack.redis(&["XADD", &changes, "*", SALE, "stamp"]);
    wait_until!(ann.result().await.status == 503);
    sleep_ms(AWAY_MS).await;
    assert_eq!(
        stack.read(&format!("/v1/orders/{order}")).await["state"],
        "reserved"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sale_that_went_while_its_lane_was_loading_holds_no_deadline() {
    let mut stack = one_of_each()
        .await
        .open(1, json!({"pay_within_seconds": 2}))
        .await;
    let ann = stack.buyer("ann");
    ann.win().await;
    let state = stack.key("state:drop");
    let key = |name| state.replace("state:drop", name);
    let gone = (0..)
        .map(|number| format!("gone-{number}"))
        .find(|id| Lane::of(id) == Lane::of(SALE))
        .unwrap();
    let status_of_gone =
        async |stack: &Stack| stack.edge().get(&format!("/v1/sales/{gone}")).await.status;

    stack.workers[0].kill();
    stack.redis(&["HDEL", &key("lane"), "loaded"]);
    stack.redis(&["XADD", &key("changes"), "*", &gone, "stamp"]);
    wait_until!(status_of_gone(&stack).await == 503);
    sleep_ms(300).await;
    stack.workers[0].restart().await;

    wait_until!(status_of_gone(&stack).await == 404);
    ann.reaches("expired").await;
}
