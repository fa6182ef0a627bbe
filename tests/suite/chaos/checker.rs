//! Holds every reply against the ledger and the guarantees.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::incident::Trace;
use super::ledger::{Change, Ledger, Row, is_held};
use super::traffic::{
    ABSENT_PREFIX, Exchange, FIRST_STOCK, Features, Kind, SKUS, buyer_at, is_outsider,
};
use crate::support::*;

/// The heartbeat's timeout, and a margin for a busy machine.
const CHECKOUT_OUTAGE_DETECTION_MS: i64 = 5000;

pub struct Evidence {
    pub history: Vec<Exchange>,
    pub rows: Vec<Row>,
    /// By claim id, the first of `rows` that has it.
    pub row_indexes: HashMap<String, usize>,
    pub changes: Vec<Change>,
    stock: i64,
    pub features: Features,
    pub last_results: HashMap<String, Value>,
    flood_reached_redis: bool,
    pub lost_data: bool,
    incident: Trace,
}

impl Evidence {
    pub async fn gather(
        stack: &Stack,
        history: Vec<Exchange>,
        features: Features,
        lost_data: bool,
        incident: Trace,
    ) -> Self {
        // Past the worker's next comparison and the edges' next poll.
        sleep_ms(1300).await;
        let names: BTreeSet<_> = history
            .iter()
            .filter(|e| e.kind == Kind::Buy)
            .map(|e| e.subject.clone())
            .collect();
        let last_results = all(names.into_iter().enumerate().map(async |(n, name)| {
            let buyer = buyer_at(&stack.edges[n % 2].site, &name);
            let mut reply;
            wait_until!({
                reply = buyer.result().await;
                reply.status == 200
            });
            (name, reply.body)
        }));
        let last_results = last_results.await.into_iter().collect();

        let flood_reached_redis = do_floods_reach_redis(stack).await;

        let mut ledger = Ledger::read(stack);
        if let Trace::Restore { replaced } = &incident {
            ledger.fill_in_from(replaced);
        }
        let asked = history
            .iter()
            .filter_map(|exchange| exchange.request["items"][0]["stock"].as_i64());
        let row_indexes = ledger.rows.iter().enumerate().rev();
        Self {
            stock: asked.max().unwrap_or(FIRST_STOCK.into()),
            row_indexes: row_indexes
                .map(|(index, row)| (row.claim.clone(), index))
                .collect(),
            rows: ledger.rows,
            changes: ledger.changes,
            history,
            features,
            last_results,
            flood_reached_redis,
            lost_data,
            incident,
        }
    }

    pub fn summary(&self) -> String {
        let unknown = self
            .history
            .iter()
            .filter(|exchange| is_unknown(exchange))
            .count();
        format!(
            "{} replies, {unknown} unknown, {} claims, {} events",
            self.history.len(),
            self.rows.len(),
            self.changes.len()
        )
    }

    pub fn violations(&self) -> Vec<String> {
        let mut found = Vec::new();
        let mut require = |guarantee: u8, holds: bool, what: &dyn Fn() -> String| {
            if !holds {
                found.push(format!("guarantee {guarantee}: {}", what()));
            }
        };
        self.check_stock(&mut require);
        // Both stores have lost commits, so earlier replies cannot be compared with them.
        if matches!(self.incident, Trace::RestoreWithEmptyRedis) {
            return found;
        }
        self.check_units(&mut require);
        let mut histories: HashMap<_, Vec<_>> = HashMap::new();
        for exchange in &self.history {
            histories
                .entry(&exchange.subject)
                .or_default()
                .push(exchange);
        }
        for name in self.last_results.keys() {
            self.check_buyer(name, &histories[name], &mut require);
        }
        self.check_payments(&mut require);
        self.check_withdrawals(&mut require);
        self.check_places(&mut require);
        self.check_incident(&mut require);
        require(6, !self.flood_reached_redis, &|| {
            "refused buyers reach Redis after the sell-out".into()
        });
        let strangers = self
            .rows
            .iter()
            .filter(|row| {
                !self.last_results.contains_key(&row.buyer)
                    || (self.features.is_for_members && is_outsider(&row.buyer))
            })
            .count();
        require(6, strangers == 0, &|| {
            format!("{strangers} claims in the ledger come from buyers who were refused")
        });
        found.sort();
        found
    }

    fn check_stock(&self, require: &mut Require<'_>) {
        for sku in SKUS {
            let units: i64 = self
                .rows
                .iter()
                .filter(|row| row.sku == sku && is_held(&row.state))
                .map(|row| row.quantity)
                .sum();
            require(1, units <= self.stock, &|| {
                format!("{units} of {} units of {sku} are sold", self.stock)
            });
            require(2, units >= self.stock, &|| {
                format!(
                    "only {units} of {} units of {sku} could be sold",
                    self.stock
                )
            });
        }
    }

    /// Replays the orders' changes, commit by commit.
    fn check_units(&self, require: &mut Require<'_>) {
        let buyers: HashMap<_, _> = self
            .rows
            .iter()
            .map(|row| (row.position, &row.buyer))
            .collect();
        let get_restock = |exchange: &Exchange| {
            Some((
                exchange.sent,
                exchange.request["items"][0]["stock"].as_i64()?,
            ))
        };
        let restocks = Vec::from_iter(self.history.iter().filter_map(get_restock));
        let mut held = BTreeMap::new();
        for commit in self.changes.chunk_by(|a, b| a.batch == b.batch) {
            for change in commit {
                if is_held(&change.state) {
                    held.insert(change.position, change)
                } else {
                    held.remove(&change.position)
                };
            }
            let stock = restocks
                .iter()
                .filter(|(sent, _)| sent.0 <= commit[0].at)
                .map(|(_, stock)| *stock)
                .max()
                .unwrap_or(FIRST_STOCK.into());
            for sku in SKUS {
                let units: i64 = held
                    .values()
                    .filter(|order| order.sku == sku)
                    .map(|order| order.quantity)
                    .sum();
                require(1, units <= stock, &|| {
                    format!(
                        "{units} of {stock} units of {sku} were held after commit {}",
                        commit[0].batch
                    )
                });
            }
            let mut by_buyer: HashMap<_, Vec<_>> = HashMap::new();
            for (position, order) in &held {
                by_buyer
                    .entry(buyers.get(position))
                    .or_default()
                    .push(order.quantity);
            }
            for (buyer, orders) in by_buyer {
                let is_within = self
                    .features
                    .max_per_buyer
                    .map_or(orders.len() == 1, |limit| {
                        orders.iter().sum::<i64>() <= limit
                    });
                require(3, is_within, &|| {
                    format!("{buyer:?} held {orders:?} after commit {}", commit[0].batch)
                });
            }
        }
        let by_rows = self
            .rows
            .iter()
            .filter(|row| is_held(&row.state))
            .map(|row| (row.position, &row.sku, row.quantity));
        let by_events = held
            .values()
            .map(|order| (order.position, &order.sku, order.quantity));
        require(4, by_rows.eq(by_events), &|| {
            "the events do not add up to the orders".into()
        });
    }

    fn check_incident(&self, require: &mut Require<'_>) {
        match &self.incident {
            Trace::Outage { from, to } => self.check_deadlines(*from, *to, require),
            Trace::StrayWorker {
                was_ready,
                claims_taken,
            } => {
                require(8, !was_ready, &|| {
                    "a worker of another database was ready".into()
                });
                require(8, *claims_taken == 0, &|| {
                    format!("another database took {claims_taken} claims")
                });
            }
            Trace::Restore { replaced } => {
                for old in replaced.rows.iter().filter(|old| is_held(&old.state)) {
                    let is_back = self.rows.iter().any(|row| {
                        let keeps_payment =
                            old.reference.is_none() || row.reference == old.reference;
                        row.order == old.order && row.buyer == old.buyer && keeps_payment
                    });
                    require(8, is_back, &|| format!("{old:?} was lost in a restore"));
                }
            }
            Trace::CheckoutOutage { from, to } => {
                let stopped_range = from.0 + CHECKOUT_OUTAGE_DETECTION_MS..to.0;
                for expiry in self
                    .changes
                    .iter()
                    .filter(|change| change.state == "expired")
                {
                    require(7, !stopped_range.contains(&expiry.at), &|| {
                        format!(
                            "{expiry:?} is within the checkout's outage from {} to {}",
                            from.0, to.0
                        )
                    });
                }
            }
            Trace::MailOutage { to } => self.check_unnotified_winners(*to, require),
            Trace::RestoreWithEmptyRedis | Trace::None => {}
        }
    }

    /// An absent buyer who won from the waitlist must outlast the mail server's outage.
    fn check_unnotified_winners(&self, outage_end: Time, require: &mut Require<'_>) {
        for row in self
            .rows
            .iter()
            .filter(|row| row.buyer.starts_with(ABSENT_PREFIX))
        {
            let list_changes = || {
                self.changes
                    .iter()
                    .filter(|change| change.position == row.position)
            };
            let has_waited = list_changes().any(|change| change.state == "waiting");
            let has_expired =
                list_changes().any(|change| change.state == "expired" && change.at < outage_end.0);
            require(7, !(has_waited && has_expired), &|| {
                format!("{row:?} expired before its buyer could be mailed")
            });
        }
    }

    /// An order that had time left when the outage began must outlast the outage and its grace.
    fn check_deadlines(&self, from: Time, to: Time, require: &mut Require<'_>) {
        // It takes this long to tell an outage from a busy moment.
        let noticed_at = from.0 + 2500;
        for expiry in self
            .changes
            .iter()
            .filter(|change| change.state == "expired")
        {
            let won_at = self
                .changes
                .iter()
                .find(|change| change.position == expiry.position && change.state == "reserved")
                .unwrap()
                .at;
            let was_running = (from.0 - 500..to.0).contains(&won_at);
            let is_too_early = (noticed_at..to.0 + 8000).contains(&expiry.at);
            require(7, !(was_running && is_too_early), &|| {
                format!("{expiry:?} came of the outage from {} to {}", from.0, to.0)
            });
        }
    }

    /// By a newer claim, or by an older order that was paid late.
    fn was_replaced(&self, row: &Row) -> bool {
        self.rows
            .iter()
            .filter(|other| other.buyer == row.buyer && other.number == row.number)
            .filter(|other| other.claim != row.claim)
            .any(|other| other.position > row.position || other.reference.is_some())
    }

    fn check_payments(&self, require: &mut Require<'_>) {
        for exchange in self.history.iter().filter(|e| {
            !matches!(e.kind, Kind::Buy | Kind::Result | Kind::Withdraw) && !is_unknown(e)
        }) {
            let row = self.rows.iter().find(|row| row.order == exchange.subject);
            let took_payment =
                row.is_some_and(|row| exchange.request["reference"] == json!(row.reference));
            let is_true = match (exchange.kind, exchange.status) {
                (Kind::Confirm, 200) => took_payment,
                (Kind::Confirm, 409) => row.is_some() && !took_payment,
                (Kind::Cancel, 200) => row.is_some_and(|row| !is_held(&row.state)),
                (Kind::Cancel, 409) => row.is_some_and(|row| row.reference.is_some()),
                (Kind::Change, 200) => row.is_some_and(|row| self.was_for(row, &exchange.request)),
                (Kind::Change, 409) => row.is_some_and(|row| {
                    exchange.request["sku"] != row.sku
                        || self.had_ended(row, exchange.answered)
                        || exchange.body["code"] == "sale_halted"
                }),
                (Kind::Edit, 409) => {
                    exchange.body["code"] == "sale_halted"
                        && matches!(self.incident, Trace::Restore { .. })
                }
                (_, 404) => row.is_some_and(|row| row.is_forgotten && self.was_replaced(row)),
                (_, status) => status == 200,
            };
            require(4, is_true, &|| {
                let buyer = row.map(|row| &row.buyer);
                let own = self.rows.iter().filter(|row| Some(&row.buyer) == buyer);
                format!("{exchange:?} does not fit {:?}", Vec::from_iter(own))
            });
        }
    }
}

/// On a busy machine a view can go stale for a moment, so one clean flood is enough.
async fn do_floods_reach_redis(stack: &Stack) -> bool {
    for round in 0..20 {
        stack.redis(&["CONFIG", "RESETSTAT"]);
        for buyer in stack.crowd(&format!("refused-{round}"), 20) {
            buyer_at(&buyer.site, &buyer.name)
                .choose(json!({"sku": "a"}))
                .await;
        }
        let commands = stack.redis(&["INFO", "commandstats"]);
        if !commands.contains("cmdstat_hmget") {
            return false;
        }
    }
    true
}

pub type Require<'a> = dyn FnMut(u8, bool, &dyn Fn() -> String) + 'a;

pub fn is_unknown(exchange: &Exchange) -> bool {
    matches!(exchange.status, 0 | 429 | 503)
}
