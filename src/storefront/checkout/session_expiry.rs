//! Expires the open Checkout Sessions of an order that has ended, so that nobody pays for it.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt};
use tokio::sync::Mutex;

use super::payments::PaymentSynchronizer;
use crate::sale::{OrderId, Time};
use crate::storefront::clients::stripe::{Session, StripeClient, StripeError, build_params};

/// Of 100 open sessions each.
const MAX_PAGE_COUNT: usize = 200;
/// By which the worker's clock may be behind ours.
const CLOCK_SKEW_MS: i64 = 500;

struct OpenSessions {
    listed_at: Time,
    ids_by_order: HashMap<OrderId, Vec<String>>,
}

pub(super) struct SessionExpirer {
    payments: Arc<PaymentSynchronizer>,
    /// A thousand orders expire together, and one listing serves them all.
    cached_listing: Mutex<Option<Arc<OpenSessions>>>,
}

/// A session that was completed first has a payment, which its own webhook reports.
pub(super) async fn expire_session(stripe: &StripeClient, id: &str) -> Result<()> {
    match stripe.expire_session(id).await {
        Ok(_) | Err(StripeError::Refused(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

impl SessionExpirer {
    pub fn new(payments: Arc<PaymentSynchronizer>) -> Self {
        Self {
            payments,
            cached_listing: Mutex::default(),
        }
    }

    async fn list_open_sessions(&self) -> Result<OpenSessions> {
        let listed_at = Time::now();
        let mut ids_by_order = HashMap::<_, Vec<_>>::new();
        let pages = self
            .payments
            .stripe
            .list_pages::<Session>(build_params([("status", "open")]));
        let mut pages = pin!(pages.take(MAX_PAGE_COUNT));
        while let Some(sessions) = pages.try_next().await? {
            for Session { id, metadata, .. } in sessions {
                if let Some(order) =
                    metadata.and_then(|metadata| self.payments.find_own_order(&metadata))
                {
                    ids_by_order.entry(order).or_default().push(id);
                }
            }
        }
        Ok(OpenSessions {
            listed_at,
            ids_by_order,
        })
    }

    async fn get_listing_after(&self, time: Time) -> Result<Arc<OpenSessions>> {
        let earliest_time = time.plus_ms(CLOCK_SKEW_MS);
        let mut cached = self.cached_listing.lock().await;
        if let Some(listing) = cached
            .as_ref()
            .filter(|listing| listing.listed_at >= earliest_time)
        {
            return Ok(listing.clone());
        }
        let delay_ms = (earliest_time.0 - Time::now().0).clamp(0, CLOCK_SKEW_MS);
        tokio::time::sleep(Duration::from_millis(delay_ms as u64)).await;
        Ok(cached
            .insert(Arc::new(self.list_open_sessions().await?))
            .clone())
    }

    pub async fn expire_sessions(&self, order: OrderId, ended_at: Time) -> Result<()> {
        let listing = self.get_listing_after(ended_at).await?;
        for id in listing.ids_by_order.get(&order).into_iter().flatten() {
            expire_session(&self.payments.stripe, id).await?;
            self.payments.counter.increment("session_closed");
        }
        Ok(())
    }
}
