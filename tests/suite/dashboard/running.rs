//! Watching a sale, also in an outage.

use std::sync::atomic::Ordering::SeqCst;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_refresh_costs_no_focus_and_the_figures_survive_a_reload() {
    let stack = Stack::selling(40, json!({})).await;
    let orders = all(stack.crowd("fan", 30).iter().map(Buyer::win)).await;
    let browser = open(&stack, ADMIN_TOKEN, SALE).await;
    browser.shows("#audit", "Clean").await;
    browser.shows("#orders", "Page 1").await;
    browser
        .eval("(window.held = document.querySelector('#items td button')).focus()")
        .await;
    let scrolled = browser.eval("scrollY").await;
    stack.pay(&orders[7], "payment").await.expect(200);
    browser.shows("#items tbody", "40\t10\t29\t1").await;
    assert_eq!(
        browser
            .eval("[document.activeElement === held, scrollY]")
            .await,
        json!([true, scrolled])
    );

    press(&browser, "#orders", "Next").await;
    wait_until!(
        browser
            .eval("document.querySelectorAll('#orders tbody tr').length")
            .await
            == 5
    );
    fill(&browser, "state", "paid").await;
    browser.shows("#orders tbody tr:only-child", "fan-7").await;
    press(&browser, "#items", "Set stock").await;
    fill(&browser, "stock", "50").await;
    agree(&browser, &["It is 40 now"]).await;
    browser.command("/refresh", json!({})).await;
    browser.shows("#report", "Revenue\n19.90 EUR").await;
    browser.shows("#history", "Stock of a: 40 → 50").await;
    browser.shows(".chart", "Claims").await;
    inspect(&browser, "dashboard-sale").await;

    let downloads = json!({"behavior": "allow", "downloadPath": stack.dir.path()});
    browser
        .devtools("Browser.setDownloadBehavior", downloads)
        .await;
    press(&browser, "main", "Export orders").await;
    let export = stack.dir.path().join("drop-orders.csv");
    wait_until!(std::fs::read_to_string(&export).is_ok_and(|csv| csv.contains("fan-7")));
    press(&browser, "main", "Pause").await;
    stack.everywhere("paused").await;
    press(&browser, "main", "Abort").await;
    browser.type_into("#field-id", "yes\n").await;
    browser.shows("dialog .error", "not this sale's id").await;
    fill(&browser, "id", SALE).await;
    agree(&browser, &["29 units"]).await;
    browser.shows("main .badge", "aborted").await;
    assert_eq!(
        browser
            .text("[data-action=Pause], [data-action=Resume]")
            .await,
        ""
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_outage_is_named_figures_are_marked_and_a_failed_pause_stays_in_view() {
    let mut stack = Stack::selling(5, json!({})).await;
    let browser = open(&stack, ADMIN_TOKEN, SALE).await;
    browser.shows("#audit", "Clean").await;
    stack.redis.process.end_with(Signal::SIGKILL);
    browser
        .shows("#troubles", "Redis is unreachable; buyers cannot claim")
        .await;
    stack.redis.restart().unwrap();
    stack.workers[0].kill();
    browser.shows("#items .as-of", "Out of date").await;
    browser
        .shows("#troubles", "The worker does not answer")
        .await;
    press(&browser, "main", "Pause").await;
    browser
        .shows("#failure", "Pause: The worker did not answer")
        .await;
    inspect(&browser, "dashboard-outage").await;

    stack.workers[0].restart().await;
    wait_until!(
        browser
            .eval("document.querySelectorAll('.stale, #troubles p').length")
            .await
            == 0
    );
    let is_in_view =
        "(scrollTo(0, 1e6), document.querySelector('#failure p').getBoundingClientRect().top > 0)";
    assert_eq!(browser.eval(is_in_view).await, true);
    press(&browser, "#failure", "Dismiss").await;
    assert_eq!(browser.text("#failure").await, "");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_overview_shows_the_daemons_and_counts_webhooks_that_were_given_up() {
    let (stack, endpoint) = crate::webhooks::with_endpoint(500).await;
    stack.create(5, json!({})).await;
    stack.buyer("ann").win().await;
    let browser = open(&stack, ADMIN_TOKEN, "").await;
    assert!(!text(&browser.eval("location.href").await).contains(ADMIN_TOKEN));
    browser.shows("#daemons", env!("CARGO_PKG_VERSION")).await;
    browser.shows("#webhooks", "the shop answered 500").await;
    wait_until!({
        stack.sql("UPDATE flashsale.deliveries SET state = 'failed'");
        browser
            .text("#troubles")
            .await
            .contains("Webhooks given up: 1.")
    });
    inspect(&browser, "dashboard-overview").await;
    endpoint.status.store(204, SeqCst);
    press(&browser, "#webhooks", "Replay").await;
    wait_until!(endpoint.delivered().len() == 1);
    browser.shows("#backlog", "0 given up").await;
    browser.type_into("#field-search", "no such title").await;
    browser.shows("#sales", "no sale").await;

    browser.command("/refresh", json!({})).await;
    browser.type_into("#field-search", "A drop").await;
    sleep_ms(1000).await;
    browser.click("#sales tbody a").await;
    wait_until!(text(&browser.eval("location.hash").await).contains(SALE));
}
