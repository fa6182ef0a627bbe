//! `flashsale incident` and `flashsale checkout`.

use clap::Subcommand;
use reqwest::Method;
use serde_json::{Value, json};

use super::admin_client::AdminClient;
use super::output::{self, rows};
use crate::api::IncidentId;
use crate::sale::SaleId;

#[derive(Subcommand)]
pub enum IncidentCommand {
    /// List the open incidents, the oldest first
    List {
        /// Only those of this sale
        #[arg(long)]
        sale: Option<SaleId>,
        /// Also those that are resolved
        #[arg(long)]
        all: bool,
        #[arg(long, default_value_t = 1000)]
        limit: usize,
    },
    /// Record that you have dealt with an incident. It moves no money and changes no order
    Resolve { id: IncidentId },
}

#[derive(Subcommand)]
pub enum CheckoutCommand {
    /// List the checkouts that send heartbeats
    List,
    /// Stop waiting for a checkout that is gone for good. Its sales' deadlines run again
    Remove { checkout_url: String },
}

/// A detail is a sentence or two, which a table's column would not hold.
fn format_incident(incident: &Value) -> String {
    let fields = ["id", "kind", "sale", "order", "reference", "opened_at"];
    let values: Vec<_> = fields
        .iter()
        .filter_map(|field| incident[field].as_str())
        .collect();
    let resolution = match incident["resolved_at"].as_str() {
        Some(time) => format!("\n  Resolved at {time}."),
        None => String::new(),
    };
    format!(
        "{}\n  {}{resolution}",
        values.join("  "),
        output::text(&incident["detail"])
    )
}

fn format_incidents(incidents: &[Value]) -> String {
    match incidents.is_empty() {
        true => "No incident is open.".into(),
        false => Vec::from_iter(incidents.iter().map(format_incident)).join("\n"),
    }
}

pub async fn run_incident_command(
    command: IncidentCommand,
    admin: &AdminClient,
) -> anyhow::Result<()> {
    match command {
        IncidentCommand::List { sale, all, limit } => {
            let query = [
                ("sale", sale.as_ref().map(SaleId::as_str)),
                ("all", all.then_some("true")),
            ];
            admin
                .print_list(&["incidents"], &query, limit, format_incidents)
                .await
        }
        IncidentCommand::Resolve { id } => {
            let request = admin.request(Method::POST, &["incidents", &id.to_string(), "resolve"]);
            admin.print(&admin.json(request).await?, format_incident)
        }
    }
}

pub async fn run_checkout_command(
    command: CheckoutCommand,
    admin: &AdminClient,
) -> anyhow::Result<()> {
    match command {
        CheckoutCommand::List => admin.print(&admin.get(&["checkouts"]).await?, |list| {
            let columns = ["checkout_url", "ok", "seen_at", "sale_count", "detail"];
            output::table(rows(&list["checkouts"]), &columns)
        }),
        CheckoutCommand::Remove { checkout_url } => {
            let request = admin
                .request(Method::DELETE, &["checkout-heartbeat"])
                .query(&[("checkout_url", &checkout_url)]);
            admin.send(request).await?;
            admin.print(&json!({"removed": checkout_url}), |_| {
                format!("Deadlines no longer wait for {checkout_url}, until its next heartbeat.")
            })
        }
    }
}
