//! The storefront, with a real mail server and OpenID provider, and a stand-in for Stripe.

mod entra;
mod faulty_stripe;
mod mail;
mod mail_queue;
mod mail_server;
mod operating;
mod outages;
mod payment;
mod payment_faults;
mod refunds;
mod restores;
mod retries;
mod sign_in;
mod upgrade;
mod visitor;

use std::sync::Arc;

use flashsale::servers::free_port;
use flashsale::stand_ins::{Card, Payment};

use crate::support::*;
pub use faulty_stripe::{Fault, FaultyStripe};
pub use mail_server::MailServer;
pub use visitor::Visitor;

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/storefront");
/// Payment requests and mail that are due or leased. A reminder may be due much later.
pub const COUNT_OPEN_WORK: &str = "
    SELECT (SELECT count(*) FROM flashsale.payments WHERE state = 'requested')
        + (SELECT count(*) FROM flashsale.notifications WHERE finished_at IS NULL AND kind <> 'reminder')";
const STRIPE_SECRET: &str = "whsec_of_the_stand_in";

struct Shop {
    /// The first gets the webhooks.
    fronts: Vec<Daemon>,
    stripe: Arc<FaultyStripe>,
    mail: MailServer,
    stack: Stack,
}

/// For a storefront on this port, which both webhooks then call.
pub async fn settings_with_stripe(stack: &Stack, port: u16) -> (Settings, Arc<FaultyStripe>) {
    let url = Site::at(port).url;
    let hook = json!({"url": format!("{url}/hooks/flashsale"), "types": ["order.*"]});
    let webhook = stack.admin("POST", "/v1/webhooks", hook).await.expect(201);
    let stripe = FaultyStripe::start(format!("{url}/hooks/stripe")).await;
    let mut settings = stack.settings.clone();
    settings.retain(|name, _| ["REDIS_URL", "SHOP_SECRET", "ORDERS_TOKEN"].contains(name));
    settings.extend([
        ("STOREFRONT_URL", url),
        ("URL", stack.edge().url.clone()),
        ("ADMIN_URL", stack.workers[0].site.url.clone()),
        ("WEBHOOK_SECRET", text(&webhook["secret"])),
        ("STRIPE_URL", stripe.url.clone()),
        ("STRIPE_KEY", "sk_test_key".into()),
        ("STRIPE_WEBHOOK_SECRET", STRIPE_SECRET.into()),
    ]);
    (settings, stripe)
}

impl Shop {
    async fn open(stock: u32, rules: Value) -> Self {
        Self::open_with(stock, rules, |_, _| {}).await
    }

    async fn open_with(
        stock: u32,
        rules: Value,
        adjust: impl FnOnce(&mut Settings, &std::path::Path),
    ) -> Self {
        let shop = Self::start([free_port().unwrap(), free_port().unwrap()], adjust).await;
        shop.create_sale(stock, rules).await;
        shop
    }

    /// `adjust` gets the storefronts' settings, and a directory.
    async fn start(ports: [u16; 2], adjust: impl FnOnce(&mut Settings, &std::path::Path)) -> Self {
        let stack = Stack::start_stores().run(1, 1).await;
        Self::start_on_stack(stack, ports, adjust).await
    }

    async fn start_on_stack(
        stack: Stack,
        ports: [u16; 2],
        adjust: impl FnOnce(&mut Settings, &std::path::Path),
    ) -> Self {
        let (mut settings, stripe) = settings_with_stripe(&stack, ports[0]).await;
        let mail = MailServer::start(stack.dir.path(), &["plain"]).await;
        settings.extend([
            ("SMTP_URL", format!("smtp://127.0.0.1:{}", mail.port)),
            ("MAIL_FROM", "drop@shop.example".into()),
        ]);
        adjust(&mut settings, stack.dir.path());
        let mut fronts = Vec::new();
        for port in ports {
            let mut front = Daemon::storefront(port, &settings, stack.dir.path());
            front.ready().await;
            fronts.push(front);
        }
        Self {
            fronts,
            stripe,
            mail,
            stack,
        }
    }

    async fn create_sale(&self, stock: u32, mut rules: Value) {
        let url = &self.fronts[0].settings["STOREFRONT_URL"];
        rules["sign_in_url"] = json!(format!("{url}/sign-in"));
        rules["checkout_url"] = json!(format!("{url}/checkout"));
        let fields = rules.as_object_mut().unwrap();
        fields.entry("pay_within_seconds").or_insert(json!(600));
        self.stack.create(stock, rules).await;
    }

    async fn list_incidents(&self) -> Vec<Value> {
        list(&self.stack.read("/v1/incidents").await["incidents"])
    }

    async fn wait_for_incident(&self, kind: &str) -> Value {
        let find_incident = async || {
            self.list_incidents()
                .await
                .into_iter()
                .find(|incident| incident["kind"] == kind)
        };
        wait_until!(find_incident().await.is_some());
        find_incident().await.unwrap()
    }

    /// Returns the order and the id of its payment.
    async fn create_paid_order(&self, name: &str, quantity: u32) -> (String, String) {
        let order = self.payer(name, quantity, Card::Good).await;
        self.settles(&order, "paid", 1990 * i64::from(quantity))
            .await;
        wait_until!(
            self.stack.read(&format!("/v1/orders/{order}")).await["capture_pending"] == false
        );
        let payment = self.stripe.payments_for(&order).remove(0).id;
        (order, payment)
    }

    fn at(&self, path: &str) -> String {
        format!("{}{path}", self.fronts[0].site.url)
    }

    /// The same address at the other storefront.
    fn elsewhere(&self, url: &str) -> String {
        url.replace(&self.fronts[0].site.url, &self.fronts[1].site.url)
    }

    /// A buyer who has won, on the checkout page of their order.
    async fn winner(&self, name: &str, quantity: u32) -> (Visitor, String) {
        let buyer = self.stack.buyer(name);
        wait_until!(buyer.claim(1, "a", quantity).await.status == 202);
        let order = buyer.order().await;
        let mut visitor = Visitor::with_cookie("flashsale_session", &buyer.session);
        visitor
            .go(&self.at(&format!("/checkout?order={order}")))
            .await;
        (visitor, order)
    }

    /// One whose card is held at Stripe, where they close the page.
    async fn payer(&self, name: &str, quantity: u32, card: Card) -> String {
        let (mut visitor, order) = self.winner(name, quantity).await;
        self.stripe.pay(&visitor.click_pay().await, card).unwrap();
        order
    }

    async fn state_of(&self, order: &str) -> Value {
        let path = format!("/v1/orders/{order}");
        self.stack.admin("GET", &path, Value::Null).await.body["state"].clone()
    }

    /// Waits until the order has this state, and so much is kept of all that was paid for it.
    async fn settles(&self, order: &str, state: &str, kept: i64) {
        wait_until!({
            let payments = self.stripe.payments_for(order);
            let is_decided = payments
                .iter()
                .all(|payment| payment.status != "requires_capture");
            is_decided && kept_of(&payments) == kept && self.state_of(order).await == state
        });
    }

    /// Waits until every event has been taken.
    async fn is_quiet(&self) {
        self.stack.settled().await;
        wait_until!(
            self.stripe.has_no_events()
                && self.stack.read("/v1/webhooks").await["webhooks"][0]["backlog"]["pending"] == 0
                && self.stack.sql(COUNT_OPEN_WORK) == "0",
            90_000
        );
    }
}

fn kept_of(payments: &[Payment]) -> i64 {
    payments
        .iter()
        .map(|payment| payment.received - payment.refunded)
        .sum()
}
