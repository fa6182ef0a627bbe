//! An upgrade from the released version, under load, by the steps in CHANGELOG.md.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use flashsale::servers::{Nginx, NginxSite, free_port};

use crate::support::*;

/// scripts/test builds them.
pub const RELEASED_EDGE: &str = concat!(
    env!("CARGO_TARGET_TMPDIR"),
    "/released-8cac601/debug/flashsale"
);
pub const RELEASED_WORKER: &str = concat!(
    env!("CARGO_TARGET_TMPDIR"),
    "/released-8cac601/debug/flashsale-worker"
);

const FIRST_RELEASE_EDGE: &str = concat!(
    env!("CARGO_TARGET_TMPDIR"),
    "/released-eb44bc5/debug/flashsale"
);
const FIRST_RELEASE_WORKER: &str = concat!(
    env!("CARGO_TARGET_TMPDIR"),
    "/released-eb44bc5/debug/flashsale-worker"
);

const BUYERS_AT_ONCE: usize = 16;

struct Load {
    front: Site,
    workers: [Site; 2],
    /// The worker that the shop calls, as a balancer that watches `/readyz` would choose it.
    in_service: AtomicUsize,
    paid: AtomicUsize,
    stop: AtomicBool,
}

impl Load {
    /// Buyers who sign in, claim, win and pay, one after another. Gives their orders.
    async fn run(self: Arc<Self>, lane: usize) -> Vec<String> {
        let mut orders = Vec::new();
        while !self.stop.load(SeqCst) {
            let name = format!("buyer-{lane}-{}", orders.len());
            let session =
                text(&self.front.exchange(&shop_token(&name)).await.expect(201)["session"]);
            let buyer = Buyer {
                session,
                ..Buyer::new(&self.front, &name, &[])
            };
            let path = text(&buyer.ask("path", Value::Null).await.expect(200)["path"]);
            buyer.post(&path, Value::Null).await.expect(202);
            let mut result;
            wait_until!({
                sleep_ms(60).await;
                result = buyer.result().await.expect(200);
                assert_ne!(result["status"], "none");
                result["status"] == "won"
            });
            let order = text(&result["order"]["id"]);
            let worker = &self.workers[self.in_service.load(SeqCst)];
            let confirm = format!("/v1/orders/{order}/confirm");
            worker
                .call(ORDERS_TOKEN, "POST", &confirm, json!({"reference": name}))
                .await
                .expect(200);
            orders.push(order);
            self.paid.fetch_add(1, SeqCst);
        }
        orders
    }

    /// More than can have been under way already.
    async fn goes_on(&self) {
        let before = self.paid.load(SeqCst);
        wait_until!(self.paid.load(SeqCst) > before + 2 * BUYERS_AT_ONCE);
    }
}

pub async fn replace(daemon: &mut Daemon, program: &'static str) {
    daemon.process.end_with(Signal::SIGTERM);
    daemon.program = program;
    daemon.restart().await;
}

async fn upgrade(edges_first: bool) {
    assert!(
        std::fs::exists(RELEASED_WORKER).unwrap(),
        "run scripts/test, which builds the released version"
    );
    // No request may time out.
    let mut stack = Stack::start_stores();
    for _ in 0..2 {
        stack.workers.push(Daemon::start(
            RELEASED_WORKER,
            &stack.settings,
            stack.dir.path(),
        ));
        stack.edges.push(Daemon::start(
            RELEASED_EDGE,
            &stack.settings,
            stack.dir.path(),
        ));
    }
    let mut stack = stack
        .run(0, 0)
        .await
        .open(1_000_000, json!({"pay_within_seconds": 600}))
        .await;
    let port = free_port().unwrap();
    let edges = stack.edges.iter().map(|edge| edge.port).collect();
    let _nginx = Nginx::start(&NginxSite {
        port,
        edges,
        certificate_and_key: None,
        storefront: None,
        cdn: None,
    })
    .unwrap();
    let load = Arc::new(Load {
        front: Site::at(port),
        workers: [0, 1].map(|index| stack.workers[index].site.clone()),
        in_service: AtomicUsize::new(0),
        paid: AtomicUsize::new(0),
        stop: AtomicBool::new(false),
    });
    let lanes: Vec<_> = (0..BUYERS_AT_ONCE)
        .map(|lane| tokio::spawn(load.clone().run(lane)))
        .collect();

    for is_edges_turn in [edges_first, !edges_first] {
        for index in 0..2 {
            load.goes_on().await;
            if is_edges_turn {
                replace(&mut stack.edges[index], FLASHSALE).await;
            } else {
                load.in_service.store(1 - index, SeqCst);
                replace(&mut stack.workers[index], WORKER).await;
            }
        }
    }
    load.goes_on().await;
    load.stop.store(true, SeqCst);

    let mut told = HashSet::new();
    for lane in lanes {
        told.extend(lane.await.unwrap());
    }
    let stored = stack.rows("orders").await;
    assert!(told.len() > 100 && stored.iter().all(|order| order["state"] == "paid"));
    assert_eq!(
        stored
            .iter()
            .map(|order| text(&order["id"]))
            .collect::<HashSet<_>>(),
        told
    );
    assert_eq!(
        stack.sql("SELECT sum(size) FROM flashsale.event_batches"),
        (2 * told.len()).to_string()
    );
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn upgrading_edges_and_then_workers_fails_no_request_and_loses_nothing_exclusive() {
    upgrade(true).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn so_does_the_order_that_the_released_docs_give_exclusive() {
    upgrade(false).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_new_page_claims_at_an_edge_that_is_yet_to_be_upgraded() {
    let mut stack = Stack::selling(5, json!({})).await;
    let browser = Browser::chromium(stack.dir.path(), json!({})).await;
    browser.go(&stack.signed_in_page("ann")).await;
    browser.reaches("open").await;
    replace(&mut stack.edges[0], RELEASED_EDGE).await;
    browser.reaches("open").await;
    browser.click("#buy").await;
    browser.reaches("won").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn lines_blocks_and_draws_of_the_first_release_gain_places_spellings_and_proofs() {
    let mut stack = Stack::start_stores();
    stack.workers.push(Daemon::start(
        FIRST_RELEASE_WORKER,
        &stack.settings,
        stack.dir.path(),
    ));
    stack.edges.push(Daemon::start(
        FIRST_RELEASE_EDGE,
        &stack.settings,
        stack.dir.path(),
    ));
    let mut stack = stack.run(0, 0).await;
    stack
        .create(
            1,
            json!({"draw_at": in_ms(2500), "tolerance": 9, "pay_within_seconds": 600}),
        )
        .await;
    all(stack.crowd("entrant", 4).iter().map(Buyer::buy)).await;
    stack.drawn().await;
    let [late, bot] = ["Late@Example.com", "Bot@Example.com"].map(|name| stack.buyer(name));
    late.gets("standby").await;
    let blocked = "/v1/sales/drop/blocked";
    stack
        .admin("POST", blocked, json!({"buyers": [bot.name]}))
        .await
        .expect(200);

    replace(&mut stack.edges[0], FLASHSALE).await;
    // The old worker goes on beside a new one, and settles a claim while that is away.
    let mut stack = stack.run(0, 1).await;
    wait_until!(late.result().await.body["ahead"] == 3);
    stack.workers[1].kill();
    let later = stack.buyer("later");
    assert!(later.gets("standby").await["ahead"].is_null());
    replace(&mut stack.workers[0], WORKER).await;
    wait_until!(later.result().await.body["ahead"] == 4);
    assert_eq!(
        stack.buyer(&stack.ranking()[1]).result().await.body["ahead"],
        0
    );
    wait_until!(stack.edge().get("/v1/sales/drop/proof").await.status == 200);
    let proof = stack.file(
        "proof.json",
        stack.edge().get("/v1/sales/drop/proof").await.text,
    );
    assert_eq!(
        stack.cli(&["verify-draw", &proof, "--json"]).json()["entrants"],
        4
    );

    bot.buy().await.refused(403, "not_eligible");
    stack
        .admin("DELETE", blocked, json!({"buyers": [bot.name]}))
        .await
        .expect(200);
    bot.gets("standby").await;
    stack
        .admin("POST", blocked, json!({"buyers": ["late@example.com"]}))
        .await
        .expect(200);
    late.reaches("lost").await;
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn addresses_stored_by_the_release_match_in_every_spelling() {
    let mut stack = Stack::start_stores();
    for (daemons, program) in [
        (&mut stack.workers, RELEASED_WORKER),
        (&mut stack.edges, RELEASED_EDGE),
    ] {
        let daemon = daemons.push_mut(Daemon::start(program, &stack.settings, stack.dir.path()));
        daemon.ready().await;
    }
    stack.create(9, json!({"only_group": "club"})).await;
    let members =
        json!({"buyers": ["Jane.Roe+a@gmail.com", "cy@bücher.example", "bo@bücher.example"]});
    stack
        .admin("POST", "/v1/sales/drop/groups/club", members)
        .await
        .expect(200);
    let blocked = json!({"buyers": ["bo@bücher.example"]});
    stack
        .admin("POST", "/v1/sales/drop/blocked", blocked)
        .await
        .expect(200);
    let jane = stack.buyer("Jane.Roe+a@gmail.com");
    wait_until!(jane.buy().await.status == 202);
    let order = jane.order().await;

    stack.workers.clear();
    stack.edges.clear();
    let stack = stack.run(1, 1).await;
    let found = stack
        .read("/v1/sales/drop/orders?buyer=janeroe@gmail.com")
        .await;
    assert_eq!(column(&found["orders"], "id"), json!([order]));
    stack.buyer("cy@xn--bcher-kva.example").win().await;
    assert_eq!(
        stack.buyer("bo@xn--bcher-kva.example").result().await.body["why_not"],
        "blocked"
    );
    let leaver = json!({"buyers": ["cy@xn--bcher-kva.example"]});
    let group = stack
        .admin("DELETE", "/v1/sales/drop/groups/club", leaver)
        .await
        .expect(200);
    assert_eq!(group["members"], 2);
    stack.assert_clean(SALE).await;
}
