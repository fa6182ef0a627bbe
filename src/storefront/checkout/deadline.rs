//! Extends an order's deadline by the time that its buyer waits for Stripe. An outage stops all
//! deadlines through the heartbeat; this covers a slow call and the rate limiter's queue.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::per_order::PerOrder;
use crate::log::warn_sparsely;
use crate::sale::{OrderId, OrderState, PayWithin, Time};
use crate::storefront::clients::WorkerClient;
use crate::storefront::pages::{Pages, REFRESH_DELAY};

/// Stripe calls shorter than this do not extend `pay_by`.
const SLOW_CALL_THRESHOLD: Duration = Duration::from_secs(1);
/// Less than nginx waits for the storefront.
const CALL_TIMEOUT: Duration = Duration::from_secs(25);
/// Per order and storefront, so that nobody holds a unit indefinitely.
const MAX_TOTAL_EXTENSION: Duration = Duration::from_hours(2);
const EXTENSION_TOTAL_TTL: Duration = Duration::from_hours(7 * 24);

pub(super) struct DeadlineExtender {
    worker: WorkerClient,
    pages: Arc<Pages>,
    total_extension_ms: PerOrder<Mutex<i64>>,
}

impl DeadlineExtender {
    pub fn new(worker: WorkerClient, pages: Arc<Pages>) -> Self {
        Self {
            worker,
            pages,
            total_extension_ms: PerOrder::new(EXTENSION_TOTAL_TTL),
        }
    }

    async fn extend_deadline(&self, id: OrderId, duration: Duration) -> Result<()> {
        let total_ms = self.total_extension_ms.get_or_default(id).await;
        // Two concurrent waits would move the deadline once, and count it twice.
        let mut total_ms = total_ms.lock().await;
        let order = self.worker.get_order(id).await?.order;
        let Some(pay_by) = order.pay_by.filter(|_| order.state == OrderState::Reserved) else {
            return Ok(());
        };
        let sale = self
            .pages
            .edge
            .find_sale(&order.sale)
            .await
            .unwrap_or_default();
        let window = match sale.map(|sale| sale.pay_within_seconds) {
            Some(PayWithin::Seconds(seconds)) => Duration::from_secs(seconds.into()),
            _ => Duration::ZERO,
        };
        // Repeated clicks gain no more than a full window.
        let new_pay_by = pay_by
            .plus(duration)
            .min(Time::now().plus(window + duration))
            .min(pay_by.plus(MAX_TOTAL_EXTENSION).plus_ms(-*total_ms));
        if new_pay_by > pay_by {
            self.worker.extend_order(id, new_pay_by).await?;
            *total_ms += new_pay_by.0 - pay_by.0;
        }
        Ok(())
    }

    /// If `call` is slow, extends by as long as it may take. If it fails, extends until the page's retry.
    pub async fn run_with_extension<T>(
        &self,
        order: OrderId,
        call: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let extend_by = async |duration| {
            if let Err(error) = self.extend_deadline(order, duration).await {
                warn_sparsely!(%order, "cannot extend pay_by: {error:#}");
            }
        };
        let mut call = pin!(call);
        let result = match timeout(SLOW_CALL_THRESHOLD, &mut call).await {
            Ok(result) => result,
            Err(_) => {
                let remainder = timeout(CALL_TIMEOUT - SLOW_CALL_THRESHOLD, call);
                let (result, ()) = tokio::join!(remainder, extend_by(CALL_TIMEOUT));
                result.context("the calls to Stripe timed out").flatten()
            }
        };
        if result.is_err() {
            extend_by(REFRESH_DELAY + SLOW_CALL_THRESHOLD).await;
        }
        result
    }
}
