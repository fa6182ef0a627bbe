//! `Prefer: wait`: the result in the same request.

use flashsale::servers::{Nginx, NginxSite, free_port};
use futures_util::future::join_all;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn the_reply_to_a_claim_is_its_result() {
    let stack = Stack::selling(1, json!({"tolerance": 2, "pay_within_seconds": 600})).await;
    let won = stack.buyer("ann").buy_waiting().await;
    assert_eq!(won.header("preference-applied"), "wait=3");
    assert_eq!(won.expect(202)["order"]["state"], "reserved");
    assert_eq!(
        stack.buyer("bo").buy_waiting().await.expect(202)["status"],
        "standby"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn long_polls_through_nginx_share_batches_and_return_results_in_time_exclusive() {
    let mut stack = Stack::start_stores()
        .run(1, 1)
        .await
        .open(500, json!({}))
        .await;
    let port = free_port().unwrap();
    let site = NginxSite {
        port,
        edges: vec![stack.edges[0].port],
        certificate_and_key: None,
        storefront: None,
        cdn: None,
    };
    let _nginx = Nginx::start(&site).unwrap();
    let front = Site::at(port);
    let crowd: Vec<_> = stack
        .crowd("buyer", 300)
        .iter()
        .map(|buyer| buyer.on(&front))
        .collect();
    stack.workers[0].kill();
    let reads_while_waiting = async {
        sleep_ms(1000).await;
        stack.redis(&["CONFIG", "RESETSTAT"]);
        sleep_ms(1000).await;
        stack.redis(&["INFO", "commandstats"])
    };
    let (replies, reads) = tokio::join!(
        join_all(crowd.iter().map(Buyer::buy_waiting)),
        reads_while_waiting
    );
    assert!(!reads.contains("cmdstat_hmget"), "{reads}");
    for reply in replies {
        assert_eq!(reply.expect(202)["status"], "queued");
    }

    stack.workers[0].restart().await;
    let result = front
        .request("GET", "/v1/sales/drop/result")
        .bearer_auth(&crowd[0].session);
    assert_eq!(
        send(result.header("prefer", "wait=3")).await.expect(200)["status"],
        "won"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn those_past_the_bound_and_those_caught_by_a_drain_are_answered_without_waiting_exclusive() {
    let stack = Stack::start_stores().set("MAX_WAITING", 1).run(1, 1).await;
    let mut stack = stack.open(5, json!({})).await;
    stack.workers[0].kill();
    let [ann, bo] = ["ann", "bo"].map(|name| stack.buyer(name));
    let started = Instant::now();
    let waiting = tokio::spawn(async move { ann.buy_waiting().await });
    wait_until!(stack.buyer("ann").status().await == "queued");
    sleep_ms(100).await;
    assert_eq!(bo.buy_waiting().await.expect(202)["status"], "queued");
    assert!(!waiting.is_finished());
    stack.edges[0].process.signal(Signal::SIGTERM);
    assert_eq!(waiting.await.unwrap().expect(202)["status"], "queued");
    assert!(started.elapsed() < Duration::from_secs(3));
}
