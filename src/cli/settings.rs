//! Settings that several commands share.
//!
//! Secrets are parsed as plain text and checked afterwards, since clap quotes a value that it
//! refuses.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use clap::Args;

use crate::edge::Signer;
use crate::gate::Gate;
use crate::http::ClientRules;
use crate::ledger::Ledger;
use crate::link::Topology;
use crate::secret::{Secret, given};
use crate::storefront::{self, Storefront};
use crate::tls::TlsFiles;

#[derive(Args)]
pub struct Redis {
    /// redis://, rediss://, redis-cluster:// or redis-sentinel://
    #[arg(long, env = "FLASHSALE_REDIS_URL", hide_env_values = true)]
    pub redis_url: Option<String>,
    /// Verify Redis's certificate against this PEM file, not the system's authorities
    #[arg(long, env = "FLASHSALE_REDIS_CA_FILE")]
    redis_ca_file: Option<PathBuf>,
    /// A client certificate for Redis, in PEM
    #[arg(long, env = "FLASHSALE_REDIS_CERT_FILE")]
    redis_cert_file: Option<PathBuf>,
    /// That certificate's private key, in PEM
    #[arg(long, env = "FLASHSALE_REDIS_KEY_FILE")]
    redis_key_file: Option<PathBuf>,
}

impl Redis {
    fn topology(&self) -> anyhow::Result<Option<Topology>> {
        let tls = TlsFiles {
            authorities: self.redis_ca_file.clone(),
            certificate: self.redis_cert_file.clone(),
            key: self.redis_key_file.clone(),
        };
        let topology = given(&self.redis_url).map(|url| Topology::parse(url, &tls));
        topology
            .transpose()
            .context("FLASHSALE_REDIS_URL cannot be used")
    }

    pub fn gate(&self) -> anyhow::Result<Arc<Gate>> {
        Ok(Gate::new(
            self.topology()?.context("FLASHSALE_REDIS_URL is not set")?,
        ))
    }
}

#[derive(Args)]
pub struct Postgres {
    /// postgres://user:password@host/database, with sslmode and sslrootcert if needed
    #[arg(long, env = "FLASHSALE_DATABASE_URL", hide_env_values = true)]
    pub database_url: Option<String>,
    /// Most connections to Postgres
    #[arg(long, env = "FLASHSALE_DATABASE_CONNECTIONS", default_value_t = 20)]
    #[arg(value_parser = clap::value_parser!(u32).range(4..=1000))]
    database_connections: u32,
}

impl Postgres {
    pub fn ledger(&self) -> anyhow::Result<Ledger> {
        let url = self
            .database_url
            .as_deref()
            .context("FLASHSALE_DATABASE_URL is not set")?;
        Ledger::new(url, self.database_connections)
    }
}

#[derive(Args)]
pub struct EdgeSecret {
    /// Signs sessions, challenges and paths; at least 32 bytes, the same on every edge
    #[arg(long, env = "FLASHSALE_SECRET", hide_env_values = true)]
    pub secret: Option<String>,
    /// Also accepted, during a rotation
    #[arg(long, env = "FLASHSALE_SECRET_ALT", hide_env_values = true)]
    secret_alt: Option<String>,
}

impl EdgeSecret {
    pub fn signer(&self) -> anyhow::Result<Signer> {
        let secret = Secret::required("FLASHSALE_SECRET", self.secret.as_deref())?;
        Ok(Signer::new(
            &secret,
            Secret::optional("FLASHSALE_SECRET_ALT", self.secret_alt.as_deref())?.as_ref(),
        ))
    }
}

#[derive(Args)]
pub struct ShopSecret {
    /// The secret of the shop's HS256 tokens; at least 32 bytes
    #[arg(long, env = "FLASHSALE_SHOP_SECRET", hide_env_values = true)]
    pub shop_secret: Option<String>,
}

impl ShopSecret {
    pub fn required(&self) -> anyhow::Result<Secret> {
        Secret::required("FLASHSALE_SHOP_SECRET", self.shop_secret.as_deref())
    }
}

/// Those that are set of a secret and its `_ALT`.
pub fn with_alternative(
    variable: &str,
    main: Option<&str>,
    alternative: Option<&str>,
) -> anyhow::Result<Vec<Secret>> {
    let alternative = Secret::optional(&format!("{variable}_ALT"), alternative)?;
    Ok(Secret::optional(variable, main)?
        .into_iter()
        .chain(alternative)
        .collect())
}

/// What the edge and the storefront must agree on.
#[derive(Args)]
pub struct ShopFront {
    #[command(flatten)]
    secret: ShopSecret,
    /// Also accepted, during a rotation
    #[arg(long, env = "FLASHSALE_SHOP_SECRET_ALT", hide_env_values = true)]
    shop_secret_alt: Option<String>,
    /// A folder with brand.json, and a file for each language to add or reword
    #[arg(long, env = "FLASHSALE_SITE_DIR")]
    pub site_dir: Option<PathBuf>,
    /// Shop origins that may embed a sale or call the edge from a browser, separated by commas
    #[arg(long, env = "FLASHSALE_ALLOWED_ORIGINS", value_delimiter = ',')]
    allowed_origins: Vec<String>,
    /// CIDRs whose X-Forwarded-For counts, separated by commas
    #[arg(
        long,
        env = "FLASHSALE_TRUSTED_PROXIES",
        value_delimiter = ',',
        default_value = "127.0.0.0/8,::1/128"
    )]
    trusted_proxies: Vec<String>,
}

impl ShopFront {
    pub fn secrets(&self) -> anyhow::Result<Vec<Secret>> {
        with_alternative(
            "FLASHSALE_SHOP_SECRET",
            self.secret.shop_secret.as_deref(),
            self.shop_secret_alt.as_deref(),
        )
    }

    pub fn clients(&self) -> anyhow::Result<ClientRules> {
        ClientRules::new(&self.trusted_proxies, &self.allowed_origins)
    }

    pub fn storefront(
        &self,
        options: &storefront::Options,
        redis: &Redis,
    ) -> anyhow::Result<Storefront> {
        options.build_storefront(
            &self.secrets()?,
            redis.topology()?,
            self.clients()?,
            self.site_dir.as_deref(),
        )
    }
}
