//! `flashsale order ...`.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use reqwest::Method;
use serde_json::{Value, json};

use super::admin_client::AdminClient;
use super::{download, output};
use crate::sale::{OrderId, SaleId, Time};

#[derive(Subcommand)]
pub enum Command {
    /// List a sale's orders
    List {
        sale: SaleId,
        #[arg(long)]
        buyer: Option<String>,
        /// reserved, paid, expired or cancelled
        #[arg(long)]
        state: Option<String>,
        #[arg(long, default_value_t = 1000)]
        limit: usize,
    },
    /// Show one order with its payments
    Show { order: OrderId },
    /// Record an order's payment
    Confirm {
        order: OrderId,
        /// The payment's id
        #[arg(long)]
        reference: String,
    },
    /// Release an order's units
    Cancel {
        order: OrderId,
        /// For a paid order. This moves money: the storefront refunds a payment that it took. Refund any other yourself
        #[arg(long)]
        refunded: bool,
        /// Cancel a paid order, and refund nothing
        #[arg(long, conflicts_with = "refunded")]
        keep_payment: bool,
        /// With `false`, also lower the stock, so that the units are not sold again
        #[arg(long, value_name = "BOOL", default_value_t = true, action = clap::ArgAction::Set)]
        restock: bool,
        /// The same as `--restock false`
        #[arg(long, conflicts_with = "restock")]
        no_restock: bool,
    },
    /// Move an order to another item, or lower its quantity. The unit price stays
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    Change {
        order: OrderId,
        #[arg(long, group = "change")]
        sku: Option<String>,
        #[arg(long, group = "change")]
        quantity: Option<u16>,
        /// Required to lower a paid order. This moves money: the storefront refunds the difference of a payment that it took
        #[arg(long)]
        refunded: bool,
    },
    /// Move a running deadline later
    Extend {
        order: OrderId,
        #[arg(long, value_name = "TIME")]
        pay_by: Time,
        /// Also accept a time before the current deadline
        #[arg(long)]
        shorten: bool,
    },
    /// Write all of a sale's orders as CSV
    Export {
        sale: SaleId,
        /// All claims instead, winners or not
        #[arg(long)]
        claims: bool,
        /// Write to this file, not to standard output
        #[arg(short, long)]
        output: Option<PathBuf>,
    },
}

pub async fn run(command: Command, admin: &AdminClient) -> anyhow::Result<()> {
    let post = |order: OrderId, action, body: Value| {
        admin
            .request(Method::POST, &["orders", &order.to_string(), action])
            .json(&body)
    };
    let request = match command {
        Command::Show { order } => admin.request(Method::GET, &["orders", &order.to_string()]),
        Command::Confirm { order, reference } => {
            post(order, "confirm", json!({"reference": reference}))
        }
        Command::Cancel {
            order,
            refunded,
            keep_payment,
            restock,
            no_restock,
        } => {
            let restock = restock && !no_restock;
            let body =
                json!({"refunded": refunded, "keep_payment": keep_payment, "restock": restock});
            post(order, "cancel", body)
        }
        Command::Change {
            order,
            sku,
            quantity,
            refunded,
        } => post(
            order,
            "change",
            json!({"sku": sku, "quantity": quantity, "refunded": refunded}),
        ),
        Command::Extend {
            order,
            pay_by,
            shorten,
        } => {
            let request = post(
                order,
                "extend",
                json!({"pay_by": pay_by, "shorten": shorten}),
            );
            let extended = admin.json(request).await?;
            if extended["pay_by"] != json!(pay_by) {
                eprintln!(
                    "The deadline is later already, and stays. Add --shorten to move it earlier."
                );
            }
            return admin.print(&extended, output::fields);
        }
        Command::Export {
            sale,
            claims,
            output,
        } => {
            return export(admin, &sale, claims, output.as_deref()).await;
        }
        Command::List {
            sale,
            buyer,
            state,
            limit,
        } => {
            let columns = [
                "id",
                "buyer",
                "sku",
                "quantity",
                "unit_price",
                "state",
                "pay_by",
            ];
            let query = [("buyer", buyer.as_deref()), ("state", state.as_deref())];
            let table = |orders: &[Value]| output::table(orders, &columns);
            return admin
                .print_list(&["sales", sale.as_str(), "orders"], &query, limit, table)
                .await;
        }
    };
    let mut order = admin.json(request).await?;
    // The reply to a change omits the payments. The change is committed even if this read fails.
    if !admin.wants_json && order.get("payments").is_none() {
        let request = admin.request(Method::GET, &["orders", &output::text(&order["id"])]);
        order = admin.json(request).await.unwrap_or(order);
    }
    admin.print(&order, format_order)
}

fn format_order(order: &Value) -> String {
    let mut fields = order.clone();
    fields["money"] = order["money"]["status"].clone();
    fields["refunded_amount"] = order["money"]["amount"].clone();
    // `paid_at` is then the time of an authorization that was never captured.
    if fields["money"] == "not_charged" {
        fields["paid_at"] = Value::Null;
    }
    let columns = ["kind", "state", "amount", "reference", "at", "detail"];
    let mut sections = vec![output::fields(&fields)];
    sections.extend(output::table_if_any(&order["payments"], &columns));
    sections.join("\n\n")
}

async fn export(
    admin: &AdminClient,
    sale: &SaleId,
    claims: bool,
    path: Option<&Path>,
) -> anyhow::Result<()> {
    let name = if claims { "claims.csv" } else { "orders.csv" };
    download::save(admin, &["sales", sale.as_str(), name], path).await
}
