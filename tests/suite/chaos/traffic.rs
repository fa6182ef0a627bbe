//! Buyers, payers and an operator, who write down every reply that they get.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tokio_postgres::NoTls;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::MIN_CARD_PAYMENT_COUNT;
use super::payments::PaymentFixture;
use crate::support::*;

pub const SKUS: [&str; 2] = ["a", "b"];
pub const FIRST_STOCK: u32 = 15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Buy,
    Result,
    Withdraw,
    Confirm,
    Change,
    Cancel,
    Edit,
}

#[derive(Clone, Debug)]
pub struct Exchange {
    pub kind: Kind,
    /// A buyer, an order, or the sale.
    pub subject: String,
    pub request: Value,
    pub sent: Time,
    pub answered: Time,
    pub status: u16,
    pub body: Value,
}

/// What a seed's sale has, beyond the usual.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    pub max_per_buyer: Option<i64>,
    pub is_for_members: bool,
}

const PLANNED_BUYER_COUNT: usize = 6000;
const CARD_PAYMENT_WINDOW_MS: std::ops::Range<i64> = 1500..5000;
/// Rounds last 250 ms, and the checker forbids expiries for 8 s after an outage.
const FIRST_SHORTENING_ROUND: usize = 34;
pub const ABSENT_PREFIX: &str = "absent-";
pub const GROUP: &str = "club";

/// Odd buyers' tokens name no group. The operator lists most of them, but never those whose number ends in 5.
pub fn is_outsider(name: &str) -> bool {
    name.starts_with("buyer-") && name.ends_with('5')
}

pub fn has_group_in_token(name: &str) -> bool {
    !name.starts_with("buyer-") || name.ends_with(['0', '2', '4', '6', '8'])
}

pub fn buyer_at(site: &Site, name: &str) -> Buyer {
    let groups: &[_] = if has_group_in_token(name) {
        &[GROUP]
    } else {
        &[]
    };
    Buyer::new(site, name, groups)
}

#[derive(Clone)]
pub struct Traffic {
    features: Features,
    payments: PaymentFixture,
    edges: Vec<Site>,
    workers: Vec<Site>,
    history: Arc<Mutex<Vec<Exchange>>>,
    tasks: TaskTracker,
    stop: CancellationToken,
}

impl Traffic {
    pub fn start(stack: &Stack, features: Features, payments: PaymentFixture, seed: u64) -> Self {
        let sites = |daemons: &[Daemon]| daemons.iter().map(|daemon| daemon.site.clone()).collect();
        let (history, tasks, stop) = Default::default();
        let traffic = Self {
            features,
            payments,
            edges: sites(&stack.edges),
            workers: sites(&stack.workers),
            history,
            tasks,
            stop,
        };
        let mut rng = StdRng::seed_from_u64(seed);
        traffic
            .tasks
            .spawn(traffic.clone().operate(StdRng::from_rng(&mut rng)));
        traffic.tasks.spawn(traffic.clone().let_buyers_in(rng));
        traffic
    }

    async fn note(
        &self,
        kind: Kind,
        subject: &str,
        request: Value,
        reply: impl Future<Output = Reply>,
    ) -> Reply {
        let (sent, reply) = (Time::now(), reply.await);
        let (subject, body) = (subject.into(), reply.body.clone());
        self.history.lock().push(Exchange {
            kind,
            subject,
            request,
            sent,
            answered: Time::now(),
            status: reply.status,
            body,
        });
        reply
    }

    async fn buy(&self, name: &str, edge: usize, choice: &Value) -> Reply {
        let buyer = buyer_at(&self.edges[edge], name);
        let mut request = buyer
            .site
            .request("POST", &buyer.path())
            .bearer_auth(&buyer.session)
            .json(choice);
        // The second edge's buyers wait for their result.
        if edge == 1 {
            request = request.header("prefer", "wait=1");
        }
        self.note(Kind::Buy, name, choice.clone(), send(request))
            .await
    }

    async fn result(&self, name: &str, edge: usize) -> Reply {
        self.note(
            Kind::Result,
            name,
            Value::Null,
            buyer_at(&self.edges[edge], name).result(),
        )
        .await
    }

    async fn withdraw(&self, name: &str, edge: usize, shown: &Value) -> Reply {
        self.note(
            Kind::Withdraw,
            name,
            shown.clone(),
            buyer_at(&self.edges[edge], name).withdraw(shown),
        )
        .await
    }

    /// Tries the workers in turn until one gives a definite answer.
    async fn insist(&self, kind: Kind, subject: &str, method: &str, path: &str, body: Value) {
        for worker in self
            .workers
            .iter()
            .cycle()
            .skip(subject.len() % 2)
            .take(150)
        {
            if !self
                .note(
                    kind,
                    subject,
                    body.clone(),
                    worker.call(ADMIN_TOKEN, method, path, body.clone()),
                )
                .await
                .is_unknown()
            {
                return;
            }
            sleep_ms(200).await;
        }
        panic!("no worker answers {method} {path}");
    }

    async fn edit(&self, changes: Value) {
        self.insist(Kind::Edit, SALE, "PATCH", "/v1/sales/drop", changes)
            .await;
    }

    /// Goes on for a little while, unless the run is ending.
    async fn wait(&self, ms: u64) -> bool {
        self.stop.run_until_cancelled(sleep_ms(ms)).await.is_some()
    }

    async fn operate(self, mut rng: StdRng) {
        let mut stock = FIRST_STOCK;
        let mut members = (1..)
            .step_by(2)
            .map(|number| format!("buyer-{number}"))
            .filter(|name| !is_outsider(name));
        while self.wait(rng.random_range(200..900)).await {
            if self.features.is_for_members {
                let buyers: Vec<_> = members.by_ref().take(30).collect();
                let path = format!("/v1/sales/drop/groups/{GROUP}");
                self.insist(Kind::Edit, SALE, "POST", &path, json!({"buyers": buyers}))
                    .await;
                if rng.random_ratio(1, 3) {
                    self.insist(
                        Kind::Edit,
                        SALE,
                        "DELETE",
                        &path,
                        json!({"buyers": buyers[..5]}),
                    )
                    .await;
                }
            }
            stock += rng.random_range(0..8);
            self.edit(json!({"items": SKUS.map(|sku| json!({"sku": sku, "stock": stock}))}))
                .await;
            if rng.random_ratio(1, 6) {
                self.edit(json!({"paused": true})).await;
                sleep_ms(150).await;
                self.edit(json!({"paused": false})).await;
            }
        }
    }

    async fn let_buyers_in(self, mut rng: StdRng) {
        for number in 0.. {
            // On a slow machine, the faults can outlast all the buyers that were planned.
            let has_enough_payments = self.payments.payment_count() >= MIN_CARD_PAYMENT_COUNT;
            if number >= PLANNED_BUYER_COUNT && has_enough_payments {
                return;
            }
            self.tasks.spawn(
                self.clone()
                    .shop(format!("buyer-{number}"), StdRng::from_rng(&mut rng)),
            );
            let interval_ms = if number < PLANNED_BUYER_COUNT {
                20
            } else {
                200
            };
            if !self.wait(interval_ms).await {
                return;
            }
        }
    }

    async fn shop(self, name: String, mut rng: StdRng) {
        let numbers = if self.features.max_per_buyer.is_some() {
            3
        } else {
            1
        };
        let choices: Vec<_> = (1..=numbers).map(|number| json!({"number": number, "sku": SKUS.choose(&mut rng), "quantity": rng.random_range(1..=2)})).collect();
        let (mut is_interested, mut handled) = (true, HashSet::new());
        for _ in 0..12 {
            let edge = rng.random_range(0..2);
            let [choice, other] = [(); 2].map(|()| choices.choose(&mut rng).unwrap());
            let mut reply = match rng.random_range(0..4) {
                0 => tokio::join!(self.buy(&name, 0, choice), self.buy(&name, 1, other)).0,
                1 => self.buy(&name, edge, choice).await,
                _ if is_interested => self.buy(&name, edge, choice).await,
                _ => self.result(&name, edge).await,
            };
            is_interested = reply.is_unknown() || reply.body["result"] == -1;
            // A Redis that was rolled back can show an earlier order again; it is paid for once.
            let order = reply.body["order"]["id"]
                .as_str()
                .filter(|_| reply.body["status"] == "won");
            if let Some(order) = order.filter(|order| handled.insert(order.to_string())) {
                self.tasks.spawn(self.clone().check_out(
                    name.clone(),
                    order.into(),
                    StdRng::from_rng(&mut rng),
                ));
            }
            if reply.body["claim"].is_string() && rng.random_ratio(1, 8) {
                sleep_ms(rng.random_range(0..300)).await;
                reply = self
                    .withdraw(&name, rng.random_range(0..2), &reply.body)
                    .await;
                is_interested = true;
            }
            if (reply.status == 409 && rng.random_ratio(1, 3))
                || !self.wait(rng.random_range(50..400)).await
            {
                return;
            }
        }
    }

    async fn check_out(self, name: String, order: String, mut rng: StdRng) {
        let act = async |kind, action: &str, body| {
            self.insist(
                kind,
                &order,
                "POST",
                &format!("/v1/orders/{order}/{action}"),
                body,
            )
            .await
        };
        let pay = |reference: &str| act(Kind::Confirm, "confirm", json!({"reference": reference}));
        let change = json!({"sku": SKUS.choose(&mut rng), "quantity": 1, "refunded": true});
        if rng.random_ratio(2, 5) {
            // On a busy machine, one second is over before the checkout page has loaded.
            let extension = json!({"pay_by": in_ms(rng.random_range(CARD_PAYMENT_WINDOW_MS))});
            self.workers[0]
                .call(
                    ADMIN_TOKEN,
                    "POST",
                    &format!("/v1/orders/{order}/extend"),
                    extension,
                )
                .await;
            self.payments
                .pay(&buyer_at(&self.edges[0], &name), &order, &mut rng)
                .await;
            sleep_ms(rng.random_range(0..300)).await;
            return match rng.random_range(0..4) {
                0 => act(Kind::Cancel, "cancel", json!({"refunded": true})).await,
                1 => act(Kind::Change, "change", change).await,
                _ => {}
            };
        }
        // Around the deadline, so that some payments race it and some are late.
        sleep_ms(rng.random_range(0..1400)).await;
        match rng.random_range(0..12) {
            0..3 => pay("only").await,
            3 => _ = tokio::join!(pay("first"), pay("second")),
            4 => _ = tokio::join!(pay("only"), act(Kind::Cancel, "cancel", json!({}))),
            5 => {
                pay("only").await;
                act(Kind::Cancel, "cancel", json!({"refunded": true})).await;
            }
            6 | 7 => {
                _ = tokio::join!(pay("only"), act(Kind::Change, "change", change));
            }
            _ => {}
        }
    }

    /// Buyers who claim once and never read their result, so that only a mail can tell them of a win.
    pub async fn send_absent_buyers(&self, duration_ms: u64) {
        for index in 0..duration_ms / 50 {
            let choice = json!({"number": 1, "sku": SKUS[index as usize % 2], "quantity": 1});
            let name = format!("{ABSENT_PREFIX}{index}@example.com");
            tokio::join!(self.buy(&name, 0, &choice), sleep_ms(50));
        }
    }

    /// Outages have moved the deadlines by minutes, which the run need not wait for.
    async fn shorten_deadlines(&self) {
        let worker = &self.workers[0];
        let path = "/v1/sales/drop/orders?state=reserved&limit=1000";
        let reply = worker.call(ADMIN_TOKEN, "GET", path, Value::Null).await;
        for order in reply.body["orders"].as_array().into_iter().flatten() {
            if order["pay_by"].is_string() && time(&order["pay_by"]) > in_ms(1000) {
                let path = format!("/v1/orders/{}/extend", text(&order["id"]));
                let extension = json!({"pay_by": in_ms(500), "shorten": true});
                worker.call(ADMIN_TOKEN, "POST", &path, extension).await;
            }
        }
    }

    async fn send_closers(&self, round: usize) {
        let claims = (0..20).map(async |n| {
            let choice = json!({"number": 1, "sku": SKUS[n % 2], "quantity": 1});
            self.buy(&format!("closer-{round}-{n}"), round % 2, &choice)
                .await
        });
        all(claims).await;
    }

    /// Ends the traffic, lifts the deadline, and sends new buyers until nothing is left or nothing
    /// more happens. Whether that sold everything is for the checker to say.
    pub async fn sell_out(&self, stack: &Stack) {
        self.stop.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        self.payments.wait_for_payments().await;
        self.edit(json!({"pay_within_seconds": "never", "standby_until": null}))
            .await;
        // A halt may have refused the last restock.
        let requests: Vec<_> = self
            .history
            .lock()
            .iter()
            .map(|exchange| exchange.request.clone())
            .collect();
        if let Some(restock) = requests
            .into_iter()
            .rfind(|request| request["items"].is_array())
        {
            self.edit(restock).await;
        }
        let (ledger, connection) = tokio_postgres::connect(&stack.postgres.url(), NoTls)
            .await
            .unwrap();
        tokio::spawn(connection);
        let unfinished = "SELECT sum(unpaid)::bigint, sum(stock - reserved - paid + waiting)::bigint FROM flashsale.items";
        let mut open_so_far = Vec::new();
        for round in 0..400 {
            sleep_ms(250).await;
            let row = ledger.query_one(unfinished, &[]).await.unwrap();
            let (unpaid, open): (i64, i64) = (row.get(0), row.get(1));
            if open > 0 {
                self.send_closers(round).await;
            }
            if unpaid > 0 {
                if round >= FIRST_SHORTENING_ROUND {
                    self.shorten_deadlines().await;
                }
                continue;
            }
            let is_stuck = open_so_far.iter().filter(|seen| **seen == open).count() > 100;
            if open <= 0 || is_stuck {
                break;
            }
            open_so_far.push(open);
        }
        wait_until!(stack.workers[0].site.get("/readyz").await.status == 200);
        stack.settled().await;
    }

    pub fn take_history(&self) -> Vec<Exchange> {
        std::mem::take(&mut self.history.lock())
    }
}
