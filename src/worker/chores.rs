//! Slow work in the background: showing up in the fleet, keeping the count of refused buyers, pruning,
//! and the retention period. All of it is safe for several workers to do at once.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::error::Result;
use super::stores::Stores;
use crate::gate::Announcement;
use crate::gate::timing::ANNOUNCE_EVERY;
use crate::ledger::{Anonymise, Recorded};
use crate::log::warn_sparsely;
use crate::sale::{Author, LANES, Lane, Refusal, SaleId};

const COLLECT_EVERY: Duration = Duration::from_secs(1);
const TIDY_EVERY: Duration = Duration::from_secs(3600);
/// Between two chunks, so that a sale that is running comes first.
const BREATHER: Duration = Duration::from_millis(50);

pub(super) async fn keep_announcing(stores: Arc<Stores>, mut announcement: Announcement) {
    loop {
        // The heartbeat logs a store that is away.
        if stores.custody.may_announce() {
            announcement.trouble = stores.custody.shortcoming();
            let _ = stores.gate.announce(&announcement).await;
        }
        sleep(ANNOUNCE_EVERY).await;
    }
}

async fn collect_demand(stores: &Stores) -> Result<()> {
    while stores.custody.held_lanes().contains(&Lane::FIRST)
        && let Some(batch) = stores.gate.refused().await?
    {
        stores.ledger.add_refused(&batch.refused).await?;
        stores.gate.acknowledge_refused(batch).await?;
    }
    Ok(())
}

pub(super) async fn keep_collecting_demand(stores: Arc<Stores>) {
    loop {
        sleep(COLLECT_EVERY).await;
        if let Err(error) = collect_demand(&stores).await {
            warn_sparsely!(%error, "cannot count refused buyers");
        }
    }
}

async fn anonymise(stores: &Stores, sale: &SaleId) -> std::result::Result<(), Refusal> {
    let author = Author {
        actor: "retention".into(),
        request_id: None,
    };
    while stores
        .commit(sale, Recorded::new(&author, "anonymise", Anonymise))
        .await?
        .outcome
    {
        sleep(BREATHER).await;
    }
    tracing::info!(%sale, "erased its buyers, since the retention period is over");
    Ok(())
}

async fn tidy(stores: &Stores, retention_days: Option<u16>) -> std::result::Result<(), Refusal> {
    while stores.ledger.prune().await? {
        sleep(BREATHER).await;
    }
    let Some(days) = retention_days else {
        return Ok(());
    };
    stores.ledger.erase_old_mentions(days).await?;
    for sale in stores.ledger.sales_past_retention(days).await? {
        if let Err(error) = anonymise(stores, &sale).await {
            warn_sparsely!(%sale, %error, "cannot erase its buyers yet");
        }
    }
    Ok(())
}

pub(super) async fn keep_tidying(stores: Arc<Stores>, retention_days: Option<u16>) {
    loop {
        // Until all lanes are compared, an old version may be the evidence of a restore.
        while stores.custody.agreed_lanes().len() < LANES {
            sleep(COLLECT_EVERY).await;
        }
        if let Err(error) = tidy(&stores, retention_days).await {
            warn_sparsely!(%error, "cannot tidy the ledger");
        }
        sleep(TIDY_EVERY).await;
    }
}
