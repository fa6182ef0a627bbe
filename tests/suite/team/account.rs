//! Keys, roles, the history, and the ids of requests.

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_key_does_what_its_role_allows_until_it_is_revoked_on_every_worker() {
    let stack = Stack::start_stores()
        .run(1, 2)
        .await
        .open(5, json!({}))
        .await;
    let order = stack.buyer("ann").win().await;
    let other_worker = &stack.workers[1].site;
    let confirm = format!("/v1/orders/{order}/confirm");
    let buyers = json!({"buyers": ["bot"]});
    // Each with the number of roles that may, from the admin down.
    let calls = [
        (3, "GET", "/v1/sales/drop/report", Value::Null),
        (3, "GET", "/v1/buyers?buyer=ann", Value::Null),
        (2, "POST", &confirm, json!({"reference": "payment"})),
        (2, "POST", "/v1/sales/drop/blocked", buyers.clone()),
        (1, "POST", "/v1/sales/drop/groups/vip", buyers),
        (1, "PATCH", "/v1/sales/drop", json!({"title": "Encore"})),
        (1, "POST", "/v1/buyers/erase", json!({"buyer": "nobody"})),
        (1, "GET", "/v1/keys", Value::Null),
        (1, "GET", "/v1/webhooks", Value::Null),
    ];
    for (rank, role) in ["admin", "support", "viewer"].into_iter().enumerate() {
        let name = format!("the {role}");
        let token = stack.add_key(&name, role);
        for (roles, method, path, body) in &calls {
            let reply = other_worker.call(&token, method, path, body.clone()).await;
            assert_eq!(
                reply.status,
                if rank < *roles { 200 } else { 403 },
                "{role}: {path}"
            );
        }
        let dump = std::fs::read_to_string(stack.back_up()).unwrap();
        assert!(
            dump.contains(&name) && !dump.contains(&token) && !dump.contains(&hex::encode(&token))
        );
        stack
            .cli(&["key", "add", &name, "--role=admin"])
            .fails_with("there is a key of that name");
        stack.cli(&["key", "revoke", &name]).ok();
        other_worker
            .call(&token, "GET", "/v1/me", Value::Null)
            .await
            .refused(401, "unauthenticated");
    }
    other_worker
        .call(ORDERS_TOKEN, "GET", "/v1/buyers?buyer=ann", Value::Null)
        .await
        .refused(403, "forbidden");
    stack
        .cli(&["key", "add", "Admin", "--role=viewer"])
        .fails_with("reserved");
    let changes = stack.read("/v1/history?limit=2").await;
    assert_eq!(
        column(&changes["history"], "action"),
        json!(["remove_key", "add_key"])
    );
    assert_eq!(
        changes["history"][0]["before"],
        json!({"name": "the viewer", "role": "viewer"})
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn every_change_is_recorded_with_its_author_and_none_is_made_unrecorded() {
    let stack = Stack::selling(5, json!({})).await;
    let (token, worker) = (stack.add_key("kim", "admin"), &stack.workers[0].site);
    let order = stack.buyer("ann").win().await;
    let price = json!({"items": [{"sku": "a", "price": 25}]});
    let edit = worker
        .request("PATCH", "/v1/sales/drop")
        .bearer_auth(&token)
        .json(&price);
    send(edit.header("x-request-id", "from-the-proxy"))
        .await
        .expect(200);
    for _ in 0..2 {
        stack.edit(json!({"paused": true})).await.expect(200);
        stack.pay(&order, "payment").await.expect(200);
    }
    stack.restock(0).await.refused(409, "stock_too_low");
    worker
        .call(
            &token,
            "POST",
            "/v1/sales/drop/blocked",
            json!({"buyers": ["bot"]}),
        )
        .await
        .expect(200);

    stack.sql("ALTER TABLE flashsale.history ADD CONSTRAINT is_full CHECK (false) NOT VALID");
    assert!(
        stack
            .edit(json!({"title": "Unrecorded"}))
            .await
            .is_unknown()
    );
    assert_eq!(stack.read("/v1/sales/drop").await["title"], "A drop");
    stack.sql("ALTER TABLE flashsale.history DROP CONSTRAINT is_full");
    wait_until!(
        worker
            .call(&token, "POST", "/v1/sales/drop/abort", Value::Null)
            .await
            .status
            == 200
    );

    let mut entries = Vec::new();
    let mut after = Some(String::new());
    while let Some(cursor) = after {
        let page = stack
            .read(&format!("/v1/sales/drop/history?limit=4&after={cursor}"))
            .await;
        entries.extend(list(&page["history"]));
        after = page["next"].as_str().map(Into::into);
    }
    entries.reverse();
    let acts: Value = entries
        .iter()
        .map(|entry| pick(entry, ["actor", "action"]))
        .collect();
    let expected = json!([
        ["admin", "create"],
        ["kim", "edit"],
        ["admin", "pause"],
        ["orders", "confirm"],
        ["kim", "block"],
        ["kim", "abort"]
    ]);
    assert_eq!(acts, expected);
    assert_eq!(
        pick(&entries[1], ["before", "after", "request_id"]),
        json!([{"items[a].price": "19.90"}, {"items[a].price": "25.00"}, "from-the-proxy"])
    );
    assert_eq!(
        pick(&entries[3], ["order", "after"]),
        json!([order, {"state": "paid"}])
    );
    assert!(
        stack
            .cli(&["sale", "history", SALE])
            .ok()
            .contains("items[a].price: 19.90 -> 25.00")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_optional_log_says_what_a_buyer_was_answered_and_stays_bounded() {
    let stack = Stack::start_stores()
        .set("OUTCOME_LOG", 1600)
        .set("LIMIT_PER_SECOND", 10_000)
        .run(1, 1)
        .await
        .open(1, json!({}))
        .await;
    stack.buyer("ann").win().await;
    stack.everywhere("sold_out").await;
    let bob = stack.buyer("bob");
    let refusal = bob.buy().await;
    let outcomes = async || stack.read("/v1/buyers?buyer=bob").await["outcomes"].take();
    wait_until!(outcomes().await != json!([]));
    assert_eq!(
        pick(
            &outcomes().await[0],
            ["sale", "route", "code", "request_id"]
        ),
        json!([SALE, "buy", "sold_out", refusal.header("x-request-id")])
    );
    assert!(
        stack
            .cli(&["buyer", "show", "bob"])
            .ok()
            .contains("sold_out")
    );

    all((0..1500).map(|_| bob.buy())).await;
    wait_until!(
        !outcomes()
            .await
            .to_string()
            .contains(refusal.header("x-request-id"))
    );
    assert!(list(&outcomes().await).len() < 400);

    let unfit = stack
        .edge()
        .request("GET", "/v1/time")
        .header("x-request-id", "two \"words\"");
    assert!(
        send(unfit)
            .await
            .header("x-request-id")
            .parse::<u64>()
            .is_ok()
    );
}
