use std::process::Command;

use flashsale::servers::Process;

use super::*;

impl Shop {
    /// On the page that asks for the code.
    pub(super) async fn ask_for_code(&self, address: &str) -> Visitor {
        let mut visitor = Visitor::new();
        visitor
            .go(&self.at("/sign-in?sale=drop"))
            .await
            .submit(&[("email", address)])
            .await;
        visitor
    }

    pub(super) async fn sign_in(&self, address: &str, query: &str) -> Buyer {
        let mut visitor = Visitor::new();
        visitor
            .go(&self.at(&format!("/sign-in?sale=drop&{query}")))
            .await
            .submit(&[("email", address), ("zone", "Asia/Tokyo")])
            .await;
        visitor
            .submit(&[("code", self.mail.gets(address, "").await.code())])
            .await;
        let (_, session) = visitor.arrival(self.stack.edge()).await;
        Buyer {
            session: text(&session["session"]),
            ..self.stack.buyer(&text(&session["buyer"]))
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_code_works_once_at_any_storefront_and_leads_back_to_the_same_choice() {
    let shop = Shop::open(5, json!({})).await;
    let page = format!("{}/s/drop?lang=de&choice=%5B1%5D", shop.stack.edge().url);
    let start = url::Url::parse_with_params(
        &shop.at("/sign-in?sale=drop&lang=de"),
        [("return_to", &page)],
    )
    .unwrap();
    let mut visitor = Visitor::new();
    visitor
        .go(start.as_str())
        .await
        .submit(&[("email", " Ann.B+drop@GMail.com ")])
        .await;
    let mail = shop
        .mail
        .gets("Ann.B+drop@gmail.com", "Ihr Anmeldecode")
        .await;
    visitor.url = shop.elsewhere(&visitor.url);
    let mut second_tab = visitor.clone();
    let (first, last) = mail.code().split_at(3);
    visitor
        .submit(&[("code", &format!(" {first} {last}"))])
        .await;
    let (returned_to, session) = visitor.arrival(shop.stack.edge()).await;
    assert_eq!(
        (returned_to, text(&session["buyer"])),
        (page, "annb@gmail.com".into())
    );
    second_tab
        .submit(&[("code", mail.code())])
        .await
        .reads("schon benutzt");
    Visitor::new().go(mail.link()).await.reads("schon benutzt");
}

#[tokio::test(flavor = "multi_thread")]
async fn guesses_are_bounded_over_all_storefronts_and_neither_they_nor_a_scanner_spoil_the_link() {
    let shop = Shop::open(5, json!({})).await;
    let here = shop.ask_for_code("ann@example.com").await;
    let there = Visitor {
        url: shop.elsewhere(&here.url),
        ..here.clone()
    };
    let mail = shop.mail.gets("ann@example.com", "").await;
    let guess =
        async |visitor: &Visitor, code| visitor.clone().submit(&[("code", code)]).await.page.status;
    let statuses = all([&here, &there]
        .repeat(10)
        .into_iter()
        .map(|visitor| guess(visitor, "wrong")))
    .await;
    assert_eq!(
        statuses.iter().filter(|status| **status == 400).count(),
        5,
        "{statuses:?}"
    );
    assert_eq!(guess(&here, mail.code()).await, 429);

    for _ in 0..3 {
        assert_eq!(Visitor::new().go(mail.link()).await.screen(), "link");
    }
    let mut phone = Visitor::new();
    let mut repeat = phone.go(mail.link()).await.clone();
    assert_eq!(
        phone.submit(&[]).await.arrival(shop.stack.edge()).await.1["buyer"],
        "ann@example.com"
    );
    assert_eq!(repeat.submit(&[]).await.page.status, 410);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stranger_can_neither_flood_a_mailbox_nor_lock_its_owner_out() {
    let shop = Shop::open(5, json!({})).await;
    let spellings = (0..30).map(|number| format!("A.nn+{number}@gmail.com"));
    all(spellings.map(async |address| shop.ask_for_code(&address).await)).await;
    assert_eq!(shop.mail.all().len(), 3);
    all((0..30).map(|_| shop.ask_for_code("a.n.n@gmail.com"))).await;
    let mails = shop.mail.all();
    assert_eq!(mails.len(), 6);
    shop.ask_for_code("ann@gmail.com")
        .await
        .reads("no new one was sent");
    let mut owner = Visitor::new();
    owner.go(mails[5].link()).await.submit(&[]).await;
    assert_eq!(
        owner.arrival(shop.stack.edge()).await.1["buyer"],
        "ann@gmail.com"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_tagged_address_signs_in_any_number_of_times() {
    let shop = Shop::open(5, json!({})).await;
    for sent_before in 0..5 {
        let mut visitor = shop.ask_for_code("ann+shop@example.com").await;
        let mails = shop.mail.all();
        visitor.submit(&[("code", mails[sent_before].code())]).await;
        let (_, session) = visitor.arrival(shop.stack.edge()).await;
        assert_eq!(session["buyer"], "ann@example.com");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_campus_gets_in_and_one_that_only_asks_is_stopped() {
    let shop = Shop::open(5, json!({})).await;
    let students = all((0..100).map(async |number| {
        shop.ask_for_code(&format!("student{number}@campus.example"))
            .await
    }))
    .await;
    assert!(students.iter().all(|student| student.screen() == "code"));
    // As if it had asked for two thousand more.
    shop.stack
        .redis(&["PEXPIRE", &shop.stack.key("network:127.0.0.1"), "4100000"]);
    shop.ask_for_code("late@campus.example")
        .await
        .reads("Too many");
    let mut neighbour = Visitor::new();
    neighbour
        .headers
        .push(("x-forwarded-for", "198.51.100.7".into()));
    neighbour
        .go(&shop.at("/sign-in"))
        .await
        .submit(&[("email", "bo@example.com")])
        .await;
    assert_eq!(neighbour.screen(), "code");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_goes_to_no_foreign_address_and_no_foreign_site_can_post() {
    let shop = Shop::open(5, json!({})).await;
    let edge = &shop.stack.edge().url;
    for foreign in [
        "https://evil.example/s/drop".into(),
        "//evil.example".into(),
        "javascript:alert(1)".into(),
        format!("{edge}@evil.example/s/"),
        format!("{edge}/s/../v1/time"),
        format!("blob:{edge}/s/x"),
    ] {
        let mut visitor = Visitor::new();
        visitor
            .go(&shop.at("/sign-in?sale=drop"))
            .await
            .submit(&[("email", "ann@example.com"), ("return_to", &foreign)])
            .await;
        visitor
            .submit(&[
                ("code", shop.mail.gets("ann@example.com", "").await.code()),
                ("return_to", &foreign),
            ])
            .await;
        assert_eq!(
            visitor.arrival(shop.stack.edge()).await.0,
            format!("{edge}/s/drop?lang=en")
        );
    }
    let mut tricked = Visitor::new();
    tricked
        .go(&shop.at("/sign-in"))
        .await
        .headers
        .push(("origin", "https://evil.example".into()));
    assert_eq!(
        tricked
            .submit(&[("email", "bo@example.com")])
            .await
            .page
            .status,
        403
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn lists_know_a_buyer_by_their_mailbox() {
    let shop = Shop::open(5, json!({"only_group": "news"})).await;
    let members = json!({"buyers": ["Ann.B+news@gmail.com", "bo@example.com", "cy@example.com"]});
    shop.stack
        .admin("POST", "/v1/sales/drop/groups/news", members)
        .await
        .expect(200);
    assert_eq!(
        shop.stack.read("/v1/sales/drop").await["members"]["news"],
        3
    );
    shop.stack.assert_clean(SALE).await;
    let ann = shop.sign_in("a.nnb@gmail.com", "").await;
    let order = ann.win().await;
    shop.stack
        .admin(
            "POST",
            "/v1/sales/drop/blocked",
            json!({"buyers": ["ANNB+x@googlemail.com"]}),
        )
        .await
        .expect(200);
    assert_eq!(shop.state_of(&order).await, "cancelled");
    shop.sign_in("dee@example.com", "")
        .await
        .buy()
        .await
        .refused(403, "not_eligible");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mail_that_cannot_be_sent_is_said_so_and_costs_no_try() {
    let mut shop = Shop::open(5, json!({})).await;
    shop.ask_for_code("nobody@example.com")
        .await
        .reads("cannot be sent to that address");
    shop.ask_for_code("\"><script>@x")
        .await
        .reads("value=\"&quot;&gt;&lt;script&gt;@x\"");
    shop.mail.stop();
    for _ in 0..4 {
        shop.ask_for_code("ann@example.com")
            .await
            .reads("could not be sent");
    }
    shop.mail.resume().await;
    shop.ask_for_code("ann@example.com")
        .await
        .reads("on its way");
    shop.stack.redis.process.stop();
    assert_eq!(
        shop.ask_for_code("bo@example.com").await.screen(),
        "trouble"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_provider_alone_signs_in_only_verified_addresses_and_only_the_browser_that_set_out() {
    let port = free_port().unwrap();
    let provider = Site::at(port);
    let shop = Shop::open_with(5, json!({}), |settings, _| {
        settings.retain(|name, _| ["STOREFRONT_URL", "URL", "SHOP_SECRET"].contains(name));
        settings.extend([
            ("OIDC_ISSUER", provider.url.clone()),
            ("OIDC_CLIENT_ID", "storefront".into()),
            ("OIDC_CLIENT_SECRET", "provider-secret".into()),
        ]);
    })
    .await;
    let start = async || {
        let mut visitor = Visitor::new();
        visitor
            .go(&shop.at("/sign-in?sale=drop&lang=fr"))
            .await
            .click_onward()
            .await;
        visitor
    };
    assert_eq!(start().await.screen(), "trouble");
    let mut node = Command::new("node");
    node.args([
        format!("{HERE}/provider.js"),
        port.to_string(),
        shop.at("/sign-in/callback"),
    ]);
    let _process = Process::start(
        "provider",
        node,
        &shop.stack.dir.path().join("provider.log"),
    )
    .unwrap();
    wait_until!(
        provider
            .get("/.well-known/openid-configuration")
            .await
            .status
            == 200
    );
    let log_in = async |login| {
        let mut visitor = start().await;
        visitor
            .submit(&[("login", login), ("password", "any")])
            .await;
        visitor
    };

    let mut ann = log_in("Ann+x@Example.com").await;
    let (page, session) = ann.submit(&[]).await.arrival(shop.stack.edge()).await;
    assert_eq!(page, format!("{}/s/drop?lang=fr", shop.stack.edge().url));
    assert_eq!(session["buyer"], "ann@example.com");
    log_in("unverified@example.com")
        .await
        .submit(&[])
        .await
        .reads("pas d’adresse e-mail vérifiée");
    let mut without_state = log_in("bo@example.com").await;
    without_state.forget_cookies("flashsale_");
    without_state
        .submit(&[])
        .await
        .reads("Signing in did not work");
}

#[tokio::test(flavor = "multi_thread")]
async fn sale_translation_is_used_in_a_language_that_the_site_lacks() {
    let shop = Shop::open(1, json!({"translations": {"it": {"title": "Un lancio"}}})).await;
    let mut visitor = Visitor::new();
    visitor
        .go(&shop.at("/sign-in?sale=drop&lang=it"))
        .await
        .reads("Un lancio");
    let ann = shop.sign_in("ann@example.com", "lang=it").await;
    ann.win().await;
    shop.mail.gets("ann@example.com", "Un lancio").await;
    visitor
        .go(&shop.at("/sign-in?sale=drop&lang=zh-HK"))
        .await
        .reads("登入");
}
