//! Events for claims, and several webhook endpoints.

use crate::support::*;
use crate::webhooks::{Endpoint, HANGS, with_endpoint};

async fn add(stack: &Stack, status: u16, types: &str) -> (std::sync::Arc<Endpoint>, String) {
    let (endpoint, url) = Endpoint::listening(status).await;
    let added = stack
        .cli(&["webhook", "add", &url, "--types", types, "--json"])
        .json();
    *endpoint.secrets.lock() = vec![text(&added["secret"])];
    (endpoint, text(&added["id"]))
}

fn types(endpoint: &Endpoint) -> Vec<String> {
    let mut types: Vec<_> = endpoint
        .delivered()
        .values()
        .map(|event| text(&event["type"]))
        .collect();
    types.sort();
    types.dedup();
    types
}

#[tokio::test(flavor = "multi_thread")]
async fn each_endpoint_gets_its_own_types_under_its_own_secret_and_a_dead_one_delays_no_other() {
    let (stack, default) = with_endpoint(204).await;
    let (dead, dead_id) = add(&stack, HANGS, "order.*,claim.*").await;
    let (mailer, _) = add(&stack, 204, "claim.lost").await;
    stack
        .create(20, json!({"draw_at": get_deferred_draw_time()}))
        .await;
    assert_eq!(
        count(
            &all(stack.crowd("entrant", 300).iter().map(Buyer::buy)).await,
            202
        ),
        300
    );
    stack.run_draw().await;
    wait_until!(mailer.delivered().len() == 280 && default.delivered().len() == 20);
    assert_eq!(
        (types(&mailer), types(&default)),
        (vec!["claim.lost".into()], vec!["order.reserved".into()])
    );

    wait_until!(
        column(
            &column(&stack.read("/v1/webhooks").await["webhooks"], "backlog"),
            "pending"
        ) == json!([0, 600, 0])
    );
    assert!(
        !stack
            .cli(&["webhook", "list", "--json"])
            .ok()
            .contains("whsec_")
    );
    assert_eq!(stack.read("/v1/backlog").await["webhooks"]["pending"], 600);
    dead.status.store(204, std::sync::atomic::Ordering::SeqCst);
    stack
        .cli(&["webhook", "edit", &dead_id, "--types", "order.reserved"])
        .ok();
    wait_until!(
        stack.read("/v1/backlog").await["webhooks"]["pending"] == 0,
        60_000
    );
    assert_eq!(dead.delivered(), default.delivered());
}

#[tokio::test(flavor = "multi_thread")]
async fn an_endpoint_is_added_once_rotated_and_removed() {
    let stack = Stack::selling(5, json!({})).await;
    stack.buyer("before").win().await;
    let (endpoint, id) = add(&stack, 204, "order.*").await;
    let url = stack.read(&format!("/v1/webhooks/{id}")).await["url"].take();
    assert_eq!(
        stack
            .admin("POST", "/v1/webhooks", json!({"url": url}))
            .await
            .expect(200)["id"],
        id
    );
    for bad in [
        json!({"url": "ftp://shop"}),
        json!({"url": url, "types": ["order.shipped"]}),
        json!({"url": url, "types": []}),
    ] {
        stack
            .admin("POST", "/v1/webhooks", bad)
            .await
            .refused(400, "invalid_request");
    }
    let rotated = stack.cli(&["webhook", "rotate", &id, "--json"]).json();
    endpoint.secrets.lock().push(text(&rotated["secret"]));
    sleep_ms(1000).await;
    stack.buyer("after").win().await;
    wait_until!(endpoint.delivered().len() == 1);
    let (id_of_event, event) = endpoint.delivered().pop_first().unwrap();
    assert!(id_of_event != "forged" && event["data"]["buyer"] == "after");

    stack.cli(&["webhook", "remove", &id]).ok();
    stack
        .cli(&["webhook", "replay", &id])
        .fails_with("no such webhook");
    for number in 0..=16 {
        let added = stack
            .admin(
                "POST",
                "/v1/webhooks",
                json!({"url": format!("{}/{number}", text(&url))}),
            )
            .await;
        assert_eq!(added.status, if number < 16 { 201 } else { 409 });
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn claim_events_go_only_to_a_poller_who_asks_and_show_the_claim_as_it_stood() {
    let stack = Stack::start().await;
    stack
        .create(
            1,
            json!({"draw_at": get_deferred_draw_time(), "pay_within_seconds": 600}),
        )
        .await;
    all(stack.crowd("entrant", 3).iter().map(Buyer::buy)).await;
    stack.run_draw().await;
    let ranked: Vec<_> = stack
        .ranking()
        .iter()
        .map(|name| stack.buyer(name))
        .collect();
    ranked[1]
        .withdraw(&ranked[1].reaches("standby").await)
        .await
        .expect(200);
    stack
        .pay(&ranked[0].order().await, "payment")
        .await
        .expect(200);

    let usual = stack.read("/v1/events").await;
    assert_eq!(
        column(&usual["events"], "type"),
        json!(["order.reserved", "order.paid"])
    );
    let events = list(&stack.read("/v1/events?types=claim.*").await["events"]);
    let story_of = |buyer: &Buyer| -> Value {
        let own = events
            .iter()
            .filter(|event| event["data"]["buyer"] == buyer.name);
        own.map(|event| pick(&event["data"], ["status", "place", "reason"]))
            .collect()
    };
    assert_eq!(
        story_of(&ranked[1]),
        json!([
            ["entered", null, null],
            ["standby", 1, null],
            ["withdrawn", 1, null]
        ])
    );
    assert_eq!(
        story_of(&ranked[2]),
        json!([
            ["entered", null, null],
            ["standby", 2, null],
            ["lost", 2, "no_stock"]
        ])
    );
    let page = stack
        .read("/v1/events?types=order.paid,claim.withdrawn&limit=1")
        .await;
    let rest = stack
        .read(&format!(
            "/v1/events?types=order.paid,claim.withdrawn&after={}",
            text(&page["next"])
        ))
        .await;
    assert_eq!(
        [
            column(&page["events"], "type"),
            column(&rest["events"], "type")
        ],
        [json!(["claim.withdrawn"]), json!(["order.paid"])]
    );
}
