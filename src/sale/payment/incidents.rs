//! Derives the incidents of one payment from its entries.

use super::PaymentKind::{Authorization, Capture, Dispute, Refund, Void};
use super::{OrderPayments, PaymentReport, PaymentState};
use crate::sale::{Claim, ClaimState, IncidentKind, NewIncident, Price, Reason, Record};

impl Record {
    /// Every incident that should be open for the payment, after its report has been applied.
    pub fn find_payment_incidents(
        &self,
        order: &Claim,
        payments: &OrderPayments,
        report: &PaymentReport,
    ) -> Vec<NewIncident> {
        let reference = &report.reference;
        let format_amount = |amount| {
            let price = Price::from_minor_units(amount, report.currency);
            format!("{price} {}", report.currency.code())
        };
        let mut findings = Vec::new();
        if report.currency != self.sale.currency {
            let detail = format!(
                "The payment is in {}, and the order in {}. Void or refund it at the provider.",
                report.currency.code(),
                self.sale.currency.code()
            );
            findings.push((IncidentKind::UnmatchedPayment, detail));
        }

        let dispute = payments.find_entry(reference, Dispute);
        if let Some(dispute) = dispute.filter(|dispute| dispute.state != PaymentState::Won) {
            let amount = format_amount(dispute.amount);
            let detail = match dispute.state {
                PaymentState::Lost => format!(
                    "A dispute over {amount} is lost. To end the order, cancel it with keep_payment."
                ),
                _ => format!("The cardholder disputes {amount}. Respond at the provider."),
            };
            findings.push((IncidentKind::Dispute, detail));
        }

        let pays_order = payments.is_order_paid_by(order, reference) == Some(true);
        let is_due = order.state == ClaimState::Paid || order.reason == Some(Reason::PaymentKept);
        let due_amount = if pays_order && is_due {
            order.get_total()
        } else {
            0
        };
        let excess_amount = payments.get_net_amount(reference) - due_amount;
        let is_refunding = payments.has_state(reference, Refund, PaymentState::Requested);
        if excess_amount > 0 && !is_refunding {
            let amount = format_amount(excess_amount);
            let failed_refund = payments
                .filter_entries(reference, Refund)
                .filter(|refund| refund.state == PaymentState::Failed)
                .last();
            findings.push(match failed_refund {
                Some(refund) => (
                    IncidentKind::RefundFailed,
                    format!(
                        "The buyer is owed {amount}, and the refund {} failed: {}",
                        refund.key,
                        refund.detail.as_deref().unwrap_or("no reason was given")
                    ),
                ),
                None => (
                    IncidentKind::UnmatchedPayment,
                    format!(
                        "{amount} of this payment pays for no unit, and no refund was requested. \
                         Refund it at the provider, or resolve this to keep it."
                    ),
                ),
            });
        }

        let is_undecided = payments.has_state(reference, Authorization, PaymentState::Succeeded)
            && payments.find_entry(reference, Capture).is_none()
            && payments.find_entry(reference, Void).is_none();
        if is_undecided {
            let detail = "The order is paid, and the ledger does not know by which payment. \
                Capture or cancel this authorization at the provider.";
            findings.push((IncidentKind::UnmatchedPayment, detail.into()));
        }

        let has_ended = [Capture, Void]
            .map(|kind| payments.has_state(reference, kind, PaymentState::Succeeded));
        if payments.is_payer_unknown(order)
            && has_ended.contains(&true)
            && payments.get_net_amount(reference) <= 0
        {
            let detail = "This payment was voided or refunded, and the order is paid by one that the \
                ledger does not know. If it was this one, cancel the order with keep_payment.";
            findings.push((IncidentKind::UnmatchedPayment, detail.into()));
        }

        let to_incident = |(kind, detail)| NewIncident {
            kind,
            sale: Some(self.sale.id.clone()),
            order: Some(order.order_id()),
            reference: Some(reference.clone()),
            detail,
        };
        findings.into_iter().map(to_incident).collect()
    }
}
