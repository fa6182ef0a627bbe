//! The checks of `flashsale doctor`. They send no mail and move no money.

use anyhow::{Context, Result, ensure};

use super::Storefront;

pub struct Check {
    pub subject: &'static str,
    pub result: Result<()>,
}

impl Check {
    pub(super) fn new(subject: &'static str, result: Result<()>) -> Self {
        Self { subject, result }
    }
}

impl Storefront {
    pub fn needs_webhook(&self) -> bool {
        self.checkout.stripe.is_some()
    }

    /// Fails for an OpenID provider with which no sign-in can succeed.
    pub async fn check_provider_support(&self) -> Result<()> {
        match &self.sign_in.provider {
            Some(provider) => provider.check_support().await,
            None => Ok(()),
        }
    }

    pub async fn run_checks(&self) -> Vec<Check> {
        let mut checks = Vec::new();
        let mut add_check = |subject, result| checks.push(Check::new(subject, result));
        add_check(
            "storefront: signing in at the edge",
            self.check_shop_secret().await,
        );
        if self.worker.has_token() {
            let result = self.worker.search_payments(Vec::new()).await.map(drop);
            let result = result.context("check FLASHSALE_ADMIN_URL and FLASHSALE_ORDERS_TOKEN");
            add_check("storefront: calling the worker", result);
        }
        if let Some(kv_store) = &self.kv_store {
            add_check(
                "storefront: reading from Redis",
                kv_store.get::<()>("doctor").await.map(drop),
            );
        }
        if let Some(mail) = &self.mail {
            let result = mail.smtp.probe_server().await;
            let result = result.context("check the port of FLASHSALE_SMTP_URL, and smtp or smtps");
            add_check("storefront: logging in at the mail server", result);
        }
        if let Some(provider) = &self.sign_in.provider {
            add_check(
                "storefront: OpenID discovery",
                provider.check_discovery().await,
            );
        }
        if let Some(stripe) = &self.checkout.stripe {
            let webhook_url = self.pages.build_url("/hooks/stripe", &[]);
            add_check(
                "Stripe: the storefront's webhook",
                stripe.check_webhook(&webhook_url).await,
            );
            add_check(
                "Stripe: creating and expiring a Checkout Session",
                stripe.check_sessions().await,
            );
            add_check(
                "Stripe: listing payments, refunds and disputes",
                stripe.check_read_permissions().await,
            );
        }
        checks
    }

    /// Deadlines are stopped while this fails.
    pub async fn check_public_url(&self) -> Result<(), String> {
        self.heartbeat.probe_public_url().await
    }

    async fn check_shop_secret(&self) -> Result<()> {
        let is_accepted = self
            .sessions
            .is_secret_accepted()
            .await
            .context("check FLASHSALE_URL")?;
        ensure!(
            is_accepted,
            "give the storefront the edges' FLASHSALE_SHOP_SECRET"
        );
        Ok(())
    }
}
