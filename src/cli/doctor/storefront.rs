//! Checks the storefront's settings, where they are present.

use serde_json::Value;

use super::findings::Findings;
use crate::cli::admin_client::{self, AdminClient};
use crate::cli::output::rows;
use crate::storefront::{Check, Storefront};

pub fn record_checks(checks: Vec<Check>, findings: &mut Findings) {
    for Check { subject, result } in checks {
        match result {
            Ok(()) => findings.require(true, subject, ""),
            Err(error) => findings.fail(format!("{subject} failed"), format!("{error:#}")),
        }
    }
}

async fn webhooks(admin: admin_client::Options) -> anyhow::Result<Value> {
    AdminClient::new(admin)?.get(&["webhooks"]).await
}

pub async fn check(storefront: &Storefront, admin: admin_client::Options, findings: &mut Findings) {
    record_checks(storefront.run_checks().await, findings);
    // The doctor may run before any storefront has started.
    if let Err(error) = storefront.check_public_url().await {
        findings.warn(
            error,
            "start a storefront, and route /checkout and the paths below it there",
        );
    }
    if !storefront.needs_webhook() {
        return;
    }
    let list = match webhooks(admin).await {
        Ok(list) => list,
        Err(error) => {
            return findings.warn(
                "the storefront's webhook is not checked",
                format!("{error:#}"),
            );
        }
    };
    // The default endpoint's address is in the workers' settings, and may be the storefront's.
    let may_be_its = |webhook: &&Value| {
        webhook["url"]
            .as_str()
            .is_none_or(|url| url.ends_with("/hooks/flashsale"))
    };
    let own: Vec<_> = rows(&list["webhooks"]).iter().filter(may_be_its).collect();
    let gets = |kind: &str| {
        own.iter()
            .any(|webhook| rows(&webhook["types"]).contains(&kind.into()))
    };
    let remediation =
        "run: flashsale webhook add http://STOREFRONT/hooks/flashsale --types 'order.*'";
    findings.require(
        gets("order.cancelled"),
        "a webhook tells the storefront of orders",
        remediation,
    );
    let is_keeping_up = own
        .iter()
        .all(|webhook| webhook["backlog"]["failed"] == 0 && webhook["backlog"]["stopped"] == false);
    findings.require(
        is_keeping_up,
        "no event for it has been given up",
        "see its log, then run: flashsale webhook replay",
    );
}
