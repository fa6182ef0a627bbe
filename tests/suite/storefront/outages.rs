//! Guarantee 7 for the storefront, its public URL, the mail server and Stripe.

use std::sync::atomic::Ordering::SeqCst;

use super::*;

const PAY_WITHIN_SECONDS: u64 = 5;

#[derive(Clone, Copy, Debug)]
enum Outage {
    Storefront,
    PublicUrl,
    MailServer,
    StripeRefusal,
}

impl Shop {
    async fn set_outage(&mut self, outage: Outage, proxy: &Proxy, is_down: bool) {
        match (outage, is_down) {
            (Outage::Storefront, true) => self.fronts.iter_mut().for_each(Daemon::kill),
            (Outage::Storefront, false) => self.fronts[0].restart().await,
            (Outage::PublicUrl, _) => proxy.set(if is_down { Link::Cut } else { Link::Open }),
            (Outage::MailServer, true) => self.mail.stop(),
            (Outage::MailServer, false) => self.mail.resume().await,
            (Outage::StripeRefusal, _) => self.stripe.refuses_sessions.store(is_down, SeqCst),
        }
    }

    async fn count_expired_orders(&self) -> usize {
        list(&self.stack.read("/v1/events?types=order.expired").await["events"]).len()
    }
}

async fn run_draw_during(outage: Outage, expected_cause: &str, expected_metric: &str) {
    let ports = [free_port().unwrap(), free_port().unwrap()];
    let proxy = Proxy::to(ports[0]).await;
    let public_url = Site::at(proxy.port).url;
    let mut shop = Shop::start(ports, |settings, _| {
        drop(settings.insert("STOREFRONT_URL", public_url))
    })
    .await;
    shop.create_sale(
        10,
        json!({"draw_at": get_deferred_draw_time(), "pay_within_seconds": PAY_WITHIN_SECONDS}),
    )
    .await;
    let entrants = (0..50).map(|index| shop.stack.buyer(&format!("entrant{index}@example.com")));
    assert_eq!(
        count(
            &all(entrants.map(async |buyer| buyer.buy().await)).await,
            202
        ),
        50
    );
    let daemons = column(&shop.stack.read("/v1/status").await["daemons"], "role");
    assert!(list(&daemons).contains(&json!("storefront")), "{daemons}");
    shop.set_outage(outage, &proxy, true).await;
    shop.stack.run_draw().await;

    wait_until!(
        shop.stack.read("/v1/status").await["troubles"]
            .to_string()
            .contains(expected_cause),
        15_000
    );
    shop.stack.cli(&["status"]).fails_with(expected_cause);
    let is_alerting = |line: &str| line.starts_with(expected_metric) && line.ends_with(" 1");
    wait_until!(
        shop.stack
            .admin("GET", "/metrics", Value::Null)
            .await
            .text
            .lines()
            .any(is_alerting),
        15_000
    );
    sleep_ms(PAY_WITHIN_SECONDS * 1000 + 2000).await;
    assert_eq!(shop.count_expired_orders().await, 0);

    shop.set_outage(outage, &proxy, false).await;
    let winner = &shop.stack.ranking()[0];
    let mut visitor = Visitor::new();
    visitor
        .go(shop.mail.gets(winner, "It is yours").await.link())
        .await;
    shop.stripe
        .pay(&visitor.click_pay().await, Card::Good)
        .unwrap();
    wait_until!(shop.stack.units("paid").await == 1);
    // The grace after the outage alone is up to 30 seconds.
    wait_until!(shop.count_expired_orders().await >= 9, 120_000);
}

#[tokio::test(flavor = "multi_thread")]
async fn nobody_expires_while_the_storefront_is_down() {
    run_draw_during(
        Outage::Storefront,
        "heartbeat",
        "flashsale_worker_checkout_down",
    )
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn nobody_expires_while_the_public_url_is_down() {
    run_draw_during(
        Outage::PublicUrl,
        "public URL",
        "flashsale_worker_checkout_down",
    )
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn nobody_expires_while_the_mail_server_is_down() {
    run_draw_during(
        Outage::MailServer,
        "mail server",
        "flashsale_worker_mail_down",
    )
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn nobody_expires_while_stripe_refuses_every_session() {
    run_draw_during(
        Outage::StripeRefusal,
        "cannot make charges",
        "flashsale_worker_checkout_down",
    )
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn payments_made_while_the_storefront_is_down_keep_their_units_without_events() {
    let mut shop = Shop::open(10, json!({"pay_within_seconds": 10, "tolerance": 2})).await;
    let open_session = async |index| {
        let (mut visitor, order) = shop.winner(&format!("winner-{index}"), 1).await;
        (visitor.click_pay().await, order)
    };
    let sessions = all((0..10).map(open_session)).await;
    assert_eq!(
        count(
            &all(shop.stack.crowd("waiting", 10).iter().map(Buyer::buy)).await,
            202
        ),
        10
    );
    shop.stripe.holds_events.store(true, SeqCst);
    shop.fronts.iter_mut().for_each(Daemon::kill);
    for (session, _) in &sessions {
        shop.stripe.pay(session, Card::Good).unwrap();
    }
    sleep_ms(12_000).await;
    shop.fronts[0].restart().await;
    for (_, order) in &sessions {
        shop.settles(order, "paid", 1990).await;
    }
    assert_eq!(shop.count_expired_orders().await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn worker_outage_moves_standby_until_with_the_deadlines() {
    let mut stack = Stack::start().await;
    let rules = json!({"pay_within_seconds": 4, "tolerance": 2, "standby_until": in_ms(7000)});
    stack.create(1, rules).await;
    stack.buyer("ann").win().await;
    let bo = stack.buyer("bo");
    bo.gets("standby").await;
    stack.workers[0].kill();
    sleep_ms(5000).await;
    stack.workers[0].restart().await;
    bo.reaches("won").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn reading_the_result_starts_the_deadline_of_a_winner_who_cannot_be_mailed() {
    let mut shop = Shop::start([free_port().unwrap(), free_port().unwrap()], |_, _| {}).await;
    shop.mail.stop();
    shop.create_sale(
        2,
        json!({"draw_at": get_deferred_draw_time(), "pay_within_seconds": 2}),
    )
    .await;
    let [reader, absentee] =
        ["ann@example.com", "bo@example.com"].map(|name| shop.stack.buyer(name));
    reader.buy().await.expect(202);
    absentee.buy().await.expect(202);
    shop.stack.run_draw().await;
    reader.reaches("won").await;
    reader.reaches("expired").await;
    assert_eq!(shop.count_expired_orders().await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn shops_own_heartbeat_stops_deadlines_until_it_is_removed() {
    let url = "https://shop.example/pay";
    let stack = Stack::selling(1, json!({"pay_within_seconds": 4, "checkout_url": url})).await;
    let heartbeat = json!({"checkout_url": url, "ok": false, "detail": "the bank is closed"});
    stack
        .admin("PUT", "/v1/checkout-heartbeat", heartbeat)
        .await
        .expect(200);
    let ann = stack.buyer("ann");
    ann.win().await;
    stack.cli(&["status"]).fails_with("the bank is closed");
    sleep_ms(5000).await;
    assert_eq!(
        pick(
            &ann.result().await.body["order"],
            ["state", "deadline_stopped"]
        ),
        json!(["reserved", true])
    );
    stack.cli(&["checkout", "remove", url]).ok();
    ann.reaches("expired").await;
}
