//! What all storefronts share in Redis. Losing it voids pending sign-ins and resets rate limits, and
//! costs no order and no payment.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::link::{Args, CALL_TIMEOUT, Link, Program, Reply, Topology, storefront_key};
use crate::sale::Time;

pub struct KvStore {
    link: Link,
    rate_limit_script: Program,
}

#[derive(Clone, Copy)]
pub struct Rate {
    pub interval: Duration,
    /// The tokens that may be acquired before they are due.
    pub burst: u32,
}

impl Rate {
    pub fn get_max_delay(self) -> Duration {
        self.interval * (self.burst - 1)
    }
}

fn to_millis(duration: Duration) -> i64 {
    duration.as_millis() as i64
}

impl KvStore {
    pub fn new(topology: Topology) -> Self {
        Self {
            link: Link::shared(Arc::new(topology)),
            rate_limit_script: Program::new(include_str!("../../../lua/rate_limit.lua").into()),
        }
    }

    async fn send_command(
        &self,
        command: &'static str,
        name: &str,
        add_args: impl FnOnce(Args) -> Args,
    ) -> Result<Reply> {
        let (lane, key) = storefront_key(name);
        let args = add_args(Args::default().text(key));
        Ok(self.link.send(lane, command, args).await?)
    }

    pub async fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let reply = self.send_command("GET", name, |args| args).await?;
        Ok(reply
            .as_bytes()
            .and_then(|json| serde_json::from_slice(json).ok()))
    }

    pub async fn set(&self, name: &str, value: &impl Serialize, ttl: Duration) -> Result<()> {
        let json = serde_json::to_vec(value)?;
        let add_args = |args: Args| args.text(json).text("PX").number(to_millis(ttl));
        self.send_command("SET", name, add_args).await.map(drop)
    }

    pub async fn set_if_absent(
        &self,
        name: &str,
        value: &impl Serialize,
        ttl: Duration,
    ) -> Result<()> {
        let json = serde_json::to_vec(value)?;
        let add_args = |args: Args| args.text(json).texts(["NX", "PX"]).number(to_millis(ttl));
        self.send_command("SET", name, add_args).await.map(drop)
    }

    /// Returns whether the key existed. Of concurrent callers, one gets true.
    pub async fn remove(&self, name: &str) -> Result<bool> {
        Ok(self.send_command("DEL", name, |args| args).await?.is_true())
    }

    /// Adds to a set whose members each expire after `ttl`.
    pub async fn add_member(&self, name: &str, member: &str, ttl: Duration) -> Result<()> {
        let now = Time::now();
        self.send_command("ZADD", name, |args| {
            args.number(now.plus(ttl).0).text(member)
        })
        .await?;
        self.send_command("PEXPIRE", name, |args| args.number(to_millis(ttl)))
            .await?;
        self.send_command("ZREMRANGEBYSCORE", name, |args| {
            args.number(0).number(now.0)
        })
        .await
        .map(drop)
    }

    pub async fn remove_member(&self, name: &str, member: &str) -> Result<()> {
        self.send_command("ZREM", name, |args| args.text(member))
            .await
            .map(drop)
    }

    /// The newest first.
    pub async fn list_members(&self, name: &str, limit: usize) -> Result<Vec<String>> {
        let add_args = |args: Args| args.number(0).number(limit - 1).text("REV");
        let members = self
            .send_command("ZRANGE", name, add_args)
            .await?
            .into_list()?;
        Ok(members.filter_map(|member| member.parse()).collect())
    }

    /// Runs a script that replies whether it granted a token, and the token's delay.
    pub async fn run_limiter(
        &self,
        script: &Program,
        name: &str,
        args: Args,
    ) -> Result<(bool, Duration)> {
        let (lane, key) = storefront_key(name);
        let deadline = Instant::now() + CALL_TIMEOUT;
        let reply = self
            .link
            .evaluate(deadline, lane, script, &[key], args)
            .await?;
        let mut fields = reply.into_list()?;
        Ok((fields.flag()?, Duration::from_millis(fields.integer()?)))
    }

    async fn update_limiter(
        &self,
        name: &str,
        interval_ms: i64,
        rate: Rate,
    ) -> Result<Option<Duration>> {
        let args = Args::default()
            .number(interval_ms)
            .number(to_millis(rate.get_max_delay()));
        let (is_acquired, delay) = self
            .run_limiter(&self.rate_limit_script, name, args)
            .await?;
        Ok(is_acquired.then_some(delay))
    }

    /// Returns the delay until the token is due, or `None` past `rate.burst`.
    pub async fn acquire_token(&self, name: &str, rate: Rate) -> Result<Option<Duration>> {
        self.update_limiter(name, to_millis(rate.interval), rate)
            .await
    }

    pub async fn release_token(&self, name: &str, rate: Rate) -> Result<()> {
        self.update_limiter(name, -to_millis(rate.interval), rate)
            .await
            .map(drop)
    }
}
