//! Applies a payment report to its order, and chooses the checkout's next call to the provider.

use super::PaymentKind::{Authorization, Capture, Dispute, Refund, Void};
use super::PaymentState::{Failed, Pending, Requested, Skipped, Succeeded};
use super::{
    OrderPayments, PaymentAction, PaymentEntry, PaymentKind, PaymentReport, PaymentState,
    ProviderStatus, hash_reference,
};
use crate::sale::{Claim, ClaimState, History, PendingStep, Price, Reason, Record};

/// Of the refund entries that migration 0006 wrote.
const MIGRATED_REFUND_KEY: &str = "migrated";

/// One payment with its order, while a report is applied.
struct PaymentUpdate<'a> {
    record: &'a mut Record,
    order: &'a mut Claim,
    payments: &'a mut OrderPayments,
    report: &'a PaymentReport,
    history: &'a History,
}

impl Record {
    /// Safe to repeat. `report` must be in the sale's currency.
    pub fn apply_payment_report(
        &mut self,
        order: &mut Claim,
        payments: &mut OrderPayments,
        report: &PaymentReport,
        history: &History,
    ) -> PaymentAction {
        let mut update = PaymentUpdate {
            record: self,
            order,
            payments,
            report,
            history,
        };
        update.adopt_shop_entries();
        let is_unknown = update
            .payments
            .find_entry(&report.reference, Authorization)
            .is_none();
        // Such as a declined card whose checkout session has expired.
        if report.status == ProviderStatus::Voided && is_unknown && !update.pays_order() {
            return PaymentAction::None;
        }
        update.merge_report();
        let action = if update.has_state(Capture, Succeeded) {
            update.handle_captured()
        } else if update.has_state(Void, Succeeded) {
            update.handle_voided()
        } else {
            update.handle_authorized()
        };
        update.update_cancellation_reason();
        action
    }
}

impl PaymentUpdate<'_> {
    fn create_entry(&self, kind: PaymentKind, amount: i64, state: PaymentState) -> PaymentEntry {
        PaymentEntry {
            state,
            provider: Some(self.report.provider.clone()),
            ..PaymentEntry::new(&self.report.reference, kind, amount, self.record.now)
        }
    }

    fn merge_state(&mut self, kind: PaymentKind, amount: i64, state: PaymentState) {
        let entry = self.create_entry(kind, amount, state);
        self.payments.merge_entry(entry);
    }

    fn has_state(&self, kind: PaymentKind, state: PaymentState) -> bool {
        self.payments.has_state(&self.report.reference, kind, state)
    }

    fn pays_order(&self) -> bool {
        let reference = &self.report.reference;
        self.payments.is_order_paid_by(self.order, reference) == Some(true)
    }

    fn get_net_amount(&self) -> i64 {
        self.payments.get_net_amount(&self.report.reference)
    }

    fn to_price(&self, amount: i64) -> Price {
        Price::from_minor_units(amount, self.report.currency)
    }

    fn skip_requests(&mut self, kind: PaymentKind) {
        for entry in &mut self.payments.entries {
            let is_open = entry.kind == kind && entry.state == Requested;
            if is_open && entry.reference == self.report.reference {
                entry.state = Skipped;
            }
        }
    }

    /// Entries from `confirm`, `cancel`, a migration or a recovery assumed that the shop had moved
    /// the money. Once a checkout reports the payment, they are requests that it must verify.
    fn adopt_shop_entries(&mut self) {
        let reference = &self.report.reference;
        let hashed_reference = hash_reference(self.order.position, reference);
        for entry in &mut self.payments.entries {
            let is_same_payment = [reference, &hashed_reference].contains(&&entry.reference);
            if entry.provider.is_none() && is_same_payment {
                entry.reference.clone_from(reference);
                entry.provider = Some(self.report.provider.clone());
                // The shop may since have repaid an old order in another way, so a person decides.
                entry.state = if entry.key == MIGRATED_REFUND_KEY {
                    Skipped
                } else {
                    Requested
                };
            }
        }
    }

    fn merge_report(&mut self) {
        let report = self.report;
        let authorized_amount = report.authorized_amount.minor_units();
        match report.status {
            ProviderStatus::Authorized => {}
            ProviderStatus::Captured => {
                // With the provider's id, it replaces a failure that another storefront reported.
                self.payments.merge_entry(PaymentEntry {
                    provider_id: Some(report.reference.clone()),
                    ..self.create_entry(Capture, report.captured_amount.minor_units(), Succeeded)
                });
            }
            ProviderStatus::Voided => self.merge_state(Void, authorized_amount, Succeeded),
        }
        let is_undecided = report.status == ProviderStatus::Authorized;
        let state = if is_undecided { Requested } else { Succeeded };
        self.merge_state(Authorization, authorized_amount, state);
        for refund in &report.refunds {
            self.payments.merge_entry(PaymentEntry {
                key: refund.request.as_ref().unwrap_or(&refund.id).clone(),
                provider_id: Some(refund.id.clone()),
                detail: refund.detail.clone(),
                at: refund.at,
                ..self.create_entry(Refund, refund.amount.minor_units(), refund.state)
            });
        }
        if let Some(dispute) = &report.dispute {
            self.payments.merge_entry(PaymentEntry {
                detail: dispute.detail.clone(),
                ..self.create_entry(Dispute, dispute.amount.minor_units(), dispute.state)
            });
        }
    }

    /// Returns whether the order is now paid by this payment.
    fn confirm_order(&mut self) -> bool {
        let is_payable = matches!(self.order.state, ClaimState::Reserved | ClaimState::Expired);
        is_payable
            && self
                .record
                .mark_paid(self.order, &self.report.reference, self.history)
                .is_ok()
    }

    fn merge_order_capture(&mut self, state: PaymentState) {
        let authorized_amount = self.report.authorized_amount.minor_units();
        let amount = self.order.get_total().min(authorized_amount);
        self.payments.merge_entry(PaymentEntry {
            pays_order: true,
            detail: self.report.capture_error.clone(),
            ..self.create_entry(Capture, amount, state)
        });
    }

    fn cancel_paid_order(&mut self, reason: Reason) {
        if self.order.state == ClaimState::Paid {
            self.order.reason = Some(reason);
            self.record.transition(self.order, ClaimState::Cancelled);
        }
    }

    fn handle_authorized(&mut self) -> PaymentAction {
        let authorized_amount = self.report.authorized_amount.minor_units();
        if !self.pays_order() && self.has_state(Authorization, Requested) {
            // The ledger may have lost the order that the unit was sold to.
            if !self.record.is_reconciled() {
                return PaymentAction::Wait;
            }
            if authorized_amount >= self.order.get_total() && self.confirm_order() {
                self.order.pending_step = Some(PendingStep::Capture);
            }
        }
        self.merge_state(Authorization, authorized_amount, Succeeded);

        if self.pays_order() {
            let has_failed = self.report.capture_error.is_some() || self.has_state(Capture, Failed);
            self.merge_order_capture(if has_failed { Failed } else { Requested });
            if has_failed {
                self.cancel_paid_order(Reason::PaymentFailed);
            }
            let is_due = self.order.state == ClaimState::Paid
                || self.order.reason == Some(Reason::PaymentKept);
            if is_due && self.has_state(Capture, Requested) {
                let amount = self.to_price(self.order.get_total().min(authorized_amount));
                return PaymentAction::Capture { amount };
            }
            self.skip_requests(Capture);
        } else if self.payments.is_payer_unknown(self.order) {
            // Voiding could leave the order unpaid, and capturing could charge twice.
            return PaymentAction::None;
        }
        self.merge_state(Void, authorized_amount, Requested);
        PaymentAction::Void
    }

    fn handle_voided(&mut self) -> PaymentAction {
        if self.pays_order() && self.order.state == ClaimState::Paid {
            self.merge_order_capture(Failed);
            self.cancel_paid_order(Reason::PaymentFailed);
        }
        self.skip_requests(Capture);
        self.skip_requests(Refund);
        PaymentAction::None
    }

    fn covers_order(&self) -> bool {
        self.report.captured_amount.minor_units() >= self.order.get_total()
    }

    fn handle_captured(&mut self) -> PaymentAction {
        self.skip_requests(Void);
        let is_order_payment = self.pays_order()
            || (self.payments.is_payer_unknown(self.order)
                && self.covers_order()
                && self.get_net_amount() > 0)
            || self.confirm_captured_order();
        if !is_order_payment {
            return PaymentAction::None;
        }
        self.merge_order_capture(Succeeded);
        if self.order.pending_step.take().is_some() {
            self.order.order_version += 1;
        }
        if self.get_net_amount() <= 0 {
            self.cancel_paid_order(Reason::Refunded);
        } else if self.order.state == ClaimState::Paid {
            self.set_quantity(self.get_paid_quantity());
        }
        self.select_refund()
    }

    /// The order's quantity, or less if the entries show a lowering that the ledger has lost.
    fn get_paid_quantity(&self) -> u16 {
        let reference = &self.report.reference;
        let captured_amount = self.payments.sum_amounts(reference, Capture, &[Succeeded]);
        let unit_price = self.order.unit_price;
        let captured_quantity = (captured_amount.checked_rem(unit_price) == Some(0))
            .then(|| u16::try_from(captured_amount / unit_price).ok())
            .flatten();
        self.payments
            .filter_entries(reference, Refund)
            .filter_map(PaymentEntry::get_retained_quantity)
            .chain(captured_quantity)
            .filter(|quantity| *quantity > 0)
            .fold(self.order.quantity, u16::min)
    }

    fn set_quantity(&mut self, quantity: u16) {
        if quantity != self.order.quantity {
            let item = self.order.item;
            self.record
                .set_item_and_quantity(self.order, item, quantity);
        }
    }

    /// For a payment that was captured at the provider, or whose confirmation the ledger has lost.
    fn confirm_captured_order(&mut self) -> bool {
        let quantity = self.get_paid_quantity();
        let total = self.order.unit_price * i64::from(quantity);
        let reference = &self.report.reference;
        let captured_amount = self.payments.sum_amounts(reference, Capture, &[Succeeded]);
        self.get_net_amount() > 0 && captured_amount >= total && self.confirm_order()
    }

    /// The oldest open request. Refunds made at the provider count towards it.
    fn select_refund(&mut self) -> PaymentAction {
        let net_amount = self.get_net_amount();
        let unit_price = self.order.unit_price;
        let report = self.report;
        for refund in &mut self.payments.entries {
            let is_open = refund.kind == Refund && refund.state == Requested;
            if !is_open || refund.reference != report.reference {
                continue;
            }
            let amount = match refund.get_retained_quantity().unwrap_or(0) {
                0 => net_amount,
                quantity => refund
                    .amount
                    .min(net_amount - unit_price * i64::from(quantity)),
            };
            let price = Price::from_minor_units(amount, report.currency);
            let error = report.refund_error.as_ref();
            match error.filter(|error| error.request == refund.key && error.amount == price) {
                _ if amount <= 0 => refund.state = Skipped,
                Some(error) => {
                    refund.amount = amount;
                    refund.state = Failed;
                    refund.detail = Some(error.detail.clone());
                }
                None => {
                    return PaymentAction::Refund {
                        request: refund.key.clone(),
                        amount: price,
                    };
                }
            }
        }
        PaymentAction::None
    }

    /// The buyer's page shows the reason, so it must say what has happened to the money.
    fn update_cancellation_reason(&mut self) {
        let is_final = self.order.reason == Some(Reason::PaymentFailed);
        let was_captured = self.has_state(Capture, Succeeded);
        if self.order.state != ClaimState::Cancelled
            || !self.pays_order()
            || (is_final && !was_captured)
        {
            return;
        }
        let has_refund = |state| self.has_state(Refund, state);
        let reason = if !was_captured && !self.has_state(Capture, Requested) {
            Reason::NotCharged
        } else if has_refund(Requested) || (has_refund(Pending) && self.get_net_amount() <= 0) {
            Reason::RefundPending
        } else if was_captured && self.get_net_amount() <= 0 {
            Reason::Refunded
        } else if has_refund(Failed) && self.order.reason != Some(Reason::PaymentKept) {
            Reason::RefundFailed
        } else {
            return;
        };
        if self.order.reason.unwrap_or(Reason::Refunded) != reason {
            self.order.reason = Some(reason);
            self.order.order_version += 1;
        }
    }
}
