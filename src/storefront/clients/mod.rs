//! Clients for the servers that the storefront calls.

mod edge;
mod kv_store;
pub(super) mod stripe;
mod worker;

pub(super) use edge::{EdgeClient, PublicSale};
pub(super) use kv_store::{KvStore, Rate};
pub(super) use worker::{WorkerClient, WorkerError};

use std::time::Duration;

/// For each call to the edge, the worker, Stripe or the OpenID provider.
const CALL_TIMEOUT: Duration = Duration::from_secs(8);

pub(super) fn configure_http_client() -> reqwest::ClientBuilder {
    reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(CALL_TIMEOUT)
        .user_agent(concat!("flashsale/", env!("CARGO_PKG_VERSION")))
}
