//! The storefront's settings. An invalid one stops it before it binds.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Args;
use url::{Host, Url};

use super::Storefront;
use super::checkout::{CheckoutService, PaymentSynchronizer, StripeCheckout};
use super::clients::stripe::{StripeClient, is_shipping_country};
use super::clients::{EdgeClient, KvStore, WorkerClient, configure_http_client};
use super::health::CheckoutHealth;
use super::heartbeat::Heartbeat;
use super::mail::{MailService, MailSettings, SmtpConnector, SmtpPool, Templates};
use super::metrics::ActionCounter;
use super::pages::{Pages, build_url};
use super::payment_link::PaymentLinks;
use super::sessions::BuyerSessions;
use super::sign_in::{OidcProvider, OidcSettings, SignInService};
use super::signed_token::TokenSigner;
use super::webhooks::WebhookHandler;
use crate::http::ClientRules;
use crate::link::Topology;
use crate::secret::{Secret, given};
use crate::signature::WebhookKeys;
use crate::site::Site;

const SMTP_RATE_RANGE: std::ops::RangeInclusive<f64> = 0.1..=100_000.0;

#[derive(Args)]
#[group(id = "storefront")]
pub struct Options {
    /// The storefront's own public address
    #[arg(long, env = "FLASHSALE_STOREFRONT_URL")]
    storefront_url: Option<String>,
    /// The edge's public address
    #[arg(long, env = "FLASHSALE_URL")]
    edge_url: Option<String>,
    /// The worker's address
    #[arg(
        long,
        env = "FLASHSALE_ADMIN_URL",
        default_value = "http://127.0.0.1:8081"
    )]
    pub admin_url: String,
    #[arg(long, env = "FLASHSALE_ORDERS_TOKEN", hide_env_values = true)]
    orders_token: Option<String>,
    /// Of the webhook that calls /hooks/flashsale
    #[arg(long, env = "FLASHSALE_WEBHOOK_SECRET", hide_env_values = true)]
    webhook_secret: Option<String>,
    /// Also accepted, during a rotation
    #[arg(long, env = "FLASHSALE_WEBHOOK_SECRET_ALT", hide_env_values = true)]
    webhook_secret_alt: Option<String>,
    /// smtp://USER:PASSWORD@host:587 or smtps://USER:PASSWORD@host; turns on mail, and sign-in by it
    #[arg(long, env = "FLASHSALE_SMTP_URL", hide_env_values = true)]
    smtp_url: Option<String>,
    /// Verify the mail server's certificate against this PEM file too
    #[arg(long, env = "FLASHSALE_SMTP_CA_FILE")]
    smtp_ca_file: Option<PathBuf>,
    /// As in: Ridgeline <drop@shop.example>
    #[arg(long, env = "FLASHSALE_MAIL_FROM")]
    mail_from: Option<String>,
    /// Most connections to the mail server
    #[arg(long, env = "FLASHSALE_SMTP_CONNECTIONS", default_value_t = 12)]
    #[arg(value_parser = clap::value_parser!(u16).range(3..=1000))]
    smtp_connections: u16,
    /// Most messages a second, over all storefronts [default: follow the provider's throttling]
    #[arg(long, env = "FLASHSALE_SMTP_RATE")]
    smtp_rate: Option<f64>,
    /// Send no mail about entering a draw, the waiting list or losing
    #[arg(long, env = "FLASHSALE_MAIL_ORDERS_ONLY")]
    mail_orders_only: bool,
    /// Turns on sign-in by OpenID Connect
    #[arg(long, env = "FLASHSALE_OIDC_ISSUER")]
    oidc_issuer: Option<String>,
    #[arg(long, env = "FLASHSALE_OIDC_CLIENT_ID")]
    oidc_client_id: Option<String>,
    #[arg(long, env = "FLASHSALE_OIDC_CLIENT_SECRET", hide_env_values = true)]
    oidc_client_secret: Option<String>,
    /// What its button calls the provider [default: its host]
    #[arg(long, env = "FLASHSALE_OIDC_NAME")]
    oidc_name: Option<String>,
    #[command(flatten)]
    stripe: StripeOptions,
    /// Of Stripe's webhook that calls /hooks/stripe
    #[arg(long, env = "FLASHSALE_STRIPE_WEBHOOK_SECRET", hide_env_values = true)]
    stripe_webhook_secret: Option<String>,
    /// Has Stripe ask for an address in one of these countries, as in DE,AT,CH
    #[arg(long, env = "FLASHSALE_SHIPPING_COUNTRIES", value_delimiter = ',')]
    shipping_countries: Vec<String>,
}

#[derive(Args)]
pub struct StripeOptions {
    /// Stripe's secret or restricted key; turns on payment
    #[arg(long, env = "FLASHSALE_STRIPE_KEY", hide_env_values = true)]
    stripe_key: Option<String>,
    /// For tests against a fake
    #[arg(
        long,
        env = "FLASHSALE_STRIPE_URL",
        default_value = "https://api.stripe.com"
    )]
    stripe_url: String,
}

fn require_setting<'a>(name: &str, setting: &'a Option<String>) -> Result<&'a str> {
    given(setting).with_context(|| format!("FLASHSALE_{name} is not set"))
}

fn parse_origin(name: &str, text: &str) -> Result<Url> {
    let is_origin = |url: &Url| {
        matches!(url.scheme(), "http" | "https") && url.path() == "/" && url.query().is_none()
    };
    let url = Url::parse(text).ok().filter(is_origin);
    url.with_context(|| {
        format!("FLASHSALE_{name} must be an address without a path, such as https://drop.example")
    })
}

fn require_https(name: &str, url: &Url) -> Result<()> {
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    ensure!(
        url.scheme() == "https" || is_loopback,
        "FLASHSALE_{name} must start with https://"
    );
    Ok(())
}

impl StripeOptions {
    pub(super) fn create_client(&self, kv_store: Option<Arc<KvStore>>) -> Result<StripeClient> {
        let key = require_setting("STRIPE_KEY", &self.stripe_key)?.trim();
        ensure!(
            !key.starts_with("pk_"),
            "FLASHSALE_STRIPE_KEY is the publishable key; give the secret one, which starts with sk_ or rk_"
        );
        let url = parse_origin("STRIPE_URL", &self.stripe_url)?;
        require_https("STRIPE_URL", &url)?;
        Ok(StripeClient::new(
            configure_http_client().build()?,
            url,
            key,
            kv_store,
        ))
    }
}

impl Options {
    /// A worker has the storefront's address too, for the dashboard.
    pub fn is_in_use(&self) -> bool {
        given(&self.storefront_url).is_some() && self.has_service()
    }

    fn has_service(&self) -> bool {
        let settings = [&self.smtp_url, &self.oidc_issuer, &self.stripe.stripe_key];
        settings.into_iter().any(|setting| given(setting).is_some())
    }

    fn has_payments(&self) -> bool {
        given(&self.stripe.stripe_key).is_some()
    }

    /// The first of `shop_secrets` signs.
    pub fn build_storefront(
        &self,
        shop_secrets: &[Secret],
        redis: Option<Topology>,
        client_rules: ClientRules,
        site_dir: Option<&Path>,
    ) -> Result<Storefront> {
        let public_url = parse_origin(
            "STOREFRONT_URL",
            require_setting("STOREFRONT_URL", &self.storefront_url)?,
        )?;
        let edge_url = parse_origin("URL", require_setting("URL", &self.edge_url)?)?;
        let shop_secret = shop_secrets
            .first()
            .context("FLASHSALE_SHOP_SECRET is not set")?;
        ensure!(
            self.has_service(),
            "there is nothing to do; set FLASHSALE_SMTP_URL, FLASHSALE_OIDC_ISSUER or FLASHSALE_STRIPE_KEY"
        );
        let http = configure_http_client().build()?;
        let site = Site::load(site_dir).context("FLASHSALE_SITE_DIR cannot be used")?;
        let edge = EdgeClient::new(http.clone(), edge_url);
        let pages = Arc::new(Pages::new(public_url.clone(), edge, client_rules, site));
        let signer = TokenSigner::new(shop_secrets);
        let payment_links = PaymentLinks {
            public_url,
            signer: signer.clone(),
        };
        let sessions = Arc::new(BuyerSessions {
            pages: pages.clone(),
            signer: signer.clone(),
            shop_secret: shop_secret.clone(),
        });
        let kv_store = redis.map(KvStore::new).map(Arc::new);
        let counter = ActionCounter::default();
        let health = Arc::new(CheckoutHealth::new(self.has_payments()));
        let worker_keys = self.parse_webhook_keys()?;
        let worker = self.create_worker_client(worker_keys.is_some())?;

        let mail = self
            .parse_mail_settings(kv_store.clone(), site_dir)?
            .map(|settings| {
                Arc::new(MailService::new(
                    settings,
                    pages.clone(),
                    payment_links.clone(),
                    counter.clone(),
                ))
            });
        let mut stripe = None;
        if self.has_payments() {
            let client = self.stripe.create_client(kv_store.clone())?;
            let site = pages.public_url.origin().ascii_serialization();
            let payments = PaymentSynchronizer::new(client, worker.clone(), site, counter.clone());
            let countries = self.parse_shipping_countries()?;
            let checkout = StripeCheckout::new(payments, countries, pages.clone(), health.clone());
            let secret = require_setting("STRIPE_WEBHOOK_SECRET", &self.stripe_webhook_secret)?;
            stripe = Some((Arc::new(checkout), secret.trim().into()));
        }
        let sign_in = SignInService {
            pages: pages.clone(),
            sessions: sessions.clone(),
            signer: signer.clone(),
            mail: mail.clone(),
            provider: self.create_provider(&http, &pages.public_url)?,
            counter: counter.clone(),
        };
        Ok(Storefront {
            checkout: CheckoutService {
                pages: pages.clone(),
                buyer_sessions: sessions.clone(),
                signer,
                payment_links,
                worker: worker.clone(),
                stripe: stripe.as_ref().map(|(checkout, _)| Arc::clone(checkout)),
                has_sign_in: sign_in.is_enabled(),
            },
            heartbeat: Arc::new(Heartbeat {
                http,
                pages: pages.clone(),
                worker: worker.clone(),
                health,
                mail: mail.clone(),
                has_payments: self.has_payments(),
                started: Default::default(),
            }),
            webhooks: WebhookHandler {
                stripe,
                worker_keys,
                counter: counter.clone(),
            },
            pages,
            sessions,
            worker,
            kv_store,
            sign_in,
            mail,
            counter,
        })
    }

    fn parse_webhook_keys(&self) -> Result<Option<WebhookKeys>> {
        let settings = [&self.webhook_secret, &self.webhook_secret_alt];
        let secrets: Vec<_> = settings.into_iter().filter_map(given).collect();
        ensure!(
            !(secrets.is_empty() && self.has_payments()),
            "FLASHSALE_WEBHOOK_SECRET is not set, and closing the payment page of an ended order needs it; \
             `flashsale webhook add` prints one"
        );
        (!secrets.is_empty())
            .then(|| WebhookKeys::new(&secrets))
            .transpose()
    }

    fn create_worker_client(&self, has_webhook: bool) -> Result<WorkerClient> {
        let url = Url::parse(&self.admin_url).context("FLASHSALE_ADMIN_URL is not an address")?;
        let token = Secret::optional("FLASHSALE_ORDERS_TOKEN", self.orders_token.as_deref())?;
        ensure!(
            token.is_some() || !has_webhook,
            "FLASHSALE_ORDERS_TOKEN is not set; give the workers' own"
        );
        // The worker is private, and its token must not pass through a proxy for the internet.
        Ok(WorkerClient::new(
            configure_http_client().no_proxy().build()?,
            url,
            token,
        ))
    }

    fn parse_mail_settings(
        &self,
        kv_store: Option<Arc<KvStore>>,
        site_dir: Option<&Path>,
    ) -> Result<Option<MailSettings>> {
        let Some(url) = given(&self.smtp_url) else {
            return Ok(None);
        };
        ensure!(
            self.smtp_rate
                .is_none_or(|rate| SMTP_RATE_RANGE.contains(&rate)),
            "FLASHSALE_SMTP_RATE must be from {} to {} messages a second",
            SMTP_RATE_RANGE.start(),
            SMTP_RATE_RANGE.end()
        );
        let connector = SmtpConnector::new(url, self.smtp_ca_file.as_deref())?;
        let sender = require_setting("MAIL_FROM", &self.mail_from)?;
        Ok(Some(MailSettings {
            smtp: SmtpPool::new(connector, sender, self.smtp_connections.into())?,
            templates: Templates::load(site_dir).context("FLASHSALE_SITE_DIR cannot be used")?,
            kv_store: kv_store.context(
                "FLASHSALE_REDIS_URL is not set, and mail needs it for codes and limits",
            )?,
            max_rate: self.smtp_rate,
            includes_claims: !self.mail_orders_only,
            has_payments: self.has_payments(),
        }))
    }

    fn create_provider(
        &self,
        http: &reqwest::Client,
        public_url: &Url,
    ) -> Result<Option<OidcProvider>> {
        let Some(issuer) = given(&self.oidc_issuer) else {
            return Ok(None);
        };
        let url = Url::parse(issuer).context("FLASHSALE_OIDC_ISSUER is not an address")?;
        require_https("OIDC_ISSUER", &url)?;
        let settings = OidcSettings {
            issuer,
            name: given(&self.oidc_name).or(url.host_str()).unwrap_or(issuer),
            client_id: require_setting("OIDC_CLIENT_ID", &self.oidc_client_id)?,
            client_secret: given(&self.oidc_client_secret),
            callback_url: build_url(public_url, "/sign-in/callback", &[]),
        };
        OidcProvider::new(http.clone(), settings).map(Some)
    }

    fn parse_shipping_countries(&self) -> Result<Vec<String>> {
        let codes = self
            .shipping_countries
            .iter()
            .map(|code| code.trim().to_uppercase());
        let codes: Vec<_> = codes.filter(|code| !code.is_empty()).collect();
        for code in &codes {
            ensure!(
                is_shipping_country(code),
                "FLASHSALE_SHIPPING_COUNTRIES: Stripe does not accept {code:?}; use two-letter codes such as DE, GB or US"
            );
        }
        Ok(codes)
    }
}
