//! From signing in to paying.

use super::*;
use crate::demo::{Demo, demo};

const TEN_MINUTES_FAST: &str = r#"
    const RealDate = Date;
    window.skew = 600000;
    window.Date = class extends RealDate {
        constructor(...given) { super(...(given.length ? given : [RealDate.now() + skew])); }
        static now() { return RealDate.now() + skew; }
    };"#;

const ANN: &str = "ann@example.com";

/// From the `link` to the storefront, by the code in the demo's mailbox.
async fn enter_code(browser: &Browser, demo: &Demo, link: &str) {
    browser.click(link).await;
    browser.shows("[data-screen=sign_in]", "\n").await;
    assert_eq!(browser.barriers().await, json!([]));
    browser.type_into("#email", &format!("{ANN}\n")).await;
    browser.reaches("code").await;
    let ask = demo
        .site
        .client
        .post(demo.url("Send in a crowd") + "api")
        .json(&json!({"action": "mails"}));
    let mails = list(&send(ask).await.expect(200));
    let code = |mail: &Value| {
        text(&mail["text"])
            .lines()
            .find(|line| line.parse::<u32>().is_ok())
            .map(String::from)
    };
    browser
        .type_into(
            "#code",
            &format!("{}\n", mails.iter().find_map(code).unwrap()),
        )
        .await;
}

/// From the storefront's checkout, by way of the page that stands in for Stripe's, back to the sale.
async fn pay(browser: &Browser) {
    browser.shows("section.narrow[data-screen=won]", "\n").await;
    assert_eq!(browser.barriers().await, json!([]));
    browser.screenshot("checkout").await;
    browser.click("#go").await;
    browser.click("#pay").await;
    browser.reaches("paid").await;
    browser.click("#back").await;
    browser.shows(".claim[data-screen=paid]", "\n").await;
}

/// Through the demo's nginx and storefront: sign in, wait, solve each kind of captcha, win, pay.
async fn buy_and_pay(browser: &Browser, dir: &TempDir, expects_cookie: bool) {
    let demo = Demo::start(
        demo(FLASHSALE),
        &dir.path().join("data"),
        dir.path().join("demo.log"),
    )
    .await;
    let edge_secret = demo.shell("echo $FLASHSALE_SECRET");
    let shop = format!("{}/", demo.site.url);
    for kind in ["math", "pow"] {
        let rules = json!({
            "id": kind, "title": "Trail Runner, first edition", "description": "Numbered pairs, one per customer.",
            "captcha": kind, "starts_at": in_ms(3_600_000), "ends_at": in_ms(7_200_000), "max_quantity": 2,
            "items": [item("a", 5), item("b", 5)], "pay_within_seconds": 600,
            "sign_in_url": format!("{shop}sign-in"), "checkout_url": format!("{shop}checkout"),
        });
        demo.shell(&format!(
            "echo '{}' | flashsale sale create -",
            sale(0, rules)
        ));
        browser.go(&format!("{}/s/{kind}", demo.site.url)).await;
        if kind == "math" {
            enter_code(browser, &demo, "#sign_in").await;
        }
        browser.shows("#account", "ann").await;
        assert_eq!(browser.eval("location.hash").await, "");
        browser.shows("#countdown", "00:59:").await;
        browser.reaches("upcoming").await;

        let starts_at = in_ms(5000);
        demo.shell(&format!(
            "flashsale sale edit {kind} --set starts_at={starts_at}"
        ));
        // So far from the start, the page would ask only within a minute.
        sleep_ms(1000).await;
        browser.eval("dispatchEvent(new Event('focus'))").await;
        browser.click("input[value=b]").await;
        browser.reaches("open").await;
        // The page's own tests check in virtual time that it does not open late either.
        assert!(Time::now() >= starts_at.plus_ms(-200));
        browser.type_into("#buy", "\n").await;
        if kind == "math" {
            browser.reaches("captcha").await;
            assert_eq!(browser.eval("[document.activeElement.id, document.querySelector('#question img').naturalWidth]").await, json!(["answer", 264]));
            let first = browser.eval("window.challenge").await;
            browser.type_into("#answer", "100\n").await;
            browser.shows("#note", "not right").await;
            wait_until!(browser.eval("window.challenge").await != first);
            browser.reaches("captcha").await;
            let signer = flashsale::edge::Signer::new(&secret(&edge_secret), None);
            let solved = flashsale::edge::solve_challenge(
                &signer,
                kind,
                &ANN.parse().unwrap(),
                &browser.eval("window.challenge").await,
            );
            browser
                .type_into("#answer", &format!("{}\n", solved.unwrap()["answer"]))
                .await;
        }
        browser.reaches("won").await;
        browser.command("/refresh", json!({})).await;
        browser.shows(".claim", "Reserved for you: Item b").await;
        assert_eq!(
            browser.eval("!history.state?.session").await,
            expects_cookie
        );

        browser.click(".checkout").await;
        browser.to_newest_tab().await;
        if !expects_cookie {
            enter_code(browser, &demo, "#onward").await;
        }
        pay(browser).await;
    }
    assert_eq!(browser.errors().await, [] as [Value; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_buyer_signs_in_waits_solves_each_captcha_wins_and_pays() {
    let dir = TempDir::new().unwrap();
    buy_and_pay(&browser(&dir, json!({})).await, &dir, true).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_same_works_on_a_phone_with_cookies_blocked() {
    let dir = TempDir::new().unwrap();
    let browser = browser(&dir, without_cookies()).await;
    browser.emulate_phone(360, 740).await;
    buy_and_pay(&browser, &dir, false).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_same_works_with_the_clock_ten_minutes_off_in_another_zone() {
    let dir = TempDir::new().unwrap();
    let browser = browser(&dir, json!({})).await;
    browser.before_every_page(TEN_MINUTES_FAST).await;
    browser
        .devtools(
            "Emulation.setTimezoneOverride",
            json!({"timezoneId": "Pacific/Auckland"}),
        )
        .await;
    buy_and_pay(&browser, &dir, true).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_countdown_recovers_when_the_devices_clock_jumps() {
    let stack = Stack::selling(1, json!({"starts_at": in_ms(1_800_000)})).await;
    let browser = browser(&stack.dir, json!({})).await;
    browser.before_every_page(TEN_MINUTES_FAST).await;
    browser.go(&format!("{}/s/drop", stack.edge().url)).await;
    browser.shows("#countdown", "00:29:").await;
    browser.eval("window.skew = -600000").await;
    sleep_ms(500).await;
    browser.shows("#countdown", "00:29:").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_stand_in_shop_sends_a_crowd_that_sells_the_sample_out() {
    let dir = TempDir::new().unwrap();
    let demo = Demo::start(
        demo(FLASHSALE),
        &dir.path().join("data"),
        dir.path().join("demo.log"),
    )
    .await;
    let browser = browser(&dir, json!({})).await;
    browser.go(&demo.url("Send in a crowd")).await;
    browser.click("#send").await;
    wait_until!(browser.text("#message").await.contains("150 won"), 180_000);
    browser.screenshot("stand-in-shop").await;
    browser.go(&demo.url("Buy something")).await;
    browser.reaches("sold_out").await;
}

/// A branded drop and a raffle, as the demo has them.
async fn shop_the_demo(engine: Engine) {
    let dir = TempDir::new().unwrap();
    let demo = Demo::start(
        demo(FLASHSALE),
        &dir.path().join("data"),
        dir.path().join("demo.log"),
    )
    .await;
    demo.shell("flashsale sale edit autumn-drop --set captcha=pow");
    let browser = Browser::start(dir.path(), engine).await;
    browser
        .go(&format!("{}/s/autumn-drop?lang=de", demo.site.url))
        .await;
    for value in ["Hoodie", "Clay", "M"] {
        browser.click(&format!("input[value={value}]")).await;
    }
    enter_code(&browser, &demo, "#sign_in").await;
    browser.shows("#selection", "Hoodie · Ton · M").await;
    browser.click("#buy").await;
    browser
        .shows(".claim", "Für Sie reserviert: Hoodie · Ton · M")
        .await;
    browser.click(".checkout").await;
    pay(&browser).await;

    // On a busy machine, loading the page and entering can take a browser more than twenty seconds.
    let draw_at = in_ms(30_000);
    demo.shell(&format!(
        "flashsale sale edit raffle --set paused=true --set captcha=none
        flashsale sale edit raffle --set paused=false --set draw_at={draw_at}"
    ));
    browser
        .go(&format!("{}/s/raffle?lang=en", demo.site.url))
        .await;
    browser.shows("#draw", "random order").await;
    browser.click("#buy").await;
    browser.reaches("entered").await;

    browser.reaches("won").await;
    browser.shows("#draw-check", "You ranked 1 of 1").await;
    browser.shows("#draw-check", "has checked the proof").await;
    browser.click(".leave").await;
    browser.click(".confirm").await;
    browser
        .shows("[data-screen=cancelled]", "You gave it up")
        .await;
    browser.click("#account button").await;
    browser.shows("#sign_in", "Sign in").await;
    assert_eq!(browser.errors().await, [] as [Value; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_demos_drop_and_raffle_work_in_chromium() {
    shop_the_demo(Engine::Chromium(json!({"intl.accept_languages": "en"}))).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_demos_drop_and_raffle_work_in_firefox() {
    shop_the_demo(Engine::Firefox).await;
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn the_demos_drop_and_raffle_work_in_webkit() {
    shop_the_demo(Engine::WebKit).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_buyer_who_cannot_see_the_picture_gets_through_by_work_and_patience() {
    let stack = Stack::selling(5, json!({"captcha": "math"})).await;
    let browser = browser(&stack.dir, json!({})).await;
    browser.go(&stack.signed_in_page("ann")).await;
    browser.click("#buy").await;
    let asked_at = Instant::now();
    browser.type_into("#cannot_see", "\n").await;
    browser.reaches("solving").await;
    wait_until!(stack.buyer("ann").status().await == "won", 180_000);
    assert!(asked_at.elapsed() >= Duration::from_secs(10));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_buyer_holds_two_claims_sees_their_place_and_changes_their_mind() {
    let rules = json!({"items": [item("m", 1), item("l", 5)], "max_per_buyer": 2, "tolerance": 5, "pay_within_seconds": 600});
    let stack = Stack::selling(0, rules).await;
    for (name, status) in [("bo", "won"), ("cy", "standby")] {
        wait_until!(stack.buyer(name).claim(1, "m", 1).await.status == 202);
        stack.buyer(name).reaches(status).await;
    }
    let browser = signed_in(&stack, "ann").await;
    browser.click("input[value=m]").await;
    browser.shows("#buy", "Join the waiting list").await;
    browser.click("#buy").await;
    browser
        .shows("[data-screen=standby]", "Ahead of you: 1 at most")
        .await;
    browser.click("#claim_another").await;
    browser.click("input[value=l]").await;
    browser.click("#buy:not([aria-disabled])").await;
    browser.shows("[data-screen=won]", "Item l").await;
    browser.reaches("limit_reached").await;

    let cy = stack.buyer("cy");
    cy.withdraw(&cy.reaches("standby").await).await.expect(200);
    browser
        .shows("[data-screen=standby]", "first in line")
        .await;
    browser.click("[data-screen=standby] .leave").await;
    browser
        .shows("[data-screen=standby]", "Stop waiting for Item m?")
        .await;
    browser.click(".confirm").await;
    browser.reaches("withdrawn").await;
    browser.reaches("won").await;
    browser.shows("#claim_another", "another claim").await;
}
