//! The checkout page, and payment by Stripe Checkout: authorize, confirm, then capture.
//!
//! The ledger decides what each payment needs. Webhooks, the returning buyer, leases and
//! reconciliation each start the same synchronization, so any one of them repairs a crash.

mod access;
mod account_check;
mod deadline;
mod events;
mod monitor;
mod page;
mod payments;
mod per_order;
mod reconcile;
mod reports;
mod session_expiry;
mod session_params;
mod sessions;

pub use account_check::check_stripe_account;
pub(super) use payments::PaymentSynchronizer;

use std::sync::Arc;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt};

use super::clients::WorkerClient;
use super::clients::stripe::{
    Dispute, EXPAND_LISTED_CHARGES, Intent, Listable, Params, Refund, build_params,
    list_price_limits,
};
use super::health::CheckoutHealth;
use super::pages::Pages;
use super::payment_link::PaymentLinks;
use super::sessions::BuyerSessions;
use super::signed_token::TokenSigner;
use crate::api::CheckoutHeartbeat;
use deadline::DeadlineExtender;
use monitor::PaymentMonitor;
use session_expiry::SessionExpirer;
use sessions::SessionManager;

pub(super) struct CheckoutService {
    pub pages: Arc<Pages>,
    pub buyer_sessions: Arc<BuyerSessions>,
    pub signer: TokenSigner,
    pub payment_links: PaymentLinks,
    pub worker: WorkerClient,
    /// Without it, only free orders can be confirmed.
    pub stripe: Option<Arc<StripeCheckout>>,
    pub has_sign_in: bool,
}

pub(super) struct StripeCheckout {
    payments: Arc<PaymentSynchronizer>,
    sessions: Arc<SessionManager>,
    expirer: SessionExpirer,
    deadlines: DeadlineExtender,
    health: Arc<CheckoutHealth>,
}

impl StripeCheckout {
    pub fn new(
        payments: PaymentSynchronizer,
        shipping_countries: Vec<String>,
        pages: Arc<Pages>,
        health: Arc<CheckoutHealth>,
    ) -> Self {
        let payments = Arc::new(payments);
        Self {
            sessions: Arc::new(SessionManager::new(
                payments.clone(),
                shipping_countries,
                health.clone(),
            )),
            expirer: SessionExpirer::new(payments.clone()),
            deadlines: DeadlineExtender::new(payments.worker.clone(), pages),
            payments,
            health,
        }
    }

    pub fn describe_provider(heartbeat: &mut CheckoutHeartbeat) {
        heartbeat.provider = Some(reports::PROVIDER.into());
        heartbeat.price_limits = list_price_limits();
    }

    pub async fn run_loops(self: Arc<Self>) {
        let monitor = PaymentMonitor {
            sessions: self.sessions.clone(),
            health: self.health.clone(),
        };
        monitor.run_loops().await;
    }

    pub async fn check_sessions(&self) -> Result<()> {
        self.sessions.probe_sessions().await
    }

    async fn fetch_first_page<T: Listable>(&self, filter: Params) -> Result<()> {
        let pages = self.payments.stripe.list_pages::<T>(filter);
        Ok(pages.take(1).map_ok(drop).try_collect().await?)
    }

    pub async fn check_read_permissions(&self) -> Result<()> {
        self.fetch_first_page::<Intent>(build_params([EXPAND_LISTED_CHARGES]))
            .await?;
        self.fetch_first_page::<Refund>(Params::new()).await?;
        self.fetch_first_page::<Dispute>(Params::new()).await
    }
}
