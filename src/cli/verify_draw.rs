//! `sale verify-draw`: repeats a draw for its operator, from the ledger's entrants and with their names.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use anyhow::{Context, ensure};
use serde_json::json;

use super::admin_client::AdminClient;
use super::verdict::Verdict;
use super::verify_proof::{conclusion, parse_digest};
use crate::sale::{
    DrawPhase, Entrant, PublicDraw, SaleId, Seed, beacon_checks, entries_digest, replay,
};

pub async fn run(
    admin: &AdminClient,
    sale: &SaleId,
    noted_commitment: Option<&str>,
) -> anyhow::Result<Verdict> {
    let noted_commitment = noted_commitment.map(parse_digest).transpose()?;
    let mut standing = admin.get(&["sales", sale.as_str()]).await?;
    let draw: Option<PublicDraw> = serde_json::from_value(standing["draw"].take())?;
    let PublicDraw {
        commitment,
        seed,
        state,
        lot,
    } = draw.context("this sale has no draw")?;
    let seed_text = seed.context("the draw has not taken place; its seed is still secret")?;
    ensure!(
        state != Some(DrawPhase::AwaitingBeacon),
        "the draw is waiting for its beacon"
    );
    ensure!(state == Some(DrawPhase::Drawn), "the draw is still running");
    let seed = Seed::from(seed_text.clone());
    let units: BTreeMap<String, i64> = serde_json::from_value(standing["drawn_units"].take())?;

    let mut entrants = read_entrants(admin, sale).await?;
    let mixed = lot.beacon.as_ref().map(|round| seed.mixed_with(round));
    entrants.sort_by_cached_key(|entrant| match &mixed {
        Some(mixed) => mixed.rank(&entrant.entry.ticket),
        None => entrant
            .rank
            .unwrap_or_else(|| seed.rank(entrant.buyer.as_str())),
    });
    let ranked = entrants
        .iter()
        .map(|entrant| (entrant.buyer.as_str(), &entrant.entry));
    let mut found = replay(
        ranked,
        units.iter().map(|(sku, units)| (&**sku, *units)).collect(),
    );

    let taking_part = entrants
        .iter()
        .filter(|entrant| !entrant.left_early)
        .map(|entrant| &entrant.entry);
    let mut checks = vec![
        (
            seed.commitment() == noted_commitment.unwrap_or(commitment),
            "the seed does not match the commitment",
        ),
        (
            lot.entries_digest
                .is_none_or(|digest| digest == entries_digest(&units, taking_part)),
            "the entrants do not match their published digest",
        ),
    ];
    checks.extend(
        lot.beacon
            .iter()
            .flat_map(|round| beacon_checks(round, lot.beacon_after)),
    );
    found.problems.extend(
        checks
            .into_iter()
            .filter(|(holds, _)| !holds)
            .map(|(_, problem)| problem.into()),
    );

    let report = json!({
        "ok": found.problems.is_empty(),
        "seed": seed_text,
        "commitment": seed.commitment(),
        "entrants": entrants.len(),
        "removed": found.removed,
        "winners": found.winners,
        "problems": found.problems,
    });
    admin.print(&report, |_| {
        format!(
            "{} entrants, {} removed by the operator, {} winners.\nSeed: {seed_text}\n{}",
            entrants.len(),
            found.removed,
            found.winners.len(),
            conclusion(
                &found.problems,
                "The seed matches the commitment and reproduces the winners."
            ),
        )
    })?;
    Ok(Verdict::good_if(found.problems.is_empty()))
}

async fn read_entrants(admin: &AdminClient, sale: &SaleId) -> anyhow::Result<Vec<Entrant>> {
    let mut parsed = Vec::new();
    let collect = |entrant| {
        parsed.push(serde_json::from_value(entrant));
        ControlFlow::Continue(())
    };
    let _ = admin
        .each(&["sales", sale.as_str(), "entrants"], &[], collect)
        .await?;
    Ok(parsed.into_iter().collect::<Result<_, _>>()?)
}
