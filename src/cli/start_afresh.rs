//! `flashsale start-afresh`: frees Redis for a new ledger.

use anyhow::ensure;
use clap::Args;
use futures_util::future::try_join_all;

use super::{output, prompt, settings};
use crate::gate::Gate;
use crate::gate::timing::{BEAT, LEASE};
use crate::sale::Lane;

#[derive(Args)]
pub struct Options {
    /// Do not ask. Required unless this is a terminal
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    redis: settings::Redis,
}

pub async fn run(options: Options) -> anyhow::Result<()> {
    let gate = options.redis.gate()?;
    require_no_worker(&gate).await?;
    let lanes = try_join_all(Lane::all().map(|lane| gate.survey(lane))).await?;
    let sales: usize = lanes.iter().map(|lane| lane.heads.len()).sum();
    let claims: i64 = lanes.iter().map(|lane| lane.backlog).sum();
    let loss = format!("{sales} sales and {claims} claims that were never settled");
    if prompt::is_asked(options.yes) {
        let warning =
            format!("This deletes from Redis {loss}, and all that it knows of their orders.");
        prompt::require_typed(&warning, "afresh")?;
    } else {
        ensure!(
            options.yes,
            "this would delete {loss} from Redis; add --yes to go ahead"
        );
    }
    for lane in Lane::all() {
        gate.clear_lane(lane).await?;
    }
    output::line(format!(
        "Deleted {loss}. Redis now belongs to the next worker that reaches it."
    ))
}

/// Waits for the lease of a worker that has only just stopped.
async fn require_no_worker(gate: &Gate) -> anyhow::Result<()> {
    let is_leased = async || {
        let leases = try_join_all(Lane::all().map(|lane| gate.lease(lane))).await?;
        anyhow::Ok(
            leases
                .iter()
                .any(|lease| lease.renewed_ago.is_some_and(|ago| ago < LEASE)),
        )
    };
    if is_leased().await? {
        tokio::time::sleep(LEASE + 2 * BEAT).await;
        ensure!(
            !is_leased().await?,
            "Redis is in use by workers that have its ledger; stop them first"
        );
    }
    Ok(())
}
