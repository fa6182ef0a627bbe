//! Setting a sale up from a spreadsheet or from another sale, and listing many.

use crate::support::*;

const SHEET: &str =
    "\u{feff}Winter;;;\r\nSKU;Name;Price;Stock\r\nm;Mütze;1.099,5;7\r\ns;Schal;12;\r\n";

#[tokio::test(flavor = "multi_thread")]
async fn a_spreadsheet_gives_the_same_items_by_command_and_by_api() {
    let stack = Stack::start().await;
    let mut without_items = sale(0, json!({}));
    without_items.as_object_mut().unwrap().remove("items");
    let (file, sheet) = (
        stack.file("sale.json", without_items.to_string()),
        stack.file("items.csv", SHEET),
    );
    stack
        .cli(&["sale", "create", &file, "--items", &sheet])
        .fails_with("line 4");
    let created = stack
        .cli(&[
            "sale",
            "create",
            &file,
            "--items",
            &sheet,
            "--stock=3",
            "--json",
        ])
        .json();
    let upload = stack.workers[0]
        .site
        .request("POST", "/v1/item-sheets?stock=3");
    let read = send(upload.bearer_auth(ADMIN_TOKEN).body(SHEET))
        .await
        .expect(200);
    for items in [&created["items"], &read["items"]] {
        assert_eq!(column(items, "name"), json!(["Mütze", "Schal"]));
        assert_eq!(column(items, "stock"), json!([7, 3]));
    }
    assert_eq!(
        column(&created["items"], "price"),
        json!(["1099.50", "12.00"])
    );

    let dearer = stack.file("dearer.csv", SHEET.replace(";12;", ";14;"));
    let changes = stack
        .cli(&["sale", "edit", SALE, "--items", &dearer, "--dry-run"])
        .ok();
    assert_eq!(changes.trim(), "items[s].price: 12.00 -> 14.00");
    assert_eq!(stack.read("/v1/sales/drop").await["revision"], 1);
    let edited = stack
        .cli(&["sale", "edit", SALE, "--items", &dearer, "--json"])
        .json();
    assert_eq!(
        pick(&edited["items"][1], ["price", "stock"]),
        json!(["14.00", 3])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sale_is_made_again_from_what_show_prints_or_by_cloning_without_its_buyers() {
    let rules =
        json!({"tolerance": 2, "standby_until": in_ms(7_200_000), "brand": {"name": "Acme"}});
    let stack = Stack::selling(5, rules).await;
    stack.buyer("ann").win().await;
    let mut shown = stack.cli(&["sale", "show", SALE, "--json"]).json();
    shown["id"] = "again".into();
    let again = stack
        .cli(&[
            "sale",
            "create",
            &stack.file("shown.json", shown.to_string()),
            "--json",
        ])
        .json();
    let week = 7 * 86_400_000;
    let start = time(&shown["starts_at"]).plus_ms(week).to_string();
    let later = stack
        .cli(&[
            "sale",
            "clone",
            SALE,
            "later",
            "--starts-at",
            &start,
            "--json",
        ])
        .json();
    let twin = stack.cli(&["sale", "clone", SALE, "twin", "--json"]).json();
    for copy in [&again, &later, &twin] {
        assert_eq!(
            pick(copy, ["tolerance", "brand", "title"]),
            pick(&shown, ["tolerance", "brand", "title"])
        );
        assert_eq!(pick(&copy["items"][0], ["stock", "free"]), json!([5, 5]));
    }
    for field in ["ends_at", "standby_until"] {
        assert_eq!(time(&later[field]), time(&shown[field]).plus_ms(week));
    }
    assert_eq!([&later["state"], &twin["state"]], ["upcoming", "paused"]);
    stack
        .cli(&["sale", "clone", SALE, "later"])
        .fails_with("already has this id");
}

#[tokio::test(flavor = "multi_thread")]
async fn on_a_terminal_an_edit_of_a_live_sale_shows_its_changes_and_asks() {
    let stack = Stack::selling(5, json!({})).await;
    let edit = "sale edit drop --set title=Encore";
    stack
        .cli_on_terminal(edit, "no\n")
        .fails_with("title: A drop -> Encore");
    assert_eq!(stack.read("/v1/sales/drop").await["title"], "A drop");
    stack.cli_on_terminal(edit, "yes\n").ok();
    assert_eq!(stack.read("/v1/sales/drop").await["title"], "Encore");
}

#[tokio::test(flavor = "multi_thread")]
async fn short_lists_come_in_pages_and_do_not_grow_with_items() {
    let stack = Stack::start().await;
    let items: Vec<_> = (0..1000).map(|n| item(&n.to_string(), 2)).collect();
    for n in 0..50 {
        let upcoming = json!({"id": format!("sale-{n}"), "starts_at": in_ms(600_000 + n * 1000)});
        stack
            .admin("POST", "/v1/sales", sale(1, upcoming))
            .await
            .expect(201);
    }
    stack
        .create(1, json!({"id": "secret", "listed": false}))
        .await;
    stack
        .create(0, json!({"items": items, "title": "Große Auswahl"}))
        .await;
    let front = async |page: u32| stack.edge().get(&format!("/v1/front/{page}")).await;
    wait_until!(front(2).await.body["sales"][2].is_object());

    let (first, second) = (front(1).await, front(2).await.expect(200));
    assert!(first.text.len() < 20_000);
    assert_eq!(
        json!([
            first.body["sales"][0]["id"],
            first.body["next"],
            second["next"]
        ]),
        json!([SALE, 2, null])
    );
    assert_eq!(
        column(&second["sales"], "id"),
        json!(["sale-47", "sale-48", "sale-49"])
    );
    front(3).await.refused(404, "not_found");
    assert_eq!(
        list(&stack.edge().get("/v1/sales").await.body["sales"]).len(),
        51
    );

    let newest = stack.read("/v1/summaries?limit=2").await;
    assert_eq!(
        pick(&newest["summaries"][0], ["id", "state", "free"]),
        json!([SALE, "open", 2000])
    );
    let older = stack
        .read(&format!(
            "/v1/summaries?limit=1&after={}",
            text(&newest["next"])
        ))
        .await;
    assert_eq!(older["summaries"][0]["id"], "sale-49");
    assert_eq!(
        column(
            &stack.read("/v1/summaries?search=AUSWAHL").await["summaries"],
            "id"
        ),
        json!([SALE])
    );
    assert_eq!(
        stack
            .cli(&["sale", "list"])
            .ok()
            .matches("upcoming")
            .count(),
        50
    );

    let browser = Browser::chromium(stack.dir.path(), json!({})).await;
    browser.go(&stack.edge().url).await;
    browser.click("#more").await;
    browser
        .shows(".cards a[href^='/s/sale-49']", "A drop")
        .await;
}
