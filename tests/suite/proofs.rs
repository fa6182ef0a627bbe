//! A draw's proof, and its beacon.

use aws_lc_rs::{digest, hmac};

use crate::support::*;

const QUICKNET: &str = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971";

async fn draw(stack: &Stack) -> Value {
    stack.edge().get("/v1/sales/drop").await.body["draw"].take()
}

/// As a sceptic fetches it.
async fn proof(stack: &Stack) -> Reply {
    wait_until!(
        stack.edge().get("/v1/sales/drop").await.body["proof_url"] == "/v1/sales/drop/proof"
    );
    stack.edge().get("/v1/sales/drop/proof").await
}

/// With no setting at all.
fn verify(arguments: &[&str]) -> Ran {
    command(FLASHSALE, &Settings::new())
        .args(arguments)
        .output()
        .unwrap()
        .into()
}

fn hmac_of(key: &str, message: &str) -> String {
    hex::encode(hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes()),
        message.as_bytes(),
    ))
}

async fn with_beacon(url: &str, entrants: usize) -> Stack {
    let stack = Stack::start_stores().set("BEACON_URL", url).run(1, 2).await;
    let draw_at = in_ms(3000 + 4 * entrants as i64);
    stack
        .create(
            5,
            json!({"draw_at": draw_at, "ends_at": draw_at, "draw_beacon": true}),
        )
        .await;
    assert_eq!(
        count(
            &all(stack.crowd("entrant", entrants).iter().map(Buyer::buy)).await,
            202
        ),
        entrants
    );
    stack
}

#[tokio::test(flavor = "multi_thread")]
async fn a_proof_names_nobody_checks_offline_and_lets_an_entrant_find_themselves() {
    let stack = Stack::start_stores().run(1, 1).await;
    stack
        .create(
            50,
            json!({"draw_at": get_deferred_draw_time(), "max_per_buyer": 2}),
        )
        .await;
    let crowd = stack.crowd("entrant", 4000);
    let entries = all(crowd.iter().map(Buyer::buy)).await;
    crowd[0].claim(2, "a", 1).await.expect(202);
    crowd[1].withdraw(&entries[1].body).await.expect(200);
    stack
        .admin(
            "POST",
            "/v1/sales/drop/blocked",
            json!({"buyers": ["entrant-2"]}),
        )
        .await
        .expect(200);
    stack
        .edge()
        .get("/v1/sales/drop/proof")
        .await
        .refused(404, "not_found");
    stack.close_entries(SALE).await;

    let fetched = proof(&stack).await;
    let public = draw(&stack).await;
    let salt = text(&entries[0].body["draw"]["salt"]);
    let own_rank = hmac_of(&text(&public["seed"]), "entrant-0");
    for secret in ["entrant-", "clm_", "ord_", &salt, &own_rank[..12]] {
        assert!(!fetched.text.contains(secret), "{secret}");
    }
    assert_eq!(stack.cli(&["sale", "proof", SALE]).ok(), fetched.text);
    let file = stack.file("proof.json", &fetched.text);
    let found = verify(&[
        "verify-draw",
        &file,
        "--json",
        "--buyer",
        "entrant-0",
        "--salt",
        &salt,
        "--digest",
        &text(&public["result_digest"]),
    ])
    .json();
    assert_eq!(
        pick(&found, ["entrants", "blocked_before_close", "removed"]),
        json!([3999, 1, 0])
    );
    let mut ranking = stack.ranking();
    ranking.retain(|name| name != "entrant-1" && name != "entrant-2");
    let rank = ranking.iter().position(|name| name == "entrant-0").unwrap() + 1;
    assert_eq!(column(&found["yours"], "rank"), json!([rank, rank + 1]));

    verify(&["sale", "verify-draw", &file]).ok();
    verify(&[
        "verify-draw",
        &file,
        "--buyer",
        "entrant-3",
        "--salt",
        &salt,
    ])
    .fails_with("not among");
    verify(&["verify-draw", &file, "--commitment", &"0".repeat(64)]).fails_with("does not match");
    let forged = stack.file("forged.json", fetched.text.replacen("not_won", "won", 1));
    verify(&["verify-draw", &forged]).fails_with("result_digest");
    let cut = stack.file("cut.json", &fetched.text[..1000]);
    verify(&["verify-draw", &cut]).fails_with("cut short");

    let mut stack = stack;
    stack.redis(&["FLUSHALL"]);
    stack.edges[0].restart().await;
    assert_eq!(proof(&stack).await.text, fetched.text);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_beacons_round_from_after_the_digest_ranks_the_tickets_and_the_seed_alone_does_not() {
    let beacon = Beacon::start(Conduct::Honest).await;
    let stack = with_beacon(&beacon.url, 4500).await;
    assert_eq!(
        stack.sql("SELECT count(DISTINCT rank) FROM flashsale.claims"),
        "1"
    );
    wait_until!(draw(&stack).await["entries_digest"].is_string());
    let public_at = Time::now();
    let sealed = draw(&stack).await;
    assert_eq!(
        pick(&sealed, ["state", "entries", "beacon"]),
        json!(["awaiting_beacon", 4500, null])
    );
    let entrant = stack.buyer("entrant-0");
    entrant
        .withdraw(&entrant.reaches("entered").await)
        .await
        .expect(200);

    stack.restock(4).await.refused(409, "stock_too_low");

    let fetched = proof(&stack).await;
    let round = &fetched.body["beacon"];
    assert!(Beacon::time_of(round["round"].as_i64().unwrap()) > public_at);
    let randomness = digest::digest(
        &digest::SHA256,
        &hex::decode(text(&round["signature"])).unwrap(),
    );
    let key = text(&sealed["seed"]) + &hex::encode(randomness);
    let mut entrants = stack.rows("entrants").await;
    entrants.retain(|entrant| entrant["buyer"] != "entrant-0");
    entrants.sort_by_cached_key(|entrant| hmac_of(&key, &text(&entrant["entry"]["ticket"])));
    let winners = column(&json!(entrants[..5]), "buyer");
    for winner in list(&winners) {
        stack.buyer(&text(&winner)).reaches("won").await;
    }
    assert_eq!(
        stack.cli(&["sale", "verify-draw", SALE, "--json"]).json()["winners"],
        winners
    );
    let file = stack.file("proof.json", &fetched.text);
    assert!(
        verify(&[
            "verify-draw",
            &file,
            "--digest",
            &text(&sealed["entries_digest"])
        ])
        .ok()
        .contains("NOT drand's quicknet")
    );
    verify(&[
        "verify-draw",
        &file,
        "--beacon-after",
        &public_at.to_string(),
    ])
    .fails_with("beacon_after does not match");
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_draw_waits_and_says_so_while_its_beacon_is_down_or_forges_and_then_takes_the_same_round()
{
    let beacon = Beacon::start(Conduct::Down).await;
    let stack = with_beacon(&beacon.url, 20).await;
    wait_until!(draw(&stack).await["waiting_because"] == "beacon_unreachable");
    assert!(
        stack
            .cli(&["sale", "show", SALE])
            .ok()
            .contains("beacon_unreachable")
    );
    assert!(
        stack
            .admin("GET", "/metrics", Value::Null)
            .await
            .text
            .contains("draws_delayed 1")
    );
    *beacon.conduct.lock() = Conduct::Forging;
    wait_until!(draw(&stack).await["waiting_because"] == "beacon_signature_invalid");
    assert_eq!(stack.buyer("entrant-0").status().await, "entered");
    assert_eq!(stack.units("reserved").await, 0);

    let after = time(&draw(&stack).await["beacon_after"]);
    *beacon.conduct.lock() = Conduct::Honest;
    let round = proof(&stack).await.body["beacon"]["round"]
        .as_i64()
        .unwrap();
    assert!(Beacon::time_of(round - 1) < after && after <= Beacon::time_of(round));
    assert!(draw(&stack).await["waiting_because"].is_null());
    assert_eq!(stack.units("reserved").await, 5);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_relay_cannot_pass_its_own_key_off_as_quicknets() {
    let beacon = Beacon::start(Conduct::Honest).await;
    let stack = with_beacon(&format!("{}/{QUICKNET}", beacon.url), 5).await;
    wait_until!(draw(&stack).await["waiting_because"] == "beacon_signature_invalid");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_beacon_draw_is_refused_by_a_worker_that_has_no_beacon() {
    let stack = Stack::start().await;
    let wanted = sale(1, json!({"draw_at": in_ms(60_000), "draw_beacon": true}));
    assert!(
        stack
            .admin("POST", "/v1/sales", wanted)
            .await
            .refused(400, "invalid_request")
            .contains("FLASHSALE_BEACON_URL")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_restock_after_the_close_takes_no_win_from_anyone() {
    let beacon = Beacon::start(Conduct::Honest).await;
    let stack = Stack::start_stores()
        .set("BEACON_URL", &beacon.url)
        .run(1, 1)
        .await;
    // Three units go to one large claim and the small one. Four would go to two large ones, if those lead.
    let skus: Vec<_> = (0..30).map(|number| format!("sku-{number}")).collect();
    let items = |stock| skus.iter().map(|sku| item(sku, stock)).collect::<Vec<_>>();
    let rules = json!({"draw_at": get_deferred_draw_time(), "draw_beacon": true, "max_quantity": 2, "items": items(3)});
    stack.create(0, rules).await;
    for sku in &skus {
        let entries = stack.crowd(sku, 3).into_iter().zip([2, 2, 1]);
        all(entries.map(async |(buyer, quantity)| buyer.claim(1, sku, quantity).await.expect(202)))
            .await;
    }
    stack.close_entries(SALE).await;
    wait_until!(draw(&stack).await["state"] == "awaiting_beacon");
    stack.edit(json!({"items": items(4)})).await.expect(200);

    let file = stack.file("proof.json", proof(&stack).await.text);
    verify(&["verify-draw", &file]).ok();
    let small_wins =
        "SELECT count(*) FROM flashsale.claims WHERE quantity = 1 AND state = 'reserved'";
    assert_eq!(stack.sql(small_wins), "30");
}
