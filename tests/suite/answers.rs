//! Guarantee 4 through edits and clock steps.

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_claim_is_never_made_at_another_price_than_the_one_that_it_states() {
    let stack = Stack::selling(100, json!({})).await;
    let ann = stack.buyer("ann");
    ann.choose(json!({"price": 19.9})).await.expect(202);
    stack
        .edit(json!({"items": [{"sku": "a", "price": "199.00"}]}))
        .await
        .expect(200);

    let prices = [json!("19.90"), json!("199.00"), Value::Null];
    let crowd = stack.crowd("buyer", 60);
    let claims = crowd.iter().zip(prices.iter().cycle());
    let replies = all(claims.map(|(buyer, price)| buyer.choose(json!({"price": price})))).await;
    for (reply, expected) in replies.iter().zip(["price_changed", "", ""].iter().cycle()) {
        assert_eq!(reply.code(), *expected);
    }
    assert_eq!(
        crowd[1].reaches("won").await["order"]["unit_price"],
        "199.00"
    );
    let repeated = ann.choose(json!({"price": "19.90"})).await.expect(200);
    assert_eq!(repeated["order"]["unit_price"], "19.90");
    crowd[0]
        .choose(json!({"price": "19,90"}))
        .await
        .refused(400, "invalid_request");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_holder_is_shown_their_claim_whatever_is_edited() {
    let stack = Stack::selling(9, json!({"max_quantity": 3})).await;
    let (ann, bo) = (stack.buyer("ann"), stack.buyer("bo"));
    let claim = json!({"quantity": 3});
    ann.choose(claim.clone()).await.expect(202);
    let order = ann.order().await;
    for (edit, status_for_others) in [
        (json!({"max_quantity": 1}), 400),
        (json!({"max_quantity": 3, "items": [item("b", 1)]}), 400),
        (json!({"visible_at": in_ms(600_000)}), 404),
    ] {
        stack.edit(edit).await.expect(200);
        sleep_ms(300).await;
        assert_eq!(bo.choose(claim.clone()).await.status, status_for_others);
        let path = text(&ann.ask("path", Value::Null).await.expect(200)["path"]);
        assert_eq!(
            ann.post(&path, claim.clone()).await.expect(200)["order"]["id"],
            order
        );
        assert_eq!(ann.order().await, order);
    }
    bo.result().await.refused(404, "not_found");
    bo.post("/v1/sales/drop/buy/guess", Value::Null)
        .await
        .refused(404, "not_found");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_holder_who_loses_early_access_is_still_shown_their_claim() {
    let early = json!({"group": "vip", "starts_at": in_ms(-1000)});
    let stack = Stack::selling(
        5,
        json!({"starts_at": in_ms(600_000), "early_access": early}),
    )
    .await;
    let order = Buyer::new(stack.edge(), "ann", &["vip"]).win().await;
    for edge in &stack.edges {
        let ann = Buyer::new(&edge.site, "ann", &[]);
        ann.ask("path", Value::Null).await.expect(200);
        assert_eq!(ann.buy().await.expect(200)["order"]["id"], order);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn lifting_a_block_gives_back_the_try_that_it_took() {
    let stack = Stack::selling(5, json!({"retries": 0})).await;
    let ann = stack.buyer("ann");
    let first = ann.win().await;
    for method in ["POST", "DELETE"] {
        stack
            .admin(method, "/v1/sales/drop/blocked", json!({"buyers": ["ann"]}))
            .await
            .expect(200);
    }
    let second = ann.win().await;
    assert_ne!(second, first);
    stack
        .order("cancel", &second, Value::Null)
        .await
        .expect(200);
    ann.buy().await.refused(409, "already_claimed");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_path_skips_neither_a_new_captcha_nor_that_of_a_sale_which_replaces_its_own() {
    let stack = Stack::selling(5, json!({"captcha": "math"})).await;
    let ann = stack.buyer("ann");
    let challenge = ann.ask("challenge", Value::Null).await.expect(200);
    let solved = text(&ann.ask("path", ann.solve(&challenge)).await.expect(200)["path"]);
    stack.edit(json!({"paused": true})).await.expect(200);
    stack
        .admin("DELETE", "/v1/sales/drop", Value::Null)
        .await
        .expect(204);
    wait_until!(stack.edge().get("/v1/sales/drop").await.status == 404);
    stack.create(5, json!({"captcha": "math"})).await;
    ann.post(&solved, Value::Null)
        .await
        .refused(403, "invalid_path");

    let set_captcha = async |kind: &str| {
        stack.edit(json!({"captcha": kind})).await.expect(200);
        wait_until!(stack.edge().get("/v1/sales/drop").await.body["captcha"] == kind);
    };
    set_captcha("none").await;
    let free = text(&ann.ask("path", Value::Null).await.expect(200)["path"]);
    set_captcha("math").await;
    ann.post(&free, Value::Null)
        .await
        .refused(403, "invalid_path");
}

async fn with_settable_clock() -> (Stack, RedisClock) {
    let mut stack = Stack::start_stores();
    let clock = RedisClock::install(&mut stack);
    (stack.run(2, 1).await, clock)
}

#[tokio::test(flavor = "multi_thread")]
async fn running_edges_follow_rediss_clock_when_it_is_stepped() {
    let (stack, clock) = with_settable_clock().await;
    stack.create(5, json!({"starts_at": in_ms(290_000)})).await;
    stack.everywhere("upcoming").await;
    clock.set_ahead(300);
    stack.everywhere("open").await;
    let order = stack.buyer("ann").win().await;
    clock.set_ahead(0);
    stack.everywhere("upcoming").await;
    for edge in &stack.edges {
        assert_eq!(stack.buyer("ann").on(&edge.site).order().await, order);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clock_that_was_an_hour_fast_for_a_moment_closes_nothing_for_that_hour() {
    let (stack, clock) = with_settable_clock().await;
    stack.create(0, json!({"ends_at": in_ms(86_400_000)})).await;
    stack
        .create(
            5,
            json!({"id": "paused", "ends_at": in_ms(86_400_000), "paused": true}),
        )
        .await;
    stack
        .create(5, json!({"id": "limited", "ends_at": in_ms(86_400_000)}))
        .await;
    let eager = stack.buyer("eager").in_sale("limited");
    clock.set_ahead(3600);
    stack.restock(1).await.expect(200);
    stack.cli(&["sale", "resume", "paused"]).ok();
    wait_until!(eager.ask("path", Value::Null).await.status == 429);
    clock.set_ahead(0);

    stack.buyer("ann").win().await;
    stack.buyer("ann").in_sale("paused").win().await;
    wait_until!(eager.ask("path", Value::Null).await.status == 200);
}
