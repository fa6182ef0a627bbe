//! A sale in the shop's own page. To a browser, localhost is another site than 127.0.0.1.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

use flashsale::http::{self, Handler, Request};
use tokio::net::TcpListener;

use super::*;

/// Serves one page at every address.
#[derive(Default)]
struct ShopSite(OnceLock<String>);

impl Handler for ShopSite {
    const PATIENCE_SECONDS: u32 = 10;

    async fn handle(&self, _: Request, _: IpAddr) -> http::Reply {
        let mut reply = http::empty(hyper::StatusCode::OK);
        *reply.body_mut() = http_body_util::Either::Left(self.0.get().unwrap().clone().into());
        reply
            .headers_mut()
            .insert("content-type", "text/html".parse().unwrap());
        reply
    }
}

/// Gives the shop's origin too. `page` takes the edge's.
async fn shop_with(page: impl Fn(&str) -> String) -> (Stack, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://localhost:{}", listener.local_addr().unwrap().port());
    let site = Arc::new(ShopSite::default());
    tokio::spawn(http::serve(listener, site.clone(), 64, Default::default()));
    let stack = Stack::start_stores()
        .set("ALLOWED_ORIGINS", &origin)
        .run(1, 1)
        .await;
    let links = json!({"pay_within_seconds": 600, "sign_in_url": format!("{origin}/sign-in"), "checkout_url": format!("{origin}/checkout")});
    stack.create(5, links).await;
    site.0.set(page(&stack.edge().url)).unwrap();
    (stack, origin)
}

async fn enter_frame(browser: &Browser) {
    let second = "document.querySelectorAll('iframe')[1]";
    wait_until!(
        browser
            .attempt("/frame", json!({"id": browser.eval(second).await}))
            .await
            .status
            == 200
    );
    wait_until!(browser.eval("location.pathname").await == "/s/drop");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_snippet_sells_from_an_allowed_origin_without_third_party_cookies_and_from_no_other() {
    let (stack, origin) = shop_with(render_two_snippets).await;
    let blocks_third_parties =
        json!({"profile.cookie_controls_mode": 1, "profile.block_third_party_cookies": true});
    let browser = browser(&stack.dir, blocks_third_parties).await;
    let page = format!("{origin}/drop");
    browser.go(&format!("{page}#buy")).await;
    enter_frame(&browser).await;
    browser.click("#sign_in").await;
    browser.command("/frame", json!({"id": null})).await;
    wait_until!(
        browser
            .eval("new URLSearchParams(location.search).get('return_to')")
            .await
            == format!("{page}?flashsale_fragment=buy")
    );

    browser.go("about:blank").await;
    browser
        .go(&format!("{page}#token={}", shop_token("ann")))
        .await;
    assert_eq!(browser.eval("location.hash").await, "");
    enter_frame(&browser).await;
    browser.click("#buy").await;
    browser.reaches("won").await;
    browser.command("/refresh", json!({})).await;
    wait_until!(
        browser
            .eval("document.querySelector('iframe').style.height")
            .await
            != "600px"
    );
    enter_frame(&browser).await;
    browser.reaches("won").await;
    assert_eq!(browser.errors().await, [] as [Value; 0]);

    browser.go(&page.replace("localhost", "127.0.0.1")).await;
    wait_until!(
        json!(browser.errors().await)
            .to_string()
            .contains("frame-ancestors")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_documented_module_buys_from_the_shops_own_page() {
    let manual = include_str!("../../../docs/page.md");
    let example = manual
        .split("```html")
        .find(|block| block.contains("client.js\""))
        .unwrap();
    let example = example
        .split("```")
        .next()
        .unwrap()
        .replace("stickers", SALE)
        .replace("TOKEN", &shop_token("ann"));
    let (stack, origin) = shop_with(|edge| example.replace("https://drop.example", edge)).await;
    let browser = browser(&stack.dir, json!({})).await;
    browser.go(&origin).await;
    browser.shows("output", "open").await;
    browser.click("button").await;
    browser.shows("output", "won").await;
    assert_eq!(stack.buyer("ann").status().await, "won");
}

#[tokio::test(flavor = "multi_thread")]
async fn signing_out_of_a_shop_on_the_same_site_signs_out_of_its_sale() {
    let (stack, origin) = shop_with(|edge| {
        let same_site = edge.replace("127.0.0.1", "localhost");
        format!(r#"<script src="{same_site}/v1/embed.js" data-sale="drop" data-token=""></script>"#)
            .repeat(2)
    })
    .await;
    let browser = browser(&stack.dir, json!({})).await;
    let on_its_own = stack
        .signed_in_page("ann")
        .replace("127.0.0.1", "localhost");
    browser.go(&on_its_own).await;
    browser.click("#buy").await;
    browser.reaches("won").await;

    browser.go(&origin).await;
    enter_frame(&browser).await;
    browser.shows("#sign_in", "Sign in").await;
    assert!(!browser.text("body").await.contains("ann"));
}

fn render_two_snippets(edge: &str) -> String {
    format!(r#"<base href="/"><p>In the shop:</p><script src="{edge}/v1/embed.js" data-sale="drop"></script>"#)
        .repeat(2)
}

#[tokio::test(flavor = "multi_thread")]
async fn signing_out_of_one_frame_signs_out_of_the_others() {
    let (stack, origin) = shop_with(render_two_snippets).await;
    let browser = browser(
        &stack.dir,
        json!({"profile.cookie_controls_mode": 1, "profile.block_third_party_cookies": true}),
    )
    .await;
    browser
        .go(&format!("{origin}/drop#token={}", shop_token("ann")))
        .await;
    enter_frame(&browser).await;
    browser.reaches("open").await;
    browser.command("/frame", json!({"id": null})).await;
    browser.command("/frame", json!({"id": 0})).await;
    browser.click("#account button").await;
    browser.command("/frame", json!({"id": null})).await;
    enter_frame(&browser).await;
    browser.reaches("signed_out").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn return_url_restores_the_choice_and_the_fragment_in_another_browser() {
    let (stack, origin) = shop_with(render_two_snippets).await;
    stack
        .edit(json!({"items": [item("b", 5)]}))
        .await
        .expect(200);
    let page = format!("{origin}/drop?from=a%20b#sizes");
    let first_browser = browser(&stack.dir, json!({})).await;
    first_browser.go(&page).await;
    enter_frame(&first_browser).await;
    first_browser.click("input[value=b]").await;
    let return_url = first_browser
        .eval("new URL(document.querySelector('#sign_in').href).searchParams.get('return_to')")
        .await;
    drop(first_browser);

    let browser = browser(&stack.dir, json!({})).await;
    browser
        .go(&format!(
            "{}#token={}",
            text(&return_url),
            shop_token("ann")
        ))
        .await;
    assert_eq!(browser.eval("location.href").await, page);
    enter_frame(&browser).await;
    browser.shows("#selection", "Item b").await;
}
