//! Pages during and after a fault, and credentials after a sign-out.

use flashsale::servers::{Nginx, NginxSite};

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn post_that_the_outage_page_repeats_as_a_get_loses_nothing() {
    let mut shop = Shop::open(5, json!({})).await;
    let site = NginxSite {
        port: free_port().unwrap(),
        edges: vec![shop.stack.edges[0].port],
        storefront: Some(shop.fronts[0].port),
        certificate_and_key: None,
        cdn: None,
    };
    let _nginx = Nginx::start(&site).unwrap();
    let mut signer = shop.ask_for_code("ann@example.com").await;
    let mail = shop.mail.gets("ann@example.com", "").await;
    let (mut winner, _) = shop.winner("bo", 1).await;
    shop.fronts[0].kill();
    for visitor in [&mut signer, &mut winner] {
        visitor.url = Site::at(site.port).url;
        visitor
            .submit(&[("code", mail.code())])
            .await
            .reads("tries again by itself");
    }

    shop.fronts[0].restart().await;
    let [code_url, pay_url] = [signer.url.clone(), winner.url.clone()];
    wait_until!(signer.go(&code_url).await.screen() == "code");
    signer
        .submit(&[("code", mail.code())])
        .await
        .arrival(shop.stack.edge())
        .await;
    assert!(
        winner.go(&pay_url).await.url.contains("/pay/cs_"),
        "{}",
        winner.words()
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn return_from_stripe_retries_until_the_worker_is_back() {
    let mut shop = Shop::open(1, json!({})).await;
    let (mut visitor, _) = shop.winner("ann", 1).await;
    let session = visitor.click_pay().await;
    shop.stack.workers[0].kill();
    visitor
        .go(&shop.stripe.pay(&session, Card::Good).unwrap())
        .await
        .reads("do not pay again");
    shop.stack.workers[0].restart().await;
    assert_eq!(visitor.follow_refresh().await.screen(), "paid");
}

#[tokio::test(flavor = "multi_thread")]
async fn checkout_shows_the_deadline_and_drops_the_button_after_it() {
    let shop = Shop::open(1, json!({})).await;
    let order = shop.stack.buyer("ann@example.com").win().await;
    let link = shop
        .mail
        .gets("ann@example.com", "It is yours")
        .await
        .link()
        .to_owned();
    let mut visitor = Visitor::new();
    visitor.go(&link).await.reads("Pay by <time");
    let extension = json!({"pay_by": in_ms(300), "shorten": true});
    shop.stack
        .order("extend", &order, extension)
        .await
        .expect(200);
    sleep_ms(300).await;
    assert!(!visitor.go(&link).await.words().contains("<form"));
    assert_eq!(visitor.follow_refresh().await.screen(), "expired");
    visitor.reads("Nothing was charged");
}

#[tokio::test(flavor = "multi_thread")]
async fn only_the_signed_in_buyer_gets_their_address_filled_in_at_stripe() {
    let shop = Shop::open(1, json!({})).await;
    let (mut buyer, _) = shop.winner("ann@example.com", 1).await;
    let mut stranger = Visitor::new();
    stranger
        .go(shop
            .mail
            .gets("ann@example.com", "It is yours")
            .await
            .link())
        .await;
    let sessions = [buyer.click_pay().await, stranger.click_pay().await];
    let addresses = sessions
        .map(|id| shop.stripe.account.lock().find_session(&id).unwrap()["customer_email"].take());
    assert_eq!(addresses, [json!("ann@example.com"), Value::Null]);
}

#[tokio::test(flavor = "multi_thread")]
async fn sign_out_ends_a_copied_storefront_cookie_and_survives_a_redis_flush() {
    let mut shop = Shop::open(1, json!({})).await;
    let mut visitor = shop.ask_for_code("ann@example.com").await;
    visitor
        .submit(&[("code", shop.mail.gets("ann@example.com", "").await.code())])
        .await;
    let session = text(&visitor.arrival(shop.stack.edge()).await.1["session"]);
    let order = shop.stack.buyer("ann@example.com").win().await;
    let checkout_url = shop.at(&format!("/checkout?order={order}"));
    assert_eq!(visitor.go(&checkout_url).await.screen(), "won");

    shop.stack
        .edge()
        .call(&session, "DELETE", "/v1/sessions", Value::Null)
        .await
        .expect(204);
    assert_eq!(visitor.go(&checkout_url).await.screen(), "not_yours");

    wait_until!(shop.stack.sql("SELECT count(*) FROM flashsale.sign_outs") == "1");
    shop.stack.edges[0].kill();
    shop.stack.redis(&["FLUSHALL"]);
    shop.stack.edges[0].restart().await;
    let read_session = async || {
        shop.stack
            .edge()
            .call(&session, "GET", "/v1/sessions", Value::Null)
            .await
            .status
    };
    wait_until!(read_session().await != 503);
    assert_eq!(read_session().await, 401);
}

#[tokio::test(flavor = "multi_thread")]
async fn webhook_passwords_and_delivery_errors_are_hidden_from_viewers() {
    let stack = Stack::selling(1, json!({})).await;
    let webhook = json!({"url": "http://shop:hunter2@127.0.0.1:9/hook", "types": ["order.*"]});
    let id = text(
        &stack
            .admin("POST", "/v1/webhooks", webhook)
            .await
            .expect(201)["id"],
    );
    stack.buyer("ann").win().await;
    let path = format!("/v1/events?webhook={id}");
    wait_until!(stack.read(&path).await["events"][0]["delivery"]["last_error"].is_string());
    assert!(
        !stack
            .read("/v1/history")
            .await
            .to_string()
            .contains("hunter2")
    );
    let viewer_key = stack.add_key("viewer", "viewer");
    let reply = stack.workers[0]
        .site
        .call(&viewer_key, "GET", &path, Value::Null)
        .await;
    assert_eq!(
        reply.expect(200)["events"][0]["delivery"]["last_error"],
        Value::Null
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn open_checkout_page_shows_local_time_and_reloads_at_its_deadline() {
    let shop = Shop::open(1, json!({})).await;
    let order = shop.stack.buyer("ann@example.com").win().await;
    let browser = Browser::chromium(shop.stack.dir.path(), json!({})).await;
    browser.emulate_phone(360, 640).await;
    browser
        .devtools(
            "Emulation.setTimezoneOverride",
            json!({"timezoneId": "Asia/Tokyo"}),
        )
        .await;
    let mail = shop.mail.gets("ann@example.com", "It is yours").await;
    shop.stack
        .order(
            "extend",
            &order,
            json!({"pay_by": in_ms(8000), "shorten": true}),
        )
        .await
        .expect(200);
    browser.go(mail.link()).await;
    browser.shows("#deadline", "GMT+9").await;
    browser.screenshot("checkout-deadline").await;
    browser.shows("h1", "Order expired").await;
}
