//! The commands, and the files that operators write.

use crate::support::*;

const EXAMPLE: &str = include_str!("../../examples/sale.toml");

#[tokio::test(flavor = "multi_thread")]
async fn a_sale_file_means_the_same_however_it_was_saved() {
    let stack = Stack::start().await;
    let create = |content: &[u8]| {
        stack.cli(&[
            "sale",
            "create",
            &stack.file("sale.toml", content),
            "--json",
        ])
    };
    let clean = create(EXAMPLE.as_bytes()).json();
    assert_eq!(
        json!([
            clean["starts_at"],
            clean["items"][0]["price"],
            clean["captcha"]
        ]),
        json!(["2027-03-01T09:00:00Z", "89.90", "math"])
    );
    for variant in [
        format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n")),
        EXAMPLE.replace("\"EUR\"", "\"eur\""),
        EXAMPLE.replace("89.9", "8.99E+01"),
        EXAMPLE
            .replace("89.9", "\"89.90\"")
            .replace("\"139.00\"", "139"),
        EXAMPLE.replace("2027-03-01T10:00:00+01:00", "\"2027-03-01 09:00:00Z\""),
    ] {
        assert_eq!(create(variant.as_bytes()).json()["items"], clean["items"]);
    }
    let utf16: Vec<u8> = format!("\u{feff}{EXAMPLE}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(create(&utf16).json()["revision"], 1);
    assert_eq!(
        create(format!("\u{feff}\r\n{}", sale(1, json!({}))).as_bytes()).json()["id"],
        SALE
    );

    for (from, to, message) in [
        (
            "10:00:00+01:00",
            "10:00:00",
            "starts_at: \"2027-03-01T10:00:00\" has no UTC offset",
        ),
        ("89.9", "89,90", "`price = 89,90`"),
        ("89.9", "89,90", "write a point for decimals"),
        (
            "\"EUR\"",
            "\"JPY\"",
            "items[0].price: 89.9 has more decimals than JPY",
        ),
        (
            "89.9",
            "1.200",
            "items[0].price: 1.200 has more decimals than EUR",
        ),
        (
            "stock = 300",
            "stok = 300",
            "items[0].stok: unknown field `stok`, expected one of",
        ),
        (" \"EUR\"", "\u{a0}\"EUR\"", "no-break spaces"),
        ("\"EUR\"", "“EUR”", "straight quotes"),
    ] {
        create(EXAMPLE.replace(from, to).as_bytes()).fails_with(message);
    }
    let json = sale(1, json!({})).to_string().replace("\"19.90\"", "1.200");
    create(json.as_bytes()).fails_with("thousands separators");
    let set = r#"items=[{"sku": "a", "price": 1.200}]"#;
    stack
        .cli(&["sale", "edit", SALE, "--set", set])
        .fails_with("thousands separators");
    create(b"title = \"Gr\xf6\xdfe\"").fails_with("not UTF-8");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_operator_runs_a_sale_from_the_command_line() {
    let stack = Stack::selling(5, json!({"pay_within_seconds": 600})).await;
    let words = |arguments: &[&str]| {
        stack
            .cli(arguments)
            .ok()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let (paid, unpaid) = (
        stack.buyer("ann").win().await,
        stack.buyer("bo").win().await,
    );
    assert!(words(&["order", "confirm", &paid, "--reference", "p1"]).contains("state paid"));
    assert!(
        words(&[
            "order",
            "extend",
            &unpaid,
            "--pay-by",
            "2100-01-01T00:00:00Z"
        ])
        .contains("pay_by 2100")
    );
    assert!(
        words(&["sale", "show", SALE])
            .ends_with("STOCK FREE RESERVED PAID STANDBY a Item a 19.90 5 3 1 1 0")
    );
    assert!(words(&["sale", "list"]).ends_with("5 3 1 1 A drop"));
    assert!(
        words(&["order", "list", SALE, "--state", "reserved"])
            .contains(&format!("PAY_BY {unpaid} bo"))
    );
    assert_eq!(
        stack
            .cli(&["sale", "claims", SALE, "--buyer", "bo", "--json"])
            .json()["claims"][0]["order"],
        unpaid
    );
    assert_eq!(
        stack.cli(&["order", "export", SALE]).ok().lines().count(),
        3
    );

    stack
        .cli(&["order", "cancel", &paid])
        .fails_with("already_paid");
    let cancelled = stack
        .cli(&["order", "cancel", &paid, "--refunded", "--json"])
        .json();
    let shown = stack.cli(&["order", "show", &paid, "--json"]).json();
    for (field, value) in cancelled.as_object().unwrap() {
        assert_eq!(&shown[field], value, "{field}");
    }
    assert_eq!(
        column(&shown["payments"], "kind"),
        json!(["capture", "refund"])
    );
    assert!(
        words(&[
            "sale",
            "edit",
            SALE,
            "--set",
            "title=2027",
            "--set",
            "retries=3",
            "--if-match",
            "1"
        ])
        .contains("retries 3")
    );
    stack
        .cli(&[
            "sale",
            "edit",
            SALE,
            "--set",
            "retries=4",
            "--if-match",
            "1",
        ])
        .fails_with("precondition_failed");
    for (command, state) in [("pause", "paused"), ("resume", "open"), ("abort", "ended")] {
        assert_eq!(
            stack.cli(&["sale", command, SALE, "--json"]).json()["state"],
            state
        );
    }
    stack
        .cli(&["sale", "delete", SALE])
        .fails_with("sale_in_use");
    stack
        .cli(&["sale", "show", "other"])
        .fails_with("no such sale");
    stack
        .cli(&["sale", "list", "--admin-url", &stack.edge().url])
        .fails_with("the worker's address");
    stack
        .cli(&["sale", "list", "--admin-url", "127.0.0.1:8081"])
        .fails_with("start with http://");
    assert!(words(&["audit", SALE]).ends_with("The audit is clean."));
    assert!(words(&["completions", "bash"]).contains("verify-draw"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_wrk_scripts_buy_as_distinct_buyers() {
    let stack = Stack::selling(150, json!({})).await;
    let wrk = |script: &str, route: &str, threads: &str, connections: &str| {
        let file = stack.file("requests", "");
        stack
            .cli(&[
                "load",
                "prepare",
                SALE,
                "--buyers=100",
                "--url",
                &stack.edge().url,
                "--route",
                route,
                "--prefix",
                route,
                "-o",
                &file,
            ])
            .ok();
        let script = format!("{}/load-tests/{script}", env!("CARGO_MANIFEST_DIR"));
        run(std::process::Command::new("wrk").args([
            "-t",
            threads,
            "-c",
            connections,
            "-d4s",
            "-s",
            &script,
            &stack.edge().url,
            "--",
            &file,
            threads,
        ]))
    };
    wrk("replay.lua", "buy", "2", "8");
    stack.settled().await;
    assert_eq!(stack.units("reserved").await, 100);
    let prepare = |sale, route| {
        let file = stack.file("requests", "");
        stack.cli(&[
            "load",
            "prepare",
            sale,
            route,
            "--url",
            &stack.edge().url,
            "-o",
            &file,
        ])
    };
    prepare("typo", "--route=buy").fails_with("not_found");
    stack
        .create(
            0,
            json!({"id": "two", "captcha": "math", "items": [item("a", 1), item("bb", 1)]}),
        )
        .await;
    prepare("two", "--route=path").fails_with("has a captcha");
    prepare("two", "--buyers=2").ok();
    let requests = std::fs::read_to_string(stack.dir.path().join("requests")).unwrap();
    assert!(requests.contains(r#"{"sku":"a"}POST"#) && requests.ends_with(r#"{"sku":"bb"}"#));

    let flow = wrk("flow.lua", "path", "10", "10");
    assert!(
        flow.contains("buyers won 50") && flow.contains("buyers sold_out 50"),
        "{flow}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn on_a_terminal_an_abort_shows_what_is_lost_and_asks_for_the_id() {
    let stack = Stack::selling(5, json!({})).await;
    stack.buyer("ann").win().await;
    let abort_typing = |typed| stack.cli_on_terminal("sale abort drop", typed);
    abort_typing("y\n")
        .fails_with("1 reserved units")
        .fails_with("nothing was changed");
    assert_eq!(stack.units("reserved").await, 1);
    abort_typing("drop\n").ok();
    assert_eq!(stack.units("reserved").await, 0);
    for command in ["resume", "pause"] {
        stack.cli(&["sale", command, SALE]).fails_with("aborted");
    }
}
