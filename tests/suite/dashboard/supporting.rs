//! Support's work, and the team's keys.

use super::*;

const ANN: &str = "ann.with.a.rather.long.address@a-long-domain.example";

#[tokio::test(flavor = "multi_thread")]
async fn support_finds_a_buyer_and_handles_their_order_whoever_is_typed_in_the_box() {
    let rules = json!({"items": [item("a", 5), item("b", 5)], "pay_within_seconds": 600, "max_quantity": 2});
    let stack = Stack::selling(0, rules).await;
    let (ann, bob) = (stack.buyer(ANN), stack.buyer("bob"));
    for buyer in [&ann, &bob] {
        buyer.claim(1, "a", 2).await.expect(202);
    }
    let order = ann.order().await;
    let stored = async || stack.read(&format!("/v1/orders/{order}")).await;
    let deadline = time(&stored().await["pay_by"]);
    let browser = open(&stack, &stack.add_key("sam", "support"), "").await;
    browser.type_into("#search", &format!(" {order} \n")).await;
    browser.shows("h1", ANN).await;
    fill(&browser, "search", &format!("  {ANN} ")).await;
    browser.click("[role=search] button").await;
    wait_until!(text(&browser.eval("location.hash").await).contains("ann.with"));
    browser.shows("#in-drop", "19.90 EUR").await;
    fill(&browser, "search", "bob").await;

    press(&browser, "#in-drop", "Extend").await;
    agree(&browser, &[ANN, &order]).await;
    assert!(time(&stored().await["pay_by"]) > deadline.plus_ms(13 * 60_000));
    press(&browser, "#in-drop", "Confirm").await;
    browser.type_into("#field-reference", "bank-42").await;
    inspect(&browser, "dashboard-dialog").await;
    agree(&browser, &[ANN, &order]).await;
    browser.shows("#in-drop", "bank-42").await;
    press(&browser, "#in-drop", "Change").await;
    browser.shows("dialog", "is refunded").await;
    fill(&browser, "sku", "b").await;
    fill(&browser, "quantity", "1").await;
    agree(&browser, &[ANN, &order]).await;
    browser.shows("#in-drop", "1 × Item b (b)").await;
    press(&browser, "#in-drop", "Cancel").await;
    agree(&browser, &[ANN, &order, "moves no money"]).await;
    browser.shows("#in-drop", "cancelled").await;
    press(&browser, "#in-drop", "Block").await;
    agree(&browser, &[ANN]).await;
    press(&browser, "#in-drop", "Lift the block").await;
    agree(&browser, &[ANN]).await;
    for moment in [
        "Made a claim",
        "Extend by sam",
        "Change by sam",
        "Cancel by sam",
        "Lift by sam",
    ] {
        browser.shows("#timeline", moment).await;
    }
    assert_eq!(browser.text("h1").await, ANN);
    assert_eq!(browser.text("[data-action=Erase]").await, "");
    assert_eq!(bob.status().await, "won");
    inspect(&browser, "dashboard-buyer").await;

    // The buyer pays while the dialog is open.
    browser.click("[role=search] button").await;
    browser.shows("h1", "bob").await;
    press(&browser, "#in-drop", "Cancel").await;
    stack
        .pay(&bob.order().await, "just-in-time")
        .await
        .expect(200);
    browser.shows("#in-drop", "just-in-time").await;
    browser.click("#do-it").await;
    browser.shows("dialog", "paid meanwhile").await;
    assert_eq!(stack.units("paid").await, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_admin_gives_out_a_key_that_only_views_and_erases_a_buyer() {
    let stack = Stack::selling(5, json!({})).await;
    stack.buyer("ann").win().await;
    let browser = open(&stack, ADMIN_TOKEN, "/buyer/ann").await;
    press(&browser, "main", "Erase").await;
    browser.click("#do-it").await;
    browser.shows("dialog", "has not ended").await;
    stack.edit(json!({"ends_at": in_ms(0)})).await.expect(200);
    agree(&browser, &["Erase ann?"]).await;
    assert_eq!(stack.read("/v1/buyers?buyer=ann").await["sales"], json!([]));

    browser.click("a[href='#/team']").await;
    press(&browser, "#keys", "Add a key").await;
    browser.type_into("#field-name", "vic\n").await;
    browser.shows("#history", "Add key").await;
    inspect(&browser, "dashboard-team").await;
    let token = browser.text("#new-token").await;
    press(&browser, "header", "Sign out").await;
    browser.type_into("#token", "wrong\n").await;
    browser.shows("#sign-in-error", "not valid").await;
    assert_eq!(browser.text("#me").await, "");
    inspect(&browser, "dashboard-sign-in").await;
    fill(&browser, "token", &token).await;
    browser.click("main button").await;
    browser.shows("main", "needs an admin's key").await;
    browser.eval("location.hash = 'drop'").await;
    browser.shows("#orders", "erased:").await;
    let actions =
        "[...document.querySelectorAll('main [data-action]')].map((each) => each.innerText)";
    assert_eq!(
        browser.eval(actions).await,
        json!(["Export orders", "Export claims", "Audit again"])
    );
    stack.cli(&["key", "revoke", "vic"]).ok();
    browser.shows("#sign-in-error", "no longer valid").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn support_sees_an_outage_resolves_an_incident_and_cannot_shorten_a_deadline() {
    let url = "https://shop.example/pay";
    let stack = Stack::selling(2, json!({"pay_within_seconds": 600, "checkout_url": url})).await;
    let order = stack.buyer("ann").win().await;
    let browser = open(&stack, &stack.add_key("sam", "support"), "#/buyer/ann").await;
    press(&browser, "#in-drop", "Extend").await;
    stack
        .order(
            "payment-refusal",
            &order,
            json!({"detail": "the amount is too small"}),
        )
        .await
        .expect(204);
    browser.click("#do-it").await;
    browser.shows("dialog[open]", "already due later").await;
    browser.click("#go-back").await;

    let heartbeat = json!({"checkout_url": url, "ok": false, "detail": "the bank is closed"});
    stack
        .admin("PUT", "/v1/checkout-heartbeat", heartbeat)
        .await
        .expect(200);
    browser.eval("location.hash = ''").await;
    browser.shows("#troubles", "the bank is closed").await;
    browser.shows("#incidents", "the amount is too small").await;
    inspect(&browser, "dashboard-incidents").await;
    press(&browser, "#incidents", "Resolve").await;
    agree(&browser, &["moves no money"]).await;
    assert_eq!(stack.read("/v1/incidents").await["incidents"], json!([]));

    stack.pay(&order, "bank-42").await.expect(200);
    browser.eval("location.hash = '#/buyer/ann'").await;
    browser.shows("#in-drop", "bank-42").await;
    press(&browser, "#in-drop", "Cancel").await;
    browser.shows("dialog[open]", "The payment").await;
    fill(&browser, "payment", "keep").await;
    fill(&browser, "restock", "false").await;
    agree(&browser, &[&order]).await;
    assert_eq!(
        stack.read(&format!("/v1/orders/{order}")).await["reason"],
        "payment_kept"
    );
    assert_eq!(stack.units("stock").await, 1);
}
