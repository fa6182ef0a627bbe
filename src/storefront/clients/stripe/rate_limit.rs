//! Keeps calls within Stripe's rate limits, first in, first out. With Redis, all storefronts share them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::storefront::clients::{KvStore, Rate};

/// Stripe allows 25 a second. A call waits for at most 15 seconds.
const ENDPOINT_RATE: Rate = Rate {
    interval: Duration::from_millis(50),
    burst: 300,
};
/// Stripe allows 100 a second.
const LIVE_ACCOUNT_RATE: Rate = Rate {
    interval: Duration::from_millis(12),
    burst: 250,
};
/// A sandbox allows 25 a second. The rest is for priority calls.
const SANDBOX_ACCOUNT_RATE: Rate = Rate {
    interval: Duration::from_millis(50),
    burst: 300,
};

pub(super) struct RateLimiter {
    kv_store: Option<Arc<KvStore>>,
    is_sandbox: bool,
    /// When the next token of each limit is due, for use without Redis.
    local_due_times: Mutex<HashMap<&'static str, Instant>>,
}

impl RateLimiter {
    pub fn new(kv_store: Option<Arc<KvStore>>, is_sandbox: bool) -> Self {
        Self {
            kv_store,
            is_sandbox,
            local_due_times: Mutex::default(),
        }
    }

    fn acquire_local_token(&self, name: &'static str, rate: Rate) -> Option<Duration> {
        let now = Instant::now();
        let mut due_times = self.local_due_times.lock();
        let due_time = due_times.entry(name).or_insert(now);
        let delay = due_time.saturating_duration_since(now);
        (delay <= rate.get_max_delay()).then(|| {
            *due_time = now + delay + rate.interval;
            delay
        })
    }

    /// Returns false if the queue is full.
    async fn wait_for_token(&self, name: &'static str, rate: Rate, is_priority: bool) -> bool {
        let shared_delay = match &self.kv_store {
            Some(store) => store
                .acquire_token(&format!("stripe:{name}"), rate)
                .await
                .ok(),
            None => None,
        };
        let Some(delay) = shared_delay.unwrap_or_else(|| self.acquire_local_token(name, rate))
        else {
            return is_priority;
        };
        if !is_priority {
            tokio::time::sleep(delay).await;
        }
        true
    }

    /// Returns false if too many calls are waiting.
    pub async fn wait_for_capacity(&self, endpoint: &'static str, is_priority: bool) -> bool {
        // A sandbox's account limit is no higher than that of an endpoint.
        if self.is_sandbox {
            return self
                .wait_for_token("account", SANDBOX_ACCOUNT_RATE, is_priority)
                .await;
        }
        self.wait_for_token(endpoint, ENDPOINT_RATE, is_priority)
            .await
            && self
                .wait_for_token("account", LIVE_ACCOUNT_RATE, is_priority)
                .await
    }
}
