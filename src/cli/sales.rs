//! `flashsale sale ...` and `flashsale audit`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Subcommand;
use reqwest::Method;

use serde_json::{Value, json};

use super::admin_client::{self, AdminClient};
use super::output::{self, rows};
use super::verdict::Verdict;
use super::{download, lists, prompt, recover, reports, setup, verify_draw, verify_proof};
use crate::sale::SaleId;

const ITEM_COLUMNS: [&str; 8] = [
    "sku", "name", "price", "stock", "free", "reserved", "paid", "standby",
];
const CLAIM_COLUMNS: [&str; 8] = [
    "arrival",
    "buyer",
    "sku",
    "quantity",
    "status",
    "reason",
    "claimed_at",
    "address",
];

#[derive(Subcommand)]
pub enum Command {
    /// Create a sale from a TOML or JSON file; - reads standard input
    Create(setup::Create),
    /// Create a sale like another, without its claims and lists
    Clone(setup::Copy),
    /// Who came, what sold and when, and the demand for each item
    Report { sale: SaleId },
    /// Who changed a sale or its orders, the newest first
    History {
        sale: SaleId,
        /// Leave out changes to orders
        #[arg(long)]
        no_orders: bool,
        #[arg(long, default_value_t = 100)]
        limit: usize,
    },
    /// List all sales
    List,
    /// Show a sale and its stock
    Show { sale: SaleId },
    /// Change the fields given in a file, with --items or with --set
    Edit(setup::Edit),
    /// Set an item's total stock, including what is sold
    Stock {
        sale: SaleId,
        sku: String,
        stock: u32,
    },
    /// Refuse new claims, and hold the draw and all deadlines
    Pause { sale: SaleId },
    /// Carry on after a pause
    Resume { sale: SaleId },
    /// End a sale for good: waiting claims are lost and unpaid orders cancelled
    Abort {
        sale: SaleId,
        /// Do not ask on a terminal
        #[arg(long)]
        yes: bool,
    },
    /// After a restore: show what Postgres has forgotten, and write it back from Redis
    Recover(recover::Options),
    /// Bar the buyers in a file: one id per line, or CSV with a buyer, e-mail or id column
    Block(lists::Block),
    /// Add the buyers in such a file to a group, as if their tokens named it
    Group(lists::Group),
    /// Delete a sale that is closed and has no claims
    Delete { sale: SaleId },
    /// List claims, winners or not
    Claims {
        sale: SaleId,
        #[arg(long)]
        buyer: Option<String>,
        /// entered, standby, won, lost, withdrawn, expired or cancelled
        #[arg(long)]
        status: Option<String>,
        #[arg(long, default_value_t = 1000)]
        limit: usize,
    },
    /// Write the file by which anyone can check the draw
    Proof {
        sale: SaleId,
        /// Write to this file, not to standard output
        #[arg(short, long)]
        output: Option<PathBuf>,
    },
    /// Repeat a draw from the ledger's entrants, or check a proof file; exit 1 on a problem
    VerifyDraw {
        #[arg(value_name = "SALE|FILE")]
        source: PathBuf,
        #[command(flatten)]
        known: verify_proof::Knowledge,
    },
}

pub async fn run(command: Command, options: admin_client::Options) -> anyhow::Result<Verdict> {
    if let Command::VerifyDraw { source, known } = &command
        && (sale_named(source).is_none() || known.needs_a_file())
    {
        return verify_proof::run(source, known, options.json);
    }
    ask_worker(command, &AdminClient::new(options)?).await
}

/// A file whose name could be a sale's is written with `./` in front.
fn sale_named(source: &Path) -> Option<SaleId> {
    source.to_str().filter(|name| *name != "-")?.parse().ok()
}

async fn ask_worker(command: Command, admin: &AdminClient) -> anyhow::Result<Verdict> {
    let patch = |sale: &SaleId, fields: Value| {
        admin
            .request(Method::PATCH, &["sales", sale.as_str()])
            .json(&fields)
    };
    let show = async |request| admin.print(&admin.json(request).await?, details);
    match command {
        Command::Create(options) => {
            if let Some(sale) = setup::create(options, admin).await? {
                admin.print(&sale, details)?;
            }
        }
        Command::Clone(options) => admin.print(&setup::copy(options, admin).await?, details)?,
        Command::List if admin.wants_json => {
            admin
                .print_list(&["sales"], &[], usize::MAX, |_| String::new())
                .await?
        }
        Command::List => {
            admin
                .print_list(&["summaries"], &[], usize::MAX, overview)
                .await?
        }
        Command::Report { sale } => admin.print(
            &admin.get(&["sales", sale.as_str(), "report"]).await?,
            reports::report,
        )?,
        Command::History {
            sale,
            no_orders,
            limit,
        } => {
            let query = [("orders", no_orders.then_some("false"))];
            admin
                .print_list(
                    &["sales", sale.as_str(), "history"],
                    &query,
                    limit,
                    reports::history_table,
                )
                .await?
        }
        Command::Show { sale } => {
            show(admin.request(Method::GET, &["sales", sale.as_str()])).await?
        }
        Command::Edit(options) => {
            if let Some(sale) = setup::edit(options, admin).await? {
                admin.print(&sale, details)?;
            }
        }
        Command::Stock { sale, sku, stock } => {
            let request = admin.request(
                Method::PUT,
                &["sales", sale.as_str(), "items", &sku, "stock"],
            );
            show(request.json(&json!({"stock": stock}))).await?;
        }
        Command::Pause { sale } => show(patch(&sale, json!({"paused": true}))).await?,
        Command::Resume { sale } => show(patch(&sale, json!({"paused": false}))).await?,
        Command::Abort { sale, yes } => {
            if prompt::is_asked(yes) {
                let standing = admin.get(&["sales", sale.as_str()]).await?;
                prompt::require_typed(&abort_warning(&standing), sale.as_str())?;
            }
            show(admin.request(Method::POST, &["sales", sale.as_str(), "abort"])).await?;
        }
        Command::Recover(options) => recover::run(options, admin).await?,
        Command::Block(options) => lists::block(options, admin).await?,
        Command::Group(options) => lists::group(options, admin).await?,
        Command::Delete { sale } => {
            admin
                .send(admin.request(Method::DELETE, &["sales", sale.as_str()]))
                .await?;
            admin.print(&json!({"deleted": sale}), |_| format!("Deleted {sale}."))?;
        }
        Command::Claims {
            sale,
            buyer,
            status,
            limit,
        } => {
            let query = [("buyer", buyer.as_deref()), ("status", status.as_deref())];
            let table = |claims: &[Value]| output::table(claims, &CLAIM_COLUMNS);
            admin
                .print_list(&["sales", sale.as_str(), "claims"], &query, limit, table)
                .await?;
        }
        Command::Proof { sale, output: file } => output::unless_reader_left(
            download::save(admin, &["sales", sale.as_str(), "proof"], file.as_deref()).await,
        )?,
        Command::VerifyDraw { source, known } => {
            let sale = sale_named(&source).context("not a sale's id")?;
            return verify_draw::run(admin, &sale, known.commitment.as_deref()).await;
        }
    }
    Ok(Verdict::Good)
}

fn details(sale: &Value) -> String {
    let mut fields = sale.clone();
    // One line each, since their JSON would be wider than a terminal.
    for (name, value) in fields["draw"].take().as_object().into_iter().flatten() {
        fields[format!("draw.{name}")] = if name == "beacon" {
            value["round"].clone()
        } else {
            value.clone()
        };
    }
    let warnings = fields["warnings"].take();
    let format_warning = |warning| format!("\n\nwarning: {}", output::text(warning));
    let warnings: String = rows(&warnings).iter().map(format_warning).collect();
    format!(
        "{}\n\n{}{warnings}",
        output::fields(&fields),
        output::table(rows(&sale["items"]), &ITEM_COLUMNS)
    )
}

/// One of the items' counts, over all of them.
fn total(sale: &Value, count: &str) -> i64 {
    rows(&sale["items"])
        .iter()
        .filter_map(|item| item[count].as_i64())
        .sum()
}

fn abort_warning(sale: &Value) -> String {
    format!(
        "This ends {} for good. To stop it for a while, use `sale pause`.\n  \
         {} reserved units: their orders are cancelled\n  \
         {} units asked for in the draw or on standby: those claims are lost\n  \
         {} paid units: their orders stand",
        sale["title"],
        total(sale, "reserved"),
        total(sale, "standby"),
        total(sale, "paid"),
    )
}

fn overview(sales: &[Value]) -> String {
    let with_plain_state = |sale: &Value| {
        let mut row = sale.clone();
        if sale["paused_reason"].is_string() {
            row["state"] = "halted".into();
        } else if sale["aborted"] == true {
            row["state"] = "aborted".into();
        }
        row
    };
    let mut sales: Vec<_> = sales.iter().map(with_plain_state).collect();
    sales.sort_by_cached_key(|sale| output::text(&sale["id"]));
    let columns = [
        "id",
        "state",
        "starts_at",
        "stock",
        "free",
        "reserved",
        "paid",
        "title",
    ];
    output::table(&sales, &columns)
}

pub async fn audit(sale: &SaleId, admin: &AdminClient) -> anyhow::Result<Verdict> {
    let audit = admin.get(&["sales", sale.as_str(), "audit"]).await?;
    admin.print(&audit, describe_audit)?;
    Ok(Verdict::good_if(audit["ok"] == true))
}

fn describe_audit(audit: &Value) -> String {
    let columns = ["sku", "stock", "free", "reserved", "paid", "standby"];
    let mut lines = vec![
        output::table(rows(&audit["items"]), &columns),
        String::new(),
        format!(
            "{} claims settled, {} pending.",
            audit["claims"], audit["pending_claims"]
        ),
    ];
    if audit["gate_compared"] == false {
        lines.push("Redis was not compared with Postgres.".into());
    }
    for problem in rows(&audit["problems"]) {
        lines.push(format!("PROBLEM: {}", output::text(problem)));
    }
    let conclusion = if audit["ok"] == true {
        "The audit is clean."
    } else {
        "The audit failed."
    };
    lines.push(conclusion.into());
    lines.join("\n")
}
