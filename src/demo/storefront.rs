//! Sets the real storefront up, as docs/storefront.md has an operator do.

use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::{Value, json};

use super::pictures::{self, MOSS};
use super::ports::{Ports, url};
use crate::secret::Secret;

const HOOK: &str = "/hooks/flashsale";

pub(super) fn write_site(data_dir: &Path, ports: &Ports) -> anyhow::Result<PathBuf> {
    let folder = data_dir.join("site");
    let outside = url(ports.outside);
    let brand = json!({
        "name": "Ridgeline",
        "color": MOSS.1,
        "logo_url": pictures::address(&outside, "logo", MOSS.0),
        "links": [{"label": "Open the demo's mailbox", "url": format!("{outside}/mailbox")}],
    });
    let english = json!({
        "store_email": "Any e-mail address; no mail leaves this machine",
        "store_code_text": "The code for {address} is in the demo's mailbox. Its link is below.",
    });
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join("brand.json"), brand.to_string())?;
    std::fs::write(folder.join("en.json"), english.to_string())?;
    Ok(folder)
}

/// Gives the webhook's secret.
pub(super) async fn connect(
    client: &reqwest::Client,
    ports: &Ports,
    admin_token: &Secret,
) -> anyhow::Result<String> {
    let call = async |request: reqwest::RequestBuilder| {
        request
            .bearer_auth(admin_token.expose())
            .send()
            .await?
            .error_for_status()
    };
    let webhooks = url(ports.admin) + "/v1/webhooks";
    let hook = url(ports.storefront) + HOOK;
    // An earlier start may have had another port.
    let known: Value = call(client.get(&webhooks)).await?.json().await?;
    for webhook in known["webhooks"].as_array().into_iter().flatten() {
        if let (Some(id), Some(address)) = (webhook["id"].as_str(), webhook["url"].as_str())
            && address.ends_with(HOOK)
        {
            call(
                client
                    .patch(format!("{webhooks}/{id}"))
                    .json(&json!({"url": hook})),
            )
            .await?;
        }
    }
    let endpoint = json!({"url": hook, "types": ["order.*"]});
    let added: Value = call(client.post(&webhooks).json(&endpoint))
        .await?
        .json()
        .await?;
    Ok(added["secret"]
        .as_str()
        .context("the webhook has no secret")?
        .into())
}
