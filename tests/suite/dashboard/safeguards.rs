//! The dashboard neither hides a fault nor does more than the operator meant.

use super::*;

/// Delays the next reply to each path that is polled by eight seconds.
const DELAY_REPLIES_ONCE: &str = "(() => {
    const realFetch = fetch, delayedPaths = new Set();
    window.fetch = async (path, options) => {
        const reply = await realFetch(path, options);
        if (!delayedPaths.has(path)) {
            delayedPaths.add(path);
            await new Promise((resolve) => setTimeout(resolve, 8000));
            window.hasDelayedReply = true;
        }
        return reply;
    };
})()";

#[tokio::test(flavor = "multi_thread")]
async fn one_slow_reply_does_not_freeze_the_figures() {
    let stack = Stack::selling(5, json!({})).await;
    let browser = open(&stack, ADMIN_TOKEN, "drop").await;
    browser.shows("#report", "Nobody has claimed").await;
    browser.eval(DELAY_REPLIES_ONCE).await;
    wait_until!(browser.eval("window.hasDelayedReply").await == true);
    stack.buyer("ann").win().await;
    browser.shows("#orders", "ann").await;
    browser.shows("#report", "Each bar").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn failing_receiver_is_named_by_status_and_the_dashboard() {
    let (stack, endpoint) = crate::webhooks::with_endpoint(500).await;
    stack.create(5, json!({})).await;
    stack.buyer("ann").win().await;
    let browser = open(&stack, ADMIN_TOKEN, "").await;
    browser.shows("#troubles", "keep failing").await;
    stack.cli(&["status"]).fails_with("keep failing");
    endpoint
        .status
        .store(204, std::sync::atomic::Ordering::SeqCst);
    stack
        .admin("POST", "/v1/events/replay", Value::Null)
        .await
        .expect(200);
    wait_until!(stack.cli(&["status"]).code == 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn second_click_on_pause_does_not_resume() {
    let stack = Stack::selling(5, json!({})).await;
    let browser = open(&stack, ADMIN_TOKEN, "drop").await;
    browser.shows("main", "Pause").await;
    let click_twice = "const done = arguments[0];
        new MutationObserver((_, observer) => {
            const resume = document.querySelector('[data-action=Resume]');
            if (!resume) return;
            observer.disconnect();
            resume.click();
            setTimeout(done, 500);
        }).observe(document.body, { childList: true, subtree: true });
        document.querySelector('[data-action=Pause]').click();";
    browser
        .command("/execute/async", json!({"script": click_twice, "args": []}))
        .await;
    assert_eq!(
        column(
            &stack.read("/v1/sales/drop/history").await["history"],
            "action"
        ),
        json!(["pause", "create"])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn change_warns_of_a_price_difference_and_undoes_no_colleagues_exchange() {
    let coat = json!({"sku": "c", "name": "Coat", "price": "90", "stock": 5});
    let stack = Stack::selling(0, json!({"items": [item("a", 5), item("b", 5), coat]})).await;
    let ann = stack.buyer("ann");
    ann.claim(1, "a", 1).await.expect(202);
    let order = ann.order().await;
    let browser = open(&stack, ADMIN_TOKEN, "/buyer/ann").await;
    browser.shows("#in-drop", "1 × Item a (a)").await;
    press(&browser, "#in-drop", "Change").await;
    fill(&browser, "sku", "c").await;
    browser
        .shows(
            "#warning",
            "Coat costs 90.00 EUR, but the order stays at 19.90 EUR",
        )
        .await;

    stack
        .order("change", &order, json!({"sku": "b"}))
        .await
        .expect(200);
    browser.click("#do-it").await;
    browser
        .shows("dialog[open]", "Someone else has just changed this")
        .await;
    assert_eq!(stack.read(&format!("/v1/orders/{order}")).await["sku"], "b");
}

#[tokio::test(flavor = "multi_thread")]
async fn block_dialog_takes_order_ids_and_several_addresses() {
    let stack = Stack::selling(5, json!({})).await;
    let buyers = ["ann", "bo@example.com", "cy@example.com"].map(|id| stack.buyer(id));
    let orders = all(buyers.iter().map(Buyer::win)).await;
    let browser = open(&stack, ADMIN_TOKEN, "drop").await;
    press(&browser, "main", "Block a buyer").await;
    fill(&browser, "buyers", "ann, dee").await;
    browser.click("#do-it").await;
    browser.shows("dialog .error", "a line of its own").await;
    fill(
        &browser,
        "buyers",
        &format!("{}\nbo@example.com, cy@example.com\ndee", orders[0]),
    )
    .await;
    agree(&browser, &[]).await;
    browser
        .shows("#success", "No claim in this sale has the id dee")
        .await;
    all(buyers.iter().map(|buyer| buyer.reaches("cancelled"))).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn start_in_the_past_needs_confirmation() {
    let stack = Stack::selling(5, json!({})).await;
    let browser = open(&stack, ADMIN_TOKEN, "/new").await;
    for (name, value) in [
        ("title", "Late"),
        ("currency", "EUR"),
        ("starts_at", "2026-01-01T10:00"),
        ("ends_at", "2099-01-01T10:00"),
        ("items[0].sku", "a"),
        ("items[0].name", "A"),
        ("items[0].price", "1"),
        ("items[0].stock", "1"),
    ] {
        fill(&browser, name, value).await;
    }
    browser.click("#save").await;
    browser.shows("dialog[open]", "Put it on sale now?").await;
    assert_eq!(
        stack
            .admin("GET", "/v1/sales/late", Value::Null)
            .await
            .status,
        404
    );
    agree(&browser, &[]).await;
    browser.shows("h1", "Late").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn buyer_is_found_by_a_part_shown_with_every_ending_and_erased_with_a_result() {
    let stack = Stack::selling(5, json!({"retries": 2})).await;
    let ann = stack.buyer("ann.lee@example.com");
    ann.withdraw(&ann.gets("won").await).await.expect(200);
    ann.win().await;
    stack
        .admin("POST", "/v1/sales/drop/abort", Value::Null)
        .await
        .expect(200);
    let browser = open(&stack, ADMIN_TOKEN, "").await;
    browser.type_into("#search", "N.LEE\n").await;
    browser.click("#matches a").await;
    browser.shows("#timeline", "was cancelled: released").await;
    browser.shows("#timeline", "was cancelled: aborted").await;
    press(&browser, "main", "Erase").await;
    agree(&browser, &[]).await;
    browser.shows("#success", "Erased 2 claims in 1 sale").await;
}
