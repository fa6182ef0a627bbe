//! The shipped nginx configuration, with TLS, in front of two edges.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use flashsale::servers::{Nginx, NginxSite, free_port};

use crate::support::*;

struct Front {
    site: Site,
    nginx: Nginx,
    certificates: Certificates,
}

/// This machine counts as a CDN, so that tests can come from other addresses.
fn front(stack: &Stack) -> Front {
    let (certificates, port) = (
        Certificates::new(stack.dir.path(), "IP:127.0.0.1"),
        free_port().unwrap(),
    );
    let certificate_and_key = Some([certificates.certificate.clone(), certificates.key.clone()]);
    let edges = stack.edges.iter().map(|edge| edge.port).collect();
    let nginx = Nginx::start(&NginxSite {
        port,
        edges,
        certificate_and_key,
        storefront: None,
        cdn: Some("127.0.0.1"),
    })
    .unwrap();
    let authority =
        reqwest::Certificate::from_pem(&std::fs::read(&certificates.authority).unwrap()).unwrap();
    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([authority])
        .build()
        .unwrap();
    Front {
        site: Site {
            url: format!("https://127.0.0.1:{port}"),
            client,
        },
        nginx,
        certificates,
    }
}

impl Front {
    fn log(&self, name: &str) -> String {
        std::fs::read_to_string(self.nginx.dir.path().join(name)).unwrap()
    }

    /// Buyers who come one after another until `stop`. Gives every reply, by buyer.
    fn traffic(&self, stop: &Arc<AtomicBool>) -> tokio::task::JoinHandle<Vec<(Buyer, [Reply; 3])>> {
        let (site, stop) = (self.site.clone(), stop.clone());
        tokio::spawn(async move {
            let lane = async |lane: usize| {
                let mut visits = Vec::new();
                while !stop.load(SeqCst) {
                    let buyer = Buyer::new(&site, &format!("buyer-{lane}-{}", visits.len()), &[]);
                    let replies = [
                        buyer.ask("path", Value::Null).await,
                        buyer.buy().await,
                        buyer.result().await,
                    ];
                    visits.push((buyer, replies));
                }
                visits
            };
            futures_util::future::join_all([0, 1, 2, 3, 4, 5, 6, 7].map(lane))
                .await
                .concat()
        })
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn restarting_the_edges_one_by_one_under_load_fails_no_request() {
    let mut stack = Stack::selling(1_000_000, json!({})).await;
    let (front, stop) = (front(&stack), Arc::default());
    let traffic = front.traffic(&stop);
    for edge in [0, 1, 0, 1] {
        stack.edges[edge].process.end_with(Signal::SIGTERM);
        assert!(stack.edges[edge].process.exit_status().unwrap().success());
        stack.edges[edge].restart().await;
    }
    stop.store(true, SeqCst);
    let visits = traffic.await.unwrap();
    for (_, replies) in &visits {
        assert!(
            replies
                .iter()
                .all(|reply| matches!(reply.status, 200 | 202)),
            "{replies:?}"
        );
    }
    stack.assert_clean(SALE).await;
    assert!(visits.len() > 100 && stack.units("reserved").await == visits.len() as i64);
}

#[tokio::test(flavor = "multi_thread")]
async fn after_an_edge_is_killed_buyers_who_retry_get_their_answer() {
    let mut stack = Stack::selling(1_000_000, json!({})).await;
    let (front, stop) = (front(&stack), Arc::default());
    let traffic = front.traffic(&stop);
    wait_until!(stack.units("reserved").await > 100);
    stack.edges[0].kill();
    sleep_ms(1000).await;
    stop.store(true, SeqCst);
    let visits = traffic.await.unwrap();
    assert!(
        visits
            .iter()
            .flat_map(|visit| &visit.1)
            .all(|reply| matches!(reply.status, 200 | 202 | 503))
    );
    all(visits.iter().map(|(buyer, _)| buyer.win())).await;
    stack.edges.remove(0);
    stack.assert_clean(SALE).await;
    assert_eq!(stack.units("reserved").await, visits.len() as i64);

    stack.edges[0].kill();
    let (buyer, _) = &visits[0];
    buyer.buy().await.refused(503, "unavailable");
    wait_until!(front.log("access.log").contains("/buy/-\" 503"));
    for log in ["access.log", "error.log"].map(|name| front.log(name)) {
        assert!(
            log.split("/buy/")
                .skip(1)
                .all(|rest| rest.starts_with("-\""))
                && !log.contains(&buyer.session)
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn reads_of_a_sale_are_cached_for_a_second_whatever_the_query_exclusive() {
    let stack = Stack::start_stores()
        .run(2, 1)
        .await
        .open(1, json!({}))
        .await;
    let (front, started) = (front(&stack), Instant::now());
    front.site.get("/v1/sales/drop").await.expect(200);
    let read = |n| {
        send(
            front
                .site
                .request("GET", &format!("/v1/sales/drop?fresh={n}"))
                .header("cache-control", "no-cache"),
        )
    };
    assert_eq!(count(&all((0..10_000).map(read)).await, 200), 10_000);
    let seconds = started.elapsed().as_secs() as usize;
    wait_until!(front.log("access.log").lines().count() == 10_001);
    let passed_on = front
        .log("access.log")
        .lines()
        .filter(|line| line.contains(" MISS ") || line.contains(" EXPIRED "))
        .count();
    assert!(
        (1..=seconds + 3).contains(&passed_on),
        "{passed_on} in {seconds} s"
    );

    assert_eq!(
        front
            .site
            .get("/v1/sales/drop")
            .await
            .header("cache-control"),
        "public, max-age=1"
    );
    stack.buyer("ann").on(&front.site).buy().await.expect(202);
    wait_until!(front.site.state(SALE).await == "sold_out", 2000);
}

#[tokio::test(flavor = "multi_thread")]
async fn one_buyer_never_receives_anothers_reply() {
    let stack = Stack::selling(150, json!({})).await;
    let front = front(&stack);
    let crowd: Vec<_> = stack
        .crowd("buyer", 300)
        .iter()
        .map(|buyer| buyer.on(&front.site))
        .collect();
    all(crowd.iter().map(Buyer::buy)).await;
    stack.settled().await;
    let orders = stack.rows("orders").await;
    all(crowd.iter().map(async |buyer| {
        let own = orders
            .iter()
            .find(|order| order["buyer"] == buyer.name)
            .map_or(&Value::Null, |order| &order["id"]);
        assert_eq!(&buyer.result().await.expect(200)["order"]["id"], own);
        assert_eq!(
            front
                .site
                .call(&buyer.session, "GET", "/v1/sessions", Value::Null)
                .await
                .expect(200)["buyer"],
            buyer.name
        );
    }))
    .await;
    front
        .site
        .get("/v1/sales/drop/result")
        .await
        .refused(401, "unauthenticated");
}

#[tokio::test(flavor = "multi_thread")]
async fn pages_are_compressed_over_http2_and_the_admin_api_is_out_of_reach() {
    let stack = Stack::selling(5, json!({})).await;
    let front = front(&stack);
    let page = front.site.get("/s/drop").await;
    assert_ne!(front.site.get("/").await.text, page.text);
    let script = crate::caching::asset_paths(&page.text).pop().unwrap();
    for (path, cache_control) in [("/s/drop", "max-age=60"), (script, "immutable")] {
        let mut curl = Command::new("curl");
        curl.args([
            "-sI",
            "--http2",
            "--noproxy",
            "*",
            "-H",
            "accept-encoding: gzip",
            "--cacert",
        ])
        .arg(&front.certificates.authority);
        let head = run(curl.arg(format!("{}{path}", front.site.url)));
        assert!(
            head.starts_with("HTTP/2 200")
                && head.contains("content-encoding: gzip")
                && head.contains(cache_control),
            "{head}"
        );
        let etag = head
            .lines()
            .find_map(|line| line.strip_prefix("etag: "))
            .unwrap();
        assert_eq!(
            send(
                front
                    .site
                    .request("GET", path)
                    .header("if-none-match", etag)
            )
            .await
            .status,
            304
        );
    }
    wait_until!(front.log("access.log").contains(" HIT"));
    assert!(
        front
            .site
            .exchange(&shop_token("ann"))
            .await
            .header("set-cookie")
            .contains("Secure")
    );
    for path in [
        "/metrics",
        "/v1/events",
        "/v1/sales/drop/orders",
        "/v1/sales/drop/audit",
        "/x.html",
    ] {
        front
            .site
            .call(ADMIN_TOKEN, "GET", path, Value::Null)
            .await
            .refused(404, "not_found");
    }
    send(
        front
            .site
            .request("POST", "/v1/sessions")
            .body(" ".repeat(9000)),
    )
    .await
    .refused(413, "too_large");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_address_behind_the_cdn_is_recorded_and_only_a_flood_from_it_is_limited_exclusive() {
    let stack = Stack::start_stores()
        .run(1, 1)
        .await
        .open(5, json!({}))
        .await;
    let (front, ann) = (front(&stack), stack.buyer("ann"));
    let from = |address: &str, method, path: &str| {
        send(
            front
                .site
                .request(method, path)
                .bearer_auth(&ann.session)
                .header("origin", "https://shop.example")
                .header("x-forwarded-for", address),
        )
    };
    from("203.0.113.9, 198.51.100.7", "POST", &ann.path())
        .await
        .expect(202);
    stack.settled().await;
    assert_eq!(stack.rows("claims").await[0]["address"], "198.51.100.7");

    assert_eq!(
        count(
            &all((0..5000).map(|_| from("198.51.100.1", "GET", "/v1/sales/drop"))).await,
            200
        ),
        5000
    );
    let flood = [
        "-t1",
        "-c16",
        "-d2s",
        "-H",
        "x-forwarded-for: 198.51.100.2",
        &format!("{}/v1/sales/drop", front.site.url),
    ];
    assert!(run(Command::new("wrk").args(flood)).contains("Non-2xx"));
    let replies = all((0..2000).map(|_| from("198.51.100.2", "GET", "/v1/sales/drop"))).await;
    let limited = replies
        .into_iter()
        .find(|reply| reply.status != 200)
        .unwrap();
    assert_eq!(
        limited.header("access-control-allow-origin"),
        "https://shop.example"
    );
    limited.refused(429, "rate_limited");
    from("198.51.100.3", "GET", "/v1/sales/drop")
        .await
        .expect(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_shops_large_cookies_pass_and_its_page_can_read_nginxs_own_refusals() {
    let mut stack = Stack::start_stores()
        .run(1, 1)
        .await
        .open(5, json!({}))
        .await;
    let (front, ann) = (front(&stack), stack.buyer("ann"));
    let with_cookie = |bytes: usize| {
        let cookies = format!(
            "basket={}; flashsale_session={}",
            "x".repeat(bytes),
            ann.session
        );
        send(
            front
                .site
                .request("GET", "/v1/sessions")
                .header("cookie", cookies),
        )
    };
    with_cookie(14_000).await.expect(200);
    with_cookie(17_000).await.refused(431, "too_large");

    stack.edges[0].kill();
    let reply = send(
        front
            .site
            .request("GET", "/v1/time")
            .header("origin", "https://shop.example"),
    )
    .await;
    assert_eq!(
        reply.header("access-control-allow-origin"),
        "https://shop.example"
    );
    assert_eq!(reply.header("access-control-expose-headers"), "retry-after");
    reply.refused(503, "unavailable");
}
