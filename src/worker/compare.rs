//! Compares gate and ledger once a second. This one loop is the preload at start-up, the recovery
//! from a flush, a failover or a publish that failed, and the finder of lost commits.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};

use super::error::Result;
use super::sign_outs::sync_sign_outs;
use super::stores::Stores;
use crate::gate::{GateError, SignOutCursor, Survey};
use crate::log::warn_sparsely;
use crate::sale::{Goal, Head, Lane, LedgerIdentity, SaleId};

const COMPARE_EVERY: Duration = Duration::from_secs(1);
/// Sales of one lane that catch up at once, so that a large one does not hold up the rest.
const CONCURRENT_CATCH_UPS: usize = 2;

pub(super) async fn keep_comparing(stores: Arc<Stores>, lane: Lane) {
    let mut holder = stores.custody.holder(lane).subscribe();
    let mut sign_out_cursor = None;
    loop {
        let ledger = stores.custody.until_held(lane).await;
        holder.mark_unchanged();
        let next_round = Instant::now() + COMPARE_EVERY;
        let outcome = compare(&stores, lane, &ledger, &mut sign_out_cursor).await;
        {
            let mut status = stores.custody.lane(lane);
            status.cannot_compare = outcome.is_err();
            match outcome {
                Ok(()) => {
                    status.agreed_with = Some(ledger);
                    status.compared_at = Some(Instant::now());
                }
                Err(error) => warn_sparsely!(%error, "cannot compare Redis with Postgres"),
            }
        }
        let _ = tokio::time::timeout_at(next_round.into(), holder.changed()).await;
    }
}

/// What the sale needs, if anything.
fn goal(sale: &SaleId, survey: &Survey, in_ledger: Option<&Head>) -> Option<Goal> {
    if survey.unhealed_evictions.is_some() {
        return Some(Goal::Rebuild);
    }
    if survey.stranded.contains(sale) || survey.halted.contains(sale) {
        return Some(Goal::Latest);
    }
    match in_ledger {
        Some(head) if survey.heads.get(sale) == Some(head) => None,
        Some(head) => Some(Goal::Version(*head)),
        None => Some(Goal::Latest),
    }
}

async fn compare(
    stores: &Stores,
    lane: Lane,
    ledger: &LedgerIdentity,
    sign_out_cursor: &mut Option<SignOutCursor>,
) -> Result<()> {
    let survey = stores.gate.survey(lane).await?;
    stores.metrics.observe_backlog(lane, &survey);
    if survey.owner.as_ref() != Some(ledger) {
        return Err(GateError::NotOwner.into());
    }
    let heads = stores.ledger.heads(lane).await?;

    let sales: BTreeSet<_> = heads.keys().chain(survey.heads.keys()).collect();
    let catch_up =
        |sale| Some(stores.catch_up(ledger, sale, goal(sale, &survey, heads.get(sale))?));
    let catch_ups: Vec<_> = sales.into_iter().filter_map(catch_up).collect();
    // One sale's failure must not keep the others from their turn.
    let outcomes: Vec<_> = stream::iter(catch_ups)
        .buffer_unordered(CONCURRENT_CATCH_UPS)
        .collect()
        .await;
    outcomes.into_iter().collect::<Result<()>>()?;

    if let Some(evictions) = &survey.unhealed_evictions {
        stores
            .gate
            .note_evictions_healed(ledger, lane, evictions)
            .await?;
    }
    // Edges trust the log once its lane is open.
    sync_sign_outs(stores, lane, sign_out_cursor, survey.is_loaded).await?;
    if !survey.is_loaded {
        stores
            .gate
            .open_lane(ledger, lane, &heads.into_keys().collect::<Vec<_>>())
            .await?;
    }
    Ok(())
}
