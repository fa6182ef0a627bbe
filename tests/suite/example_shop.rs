//! The shop that docs/integrating.md walks through.

use std::process::Command;

use flashsale::servers::{Process, free_port};

use crate::support::*;
use crate::webhooks::WEBHOOK_SECRET;

#[tokio::test(flavor = "multi_thread")]
async fn the_example_shop_signs_in_hands_off_confirms_and_hears_of_it() {
    let port = free_port().unwrap();
    let shop = Site::at(port);
    let stack = Stack::start_stores().set("WEBHOOK_URL", format!("{}/webhook", shop.url));
    let mut stack = stack.set("WEBHOOK_SECRET", WEBHOOK_SECRET).run(1, 1).await;
    stack
        .create(
            1,
            json!({"checkout_url": format!("{}/checkout", shop.url), "pay_within_seconds": 600}),
        )
        .await;
    let mut python = Command::new("python3");
    python
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shop.py"))
        .env("PORT", port.to_string());
    python.envs(
        stack
            .settings
            .iter()
            .map(|(name, value)| (format!("FLASHSALE_{name}"), value)),
    );
    python
        .env("FLASHSALE_URL", &stack.edge().url)
        .env("FLASHSALE_ADMIN_URL", &stack.workers[0].site.url);
    let process = Process::start("shop", python, &stack.dir.path().join("shop.log")).unwrap();
    let visit = |customer: &str, method, path: &str| {
        send(
            shop.request(method, path)
                .header("cookie", format!("customer={customer}")),
        )
    };
    wait_until!(shop.get("/sign-in").await.text.contains("Any name"));

    let redirect = shop
        .get("/sign-in?sale=drop&name=ann&return_to=https://elsewhere.example/")
        .await;
    assert!(redirect.header("set-cookie").starts_with("customer=ann;"));
    let (page, token) = redirect.header("location").split_once("#token=").unwrap();
    assert_eq!(page, format!("{}/s/drop", stack.edge().url));
    let ann = Buyer {
        session: text(&stack.edge().exchange(token).await.expect(201)["session"]),
        ..stack.buyer("ann")
    };
    let order = ann.win().await;
    let checkout = text(&ann.result().await.body["order"]["checkout_url"]).replace(&shop.url, "");
    assert_eq!(visit("bo", "POST", &checkout).await.status, 404);
    let open_tab = async || {
        let page = visit("ann", "GET", &checkout).await.text;
        assert!(page.contains("1 x 19.90 EUR"));
        format!(
            "/checkout{}",
            page.split('"').nth(1).unwrap().replace("&amp;", "&")
        )
    };
    let (first_tab, second_tab) = (open_tab().await, open_tab().await);
    for _ in 0..2 {
        assert_eq!(
            visit("ann", "POST", &first_tab).await.text,
            "Paid. Thank you!"
        );
    }
    assert!(
        visit("ann", "POST", &second_tab)
            .await
            .text
            .contains("was not taken")
    );
    assert_eq!(stack.units("paid").await, 1);
    wait_until!(
        std::fs::read_to_string(&process.log)
            .unwrap()
            .contains(&format!("order {order} is paid"))
    );
    assert_eq!(
        send(shop.request("POST", "/webhook").body("{}"))
            .await
            .status,
        401
    );
    stack.workers[0].kill();
    assert_eq!(visit("ann", "GET", &checkout).await.status, 503);
}
