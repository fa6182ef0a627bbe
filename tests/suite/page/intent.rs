//! The page acts only on what the buyer meant.

use super::*;

const DOUBLE_TAP: &str = "(() => {
    const { x, y } = document.querySelector('#buy').getBoundingClientRect();
    const tap = () => document.elementFromPoint(x + 20, y + 20).click();
    tap();
    window.taps = new Promise((resolve) => {
        const timer = setInterval(() => {
            if (!document.querySelector('[data-screen=won]')) return;
            clearInterval(timer);
            resolve(document.querySelector('#actions button').click(), document.querySelector('#actions button').click());
        }, 10);
    });
})()";

#[tokio::test(flavor = "multi_thread")]
async fn second_claim_needs_its_own_request() {
    let rules = json!({"max_per_buyer": 3, "pay_within_seconds": 600, "checkout_url": "http://127.0.0.1:9/"});
    let stack = Stack::selling(5, rules).await;
    let browser = signed_in(&stack, "ann").await;
    browser.emulate_phone(360, 640).await;
    browser.shows("#buy", "Buy").await;
    browser.eval(DOUBLE_TAP).await;
    browser
        .command(
            "/execute/async",
            json!({"script": "taps.then(arguments[0])", "args": []}),
        )
        .await;
    assert_eq!(
        browser
            .eval("document.querySelector('#panel').dataset.screen")
            .await,
        "open"
    );
    assert_eq!(
        browser
            .eval("getComputedStyle(document.querySelector('#actions')).position")
            .await,
        "static"
    );
    assert_eq!(stack.rows("claims").await.len(), 1);

    browser.click("#buy:not([aria-disabled])").await;
    wait_until!(stack.rows("claims").await.len() == 2);
    browser.shows("#claim_another", "another").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn win_ends_the_question_about_leaving_the_waitlist() {
    let stack = Stack::selling(1, json!({"tolerance": 2, "pay_within_seconds": 600})).await;
    let order = stack.buyer("winner").win().await;
    stack.buyer("ann").gets("standby").await;
    let browser = signed_in(&stack, "ann").await;
    browser.click(".leave").await;
    browser.shows("#claims", "Stop waiting").await;
    stack.order("cancel", &order, json!({})).await.expect(200);
    browser.reaches("won").await;
    assert_eq!(
        browser
            .eval("[document.querySelector('.confirm'), document.activeElement.tagName]")
            .await,
        json!([null, "H2"])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn claim_that_another_device_has_overtaken_is_explained() {
    let stack = Stack::selling(
        0,
        json!({"max_per_buyer": 2, "items": [item("a", 5), item("b", 5)]}),
    )
    .await;
    let browser = browser(&stack.dir, json!({})).await;
    browser.go(&stack.signed_in_page("ann")).await;
    browser.click("input[value=b]").await;
    stack.buyer("ann").claim(1, "a", 1).await.expect(202);
    browser.click("#buy").await;
    browser.shows("#note", "on another device").await;
    browser.reaches("won").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn choice_survives_a_change_of_language() {
    let stack = Stack::selling(0, json!({"items": [item("a", 5), item("b", 5)]})).await;
    let browser = signed_in(&stack, "ann").await;
    browser.click("input[value=b]").await;
    browser.click("#language [value=de]").await;
    browser.shows("#buy", "kaufen").await;
    browser.shows("#selection", "Item b").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn chinese_script_follows_the_region() {
    let stack = Stack::selling(1, json!({})).await;
    let browser = signed_in(&stack, "ann").await;
    browser.reaches("open").await;
    for (tag, label) in [
        ("zh-HK", "立即搶購"),
        ("zh-SG", "立即抢购"),
        ("zh-Hant-TW", "立即搶購"),
        ("zh", "立即抢购"),
    ] {
        browser
            .go(&format!("{}/s/drop?lang={tag}", stack.edge().url))
            .await;
        browser.shows("#buy", label).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn wide_screen_shows_a_product_before_one_is_picked() {
    let stack = Stack::start().await;
    let items = ["a", "b"].map(|sku| {
        json!({"sku": sku, "name": sku, "price": 1, "stock": 1, "image_url": format!("{}/assets/icon.svg", stack.edge().url)})
    });
    stack.create(0, json!({"items": items})).await;
    let browser = signed_in(&stack, "ann").await;
    browser.reaches("open").await;
    let picture_width = "document.querySelector('#picture').offsetWidth";
    browser.emulate_phone(1280, 800).await;
    assert!(browser.eval(picture_width).await.as_u64() > Some(400));
    browser.emulate_phone(360, 640).await;
    assert_eq!(browser.eval(picture_width).await, 0);
}
