//! What pages and mail say about an order and its money.

use super::Localizer;
use super::content::Deadline;
use crate::sale::{MoneyStatus, Order, OrderState, Reason, Time};

impl Localizer<'_> {
    /// The order's total and id.
    pub fn format_order_line(&self, order: &Order) -> String {
        let total = self.format_price(order.total(), order.currency);
        let id = self.translate_with("order", &[("id", &order.id.to_string())]);
        format!("{total} · {id}")
    }

    pub fn describe_deadline(&self, time: Time, reload_url: String) -> Deadline {
        let text = self.translate_with("pay_by", &[("time", "{time}")]);
        let (before, after) = text.split_once("{time}").unwrap_or((&text, ""));
        Deadline {
            text_before: before.into(),
            time_text: self.format_time(time, ""),
            text_after: after.into(),
            time,
            remaining_ms: time.0 - Time::now().0,
            reload_url,
        }
    }

    pub fn format_reason(&self, reason: Reason) -> String {
        self.translate(&format!("reason_{}", <&str>::from(reason)))
    }

    /// Why the order ended, and what has happened to its money. Only with `knows_all_payments` does
    /// the absence of a payment mean that nothing was charged.
    pub fn explain_order(
        &self,
        order: &Order,
        reason: Option<Reason>,
        money: Option<MoneyStatus>,
        knows_all_payments: bool,
    ) -> Vec<String> {
        let has_ended = matches!(order.state, OrderState::Expired | OrderState::Cancelled);
        let is_uncharged =
            knows_all_payments && has_ended && order.paid_at.is_none() && !order.is_free();
        let money_text = match money {
            Some(MoneyStatus::NotCharged) => Some(self.translate("store_not_charged")),
            Some(MoneyStatus::RefundPending) => Some(self.format_reason(Reason::RefundPending)),
            Some(MoneyStatus::RefundFailed) => Some(self.format_reason(Reason::RefundFailed)),
            Some(MoneyStatus::Refunded { amount }) => {
                let price = self.format_price(amount, order.currency);
                Some(self.translate_with("mail_refund_text", &[("price", &price)]))
            }
            None => is_uncharged.then(|| self.translate("store_nothing_charged")),
        };
        // `money_text` says the same in more detail, and a free order has nothing to refund.
        let is_about_money = |reason: &Reason| {
            use Reason::{NotCharged, PaymentFailed, RefundFailed, RefundPending, Refunded};
            matches!(
                reason,
                Refunded | RefundPending | RefundFailed | NotCharged | PaymentFailed
            ) && (money_text.is_some() || order.is_free())
        };
        let reason =
            reason.filter(|reason| order.state == OrderState::Cancelled && !is_about_money(reason));
        let reason_text = reason.map(|reason| self.format_reason(reason));
        reason_text.into_iter().chain(money_text).collect()
    }
}
