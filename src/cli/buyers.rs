//! `flashsale buyer`: shows and erases what is held of one buyer.

use clap::Subcommand;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::admin_client::AdminClient;
use super::output::{self, rows};
use super::{prompt, reports};
use crate::api::BuyerIdList;

#[derive(Subcommand)]
pub enum BuyerCommand {
    /// Show all that is held of a buyer; with --json, as an export for them
    Show {
        #[arg(value_name = "BUYER|ORDER")]
        buyer: String,
    },
    /// List the ids of buyers that contain a text, such as a part of an e-mail address
    Find { text: String },
    /// Remove a buyer's id, addresses and payment references for good
    Erase {
        #[arg(value_name = "BUYER|ORDER")]
        buyer: String,
        /// Do not ask on a terminal
        #[arg(long)]
        yes: bool,
    },
}

fn describe_part(part: &Value) -> String {
    let mut lines = vec![format!(
        "{} ({})",
        output::text(&part["title"]),
        output::text(&part["sale"])
    )];
    lines.extend((part["blocked"] == true).then(|| "Blocked.".into()));
    lines.extend(
        rows(&part["groups"])
            .iter()
            .map(|group| format!("In the group {group}.")),
    );
    lines.extend(output::table_if_any(
        &part["claims"],
        &[
            "buyer",
            "sku",
            "quantity",
            "status",
            "reason",
            "claimed_at",
            "address",
        ],
    ));
    lines.extend(output::table_if_any(
        &part["orders"],
        &[
            "id",
            "unit_price",
            "currency",
            "state",
            "pay_by",
            "paid_at",
            "reference",
        ],
    ));
    lines.join("\n")
}

fn describe_buyer(dossier: &Value) -> String {
    let mut sections: Vec<_> = rows(&dossier["sales"]).iter().map(describe_part).collect();
    let history = rows(&dossier["history"]);
    sections.extend((!history.is_empty()).then(|| reports::history_table(history)));
    sections.extend(output::table_if_any(
        &dossier["contacts"],
        &["address", "lang", "zone"],
    ));
    sections.extend(output::table_if_any(
        &dossier["outcomes"],
        &["at", "sale", "route", "status", "code", "request_id"],
    ));
    if sections.is_empty() {
        sections.push(format!("Nothing is held of {}.", dossier["buyer"]));
    }
    sections.extend(
        (dossier["is_complete"] == false)
            .then(|| "Redis did not answer, so this may not be all.".into()),
    );
    sections.join("\n\n")
}

pub async fn buyer(command: BuyerCommand, admin: &AdminClient) -> anyhow::Result<()> {
    let dossier = async |buyer: &str| {
        admin
            .json(
                admin
                    .request(Method::GET, &["buyers"])
                    .query(&[("buyer", buyer)]),
            )
            .await
    };
    match command {
        BuyerCommand::Show { buyer } => admin.print(&dossier(&buyer).await?, describe_buyer),
        BuyerCommand::Find { text } => {
            let request = admin.request(Method::GET, &["buyer-ids"]);
            let reply = admin.json(request.query(&[("contains", text)])).await?;
            let matches = BuyerIdList::deserialize(&reply)?;
            if !matches.is_complete {
                eprintln!("More buyers may match; give a longer text.");
            }
            admin.print(&reply, |_| match matches.buyers.is_empty() {
                true => "No buyer matches.".into(),
                false => matches.buyers.join("\n"),
            })
        }
        BuyerCommand::Erase { buyer, yes } => {
            if prompt::is_asked(yes) {
                let held = describe_buyer(&dossier(&buyer).await?);
                prompt::require_typed(
                    &format!(
                        "{held}\n\nThis cannot be undone. Their orders can then not be shipped from here."
                    ),
                    "erase",
                )?;
            }
            let request = admin
                .request(Method::POST, &["buyers", "erase"])
                .json(&json!({"buyer": buyer}));
            admin.print(&admin.json(request).await?, |erased| {
                format!(
                    "Erased. Sales: {}. Claims: {}.",
                    erased["sales"], erased["claims"]
                )
            })
        }
    }
}
