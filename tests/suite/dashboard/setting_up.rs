//! Creating, editing and cloning a sale.

use super::*;

const SHEET: &str = "Sizes;;;\nSKU;Name;Price;Stock\nm;Größe M;89,90;\nl;Größe L;1.099,00;\n";

#[tokio::test(flavor = "multi_thread")]
async fn a_newcomer_creates_a_sale_in_local_time_from_a_spreadsheet_and_clones_it() {
    let stack = Stack::start_stores()
        .set("URL", "https://drop.example")
        .run(1, 1)
        .await;
    let browser = open(&stack, ADMIN_TOKEN, "").await;
    press(&browser, "#sales", "New sale").await;
    browser.shows("#times h2", "Europe/Berlin").await;
    browser.type_into("#field-title", "Frühjahr 2031!").await;
    browser.type_into("#field-currency", "eur").await;
    fill(&browser, "ends_at", "2031-03-01T12:00").await;
    let is_refused_at = async |field: &str, cure: &str| {
        browser.click("#save").await;
        browser.shows("form .error", cure).await;
        assert_eq!(browser.eval("document.activeElement.name").await, field);
    };
    is_refused_at("starts_at", "Must be filled in").await;
    for (start, cure) in [
        ("2031-03-30T02:30", "does not exist"),
        ("2031-10-26T02:30", "happens twice"),
    ] {
        fill(&browser, "starts_at", start).await;
        is_refused_at("starts_at", cure).await;
    }
    fill(&browser, "starts_at", "2031-03-30T03:00").await;

    browser
        .type_into(
            "#sheet",
            &stack.file("members.csv", "Email\nann@example.com\n"),
        )
        .await;
    browser.shows("#sheet-note.error", "members.csv").await;
    browser
        .type_into("#sheet", &stack.file("sizes.csv", SHEET))
        .await;
    browser.shows("#sheet-note", "Read 2 items").await;
    browser.click("a[href='#/team']").await;
    browser.shows("h1", "Team").await;
    browser.command("/back", json!({})).await;
    is_refused_at("items[0].stock", "Must be filled in").await;
    browser.type_into("#empty-stock", "20").await;
    press(&browser, "#items", "Fill in").await;
    is_refused_at("ends_at", "Must be after “Start”").await;
    fill(&browser, "ends_at", "2031-03-31T12:00").await;
    fill(&browser, "tolerance", "500").await;
    is_refused_at("tolerance", "from 1 to 100").await;
    fill(&browser, "tolerance", "2").await;
    fill(
        &browser,
        "brand.links",
        "Terms of sale https://shop.example/terms\n",
    )
    .await;
    fill(&browser, "items[1].price", "1.005").await;
    is_refused_at("items[1].price", "more decimals").await;
    inspect(&browser, "dashboard-form").await;
    fill(&browser, "items[1].price", "99,5").await;
    browser.shows("#preview", "Größe M: 20 units").await;
    browser.click("#save").await;
    browser.shows("#report", "Nobody has claimed yet").await;
    browser
        .shows("#buyers-link", "https://drop.example/s/fruhjahr-2031")
        .await;

    let created = stack.read("/v1/sales/fruhjahr-2031").await;
    assert_eq!(
        pick(
            &created,
            ["starts_at", "currency", "tolerance", "listed", "captcha"]
        ),
        json!(["2031-03-30T01:00:00Z", "EUR", 2, true, "math"])
    );
    assert_eq!(
        column(&created["items"], "price"),
        json!(["89.90", "99.50"])
    );
    assert_eq!(created["brand"]["links"][0]["label"], "Terms of sale");

    press(&browser, "main", "Clone").await;
    fill(&browser, "starts_at", "2031-04-06T03:00").await;
    agree(&browser, &["Frühjahr"]).await;
    browser.shows("#buyers-link", "fruhjahr-2031-2").await;
    assert_eq!(
        stack.read("/v1/sales/fruhjahr-2031-2").await["ends_at"],
        "2031-04-07T10:00:00Z"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edit_of_a_live_sale_shows_its_changes_first_and_overwrites_nobody_elses() {
    let rules = json!({"items": [item("a", 5), item("b", 5)], "translations": {"de": {"title": "Ein Drop"}}});
    let stack = Stack::selling(0, rules).await;
    let before = stack.read("/v1/sales/drop").await;
    let browser = open(&stack, ADMIN_TOKEN, "/edit/drop").await;
    fill(&browser, "items[1].price", "25").await;
    press(&browser, "#items", "Remove").await;
    stack
        .edit(json!({"title": "A colleague's title"}))
        .await
        .expect(200);
    browser.click("#save").await;
    browser.shows("dialog", "This sale is live").await;
    browser
        .shows("dialog tbody", "Price of b\t19.90\t25.00")
        .await;
    inspect(&browser, "dashboard-changes").await;
    assert_eq!(stack.read("/v1/sales/drop").await["items"], before["items"]);

    stack.edit(json!({"paused": true})).await.expect(200);
    browser.click("#do-it").await;
    browser
        .shows("dialog", "Someone else has just changed")
        .await;
    browser.click("#go-back").await;
    browser.click("#save").await;
    agree(&browser, &["SKU of a"]).await;
    browser.click("#history summary").await;
    browser.shows("#history", "Price of b: 19.90 → 25.00").await;
    let after = stack.read("/v1/sales/drop").await;
    assert_eq!(column(&after["items"], "price"), json!(["25.00"]));
    assert_eq!(
        pick(&after, ["title", "paused"]),
        json!(["A colleague's title", true])
    );
    let untouched = ["starts_at", "ends_at", "translations", "captcha"];
    assert_eq!(pick(&after, untouched), pick(&before, untouched));
}
