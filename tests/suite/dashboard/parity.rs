//! What the dashboard does as the CLI does.

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn member_list_is_loaded_after_its_warnings() {
    let stack = Stack::selling(5, json!({"only_group": "club"})).await;
    let browser = open(&stack, ADMIN_TOKEN, "drop").await;
    press(&browser, "main", "Load a list").await;
    let export = "ID,Email,Status\n1,ann@example.com,subscribed\n2,bo@example.com,unsubscribed\n";
    browser
        .type_into("#field-file", &stack.file("club.csv", export))
        .await;
    browser.click("#do-it").await;
    browser
        .shows("dialog[open]", "choose one under “Column”")
        .await;
    fill(&browser, "column", "Email").await;
    browser.click("#do-it").await;
    agree(
        &browser,
        &["Add 2 buyers to the group club", "Line 3 (bo@example.com)"],
    )
    .await;
    browser.shows("main", "Group club: 2 members").await;
    wait_until!(stack.buyer("ann@example.com").buy().await.status == 202);
}

#[tokio::test(flavor = "multi_thread")]
async fn webhook_endpoint_is_added_edited_and_removed() {
    let stack = Stack::start().await;
    let browser = open(&stack, ADMIN_TOKEN, "").await;
    press(&browser, "#webhooks", "Add an endpoint").await;
    fill(&browser, "url", "http://127.0.0.1:9/hook").await;
    agree(&browser, &[]).await;
    browser.shows("#new-token", "whsec_").await;
    press(&browser, "#webhooks", "Edit").await;
    fill(&browser, "types", "order.paid, claim.lost").await;
    agree(&browser, &[]).await;
    let list_types = async || column(&stack.read("/v1/webhooks").await["webhooks"], "types");
    assert_eq!(list_types().await, json!([["claim.lost", "order.paid"]]));
    press(&browser, "#webhooks", "Remove").await;
    agree(&browser, &["/hook"]).await;
    assert_eq!(list_types().await, json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn translation_is_added_beside_the_existing_one() {
    let stack = Stack::selling(5, json!({"translations": {"de": {"title": "Ein Drop"}}})).await;
    let browser = open(&stack, ADMIN_TOKEN, "/edit/drop").await;
    browser.click("#translations summary").await;
    fill(&browser, "new-language", "pt_BR").await;
    press(&browser, "#translations", "Add the language").await;
    fill(&browser, "translation-title", "Um lançamento").await;
    fill(&browser, "translation-name-0", "Artigo a").await;
    inspect(&browser, "dashboard-translations").await;
    browser.click("#save").await;
    agree(&browser, &["Artigo a"]).await;
    let translations = stack.read("/v1/sales/drop").await["translations"].take();
    assert_eq!(translations["de"]["title"], "Ein Drop");
    assert_eq!(
        translations["pt-br"]["names"],
        json!({"Item a": "Artigo a"})
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn draw_is_followed_to_its_proof_and_its_orders_fit_a_phone() {
    let stack = Stack::selling(1, json!({"draw_at": get_deferred_draw_time()})).await;
    all(stack.crowd("entrant", 3).iter().map(Buyer::buy)).await;
    let browser = open(&stack, ADMIN_TOKEN, "drop").await;
    browser.shows("#draw-phase", "3 units so far").await;
    stack.run_draw().await;
    browser.shows("#draw", "Download the proof").await;
    browser.shows("#orders", "entrant-").await;
    inspect(&browser, "dashboard-draw").await;

    browser.emulate_phone(360, 740).await;
    let right_edges = "[...document.querySelectorAll('#orders td button, #orders .badge')].map((element) => element.getBoundingClientRect().right)";
    let right_edges = list(&browser.eval(right_edges).await);
    assert!(
        right_edges.len() == 4 && right_edges.iter().all(|edge| edge.as_f64() < Some(360.0)),
        "{right_edges:?}"
    );
}
