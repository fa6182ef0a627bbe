//! Sign-in, checkout and mail for a shop that has none.
//!
//! It uses only what any shop has: the shop secret, the orders API, webhooks and the buyer API.
//! Payments, incidents and the mail queue are rows in the ledger, so any number of storefronts can
//! run, and any may be killed.
//!
//! - `sign_in`, `checkout`, `mail`: the three services
//! - `health`, `heartbeat`: track their health, and report it to the worker
//! - `pages`: rendering and localization; `clients`: the edge, the worker, Redis and Stripe

mod checkout;
mod clients;
mod diagnostics;
mod health;
mod heartbeat;
mod identity;
mod mail;
mod metrics;
mod pages;
mod payment_link;
mod server;
mod sessions;
mod settings;
mod sign_in;
mod signed_token;
mod webhooks;

pub use checkout::check_stripe_account;
pub use diagnostics::Check;
pub use server::run;
pub use settings::{Options, StripeOptions};

use std::sync::Arc;

pub struct Storefront {
    pages: Arc<pages::Pages>,
    sessions: Arc<sessions::BuyerSessions>,
    worker: clients::WorkerClient,
    kv_store: Option<Arc<clients::KvStore>>,
    sign_in: sign_in::SignInService,
    checkout: checkout::CheckoutService,
    mail: Option<Arc<mail::MailService>>,
    heartbeat: Arc<heartbeat::Heartbeat>,
    webhooks: webhooks::WebhookHandler,
    counter: metrics::ActionCounter,
}
