//! Lists of members, and e-mail addresses in lists.

use crate::support::*;

async fn why_not(buyer: &Buyer) -> Value {
    buyer.result().await.body["why_not"].take()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_newsletters_export_lets_in_buyers_who_are_already_signed_in() {
    let stack = Stack::selling(9, json!({"only_group": "news"})).await;
    let [ann, bob, ozil, eve, upper_id] = [
        "ann@example.com",
        "Bob@Example.com",
        "Özil@example.com",
        "eve@example.com",
        "USER-7",
    ]
    .map(|name| stack.buyer(name));
    ann.buy().await.refused(403, "not_eligible");
    let export = "Name;E-Mail\r\nAnn;ANN@example.COM\r\nBob;bob@example.com \r\nÖ;Özil@example.com\r\nAgain;ann@example.com\r\nSeven;user-7\r\n";
    let file = stack.file("export.csv", export);
    assert!(
        stack
            .cli(&["sale", "group", SALE, "nwes", &file])
            .err
            .contains("no effect")
    );
    let added = stack
        .cli(&["sale", "group", SALE, "news", &file, "--json"])
        .json();
    assert_eq!(
        pick(&added, ["buyers", "members", "is_used"]),
        json!([4, 4, true])
    );

    wait_until!(ann.result().await.body["may_claim"] == true);
    ann.ask("path", Value::Null).await.expect(200);
    assert_eq!(ann.buy().await.expect(202)["why_not"], "limit_reached");
    ozil.buy().await.expect(202);
    for outsider in [&eve, &upper_id] {
        outsider.buy().await.refused(403, "not_eligible");
        outsider
            .ask("path", Value::Null)
            .await
            .refused(403, "not_eligible");
        assert_eq!(why_not(outsider).await, "not_eligible");
    }

    stack.settled().await;
    stack.redis(&["FLUSHALL"]);
    wait_until!(bob.result().await.body["may_claim"] == true);
    stack
        .cli(&["sale", "group", SALE, "news", &file, "--remove"])
        .ok();
    bob.buy().await.refused(403, "not_eligible");
    assert_eq!(ann.buy().await.expect(200)["status"], "won");
    assert_eq!(
        stack.read("/v1/sales/drop").await["members"],
        json!({"nwes": 4})
    );
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn lists_and_tokens_add_up_and_a_member_learns_their_own_start() {
    let early = in_ms(600_000);
    let rules = json!({"starts_at": in_ms(900_000), "only_group": "club", "early_access": {"group": "vip", "starts_at": early}});
    let stack = Stack::selling(9, rules).await;
    let many: Vec<_> = (0..9000)
        .map(|n| format!("member-{n}"))
        .chain(["listed".into()])
        .collect();
    stack
        .admin(
            "POST",
            "/v1/sales/drop/groups/club",
            json!({"buyers": many}),
        )
        .await
        .expect(200);
    stack
        .admin(
            "POST",
            "/v1/sales/drop/groups/vip",
            json!({"buyers": ["club-by-token", "outsider"]}),
        )
        .await
        .expect(200);
    stack.redis(&["FLUSHALL"]);
    let early_ones = [
        Buyer::new(stack.edge(), "listed", &["vip"]),
        Buyer::new(stack.edge(), "club-by-token", &["club"]),
    ];
    for buyer in &early_ones {
        wait_until!(buyer.result().await.body["next"]["starts_at"] == json!(early));
        buyer.buy().await.refused(409, "not_started");
    }

    stack
        .edit(json!({"early_access": {"group": "vip", "starts_at": in_ms(-1000)}}))
        .await
        .expect(200);
    for buyer in &early_ones {
        buyer.win().await;
    }
    stack
        .buyer("member-8999")
        .buy()
        .await
        .refused(409, "not_started");
    stack
        .buyer("outsider")
        .buy()
        .await
        .refused(403, "not_eligible");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_block_and_its_lift_match_an_address_in_any_case() {
    let stack = Stack::selling(9, json!({})).await;
    let buyers = ["Bot@Example.com", "bot@example.com"].map(|name| stack.buyer(name));
    all(buyers.iter().map(Buyer::win)).await;
    stack
        .cli(&[
            "sale",
            "block",
            SALE,
            &stack.file("bots.txt", "BOT@example.com\n"),
        ])
        .ok();
    for buyer in &buyers {
        assert_eq!(
            pick(&buyer.result().await.body, ["reason", "why_not"]),
            json!(["blocked", "blocked"])
        );
        buyer.buy().await.refused(403, "not_eligible");
    }
    // The ledger knows it too.
    stack.redis(&["DEL", &stack.key("blocked:drop")]);
    assert_eq!(buyers[0].gets("lost").await["reason"], "blocked");
    stack
        .cli(&[
            "sale",
            "block",
            SALE,
            &stack.file("lift.txt", "bot@EXAMPLE.com\n"),
            "--lift",
        ])
        .ok();
    all(buyers.iter().map(Buyer::win)).await;
}
