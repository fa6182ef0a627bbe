use super::*;

const MARKUP: &str = "<b>Drop</b> {what} {{ 7 * 7 }} \"é\"";

#[tokio::test(flavor = "multi_thread")]
async fn a_winner_is_written_to_as_they_signed_in_reminded_and_can_pay_on_any_device() {
    let rules = json!({"title": MARKUP, "brand": {"name": "Ridge, \"line\" <x@evil.example>", "color": "#ffe600"}, "pay_within_seconds": 9, "translations": {"de": {"names": {"Item a": "Kappe"}}}});
    let shop = Shop::open(5, rules).await;
    let address = "Ann+drop@example.com";
    let order = shop.sign_in(address, "lang=de").await.win().await;
    let won = shop.mail.gets(address, "Geschafft").await;
    assert_eq!(won.subject(), format!("Geschafft: {MARKUP}"));
    assert!(
        text(&won.headers["from"]).ends_with("\" <drop@shop.example>"),
        "{}",
        won.headers
    );
    for part in [MARKUP, "Für Sie reserviert: Kappe", "19,90\u{a0}€", "GMT+9"] {
        assert!(won.text.contains(part), "{}", won.text);
    }
    assert!(
        won.html.contains("background: #ffe600; color: #000000") && !won.html.contains("<b>Drop")
    );

    let mut phone = Visitor::new();
    phone
        .go(shop.mail.gets(address, "läuft ab").await.link())
        .await
        .reads("19,90\u{a0}€ bezahlen");
    let session = phone.click_pay().await;
    let shown = shop.stripe.account.lock().find_session(&session).unwrap();
    assert_eq!(
        pick(&shown, ["locale", "customer_email"]),
        json!(["de", null])
    );
    assert!(text(&shown["description"]).ends_with("Kappe"));
    let way_back = shop.stripe.pay(&session, Card::Good).unwrap();
    phone.go(&way_back).await.reads("Bezahlt");
    shop.settles(&order, "paid", 1990).await;
    shop.mail.gets(address, "Bezahlt").await;
    shop.is_quiet().await;
    assert_eq!(shop.mail.all().len(), 4);
}

#[tokio::test(flavor = "multi_thread")]
async fn entrants_hear_of_their_entry_the_waiting_list_an_expiry_and_a_loss() {
    let shop = Shop::open(
        1,
        json!({"draw_at": get_deferred_draw_time(), "pay_within_seconds": 4}),
    )
    .await;
    let names = ["ann@example.com", "bo@example.com", "cy@example.com"];
    for name in names {
        shop.stack.buyer(name).buy().await.expect(202);
        shop.mail.gets(name, "You are in the draw").await;
    }
    shop.stack.run_draw().await;
    let ranking = shop.stack.ranking();
    shop.mail.gets(&ranking[2], "waiting list").await;
    shop.mail.gets(&ranking[0], "expired").await;
    let mut second = Visitor::new();
    second
        .go(shop.mail.gets(&ranking[1], "It is yours").await.link())
        .await;
    shop.stripe
        .pay(&second.click_pay().await, Card::Good)
        .unwrap();
    assert!(
        shop.mail
            .gets(&ranking[2], "Not this time")
            .await
            .text
            .contains("went to other buyers")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mail_server_that_is_down_loses_nothing_and_nothing_outdated_is_sent_late() {
    let mut shop = Shop::open(5, json!({})).await;
    shop.mail.stop();
    for name in ["ann@example.com", "nobody@example.com", "no-address"] {
        shop.stack.buyer(name).win().await;
    }
    let order = shop.payer("bo@example.com", 1, Card::Good).await;
    shop.settles(&order, "paid", 1990).await;
    shop.stack.refund(&order).await;
    shop.settles(&order, "cancelled", 0).await;
    shop.fronts[0].restart().await;
    shop.mail.resume().await;
    shop.is_quiet().await;
    assert_eq!(
        shop.mail.subjects_for("ann@example.com"),
        ["It is yours: A drop"]
    );
    assert_eq!(
        shop.mail.subjects_for("bo@example.com"),
        ["Your order has been refunded: A drop"]
    );
}

/// ENTRANTS=100000 tries a full draw.
#[tokio::test(flavor = "multi_thread")]
async fn winners_mail_goes_before_a_draws_other_messages() {
    let size = std::env::var("ENTRANTS").map_or(3000_u32, |size| size.parse().unwrap());
    let mut shop = Shop::open(10, json!({"draw_at": get_deferred_draw_time()})).await;
    shop.fronts[0].kill();
    let entrants =
        (0..size).map(|number| shop.stack.buyer(&format!("entrant-{number}@example.com")));
    assert_eq!(
        count(
            &all(entrants.map(async |buyer| buyer.buy().await)).await,
            202
        ),
        size as usize
    );
    shop.stack.run_draw().await;
    wait_until!(
        shop.stack.units("reserved").await == 10,
        40_000 + u64::from(size)
    );
    shop.fronts[0].restart().await;
    let winners = || {
        shop.mail
            .all()
            .iter()
            .filter(|mail| mail.subject().contains("It is yours"))
            .count()
    };
    wait_until!(winners() == 10);
    let last_winner = shop
        .mail
        .all()
        .iter()
        .rposition(|mail| mail.subject().contains("It is yours"))
        .unwrap();
    assert!(last_winner < 1000, "{last_winner}");
    wait_until!(
        shop.mail
            .all()
            .iter()
            .any(|mail| mail.subject().contains("waiting list")),
        240_000
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn mail_goes_over_either_kind_of_tls_to_a_server_that_is_trusted_and_by_an_operators_template()
 {
    let mut shop = Shop::open(5, json!({})).await;
    let dir = shop.stack.dir.path().to_owned();
    let certificates = Certificates::new(&dir.join("tls"), "DNS:localhost");
    let files = [&certificates.certificate, &certificates.key].map(|path| path.to_str().unwrap());
    std::fs::create_dir_all(dir.join("site/mail")).unwrap();
    shop.stack.file(
        "site/mail/code.txt",
        "\u{feff}Psst, {{ brand.name }}: {{ letter.code }}",
    );
    for (mode, url) in [
        (
            "starttls",
            "smtp://shop:p%40ss%2Fword@localhost:PORT?tls=required",
        ),
        ("tls", "smtps://shop:p%40ss%2Fword@localhost:PORT"),
    ] {
        let server = MailServer::start(&dir, &[mode, files[0], files[1]]).await;
        let front = &mut shop.fronts[0];
        front
            .settings
            .insert("SMTP_URL", url.replace("PORT", &server.port.to_string()));
        front
            .settings
            .insert("SITE_DIR", dir.join("site").display().to_string());
        front.settings.remove("SMTP_CA_FILE");
        for is_trusted in [false, true] {
            front.restart().await;
            let mut visitor = Visitor::new();
            visitor
                .go(&format!("{}/sign-in", front.site.url))
                .await
                .submit(&[("email", "ann@example.com")])
                .await;
            assert_eq!(visitor.screen() == "code", is_trusted, "{mode}");
            front
                .settings
                .insert("SMTP_CA_FILE", certificates.authority.display().to_string());
        }
        let mail = server.gets("ann@example.com", "").await;
        assert!(
            mail.is_encrypted
                && mail.text.starts_with("Psst, Flash sales: ")
                && mail.html.contains("id=\"code\""),
            "{mail:?}"
        );
    }
}
