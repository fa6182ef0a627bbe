//! Lists payments, refunds and disputes at Stripe, and reports each that the ledger lacks.

use std::collections::{HashMap, HashSet};
use std::pin::pin;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::payments::{PaymentSynchronizer, SyncTrigger};
use super::reports::{
    build_report, get_provider_status, is_dispute_recorded, is_intent_recorded, is_refund_recorded,
};
use crate::api::Payment;
use crate::log::error_sparsely;
use crate::sale::{OrderId, PaymentAction, PaymentReport, Time};
use crate::storefront::clients::WorkerError;
use crate::storefront::clients::stripe::{
    Dispute, EXPAND_LISTED_CHARGES, Intent, Listable, Params, Refund, StripeError, build_params,
};

const REPORT_CONCURRENCY: usize = 16;

/// Reports that the ledger could not finish, by reference.
#[derive(Default)]
pub(super) struct OpenReports {
    /// Refused because their sale is halted.
    pub deferred: HashMap<String, PaymentReport>,
    /// Authorizations that the ledger decides once it knows that reconciliation has finished.
    pub waiting: HashMap<String, PaymentReport>,
}

pub(super) struct Reconciler<'a> {
    pub payments: &'a PaymentSynchronizer,
    pub open_reports: OpenReports,
}

fn build_created_filter(since: Time) -> Params {
    build_params([("created[gte]", &since.seconds().to_string())])
}

impl Reconciler<'_> {
    async fn load_entries(&self, references: Vec<String>) -> Result<HashMap<String, Vec<Payment>>> {
        let mut entries = HashMap::<_, Vec<_>>::new();
        if !references.is_empty() {
            for entry in self.payments.worker.search_payments(references).await? {
                entries
                    .entry(entry.reference.clone().unwrap_or_default())
                    .or_default()
                    .push(entry);
            }
        }
        Ok(entries)
    }

    /// Captures and refunds are left to the lease loop, so that many payments are recorded quickly.
    async fn submit_reports(&mut self, reports: Vec<PaymentReport>) -> Result<()> {
        let payments = self.payments;
        let submit_report = move |report: PaymentReport| async move {
            let result = payments.worker.report_payment_once(&report).await;
            (report, result)
        };
        let mut results = stream::iter(reports)
            .map(submit_report)
            .buffered(REPORT_CONCURRENCY);
        while let Some((report, result)) = results.next().await {
            let reference = report.reference.clone();
            let OpenReports { deferred, waiting } = &mut self.open_reports;
            deferred.remove(&reference);
            waiting.remove(&reference);
            match result {
                Ok(PaymentAction::Wait) => drop(waiting.insert(reference, report)),
                // The hold of an order that the ledger lacks has no entry that could be leased.
                Ok(PaymentAction::Void) => drop(
                    payments
                        .sync_payment(&reference, SyncTrigger::Lease)
                        .await?,
                ),
                Ok(_) => {}
                Err(error) if error.is_invalid_request() => {
                    error_sparsely!(reference, %error, "the worker rejected a payment report");
                }
                Err(error) => {
                    deferred.insert(reference, report);
                    if !matches!(error, WorkerError::Status(..)) {
                        return Err(error.into());
                    }
                }
            }
        }
        Ok(())
    }

    async fn report_intents(
        &mut self,
        intents: Vec<(OrderId, Intent)>,
        includes_all_refunds: bool,
    ) -> Result<()> {
        let mut reports = Vec::new();
        for (order, intent) in intents {
            if let Some(status) = get_provider_status(&intent) {
                let stripe = &self.payments.stripe;
                reports.push(
                    build_report(stripe, &intent, (order, status), includes_all_refunds).await?,
                );
            }
        }
        self.submit_reports(reports).await
    }

    pub async fn reconcile_intents(&mut self, since: Time) -> Result<()> {
        let payments = self.payments;
        let mut filter = build_created_filter(since);
        filter.extend(build_params([EXPAND_LISTED_CHARGES]));
        let mut pages = pin!(payments.stripe.list_pages::<Intent>(filter));
        while let Some(mut intents) = pages.try_next().await? {
            intents.retain(|intent| !intent.metadata.flashsale_order.is_empty());
            let entries = self
                .load_entries(intents.iter().map(|intent| intent.id.clone()).collect())
                .await?;
            let select_unrecorded = |intent: Intent| {
                let entries = entries.get(&intent.id).map_or(&[][..], Vec::as_slice);
                let known_order = entries.first().map(|entry| entry.order);
                let order = payments.find_own_order(&intent.metadata).or(known_order)?;
                (!is_intent_recorded(&intent, entries)).then_some((order, intent))
            };
            let unrecorded = intents.into_iter().filter_map(select_unrecorded).collect();
            self.report_intents(unrecorded, false).await?;
        }
        Ok(())
    }

    /// For objects that can be much younger than their payment.
    async fn reconcile_objects<T: Listable>(
        &mut self,
        since: Time,
        get_reference: fn(&T) -> Option<&String>,
        is_recorded: fn(&T, &[Payment]) -> bool,
    ) -> Result<()> {
        let stripe = &self.payments.stripe;
        let mut pages = pin!(stripe.list_pages::<T>(build_created_filter(since)));
        while let Some(objects) = pages.try_next().await? {
            let entries = self
                .load_entries(objects.iter().filter_map(get_reference).cloned().collect())
                .await?;
            let select_unrecorded = |object: &T| {
                let (reference, entries) = entries.get_key_value(get_reference(object)?)?;
                (!is_recorded(object, entries)).then(|| (entries[0].order, reference))
            };
            let unrecorded: HashSet<_> = objects.iter().filter_map(select_unrecorded).collect();
            let mut intents = Vec::new();
            for (order, reference) in unrecorded {
                intents.push((order, stripe.get_intent(reference).await?));
            }
            intents.retain(|(_, intent)| !intent.metadata.flashsale_order.is_empty());
            self.report_intents(intents, true).await?;
        }
        Ok(())
    }

    pub async fn reconcile_refunds_and_disputes(
        &mut self,
        refunds_since: Time,
        disputes_since: Time,
    ) -> Result<()> {
        self.reconcile_objects(
            refunds_since,
            |refund: &Refund| refund.payment_intent.as_ref(),
            is_refund_recorded,
        )
        .await?;
        let result = self
            .reconcile_objects(
                disputes_since,
                |dispute: &Dispute| dispute.payment_intent.as_ref(),
                is_dispute_recorded,
            )
            .await;
        match result {
            // A restricted key may lack the permission. `doctor` reports that, and it must not stop sales.
            Err(error) if matches!(error.downcast_ref(), Some(StripeError::Forbidden(_))) => Ok(()),
            result => result,
        }
    }

    /// Tries one report per sale first, since a halted sale refuses all of its own.
    pub async fn retry_deferred_reports(&mut self) -> Result<()> {
        let mut reports_by_sale = HashMap::<_, Vec<_>>::new();
        for report in self.open_reports.deferred.values() {
            reports_by_sale
                .entry(report.order.position.sale_key())
                .or_default()
                .push(report.clone());
        }
        for mut reports in reports_by_sale.into_values() {
            let other_reports = reports.split_off(1);
            let first_reference = reports[0].reference.clone();
            self.submit_reports(reports).await?;
            if !self.open_reports.deferred.contains_key(&first_reference) {
                self.submit_reports(other_reports).await?;
            }
        }
        Ok(())
    }

    pub async fn retry_waiting_reports(&mut self) -> Result<()> {
        self.submit_reports(self.open_reports.waiting.values().cloned().collect())
            .await
    }
}
