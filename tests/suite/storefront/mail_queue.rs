//! Mail under throttling, rejection, a slow server and a Redis flush.

use std::sync::atomic::Ordering::SeqCst;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn throttled_provider_gets_codes_and_wins_first_and_no_winner_expires_unnotified() {
    let shop = Shop::start([free_port().unwrap(), free_port().unwrap()], |_, _| {}).await;
    shop.mail.set_options(json!({"rate": 14}));
    shop.create_sale(
        280,
        json!({"draw_at": get_deferred_draw_time(), "pay_within_seconds": 40}),
    )
    .await;
    let entrants = (0..700).map(|index| shop.stack.buyer(&format!("entrant{index}@example.com")));
    assert_eq!(
        count(
            &all(entrants.map(async |buyer| buyer.buy().await)).await,
            202
        ),
        700
    );
    shop.stack.run_draw().await;
    wait_until!(shop.mail.count_subjects("It is yours") > 0);

    let visitors = all(
        (0..20).map(async |index| shop.ask_for_code(&format!("late{index}@example.com")).await)
    )
    .await;
    assert!(visitors.iter().all(|visitor| visitor.screen() == "code"));
    wait_until!(shop.mail.count_subjects("It is yours") >= 280, 90_000);
    assert_eq!(shop.mail.count_subjects("sign-in code"), 20);
    let mails = shop.mail.all();
    let last_win_index = mails
        .iter()
        .rposition(|mail| mail.subject().contains("It is yours"))
        .unwrap();
    let overtaking_count = mails[..last_win_index]
        .iter()
        .filter(|mail| mail.subject().contains("waiting list"))
        .count();
    // Only messages that were already leased can come first.
    assert!(overtaking_count <= 48, "{overtaking_count}");

    let last_winner = &mails[last_win_index].to[0];
    let pay_by = time(&shop.stack.buyer(last_winner).reaches("won").await["order"]["pay_by"]);
    assert!(pay_by > in_ms(30_000), "{pay_by}");
}

#[tokio::test(flavor = "multi_thread")]
async fn configured_rate_is_shared_by_all_storefronts() {
    let shop = Shop::open_with(30, json!({}), |settings, _| {
        drop(settings.insert("SMTP_RATE", "10".into()))
    })
    .await;
    let started_at = Instant::now();
    all((0..30).map(async |index| {
        shop.stack
            .buyer(&format!("buyer{index}@example.com"))
            .win()
            .await
    }))
    .await;
    wait_until!(shop.mail.all().len() == 30);
    assert!(started_at.elapsed() >= Duration::from_millis(2900));
}

#[tokio::test(flavor = "multi_thread")]
async fn hanging_stripe_delays_no_mail() {
    let shop = Shop::open(1, json!({})).await;
    shop.stripe.hangs.store(true, SeqCst);
    let order = shop.stack.buyer("ann@example.com").win().await;
    shop.mail.gets("ann@example.com", "It is yours").await;
    shop.stack
        .order("cancel", &order, json!({}))
        .await
        .expect(200);
    let mail = shop.mail.gets("ann@example.com", "cancelled").await;
    assert!(mail.text.contains("Nothing was charged"), "{}", mail.text);
}

#[tokio::test(flavor = "multi_thread")]
async fn rejected_mailbox_is_tried_once_is_not_logged_and_opens_an_incident() {
    let settings_without_claim_mail =
        |settings: &mut Settings, _: &_| drop(settings.insert("MAIL_ORDERS_ONLY", "true".into()));
    let shop = Shop::start(
        [free_port().unwrap(), free_port().unwrap()],
        settings_without_claim_mail,
    )
    .await;
    shop.create_sale(1, json!({"draw_at": get_deferred_draw_time()}))
        .await;
    shop.stack
        .buyer("unknown@example.com")
        .buy()
        .await
        .expect(202);
    shop.stack.run_draw().await;
    shop.wait_for_incident("mail_undeliverable").await;
    sleep_ms(4000).await;
    assert_eq!(shop.mail.count_rejections(), 1);
    assert!(
        shop.fronts
            .iter()
            .all(|front| !front.log().contains("unknown@"))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn code_from_a_slow_server_is_valid() {
    let shop = Shop::open(1, json!({})).await;
    shop.mail.set_options(json!({"delay": 11}));
    let mut visitor = shop.ask_for_code("ann@example.com").await;
    let mail = shop.mail.gets("ann@example.com", "").await;
    visitor
        .submit(&[("code", mail.code())])
        .await
        .arrival(shop.stack.edge())
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn first_code_is_accepted_after_a_second_was_requested() {
    let shop = Shop::open(1, json!({})).await;
    shop.ask_for_code("ann@example.com").await;
    let mut visitor = shop.ask_for_code("ann@example.com").await;
    let mails = shop.mail.all();
    visitor
        .submit(&[("code", mails[0].code())])
        .await
        .arrival(shop.stack.edge())
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn redis_flush_loses_no_contact_language_or_reminder() {
    let mut shop = Shop::open(2, json!({"pay_within_seconds": 12})).await;
    let [early_address, late_address] = ["Ann+drop@example.com", "Bo+drop@example.com"];
    let early_buyer = shop.sign_in(early_address, "lang=de").await;
    let late_buyer = shop.sign_in(late_address, "lang=de").await;
    shop.stack.redis(&["FLUSHALL"]);
    wait_until!(late_buyer.buy().await.status == 202);
    shop.mail.gets(late_address, "Geschafft").await;

    early_buyer.win().await;
    shop.mail.gets(early_address, "Geschafft").await;
    shop.fronts.iter_mut().for_each(Daemon::kill);
    shop.stack.redis(&["FLUSHALL"]);
    shop.fronts[0].restart().await;
    shop.mail.gets(early_address, "läuft ab").await;
    assert_eq!(shop.mail.subjects_for("ann@example.com"), [] as [String; 0]);
}
