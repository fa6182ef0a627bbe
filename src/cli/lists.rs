//! `sale block` and `sale group`.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use reqwest::Method;
use serde_json::{Value, json};

use super::admin_client::AdminClient;
use super::progress::Progress;
use super::prompt;
use crate::api::BuyerSheet;
use crate::import::buyer_list::{ListLimits, parse_buyer_list};
use crate::sale::{SaleId, count_distinct_entries};
use crate::text_file::read_bytes;

/// Stays far below the API's limit on a body, even with the longest ids.
const BUYERS_PER_REQUEST: usize = 12_288;
const LIST_LIMITS: ListLimits = ListLimits {
    max_bytes: 256 << 20,
    max_buyer_count: 5_000_000,
};

#[derive(Args)]
struct ListFile {
    file: PathBuf,
    /// The heading of the column that holds the ids
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
}

#[derive(Args)]
pub struct Block {
    sale: SaleId,
    #[command(flatten)]
    list: ListFile,
    /// Lift the bar instead
    #[arg(long)]
    lift: bool,
}

#[derive(Args)]
pub struct Group {
    sale: SaleId,
    group: String,
    #[command(flatten)]
    list: ListFile,
    /// Take them off the group's list instead
    #[arg(long)]
    remove: bool,
}

pub async fn block(Block { sale, list, lift }: Block, admin: &AdminClient) -> anyhow::Result<()> {
    let sent = send(admin, &["sales", sale.as_str(), "blocked"], &list, lift).await?;
    let done = if lift { "unblocked" } else { "blocked" };
    admin.print(&sent, |_| format!("Buyers {done}: {}.", sent["buyers"]))
}

pub async fn group(
    Group {
        sale,
        group,
        list,
        remove,
    }: Group,
    admin: &AdminClient,
) -> anyhow::Result<()> {
    let sent = send(
        admin,
        &["sales", sale.as_str(), "groups", &group],
        &list,
        remove,
    )
    .await?;
    if sent["is_used"] == false && !remove {
        eprintln!(
            "Neither only_group nor early_access of {sale} names {group:?}, so this has no effect yet."
        );
    }
    admin.print(&sent, |_| {
        format!(
            "Buyers in the file: {}. Members of {group} now: {}.",
            sent["buyers"], sent["members"]
        )
    })
}

/// Gives the last reply, with the count of all distinct buyers in it.
async fn send(
    admin: &AdminClient,
    path: &[&str],
    list: &ListFile,
    takes_off: bool,
) -> anyhow::Result<Value> {
    let BuyerSheet {
        mut buyers,
        warnings,
    } = read_bytes(&list.file, LIST_LIMITS.max_bytes)
        .and_then(|bytes| parse_buyer_list(&bytes, list.column.as_deref(), LIST_LIMITS))
        .with_context(|| list.file.display().to_string())?;
    prompt::confirm_warnings(&warnings, false)?;
    buyers.sort_unstable();
    buyers.dedup();
    let method = if takes_off {
        Method::DELETE
    } else {
        Method::POST
    };
    let progress = Progress::new(
        "{human_pos} of {human_len} buyers",
        Some(buyers.len() as u64),
    );
    let mut reply = Value::Null;
    for (index, chunk) in buyers.chunks(BUYERS_PER_REQUEST).enumerate() {
        let request = admin
            .request(method.clone(), path)
            .json(&json!({"buyers": chunk}));
        reply = match admin.json_with(&progress, request).await {
            failed @ Err(_) if index > 0 => {
                failed.context("only a part was done; run the command again")?
            }
            reply => reply?,
        };
        progress.advance(chunk.len());
    }
    reply["buyers"] = count_distinct_entries(buyers).into();
    Ok(reply)
}
