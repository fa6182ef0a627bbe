//! The send rate that all storefronts share. It decreases when the provider throttles.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::Mutex;
use tokio::time::sleep;

use super::errors::SendError;
use super::smtp::Priority;
use crate::link::{Args, Program};
use crate::storefront::clients::KvStore;

const KEY: &str = "mail-rate";
/// A code reserves a token this far ahead, and a notification hardly at all, so codes go first.
const MAX_CODE_DELAY: Duration = Duration::from_secs(30);
const MAX_NOTIFICATION_DELAY: Duration = Duration::from_millis(50);

pub(super) struct SendRateLimiter {
    kv_store: Arc<KvStore>,
    script: Program,
    /// Messages a second, or 0 for no limit.
    max_rate: f64,
    /// Makes waiting notifications poll one at a time, in the order of their leases.
    notification_queue: Mutex<()>,
}

impl SendRateLimiter {
    pub fn new(kv_store: Arc<KvStore>, max_rate: Option<f64>) -> Self {
        Self {
            kv_store,
            script: Program::new(include_str!("../../../lua/mail_rate.lua").into()),
            max_rate: max_rate.unwrap_or_default(),
            notification_queue: Mutex::default(),
        }
    }

    async fn run_script(
        &self,
        operation: &'static str,
        max_delay: Duration,
    ) -> Result<(bool, Duration)> {
        let args = Args::default()
            .text(operation)
            .text(self.max_rate.to_string())
            .number(max_delay.as_millis() as i64);
        self.kv_store.run_limiter(&self.script, KEY, args).await
    }

    async fn acquire_notification_token(&self) -> Result<Duration> {
        let _guard = self.notification_queue.lock().await;
        loop {
            match self.run_script("acquire", MAX_NOTIFICATION_DELAY).await? {
                (true, delay) => return Ok(delay),
                (false, delay) => {
                    sleep(
                        delay
                            .saturating_sub(MAX_NOTIFICATION_DELAY)
                            .min(MAX_CODE_DELAY),
                    )
                    .await
                }
            }
        }
    }

    pub async fn wait_for_token(&self, priority: Priority) -> Result<(), SendError> {
        let delay = match priority {
            Priority::Notification => self.acquire_notification_token().await?,
            Priority::SignInCode => match self.run_script("acquire", MAX_CODE_DELAY).await? {
                (true, delay) => delay,
                (false, _) => {
                    let detail =
                        format!("sign-in codes are queued for more than {MAX_CODE_DELAY:?}");
                    return Err(SendError::NotPrepared(detail));
                }
            },
        };
        if !delay.is_zero() {
            sleep(delay).await;
        }
        Ok(())
    }

    pub async fn decrease_rate(&self) -> Result<()> {
        self.run_script("decrease", Duration::ZERO).await.map(drop)
    }
}
