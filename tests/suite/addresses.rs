//! The spellings of an e-mail address, in lists, searches and erasure.

use crate::support::*;

async fn set_blocked(stack: &Stack, method: &str, entries: &[&str]) -> Reply {
    stack
        .admin(method, "/v1/sales/drop/blocked", json!({"buyers": entries}))
        .await
}

#[tokio::test(flavor = "multi_thread")]
async fn block_matches_every_spelling_of_a_mailbox() {
    let stack = Stack::selling(9, json!({})).await;
    let holders = ["bo@xn--bcher-kva.example", "Jane.Roe+shop@gmail.com"].map(|id| stack.buyer(id));
    all(holders.iter().map(Buyer::win)).await;
    let entries = [
        "bo@Bücher.example",
        "janeroe@googlemail.com",
        "cy@xn--bcher-kva.example",
    ];
    set_blocked(&stack, "POST", &entries).await.expect(200);
    for holder in &holders {
        assert_eq!(holder.reaches("cancelled").await["reason"], "blocked");
    }
    for id in ["cy@bücher.example", "j.aneroe@gmail.com"] {
        stack.buyer(id).buy().await.refused(403, "not_eligible");
    }
    stack.buyer("jane.roe@example.com").win().await;
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn domain_entry_blocks_every_address_there_until_it_is_lifted() {
    let stack = Stack::selling(9, json!({})).await;
    let [holder, newcomer, neighbour] =
        ["Ann@Bots.example", "bo@bots.example", "cy@robots.example"].map(|id| stack.buyer(id));
    all([holder.win(), neighbour.win()]).await;
    set_blocked(&stack, "POST", &["*@bots.example"])
        .await
        .expect(200);
    assert_eq!(holder.reaches("cancelled").await["reason"], "blocked");
    newcomer.buy().await.refused(403, "not_eligible");
    assert_eq!(neighbour.status().await, "won");
    assert_eq!(
        stack.read("/v1/buyers?buyer=bo@bots.example").await["sales"][0]["blocked"],
        true
    );

    set_blocked(&stack, "DELETE", &["@BOTS.example"])
        .await
        .expect(200);
    newcomer.win().await;
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn domain_block_reaches_claims_that_are_not_settled_yet() {
    let stack = Stack::selling(9, json!({})).await;
    stack
        .sql("ALTER TABLE flashsale.claims ADD CONSTRAINT unsettled CHECK (buyer NOT LIKE 'bot%')");
    let bot = stack.buyer("bot+1@bots.example");
    bot.buy().await.expect(202);
    set_blocked(&stack, "POST", &["@bots.example"])
        .await
        .expect(200);
    stack.sql("ALTER TABLE flashsale.claims DROP CONSTRAINT unsettled");
    assert_eq!(bot.reaches("lost").await["reason"], "blocked");
}

#[tokio::test(flavor = "multi_thread")]
async fn member_list_admits_domains_and_both_idn_spellings_but_no_further_tag() {
    let stack = Stack::selling(9, json!({"only_group": "club"})).await;
    let list = stack.file("club.txt", "Bo Li <bo@bücher.example>\n@staff.example\n");
    let added = stack
        .cli(&["sale", "group", SALE, "club", &list, "--json"])
        .json();
    assert_eq!(added["members"], 2);
    for id in [
        "bo@xn--bcher-kva.example",
        "Bo@bücher.example",
        "kim@Staff.example",
    ] {
        wait_until!(stack.buyer(id).buy().await.status == 202);
    }
    for id in ["bo+2@bücher.example", "kim@ex-staff.example"] {
        stack.buyer(id).buy().await.refused(403, "not_eligible");
    }
    stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn order_id_in_a_list_is_refused() {
    let stack = Stack::selling(1, json!({})).await;
    let order = stack.buyer("ann").win().await;
    let detail = set_blocked(&stack, "POST", &[&order])
        .await
        .refused(400, "invalid_request");
    assert!(detail.contains("an order's id"), "{detail}");
}

#[tokio::test(flavor = "multi_thread")]
async fn search_finds_a_buyer_by_any_spelling_or_by_a_part() {
    let stack = Stack::selling(9, json!({})).await;
    for (id, spelling) in [
        ("janeroe@gmail.com", "jane.roe@gmail.com"),
        ("Max.Poe+a@gmail.com", "maxpoe@gmail.com"),
        ("bo@xn--bcher-kva.example", "Bo@bücher.example"),
    ] {
        let order = stack.buyer(id).win().await;
        assert!(
            stack
                .cli(&["order", "list", SALE, "--buyer", spelling])
                .ok()
                .contains(&order),
            "{spelling}"
        );
        assert!(
            stack
                .cli(&["buyer", "show", spelling])
                .ok()
                .contains(&order),
            "{spelling}"
        );
    }
    assert_eq!(
        stack.cli(&["buyer", "find", "x.POE"]).ok(),
        "Max.Poe+a@gmail.com\n"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn rate_counters_hold_no_buyer_id() {
    let stack = Stack::selling(1, json!({})).await;
    stack
        .buyer("ann@example.com")
        .ask("path", Value::Null)
        .await
        .expect(200);
    let fields = "local fields = {} \
        for _, key in ipairs(redis.call('KEYS', '*limits*')) do fields[#fields + 1] = table.concat(redis.call('HKEYS', key)) end \
        return fields";
    let counters = stack.redis(&["EVAL", fields, "0"]);
    assert!(
        !counters.is_empty() && !counters.contains("ann@"),
        "{counters}"
    );
}
