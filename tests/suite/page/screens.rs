//! Every screen, on a small phone and with long names. The page is the real one, on a real sale; only
//! its view is dictated, since some screens last for an instant.

use super::look::wardrobe;
use super::*;

const TYPES: &str = include_str!("../../../web/client/types.js");
const LONG_NAME: &str =
    "Donaudampfschifffahrtsgesellschaftskapitänsjacke, limited numbered edition";
const LONG_ADDRESS: &str = "someone.with.a.very.long.address+drops@students.university.example";

const DICTATE_VIEW: &str = r#"
    const done = arguments[0];
    import(document.getElementById("entry").src).then(({ Client }) => {
        const realView = Client.prototype.view;
        Client.prototype.view = function () { return { ...realView.call(this), ...window.dictated }; };
        done();
    });"#;

/// The values of the `screen` of a type.
fn screens_of(name: &str) -> Vec<&'static str> {
    let (_, definition) = TYPES
        .split_once(&format!("@typedef {{object}} {name}\n"))
        .unwrap();
    let (before, _) = definition.split_once("} screen").unwrap();
    before.split('"').skip(1).step_by(2).collect()
}

fn panel_view(screen: &str, picture: &Value) -> Value {
    let action = match screen {
        "open" | "reopened" | "standby_only" => "buy",
        "draw" => "enter",
        "signed_out" | "ended" => "sign_in",
        _ => "",
    };
    json!({
        "screen": screen, "action": action, "time": in_ms(200_000_000), "picture": picture,
        "countsDown": screen.starts_with("upcoming") || screen == "draw",
        "claiming": {"sku": "sku-3", "quantity": 2},
        "note": if screen == "reopened" { "price_changed" } else { "" },
        "isStale": screen == "unknown",
    })
}

fn claim_view(screen: &str) -> Value {
    let has_order = ["won", "overdue", "paid", "expired", "cancelled"].contains(&screen);
    let order = json!({"id": "ord_01k6w3v9q8x7m2n4p5r6s7t8v9", "unit_price": "19.90", "checkout_url": "https://shop.example/"});
    let way_out = match screen {
        "won" => "release",
        "entered" | "standby" => "withdraw",
        _ => "",
    };
    let claim = json!({
        "claim": "1", "screen": screen, "sku": "sku-3", "quantity": 2, "ahead": 1234, "wayOut": way_out,
        "reason": if has_order { "refunded" } else { "no_stock" }, "mayStillWin": screen == "lost",
        "order": has_order.then_some(order),
        "countsDownTo": matches!(screen, "won" | "entered").then(|| in_ms(500_000)),
    });
    json!({"screen": "holding", "action": "", "claims": [claim]})
}

async fn set_scheme(browser: &Browser, scheme: &str) {
    let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
    browser
        .devtools("Emulation.setEmulatedMedia", features)
        .await;
}

async fn assert_usable(browser: &Browser, name: &str) {
    for scheme in ["light", "dark"] {
        set_scheme(browser, scheme).await;
        assert_eq!(browser.barriers().await, json!([]), "{name}, {scheme}");
        browser.screenshot(&format!("{name}-{scheme}")).await;
    }
    let widths = "[document.documentElement.scrollWidth, document.querySelector('#account button').getBoundingClientRect().right <= 320]";
    assert_eq!(browser.eval(widths).await, json!([320, true]), "{name}");
    let words = browser.text("body").await;
    assert!(
        !words.contains(['{', '}']) && !words.contains("undefined"),
        "{words}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn every_screen_fits_a_small_phone_and_passes_axe_in_any_brand_colour() {
    let rules = json!({
        "title": LONG_NAME, "items": wardrobe([LONG_NAME, "Tee", "Cap"]), "captcha": "math", "max_quantity": 2,
        "brand": {"name": LONG_NAME, "color": "#ffe600", "links": [{"label": "Terms", "url": "https://shop.example/"}]},
        "draw_at": in_ms(3_000_000), "sign_in_url": "https://shop.example/", "pay_within_seconds": 600,
    });
    let stack = Stack::selling(0, rules).await;
    let picture = stack
        .buyer("bo")
        .ask("challenge", Value::Null)
        .await
        .expect(200)["image"]
        .take();
    let browser = browser(&stack.dir, json!({})).await;
    browser.emulate_phone(320, 568).await;
    browser.go(&stack.signed_in_page(LONG_ADDRESS)).await;
    browser.click(".products input").await;
    browser.click("input[value=Sand]").await;
    browser.click("input[value=XL]").await;
    browser
        .command(
            "/execute/async",
            json!({"script": DICTATE_VIEW, "args": []}),
        )
        .await;

    let of_panel = screens_of("View")
        .into_iter()
        .filter(|screen| *screen != "holding");
    let views = of_panel.map(|screen| (screen, panel_view(screen, &picture)));
    let views: Vec<_> = views
        .chain(
            screens_of("ClaimView")
                .into_iter()
                .map(|screen| (screen, claim_view(screen))),
        )
        .collect();
    assert!(views.len() > 30);
    for (screen, view) in views {
        browser
            .eval(&format!("void (window.dictated = {view})"))
            .await;
        wait_until!(
            !browser
                .text(&format!("[data-screen={screen}] h2"))
                .await
                .is_empty()
        );
        browser.eval("scrollTo(0, 0)").await;
        assert_usable(&browser, screen).await;
    }

    for color in ["#000", "#fff", "#777777", "#0000ff"] {
        stack
            .edit(json!({"brand": {"name": color, "color": color}}))
            .await
            .expect(200);
        wait_until!(stack.edge().get("/v1/sales/drop").await.body["brand"]["color"] == color);
        browser
            .eval("(window.dictated = {}, dispatchEvent(new Event('focus')))")
            .await;
        browser.shows("#brand", color).await;
        assert_usable(&browser, "brand").await;
    }
    assert_eq!(browser.errors().await, [] as [Value; 0]);
}
