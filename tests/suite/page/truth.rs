//! The page says nothing that the ledger would contradict, and goes on following it.

use flashsale::servers::{Nginx, NginxSite, free_port};

use super::*;

/// Lets a test keep the page from hearing of edits, and read how it asks.
const STALE_SALE_ON_REQUEST: &str = r#"
    const watchedFetch = fetch;
    window.fetch = async (url, options) => {
        if (url !== "/v1/sales/drop") return watchedFetch(url, options);
        window.polled = options;
        if (!window.isStale) window.lastSale = await watchedFetch(url, options);
        return window.lastSale.clone();
    };"#;

const NO_TIME_AND_A_DAY_FAST: &str = r#"
    const RealDate = Date, timedFetch = fetch, askedAt = [];
    window.Date = class extends RealDate { static now() { return RealDate.now() + 864e5; } };
    window.fetch = async (url, options) => {
        if (url !== "/v1/time") return timedFetch(url, options);
        askedAt.push(performance.now());
        return new Response('{"code": "unavailable"}', { status: 503 });
    };"#;

/// From the reply to a claim on, no call is answered.
const OUTAGE_AT_THE_CLAIM: &str = r#"
    const workingFetch = fetch;
    window.fetch = async (url, options) => {
        if (sessionStorage.isDown && url.startsWith("/v1/")) throw new TypeError("down");
        const reply = await workingFetch(url, options);
        if (!url.includes("/buy/")) return reply;
        sessionStorage.isDown = true;
        throw new TypeError("lost");
    };"#;

#[tokio::test(flavor = "multi_thread")]
async fn a_buyer_loses_then_sees_the_sale_reopen() {
    let mut stack = Stack::selling(1, json!({"tolerance": 2})).await;
    let browser = signed_in(&stack, "bo").await;
    stack.workers[0].kill();
    stack.buyer("ann").buy().await.expect(202);
    browser.click("#buy").await;
    browser.reaches("queued").await;
    stack.workers[0].restart().await;
    browser.reaches("sold_out").await;
    browser.reaches("lost").await;
    stack.restock(2).await.expect(200);
    browser.reaches("reopened").await;
    browser.click("#buy").await;
    browser.reaches("won").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lost_reply_and_a_forgotten_claim_are_both_made_good() {
    let mut stack = Stack::selling(5, json!({})).await;
    let browser = signed_in(&stack, "ann").await;
    browser.reaches("open").await;
    stack.workers[0].kill();
    browser.eval("window.losesReply = true").await;
    browser.click("#buy").await;
    browser.reaches("unknown").await;
    browser.reaches("queued").await;
    stack.redis(&["FLUSHALL"]);
    stack.workers[0].restart().await;
    browser.reaches("won").await;
    assert_eq!(stack.rows("claims").await.len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reopened_sale_offers_the_item_that_came_back() {
    let stack = Stack::selling(0, json!({"items": [item("a", 0), item("b", 0)]})).await;
    let browser = signed_in(&stack, "ann").await;
    browser.reaches("sold_out").await;
    stack
        .edit(json!({"items": [{"sku": "b", "stock": 1}]}))
        .await
        .expect(200);
    browser.click("input[value=b]").await;
    browser.click("#buy").await;
    browser.shows("[data-screen=won]", "Item b").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_claims_only_at_the_price_that_it_shows_and_then_shows_the_orders_own() {
    let stack = Stack::selling(5, json!({})).await;
    let browser = browser(&stack.dir, json!({})).await;
    browser.before_every_page(STALE_SALE_ON_REQUEST).await;
    browser.go(&stack.signed_in_page("ann")).await;
    browser.reaches("open").await;
    assert_eq!(
        browser.eval("[polled.credentials, polled.cache]").await,
        json!(["omit", "no-cache"])
    );
    browser.eval("window.isStale = true").await;
    stack
        .edit(json!({"items": [{"sku": "a", "price": "199.00"}]}))
        .await
        .expect(200);
    browser.click("#buy").await;
    browser.shows("#note", "price has changed").await;
    assert_eq!(stack.buyer("ann").status().await, "none");

    browser.eval("window.isStale = false").await;
    browser.shows(".price", "199.00").await;
    browser.click("#buy").await;
    browser.reaches("won").await;
    stack
        .edit(json!({"title": "Cheaper", "items": [{"sku": "a", "price": "5.00"}]}))
        .await
        .expect(200);
    browser.shows("h1", "Cheaper").await;
    browser.shows(".claim", "199.00").await;

    stack
        .edit(json!({"visible_at": in_ms(600_000)}))
        .await
        .expect(200);
    wait_until!(stack.edge().get("/v1/sales/drop").await.status == 404);
    browser.command("/refresh", json!({})).await;
    browser.reaches("won").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_outcome_is_called_unknown_through_an_outage_and_a_reload_behind_nginx() {
    let mut stack = Stack::selling(5, json!({})).await;
    let site = NginxSite {
        port: free_port().unwrap(),
        edges: stack.edges.iter().map(|edge| edge.port).collect(),
        certificate_and_key: None,
        storefront: None,
        cdn: None,
    };
    let _nginx = Nginx::start(&site).unwrap();
    let browser = browser(&stack.dir, json!({})).await;
    browser.before_every_page(HURRY).await;
    browser.before_every_page(OUTAGE_AT_THE_CLAIM).await;
    browser
        .go(&format!(
            "{}/s/drop#token={}",
            Site::at(site.port).url,
            shop_token("ann")
        ))
        .await;
    browser.click("#buy").await;
    browser.shows("[data-screen=unknown]", "Item a").await;
    stack.buyer("ann").reaches("won").await;

    stack.edges.iter_mut().for_each(Daemon::kill);
    browser.eval("delete sessionStorage.isDown").await;
    browser.command("/refresh", json!({})).await;
    browser.shows("#connection", "cannot be reached").await;
    assert_eq!(browser.text("#sign_in").await, "");
    for edge in &mut stack.edges {
        edge.restart().await;
    }
    browser.reaches("won").await;
    assert_eq!(stack.rows("claims").await.len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_entrant_is_told_of_a_block_a_lift_and_an_abort() {
    let stack = Stack::selling(5, json!({"draw_at": in_ms(600_000)})).await;
    let browser = signed_in(&stack, "ann").await;
    browser.click("#buy").await;
    browser.reaches("entered").await;
    let ann = json!({"buyers": ["ann"]});
    stack
        .admin("POST", "/v1/sales/drop/blocked", ann.clone())
        .await
        .expect(200);
    browser
        .shows("[data-screen=lost]", "excluded your account")
        .await;
    browser.reaches("blocked").await;
    assert_eq!(browser.text("#buy").await, "");
    stack
        .admin("DELETE", "/v1/sales/drop/blocked", ann)
        .await
        .expect(200);
    browser.click("#buy").await;
    browser.reaches("entered").await;
    stack
        .admin("POST", "/v1/sales/drop/abort", Value::Null)
        .await
        .expect(200);
    browser
        .shows("[data-screen=lost]", "called the sale off")
        .await;
    browser.reaches("ended").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_order_is_followed_past_its_expiry_a_late_payment_and_a_refund() {
    let stack = Stack::selling(5, json!({"pay_within_seconds": 2, "retries": 0})).await;
    let browser = signed_in(&stack, "ann").await;
    browser.click("#buy").await;
    browser.reaches("expired").await;
    browser.reaches("no_retries").await;
    assert_eq!(browser.text("#buy").await, "");
    let order = text(&stack.rows("orders").await[0]["id"]);
    stack.pay(&order, "late").await.expect(200);
    browser.reaches("paid").await;
    stack.refund(&order).await;
    browser.shows("[data-screen=cancelled]", "refunded").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn no_countdown_runs_once_early_access_has_taken_everything() {
    let early = json!({"group": "members", "starts_at": in_ms(-1000)});
    let rules =
        json!({"starts_at": in_ms(600_000), "early_access": early, "pay_within_seconds": 86400});
    let stack = Stack::selling(1, rules).await;
    let browser = signed_in(&stack, "ann").await;
    browser.shows("#countdown", "00:09:").await;
    browser.shows("#terms", "Held for 1 d").await;
    browser.shows("#terms", "Early access for members: ").await;
    Buyer::new(stack.edge(), "bo", &["members"]).win().await;
    browser.reaches("sold_out").await;
    assert_eq!(browser.eval("countdown.hidden").await, true);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_without_the_time_does_not_trust_its_own_and_leaves_a_busy_clock_alone() {
    let stack = Stack::selling(5, json!({"starts_at": in_ms(600_000)})).await;
    let browser = browser(&stack.dir, json!({})).await;
    browser.before_every_page(NO_TIME_AND_A_DAY_FAST).await;
    browser.go(&stack.signed_in_page("ann")).await;
    browser.reaches("upcoming").await;
    wait_until!(list(&browser.eval("askedAt").await).len() >= 3);
    assert_eq!(browser.eval("askedAt[2] - askedAt[0] > 3000").await, true);
    browser.reaches("upcoming").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_captcha_outlasts_too_many_new_pictures_and_goes_with_its_sale() {
    let stack = Stack::selling(5, json!({"captcha": "math"})).await;
    let browser = signed_in(&stack, "ann").await;
    browser.click("#buy").await;
    wait_until!({
        browser.click("#new_picture").await;
        browser.text("#note").await.contains("many pictures")
    });
    browser.reaches("captcha").await;
    stack
        .admin("POST", "/v1/sales/drop/abort", Value::Null)
        .await
        .expect(200);
    browser.reaches("ended").await;
    assert_eq!(browser.text("#question").await, "");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_item_that_is_removed_is_not_replaced_by_the_one_that_is_left() {
    let stack = Stack::selling(
        0,
        json!({"items": [item("a", 5), item("b", 5)], "starts_at": in_ms(600_000)}),
    )
    .await;
    let browser = signed_in(&stack, "ann").await;
    browser.click("input[value=a]").await;
    stack
        .edit(json!({"items": [{"sku": "a", "remove": true}], "starts_at": in_ms(0)}))
        .await
        .expect(200);
    browser.shows("#selection", "Choose").await;
    browser.click("input[value=b]").await;
    browser.shows("#selection", "Item b").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn page_shows_a_stopped_deadline_and_never_calls_a_failed_capture_paid() {
    let url = "https://shop.example/pay";
    let stack = Stack::selling(1, json!({"pay_within_seconds": 600, "checkout_url": url})).await;
    let order = stack.buyer("ann").win().await;
    let browser = signed_in(&stack, "ann").await;
    browser.shows("#claims", "Pay by").await;
    let heartbeat = json!({"checkout_url": url, "ok": false});
    stack
        .admin("PUT", "/v1/checkout-heartbeat", heartbeat)
        .await
        .expect(200);
    browser.shows("#claims", "is not running").await;

    let mut report = json!({
        "order": order,
        "provider": "stripe",
        "reference": "pi_1",
        "status": "authorized",
        "currency": "EUR",
        "authorized_amount": "19.90",
        "captured_amount": "0",
    });
    stack
        .admin("POST", "/v1/payments", report.clone())
        .await
        .expect(200);
    browser.reaches("payment_pending").await;
    report["capture_error"] = json!("declined");
    stack
        .admin("POST", "/v1/payments", report)
        .await
        .expect(200);
    browser.shows("#claims", "Nothing was charged").await;
}
