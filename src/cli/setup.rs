//! `sale create`, `sale edit` and `sale clone`.

use std::path::PathBuf;

use anyhow::{Context, anyhow, bail};
use clap::Args;
use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use reqwest::Method;
use reqwest::header::IF_MATCH;
use serde_json::{Value, json};

use super::admin_client::AdminClient;
use super::item_sheet::ItemSheetOptions;
use super::{files, prompt, reports};
use crate::sale::{Sale, SaleId};

#[derive(Args)]
struct Assignments {
    /// Such as title=Encore or tolerance=3; null restores a default. May be repeated
    #[arg(long, value_name = "FIELD=VALUE")]
    set: Vec<String>,
}

#[derive(Args)]
pub struct Create {
    file: PathBuf,
    #[command(flatten)]
    sheet: ItemSheetOptions,
    /// Only check the files
    #[arg(long)]
    dry_run: bool,
    /// Do not ask on a terminal about the warnings of --items
    #[arg(long)]
    yes: bool,
}

#[derive(Args)]
pub struct Edit {
    sale: SaleId,
    file: Option<PathBuf>,
    #[command(flatten)]
    assignments: Assignments,
    #[command(flatten)]
    sheet: ItemSheetOptions,
    /// Refuse if the sale is no longer at this revision, which `show` prints
    #[arg(long, value_name = "REVISION")]
    if_match: Option<String>,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
    /// Do not ask on a terminal about warnings, or before changing a sale that is on
    #[arg(long)]
    yes: bool,
}

#[derive(Args)]
pub struct Copy {
    sale: SaleId,
    new_id: SaleId,
    /// Its other times move with it. Without this, the copy of a sale that has started is paused
    #[arg(long, value_name = "TIME")]
    starts_at: Option<String>,
    /// The zone in which the other times keep their time of day, such as Europe/Berlin [default: this machine's]
    #[arg(long, value_name = "ZONE", requires = "starts_at")]
    time_zone: Option<String>,
    #[command(flatten)]
    assignments: Assignments,
}

/// JSON if it reads as that and the field is not free text; otherwise a string.
fn typed_value(field: &str, text: &str) -> Value {
    let is_free_text = matches!(field, "title" | "description" | "only_group");
    if is_free_text && text != "null" {
        return text.into();
    }
    match files::parse_sale(&format!("{{{}: {text}}}", json!(field))) {
        Ok(mut parsed) => parsed[field].take(),
        Err(_) => text.into(),
    }
}

impl Assignments {
    fn put_into(&self, fields: &mut Value) -> anyhow::Result<()> {
        for assignment in &self.set {
            let (field, text) = assignment
                .split_once('=')
                .context("write --set FIELD=VALUE")?;
            fields[field] = typed_value(field, text);
        }
        Ok(())
    }
}

/// Returns the sale, unless this was a dry run.
pub async fn create(options: Create, admin: &AdminClient) -> anyhow::Result<Option<Value>> {
    let mut sale = files::read_sale(&options.file)?;
    let may_prompt = !options.dry_run && prompt::is_asked(options.yes);
    options.sheet.load_items(&mut sale, None, may_prompt)?;
    if options.dry_run {
        Sale::drop_standing(&mut sale);
        let sale = Sale::parse(sale).map_err(|refusal| anyhow!("{}", refusal.detail()))?;
        let describe_sale = |_: &Value| format!("{} is valid. Nothing was saved.", sale.id);
        return admin.print(&json!(sale), describe_sale).map(|()| None);
    }
    let request = admin.request(Method::POST, &["sales"]).json(&sale);
    admin.json(request).await.map(Some)
}

/// The zone that `starts_at` names, or else this machine's if the offset is that zone's or `Z`.
fn infer_time_zone(starts_at: &str) -> Option<String> {
    if let Ok(zoned) = starts_at.parse::<ZonedDateTime>() {
        return zoned.time_zone().iana_name().map(Into::into);
    }
    let zone = TimeZone::try_system().ok()?;
    let name = zone.iana_name()?;
    let is_consistent = format!("{starts_at}[{name}]")
        .parse::<ZonedDateTime>()
        .is_ok();
    is_consistent.then(|| name.into())
}

pub async fn copy(options: Copy, admin: &AdminClient) -> anyhow::Result<Value> {
    let mut fields = json!({"id": options.new_id});
    if let Some(start) = options.starts_at {
        let time_zone = options.time_zone.or_else(|| infer_time_zone(&start));
        if time_zone.is_none() {
            eprintln!(
                "warning: the offset of --starts-at is not this machine's, so clock changes are \
                 ignored; give --time-zone to keep the other times in local time"
            );
        }
        fields["starts_at"] = start.into();
        fields["time_zone"] = time_zone.into();
    }
    options.assignments.put_into(&mut fields)?;
    let path = ["sales", options.sale.as_str(), "clone"];
    admin
        .json(admin.request(Method::POST, &path).json(&fields))
        .await
}

fn describe(preview: &Value) -> String {
    let changes = reports::changes(preview);
    if changes.is_empty() {
        "Nothing would change.".into()
    } else {
        changes.join("\n")
    }
}

/// Gives the sale, unless this was a dry run.
pub async fn edit(options: Edit, admin: &AdminClient) -> anyhow::Result<Option<Value>> {
    let mut fields = options
        .file
        .map_or(Ok(json!({})), |file| files::read_sale(&file))?;
    options.assignments.put_into(&mut fields)?;
    let path = ["sales", options.sale.as_str()];
    if options.sheet.items.is_some() {
        let current_sale = admin.json(admin.request(Method::GET, &path)).await?;
        let may_prompt = !options.dry_run && prompt::is_asked(options.yes);
        options
            .sheet
            .load_items(&mut fields, Some(&current_sale), may_prompt)?;
    }
    if fields == json!({}) {
        bail!("nothing to change; give a file with some fields, --items, or --set FIELD=VALUE");
    }
    let mut revision = options.if_match;
    if options.dry_run || prompt::is_asked(options.yes) {
        let preview = admin
            .json(
                admin
                    .request(Method::POST, &[path[0], path[1], "preview"])
                    .json(&fields),
            )
            .await?;
        if options.dry_run {
            return admin.print(&preview, describe).map(|()| None);
        }
        if preview["is_live"] == true && !reports::changes(&preview).is_empty() {
            prompt::require_typed(
                &format!("Buyers are in this sale now.\n{}", describe(&preview)),
                "yes",
            )?;
            revision.get_or_insert(preview["revision"].to_string());
        }
    }
    let mut request = admin.request(Method::PATCH, &path).json(&fields);
    if let Some(revision) = revision {
        request = request.header(IF_MATCH, revision);
    }
    admin.json(request).await.map(Some)
}
