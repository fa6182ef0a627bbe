//! Reports a payment to the ledger, and makes the call to Stripe that the ledger answers with, until
//! none is left. It decides nothing about money itself.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use moka::future::Cache;
use tokio::sync::Mutex;

use super::reports::{build_report, get_provider_status};
use crate::sale::{OrderId, PaymentAction, PaymentReport, ProviderStatus, RefundError};
use crate::storefront::clients::WorkerClient;
use crate::storefront::clients::stripe::{
    Intent, IntentStatus, Metadata, StripeClient, StripeError, to_stripe_amount,
};
use crate::storefront::metrics::ActionCounter;

/// Per call of `sync_payment`. The ledger leases what is left.
const MAX_STEP_COUNT: usize = 32;
const CACHE_CAPACITY: u64 = 100_000;
const CACHE_TTL: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SyncTrigger {
    /// One of the several notices of a successful payment. They share one fetch.
    Progress,
    /// A refund, a dispute or a cancellation.
    Change,
    /// The ledger has an open request, so the payment has been authorized.
    Lease,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum SyncOutcome {
    /// It does not exist, or was not made through this storefront.
    Foreign,
    Pending,
    Captured,
    NotCharged,
}

#[derive(Default)]
struct PaymentCacheEntry {
    is_captured: bool,
    /// A refund request, and how many of its idempotency keys have failed.
    used_keys: (String, u32),
}

/// What one synchronization has learned.
struct SyncState {
    intent: Intent,
    is_capture_expected: bool,
    includes_all_refunds: bool,
    capture_error: Option<String>,
    refund_error: Option<RefundError>,
}

pub struct PaymentSynchronizer {
    pub(super) stripe: StripeClient,
    pub(super) worker: WorkerClient,
    /// The storefront's origin.
    pub(super) site: String,
    pub(super) counter: ActionCounter,
    /// Saves calls to Stripe. Correctness does not depend on it.
    cache: Cache<String, Arc<Mutex<PaymentCacheEntry>>>,
}

impl PaymentSynchronizer {
    pub fn new(
        stripe: StripeClient,
        worker: WorkerClient,
        site: String,
        counter: ActionCounter,
    ) -> Self {
        let cache = Cache::builder()
            .max_capacity(CACHE_CAPACITY)
            .time_to_idle(CACHE_TTL)
            .build();
        Self {
            stripe,
            worker,
            site,
            counter,
            cache,
        }
    }

    /// The order of a session or a payment that this deployment created.
    pub(super) fn find_own_order(&self, metadata: &Metadata) -> Option<OrderId> {
        metadata
            .flashsale_order
            .parse()
            .ok()
            .filter(|_| metadata.flashsale_site == self.site)
    }

    /// Also finds a payment from before the storefront's URL changed, if the ledger knows it.
    async fn find_order(&self, intent: &Intent) -> Result<Option<OrderId>> {
        let own_order = self.find_own_order(&intent.metadata);
        if own_order.is_some() || intent.metadata.flashsale_order.is_empty() {
            return Ok(own_order);
        }
        let entries = self.worker.search_payments(vec![intent.id.clone()]).await?;
        Ok(entries.first().map(|entry| entry.order))
    }

    /// Accepts any order's `reference`.
    pub(super) async fn sync_payment(
        &self,
        reference: &str,
        trigger: SyncTrigger,
    ) -> Result<SyncOutcome> {
        if !reference.starts_with("pi_") {
            return Ok(SyncOutcome::Foreign);
        }
        let lock = self
            .cache
            .get_with_by_ref(reference, async { Arc::default() })
            .await;
        let mut cached = match lock.try_lock() {
            Ok(guard) => guard,
            // The lease expires and is granted again if the current holder leaves anything open.
            Err(_) if trigger == SyncTrigger::Lease => return Ok(SyncOutcome::Pending),
            Err(_) => lock.lock().await,
        };
        if trigger == SyncTrigger::Progress && cached.is_captured {
            return Ok(SyncOutcome::Captured);
        }
        let intent = match self.stripe.get_intent(reference).await {
            Err(StripeError::NotFound) => return Ok(SyncOutcome::Foreign),
            intent => intent?,
        };
        let Some(order) = self.find_order(&intent).await? else {
            return Ok(SyncOutcome::Foreign);
        };
        let state = SyncState {
            intent,
            is_capture_expected: trigger == SyncTrigger::Lease,
            includes_all_refunds: trigger != SyncTrigger::Progress,
            capture_error: None,
            refund_error: None,
        };
        let outcome = self.run_actions(order, state, &mut cached).await?;
        cached.is_captured = outcome == SyncOutcome::Captured;
        Ok(outcome)
    }

    async fn run_actions(
        &self,
        order: OrderId,
        mut state: SyncState,
        cached: &mut PaymentCacheEntry,
    ) -> Result<SyncOutcome> {
        for _ in 0..MAX_STEP_COUNT {
            let status = match (get_provider_status(&state.intent), state.intent.status) {
                (Some(status), _) => status,
                // The hold is gone. Before an authorization, the buyer may still try another card.
                (None, IntentStatus::Unauthorized) if state.is_capture_expected => {
                    ProviderStatus::Voided
                }
                (None, IntentStatus::Unauthorized) => return Ok(SyncOutcome::NotCharged),
                (None, _) => return Ok(SyncOutcome::Pending),
            };
            let report = PaymentReport {
                capture_error: state
                    .capture_error
                    .clone()
                    .filter(|_| status == ProviderStatus::Authorized),
                refund_error: state.refund_error.take(),
                ..build_report(
                    &self.stripe,
                    &state.intent,
                    (order, status),
                    state.includes_all_refunds,
                )
                .await?
            };
            let to_amount = |price| to_stripe_amount(price, report.currency);
            match self.worker.report_payment(&report).await? {
                PaymentAction::None | PaymentAction::Wait => {
                    return Ok(match status {
                        ProviderStatus::Authorized => SyncOutcome::Pending,
                        ProviderStatus::Captured => SyncOutcome::Captured,
                        ProviderStatus::Voided => SyncOutcome::NotCharged,
                    });
                }
                PaymentAction::Capture { amount } => {
                    self.capture_payment(&mut state, to_amount(amount)?).await?
                }
                PaymentAction::Void => self.void_payment(&mut state).await?,
                // The refund may exist already, under an idempotency key that has expired.
                PaymentAction::Refund { .. } if !state.includes_all_refunds => {
                    state.includes_all_refunds = true
                }
                PaymentAction::Refund { request, amount } => {
                    let id = &state.intent.id;
                    let refusal = self
                        .refund_payment(id, to_amount(amount)?, &request, cached)
                        .await?;
                    state.refund_error = refusal.map(|detail| RefundError {
                        request,
                        amount,
                        detail,
                    });
                    state.intent = self.stripe.get_intent(id).await?;
                }
            }
        }
        bail!(
            "{} is not settled after {MAX_STEP_COUNT} steps",
            state.intent.id
        )
    }

    async fn capture_payment(&self, state: &mut SyncState, amount: i64) -> Result<()> {
        state.is_capture_expected = true;
        state.intent = match self.stripe.capture_intent(&state.intent.id, amount).await {
            Ok(intent) => {
                self.counter.increment("captured");
                intent
            }
            // Another storefront may have captured it first.
            Err(StripeError::Refused(detail)) => {
                state.capture_error = Some(detail);
                self.stripe.get_intent(&state.intent.id).await?
            }
            Err(error) => return Err(error.into()),
        };
        Ok(())
    }

    async fn void_payment(&self, state: &mut SyncState) -> Result<()> {
        match self.stripe.void_intent(&state.intent.id).await {
            Ok(intent) => {
                self.counter.increment("voided");
                state.intent = intent;
            }
            Err(error) => {
                state.intent = self.stripe.get_intent(&state.intent.id).await?;
                if state.intent.status == IntentStatus::RequiresCapture {
                    return Err(error.into());
                }
            }
        }
        Ok(())
    }

    /// Returns Stripe's reason if it refuses. All storefronts use the request's first key that has
    /// not failed, and list the refunds before they move on to the next, so at most one refund is made.
    async fn refund_payment(
        &self,
        reference: &str,
        amount: i64,
        request: &str,
        cached: &mut PaymentCacheEntry,
    ) -> Result<Option<String>> {
        if cached.used_keys.0 != request {
            cached.used_keys = (request.into(), 0);
        }
        let key = format!(
            "flashsale-refund-{reference}-{request}-{}",
            cached.used_keys.1
        );
        match self
            .stripe
            .create_refund(reference, amount, request, &key)
            .await
        {
            Ok(_) => self.counter.increment("refunded"),
            Err(StripeError::IdempotencyKeyUsed) => cached.used_keys.1 += 1,
            Err(StripeError::Refused(detail) | StripeError::Forbidden(detail)) => {
                return Ok(Some(detail));
            }
            Err(error) => return Err(error.into()),
        }
        Ok(None)
    }
}
