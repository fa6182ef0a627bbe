//! Starts real servers, and talks to them as their users do.

/// Waits for a condition, for 40 seconds or for the stated time.
macro_rules! wait_until {
    ($condition:expr) => {
        wait_until!($condition, 40_000)
    };
    ($condition:expr, $ms:expr) => {{
        let started_at = std::time::Instant::now();
        while !$condition {
            assert!(
                started_at.elapsed() < std::time::Duration::from_millis($ms),
                "not within {} ms: {}",
                $ms,
                stringify!($condition)
            );
            tokio::time::sleep($crate::support::get_poll_interval(started_at.elapsed())).await;
        }
    }};
}

mod beacon;
mod browser;
mod buyer;
mod certificates;

mod clock;
mod cluster_template;
mod daemon;
mod engine;
mod http;
mod prometheus;
mod proxy;
mod stack;

pub use std::time::{Duration, Instant};

pub use beacon::*;
pub use browser::*;
pub use buyer::*;
pub use certificates::*;
pub use engine::*;

pub use clock::*;
pub use daemon::*;
pub use flashsale::sale::Time;
pub use http::*;
pub use nix::sys::signal::Signal;
pub use prometheus::*;
pub use proxy::*;
pub use serde_json::{Value, json};
pub use stack::*;

/// It grows with the wait, since a poll that starts `psql` takes CPU from the servers under test.
pub fn get_poll_interval(elapsed: Duration) -> Duration {
    (elapsed / 8).clamp(Duration::from_millis(20), Duration::from_millis(400))
}

pub async fn sleep_ms(ms: u64) {
    tokio::time::sleep(Duration::from_millis(ms)).await;
}

pub fn in_ms(ms: i64) -> Time {
    Time::now().plus_ms(ms)
}

pub async fn sleep_until(time: Time) {
    sleep_ms((time.0 - Time::now().0).max(0) as u64).await;
}

pub fn time(value: &Value) -> Time {
    text(value).parse().unwrap()
}

pub fn text(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not text"))
        .to_owned()
}

pub fn list(value: &Value) -> Vec<Value> {
    value
        .as_array()
        .unwrap_or_else(|| panic!("{value} is not a list"))
        .clone()
}

/// The standard output of a command that must succeed.
pub fn run(command: &mut std::process::Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Runs the futures, 64 at a time, and gives their results in order.
pub async fn all<T>(futures: impl IntoIterator<Item = impl Future<Output = T>>) -> Vec<T> {
    use futures_util::StreamExt;
    futures_util::stream::iter(futures)
        .buffered(64)
        .collect()
        .await
}

/// One field of each row.
pub fn column(rows: &Value, field: &str) -> Value {
    list(rows).iter().map(|row| row[field].clone()).collect()
}

/// Some fields of an object.
pub fn pick<const N: usize>(object: &Value, fields: [&str; N]) -> Value {
    fields.iter().map(|field| object[field].clone()).collect()
}
