//! What a shop may do to an order: confirm, cancel, extend, exchange. Each is safe to repeat.

use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    Claim, ClaimState, Code, History, OrderPayments, PaymentAction, PaymentReport, Reason, Record,
    Refusal, Time,
};

#[derive(Debug)]
pub enum OrderChange {
    Confirm {
        reference: String,
    },
    Cancel(Cancellation),
    Extend(Extension),
    Exchange(Exchange),
    ReportPayment(Box<PaymentReport>),
    /// The winner knows of the win, or cannot be told.
    MarkNotified,
}

#[derive(Clone, Copy, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Cancellation {
    /// For a paid order. The storefront refunds a payment that it took; refund any other yourself.
    pub refunded: bool,
    /// Cancels a paid order with no refund.
    pub keep_payment: bool,
    /// False lowers the item's stock by the order's quantity, so that its units are not sold again.
    pub restock: bool,
}

impl Default for Cancellation {
    fn default() -> Self {
        Self {
            refunded: false,
            keep_payment: false,
            restock: true,
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Extension {
    pub pay_by: Time,
    /// Without it, a `pay_by` before the current deadline changes nothing.
    #[serde(default)]
    pub shorten: bool,
}

/// What is left out stays as it is. So does the unit price.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Exchange {
    pub sku: Option<String>,
    /// No higher than it is.
    pub quantity: Option<u16>,
    /// Must be true to lower a paid order. The storefront then refunds the difference of a payment that it took.
    #[serde(default)]
    pub refunded: bool,
    /// The order's `version` as the caller saw it. If the order has changed since, the answer is 412.
    pub version: Option<i32>,
}

impl OrderChange {
    /// The action in the sale's history, if the change is recorded there.
    pub fn get_history_action(&self, before: &Claim, after: &Claim) -> Option<&'static str> {
        Some(match self {
            Self::Confirm { .. } => "confirm",
            Self::Cancel(_) => "cancel",
            Self::Extend(_) => "extend",
            Self::Exchange(_) => "change",
            Self::ReportPayment(_) if before.state == after.state => {
                return (before.quantity != after.quantity).then_some("change");
            }
            Self::ReportPayment(_) if after.state == ClaimState::Paid => "confirm",
            Self::ReportPayment(_) => "cancel",
            Self::MarkNotified => return None,
        })
    }

    /// The options that moved money or stock, for the history.
    pub fn get_history_options(&self) -> Vec<(String, serde_json::Value)> {
        let Self::Cancel(request) = self else {
            return Vec::new();
        };
        let options = [
            request.keep_payment.then_some(("keep_payment", true)),
            (!request.restock).then_some(("restock", false)),
        ];
        let to_field = |(name, value): (&str, bool)| (name.into(), value.into());
        options.into_iter().flatten().map(to_field).collect()
    }

    /// The gate shows the last of a buyer's rows in a transaction, so a cancelled order could hide
    /// an earlier one that a late payment revives. And what an exchange frees goes to the waiting list
    /// only at the end.
    pub fn may_share_a_transaction(&self) -> bool {
        match self {
            Self::Cancel(_) | Self::Exchange(_) => false,
            Self::ReportPayment(report) => report.is_routine(),
            _ => true,
        }
    }

    /// Whether the outcome depends on the buyer's other claims.
    pub fn needs_history(&self, order: &Claim) -> bool {
        matches!(self, Self::Confirm { .. } | Self::ReportPayment(_))
            && order.state == ClaimState::Expired
            && !order.is_final
    }

    /// Whether the outcome depends on the order's payment entries.
    pub fn needs_payments(&self, order: &Claim) -> bool {
        match self {
            Self::Confirm { .. } => order.paid_at.is_some() && order.reference.is_none(),
            Self::Cancel(_) | Self::Exchange(_) => order.paid_at.is_some(),
            Self::ReportPayment(_) => true,
            Self::Extend(_) | Self::MarkNotified => false,
        }
    }
}

impl Record {
    /// A refusal may change the order too, so that it is never taken back.
    pub fn change_order(
        &mut self,
        order: &mut Claim,
        payments: &mut OrderPayments,
        change: &OrderChange,
        history: &History,
    ) -> Result<PaymentAction, Refusal> {
        // A 409 would make a shop refund. Reports go on, since they are what repairs the ledger.
        if let Some(reason) = self.get_suspension_reason()
            && !matches!(change, OrderChange::ReportPayment(_))
        {
            return Err(Refusal::new(Code::Unavailable, reason.to_owned()));
        }
        match change {
            OrderChange::Confirm { reference } => {
                self.confirm(order, payments, reference, history)?
            }
            OrderChange::Cancel(request) => self.cancel(order, payments, *request)?,
            OrderChange::Extend(request) => self.extend(order, *request)?,
            OrderChange::Exchange(request) => self.exchange(order, payments, request)?,
            OrderChange::MarkNotified => self.mark_notified(order),
            OrderChange::ReportPayment(report) if report.currency == self.sale.currency => {
                return Ok(self.apply_payment_report(order, payments, report, history));
            }
            // It becomes an incident.
            OrderChange::ReportPayment(_) => {}
        }
        Ok(PaymentAction::None)
    }

    fn confirm(
        &mut self,
        order: &mut Claim,
        payments: &mut OrderPayments,
        reference: &str,
        history: &History,
    ) -> Result<(), Refusal> {
        if order.state == ClaimState::Paid {
            return confirm_again(order, payments, reference, self.now);
        }
        self.mark_paid(order, reference, history)?;
        payments.record_confirmation(order, self.now);
        Ok(())
    }

    /// For an order that is not paid.
    pub(super) fn mark_paid(
        &mut self,
        order: &mut Claim,
        reference: &str,
        history: &History,
    ) -> Result<(), Refusal> {
        match order.state {
            // The abort's sweep has yet to reach it.
            ClaimState::Reserved if self.is_aborted() => {
                self.revoke(order, Reason::Aborted);
                return Err(Code::OrderCancelled.into());
            }
            ClaimState::Reserved => {}
            ClaimState::Expired if order.is_final => return Err(Code::OrderExpired.into()),
            ClaimState::Expired if self.may_revive(order, history) => {
                // The history counts this order among those that have ended.
                order.attempt = history.ended_orders_under(order.number) - 1;
                order.unit_limit = self.sale.max_per_buyer;
            }
            ClaimState::Expired => {
                order.is_final = true;
                return Err(Code::OrderExpired.into());
            }
            _ => return Err(Code::OrderCancelled.into()),
        }
        order.paid_at = Some(self.now);
        order.reference = Some(reference.to_owned());
        self.transition(order, ClaimState::Paid);
        Ok(())
    }

    /// Whether an expired order may take its units again.
    fn may_revive(&self, order: &Claim, history: &History) -> bool {
        let spare_units = self.spare(self.stock(order.item));
        spare_units >= order.quantity.into()
            && self
                .lack_of_room(history, order.number, order.quantity)
                .is_none()
            && !history.blocked
            && !self.is_aborted()
    }

    fn cancel(
        &mut self,
        order: &mut Claim,
        payments: &mut OrderPayments,
        request: Cancellation,
    ) -> Result<(), Refusal> {
        if request.refunded && request.keep_payment {
            return Err(Refusal::invalid(
                "refunded and keep_payment cannot both be true",
            ));
        }
        let is_paid = order.state == ClaimState::Paid;
        if is_paid && !request.refunded && !request.keep_payment {
            let detail = "The order is paid. Cancel it with \"refunded\": true (--refunded), or \
                with \"keep_payment\": true (--keep-payment) to refund nothing.";
            return Err(Refusal::new(Code::AlreadyPaid, detail));
        }
        if order.state == ClaimState::Expired {
            order.is_final = true;
            return Ok(());
        }
        if order.state.is_live() {
            if !request.restock {
                self.require_stock_can_fall(order)?;
            }
            if is_paid && request.keep_payment && order.unit_price > 0 {
                order.reason = Some(Reason::PaymentKept);
            }
            self.transition(order, ClaimState::Cancelled);
            if !request.restock {
                self.lower_stock(order);
            }
        } else if !matches!(
            order.reason,
            Some(Reason::PaymentKept | Reason::RefundFailed)
        ) {
            return Ok(());
        }
        if request.refunded {
            let reason_before = order.reason;
            let is_pending = payments.request_refund(order.get_total(), 0, self.now);
            order.reason = is_pending.then_some(Reason::RefundPending);
            order.order_version += i32::from(reason_before.is_some());
        }
        Ok(())
    }

    fn require_stock_can_fall(&self, order: &Claim) -> Result<(), Refusal> {
        if !self.is_bound_by_digest() {
            return Ok(());
        }
        let sku = &self.stock(order.item).sku;
        let detail = format!("restock: the draw is giving out {sku}; cancel afterwards.");
        Err(Refusal::new(Code::StockTooLow, detail))
    }

    fn lower_stock(&mut self, order: &Claim) {
        let mut sale = super::Sale::clone(&self.sale);
        let sku = &self.stock(order.item).sku;
        for item in sale.items.iter_mut().filter(|item| item.sku == *sku) {
            item.stock = item.stock.saturating_sub(order.quantity.into());
        }
        self.redefine(sale);
    }

    fn exchange(
        &mut self,
        order: &mut Claim,
        payments: &mut OrderPayments,
        wanted: &Exchange,
    ) -> Result<(), Refusal> {
        let stock = match &wanted.sku {
            Some(sku) => self.stocks.iter().find(|stock| stock.sku == *sku),
            None => Some(self.stock(order.item)),
        };
        let stock = stock.ok_or_else(|| Refusal::invalid("sku: the sale has no such item"))?;
        let item = stock.number;
        let quantity = wanted.quantity.unwrap_or(order.quantity);
        // A repeat of a change that was made is no conflict.
        let is_repeat = (item, quantity) == (order.item, order.quantity);
        if wanted
            .version
            .is_some_and(|version| version != order.order_version)
            && !is_repeat
        {
            let detail = format!(
                "The order has changed, and is now at version {}.",
                order.order_version
            );
            return Err(Refusal::new(Code::PreconditionFailed, detail));
        }
        if !(1..=order.quantity).contains(&quantity) {
            return Err(Refusal::invalid(format!(
                "quantity: must be from 1 to the order's {}; to take back all, cancel it",
                order.quantity
            )));
        }
        match order.state {
            ClaimState::Reserved | ClaimState::Paid => {}
            ClaimState::Expired => {
                return Err(Refusal::new(Code::OrderExpired, "The deadline has passed."));
            }
            _ => {
                return Err(Refusal::new(
                    Code::OrderCancelled,
                    "The order was cancelled.",
                ));
            }
        }
        if is_repeat {
            return Ok(());
        }
        if order.state == ClaimState::Paid && quantity < order.quantity && !wanted.refunded {
            let detail = "The order is paid. Send \"refunded\": true (--refunded) to lower it with a refund.";
            return Err(Refusal::new(Code::AlreadyPaid, detail));
        }
        let spare = self.spare(stock);
        if item != order.item && spare < quantity.into() {
            let detail = format!("{} has {spare} units to spare.", stock.sku);
            return Err(Refusal::new(Code::NotEnoughStock, detail));
        }
        if order.state == ClaimState::Paid && quantity < order.quantity {
            let amount = order.unit_price * i64::from(order.quantity - quantity);
            payments.request_refund(amount, quantity, self.now);
        }
        self.set_item_and_quantity(order, item, quantity);
        Ok(())
    }

    pub(super) fn set_item_and_quantity(&mut self, order: &mut Claim, item: u16, quantity: u16) {
        self.recount(order, |order, _| {
            order.item = item;
            order.quantity = quantity;
            order.order_version += 1;
        });
    }

    fn extend(&mut self, order: &mut Claim, request: Extension) -> Result<(), Refusal> {
        let Extension { pay_by, shorten } = request;
        match order.state {
            ClaimState::Reserved => {}
            ClaimState::Paid => return Err(Code::AlreadyPaid.into()),
            ClaimState::Expired => {
                return Err(Refusal::new(Code::OrderExpired, "The deadline has passed."));
            }
            _ => return Err(Code::OrderCancelled.into()),
        }
        let current = order.pay_by(self.held_ms()).ok_or(Code::NoDeadline)?;
        if pay_by == current || (pay_by < current && !shorten) {
            return Ok(());
        }
        if pay_by <= self.now {
            return Err(Refusal::invalid("pay_by: must be in the future"));
        }
        if pay_by < current {
            order.pending_step = None;
        }
        self.set_deadline(order, pay_by);
        order.order_version += 1;
        Ok(())
    }
}

fn confirm_again(
    order: &mut Claim,
    payments: &mut OrderPayments,
    reference: &str,
    now: Time,
) -> Result<(), Refusal> {
    match payments.is_order_paid_by(order, reference) {
        Some(true) => {}
        Some(false) => {
            let detail = "The order was paid under another reference. Refund this payment.";
            return Err(Refusal::new(Code::AlreadyPaid, detail));
        }
        // It is free, or version 0.2.0 erased it.
        None if order.buyer.is_erased() => {}
        // It was recovered from a row that did not say.
        None => {
            order.reference = Some(reference.to_owned());
            order.order_version += 1;
            payments.record_confirmation(order, now);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::sale::ClaimState::{Cancelled, Expired, Paid, Reserved};
    use crate::sale::Code::{AlreadyPaid, InvalidRequest, OrderCancelled, OrderExpired};
    use crate::sale::testing::{admitted, record};

    fn only(order: &Claim) -> History {
        let mut history = History::default();
        history.note(order);
        history
    }

    fn pay(reference: &str) -> OrderChange {
        OrderChange::Confirm {
            reference: reference.into(),
        }
    }

    /// A sale of one unit, and the order for it.
    fn order_in(state: ClaimState) -> (Record, Claim) {
        let mut record = record(1, json!({"pay_within_seconds": 60}));
        let mut order = record.settle(&admitted("ann", 1), Time(5), &History::default());
        match state {
            Reserved => {}
            Paid => record
                .mark_paid(&mut order, "first", &History::default())
                .unwrap(),
            ended => record.transition(&mut order, ended),
        }
        record.progress.owed.clear();
        (record, order)
    }

    #[test]
    fn each_change_in_each_state_has_one_outcome_also_when_repeated() {
        let cancel = |refunded| {
            OrderChange::Cancel(Cancellation {
                refunded,
                ..Cancellation::default()
            })
        };
        let extend = |ms| {
            OrderChange::Extend(Extension {
                pay_by: Time(ms),
                shorten: true,
            })
        };
        let set = |quantity| {
            OrderChange::Exchange(Exchange {
                quantity: Some(quantity),
                ..Exchange::default()
            })
        };
        for (before, change, refusal, after) in [
            (Reserved, pay("first"), None, Paid),
            (Reserved, cancel(false), None, Cancelled),
            (Reserved, extend(99_000), None, Reserved),
            (Reserved, extend(1), Some(InvalidRequest), Reserved),
            (Reserved, set(0), Some(InvalidRequest), Reserved),
            (Reserved, set(2), Some(InvalidRequest), Reserved),
            (Paid, set(1), None, Paid),
            (Expired, set(1), Some(OrderExpired), Expired),
            (Cancelled, set(1), Some(OrderCancelled), Cancelled),
            (Paid, pay("first"), None, Paid),
            (Paid, pay("second"), Some(AlreadyPaid), Paid),
            (Paid, cancel(false), Some(AlreadyPaid), Paid),
            (Paid, cancel(true), None, Cancelled),
            (Paid, extend(99_000), Some(AlreadyPaid), Paid),
            (Expired, pay("first"), None, Paid),
            (Expired, cancel(false), None, Expired),
            (Expired, extend(99_000), Some(OrderExpired), Expired),
            (Cancelled, pay("first"), Some(OrderCancelled), Cancelled),
            (Cancelled, cancel(false), None, Cancelled),
            (Cancelled, extend(99_000), Some(OrderCancelled), Cancelled),
        ] {
            let (mut record, mut order) = order_in(before);
            let mut apply = |order: &mut Claim| {
                record
                    .change_order(order, &mut OrderPayments::default(), &change, &only(order))
                    .err()
                    .map(|refusal| refusal.code)
            };
            assert_eq!(
                (apply(&mut order), order.state),
                (refusal, after),
                "{before:?} {change:?}"
            );
            let once = order.clone();
            assert_eq!(
                (apply(&mut order), &order),
                (refusal, &once),
                "{before:?} {change:?}"
            );
        }
    }

    #[test]
    fn a_late_payment_that_was_refused_once_is_refused_for_good() {
        let (mut record, expired) = order_in(Expired);
        let mut with_another_claim = only(&expired);
        with_another_claim.note(&record.settle(&admitted("ann", 1), Time(6), &only(&expired)));
        let mut blocked = only(&expired);
        blocked.blocked = true;
        for (history, is_unit_taken) in [
            (with_another_claim, false),
            (blocked, false),
            (only(&expired), true),
        ] {
            let (free_record, mut order) = order_in(Expired);
            let mut record = free_record.clone();
            if is_unit_taken {
                record.settle(&admitted("bo", 1), Time(6), &History::default());
            }
            assert_eq!(
                record.mark_paid(&mut order, "late", &history),
                Err(OrderExpired.into())
            );
            let again = free_record
                .clone()
                .mark_paid(&mut order, "late", &only(&expired));
            assert_eq!(again, Err(OrderExpired.into()));
        }
    }
}
