//! Settings, checks, metrics and nginx.

use std::process::Command;
use std::sync::atomic::Ordering::SeqCst;

use flashsale::servers::{Nginx, NginxSite};

use super::*;

fn flashsale(settings: &Settings, arguments: &[&str]) -> Ran {
    tokio::task::block_in_place(|| {
        command(FLASHSALE, settings)
            .args(arguments)
            .output()
            .unwrap()
            .into()
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn both_sides_of_the_stand_in_agree_with_stripes_own_package() {
    let shop = Shop::open_with(5, json!({}), |settings, _| {
        settings.insert("SHIPPING_COUNTRIES", "DE".into());
    })
    .await;
    let mut settings = shop.fronts[0].settings.clone();
    assert_eq!(
        flashsale(&settings, &["stripe-check"])
            .ok()
            .matches("ok  ")
            .count(),
        3
    );
    flashsale(&settings, &["doctor"]).ok();
    let order = shop.payer("ann@example.com", 1, Card::Good).await;
    shop.settles(&order, "paid", 1990).await;
    shop.is_quiet().await;

    let calls: Vec<_> = shop
        .stripe
        .calls
        .lock()
        .iter()
        .map(|(_, call)| call.clone())
        .collect();
    let recorded =
        json!({"calls": calls, "events": *shop.stripe.sent_events.lock(), "secret": STRIPE_SECRET});
    let input =
        std::fs::File::open(shop.stack.file("recorded.json", recorded.to_string())).unwrap();
    let checked = run(Command::new("python3")
        .arg(format!("{HERE}/hold_to_stripe.py"))
        .arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/src/storefront/clients/stripe/enums.rs"
        ))
        .stdin(input));
    assert_eq!(checked.split(' ').count(), 13, "{checked}");

    shop.stripe.refuses_sessions.store(true, SeqCst);
    flashsale(&settings, &["doctor"]).fails_with("expiring a Checkout Session failed");
    shop.stripe.refuses_sessions.store(false, SeqCst);
    shop.stripe.strike("capture", Fault::Fails);
    flashsale(&settings, &["stripe-check"]).fails_with("FAIL");
    settings.insert("STRIPE_KEY", "sk_live_key".into());
    flashsale(&settings, &["stripe-check"]).fails_with("only a key that starts with sk_test_");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_setting_is_named_at_the_start_or_by_the_doctor() {
    let shop = Shop::open(5, json!({})).await;
    let mut good = shop.fronts[0].settings.clone();
    good.insert("ADMIN_TOKEN", ADMIN_TOKEN.into());
    good.insert("OIDC_CLIENT_ID", "storefront".into());
    assert!(!flashsale(&good, &["doctor"]).ok().contains("warn"));
    std::fs::create_dir_all(shop.stack.dir.path().join("site/mail")).unwrap();
    shop.stack.file("site/mail/won.html", "{{ leter.code }}");
    let site = shop.stack.dir.path().join("site").display().to_string();
    for (command, name, value, complaint) in [
        (
            "storefront",
            "STOREFRONT_URL",
            "https://drop.example/shop",
            "without a path",
        ),
        ("storefront", "SMTP_URL", "mail.example:587", "smtp://USER"),
        ("storefront", "MAIL_FROM", "Ridgeline", "MAIL_FROM"),
        ("storefront", "REDIS_URL", "", "mail needs it"),
        ("storefront", "STRIPE_KEY", "pk_test_x", "publishable"),
        (
            "storefront",
            "STRIPE_URL",
            "http://stripe.example",
            "https://",
        ),
        (
            "storefront",
            "WEBHOOK_SECRET",
            "",
            "`flashsale webhook add` prints one",
        ),
        ("storefront", "SHIPPING_COUNTRIES", "UK", "GB"),
        ("storefront", "SHIPPING_COUNTRIES", "XK,CU", "\"CU\""),
        ("storefront", "SMTP_RATE", "0", "SMTP_RATE"),
        (
            "storefront",
            "OIDC_ISSUER",
            "https://appleid.apple.com",
            "Apple is not supported",
        ),
        (
            "storefront",
            "OIDC_ISSUER",
            &shop.stack.edge().url,
            "returned 404",
        ),
        ("storefront", "SITE_DIR", &site, "won.html"),
        (
            "doctor",
            "SHOP_SECRET",
            SECRET,
            "the edges' FLASHSALE_SHOP_SECRET",
        ),
        ("doctor", "ORDERS_TOKEN", SECRET, "401"),
        (
            "doctor",
            "SMTP_URL",
            "smtp://127.0.0.1:9",
            "the mail server",
        ),
        ("doctor", "STRIPE_KEY", "sk_wrong", "Invalid API Key"),
        (
            "doctor",
            "STOREFRONT_URL",
            "http://127.0.0.1:9",
            "add a webhook at Stripe",
        ),
    ] {
        let mut settings = good.clone();
        settings.insert(name, value.into());
        flashsale(&settings, &[command]).fails_with(complaint);
    }
    let mut mail_only = good.clone();
    mail_only.retain(|name, _| !name.starts_with("STRIPE") && *name != "ORDERS_TOKEN");
    flashsale(&mail_only, &["storefront"]).fails_with("ORDERS_TOKEN");
    let mut of_worker = shop.stack.settings.clone();
    of_worker.remove("SHOP_SECRET");
    of_worker.insert("STOREFRONT_URL", shop.at(""));
    flashsale(&of_worker, &["doctor"]).ok();

    let webhook = text(&shop.stack.read("/v1/webhooks").await["webhooks"][0]["id"]);
    shop.stack.cli(&["webhook", "remove", &webhook]).ok();
    flashsale(&good, &["doctor"]).fails_with("flashsale webhook add");
}

#[tokio::test(flavor = "multi_thread")]
async fn nginx_passes_on_only_its_public_routes_and_metrics_count_them() {
    let mut shop = Shop::open(5, json!({})).await;
    let metrics = Site::at(free_port().unwrap());
    shop.fronts[0].settings.insert(
        "STOREFRONT_METRICS_LISTEN",
        metrics.url.replace("http://", ""),
    );
    shop.fronts[0].restart().await;
    let site = NginxSite {
        port: free_port().unwrap(),
        edges: vec![shop.stack.edges[0].port],
        storefront: Some(shop.fronts[0].port),
        certificate_and_key: None,
        cdn: None,
    };
    let nginx = Nginx::start(&site).unwrap();
    let front = Site::at(site.port);
    let mut visitor = Visitor::new();
    visitor
        .go(&format!("{}/sign-in", front.url))
        .await
        .submit(&[("email", "ann@example.com")])
        .await;
    let link = shop
        .mail
        .gets("ann@example.com", "")
        .await
        .link()
        .replace(&shop.at(""), &front.url);
    assert_eq!(
        visitor.go(&link).await.page.header("cache-control"),
        "no-store"
    );
    assert_eq!(
        send(front.request("POST", "/hooks/flashsale")).await.status,
        404
    );
    assert_eq!(
        send(
            front
                .request("POST", "/hooks/stripe")
                .body(vec![b' '; 100_000])
        )
        .await
        .status,
        400
    );
    let counted = metrics.get("/metrics").await.text;
    assert!(
        counted.contains("flashsale_storefront_actions_total{action=\"mail_sent\"} 1"),
        "{counted}"
    );

    shop.fronts[0].kill();
    assert!(
        visitor
            .go(&link)
            .await
            .page
            .text
            .contains("tries again by itself")
    );
    let log = |name| std::fs::read_to_string(nginx.dir.path().join(name)).unwrap();
    wait_until!(log("access.log").contains("/sign-in/link\" 503"));
    assert!(!(log("access.log") + &log("error.log")).contains("key="));
}
