//! An in-memory value per order, with a TTL.

use std::sync::Arc;
use std::time::Duration;

use moka::future::Cache;

use crate::sale::OrderId;

const CAPACITY: u64 = 100_000;

pub(super) struct PerOrder<T>(Cache<OrderId, Arc<T>>);

impl<T: Default + Send + Sync + 'static> PerOrder<T> {
    pub fn new(ttl: Duration) -> Self {
        Self(
            Cache::builder()
                .max_capacity(CAPACITY)
                .time_to_live(ttl)
                .build(),
        )
    }

    pub async fn get_or_default(&self, order: OrderId) -> Arc<T> {
        self.0.entry(order).or_default().await.into_value()
    }
}
