//! Probes the public URLs, and tells the worker each second whether a winner can pay and be mailed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::checkout::StripeCheckout;
use super::clients::WorkerClient;
use super::health::{CheckoutHealth, CheckoutState, Dependency};
use super::mail::MailService;
use super::pages::Pages;
use crate::api::{CheckoutHeartbeat, DaemonInfo};
use crate::log::warn_sparsely;
use crate::sale::to_single_line;

pub(super) const PROBE_PATH: &str = "/checkout/health";
/// Tells the storefront from a proxy's error page or a parked domain.
pub(super) const PROBE_BODY: &str = "flashsale storefront\n";

const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
/// The worker stops deadlines after this long without a healthy heartbeat.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(3);
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);
/// One failed probe may be a connection that a proxy has just closed.
const PROBE_RETRY_DELAY: Duration = Duration::from_millis(200);
/// A long first reconciliation does not keep sign-in out of a load balancer.
const MAX_STARTUP_DURATION: Duration = Duration::from_secs(5);
const MAX_DETAIL_CHARS: usize = 500;

pub(super) struct Heartbeat {
    pub http: reqwest::Client,
    pub pages: Arc<Pages>,
    pub worker: WorkerClient,
    pub health: Arc<CheckoutHealth>,
    pub mail: Option<Arc<MailService>>,
    pub has_payments: bool,
    /// Cancelled once the worker has been told the first result, or cannot be.
    pub started: CancellationToken,
}

impl Heartbeat {
    async fn fetch_text(&self, url: &Url) -> Result<String> {
        let send_request = async || {
            let reply = self
                .http
                .get(url.clone())
                .timeout(PROBE_TIMEOUT)
                .send()
                .await;
            let reply = reply.map_err(reqwest::Error::without_url)?;
            ensure!(reply.status().is_success(), "status {}", reply.status());
            Ok(reply.text().await?)
        };
        if let Ok(text) = send_request().await {
            return Ok(text);
        }
        sleep(PROBE_RETRY_DELAY).await;
        send_request().await
    }

    pub async fn probe_public_url(&self) -> Result<(), String> {
        let url = self.pages.build_url(PROBE_PATH, &[]);
        match self.fetch_text(&url).await {
            Ok(body) if body == PROBE_BODY => Ok(()),
            Ok(_) => Err(format!("the public URL {url} does not reach a storefront")),
            Err(error) => Err(format!("the public URL {url} is unreachable: {error:#}")),
        }
    }

    async fn probe_edge(&self) -> Result<(), String> {
        let url = self.pages.edge.build_url("/v1/time");
        let result = self.fetch_text(&url).await;
        result
            .map(drop)
            .map_err(|error| format!("the edge at {url} is unreachable: {error:#}"))
    }

    async fn run_probes(&self) {
        let (public_url, edge) = tokio::join!(self.probe_public_url(), self.probe_edge());
        self.health
            .set_error(Dependency::PublicUrl, public_url.err());
        self.health.set_error(Dependency::Edge, edge.err());
    }

    fn build_heartbeat(&self, state: &CheckoutState, daemon: &DaemonInfo) -> CheckoutHeartbeat {
        let detail = match state {
            CheckoutState::Healthy => None,
            CheckoutState::Reconciling => Some("it is comparing Stripe's payments with the ledger"),
            CheckoutState::Failing(error) => Some(error.as_str()),
        };
        let mut heartbeat = CheckoutHeartbeat {
            checkout_url: self.pages.build_url("/checkout", &[]).into(),
            ok: detail.is_none(),
            detail: detail.map(|text| to_single_line(text, MAX_DETAIL_CHARS)),
            timeout_seconds: Some(HEARTBEAT_TIMEOUT.as_secs() as u16),
            reconciliation: self.health.get_reconciliation(),
            mail: self.mail.as_ref().map(|mail| mail.get_status()),
            daemon: Some(daemon.clone()),
            ..CheckoutHeartbeat::default()
        };
        if self.has_payments {
            StripeCheckout::describe_provider(&mut heartbeat);
        }
        heartbeat
    }

    async fn run_send_loop(&self, daemon: DaemonInfo) {
        let started_at = Instant::now();
        let mut accepted_at = started_at;
        loop {
            // Also true after this process was suspended.
            if accepted_at.elapsed() > HEARTBEAT_TIMEOUT {
                self.health.record_lapse();
            }
            let state = self.health.get_state();
            if let CheckoutState::Failing(error) = &state {
                warn_sparsely!("winners cannot pay, so their deadlines are stopped: {error}");
            }
            let result = self
                .worker
                .send_heartbeat(&self.build_heartbeat(&state, &daemon))
                .await;
            match &result {
                Ok(_) => accepted_at = Instant::now(),
                Err(error) => {
                    warn_sparsely!(%error, "cannot send the checkout's heartbeat");
                    self.health.record_lapse();
                }
            }
            if result.is_err()
                || state != CheckoutState::Reconciling
                || started_at.elapsed() > MAX_STARTUP_DURATION
            {
                self.started.cancel();
            }
            self.health.set_ledger_state(result.ok());
            let _ = timeout(HEARTBEAT_INTERVAL, self.health.changed.notified()).await;
        }
    }

    pub async fn run_loops(self: Arc<Self>, daemon: DaemonInfo) {
        if !self.worker.has_token() {
            return self.started.cancel();
        }
        self.run_probes().await;
        let run_probe_loop = async {
            loop {
                sleep(HEARTBEAT_INTERVAL).await;
                self.run_probes().await;
            }
        };
        tokio::join!(self.run_send_loop(daemon), run_probe_loop);
    }
}
