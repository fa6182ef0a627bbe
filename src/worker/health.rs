//! How the worker is doing, for probes, scrapes and the dashboard.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{try_join_all, try_join4};
use serde::Serialize;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

use super::stores::Stores;
use crate::api::CheckoutStatus;
use crate::gate::timing::DAEMON_SILENCE;
use crate::gate::{Announcement, GateError, ServerReport, Survey};
use crate::ledger::{LedgerError, Troubles, WebhookBacklog};
use crate::sale::{Lane, Refusal};

const SCRAPE_TIMEOUT: Duration = Duration::from_secs(1);
const STATUS_TIMEOUT: Duration = Duration::from_secs(2);
/// Of the sales that are still in Redis, the newest have metrics of their own.
const MOST_SALES_SCRAPED: usize = 50;
const SALE_IS_HALTED: &str =
    "A sale is halted, since Postgres has lost commits. Run `flashsale sale recover`.";
const SALE_IS_UNVERIFIED: &str = "A sale is closed until the storefront has reconciled Stripe's payments \
    with the ledger, since Postgres restarted or was restored while Redis was empty.";
const REDIS_IS_AWAY: &str =
    "Redis is unreachable; buyers cannot claim. Payment deadlines stand still.";
const REDIS_IS_FULL: &str = "Redis is full; buyers cannot claim. Raise maxmemory.";
pub(super) const POSTGRES_IS_AWAY: &str = "Postgres is unreachable; claims wait, and no payment can be confirmed. Payment deadlines stand still.";

#[derive(Serialize, ToSchema)]
pub struct Backlog {
    /// Admitted by the gate and not settled yet, over all sales.
    claims: i64,
    oldest_claim_seconds: f64,
    /// Over all endpoints.
    webhooks: WebhookBacklog,
}

impl Backlog {
    fn of(lanes: &[Survey], webhooks: WebhookBacklog) -> Self {
        let oldest = lanes.iter().map(|lane| lane.backlog_age).max();
        Self {
            claims: lanes.iter().map(|lane| lane.backlog).sum(),
            oldest_claim_seconds: oldest.unwrap_or_default().as_secs_f64(),
            webhooks,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Status {
    /// What is wrong, in words for an operator.
    troubles: Vec<String>,
    /// The edges, workers and storefronts that were heard within the last minute.
    daemons: Vec<Announcement>,
    /// Null while a store is unreachable.
    backlog: Option<Backlog>,
}

/// Whether a checkout's outage stops any sale's deadlines.
pub(super) fn is_outage(checkout: &CheckoutStatus) -> bool {
    !checkout.ok && checkout.sale_count > 0
}

fn describe_checkout_faults(checkout: &CheckoutStatus) -> Vec<String> {
    let outage = checkout
        .detail
        .as_ref()
        .filter(|_| is_outage(checkout))
        .map(|detail| {
            format!(
                "The checkout {} (the storefront, or your shop) cannot take payments: {}. \
             Payment deadlines stand still, for up to a day.",
                checkout.checkout_url,
                detail.trim_end_matches('.')
            )
        });
    let mail_outage = checkout.mail_error.as_ref().map(|error| {
        format!(
            "Mail cannot be sent: {}. The deadlines of winners who have not been told wait, for up to a day.",
            error.trim_end_matches('.')
        )
    });
    outage.into_iter().chain(mail_outage).collect()
}

pub struct Health {
    pub(super) stores: Arc<Stores>,
    pub(super) endpoint_digest: Option<String>,
    pub(super) stop: CancellationToken,
}

impl Health {
    /// Why the worker is not ready.
    pub fn shortcoming(&self) -> Option<String> {
        if self.stop.is_cancelled() {
            return Some("The worker is stopping.".into());
        }
        self.stores.custody.shortcoming()
    }

    /// Why the worker keeps away from Redis, if it does.
    pub fn objection(&self) -> Option<&'static str> {
        self.stores.custody.objection()
    }

    pub async fn status(&self) -> Status {
        let Stores { gate, ledger, .. } = &*self.stores;
        let (lanes, servers, fleet, in_ledger, checkouts, webhooks) = tokio::join!(
            self.survey_lanes(),
            gate.reports(),
            gate.fleet(),
            timeout(STATUS_TIMEOUT, ledger.troubles()),
            timeout(STATUS_TIMEOUT, ledger.list_checkouts()),
            timeout(STATUS_TIMEOUT, self.webhook_backlog())
        );
        let in_ledger = in_ledger.ok().and_then(Result::ok);
        let mut troubles = Vec::new();
        troubles.extend(lanes.is_err().then(|| REDIS_IS_AWAY.into()));
        troubles.extend(in_ledger.is_none().then(|| POSTGRES_IS_AWAY.into()));
        if troubles.is_empty() {
            troubles.extend(self.shortcoming());
        }
        let is_full = servers.is_ok_and(|servers| servers.iter().any(ServerReport::is_full));
        troubles.extend(is_full.then(|| REDIS_IS_FULL.into()));
        let mut daemons = Vec::new();
        let mut has_unready = false;
        for (mut daemon, silence) in fleet.unwrap_or_default() {
            if silence > DAEMON_SILENCE {
                daemon.trouble = Some(format!("Silent for {} seconds.", silence.as_secs()));
            } else {
                has_unready |= daemon.trouble.is_some();
            }
            daemons.push(daemon);
        }
        daemons.sort_by_key(Announcement::name);
        let has_edge = daemons
            .iter()
            .any(|daemon| daemon.role == "edge" && daemon.trouble.is_none());
        troubles.extend(
            (lanes.is_ok() && !has_edge)
                .then(|| "No edge is ready; buyers cannot reach any sale.".into()),
        );
        let checkouts = checkouts.ok().and_then(Result::ok).unwrap_or_default();
        troubles.extend(checkouts.iter().flat_map(describe_checkout_faults));
        if has_unready && troubles.is_empty() {
            troubles.push("Sales are served, but a daemon is not ready.".into());
        }
        if let Some(Troubles {
            halted_sales,
            unverified_sales,
            open_incidents,
            overdue_payments,
            delayed_draws,
            ..
        }) = in_ledger
        {
            troubles.extend((unverified_sales > 0).then(|| SALE_IS_UNVERIFIED.into()));
            troubles.extend((open_incidents > 0).then(|| {
                format!("Open incidents: {open_incidents}. Run `flashsale incident list`.")
            }));
            troubles.extend((overdue_payments > 0).then(|| {
                format!(
                    "Captures, voids or refunds outstanding for over five minutes: {overdue_payments}. \
                     Check that a storefront is running and reaches Stripe."
                )
            }));
            troubles.extend((halted_sales > 0).then(|| SALE_IS_HALTED.into()));
            troubles
                .extend((delayed_draws > 0).then(|| "A draw is waiting for its beacon.".into()));
        }
        let webhooks = webhooks.ok().and_then(Result::ok);
        let backlog = lanes
            .ok()
            .zip(webhooks)
            .map(|(lanes, webhooks)| Backlog::of(&lanes, webhooks));
        if let Some(Backlog { webhooks, .. }) = &backlog {
            let given_up = || {
                format!(
                    "Webhooks given up: {}. Mend the endpoint, then replay.",
                    webhooks.failed
                )
            };
            troubles.extend((webhooks.failing > 0).then(|| {
                format!("Webhook deliveries that keep failing: {}. `flashsale webhook list` shows the endpoint.", webhooks.failing)
            }));
            troubles.extend((webhooks.failed > 0).then(given_up));
            let stopped = "A webhook endpoint answered 410, and is sent nothing until a replay.";
            troubles.extend(webhooks.stopped.then(|| stopped.into()));
        }
        Status {
            troubles,
            daemons,
            backlog,
        }
    }

    pub async fn backlog(&self) -> Result<Backlog, Refusal> {
        let lanes = self.survey_lanes().await?;
        Ok(Backlog::of(&lanes, self.webhook_backlog().await?))
    }

    async fn survey_lanes(&self) -> Result<Vec<Survey>, GateError> {
        try_join_all(Lane::all().map(|lane| self.stores.gate.survey(lane))).await
    }

    async fn webhook_backlog(&self) -> Result<WebhookBacklog, LedgerError> {
        let own_endpoint = self.endpoint_digest.as_deref();
        let endpoints = self.stores.ledger.webhooks(own_endpoint).await?;
        Ok(WebhookBacklog::of_all(&endpoints))
    }

    /// Updates the gauges that are only worth reading for a scrape. They keep their last values
    /// while Postgres is away, when the others matter most.
    pub async fn refresh_gauges(&self) {
        let Stores {
            ledger, metrics, ..
        } = &*self.stores;
        metrics.ready.set(self.shortcoming().is_none().into());
        let reads = try_join4(
            ledger.summaries("", i32::MAX, MOST_SALES_SCRAPED),
            self.webhook_backlog(),
            ledger.troubles(),
            ledger.list_checkouts(),
        );
        if let Ok(Ok((sales, webhooks, troubles, checkouts))) = timeout(SCRAPE_TIMEOUT, reads).await
        {
            metrics.observe_sales(&sales);
            metrics.observe_checkouts(&checkouts);
            metrics.incidents_open.set(troubles.open_incidents);
            metrics.payments_overdue.set(troubles.overdue_payments);
            metrics.sales_unverified.set(troubles.unverified_sales);
            metrics.webhooks_pending.set(webhooks.pending);
            metrics.webhooks_failed.set(webhooks.failed);
            metrics.webhook_lag.set(webhooks.lag_seconds);
            metrics.webhooks_stopped.set(webhooks.stopped.into());
            metrics.draws_delayed.set(troubles.delayed_draws);
            metrics.sales_halted.set(troubles.halted_sales);
            metrics
                .set_aside_recently
                .set(troubles.set_aside_in_last_hour);
        }
    }
}
