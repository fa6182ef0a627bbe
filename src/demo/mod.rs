//! `flashsale demo`: private servers, the three daemons, and stand-ins for mail and Stripe, all on loopback.

mod crowd;
mod daemons;
mod data_dir;
mod outside;
mod pictures;
mod ports;
mod sample;
mod storefront;

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use tokio::net::TcpListener;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::edge::Signer;
use crate::load::Crowd;
use crate::secret::Secret;
use crate::servers::{Nginx, NginxSite, Postgres, Process, Redis, free_port};
use crowd::PayingCrowd;
use daemons::Launcher;
use data_dir::DataDir;
use outside::Outside;
use ports::{Ports, url};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const WATCH_EVERY: Duration = Duration::from_millis(250);
const CROWD_CONCURRENCY: u16 = 64;

#[derive(Args)]
pub struct Options {
    /// Where buyers connect. The dashboard and the stand-ins take the next two ports, if they are free
    #[arg(long, env = "FLASHSALE_DEMO_PORT", default_value_t = 8080)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    port: u16,
    /// Where data is kept across restarts [default: flashsale-demo in your data folder]
    #[arg(long, env = "FLASHSALE_DEMO_DATA_DIR")]
    data_dir: Option<PathBuf>,
    /// Send in this many simulated buyers at the start
    #[arg(long, env = "FLASHSALE_DEMO_CROWD", value_name = "N")]
    crowd: Option<u32>,
    /// Let buyers talk to one edge directly, even if nginx is installed
    #[arg(long, env = "FLASHSALE_DEMO_NO_NGINX")]
    no_nginx: bool,
}

pub async fn run(options: Options, stop: CancellationToken) -> anyhow::Result<()> {
    rlimit::increase_nofile_limit(u64::MAX)?;
    let data = DataDir::open(options.data_dir)?;
    let secrets = &data.secrets;
    let has_nginx = !options.no_nginx && Nginx::program().is_ok();
    let ports = Ports::choose(options.port, has_nginx)?;
    let outside_listener = TcpListener::bind((Ipv4Addr::LOCALHOST, ports.outside)).await?;
    let mail_listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let client = reqwest::Client::builder()
        .no_proxy()
        .timeout(REQUEST_TIMEOUT)
        .build()?;

    eprintln!(
        "Starting Redis, Postgres and flashsale, with data and logs in {}",
        data.path.display()
    );
    let mut redis = Redis::start(&data.path.join("redis"), secrets.redis.expose(), "")?;
    let mut postgres = Postgres::start(&data.path.join("postgres"), secrets.postgres.expose())?;
    let stripe_secret = Secret::random();
    let mut settings = vec![
        ("REDIS_URL", redis.url()),
        ("DATABASE_URL", postgres.url()),
        ("ADMIN_URL", url(ports.admin)),
        (
            "SITE_DIR",
            storefront::write_site(&data.path, &ports)?
                .display()
                .to_string(),
        ),
        ("URL", url(ports.buyers)),
        ("STOREFRONT_URL", url(ports.public_storefront)),
        (
            "SMTP_URL",
            format!("smtp://{}", mail_listener.local_addr()?),
        ),
        ("MAIL_FROM", "drop@ridgeline.example".into()),
        ("STRIPE_URL", url(ports.outside)),
        ("STRIPE_KEY", "sk_test_demo".into()),
        ("STRIPE_WEBHOOK_SECRET", stripe_secret.expose().into()),
    ];
    let mut launcher = Launcher {
        environment: data.write_environment(&settings)?,
        log_dir: &data.path,
    };

    let edge_ports = if has_nginx {
        vec![free_port()?, free_port()?]
    } else {
        vec![ports.buyers]
    };
    let mut worker = launcher.worker(ports.admin)?;
    let mut edges = launcher.edges(&edge_ports)?;
    worker.wait_for(&client, "/readyz").await?;
    sample::open(&client, &ports, &secrets.admin)
        .await
        .context("cannot open the sample sales")?;
    let dashboard_token = sample::dashboard_token(&client, &ports, &secrets.admin).await?;
    settings.push((
        "WEBHOOK_SECRET",
        storefront::connect(&client, &ports, &secrets.admin).await?,
    ));
    launcher.environment = data.write_environment(&settings)?;
    let mut storefront = launcher.storefront(ports.storefront)?;
    storefront.wait_for(&client, "/readyz").await?;
    for edge in &mut edges {
        edge.wait_for(&client, "/readyz").await?;
        edge.wait_for(&client, &format!("/v1/sales/{}", sample::SCRIPTED_SALE))
            .await?;
    }
    let site = NginxSite {
        port: ports.buyers,
        edges: edge_ports,
        certificate_and_key: None,
        storefront: Some(ports.storefront),
        cdn: None,
    };
    let mut nginx = has_nginx.then(|| Nginx::start(&site)).transpose()?;

    let buyers = Crowd {
        url: url(ports.buyers).parse()?,
        signer: Signer::new(&secrets.edge, None),
        shop_secret: secrets.shop.clone(),
        concurrency: CROWD_CONCURRENCY,
        rate: None,
        poll_ms: None,
    };
    let crowd = PayingCrowd {
        buyers,
        client: client.clone(),
        admin_url: url(ports.admin),
        orders_token: secrets.orders.clone(),
    };
    let outside = Outside::start(outside_listener, ports, crowd);
    tokio::spawn(outside.mailbox.clone().serve(mail_listener));
    tokio::spawn(
        outside
            .clone()
            .deliver_stripes_events(client, stripe_secret.expose().into()),
    );
    println!(
        "{}",
        sample::welcome(
            &ports,
            &data.environment_file(),
            has_nginx,
            &dashboard_token
        )
    );
    if let Some(buyers) = options.crowd {
        tokio::spawn(send_first_crowd(outside, buyers));
    }

    let mut in_stopping_order = Vec::from_iter(nginx.as_mut().map(|nginx| &mut nginx.process));
    in_stopping_order.extend([&mut worker.process, &mut storefront.process]);
    in_stopping_order.extend(edges.iter_mut().map(|edge| &mut edge.process));
    in_stopping_order.extend([&mut redis.process, &mut postgres.process]);
    supervise(in_stopping_order, &stop).await
}

async fn send_first_crowd(outside: Arc<Outside>, buyers: u32) {
    let sale = sample::SALE.parse().expect("a sale's id");
    match outside.crowd.send(&sale, buyers).await {
        Ok(summary) => println!("{summary}"),
        Err(error) => eprintln!("The crowd did not get through: {error}"),
    }
}

/// Fails if a process ends before `stop`.
async fn supervise(
    mut processes: Vec<&mut Process>,
    stop: &CancellationToken,
) -> anyhow::Result<()> {
    while stop.run_until_cancelled(sleep(WATCH_EVERY)).await.is_some() {
        for process in &mut processes {
            process.require_running()?;
        }
    }
    eprintln!("Stopping.");
    processes.into_iter().for_each(Process::stop);
    Ok(())
}
