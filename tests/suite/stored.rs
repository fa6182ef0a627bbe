//! What users stored with a released version must open whole.
//!
//! Each folder of tests/stored holds a ledger dump and a Redis snapshot with unsettled claims. They
//! are never edited. To add one, run this file's test with RECORD_STORED_AS=VERSION.

use std::path::Path;

use flashsale::servers::Redis;

use crate::support::*;

/// Far enough off that nothing in the stored data ends, expires or is drawn by the clock.
const FAR_FUTURE: &str = "2199-01-01T00:00:00Z";

async fn ledger(stack: &Stack) -> Value {
    let events = list(&stack.read("/v1/events").await["events"]);
    json!({"orders": stack.rows("orders").await, "claims": stack.rows("claims").await, "events": events})
}

/// Numbers, an exchange, a line, members, an endpoint and a proof. Gives a claim that is waiting.
async fn record_several(stack: &Stack) -> Value {
    let hook = json!({"url": "http://127.0.0.1:1/hook", "types": ["claim.withdrawn"]});
    stack.admin("POST", "/v1/webhooks", hook).await.expect(201);
    let rules = json!({
        "id": "several", "starts_at": "2020-01-01T00:00:00Z", "ends_at": FAR_FUTURE, "draw_at": in_ms(3000),
        "standby_until": FAR_FUTURE, "max_per_buyer": 3, "tolerance": 5, "only_group": "club",
        "items": [item("a", 2), item("b", 2)],
    });
    stack.create(0, rules).await;
    let names = ["Ann@Example.com", "leaver", "stayer"];
    stack
        .admin(
            "POST",
            "/v1/sales/several/groups/club",
            json!({"buyers": names}),
        )
        .await
        .expect(200);
    let [ann, leaver, stayer] = names.map(|name| stack.buyer(name).in_sale("several"));
    wait_until!(ann.claim(1, "a", 1).await.status == 202);
    ann.claim(2, "b", 1).await.expect(202);
    wait_until!(stack.edge().get("/v1/sales/several/proof").await.status == 200);
    stack
        .order("change", &ann.order().await, json!({"sku": "a"}))
        .await
        .expect(200);
    for buyer in [&leaver, &stayer] {
        buyer.claim(1, "a", 1).await.expect(202);
        buyer.reaches("standby").await;
    }
    leaver.result().await.body
}

async fn check_several(stack: &Stack) {
    stack.assert_clean("several").await;
    let [ann, leaver, stayer] =
        ["Ann@Example.com", "leaver", "stayer"].map(|name| stack.buyer(name).in_sale("several"));
    assert_eq!(
        column(&ann.reaches("won").await["claims"], "sku"),
        json!(["a", "a", "b"])
    );
    leaver.reaches("withdrawn").await;
    assert_eq!(
        pick(&stayer.result().await.body, ["ahead", "may_claim"]),
        json!([0, true])
    );
    let proof = stack.file(
        "proof.json",
        stack.edge().get("/v1/sales/several/proof").await.text,
    );
    let salt = text(&ann.result().await.body["draw"]["salt"]);
    stack
        .cli(&["verify-draw", &proof, "--buyer", &ann.name, "--salt", &salt])
        .ok();
    wait_until!(stack.read("/v1/webhooks").await["webhooks"][0]["backlog"]["pending"] == 1);
}

/// A key, a history, a refused buyer and an erased one.
async fn record_team(stack: &Stack) {
    stack.add_key("kim", "support");
    let rules = json!({"id": "team", "starts_at": "2020-01-01T00:00:00Z", "ends_at": FAR_FUTURE});
    stack.create(1, rules).await;
    let [erased, refused] = ["erased", "refused"].map(|name| stack.buyer(name).in_sale("team"));
    let order = erased.win().await;
    refused.buy().await.refused(409, "sold_out");
    wait_until!(stack.read("/v1/sales/team/report").await["totals"]["turned_away"] == 1);
    stack.refund(&order).await;
    stack.cli(&["buyer", "erase", "erased"]).ok();
}

async fn check_team(stack: &Stack) {
    stack.assert_clean("team").await;
    assert_eq!(stack.read("/v1/keys").await["keys"][0]["name"], "kim");
    let history = stack.read("/v1/sales/team/history").await;
    assert_eq!(
        column(&history["history"], "action"),
        json!(["erase", "cancel", "create"])
    );
    let report = stack.read("/v1/sales/team/report").await;
    assert_eq!(
        pick(&report["totals"], ["turned_away", "cancelled"]),
        json!([1, 1])
    );
}

/// Payment entries, an incident, a checkout and queued mail.
async fn record_payments(stack: &Stack) {
    let checkout_url = "https://shop.example/pay";
    let heartbeat =
        json!({"checkout_url": checkout_url, "ok": true, "mail": {"includes_claims": false}});
    stack
        .admin("PUT", "/v1/checkout-heartbeat", heartbeat)
        .await
        .expect(200);
    let rules = json!({"id": "payments", "starts_at": "2020-01-01T00:00:00Z", "ends_at": FAR_FUTURE, "checkout_url": checkout_url, "pay_within_seconds": "never"});
    stack.create(1, rules).await;
    let order = stack
        .buyer("payer@example.com")
        .in_sale("payments")
        .win()
        .await;
    let report = json!({
        "order": order,
        "provider": "stripe",
        "reference": "pi_stored",
        "status": "captured",
        "currency": "EUR",
        "authorized_amount": "19.90",
        "captured_amount": "19.90",
        "dispute": {"amount": "19.90", "state": "open"},
    });
    stack
        .admin("POST", "/v1/payments", report)
        .await
        .expect(200);
    stack.refund(&order).await;
    wait_until!(
        stack.sql("SELECT count(*) FROM flashsale.notifications WHERE kind = 'cancelled'") != "0"
    );
}

async fn check_payments(stack: &Stack) {
    let incident = &stack.read("/v1/incidents").await["incidents"][0];
    assert_eq!(
        pick(incident, ["kind", "reference"]),
        json!(["dispute", "pi_stored"])
    );
    let order = stack
        .read(&format!("/v1/orders/{}", text(&incident["order"])))
        .await;
    assert_eq!(order["reason"], "refund_pending");
    assert_eq!(list(&order["payments"]).len(), 4);
    let lease = json!({"provider": "stripe", "limit": 1});
    wait_until!(
        stack
            .admin("POST", "/v1/payments/lease", lease.clone())
            .await
            .body["payments"][0]["reference"]
            == "pi_stored"
    );
    assert_eq!(
        list(&stack.read("/v1/checkouts").await["checkouts"]).len(),
        1
    );
    stack
        .cli(&["incident", "resolve", &text(&incident["id"])])
        .ok();
    stack.assert_clean("payments").await;
}

async fn record(folder: &Path) {
    let rules = json!({"starts_at": "2020-01-01T00:00:00Z", "ends_at": FAR_FUTURE, "tolerance": 3, "max_quantity": 2, "pay_within_seconds": 1});
    let mut stack = Stack::selling(4, rules).await;
    stack.create(1, json!({"id": "lottery", "starts_at": "2020-01-01T00:00:00Z", "ends_at": FAR_FUTURE, "draw_at": FAR_FUTURE})).await;
    let expired = stack.buyer("expired");
    expired.win().await;
    expired.reaches("expired").await;
    stack
        .edit(json!({"pay_within_seconds": 600}))
        .await
        .expect(200);
    stack
        .order("cancel", &stack.buyer("cancelled").win().await, Value::Null)
        .await
        .expect(200);
    stack
        .pay(&stack.buyer("张伟").win().await, "payment-1")
        .await
        .expect(200);
    stack
        .order(
            "extend",
            &stack.buyer("reserved").win().await,
            json!({"pay_by": "2150-01-01T00:00:00Z"}),
        )
        .await
        .expect(200);
    stack
        .edit(json!({"pay_within_seconds": "never"}))
        .await
        .expect(200);
    stack
        .admin(
            "POST",
            "/v1/sales/drop/blocked",
            json!({"buyers": ["blocked"]}),
        )
        .await
        .expect(200);
    stack
        .buyer("entrant")
        .in_sale("lottery")
        .buy()
        .await
        .expect(202);
    stack.settled().await;
    record_team(&stack).await;
    record_payments(&stack).await;
    let waiting = record_several(&stack).await;
    let settled = ledger(&stack).await;
    stack.workers[0].kill();
    stack
        .buyer("leaver")
        .in_sale("several")
        .withdraw(&waiting)
        .await
        .expect(202);
    stack
        .buyer("Ann@Example.com")
        .in_sale("several")
        .claim(3, "b", 1)
        .await
        .expect(202);
    stack
        .buyer("pending-pair")
        .choose(json!({"quantity": 2}))
        .await
        .expect(202);
    stack.buyer("pending-standby").buy().await.expect(202);
    stack
        .buyer("pending-entrant")
        .in_sale("lottery")
        .buy()
        .await
        .expect(202);
    std::fs::create_dir(folder).unwrap();
    stack.redis(&["SAVE"]);
    std::fs::copy(stack.redis.dir.join("dump.rdb"), folder.join("gate.rdb")).unwrap();
    let dump = run(stack
        .postgres_tool("pg_dump")
        .args(["-n", "flashsale", "--no-owner"]));
    // Older psql does not know these.
    let portable: Vec<_> = dump
        .lines()
        .filter(|line| !line.starts_with("\\restrict") && !line.starts_with("\\unrestrict"))
        .collect();
    std::fs::write(folder.join("ledger.sql"), portable.join("\n") + "\n").unwrap();
    std::fs::write(folder.join("settled.json"), format!("{settled:#}\n")).unwrap();
}

/// Later versions may add fields, and more rows follow.
fn contains(now: &Value, then: &Value) -> bool {
    match then {
        Value::Array(rows) => rows
            .iter()
            .enumerate()
            .all(|(index, row)| contains(&now[index], row)),
        Value::Object(fields) => fields.iter().all(|(name, value)| {
            // The time since the data was stored is an outage, for which a running deadline stands still.
            let is_running = name == "pay_by" && then["state"] == "reserved" && value.is_string();
            if is_running {
                time(&now[name]) >= time(value)
            } else {
                contains(&now[name], value)
            }
        }),
        _ => now == then,
    }
}

async fn open(folder: &Path) {
    let mut stack = Stack::start_stores();
    stack.restore(&folder.join("ledger.sql"));
    let redis_dir = stack.dir.path().join("stored");
    std::fs::create_dir(&redis_dir).unwrap();
    std::fs::copy(folder.join("gate.rdb"), redis_dir.join("dump.rdb")).unwrap();
    stack.redis = Redis::start(&redis_dir, PASSWORD, "appendonly no").unwrap();
    let url = stack.redis.url();
    let stack = stack.set("REDIS_URL", url).run(1, 0).await;
    assert_eq!(stack.buyer("pending-pair").status().await, "queued");

    let stack = stack.run(0, 1).await;
    stack.assert_clean(SALE).await;
    stack.assert_clean("lottery").await;
    let settled: Value =
        serde_json::from_slice(&std::fs::read(folder.join("settled.json")).unwrap()).unwrap();
    assert!(
        contains(&ledger(&stack).await, &settled),
        "{:#}",
        ledger(&stack).await
    );
    assert_eq!(
        stack.buyer("pending-pair").reaches("won").await["quantity"],
        2
    );
    for (name, status) in [
        ("张伟", "won"),
        ("reserved", "won"),
        ("expired", "expired"),
        ("cancelled", "cancelled"),
        ("pending-standby", "standby"),
    ] {
        assert_eq!(stack.buyer(name).status().await, status, "{name}");
    }
    stack
        .buyer("blocked")
        .buy()
        .await
        .refused(403, "not_eligible");
    assert_eq!(
        list(&stack.read("/v1/sales/lottery/claims?status=entered").await["claims"]).len(),
        2
    );
    assert_eq!(stack.sql("SELECT count(*) FROM flashsale.set_aside"), "0");
    assert_eq!(
        stack.buyer("pending-standby").result().await.body["ahead"],
        0
    );
    if !folder.ends_with("0.1.0") {
        check_several(&stack).await;
    }
    if !folder.ends_with("0.1.0") && !folder.ends_with("migration-0003") {
        check_team(&stack).await;
    }
    if folder.ends_with("migration-0007") {
        check_payments(&stack).await;
    } else {
        let order = stack
            .read(&format!("/v1/orders/{}", stack.buyer("张伟").order().await))
            .await;
        assert_eq!(
            column(&order["payments"], "reference"),
            json!(["payment-1"])
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_released_format_opens_whole() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored");
    if let Some(version) = std::env::var_os("RECORD_STORED_AS") {
        record(&stored.join(version)).await;
    }
    let folders: Vec<_> = stored
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!folders.is_empty());
    for folder in folders {
        open(&folder).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_ledger_from_a_newer_version_is_refused() {
    let stack = Stack::start().await;
    stack.sql("INSERT INTO flashsale.migrations (number) VALUES (999)");
    crate::daemons::fails_to_start(WORKER, &stack.settings, "from a newer flashsale");
}
