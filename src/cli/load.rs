//! `flashsale load ...`: requests for wrk, and a crowd that goes through the whole funnel.

use std::path::PathBuf;

use anyhow::Context;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{output, settings};
use crate::edge::{Signer, solve_challenge};
use crate::load::{Crowd, Replay, Route};
use crate::sale::{SaleId, Time};

#[derive(Subcommand)]
pub enum Command {
    /// Write one request per buyer for load-tests/replay.lua. Its paths last an hour, its sessions twelve
    Prepare(Prepare),
    /// Send simulated buyers through sign-in, challenge, path, claim and result
    Crowd {
        sale: SaleId,
        #[command(flatten)]
        site: Site,
        #[arg(long, default_value_t = 1000)]
        buyers: u32,
        /// Buyers under way at once
        #[arg(long, default_value_t = 256)]
        concurrency: u16,
        /// Most buyers to start per second
        #[arg(long)]
        rate: Option<std::num::NonZeroU32>,
        /// Ask for results this often, instead of waiting for them as the page does
        #[arg(long)]
        poll_ms: Option<u64>,
        #[command(flatten)]
        secret: settings::EdgeSecret,
        #[command(flatten)]
        shop: settings::ShopSecret,
    },
    /// Answer challenges for a load tool: each line in is {"sale", "buyer", "challenge"}, each line out a path's body
    Solve {
        #[command(flatten)]
        secret: settings::EdgeSecret,
    },
}

#[derive(Args)]
pub struct Site {
    /// The edge, or nginx in front of it
    #[arg(long, default_value = "http://127.0.0.1:8080")]
    url: url::Url,
}

#[derive(Args)]
pub struct Prepare {
    /// Buyers take turns over these, and over their items
    #[arg(required = true)]
    sales: Vec<SaleId>,
    #[arg(short, long)]
    output: PathBuf,
    #[arg(long, default_value = "buy")]
    route: Route,
    #[arg(long, default_value_t = 100_000)]
    buyers: u32,
    /// Buyer ids are this and eight digits
    #[arg(long, default_value = "load-")]
    prefix: String,
    #[command(flatten)]
    site: Site,
    #[command(flatten)]
    secret: settings::EdgeSecret,
    #[command(flatten)]
    shop: settings::ShopSecret,
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Prepare(options) => prepare(options).await,
        Command::Solve { secret } => solve(&secret.signer()?),
        Command::Crowd {
            sale,
            site,
            buyers,
            concurrency,
            rate,
            poll_ms,
            secret,
            shop,
        } => {
            let crowd = Crowd {
                url: site.url,
                signer: secret.signer()?,
                shop_secret: shop.required()?,
                concurrency,
                rate,
                poll_ms,
            };
            output::line(json!(crowd.send(&sale, buyers).await?))
        }
    }
}

fn solve(signer: &Signer) -> anyhow::Result<()> {
    for line in std::io::stdin().lines() {
        let question: Value = serde_json::from_str(&line?)?;
        let text = |field: &str| {
            question[field]
                .as_str()
                .with_context(|| format!("a line has no {field}"))
        };
        let buyer = text("buyer")?.parse().map_err(anyhow::Error::msg)?;
        let answer = solve_challenge(signer, text("sale")?, &buyer, &question);
        output::line(
            answer.context("the challenge is not this buyer's, or not this FLASHSALE_SECRET's")?,
        )?;
    }
    Ok(())
}

async fn prepare(options: Prepare) -> anyhow::Result<()> {
    let shop_secret = match options.route {
        Route::SignIn => Some(options.shop.required()?),
        _ => None,
    };
    let replay = Replay {
        site: options.site.url,
        route: options.route,
        buyers: options.buyers,
        prefix: options.prefix,
        signer: options.secret.signer()?,
        shop_secret,
        now: Time::now(),
    };
    replay.write(&options.sales, &options.output).await
}
