//! The commands of both binaries.

mod admin_client;
mod buyers;
mod daemons;
mod doctor;
mod download;
mod files;
mod incidents;
mod item_sheet;
mod keys;
mod lists;
mod load;
mod orders;
mod output;
mod progress;
mod prompt;
mod recover;
mod reports;
mod sales;
mod settings;
mod setup;
mod start_afresh;
mod status;
mod verdict;
mod verify_draw;
mod verify_proof;
mod webhooks;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::demo;
use crate::sale::{Buyer, SaleId, Time};
use crate::shop_token::sign_shop_token;
use admin_client::AdminClient;
use verdict::{Verdict, exit_code};

/// Sells a limited stock to a crowd, without overselling.
#[derive(Parser)]
#[command(name = "flashsale", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run everything on this machine, with a sample sale
    Demo(demo::Options),
    /// Run the public server
    Edge(Box<daemons::EdgeOptions>),
    /// Run sign-in, payment and mail, for those who have no shop of their own
    Storefront(Box<daemons::StorefrontOptions>),
    /// Try what the storefront asks of Stripe against your account, with a test key; exit 1 on a difference
    StripeCheck(crate::storefront::StripeOptions),
    /// Manage sales
    Sale {
        #[command(subcommand)]
        command: sales::Command,
        #[command(flatten)]
        admin: admin_client::Options,
    },
    /// Manage orders
    Order {
        #[command(subcommand)]
        command: orders::Command,
        #[command(flatten)]
        admin: admin_client::Options,
    },
    /// List and resolve what needs a person: failed refunds, disputes, charges without an order
    Incident {
        #[command(subcommand)]
        command: incidents::IncidentCommand,
        #[command(flatten)]
        admin: admin_client::Options,
    },
    /// List or remove the checkouts whose heartbeat keeps payment deadlines running
    Checkout {
        #[command(subcommand)]
        command: incidents::CheckoutCommand,
        #[command(flatten)]
        admin: admin_client::Options,
    },
    /// Show or erase what is held of a buyer
    Buyer {
        #[command(subcommand)]
        command: buyers::BuyerCommand,
        #[command(flatten)]
        admin: admin_client::Options,
    },
    /// Manage named keys to the admin API and the dashboard
    Key {
        #[command(subcommand)]
        command: keys::KeyCommand,
        #[command(flatten)]
        admin: admin_client::Options,
    },
    /// List the running daemons, and say what is wrong; exit 1 if anything is
    Status {
        #[command(flatten)]
        admin: admin_client::Options,
    },
    /// Manage webhook endpoints
    Webhook {
        #[command(subcommand)]
        command: webhooks::Command,
        #[command(flatten)]
        admin: admin_client::Options,
    },
    /// Check a sale's guarantees across both stores; exit 1 if one is broken
    Audit {
        sale: SaleId,
        #[command(flatten)]
        admin: admin_client::Options,
    },
    /// Check a draw's proof file, with no token or server; exit 1 on a problem
    VerifyDraw {
        file: PathBuf,
        #[command(flatten)]
        known: verify_proof::Knowledge,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Check servers, settings and clocks, and say what to change
    Doctor(Box<doctor::Options>),
    /// Delete all sales and claims from Redis, so that it can serve a new, empty database
    StartAfresh(start_afresh::Options),
    /// Sign a shop token, for trying things out
    Token {
        buyer: Buyer,
        /// A group that the buyer belongs to; may be repeated
        #[arg(long = "group", value_name = "NAME")]
        groups: Vec<String>,
        /// How long the token lasts
        #[arg(long, default_value_t = 600)]
        seconds: u32,
        #[command(flatten)]
        shop: settings::ShopSecret,
    },
    /// Load-test a deployment of your own
    #[command(subcommand)]
    Load(load::Command),
    /// Print a completion script for your shell
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    exit_code(match Cli::parse().command {
        Command::Edge(options) => daemons::edge(*options).map(|()| Verdict::Good),
        Command::Storefront(options) => daemons::storefront(*options).map(|()| Verdict::Good),
        command => daemons::runtime(1).and_then(|runtime| runtime.block_on(run(command))),
    })
}

pub fn worker_main() -> ExitCode {
    exit_code(daemons::worker(daemons::WorkerOptions::parse()).map(|()| Verdict::Good))
}

async fn run(command: Command) -> anyhow::Result<Verdict> {
    match command {
        Command::Edge(_) | Command::Storefront(_) => unreachable!("it has a runtime of its own"),
        Command::Demo(options) => demo::run(options, daemons::stop_signal()?).await?,
        Command::Sale { command, admin } => {
            return sales::run(command, admin).await;
        }
        Command::Order { command, admin } => {
            output::unless_reader_left(orders::run(command, &AdminClient::new(admin)?).await)?
        }
        Command::Webhook { command, admin } => {
            webhooks::run(command, &AdminClient::new(admin)?).await?
        }
        Command::Incident { command, admin } => {
            incidents::run_incident_command(command, &AdminClient::new(admin)?).await?
        }
        Command::Checkout { command, admin } => {
            incidents::run_checkout_command(command, &AdminClient::new(admin)?).await?
        }
        Command::Buyer { command, admin } => {
            buyers::buyer(command, &AdminClient::new(admin)?).await?
        }
        Command::Key { command, admin } => keys::key(command, &AdminClient::new(admin)?).await?,
        Command::Status { admin } => return status::status(&AdminClient::new(admin)?).await,
        Command::Audit { sale, admin } => {
            return sales::audit(&sale, &AdminClient::new(admin)?).await;
        }
        Command::VerifyDraw { file, known, json } => return verify_proof::run(&file, &known, json),
        Command::Doctor(options) => return doctor::run(*options).await,
        Command::StripeCheck(options) => return doctor::stripe(&options).await,
        Command::StartAfresh(options) => start_afresh::run(options).await?,
        Command::Token {
            buyer,
            groups,
            seconds,
            shop,
        } => {
            let expires_at = Time::now().plus_ms(i64::from(seconds) * 1000);
            output::line(sign_shop_token(
                &shop.required()?,
                &buyer,
                &groups,
                expires_at,
            ))?;
        }
        Command::Load(command) => output::unless_reader_left(load::run(command).await)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "flashsale", &mut script);
            output::line(String::from_utf8(script)?)?;
        }
    }
    Ok(Verdict::Good)
}
