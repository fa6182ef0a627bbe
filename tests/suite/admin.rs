//! Managing sales over the admin API.

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn creating_is_safe_to_repeat_and_refuses_another_sale_under_the_id() {
    let stack = Stack::start().await;
    let definition = sale(5, json!({}));
    let replies = all((0..8).map(|_| stack.admin("POST", "/v1/sales", definition.clone()))).await;
    assert_eq!((count(&replies, 201), count(&replies, 200)), (1, 7));
    stack
        .admin("POST", "/v1/sales", sale(6, json!({})))
        .await
        .refused(409, "sale_exists");
    let defaults = [
        "max_quantity",
        "path_ttl_seconds",
        "retries",
        "tolerance",
        "listed",
        "paused",
    ]
    .map(|field| &replies[0].body[field]);
    assert_eq!(json!(defaults), json!([1, 60, 1, 1, true, false]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_sale_is_refused_by_the_name_of_its_field() {
    let stack = Stack::start().await;
    let priced =
        |price: Value| json!({"items": [{"sku": "a", "name": "A", "price": price, "stock": 1}]});
    let cases = [
        (json!({"id": "Drop"}), "id: a sale id is"),
        (json!({"tolerence": 2}), "unknown field `tolerence`"),
        (
            json!({"tolerance": 101}),
            "tolerance: must be from 1 to 100",
        ),
        (
            json!({"title": "a\u{0}"}),
            "title: must not contain control",
        ),
        (json!({"currency": "EURO"}), "currency:"),
        (
            json!({"starts_at": "2027-03-01T10:00:00"}),
            "starts_at: \"2027-03-01T10:00:00\" has no UTC offset",
        ),
        (
            json!({"ends_at": in_ms(-120_000)}),
            "ends_at: must be after",
        ),
        (json!({"draw_at": in_ms(9_000_000)}), "draw_at:"),
        (json!({"items": []}), "items:"),
        (
            json!({"items": [item("a", 1), item("a", 1)]}),
            "items[1].sku",
        ),
        (
            priced("19,90".into()),
            "items[0].price: \"19,90\" is not a price; write a point",
        ),
        (
            priced(19.999.into()),
            "items[0].price: 19.999 has more decimals than EUR",
        ),
        (priced("1.000".into()), "thousands separators"),
        (priced((-1).into()), "negative"),
        (
            json!({"checkout_url": "https://shop.example"}),
            "pay_within_seconds: a sale with a checkout_url",
        ),
        (
            json!({"sign_in_url": "javascript:alert(1)"}),
            "sign_in_url:",
        ),
        (
            json!({"image_url": "https:/shop.example/a.png"}),
            "image_url:",
        ),
        (
            json!({"visible_at": in_ms(9_000_000)}),
            "visible_at: must be before",
        ),
        (
            json!({"visible_at": in_ms(0), "early_access": {"group": "vip", "starts_at": in_ms(-120_000)}}),
            "visible_at: must not be after early_access",
        ),
    ];
    for (fault, message) in cases {
        let detail = stack
            .admin("POST", "/v1/sales", sale(1, fault))
            .await
            .refused(400, "invalid_request");
        assert!(detail.contains(message), "{detail}");
    }
    assert_eq!(stack.read("/v1/sales").await["sales"], json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edit_fails_if_the_sale_was_edited_but_not_because_units_sold() {
    let stack = Stack::selling(5, json!({"description": "Soon"})).await;
    let etag = stack
        .admin("GET", "/v1/sales/drop", Value::Null)
        .await
        .header("etag")
        .to_owned();
    stack.buyer("ann").win().await;
    let edit = |changes: Value| {
        send(
            stack.workers[0]
                .site
                .request("PATCH", "/v1/sales/drop")
                .bearer_auth(ADMIN_TOKEN)
                .header("if-match", &etag)
                .json(&changes),
        )
    };
    let edited = edit(json!({"title": "Encore", "description": null, "items": [{"sku": "a", "name": "First"}, item("b/1", 2)]})).await.expect(200);
    assert_eq!(
        json!([
            edited["description"],
            edited["items"][0]["name"],
            edited["items"][0]["free"]
        ]),
        json!([null, "First", 4])
    );
    edit(json!({"title": "Stale"}))
        .await
        .refused(412, "precondition_failed");
    for removal in [
        json!({"sku": "typo", "remove": true}),
        json!({"sku": "a", "remove": "true"}),
    ] {
        stack
            .edit(json!({"items": [removal]}))
            .await
            .refused(400, "invalid_request");
    }
    for list in [
        "orders?status=won",
        "claims?state=paid",
        "claims?status=queued",
    ] {
        let reply = stack
            .admin("GET", &format!("/v1/sales/drop/{list}"), Value::Null)
            .await;
        reply.refused(400, "invalid_request");
    }
    wait_until!(stack.edge().get("/v1/sales/drop").await.body["title"] == "Encore");
    assert_eq!(
        stack
            .cli(&["sale", "stock", SALE, "b/1", "7", "--json"])
            .json()["items"][1]["stock"],
        7
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn restructuring_needs_a_closed_sale_without_claims_even_pending_ones() {
    let stack = Stack::selling(0, json!({"items": [item("a", 5), item("b", 5)]})).await;
    let changes = [
        json!({"currency": "USD"}),
        json!({"draw_at": in_ms(600_000)}),
        json!({"items": [{"sku": "b", "remove": true}]}),
    ];
    let all_refused = async |sale: &str| {
        for change in changes.clone() {
            stack
                .admin("PATCH", &format!("/v1/sales/{sale}"), change)
                .await
                .refused(409, "sale_in_use");
        }
        stack
            .admin("DELETE", &format!("/v1/sales/{sale}"), Value::Null)
            .await
            .refused(409, "sale_in_use");
    };
    all_refused(SALE).await;

    stack
        .create(
            0,
            json!({"id": "claimed", "items": [item("a", 5), item("b", 5)]}),
        )
        .await;
    stack.sql("ALTER TABLE flashsale.claims ADD CONSTRAINT unsettled CHECK (false)");
    stack
        .buyer("ann")
        .in_sale("claimed")
        .choose(json!({"sku": "b"}))
        .await
        .expect(202);
    stack
        .admin("PATCH", "/v1/sales/claimed", json!({"paused": true}))
        .await
        .expect(200);
    all_refused("claimed").await;
    stack.sql("ALTER TABLE flashsale.claims DROP CONSTRAINT unsettled");
    stack.settled().await;
    all_refused("claimed").await;

    stack.edit(json!({"paused": true})).await.expect(200);
    for change in changes.clone() {
        stack.edit(change).await.expect(200);
    }
    stack
        .admin("DELETE", "/v1/sales/drop", Value::Null)
        .await
        .expect(204);
    wait_until!(stack.edge().get("/v1/sales/drop").await.status == 404);
    stack.create(3, json!({})).await;
    stack.sell_out(3).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_orders_token_opens_only_orders_and_events() {
    let stack = Stack::selling(5, json!({})).await;
    let (site, order) = (&stack.workers[0].site, stack.buyer("ann").win().await);
    for path in [&format!("/v1/orders/{order}"), "/v1/events"] {
        site.call(ORDERS_TOKEN, "GET", path, Value::Null)
            .await
            .expect(200);
        site.get(path).await.refused(401, "unauthenticated");
    }
    for (method, path) in [
        ("GET", "/v1/sales"),
        ("GET", "/v1/sales/drop/orders"),
        ("POST", "/v1/sales/drop/abort"),
        ("POST", "/v1/events/replay"),
        ("GET", "/metrics"),
    ] {
        site.call(ORDERS_TOKEN, method, path, Value::Null)
            .await
            .refused(403, "forbidden");
        site.call(SECRET, method, path, Value::Null)
            .await
            .refused(401, "unauthenticated");
    }
    let guessed = format!("ord_{:016}{}", 0, &order[20..]);
    site.call(
        ORDERS_TOKEN,
        "GET",
        &format!("/v1/orders/{guessed}"),
        Value::Null,
    )
    .await
    .refused(404, "not_found");
}

#[tokio::test(flavor = "multi_thread")]
async fn lists_filter_and_page() {
    let stack = Stack::selling(3, json!({"tolerance": 2, "pay_within_seconds": 600})).await;
    for name in ["a&b=c", "张伟", "cy", "di"] {
        stack.buyer(name).buy().await.expect(202);
    }
    stack
        .pay(&stack.buyer("cy").order().await, "payment")
        .await
        .expect(200);
    stack.settled().await;
    let buyers = async |table: &str, query: &str| {
        let page = stack.read(&format!("/v1/sales/drop/{table}?{query}")).await;
        json!([
            list(&page[table])
                .iter()
                .map(|row| &row["buyer"])
                .collect::<Vec<_>>(),
            page["next"]
        ])
    };
    assert_eq!(
        buyers("orders", "buyer=&state=&limit=2&after=").await,
        json!([["a&b=c", "张伟"], "2"])
    );
    assert_eq!(
        buyers("orders", "limit=1&after=2").await,
        json!([["cy"], null])
    );
    assert_eq!(
        buyers("orders", "buyer=a%26b%3Dc").await,
        json!([["a&b=c"], null])
    );
    assert_eq!(buyers("orders", "state=paid").await, json!([["cy"], null]));
    assert_eq!(
        buyers("claims", "status=standby").await,
        json!([["di"], null])
    );
    assert_eq!(stack.rows("claims").await[0]["address"], "127.0.0.1");
    for query in [
        "limit=0",
        "limit=1001",
        "state=won",
        "after=x",
        "buyer=%00",
        "byer=ann",
    ] {
        stack
            .admin(
                "GET",
                &format!("/v1/sales/drop/orders?{query}"),
                Value::Null,
            )
            .await
            .refused(400, "invalid_request");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn exports_open_in_a_spreadsheet_with_every_cell_as_text() {
    let stack = Stack::selling(10_000, json!({})).await;
    let names = [
        "张伟",
        "1234567890123456789",
        "007",
        "=cmd|'/c calc'!A1",
        "@x",
        "a,\"b\"",
        "42",
    ];
    for name in names {
        stack.buyer(name).buy().await.expect(202);
    }
    all(stack.crowd("buyer", 9000).iter().map(Buyer::buy)).await;
    stack.settled().await;
    let expected = [
        "张伟",
        "'1234567890123456789",
        "'007",
        "'=cmd|'/c calc'!A1",
        "'@x",
        "a,\"b\"",
        "42",
    ];
    for (table, column) in [("orders", 2), ("claims", 1)] {
        let export = stack
            .admin("GET", &format!("/v1/sales/drop/{table}.csv"), Value::Null)
            .await;
        assert!(export.text.starts_with('\u{feff}') && export.text.ends_with("\r\n"));
        let rows: Vec<_> = csv::Reader::from_reader(export.text.as_bytes())
            .into_records()
            .map(Result::unwrap)
            .collect();
        assert_eq!(rows.len(), 9007);
        assert_eq!(
            rows[..7].iter().map(|row| &row[column]).collect::<Vec<_>>(),
            expected
        );
    }

    let file = stack.file("claims.csv", "");
    stack
        .cli(&["order", "export", SALE, "--claims", "-o", &file])
        .ok();
    stack.cli(&["sale", "block", SALE, &file]).ok();
    assert_eq!(stack.units("reserved").await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sale_that_ends_on_the_last_day_allowed_still_works() {
    let last_day = "2199-12-31T23:59:59Z";
    let stack = Stack::selling(2, json!({"ends_at": last_day, "pay_within_seconds": 600})).await;
    let order = stack.buyer("ann").win().await;
    stack
        .order("extend", &order, json!({"pay_by": last_day}))
        .await
        .expect(200);
    stack.edit(json!({"paused": true})).await.expect(200);
    sleep_ms(1100).await;
    stack.edit(json!({"paused": false})).await.expect(200);
    stack.pay(&order, "payment").await.expect(200);
    stack.sell_out(2).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_gate_forgets_a_removed_item_and_holds_a_new_one_back_for_a_moment() {
    let stack = Stack::selling(
        0,
        json!({"items": [item("a", 5), item("b", 5)], "paused": true}),
    )
    .await;
    let edited_at = Time::now();
    stack
        .edit(json!({"items": [{"sku": "b", "remove": true}, item("c", 5)]}))
        .await
        .expect(200);
    let field = |number| stack.redis(&["HGET", &stack.key("state:drop"), number]);
    assert_eq!(field("0002"), "");
    assert!(
        field("0003")
            .split(' ')
            .nth(4)
            .unwrap()
            .parse::<i64>()
            .unwrap()
            >= edited_at.0 + 200
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn sales_created_at_once_get_keys_above_all_earlier_ones() {
    let stack = Stack::start_stores().run(0, 2).await;
    for round in ["a", "b"] {
        let create = |number: usize| {
            let sale = sale(1, json!({"id": format!("{round}-{number}")}));
            stack.workers[number % 2]
                .site
                .call(ADMIN_TOKEN, "POST", "/v1/sales", sale)
        };
        assert_eq!(count(&all((0..20).map(create)).await, 201), 20);
    }
    let rounds = stack.sql("SELECT string_agg(left(id, 1), '' ORDER BY key) FROM flashsale.sales");
    assert_eq!(rounds, "a".repeat(20) + &"b".repeat(20));
}
