//! Brands, products, languages, addresses and weight.

use super::*;

/// Three products in two colours and eight sizes.
pub(super) fn wardrobe(names: [&str; 3]) -> Value {
    let mut items = Vec::new();
    for product in names {
        for colour in ["Black", "Sand"] {
            for size in ["XXS", "XS", "S", "M", "L", "XL", "XXL", "3XL"] {
                let mut variant = item(&format!("sku-{}", items.len()), 5);
                variant["product"] = json!(product);
                variant["options"] = json!({"Colour": colour, "Size": size});
                items.push(variant);
            }
        }
    }
    items.into()
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_preselected_and_the_action_stays_in_view_on_a_phone() {
    let stack = Stack::selling(0, json!({"items": wardrobe(["Hoodie", "Tee", "Cap"])})).await;
    let browser = browser(&stack.dir, json!({})).await;
    browser.emulate_phone(320, 568).await;
    browser.go(&stack.signed_in_page("ann")).await;
    for (question, value) in [("Product", "Tee"), ("Colour", "Sand"), ("Size", "L")] {
        browser.shows("#selection", question).await;
        let is_in_view = "(scrollTo(0, 0), buy.getBoundingClientRect().bottom <= innerHeight)";
        assert_eq!(browser.eval(is_in_view).await, true);
        browser.click("#buy").await;
        assert_eq!(browser.eval("panel.dataset.screen").await, "open");
        browser.click(&format!("input[value={value}]")).await;
    }
    browser.shows("#selection", "Tee · Sand · L · €19.90").await;
    browser.click("#buy").await;
    browser.shows("[data-screen=won]", "Tee · Sand · L").await;
    assert_eq!(stack.rows("orders").await[0]["sku"], "sku-28");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_first_load_is_under_40_kb_from_one_origin_with_one_language() {
    let stack = Stack::selling(0, json!({"items": wardrobe(["Hoodie", "Tee", "Cap"])})).await;
    let site = flashsale::servers::NginxSite {
        port: flashsale::servers::free_port().unwrap(),
        edges: vec![stack.edges[0].port],
        certificate_and_key: None,
        storefront: None,
        cdn: None,
    };
    let _nginx = flashsale::servers::Nginx::start(&site).unwrap();
    let url = Site::at(site.port).url;
    let browser = browser(&stack.dir, json!({"intl.accept_languages": "ja"})).await;
    browser
        .go(&format!("{url}/s/drop#token={}", shop_token("ann")))
        .await;
    browser.shows("#buy", "今すぐ購入").await;
    let loads = "performance.getEntries().filter((load) => load.initiatorType).map((load) => [load.name, load.encodedBodySize])";
    let loads = list(&browser.eval(loads).await);
    assert!(loads.iter().all(|load| text(&load[0]).starts_with(&url)));
    assert_eq!(
        loads
            .iter()
            .filter(|load| text(&load[0]).ends_with(".json"))
            .count(),
        1
    );
    let files = loads.iter().filter(|load| !text(&load[0]).contains("/v1/"));
    // The icon is also the brand's mark, and may be listed as each.
    assert!(files.count() <= 6, "{loads:?}");
    let bytes: u64 = loads.iter().map(|load| load[1].as_u64().unwrap()).sum();
    assert!((10_000..40_000).contains(&bytes), "{bytes}: {loads:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_operator_brands_the_site_and_adds_a_language_with_files() {
    let stack = Stack::start_stores();
    let folder = stack.dir.path().join("site");
    std::fs::create_dir(&folder).unwrap();
    let brand = json!({"name": "Ridgeline</script>", "links": [{"label": "Terms", "url": "https://shop.example/terms"}]});
    stack.file("site/brand.json", brand.to_string());
    stack.file(
        "site/it.json",
        r#"{"language": "Italiano", "buy": "Compra ora"}"#,
    );
    stack.file("site/en.json", r#"{"buy": "Get it"}"#);
    let stack = stack.set("SITE_DIR", folder.display()).run(1, 1).await;
    let italian =
        json!({"title": "Il lancio", "names": {"Item a": "Felpa", "Terms": "Condizioni"}});
    stack
        .create(5, json!({"translations": {"it": italian}}))
        .await;
    let browser = signed_in(&stack, "ann").await;
    browser.shows("#buy", "Get it").await;
    browser.shows("#brand", "Ridgeline</script>").await;
    browser.click("option[value=it]").await;
    for (part, words) in [
        ("#buy", "Compra ora"),
        ("h1", "Il lancio"),
        ("#selection", "Felpa"),
        ("footer", "Condizioni"),
    ] {
        browser.shows(part, words).await;
    }
    stack
        .edit(json!({"brand": {"name": "Guest label"}}))
        .await
        .expect(200);
    browser.shows("#brand", "Guest label").await;
    browser.click("option[value=fr]").await;
    browser.shows("footer", "modèle de langage").await;
    browser.shows("h1", "A drop").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_translation_that_the_site_lacks_survives_signing_in() {
    let rules = json!({"translations": {"it": {"title": "Il lancio"}}, "sign_in_url": "https://shop.example/in"});
    let stack = Stack::selling(5, rules).await;
    let browser = browser(&stack.dir, json!({})).await;
    browser
        .go(&format!("{}/s/drop?lang=it", stack.edge().url))
        .await;
    browser.shows("#sign_in", "Sign in").await;
    let way_back = "new URL(document.querySelector('#sign_in').href).searchParams.get('return_to')";
    browser.go(&text(&browser.eval(way_back).await)).await;
    browser.shows("h1", "Il lancio").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mistyped_address_finds_its_sale_and_live_sales_come_first() {
    let stack = Stack::selling(5, json!({})).await;
    stack.create(5, json!({"id": "a-past-one", "title": "Past", "starts_at": in_ms(-90_000), "ends_at": in_ms(-1000)})).await;
    let browser = browser(&stack.dir, json!({})).await;
    browser.go(&format!("{}/s/Drop/", stack.edge().url)).await;
    browser.shows("h1", "A drop").await;
    browser
        .shows("#terms", &in_ms(3_600_000).to_string()[..4])
        .await;
    browser.go(&format!("{}/nowhere", stack.edge().url)).await;
    browser.shows(".notice", "no page").await;
    browser.shows(".cards a", "A drop").await;
    assert_eq!(browser.barriers().await, json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_draw_is_followed_from_before_its_sale_exists_in_the_browsers_language() {
    let stack = Stack::start().await;
    let browser = browser(&stack.dir, json!({"intl.accept_languages": "zh-CN"})).await;
    browser.before_every_page(HURRY).await;
    let page = format!("{}/s/drop", stack.edge().url);
    browser.go(&format!("{page}#token=not-a-token")).await;
    browser.reaches("not_found").await;
    let rules = json!({"title": "越野跑鞋 首发版", "draw_at": in_ms(3_000_000), "paused": true, "sign_in_url": "http://127.0.0.1:9/", "pay_within_seconds": 600});
    stack.create(1, rules).await;
    browser.reaches("paused").await;
    stack
        .edit(json!({"draw_at": in_ms(10_000), "paused": false}))
        .await
        .expect(200);
    browser.reaches("draw").await;
    browser.shows("#note", "登录链接已失效").await;
    assert_eq!(
        browser
            .eval("[location.href, document.documentElement.lang]")
            .await,
        json!([page, "zh-CN"])
    );

    // Of the two, the browser's buyer is the one whom the seed ranks second.
    let seed = flashsale::sale::Seed::from(stack.sql("SELECT seed FROM flashsale.sales"));
    let mut names = ["ann", "bo"];
    names.sort_by_key(|name| seed.rank(name));
    stack.buyer(names[0]).buy().await.expect(202);
    browser
        .go(&format!("{page}#token={}", shop_token(names[1])))
        .await;
    browser.click("#buy").await;
    browser.reaches("entered").await;
    browser.reaches("standby").await;
    browser.shows("#draw-check", "2 个报名中排第 2 名").await;
    stack
        .admin("POST", "/v1/sales/drop/abort", Value::Null)
        .await
        .expect(200);
    browser.reaches("ended").await;
    browser.shows("#status", "活动已结束").await;
}
