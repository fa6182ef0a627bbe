//! Webhooks, and polling for events.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering::SeqCst};

use flashsale::http::{self, Handler};
use parking_lot::Mutex;

use crate::support::*;

pub const WEBHOOK_SECRET: &str = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";
const NEXT_SECRET: &str = "whsec_ZmVkY2JhOTg3NjU0MzIxMGZlZGNiYTk4NzY1NDMyMTA=";
pub const HANGS: u16 = 0;
const ACCEPTS_SLOWLY: u16 = 1;

/// A shop's endpoint, which checks signatures with the specification's own library.
pub struct Endpoint {
    pub status: AtomicU16,
    /// Each must have signed.
    pub secrets: Mutex<Vec<String>>,
    retry_after: Mutex<Option<&'static str>>,
    /// Each attempt's `webhook-id`, body, and the status that it got.
    attempts: Mutex<Vec<(String, Value, u16)>>,
}

impl Handler for Endpoint {
    async fn handle(&self, request: http::Request, _: IpAddr) -> http::Reply {
        let (head, body) = request.into_parts();
        let (body, status) = (
            http::read_body(body, 4096).await.unwrap(),
            self.status.load(SeqCst),
        );
        let is_signed = |secret: &String| {
            standardwebhooks::Webhook::new(secret)
                .unwrap()
                .verify(&body, &head.headers)
                .is_ok()
        };
        let is_genuine = self.secrets.lock().iter().all(is_signed) && head.uri == "/hook";
        let id = if is_genuine {
            head.headers["webhook-id"].to_str().unwrap()
        } else {
            "forged"
        };
        self.attempts.lock().push((
            id.into(),
            serde_json::from_slice(&body).unwrap_or_default(),
            status,
        ));
        match status {
            HANGS => sleep_ms(60_000).await,
            ACCEPTS_SLOWLY => sleep_ms(12_000).await,
            _ => {}
        }
        let mut reply = http::empty(status.max(200).try_into().unwrap());
        reply
            .headers_mut()
            .insert("location", "/elsewhere".try_into().unwrap());
        if let Some(wait) = *self.retry_after.lock() {
            reply
                .headers_mut()
                .insert("retry-after", wait.try_into().unwrap());
        }
        reply
    }
}

impl Endpoint {
    /// With its URL.
    pub async fn listening(status: u16) -> (Arc<Self>, String) {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook", listener.local_addr().unwrap());
        let endpoint = Arc::new(Self {
            status: status.into(),
            secrets: Mutex::new(vec![WEBHOOK_SECRET.into(), NEXT_SECRET.into()]),
            retry_after: Mutex::default(),
            attempts: Mutex::default(),
        });
        tokio::spawn(http::serve(
            listener,
            endpoint.clone(),
            1000,
            Default::default(),
        ));
        (endpoint, url)
    }

    pub fn delivered(&self) -> BTreeMap<String, Value> {
        self.attempts
            .lock()
            .iter()
            .filter(|attempt| attempt.2 == 204)
            .map(|(id, body, _)| (id.clone(), body.clone()))
            .collect()
    }
}

pub async fn with_endpoint(status: u16) -> (Stack, Arc<Endpoint>) {
    let (endpoint, url) = Endpoint::listening(status).await;
    let stack = Stack::start_stores()
        .set("WEBHOOK_URL", url)
        .set("WEBHOOK_SECRET", WEBHOOK_SECRET);
    (
        stack.set("WEBHOOK_SECRET_ALT", NEXT_SECRET).run(1, 1).await,
        endpoint,
    )
}

#[tokio::test(flavor = "multi_thread")]
async fn each_change_of_an_order_is_delivered_signed_as_it_stood_then() {
    let (stack, endpoint) = with_endpoint(204).await;
    stack.create(5, json!({"pay_within_seconds": 1})).await;
    let ann = stack.buyer("ann");
    let order = ann.win().await;
    ann.reaches("expired").await;
    stack.pay(&order, "payment").await.expect(200);
    let last = stack
        .order("cancel", &order, json!({"refunded": true}))
        .await
        .expect(200);
    wait_until!(endpoint.delivered().len() == 4);

    wait_until!(stack.read("/v1/backlog").await["webhooks"]["pending"] == 0);
    let events = list(&stack.read("/v1/events").await["events"]);
    let story: Vec<_> = events
        .iter()
        .map(|e| {
            json!([
                e["type"],
                e["data"]["version"],
                e["data"]["reference"],
                e["delivery"]["state"]
            ])
        })
        .collect();
    let expected = json!([
        ["order.reserved", 1, null, "delivered"],
        ["order.expired", 2, null, "delivered"],
        ["order.paid", 3, "payment", "delivered"],
        ["order.cancelled", 4, "payment", "delivered"],
    ]);
    assert_eq!((json!(story), &events[3]["data"]), (expected, &last));
    for event in &events {
        assert_eq!(
            endpoint.delivered()[&text(&event["id"])],
            json!({"type": event["type"], "timestamp": event["timestamp"], "data": event["data"]})
        );
    }
    stack
        .admin(
            "POST",
            &format!("/v1/events/{}/replay", text(&events[0]["cursor"])),
            Value::Null,
        )
        .await
        .expect(200);
    wait_until!(
        endpoint
            .attempts
            .lock()
            .iter()
            .filter(|attempt| events[0]["id"] == attempt.0)
            .count()
            == 2
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_endpoint_that_was_down_gets_every_event_although_the_worker_was_killed() {
    let (mut stack, endpoint) = with_endpoint(500).await;
    stack.create(200, json!({})).await;
    all(stack.crowd("first", 100).iter().map(Buyer::buy)).await;
    wait_until!(
        stack.read("/v1/events?delivery=failing").await["events"][0]["delivery"]["last_error"]
            .is_string()
    );
    endpoint.status.store(HANGS, SeqCst);
    wait_until!(
        endpoint
            .attempts
            .lock()
            .iter()
            .any(|attempt| attempt.2 == HANGS)
    );
    // Settling goes on while deliveries hang.
    stack.sell_out(200).await;
    stack.workers[0].restart().await;
    endpoint.status.store(204, SeqCst);
    wait_until!(endpoint.delivered().len() == 200);
    let delivered = endpoint.delivered();
    assert!(
        endpoint
            .attempts
            .lock()
            .iter()
            .all(|(id, body, _)| delivered.get(id) == Some(body) && id != "forged")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_redirect_is_a_failure_that_is_given_up_after_a_day_and_can_be_replayed() {
    let (stack, endpoint) = with_endpoint(307).await;
    stack.create(1, json!({})).await;
    stack.buyer("ann").win().await;
    let delivery = async || stack.read("/v1/events").await["events"][0]["delivery"].take();
    wait_until!(delivery().await["attempts"] == 2, 10_000);
    assert_eq!(
        delivery().await["last_error"],
        "the shop answered 307 Temporary Redirect"
    );
    assert!(
        endpoint
            .attempts
            .lock()
            .iter()
            .all(|attempt| attempt.0 != "forged")
    );
    stack.sql("UPDATE flashsale.deliveries SET queued_at = now() - interval '25 hours', next_attempt_at = now()");
    wait_until!(delivery().await["state"] == "failed");

    endpoint.status.store(204, SeqCst);
    assert_eq!(
        stack
            .admin("POST", "/v1/events/replay", Value::Null)
            .await
            .expect(200)["events"],
        1
    );
    wait_until!(delivery().await["state"] == "delivered");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_event_cursor_skips_nothing_when_commits_overtake_each_other() {
    let stack = Stack::start_stores().run(1, 2).await;
    let sales: Vec<_> = (0..12).map(|n| format!("sale-{n}")).collect();
    all(sales.iter().map(|id| stack.create(100, json!({"id": id})))).await;
    stack.sql(
        "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(random() / 5); RETURN NULL; END'; \
         CREATE TRIGGER dawdle AFTER INSERT ON flashsale.event_batches EXECUTE FUNCTION dawdle()",
    );
    let buying = async {
        for buyer in stack.crowd("buyer", 100) {
            all(sales
                .iter()
                .map(async |sale| buyer.in_sale(sale).buy().await.expect(202)))
            .await;
            sleep_ms(10).await;
        }
    };
    let polling = async {
        let (mut ids, mut cursor) = (Vec::new(), String::new());
        wait_until!({
            let page = stack.workers[ids.len() % 2]
                .site
                .call(
                    ORDERS_TOKEN,
                    "GET",
                    &format!("/v1/events?limit=77&after={cursor}"),
                    Value::Null,
                )
                .await
                .expect(200);
            ids.extend(list(&page["events"]).iter().map(|event| text(&event["id"])));
            cursor = text(&page["cursor"]);
            ids.len() >= 1200
        });
        ids
    };
    let ((), ids) = tokio::join!(buying, polling);
    assert_eq!(
        (
            ids.len(),
            ids.iter().collect::<std::collections::HashSet<_>>().len()
        ),
        (1200, 1200)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_endpoint_that_is_gone_is_left_alone_until_a_replay() {
    let (mut stack, endpoint) = with_endpoint(410).await;
    stack.create(5, json!({})).await;
    stack.buyer("ann").win().await;
    wait_until!(stack.read("/v1/backlog").await["webhooks"]["stopped"] == true);
    stack.workers[0].restart().await;
    stack.buyer("bo").win().await;
    sleep_ms(3000).await;
    assert_eq!(endpoint.attempts.lock().len(), 1);

    endpoint.status.store(204, SeqCst);
    stack
        .admin("POST", "/v1/events/replay", Value::Null)
        .await
        .expect(200);
    wait_until!(endpoint.delivered().len() == 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_overloaded_endpoint_is_called_less_and_not_before_it_says() {
    let (stack, endpoint) = with_endpoint(429).await;
    *endpoint.retry_after.lock() = Some("5");
    stack.create(1000, json!({})).await;
    stack.buyer("ann").win().await;
    wait_until!(stack.read("/v1/events").await["events"][0]["delivery"]["attempts"] == 1);
    let refused_at = Instant::now();
    *endpoint.retry_after.lock() = None;
    endpoint.status.store(502, SeqCst);
    all(stack.crowd("buyer", 499).iter().map(Buyer::buy)).await;
    wait_until!(endpoint.attempts.lock().len() > 1);
    assert!(refused_at.elapsed() > Duration::from_secs(4));

    sleep_ms(4000).await;
    // 32, then 16, 8 and so on, a second apart.
    assert!(
        endpoint.attempts.lock().len() < 100,
        "{}",
        endpoint.attempts.lock().len()
    );
    endpoint.status.store(204, SeqCst);
    wait_until!(endpoint.delivered().len() == 500);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_endpoint_has_fifteen_seconds_to_answer() {
    let (stack, endpoint) = with_endpoint(ACCEPTS_SLOWLY).await;
    stack.create(1, json!({})).await;
    stack.buyer("ann").win().await;
    wait_until!(stack.read("/v1/events").await["events"][0]["delivery"]["state"] == "delivered");
    assert_eq!(endpoint.attempts.lock().len(), 1);
}
