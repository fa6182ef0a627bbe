//! The dashboard, in Chromium.

mod parity;
mod running;
mod safeguards;
mod setting_up;
mod supporting;

use crate::support::*;

const MARKUP: &str = "<img src=x onerror=window.hacked=1>";

/// Opens a place in it, by the link that signs in.
async fn open(stack: &Stack, token: &str, place: &str) -> Browser {
    let browser = Browser::chromium(stack.dir.path(), json!({})).await;
    browser
        .devtools(
            "Emulation.setTimezoneOverride",
            json!({"timezoneId": "Europe/Berlin"}),
        )
        .await;
    browser
        .go(&format!("{}/#token={token}", stack.workers[0].site.url))
        .await;
    browser.shows("#me", "(").await;
    browser.eval(&format!("location.hash = {place:?}")).await;
    browser
}

async fn press(browser: &Browser, within: &str, label: &str) {
    browser
        .click(&format!(
            "{within} [data-action='{label}']:not([aria-disabled])"
        ))
        .await;
}

/// Puts a value into a control, as pasting or a date picker does.
async fn fill(browser: &Browser, name: &str, value: &str) {
    let script = format!(
        "const control = [...document.getElementsByName({name:?})].pop(); control.value = {value:?}; \
         control.dispatchEvent(new Event('input'))"
    );
    wait_until!(
        browser
            .attempt("/execute/sync", json!({"script": script, "args": []}))
            .await
            .status
            == 200
    );
}

/// Agrees to a dialog that says all of `parts`.
async fn agree(browser: &Browser, parts: &[&str]) {
    for part in parts {
        browser.shows("dialog[open]", part).await;
    }
    browser.click("#do-it").await;
    wait_until!(browser.text("dialog[open]").await.is_empty());
}

/// Checks it with axe-core, and on a phone that nothing scrolls sideways.
async fn inspect(browser: &Browser, name: &str) {
    assert_eq!(browser.barriers().await, json!([]), "{name}");
    browser.screenshot(name).await;
    browser.emulate_phone(360, 740).await;
    browser.screenshot(name).await;
    assert_eq!(
        browser.eval("document.documentElement.scrollWidth").await,
        360,
        "{name}"
    );
    browser
        .devtools("Emulation.clearDeviceMetricsOverride", json!({}))
        .await;
    assert_eq!(browser.errors().await, [] as [Value; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn markup_from_outside_stays_text_for_buyer_and_operator() {
    let (stack, _endpoint) = crate::webhooks::with_endpoint(500).await;
    let items = json!([{"sku": MARKUP, "name": MARKUP, "price": 1, "stock": 5}]);
    stack
        .create(
            0,
            json!({"title": MARKUP, "description": MARKUP, "items": items}),
        )
        .await;
    let browser = open(&stack, &stack.add_key(MARKUP, "admin"), "").await;
    let shows_as_text = async |part: &str| {
        browser.shows(part, MARKUP).await;
        assert_eq!(
            browser
                .eval("[window.hacked, document.images.length]")
                .await,
            json!([null, 0])
        );
    };
    browser.go(&stack.signed_in_page(MARKUP)).await;
    browser.click("#buy").await;
    for part in ["h1", "#account", "[data-screen=won]"] {
        shows_as_text(part).await;
    }
    browser.click("#brand").await;
    shows_as_text(".cards").await;

    browser.go(&stack.workers[0].site.url).await;
    shows_as_text("#webhooks").await;
    browser.click("a[href='#drop']").await;
    shows_as_text("#orders").await;
    browser.click("#orders a").await;
    press(&browser, "#in-drop", "Cancel").await;
    shows_as_text("dialog").await;
    browser.eval("location.hash = '/edit/drop'").await;
    shows_as_text("#preview").await;
    assert_eq!(browser.errors().await, [] as [Value; 0]);
}
