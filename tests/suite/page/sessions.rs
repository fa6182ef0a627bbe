//! Who the page takes the buyer for, and what outlasts signing in.

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_claim_is_never_repeated_for_whoever_signs_in_next_in_another_tab() {
    let mut stack = Stack::selling(5, json!({})).await;
    let browser = signed_in(&stack, "ann").await;
    browser.reaches("open").await;
    stack.workers[0].kill();
    browser.click("#buy").await;
    browser.reaches("queued").await;
    let sign_in = |name| {
        let body = json!({"token": shop_token(name)}).to_string();
        format!(
            "fetch('/v1/sessions', {})",
            json!({"method": "POST", "body": body})
        )
    };
    browser.eval(&format!("void {}", sign_in("bo"))).await;
    browser.shows("#account", "bo").await;
    browser.reaches("open").await;
    assert_eq!(stack.buyer("bo").status().await, "none");

    browser
        .eval(&format!("void {}.then(() => buy.click())", sign_in("cy")))
        .await;
    browser.shows("#account", "cy").await;
    assert_eq!(stack.buyer("cy").status().await, "none");
}

#[tokio::test(flavor = "multi_thread")]
async fn what_was_picked_and_typed_outlasts_a_sell_out_and_signing_in() {
    let stack = Stack::start().await;
    let page = format!("{}/s/drop", stack.edge().url);
    let rules = json!({
        "items": [item("s", 9), item("m", 1), item("l", 9)],
        "max_quantity": 5,
        "sign_in_url": format!("{}/healthz", stack.workers[0].site.url),
    });
    stack.create(0, rules).await;
    let browser = browser(&stack.dir, json!({})).await;
    browser.go(&page).await;
    browser.click("input[value=l]").await;
    browser.eval("quantity.value = ''").await;
    browser.type_into("#quantity", "4").await;
    stack
        .buyer("bo")
        .choose(json!({"sku": "m"}))
        .await
        .expect(202);
    browser.shows("#choice", "Sold out").await;
    assert_eq!(
        browser
            .eval("[quantity.value, document.activeElement.id]")
            .await,
        json!(["4", "quantity"])
    );

    browser.click("#sign_in").await;
    browser
        .go(&format!("{page}#token={}", shop_token("ann")))
        .await;
    browser.reaches("open").await;
    // A number past the limit is pointed out, not replaced.
    browser.type_into("#quantity", "0").await;
    browser.click("#buy").await;
    browser
        .eval("quantity.value = quantity.value.replace('0', '')")
        .await;
    browser.click("#buy").await;
    browser
        .shows("[data-screen=won]", "Item l\u{a0}×\u{a0}4")
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_signed_out_winner_of_a_pure_draw_is_asked_to_sign_in_and_signing_out_is_for_real() {
    let mut stack = Stack::start().await;
    let draw_at = get_deferred_draw_time();
    stack
        .create(
            1,
            json!({"draw_at": draw_at, "ends_at": draw_at, "sign_in_url": "http://127.0.0.1:9/"}),
        )
        .await;
    stack.buyer("ann").gets("entered").await;
    stack.run_draw().await;
    let browser = browser(&stack.dir, without_cookies()).await;
    let page = format!("{}/s/drop", stack.edge().url);
    browser.go(&page).await;
    browser.reaches("ended").await;
    browser.shows("#note", "sign in to see your result").await;
    browser.shows("#sign_in", "Sign in").await;
    browser
        .go(&format!("{page}#token={}", shop_token("ann")))
        .await;
    browser.reaches("won").await;

    let session = text(&browser.eval("history.state.session").await);
    stack.redis.process.stop();
    browser.click("#account button").await;
    browser.shows("#connection", "still be signed in").await;
    stack.redis.restart().unwrap();
    // The edge may still be ready from before, and yet to connect again.
    wait_until!(stack.buyer("ann").result().await.status == 200);
    browser.click("#account button").await;
    browser.reaches("ended").await;
    browser.command("/back", json!({})).await;
    browser.go(&page).await;
    browser.shows("#sign_in", "Sign in").await;
    Buyer {
        session,
        ..stack.buyer("ann")
    }
    .result()
    .await
    .refused(401, "unauthenticated");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_link_that_has_run_out_leaves_a_good_session_alone() {
    let stack = Stack::selling(5, json!({})).await;
    let browser = signed_in(&stack, "ann").await;
    browser.reaches("open").await;
    browser.go("about:blank").await;
    browser
        .go(&format!("{}/s/drop#token=run-out", stack.edge().url))
        .await;
    browser.shows("#account", "ann").await;
    browser.reaches("open").await;
    assert_eq!(browser.text("#note").await, "");
}

#[tokio::test(flavor = "multi_thread")]
async fn back_does_not_undo_signing_out_where_there_are_no_cookies() {
    let stack = Stack::selling(5, json!({"sign_in_url": "http://127.0.0.1:9/"})).await;
    let browser = browser(&stack.dir, without_cookies()).await;
    for _ in 0..2 {
        browser.go(&stack.edge().url).await;
        browser.go(&stack.signed_in_page("ann")).await;
        browser.reaches("open").await;
    }
    browser.click("#account button").await;
    browser.reaches("signed_out").await;
    browser.go(&stack.edge().url).await;
    browser.command("/back", json!({})).await;
    browser.reaches("signed_out").await;
}
