//! Mail to buyers: sign-in codes at once, and notifications from the ledger's queue.

mod connection;
mod contacts;
mod dispatcher;
mod errors;
mod health;
mod messages;
mod rate_limit;
mod smtp;
mod templates;

pub(super) use connection::SmtpConnector;
pub(super) use errors::SendError;
pub(super) use smtp::SmtpPool;
pub(super) use templates::Templates;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use lettre::Address;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::clients::{KvStore, WorkerClient};
use super::metrics::ActionCounter;
use super::pages::{Localizer, Pages, ReturnContext};
use super::payment_link::PaymentLinks;
use crate::api::{MailStatus, Notification};
use crate::sale::{NotificationKind, OrderState};
use contacts::ContactStore;
use dispatcher::Dispatcher;
use health::MailHealth;
use messages::{NotificationContext, compose_code, compose_notification};
use rate_limit::SendRateLimiter;
use smtp::Priority;
use templates::EmailContent;

/// A recovery can queue an order's mail again while the ledger keeps its events.
const ORDER_MARKER_TTL: Duration = Duration::from_hours(35 * 24);
const CLAIM_MARKER_TTL: Duration = Duration::from_hours(2 * 24);
const MAX_THROTTLED_ATTEMPTS: u32 = 5;
const CODE_CONNECTION_TIMEOUT: Duration = Duration::from_secs(30);
const PROBE_INTERVAL: Duration = Duration::from_secs(1);
/// Of the probe intervals, only each nth has a probe while the server is available.
const HEALTHY_PROBE_PERIOD: u64 = 60;

pub(super) struct MailSettings {
    pub smtp: SmtpPool,
    pub templates: Templates,
    pub kv_store: Arc<KvStore>,
    pub max_rate: Option<f64>,
    pub includes_claims: bool,
    /// Whether this storefront takes the payments.
    pub has_payments: bool,
}

pub(super) struct MailService {
    pub smtp: SmtpPool,
    pub kv_store: Arc<KvStore>,
    pub contacts: ContactStore,
    templates: Templates,
    rate_limiter: SendRateLimiter,
    health: MailHealth,
    includes_claims: bool,
    has_payments: bool,
    pages: Arc<Pages>,
    payment_links: PaymentLinks,
    counter: ActionCounter,
}

pub(super) struct CodeMessage {
    pub recipient: Address,
    pub code: String,
    pub link: Url,
    pub context: ReturnContext,
}

impl MailService {
    pub fn new(
        settings: MailSettings,
        pages: Arc<Pages>,
        payment_links: PaymentLinks,
        counter: ActionCounter,
    ) -> Self {
        let MailSettings { kv_store, .. } = settings;
        Self {
            smtp: settings.smtp,
            contacts: ContactStore::new(kv_store.clone()),
            templates: settings.templates,
            rate_limiter: SendRateLimiter::new(kv_store.clone(), settings.max_rate),
            health: MailHealth::default(),
            includes_claims: settings.includes_claims,
            has_payments: settings.has_payments,
            kv_store,
            pages,
            payment_links,
            counter,
        }
    }

    pub fn get_status(&self) -> MailStatus {
        MailStatus {
            includes_claims: self.includes_claims,
            error: self.health.get_error().map(|error| error.to_string()),
        }
    }

    /// `identity` determines the Message-ID.
    async fn send_email(
        &self,
        priority: Priority,
        recipient: &Address,
        identity: &str,
        localizer: &Localizer<'_>,
        content: &EmailContent,
    ) -> Result<(), SendError> {
        let message = self
            .templates
            .render_email(content, &localizer.get_branding())
            .and_then(|email| self.smtp.build_message(recipient, identity, email))
            .map_err(|error| SendError::InvalidMessage(error.to_string()))
            .inspect_err(|error| self.health.record_send(&Err(error.clone())))?;
        let permit = self.smtp.acquire_permit(priority);
        let _permit = match priority {
            Priority::Notification => permit.await,
            Priority::SignInCode => timeout(CODE_CONNECTION_TIMEOUT, permit)
                .await
                .context("all connections to the mail server are busy")?,
        };
        let mut attempt = 1;
        let result = loop {
            self.rate_limiter.wait_for_token(priority).await?;
            let result = self.smtp.send_message(recipient, &message).await;
            self.health.record_send(&result);
            if !matches!(result, Err(SendError::Throttled(_))) || attempt == MAX_THROTTLED_ATTEMPTS
            {
                break result;
            }
            self.counter.increment("mail_throttled");
            self.rate_limiter.decrease_rate().await?;
            sleep(Duration::from_millis(200) * attempt).await;
            attempt += 1;
        };
        self.counter.increment(match result {
            Ok(()) => "mail_sent",
            Err(SendError::RecipientRejected) => "mail_undeliverable",
            Err(_) => "mail_failed",
        });
        result
    }

    pub async fn send_code(&self, message: CodeMessage) -> Result<(), SendError> {
        let localizer = self.pages.load_localizer(&message.context).await;
        let identity = message.link.to_string();
        let content = compose_code(&localizer, message.code, message.link);
        self.send_email(
            Priority::SignInCode,
            &message.recipient,
            &identity,
            &localizer,
            &content,
        )
        .await
    }

    fn select_button(&self, notification: &Notification, lang: &str) -> (&'static str, Url) {
        match &notification.order {
            // With a shop's own checkout, the sale's page leads there.
            Some(order)
                if order.state == OrderState::Reserved
                    && (self.has_payments || order.is_free()) =>
            {
                (
                    "checkout",
                    self.payment_links.build_url(order, &[("lang", lang)]),
                )
            }
            _ => (
                "mail_open_sale",
                self.pages
                    .edge
                    .build_page_url(Some(&notification.sale), lang),
            ),
        }
    }

    /// Sends nothing if Redis has a marker for the same message, as after a crash or a recovery.
    async fn send_notification(&self, notification: &Notification) -> Result<(), SendError> {
        let Some(contact) = self.contacts.find_contact(notification).await? else {
            return Ok(());
        };
        let Notification {
            id, sku, quantity, ..
        } = notification;
        let marker_key = format!("sent:{}:{}", id.order, <&str>::from(id.kind));
        let marker = match id.kind {
            NotificationKind::RefundFailed => notification.failed_refund_count.to_string(),
            NotificationKind::Changed => {
                let state = notification.order.as_ref().map(|order| order.state);
                format!("{sku} {quantity} {}", state == Some(OrderState::Cancelled))
            }
            _ => String::new(),
        };
        if self.kv_store.get::<String>(&marker_key).await?.as_ref() == Some(&marker) {
            return Ok(());
        }
        let sale = self.pages.edge.find_sale(&notification.sale).await?;
        let localizer = self.pages.create_localizer(&contact.lang, sale);
        let context = NotificationContext {
            localizer: &localizer,
            zone: &contact.zone,
            button: self.select_button(notification, &localizer.requested_lang),
            knows_all_payments: self.has_payments,
        };
        let content = compose_notification(notification, context);
        let recipient = contact
            .address
            .parse()
            .map_err(|_| SendError::RecipientRejected)?;
        let identity = format!("{marker_key} {marker}");
        self.send_email(
            Priority::Notification,
            &recipient,
            &identity,
            &localizer,
            &content,
        )
        .await?;
        let ttl = if notification.order.is_some() {
            ORDER_MARKER_TTL
        } else {
            CLAIM_MARKER_TTL
        };
        // The mail is sent, and the ledger records that too.
        let _ = self.kv_store.set(&marker_key, &marker, ttl).await;
        Ok(())
    }

    async fn run_probe_loop(&self) {
        for tick in (0..HEALTHY_PROBE_PERIOD).cycle() {
            if tick == 0 || self.health.is_server_unavailable() {
                self.health.record_probe(&self.smtp.probe_server().await);
            }
            sleep(PROBE_INTERVAL).await;
        }
    }

    pub async fn run_loops(self: Arc<Self>, worker: WorkerClient, stop: CancellationToken) {
        let dispatch = async {
            match worker.has_token() {
                true => Dispatcher::new(self.clone(), worker).run_loop(stop).await,
                false => stop.cancelled().await,
            }
        };
        tokio::select! {
            () = dispatch => {}
            () = self.run_probe_loop() => {}
            () = self.contacts.run_restore_loop() => {}
        }
    }
}
