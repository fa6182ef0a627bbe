//! `flashsale webhook ...`.

use clap::Subcommand;
use reqwest::Method;
use serde_json::{Value, json};

use super::admin_client::AdminClient;
use super::output::{self, rows};

const COLUMNS: [&str; 7] = [
    "id", "url", "pending", "failing", "failed", "stopped", "types",
];

#[derive(Subcommand)]
pub enum Command {
    /// Add an endpoint, and print its secret
    #[command(alias = "create")]
    Add {
        url: String,
        /// Event types, order.* or claim.*, separated by commas [default: order.*]
        #[arg(long, value_delimiter = ',')]
        types: Option<Vec<String>>,
    },
    /// List the endpoints and their backlogs
    List,
    /// Change an endpoint's URL or types; its backlog stays
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    Edit {
        id: String,
        #[arg(long, group = "change")]
        url: Option<String>,
        #[arg(long, group = "change", value_delimiter = ',')]
        types: Option<Vec<String>>,
    },
    /// Print a new secret; the old one signs too for a day
    Rotate { id: String },
    /// Deliver failing events again, to one endpoint or to all
    Replay { id: Option<String> },
    /// Remove an endpoint, and drop its backlog
    #[command(alias = "delete")]
    Remove { id: String },
}

pub async fn run(command: Command, admin: &AdminClient) -> anyhow::Result<()> {
    let request = match command {
        Command::Add { url, types } => admin
            .request(Method::POST, &["webhooks"])
            .json(&json!({"url": url, "types": types})),
        Command::Edit { id, url, types } => admin
            .request(Method::PATCH, &["webhooks", &id])
            .json(&json!({"url": url, "types": types})),
        Command::Rotate { id } => admin.request(Method::POST, &["webhooks", &id, "rotate"]),
        Command::List => return admin.print(&admin.get(&["webhooks"]).await?, table),
        Command::Replay { id } => {
            let request = admin
                .request(Method::POST, &["events", "replay"])
                .query(&[("webhook", id)]);
            return admin.print(&admin.json(request).await?, |replayed| {
                format!("Events to be delivered again: {}.", replayed["events"])
            });
        }
        Command::Remove { id } => {
            admin
                .send(admin.request(Method::DELETE, &["webhooks", &id]))
                .await?;
            return admin.print(&json!({"removed": id}), |_| format!("Removed {id}."));
        }
    };
    admin.print(&admin.json(request).await?, |webhook| {
        output::fields(&flattened(webhook))
    })
}

fn table(list: &Value) -> String {
    let webhooks: Vec<_> = rows(&list["webhooks"]).iter().map(flattened).collect();
    output::table(&webhooks, &COLUMNS)
}

fn flattened(webhook: &Value) -> Value {
    let types: Vec<_> = rows(&webhook["types"]).iter().map(output::text).collect();
    let backlog = &webhook["backlog"];
    json!({
        "id": webhook["id"],
        "url": webhook["url"],
        "types": types.join(","),
        "secret": webhook["secret"],
        "pending": backlog["pending"],
        "failing": backlog["failing"],
        "failed": backlog["failed"],
        "stopped": backlog["stopped"],
    })
}
