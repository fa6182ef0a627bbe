use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::sale::testing::{admitted, record, seeded};
use crate::sale::{
    Cancellation, Claim, ClaimState, History, IncidentKind, OrderChange, Price, Reason, Record,
};

const REFUND: Cancellation = Cancellation {
    refunded: true,
    keep_payment: false,
    restock: true,
};

/// An order for two units at one euro, and a provider that holds two euros for it.
struct Fixture {
    record: Record,
    order: Claim,
    payments: OrderPayments,
    provider_state: PaymentReport,
}

impl Fixture {
    fn new() -> Self {
        let mut record = record(2, json!({"max_quantity": 2}));
        let order = record.settle(&admitted("ann", 2), record.now, &History::default());
        let report = json!({
            "order": order.order_id(),
            "provider": "stripe",
            "reference": "pi_1",
            "status": "authorized",
            "currency": "EUR",
            "authorized_amount": "2.00",
            "captured_amount": "0.00",
        });
        Self {
            record,
            order,
            payments: OrderPayments::default(),
            provider_state: serde_json::from_value(report).unwrap(),
        }
    }

    fn apply_change(&mut self, change: OrderChange) -> Option<PaymentAction> {
        let history = History::default();
        self.record
            .change_order(&mut self.order, &mut self.payments, &change, &history)
            .ok()
    }

    fn apply_report(&mut self, report: PaymentReport) -> PaymentAction {
        self.apply_change(OrderChange::ReportPayment(Box::new(report)))
            .unwrap()
    }

    fn add_refund(&mut self, request: Option<String>, amount: Price) {
        let refunds = &mut self.provider_state.refunds;
        refunds.push(RefundReport {
            id: format!("re_{}", refunds.len()),
            request,
            amount,
            state: PaymentState::Succeeded,
            at: self.record.now,
            detail: None,
        });
    }

    /// Returns whether the ledger asked for a call.
    fn run_step(&mut self) -> bool {
        match self.apply_report(self.provider_state.clone()) {
            PaymentAction::None | PaymentAction::Wait => return false,
            PaymentAction::Capture { amount } => {
                self.provider_state.status = ProviderStatus::Captured;
                self.provider_state.captured_amount = amount;
            }
            PaymentAction::Void => self.provider_state.status = ProviderStatus::Voided,
            PaymentAction::Refund { request, amount } => self.add_refund(Some(request), amount),
        }
        true
    }

    fn run_all_steps(&mut self) {
        assert!((0..10).any(|_| !self.run_step()), "the actions do not end");
    }

    fn list_incident_kinds(&self) -> Vec<IncidentKind> {
        let incidents =
            self.record
                .find_payment_incidents(&self.order, &self.payments, &self.provider_state);
        incidents
            .into_iter()
            .map(|incident| incident.kind)
            .collect()
    }
}

#[test]
fn captured_payment_of_a_cancelled_order_is_an_incident_and_not_a_refund() {
    let mut fixture = Fixture::new();
    fixture
        .apply_change(OrderChange::Cancel(Cancellation::default()))
        .unwrap();
    fixture.provider_state.status = ProviderStatus::Captured;
    fixture.provider_state.captured_amount = fixture.provider_state.authorized_amount;
    assert!(!fixture.run_step());
    assert_eq!(
        fixture.list_incident_kinds(),
        [IncidentKind::UnmatchedPayment]
    );
}

#[test]
fn cancelling_before_the_capture_voids_and_says_not_charged() {
    let mut fixture = Fixture::new();
    fixture.apply_report(fixture.provider_state.clone());
    fixture.apply_change(OrderChange::Cancel(REFUND)).unwrap();
    fixture.run_all_steps();
    assert_eq!(fixture.provider_state.status, ProviderStatus::Voided);
    assert_eq!(fixture.order.reason, Some(Reason::NotCharged));
}

#[test]
fn cancelled_order_reads_refunded_only_after_the_refund() {
    let mut fixture = Fixture::new();
    fixture.run_all_steps();
    fixture.apply_change(OrderChange::Cancel(REFUND)).unwrap();
    assert_eq!(fixture.order.reason, Some(Reason::RefundPending));
    fixture.run_all_steps();
    assert_eq!(fixture.order.reason, Some(Reason::Refunded));
}

#[derive(Clone, Debug)]
enum Operation {
    RunStep,
    RepeatReport(prop::sample::Index),
    Cancel,
    Lower,
    RefundAtProvider,
}

fn generate_operation() -> impl Strategy<Value = Operation> {
    prop_oneof![
        3 => Just(Operation::RunStep),
        3 => any::<prop::sample::Index>().prop_map(Operation::RepeatReport),
        1 => Just(Operation::Cancel),
        1 => Just(Operation::Lower),
        1 => Just(Operation::RefundAtProvider),
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn provider_keeps_exactly_the_orders_total_despite_stale_reports(
        operations in prop::collection::vec(generate_operation(), 0..12),
    ) {
        let mut fixture = Fixture::new();
        let mut past_reports = Vec::new();
        for operation in operations {
            past_reports.push(fixture.provider_state.clone());
            let net_amount = fixture.provider_state.get_net_amount();
            match operation {
                Operation::RunStep => _ = fixture.run_step(),
                Operation::RepeatReport(index) => _ = fixture.apply_report(index.get(&past_reports).clone()),
                Operation::Cancel => _ = fixture.apply_change(OrderChange::Cancel(REFUND)),
                Operation::Lower => {
                    let request = serde_json::from_value(json!({"quantity": 1, "refunded": true}));
                    fixture.apply_change(OrderChange::Exchange(request.unwrap()));
                }
                Operation::RefundAtProvider if net_amount > 0 => {
                    let amount = Price::from_minor_units(net_amount, fixture.provider_state.currency);
                    fixture.add_refund(None, amount);
                }
                Operation::RefundAtProvider => {}
            }
        }
        fixture.run_all_steps();
        let is_paid = fixture.order.state == ClaimState::Paid;
        let expected_amount = if is_paid { fixture.order.get_total() } else { 0 };
        prop_assert_eq!(fixture.provider_state.get_net_amount(), expected_amount);
        prop_assert_ne!(fixture.provider_state.status, ProviderStatus::Authorized);
        prop_assert_eq!(fixture.list_incident_kinds(), []);
    }
}
