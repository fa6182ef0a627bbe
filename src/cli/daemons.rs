//! Starts the daemons. Bad settings stop them before they bind.

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::{Args, Parser, ValueEnum};
use futures_util::FutureExt;
use prometheus_client::registry::Registry;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::LevelFilter;

use super::settings::{self, with_alternative};
use crate::gate::Announcement;
use crate::ledger::DEFAULT_ENDPOINT;
use crate::secret::{Secret, given};
use crate::site::Site;
use crate::threads::Threads;
use crate::worker::{Beacon, Endpoint};
use crate::{admin, edge, storefront, worker};

/// File descriptors kept for Redis, logs and the like, so that a crowd cannot take the last.
const RESERVED_FILES: u64 = 128;
const USUAL_CONNECTIONS: NonZeroU32 = NonZeroU32::new(16_384).expect("not zero");
pub const USUAL_FILES: u64 = USUAL_CONNECTIONS.get() as u64 + RESERVED_FILES;

#[derive(Args)]
pub struct EdgeOptions {
    /// Where buyers, or nginx, connect
    #[arg(long, env = "FLASHSALE_LISTEN", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// Serve /metrics here, apart from buyers
    #[arg(long, env = "FLASHSALE_METRICS_LISTEN")]
    metrics_listen: Option<SocketAddr>,
    #[command(flatten)]
    redis: settings::Redis,
    #[command(flatten)]
    secret: settings::EdgeSecret,
    #[command(flatten)]
    shop: settings::ShopFront,
    /// A JWKS file with the shop's public keys (RSA, P-256, P-384, Ed25519); reread every two seconds
    #[arg(long, env = "FLASHSALE_SHOP_KEYS")]
    shop_keys: Option<PathBuf>,
    /// Requests per buyer and route on this edge
    #[arg(long, env = "FLASHSALE_LIMIT_PER_SECOND", default_value = "20")]
    limit_per_second: NonZeroU32,
    /// Challenges, and paths, per buyer and sale over all edges
    #[arg(long, env = "FLASHSALE_LIMIT_PER_MINUTE", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..))]
    limit_per_minute: u8,
    /// Failed attempts to authenticate per address on this edge
    #[arg(long, env = "FLASHSALE_FAILURES_PER_MINUTE", default_value = "60")]
    failures_per_minute: NonZeroU32,
    /// Connections beyond this get 503
    #[arg(long, env = "FLASHSALE_MAX_CONNECTIONS", default_value_t = USUAL_CONNECTIONS)]
    max_connections: NonZeroU32,
    /// Requests of one kind that may wait for Redis, per lane; more get 503
    #[arg(long, env = "FLASHSALE_MAX_QUEUE", default_value = "8192")]
    max_queue: NonZeroU32,
    /// Claims that may wait for the worker, per lane; more get 503
    #[arg(long, env = "FLASHSALE_MAX_BACKLOG", default_value = "2000000")]
    max_backlog: NonZeroU32,
    /// Requests that may wait for a result on this edge; more are answered at once
    #[arg(long, env = "FLASHSALE_MAX_WAITING", default_value_t = 4096)]
    max_waiting: u32,
    /// Keep this many of the latest answers to buyers in Redis, over all edges, for `buyer show`
    #[arg(
        long,
        env = "FLASHSALE_OUTCOME_LOG",
        default_value_t = 0,
        value_name = "N"
    )]
    #[arg(value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    outcome_log: u32,
    #[command(flatten)]
    process: ProcessOptions,
}

#[derive(Args)]
pub struct StorefrontOptions {
    /// Where nginx, and the worker's webhook, connect
    #[arg(
        long,
        env = "FLASHSALE_STOREFRONT_LISTEN",
        default_value = "127.0.0.1:8082"
    )]
    listen: SocketAddr,
    /// Serve /metrics here, apart from buyers
    #[arg(long, env = "FLASHSALE_STOREFRONT_METRICS_LISTEN")]
    metrics_listen: Option<SocketAddr>,
    #[command(flatten)]
    own: storefront::Options,
    #[command(flatten)]
    shop: settings::ShopFront,
    #[command(flatten)]
    redis: settings::Redis,
    #[command(flatten)]
    process: ProcessOptions,
}

/// Migrates the ledger, settles claims, and serves flashsale's admin API.
#[derive(Parser)]
#[command(name = "flashsale-worker", version)]
pub struct WorkerOptions {
    /// Where the admin API and the dashboard listen
    #[arg(long, env = "FLASHSALE_ADMIN_LISTEN", default_value = "127.0.0.1:8081")]
    listen: SocketAddr,
    #[command(flatten)]
    redis: settings::Redis,
    #[command(flatten)]
    postgres: settings::Postgres,
    /// Bearer token of the admin API; at least 32 bytes
    #[arg(long, env = "FLASHSALE_ADMIN_TOKEN", hide_env_values = true)]
    admin_token: Option<String>,
    /// Also accepted, during a rotation
    #[arg(long, env = "FLASHSALE_ADMIN_TOKEN_ALT", hide_env_values = true)]
    admin_token_alt: Option<String>,
    /// The storefront's bearer token, good only for orders and reading events
    #[arg(long, env = "FLASHSALE_ORDERS_TOKEN", hide_env_values = true)]
    orders_token: Option<String>,
    /// Also accepted, during a rotation
    #[arg(long, env = "FLASHSALE_ORDERS_TOKEN_ALT", hide_env_values = true)]
    orders_token_alt: Option<String>,
    /// Where to deliver events
    #[arg(long, env = "FLASHSALE_WEBHOOK_URL", hide_env_values = true)]
    webhook_url: Option<String>,
    /// Signs webhooks: whsec_ and base64
    #[arg(long, env = "FLASHSALE_WEBHOOK_SECRET", hide_env_values = true)]
    webhook_secret: Option<String>,
    /// Adds a second signature, during a rotation
    #[arg(long, env = "FLASHSALE_WEBHOOK_SECRET_ALT", hide_env_values = true)]
    webhook_secret_alt: Option<String>,
    /// A drand relay's address with its chain's hash, for sales with draw_beacon
    #[arg(long, env = "FLASHSALE_BEACON_URL", hide_env_values = true)]
    beacon_url: Option<String>,
    /// Erase all buyers of a sale this many days after its end, and no sooner than it leaves Redis
    #[arg(long, env = "FLASHSALE_RETENTION_DAYS")]
    retention_days: Option<u16>,
    /// The edge's public address, for the dashboard's links to sales
    #[arg(long, env = "FLASHSALE_URL")]
    edge_url: Option<String>,
    /// The storefront's, which the dashboard then fills in for a new sale
    #[arg(long, env = "FLASHSALE_STOREFRONT_URL")]
    storefront_url: Option<String>,
    #[command(flatten)]
    process: ProcessOptions,
}

#[derive(Args)]
struct ProcessOptions {
    /// Threads that serve requests [default: half the cores]
    #[arg(long, env = "FLASHSALE_THREADS")]
    threads: Option<NonZeroUsize>,
    /// A level, or a filter such as info,flashsale=debug
    #[arg(long, env = "FLASHSALE_LOG", default_value = "info")]
    log: String,
    #[arg(long, env = "FLASHSALE_LOG_FORMAT", default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl ProcessOptions {
    /// Sets up logging and the limit on open files.
    fn start(&self) -> anyhow::Result<()> {
        // The filter would take a misspelt level for a module's name, and log nothing else.
        for level in self.log.split(',').filter(|part| !part.contains('=')) {
            ensure!(
                level.parse::<LevelFilter>().is_ok(),
                "FLASHSALE_LOG: {level:?} is not a level; write error, warn, info, debug or trace"
            );
        }
        // What the drivers would log, we report ourselves, and once.
        let filter = EnvFilter::try_new(format!("info,fred=off,tokio_postgres=warn,{}", self.log))
            .context("FLASHSALE_LOG is not a filter")?;
        let logs = tracing_subscriber::fmt()
            .with_env_filter(filter)
            .with_writer(std::io::stderr);
        match self.log_format {
            LogFormat::Text => logs.with_ansi(std::io::stderr().is_terminal()).init(),
            LogFormat::Json => logs.json().init(),
        }
        raise_file_limit()?;
        Ok(())
    }

    fn threads(&self) -> usize {
        // The other half is for nginx, Redis and the kernel's share of the networking.
        let usual = std::thread::available_parallelism().map_or(1, |cores| cores.get() / 2);
        self.threads.map_or(usual.max(1), NonZeroUsize::get)
    }

    fn start_runtime(&self) -> anyhow::Result<Runtime> {
        self.start()?;
        runtime(self.threads())
    }
}

/// Gives the new limit.
pub fn raise_file_limit() -> std::io::Result<u64> {
    rlimit::increase_nofile_limit(u64::MAX)
}

pub fn runtime(threads: usize) -> anyhow::Result<Runtime> {
    let mut builder = if threads > 1 {
        Builder::new_multi_thread()
    } else {
        Builder::new_current_thread()
    };
    // A few sockets a turn, each served to its end while its memory is still in the cache.
    builder.max_io_events_per_tick(32).event_interval(1000);
    Ok(builder
        .worker_threads(threads.max(1))
        .enable_all()
        .build()?)
}

/// Cancelled by SIGTERM or Ctrl-C.
pub fn stop_signal() -> anyhow::Result<CancellationToken> {
    let stop = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let mut signal = signal(kind)?;
        let stop = stop.clone();
        tokio::spawn(async move {
            signal.recv().await;
            stop.cancel();
        });
    }
    Ok(stop)
}

fn listen(address: SocketAddr) -> anyhow::Result<TcpListener> {
    let socket = if address.is_ipv4() {
        TcpSocket::new_v4()
    } else {
        TcpSocket::new_v6()
    }?;
    socket.set_reuseaddr(true)?;
    // The kernel lowers the queue to net.core.somaxconn.
    let listener = socket.bind(address).and_then(|()| socket.listen(65_535));
    let listener = listener.with_context(|| format!("cannot listen on {address}"))?;
    tracing::info!(address = %listener.local_addr()?, "listening");
    Ok(listener)
}

pub fn edge(options: EdgeOptions) -> anyhow::Result<()> {
    options.process.start()?;
    let more_runtimes = (1..options.process.threads())
        .map(|_| runtime(1))
        .collect::<Result<_, _>>()?;
    let max_files = raise_file_limit()?;
    let connection_room = max_files.saturating_sub(RESERVED_FILES).max(max_files / 2);
    let max_connections = connection_room.min(options.max_connections.get().into()) as usize;
    let settings = edge::Settings {
        signer: options.secret.signer()?,
        shop_keys: edge::ShopKeys::new(&options.shop.secrets()?, options.shop_keys)?,
        clients: options.shop.clients()?,
        site: Site::load(options.shop.site_dir.as_deref())
            .context("FLASHSALE_SITE_DIR cannot be used")?,
        limits: edge::Limits {
            per_second: options.limit_per_second,
            per_minute: options.limit_per_minute,
            failures_per_minute: options.failures_per_minute,
        },
        max_connections,
        // Waiting must not take the connections that new claims need.
        max_waiting: (options.max_waiting as usize).min(max_connections / 2),
        max_queue: options.max_queue.get() as usize,
        max_backlog: options.max_backlog.get(),
        outcome_log: options.outcome_log as usize,
        announcement: Announcement::new("edge", options.listen),
    };
    let gate = options.redis.gate()?;
    runtime(1)?.block_on(async {
        let stop = stop_signal()?;
        let metrics = options.metrics_listen.map(listen).transpose()?;
        let threads = Threads::with_more(more_runtimes);
        Ok(edge::run(
            gate,
            settings,
            threads,
            listen(options.listen)?,
            metrics,
            stop,
        )
        .await?)
    })
}

pub fn storefront(options: StorefrontOptions) -> anyhow::Result<()> {
    options.process.start_runtime()?.block_on(async {
        let storefront = options.shop.storefront(&options.own, &options.redis)?;
        storefront.check_provider_support().await?;
        let stop = stop_signal()?;
        let metrics = options.metrics_listen.map(listen).transpose()?;
        Ok(storefront::run(storefront, listen(options.listen)?, metrics, stop).await?)
    })
}

impl WorkerOptions {
    fn tokens(&self) -> anyhow::Result<admin::Tokens> {
        let admin_token = self.admin_token.as_deref();
        Secret::required("FLASHSALE_ADMIN_TOKEN", admin_token)?;
        let admin = with_alternative(
            "FLASHSALE_ADMIN_TOKEN",
            admin_token,
            self.admin_token_alt.as_deref(),
        )?;
        let orders_token = self.orders_token.as_deref();
        let orders = with_alternative(
            "FLASHSALE_ORDERS_TOKEN",
            orders_token,
            self.orders_token_alt.as_deref(),
        )?;
        let is_admin_token = |token: &Secret| {
            admin
                .iter()
                .any(|admin| admin.matches(token.expose().as_bytes()))
        };
        ensure!(
            !orders.iter().any(is_admin_token),
            "FLASHSALE_ORDERS_TOKEN must differ from FLASHSALE_ADMIN_TOKEN"
        );
        Ok(admin::Tokens { admin, orders })
    }

    fn endpoint(&self) -> anyhow::Result<Option<Endpoint>> {
        let secrets = [&self.webhook_secret, &self.webhook_secret_alt];
        let secrets: Vec<_> = secrets.into_iter().filter_map(given).collect();
        given(&self.webhook_url)
            .map(|url| Endpoint::new(DEFAULT_ENDPOINT, url, &secrets))
            .transpose()
    }
}

pub fn worker(options: WorkerOptions) -> anyhow::Result<()> {
    let runtime = options.process.start_runtime()?;
    let tokens = options.tokens()?;
    let endpoint = options.endpoint()?;
    let beacon = given(&options.beacon_url).map(Beacon::new).transpose()?;
    runtime.block_on(async {
        let gate = options.redis.gate()?;
        let ledger = options.postgres.ledger()?;
        let stop = stop_signal()?;
        let listener = listen(options.listen)?;
        let mut registry = Registry::with_prefix("flashsale_worker");
        let (worker, jobs) =
            worker::new(gate, ledger, endpoint, beacon, &mut registry, stop.clone());
        let address = |setting| given(setting).map(|url| url.trim_end_matches('/').to_owned());
        let addresses = admin::Addresses {
            edge: address(&options.edge_url),
            storefront: address(&options.storefront_url),
        };
        let serving = admin::serve(worker, registry, tokens, addresses, listener, stop).map(Ok);
        tokio::try_join!(
            jobs.run(
                Announcement::new("worker", options.listen),
                options.retention_days
            ),
            serving
        )?;
        Ok(())
    })
}
