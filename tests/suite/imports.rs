//! Spreadsheets through the CLI and the API. The unit tests of `import` cover the layouts.

use crate::support::*;

const EXPORT: &str = "Handle,Title,Variant Inventory Qty,Variant Price,Status\n\
    bag,Bag,3,12.50,active\nhat,Hat,4,20,draft\n";
const MAX_RESIDENT_KB: u64 = 200_000;

async fn upload(stack: &Stack, path: &str, body: impl Into<reqwest::Body>) -> Reply {
    let request = stack.workers[0].site.request("POST", path);
    let request = request
        .bearer_auth(ADMIN_TOKEN)
        .timeout(Duration::from_secs(120));
    send(request.body(body)).await
}

/// Files of up to 8 MiB, the most that the API takes, with a part of the error that each must give.
fn build_degenerate_sheets() -> [(String, &'static str); 5] {
    let fill = |heading: &str, unit: &str| {
        heading.to_owned() + &unit.repeat(((8 << 20) - heading.len()) / unit.len())
    };
    let sizes = Vec::from_iter((0..900).map(|size| size.to_string())).join(",");
    let long_name = "n".repeat(1_900_000);
    let expanding_export = format!(
        "Type,SKU,Name,Regular price,Parent,Attribute 1 name,Attribute 1 value(s)\n\
         variable,t,T,,,Size,\"{sizes}\"\nvariation,v,{long_name},5,t,Size,\n"
    );
    [
        (expanding_export, "name: at most 200"),
        (fill("sku,price\n", "a\n"), "more than 20000 rows"),
        (
            format!("sku,price{}\n", ",a".repeat(200_000)),
            "200002 columns",
        ),
        (fill("sku,price\n", ","), "longer than 2 MiB"),
        (
            fill(
                &format!("sku,price{}\n", ",b".repeat(9000)),
                &format!("{}\n", "a,".repeat(9000)),
            ),
            "500000 cells",
        ),
    ]
}

#[tokio::test(flavor = "multi_thread")]
async fn cli_prints_summary_and_warnings_before_saving() {
    let stack = Stack::start_stores().run(1, 1).await;
    let sale_file = stack.file("sale.json", sale(1, json!({})).to_string());
    let create = [
        "sale",
        "create",
        &sale_file,
        "--items",
        &stack.file("export.csv", EXPORT),
    ];
    let dry_run = stack.cli(&[&create[..], &["--dry-run"]].concat());
    assert!(
        dry_run
            .err
            .contains("Items: 1. Units: 3. Prices: 12.50 to 12.50 EUR."),
        "{dry_run:?}"
    );
    assert!(
        dry_run.err.contains("warning: line 3 (Hat): left out"),
        "{dry_run:?}"
    );
    stack
        .cli_on_terminal(&create.join(" "), "no\n")
        .fails_with("nothing was changed");
    assert_eq!(stack.read("/v1/sales").await["sales"], json!([]));

    let created = stack
        .cli(&[&create[..], &["--include-drafts", "--json"]].concat())
        .json();
    assert_eq!(column(&created["items"], "sku"), json!(["bag", "hat"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn api_returns_warnings_and_checks_the_currency() {
    let stack = Stack::start_stores().run(0, 1).await;
    let sheet = upload(&stack, "/v1/item-sheets", EXPORT).await.expect(200);
    assert_eq!(column(&sheet["items"], "sku"), json!(["bag"]));
    assert!(text(&sheet["warnings"][0]).starts_with("line 3 (Hat)"));
    let in_dollars = upload(&stack, "/v1/item-sheets?currency=EUR", "sku,price\na,$5\n").await;
    assert!(
        in_dollars
            .refused(400, "invalid_request")
            .contains("not in EUR")
    );
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn degenerate_sheets_are_refused_within_the_workers_memory_bound() {
    let stack = Stack::start_stores().run(0, 1).await;
    for (sheet, cause) in build_degenerate_sheets() {
        let detail = upload(&stack, "/v1/item-sheets", sheet)
            .await
            .refused(400, "invalid_request");
        assert!(detail.contains(cause), "{detail}");
    }
    let detail = upload(&stack, "/v1/buyer-sheets", "a\n".repeat(4 << 20))
        .await
        .refused(400, "invalid_request");
    assert!(detail.contains("more than 500000 rows"), "{detail}");

    let status =
        std::fs::read_to_string(format!("/proc/{}/status", stack.workers[0].process.id())).unwrap();
    let peak_kb = status
        .split("VmHWM:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap();
    assert!(
        peak_kb.parse::<u64>().unwrap() < MAX_RESIDENT_KB,
        "{peak_kb} KB"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn clone_keeps_local_times_across_a_clock_change() {
    let week =
        json!({"starts_at": "2031-03-21T10:00:00+01:00", "ends_at": "2031-03-24T18:00:00+01:00"});
    let stack = Stack::selling(1, week).await;
    for (id, options) in [
        (
            "by-flag",
            &[
                "--starts-at=2031-03-28T10:00:00+01:00",
                "--time-zone=Europe/Berlin",
            ][..],
        ),
        (
            "by-suffix",
            &["--starts-at=2031-03-28T10:00:00+01:00[Europe/Berlin]"],
        ),
        ("by-machine", &["--starts-at=2031-03-28T10:00:00+01:00"]),
    ] {
        let mut cli = command(FLASHSALE, &stack.settings);
        cli.env("FLASHSALE_ADMIN_URL", &stack.workers[0].site.url);
        cli.env(
            "TZ",
            if id == "by-machine" {
                "Europe/Berlin"
            } else {
                "UTC"
            },
        );
        let output = cli
            .args(["sale", "clone", SALE, id, "--json"])
            .args(options)
            .output();
        assert_eq!(
            Ran::from(output.unwrap()).json()["ends_at"],
            "2031-03-31T16:00:00Z",
            "{id}"
        );
    }
}
