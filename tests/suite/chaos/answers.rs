//! The part of the checker that holds what buyers were told against their claims.

use std::collections::HashMap;

use super::checker::{Evidence, Require, is_unknown};
use super::ledger::{Change, Row, is_held, is_live};
use super::traffic::{Exchange, Kind, has_group_in_token};
use crate::support::*;

/// What a result says of the claim of this number.
fn shown_under(result: &Value, number: i64) -> Value {
    let Some(claims) = result["claims"].as_array() else {
        return result.clone();
    };
    let shown = claims.iter().find(|claim| claim["number"] == number);
    shown
        .cloned()
        .unwrap_or(json!({"status": "none", "result": -1}))
}

/// The exchange as far as it speaks of the claim of this number.
fn about(exchange: &Exchange, number: i64) -> Option<Exchange> {
    let is_refusal = exchange.status >= 400 || exchange.status == 0;
    let is_its_own = exchange.request["number"] == number;
    let (kind, status) = match exchange.kind {
        Kind::Buy if is_its_own => (Kind::Buy, exchange.status),
        _ if is_refusal => return None,
        _ => (Kind::Result, 200),
    };
    let body = if is_refusal {
        exchange.body.clone()
    } else {
        shown_under(&exchange.body, number)
    };
    Some(Exchange {
        kind,
        status,
        body,
        ..exchange.clone()
    })
}

/// How the result route must describe these rows of one buyer and number.
fn expected_result(rows: &[&Row]) -> Value {
    let shown = rows
        .iter()
        .find(|row| is_held(&row.state))
        .or(rows.iter().rfind(|row| row.state != "void"));
    match shown {
        None => json!(["none", null]),
        Some(row) if is_held(&row.state) => json!(["won", row.claim]),
        Some(row) => json!([row.state, row.claim]),
    }
}

impl Evidence {
    /// Whether the claim had ended at some time up to `time`.
    pub fn had_ended(&self, row: &Row, time: Time) -> bool {
        self.changes.iter().any(|change| {
            change.position == row.position && !is_live(&change.state) && change.at <= time.0
        })
    }

    /// Whether the order has ever had this item and quantity.
    pub fn was_for(&self, row: &Row, shown: &Value) -> bool {
        self.changes.iter().any(|change| {
            change.position == row.position
                && shown["sku"] == change.sku
                && shown["quantity"] == change.quantity
        })
    }

    fn was_exchanged(&self, row: &Row) -> bool {
        self.history
            .iter()
            .any(|exchange| exchange.kind == Kind::Change && exchange.subject == row.order)
    }

    fn claim(&self, shown: &Value) -> Option<&Row> {
        let index = self.row_indexes.get(shown["claim"].as_str()?)?;
        Some(&self.rows[*index])
    }

    /// `history` has the exchanges of this buyer.
    pub fn check_buyer(&self, name: &str, history: &[&Exchange], require: &mut Require<'_>) {
        let own: Vec<_> = self.rows.iter().filter(|row| row.buyer == name).collect();
        let last = &self.last_results[name];
        let numbers = if last["claims"].is_array() { 3 } else { 1 };
        for number in 1..=numbers {
            let rows: Vec<_> = own
                .iter()
                .copied()
                .filter(|row| row.number == number)
                .collect();
            let exchanges: Vec<_> = history
                .iter()
                .filter_map(|exchange| about(exchange, number))
                .collect();
            self.check_last_result(name, &shown_under(last, number), &rows, require);
            self.check_admissions(name, &rows, &exchanges, require);
            for exchange in &exchanges {
                require(4, self.is_true(exchange, &own), &|| {
                    format!("{exchange:?} does not fit {own:?}")
                });
            }
            if !self.lost_data {
                self.check_sequence(&rows, &exchanges, require);
            }
        }
    }

    fn check_last_result(
        &self,
        name: &str,
        last: &Value,
        rows: &[&Row],
        require: &mut Require<'_>,
    ) {
        let is_current = pick(last, ["status", "claim"]) == expected_result(rows);
        // A late payment that was refunded leaves an older order as the last to have changed.
        let is_refund = last["status"] == "cancelled"
            && rows.iter().all(|row| !is_held(&row.state))
            && self.claim(last).is_some_and(|row| row.reference.is_some());
        require(4, is_current || is_refund, &|| {
            format!("{name} ends up reading {last}, with {rows:?}")
        });
    }

    fn check_admissions(
        &self,
        name: &str,
        rows: &[&Row],
        exchanges: &[Exchange],
        require: &mut Require<'_>,
    ) {
        let claims = || {
            exchanges
                .iter()
                .filter(|exchange| exchange.kind == Kind::Buy)
        };
        let admitted = claims().filter(|exchange| exchange.status == 202).count();
        let unknown = claims().filter(|exchange| is_unknown(exchange)).count();
        let mismatch = || format!("{name} was admitted {admitted} times, but has {rows:?}");
        require(6, rows.len() <= admitted + unknown, &mismatch);
        require(5, self.lost_data || rows.len() >= admitted, &mismatch);
    }

    /// `own` are all the buyer's rows.
    fn is_true(&self, exchange: &Exchange, own: &[&Row]) -> bool {
        let Exchange {
            status,
            body,
            answered,
            ..
        } = exchange;
        let row = self.claim(body).filter(|row| row.buyer == exchange.subject);
        match (status, body["status"].as_str().or(body["code"].as_str())) {
            (200 | 202, Some("won")) => {
                row.is_some_and(|row| body["order"]["id"] == row.order && self.was_for(row, body))
            }
            (200 | 202, Some("expired" | "cancelled")) => {
                row.is_some_and(|row| self.had_ended(row, *answered))
            }
            (200 | 202, Some(state @ ("lost" | "withdrawn"))) => {
                row.is_some_and(|row| row.state == state)
            }
            (200 | 202, Some("queued" | "entered" | "standby" | "none")) => true,
            (409, Some("already_claimed")) => own
                .iter()
                .any(|row| self.had_ended(row, *answered) || self.was_exchanged(row)),
            (409, Some("limit_reached")) => {
                self.lost_data
                    || own
                        .iter()
                        .any(|row| exchange.request["number"] != row.number)
            }
            (409, Some("sold_out" | "not_enough_stock" | "paused")) => true,
            (403, Some("not_eligible")) => {
                self.features.is_for_members && !has_group_in_token(&exchange.subject)
            }
            _ => is_unknown(exchange),
        }
    }

    /// What one reply promises about those that were asked for after it.
    fn check_sequence(&self, rows: &[&Row], exchanges: &[Exchange], require: &mut Require<'_>) {
        for earlier in exchanges
            .iter()
            .filter(|exchange| exchange.body["result"].as_i64() >= Some(0))
        {
            for later in exchanges
                .iter()
                .filter(|later| later.sent > earlier.answered && !is_unknown(later))
            {
                let pair = || format!("{earlier:?} was followed by {later:?}");
                require(5, later.body["status"] != "none", &pair);
                let is_unchanged = |row: &&&Row| {
                    !self.had_ended(row, later.answered)
                        && !self.was_exchanged(row)
                        && row.state != "void"
                };
                // A late payment can put an older order in a pending claim's place.
                let is_hidden_by_payment = earlier.body["status"] == "queued"
                    && later.body["claim"] != earlier.body["claim"]
                    && self
                        .claim(&later.body)
                        .is_some_and(|row| row.reference.is_some());
                let stands = rows
                    .iter()
                    .filter(is_unchanged)
                    .any(|row| earlier.body["claim"] == row.claim);
                if stands && !is_hidden_by_payment {
                    require(3, later.status != 202, &pair);
                    require(4, later.body["claim"] == earlier.body["claim"], &pair);
                }
            }
        }
    }

    fn was_hidden(&self, row: &Row, result: &Value) -> bool {
        self.claim(&shown_under(result, row.number))
            .is_some_and(|shown| shown.position < row.position && shown.reference.is_some())
    }

    pub fn check_withdrawals(&self, require: &mut Require<'_>) {
        let asked: Vec<_> = self
            .history
            .iter()
            .filter(|exchange| exchange.kind == Kind::Withdraw)
            .collect();
        for exchange in asked.iter().filter(|exchange| !is_unknown(exchange)) {
            let row = self.claim(&exchange.request);
            let is_true = match (exchange.status, row) {
                (409, Some(row)) => row.reference.is_some(),
                (200 | 202 | 404, _) if self.lost_data => true,
                // A late payment has put an older order in its place. It must never be paid.
                (200, Some(row)) if self.was_hidden(row, &exchange.body) => {
                    !is_live(&row.state) && row.reference.is_none()
                }
                (200 | 404, Some(row)) => {
                    self.had_ended(row, exchange.answered) || row.state == "void"
                }
                (202, Some(row)) => row.state != "reserved",
                _ => false,
            };
            require(4, is_true, &|| {
                let own = self.rows.iter().filter(|row| row.buyer == exchange.subject);
                format!("{exchange:?} does not fit {:?}", Vec::from_iter(own))
            });
        }
        for row in &self.rows {
            let was_given_up = row.state == "withdrawn"
                || matches!(row.reason.as_deref(), Some("released" | "withdrawn"));
            let was_asked = || {
                asked
                    .iter()
                    .any(|exchange| exchange.request["claim"] == row.claim)
            };
            require(5, !was_given_up || was_asked(), &|| {
                format!("nobody withdrew {row:?}")
            });
            require(4, !was_given_up || row.reference.is_none(), &|| {
                format!("{row:?} was paid")
            });
        }
    }

    /// Whoever had a lower place and was still waiting after the reply was ahead.
    pub fn check_places(&self, require: &mut Require<'_>) {
        let mut exits = HashMap::new();
        for change in self
            .changes
            .iter()
            .filter(|change| change.state != "waiting")
        {
            exits.entry(change.position).or_insert(change);
        }
        let waitlist_exits = self
            .rows
            .iter()
            .filter_map(|row| Some((row.place?, *exits.get(&row.position)?)));
        let waitlist_exits = Vec::from_iter(waitlist_exits);
        for exchange in &self.history {
            let Some((ahead, place)) = exchange.body["ahead"]
                .as_u64()
                .zip(exchange.body["place"].as_i64())
            else {
                continue;
            };
            let sku = exchange.body["sku"].as_str();
            let is_ahead = |(own_place, exit): &&(i64, &Change)| {
                *own_place < place && exit.at > exchange.answered.0 && sku == Some(&exit.sku)
            };
            let really = waitlist_exits.iter().filter(is_ahead).count() as u64;
            require(4, really <= ahead, &|| {
                format!("{really} were ahead of {exchange:?}")
            });
        }
    }
}
