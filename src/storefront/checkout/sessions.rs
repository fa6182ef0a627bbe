//! Creates an order's Checkout Session, and tells a refusal of that order from an outage.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use moka::future::Cache;
use parking_lot::Mutex;

use super::payments::{PaymentSynchronizer, SyncOutcome, SyncTrigger};
use super::per_order::PerOrder;
use super::session_expiry::expire_session;
use super::session_params::SessionRequest;
use crate::log::error_sparsely;
use crate::sale::{OrderId, OrderState};
use crate::storefront::clients::stripe::{Params, Session, SessionStatus, StripeError};
use crate::storefront::health::{CheckoutHealth, Dependency};

const MAX_SESSION_ID_BYTES: usize = 255;
/// Each return from Stripe costs a call there, and all buyers share Stripe's rate limit.
const MAX_RETURNS_PER_WINDOW: i64 = 10;
const RETURN_WINDOW: Duration = Duration::from_secs(10);
/// All clicks on one order try this many idempotency keys in turn, and then a random one.
const SHARED_KEY_COUNT: u32 = 4;
const CLICK_CACHE_TTL: Duration = Duration::from_millis(500);
const CLICK_CACHE_CAPACITY: u64 = 100_000;
/// Concurrent failures share one probe.
const PROBE_CACHE_TTL: Duration = Duration::from_millis(900);

#[derive(Clone)]
pub(super) enum SessionOutcome {
    /// With the URL of Stripe's page.
    Open(String),
    /// The order has been paid or has ended meanwhile.
    NothingToPay,
    /// Stripe refuses this order and accepts others, as for a price below its minimum.
    Refused(String),
}

pub struct SessionManager {
    pub(super) payments: Arc<PaymentSynchronizer>,
    shipping_countries: Vec<String>,
    health: Arc<CheckoutHealth>,
    /// By the digest of the session's parameters.
    click_cache: Cache<blake3::Hash, SessionOutcome>,
    return_counts: PerOrder<AtomicI64>,
    probe_cache: Cache<(), Result<(), String>>,
    /// When a session was last created or probed. `None` after a buyer's call has failed.
    verified_at: Mutex<Option<Instant>>,
}

impl SessionManager {
    pub fn new(
        payments: Arc<PaymentSynchronizer>,
        shipping_countries: Vec<String>,
        health: Arc<CheckoutHealth>,
    ) -> Self {
        Self {
            payments,
            shipping_countries,
            health,
            click_cache: Cache::builder()
                .time_to_live(CLICK_CACHE_TTL)
                .max_capacity(CLICK_CACHE_CAPACITY)
                .build(),
            return_counts: PerOrder::new(RETURN_WINDOW),
            probe_cache: Cache::builder().time_to_live(PROBE_CACHE_TTL).build(),
            verified_at: Mutex::default(),
        }
    }

    /// Creates and expires one session, with the real settings.
    pub async fn probe_sessions(&self) -> Result<()> {
        let PaymentSynchronizer { stripe, site, .. } = &*self.payments;
        let request = SessionRequest::create_probe(site)?;
        let params = request.to_params(site, &self.shipping_countries)?;
        let session = stripe
            .create_session(params, &format!("flashsale-probe-{}", request.order.id))
            .await?;
        expire_session(stripe, &session.id).await
    }

    async fn run_shared_probe(&self) -> Result<()> {
        let run_probe = async {
            let result = self.probe_sessions().await;
            let result =
                result.map_err(|error| format!("cannot create a Checkout Session: {error:#}"));
            self.health
                .set_error(Dependency::StripeSessions, result.clone().err());
            *self.verified_at.lock() = Some(Instant::now());
            result
        };
        self.probe_cache
            .get_with((), run_probe)
            .await
            .map_err(anyhow::Error::msg)
    }

    pub(super) async fn probe_if_older_than(&self, max_age: Duration) -> Result<()> {
        let is_due = self
            .verified_at
            .lock()
            .is_none_or(|time| time.elapsed() >= max_age);
        if is_due {
            self.run_shared_probe().await
        } else {
            Ok(())
        }
    }

    pub(super) async fn open_session(&self, mut request: SessionRequest) -> Result<SessionOutcome> {
        let mut outcome = self.open_shared_session(&request).await?;
        // Stripe's rules for addresses are stricter than ours, and the buyer can type another there.
        if matches!(outcome, SessionOutcome::Refused(_)) && request.email.take().is_some() {
            outcome = self.open_shared_session(&request).await?;
        }
        if let SessionOutcome::Refused(detail) = &outcome {
            self.run_shared_probe().await?;
            let order = request.order.id;
            error_sparsely!(%order, "an order cannot be paid: {detail}");
            self.payments.counter.increment("payment_refused");
            self.payments
                .worker
                .report_refusal(order, detail.clone())
                .await?;
        }
        Ok(outcome)
    }

    async fn open_shared_session(&self, request: &SessionRequest) -> Result<SessionOutcome> {
        let params = match request.to_params(&self.payments.site, &self.shipping_countries) {
            Ok(params) => params,
            Err(error) => return Ok(SessionOutcome::Refused(error.to_string())),
        };
        // Stripe refuses a key with other parameters, as after an edit to the sale.
        let digest = blake3::hash(&serde_json::to_vec(&params)?);
        let create_session = self.find_or_create_session(request.order.id, params, digest);
        let outcome = self.click_cache.try_get_with(digest, create_session).await;
        outcome.map_err(|error| anyhow!("{error:#}"))
    }

    async fn find_or_create_session(
        &self,
        order: OrderId,
        params: Params,
        digest: blake3::Hash,
    ) -> Result<SessionOutcome> {
        let PaymentSynchronizer {
            stripe,
            worker,
            counter,
            ..
        } = &*self.payments;
        for key_number in (0..SHARED_KEY_COUNT).chain([rand::random()]) {
            let key = format!("flashsale-session-{digest}-{key_number}");
            let result = stripe.create_session(params.clone(), &key).await;
            *self.verified_at.lock() = result.is_ok().then(Instant::now);
            let session = match result {
                Ok(session) => session,
                Err(StripeError::IdempotencyKeyUsed) => continue,
                Err(StripeError::Refused(detail)) => return Ok(SessionOutcome::Refused(detail)),
                Err(error) => return Err(error.into()),
            };
            if self.sync_session(&session).await? == SyncOutcome::Pending {
                bail!("an earlier payment of {order} is not decided yet");
            }
            // If the order ended while the session was being created, its webhook has missed the session.
            if worker.get_order(order).await?.order.state != OrderState::Reserved {
                expire_session(stripe, &session.id).await?;
                return Ok(SessionOutcome::NothingToPay);
            }
            if let (SessionStatus::Open, Some(url)) = (session.status, session.url) {
                counter.increment("sent_to_stripe");
                return Ok(SessionOutcome::Open(url));
            }
        }
        bail!("Stripe opened no session for {order}")
    }

    async fn sync_session(&self, session: &Session) -> Result<SyncOutcome> {
        match &session.payment_intent {
            Some(reference) if session.status == SessionStatus::Complete => {
                self.payments
                    .sync_payment(reference, SyncTrigger::Progress)
                    .await
            }
            _ => Ok(SyncOutcome::Foreign),
        }
    }

    /// For a buyer who is back from Stripe, perhaps before its webhook.
    pub(super) async fn sync_return(
        &self,
        order: OrderId,
        session_id: &str,
    ) -> Result<SyncOutcome> {
        // An id such as ".." would request another resource, whose error would pass for an outage.
        let is_valid_id = session_id.starts_with("cs_")
            && session_id.len() <= MAX_SESSION_ID_BYTES
            && session_id
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_valid_id {
            return Ok(SyncOutcome::Foreign);
        }
        if self
            .return_counts
            .get_or_default(order)
            .await
            .fetch_add(1, Relaxed)
            >= MAX_RETURNS_PER_WINDOW
        {
            return Ok(SyncOutcome::Pending);
        }
        let session = match self.payments.stripe.get_object::<Session>(session_id).await {
            Err(StripeError::NotFound | StripeError::Refused(_)) => {
                return Ok(SyncOutcome::Foreign);
            }
            session => session?,
        };
        let session_order = session
            .metadata
            .as_ref()
            .and_then(|metadata| self.payments.find_own_order(metadata));
        if session_order == Some(order) {
            self.sync_session(&session).await
        } else {
            Ok(SyncOutcome::Foreign)
        }
    }
}
