//! `flashsale sale recover`.

use clap::Args;
use reqwest::Method;
use serde_json::Value;

use super::admin_client::AdminClient;
use super::output::{self, rows};
use super::prompt;
use crate::sale::SaleId;

const ORDER_COLUMNS: [&str; 7] = [
    "id",
    "buyer",
    "sku",
    "quantity",
    "ledger",
    "redis",
    "reference",
];

#[derive(Args)]
pub struct Options {
    sale: SaleId,
    /// Only show what has been forgotten
    #[arg(long, conflicts_with = "discard")]
    dry_run: bool,
    /// Drop it for good instead. Units that were sold since the backup will be sold again
    #[arg(long)]
    discard: bool,
    /// Do not ask on a terminal
    #[arg(long)]
    yes: bool,
}

pub async fn run(options: Options, admin: &AdminClient) -> anyhow::Result<()> {
    let Options {
        sale,
        dry_run,
        discard,
        yes,
    } = options;
    let call = async |method| {
        admin
            .json(admin.request(method, &["sales", sale.as_str(), "recovery"]))
            .await
    };
    if dry_run {
        return admin.print(&call(Method::GET).await?, describe);
    }
    let (method, action, done) = match discard {
        true => (Method::DELETE, "dropped for good", "Dropped."),
        false => (Method::POST, "written back", "Written back."),
    };
    let mut is_shown = false;
    if prompt::is_asked(yes) {
        let found = call(Method::GET).await?;
        if found["has_evidence"] == true {
            prompt::require_typed(
                &format!("{}\n\nThis will be {action}.", describe(&found)),
                sale.as_str(),
            )?;
            is_shown = true;
        }
    }
    admin.print(&call(method).await?, |found| {
        let next = format!(
            "{done} If the sale still exists, it is paused. A shop with its own checkout must repeat \
             its last confirmations and cancellations. Then run: flashsale sale resume {sale}"
        );
        match (found["has_evidence"] == true, is_shown) {
            (false, _) => describe(found),
            (true, true) => next,
            (true, false) => format!("{}\n\n{next}", describe(found)),
        }
    })
}

fn describe(found: &Value) -> String {
    let mut parts = Vec::new();
    if found["has_evidence"] == false {
        parts.push("Redis knows nothing of this sale that Postgres lacks.".into());
    } else {
        parts.push(summary_of_claims(&found["claims"]));
    }
    let charge_columns = ["order", "buyer", "sku", "amount", "reference"];
    if let Some(table) = output::table_if_any(&found["charges"], &charge_columns) {
        parts.push(format!(
            "Charges at the payment provider whose orders Postgres lacks:\n{table}"
        ));
    }
    let orders = rows(&found["orders"]);
    if !orders.is_empty() {
        let heading = format!(
            "{} of their orders, with the state in each store:",
            orders.len()
        );
        parts.push(format!(
            "{heading}\n{}",
            output::table(orders, &ORDER_COLUMNS)
        ));
    }
    parts.extend(rows(&found["edits"]).iter().map(describe_edit));
    parts.extend(rows(&found["notes"]).iter().map(output::text));
    parts.join("\n\n")
}

fn summary_of_claims(counts: &Value) -> String {
    let counts = counts.as_object().into_iter().flatten();
    let counts: Vec<_> = counts
        .map(|(state, count)| format!("{count} {state}"))
        .collect();
    if counts.is_empty() {
        return "Redis has no claim that Postgres has forgotten.".into();
    }
    format!(
        "Claims that Postgres has forgotten, or has in an earlier state: {}.",
        counts.join(", ")
    )
}

fn describe_edit(edit: &Value) -> String {
    let field = output::text(&edit["field"]);
    if field != "items" {
        let [ledger, redis] = ["ledger", "redis"].map(|store| output::text(&edit[store]));
        return format!("{field} is {ledger} in Postgres, and {redis} in Redis.");
    }
    let table = |store| output::table(rows(&edit[store]), &["sku", "name", "price", "stock"]);
    format!(
        "Items in Postgres:\n{}\n\nItems in Redis:\n{}",
        table("ledger"),
        table("redis")
    )
}
