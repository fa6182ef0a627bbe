use std::sync::atomic::Ordering::SeqCst;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn only_its_buyer_can_pay_an_order_and_all_their_clicks_share_one_session() {
    let shop = Shop::open_with(5, json!({"max_quantity": 2}), |settings, _| {
        settings.insert("SHIPPING_COUNTRIES", "de, AT".into());
    })
    .await;
    let (mut ann, order) = shop.winner("ann@example.com", 2).await;
    ann.reads("Pay €39.80");
    let (mut bo, own_order) = shop.winner("bo@example.com", 1).await;
    assert_eq!(
        bo.clone().submit(&[("order", &order)]).await.screen(),
        "not_yours"
    );
    for mut stranger in [Visitor::new(), bo.clone()] {
        stranger
            .go(&shop.at(&format!("/checkout?order={order}&pay=1")))
            .await;
        assert_eq!(stranger.screen(), "not_yours");
        assert!(!stranger.words().contains("ann@") && !stranger.words().contains("39.80"));
    }
    assert_eq!(
        bo.go(&shop.at(&format!("/checkout?order={own_order}&pay=1")))
            .await
            .screen(),
        "won"
    );
    assert!(shop.stripe.list_order_calls().is_empty());

    let mut other_tab = Visitor {
        url: shop.elsewhere(&ann.url),
        ..ann.clone()
    };
    let mut double_click = ann.clone();
    let (session, second, third) = tokio::join!(
        ann.click_pay(),
        double_click.click_pay(),
        other_tab.click_pay()
    );
    assert_eq!([&second, &third], [&session; 2]);
    let sent = shop.stripe.list_order_calls()[0].params.clone();
    assert_eq!(
        sent["shipping_address_collection[allowed_countries][1]"],
        "AT"
    );
    assert_eq!(sent["allowed_payment_method_types[0]"], "card");
    assert_eq!(sent["managed_payments[enabled]"], "false");

    shop.stripe.holds_events.store(true, SeqCst);
    let way_back = shop.stripe.pay(&session, Card::Good).unwrap();
    assert_eq!(Visitor::new().go(&way_back).await.screen(), "paid");
    shop.stripe.holds_events.store(false, SeqCst);
    shop.is_quiet().await;
    shop.settles(&order, "paid", 3980).await;
    assert_eq!(other_tab.submit(&[]).await.screen(), "paid");
    assert_eq!(shop.stripe.payments_for(&order)[0].currency, "eur");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_second_payment_and_one_for_an_order_that_has_gone_are_never_charged() {
    let shop = Shop::open(5, json!({})).await;
    let (mut ann, order) = shop.winner("ann", 1).await;
    let first = ann.click_pay().await;
    shop.stack
        .edit(json!({"title": "Renamed"}))
        .await
        .expect(200);
    wait_until!(ann.click_pay().await != first);
    let second = ann.click_pay().await;
    shop.stripe.pay(&first, Card::Good).unwrap();
    shop.settles(&order, "paid", 1990).await;
    ann.go(&shop.stripe.pay(&second, Card::Good).unwrap())
        .await
        .reads("was not taken");
    shop.settles(&order, "paid", 1990).await;

    shop.stripe.holds_events.store(true, SeqCst);
    let order = shop.payer("bo", 1, Card::Good).await;
    shop.stack
        .order("cancel", &order, json!({}))
        .await
        .expect(200);
    shop.stripe.holds_events.store(false, SeqCst);
    shop.settles(&order, "cancelled", 0).await;
    assert_eq!(shop.stripe.payments_for(&order)[0].received, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_order_that_expires_or_is_released_closes_its_session() {
    let shop = Shop::open(5, json!({})).await;
    let (mut ann, _) = shop.winner("ann", 1).await;
    let (mut bo, expiring) = shop.winner("bo", 1).await;
    let (mut cy, _) = shop.winner("cy", 1).await;
    let sessions = [
        ann.click_pay().await,
        bo.click_pay().await,
        cy.click_pay().await,
    ];
    let buyer = shop.stack.buyer("ann");
    buyer
        .withdraw(&buyer.reaches("won").await)
        .await
        .expect(200);
    shop.stack
        .order(
            "extend",
            &expiring,
            json!({"pay_by": in_ms(1500), "shorten": true}),
        )
        .await
        .expect(200);
    wait_until!(
        sessions
            .each_ref()
            .map(|session| shop.stripe.status_of(session))
            == ["expired", "expired", "open"]
    );
    assert_eq!(bo.submit(&[]).await.screen(), "expired");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failed_capture_and_a_full_refund_at_stripe_each_release_the_unit() {
    let shop = Shop::open(1, json!({})).await;
    let order = shop.payer("ann@example.com", 1, Card::FailsCapture).await;
    shop.settles(&order, "cancelled", 0).await;
    assert!(
        shop.mail
            .gets("ann@example.com", "did not go through")
            .await
            .text
            .contains("was not taken")
    );

    let order = shop.payer("bo", 1, Card::Good).await;
    shop.settles(&order, "paid", 1990).await;
    let payment = shop.stripe.payments_for(&order).remove(0).id;
    shop.stripe
        .account
        .lock()
        .refund_payment(&payment, Some(500))
        .unwrap();
    shop.is_quiet().await;
    shop.settles(&order, "paid", 1490).await;
    shop.stripe
        .account
        .lock()
        .refund_payment(&payment, None)
        .unwrap();
    shop.settles(&order, "cancelled", 0).await;
    shop.is_quiet().await;
    assert_eq!(shop.stack.units("free").await, 1);
    assert!(
        !shop
            .mail
            .subjects_for("ann@example.com")
            .iter()
            .any(|subject| subject.contains("Paid"))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn lowering_and_cancelling_refund_their_amount_once() {
    let shop = Shop::open(5, json!({"max_quantity": 3})).await;
    let order = shop.payer("ann@example.com", 3, Card::Good).await;
    shop.settles(&order, "paid", 5970).await;
    shop.stripe.strike("refunds", Fault::Fails);
    shop.stripe.strike("refunds", Fault::FailsAfterDoingIt);
    shop.stack
        .order("change", &order, json!({"quantity": 2, "refunded": true}))
        .await
        .expect(200);
    assert!(
        shop.mail
            .gets("ann@example.com", "has changed")
            .await
            .text
            .contains("Refunded in all: €19.90")
    );
    for event in list(&shop.stack.read("/v1/events").await["events"]) {
        let webhook = text(&shop.stack.read("/v1/webhooks").await["webhooks"][0]["id"]);
        shop.stack
            .admin(
                "POST",
                &format!(
                    "/v1/events/{}/replay?webhook={webhook}",
                    text(&event["cursor"])
                ),
                Value::Null,
            )
            .await
            .expect(200);
    }
    shop.is_quiet().await;
    shop.settles(&order, "paid", 3980).await;
    shop.stripe.strike("refunds", Fault::LosesReply);
    shop.stack.refund(&order).await;
    shop.settles(&order, "cancelled", 0).await;
    assert!(
        shop.mail
            .gets("ann@example.com", "refunded")
            .await
            .text
            .contains("€59.70")
    );
    let mut subjects = shop.mail.subjects_for("ann@example.com");
    let count = subjects.len();
    subjects.sort();
    subjects.dedup();
    assert_eq!(subjects.len(), count);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_free_order_needs_no_stripe_and_one_that_stripe_refuses_says_so() {
    let shop = Shop::open(
        0,
        json!({"items": [{"sku": "a", "name": "Ticket", "price": 0, "stock": 5}]}),
    )
    .await;
    let (mut ann, order) = shop.winner("ann", 1).await;
    assert_eq!(ann.submit(&[]).await.screen(), "paid");
    assert_eq!(shop.state_of(&order).await, "paid");
    shop.is_quiet().await;
    assert!(shop.stripe.list_order_calls().is_empty());
    let edit = json!({"items": [{"sku": "a", "price": "0.10"}]});
    let warnings = shop.stack.edit(edit).await.expect(200)["warnings"].take();
    assert!(text(&warnings[0]).contains("minimum charge is 0.50 EUR"));
    assert!(
        shop.stack
            .cli(&["sale", "show", SALE])
            .ok()
            .contains("minimum charge")
    );
    wait_until!(shop.stack.edge().get("/v1/sales/drop").await.body["items"][0]["price"] == "0.10");
    shop.winner("bo", 1)
        .await
        .0
        .submit(&[])
        .await
        .reads("cannot take this payment");
    assert_eq!(
        shop.wait_for_incident("payment_refused").await["sale"],
        SALE
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn stripe_alone_works_with_a_shops_own_sign_in_and_takes_no_unsigned_event() {
    let shop = Shop::open_with(5, json!({}), |settings, _| {
        settings.retain(|name, _| !["SMTP_URL", "REDIS_URL"].contains(name))
    })
    .await;
    let order = shop.stack.buyer("ann").win().await;
    let mut visitor = Visitor::new();
    visitor
        .go(&shop.at(&format!("/checkout?order={order}")))
        .await;
    assert_eq!(
        visitor
            .clone()
            .submit(&[("token", &shop_token("bo"))])
            .await
            .screen(),
        "not_yours"
    );
    let session = visitor
        .submit(&[("token", &shop_token("ann"))])
        .await
        .click_pay()
        .await;

    shop.stripe.holds_events.store(true, SeqCst);
    shop.stripe.pay(&session, Card::Good).unwrap();
    let (body, signature) =
        flashsale::stand_ins::signed_event(&shop.stripe.account.lock().events[0], "whsec_other");
    for path in ["/hooks/stripe", "/hooks/flashsale"] {
        let forged = shop.fronts[0]
            .site
            .request("POST", path)
            .header("stripe-signature", &signature)
            .body(body.clone());
        send(forged).await.refused(400, "invalid_request");
    }
    assert_eq!(shop.state_of(&order).await, "reserved");
    shop.stripe.holds_events.store(false, SeqCst);
    shop.settles(&order, "paid", 1990).await;
}

/// WINNERS=1000 tries a full rush, in about two minutes.
#[tokio::test(flavor = "multi_thread")]
async fn a_crowd_of_winners_stays_within_stripes_limits_and_keeps_its_deadlines_exclusive() {
    let size = std::env::var("WINNERS").map_or(160, |size| size.parse().unwrap());
    // Beside other tests, evenly paced calls reach the fake in bursts.
    let stack = Stack::start_stores().run(1, 1).await;
    let ports = [free_port().unwrap(), free_port().unwrap()];
    let shop = Shop::start_on_stack(stack, ports, |_, _| {}).await;
    shop.create_sale(size, json!({})).await;
    let winners =
        all((0..size).map(async |number| shop.winner(&format!("buyer-{number}"), 1).await)).await;
    // Less than the last of them must wait.
    let pay_by = in_ms(6000);
    all(winners.iter().map(|(_, order)| {
        shop.stack
            .order("extend", order, json!({"pay_by": pay_by, "shorten": true}))
    }))
    .await;
    let pay = async |(number, (mut visitor, order)): (usize, (Visitor, String))| {
        if number % 2 == 0 {
            visitor.url = shop.elsewhere(&visitor.url);
        }
        let session = visitor.click_pay().await;
        assert_eq!(shop.state_of(&order).await, "reserved");
        shop.stripe.pay(&session, Card::Good).unwrap();
    };
    futures_util::future::join_all(winners.into_iter().enumerate().map(pay)).await;
    wait_until!(
        shop.stripe
            .account
            .lock()
            .payments
            .values()
            .all(|payment| payment.received == 1990),
        240_000
    );
    assert_eq!(shop.stack.units("paid").await, i64::from(size));
    assert_eq!(shop.stripe.calls_past_the_limit.load(SeqCst), 0);
    assert_eq!(
        shop.stack.read("/v1/events?types=order.expired").await["events"],
        json!([])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_part_refunded_at_stripe_stays_a_part_after_the_buyer_is_erased() {
    let shop = Shop::open(1, json!({})).await;
    let order = shop.payer("ann@example.com", 1, Card::Good).await;
    shop.settles(&order, "paid", 1990).await;
    shop.stack
        .edit(json!({"ends_at": in_ms(0)}))
        .await
        .expect(200);
    shop.stack.cli(&["buyer", "erase", "ann@example.com"]).ok();
    let payment = shop.stripe.payments_for(&order).remove(0).id;
    shop.stripe
        .account
        .lock()
        .refund_payment(&payment, Some(500))
        .unwrap();
    shop.is_quiet().await;
    shop.settles(&order, "paid", 1490).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_second_payment_is_not_charged_after_the_buyer_is_erased() {
    let shop = Shop::open(1, json!({})).await;
    let (mut ann, order) = shop.winner("ann@example.com", 1).await;
    let session = ann.click_pay().await;
    shop.stripe.holds_events.store(true, SeqCst);
    let way_back = shop.stripe.pay(&session, Card::Good).unwrap();
    shop.stack.pay(&order, "transfer").await.expect(200);
    shop.stack
        .edit(json!({"ends_at": in_ms(0)}))
        .await
        .expect(200);
    shop.stack.cli(&["buyer", "erase", "ann@example.com"]).ok();

    shop.stripe.holds_events.store(false, SeqCst);
    Visitor::new().go(&way_back).await;
    wait_until!(shop.stripe.payments_for(&order)[0].status == "canceled");
    assert_eq!(shop.stripe.payments_for(&order)[0].received, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_made_up_session_buys_no_time() {
    let shop = Shop::open(1, json!({"pay_within_seconds": 600})).await;
    let (mut ann, _) = shop.winner("ann", 1).await;
    let checkout = ann.url.clone();
    for session in ["..", ".", "cs_/.."] {
        assert_eq!(
            ann.go(&format!("{checkout}&session={session}"))
                .await
                .screen(),
            "won"
        );
    }
    let calls = shop.stripe.list_order_calls();
    assert!(calls.iter().all(|call| !call.path.contains("sessions")));
}

#[tokio::test(flavor = "multi_thread")]
async fn one_winner_cannot_use_up_stripes_limit_by_coming_back() {
    let shop = Shop::open(1, json!({})).await;
    let (ann, _) = shop.winner("ann", 1).await;
    let way_back = format!("{}&session=cs_unknown", ann.url);
    all((0..60).map(async |_| ann.clone().go(&way_back).await.screen().to_owned())).await;
    assert_eq!(shop.stripe.list_order_calls().len(), 10);
}
