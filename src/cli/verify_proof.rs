//! `verify-draw FILE`: checks a draw's proof, with no token and no server.

use std::path::Path;

use anyhow::{Context, ensure};
use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::output;
use super::verdict::Verdict;
use crate::sale::{Buyer, Chain, DrawEntry, MAX_NUMBER, Outcome, Proof, Ticket, Time};
use crate::text_file::read_text;

/// Some twelve million entries.
const MAX_PROOF_BYTES: u64 = 1 << 30;
const DIGEST_BYTES: usize = 32;
const MAX_PROBLEMS_SHOWN: usize = 100;

/// What a sceptic knows apart from the file.
#[derive(Args)]
pub struct Knowledge {
    /// The commitment as you noted it before the draw
    #[arg(long)]
    pub commitment: Option<String>,
    /// The entries_digest or the result_digest, as the sale showed it
    #[arg(long)]
    digest: Option<String>,
    /// The beacon_after, as the sale showed it before that time
    #[arg(long, value_name = "TIME")]
    beacon_after: Option<Time>,
    /// Find this ticket in the file
    #[arg(long, conflicts_with = "buyer")]
    ticket: Option<String>,
    /// Find this buyer's ticket in the file, which also shows that it is theirs
    #[arg(long, requires = "salt")]
    buyer: Option<Buyer>,
    /// The salt from that buyer's result
    #[arg(long, requires = "buyer")]
    salt: Option<String>,
}

impl Knowledge {
    pub fn needs_a_file(&self) -> bool {
        self.digest.is_some() || self.beacon_after.is_some() || self.own_ticket().is_some()
    }

    fn own_ticket(&self) -> Option<String> {
        let typed = |text: &String| text.trim().to_lowercase();
        match self.buyer.as_ref().zip(self.salt.as_ref()) {
            Some((buyer, salt)) => Some(Ticket::with_salt(typed(salt), buyer).ticket),
            None => self.ticket.as_ref().map(typed),
        }
    }
}

#[derive(Serialize)]
struct OwnEntry<'a> {
    sku: &'a str,
    quantity: u16,
    /// Among the entries for that item, from 1.
    rank: usize,
    of: usize,
    outcome: Outcome,
    #[serde(skip)]
    index: usize,
}

pub fn parse_digest(typed: &str) -> anyhow::Result<String> {
    let digest = typed.trim().to_lowercase();
    let is_digest = hex::decode(&digest).is_ok_and(|bytes| bytes.len() == DIGEST_BYTES);
    ensure!(is_digest, "a commitment or a digest is 64 hex digits");
    Ok(digest)
}

pub fn conclusion(problems: &[String], if_none: &str) -> String {
    if problems.is_empty() {
        return if_none.into();
    }
    let mut lines: Vec<_> = problems
        .iter()
        .take(MAX_PROBLEMS_SHOWN)
        .map(|problem| format!("PROBLEM: {problem}"))
        .collect();
    if problems.len() > lines.len() {
        lines.push(format!("And {} more.", problems.len() - lines.len()));
    }
    lines.join("\n")
}

fn read(path: &Path) -> anyhow::Result<Proof> {
    let text = read_text(path, MAX_PROOF_BYTES)?;
    let proof: Proof =
        serde_json::from_str(&text).context("it is not a draw's proof, or is cut short")?;
    // The file comes from someone else, and parts of it are printed.
    let has_controls = proof
        .entries
        .iter()
        .flat_map(|entry| [&entry.ticket, &entry.sku])
        .chain([
            &proof.commitment,
            &proof.entries_digest,
            &proof.result_digest,
        ])
        .any(|text| text.contains(char::is_control));
    ensure!(!has_controls, "it holds control characters");
    Ok(proof)
}

fn own_entries<'a>(proof: &'a Proof, ticket: &str) -> Vec<OwnEntry<'a>> {
    let own = proof
        .entries
        .iter()
        .enumerate()
        .filter(|(_, entry)| entry.ticket == ticket);
    let placed = own.map(|(index, entry)| {
        let rivals_in = |entries: &[DrawEntry]| {
            entries
                .iter()
                .filter(|rival| rival.sku == entry.sku)
                .count()
        };
        OwnEntry {
            sku: &entry.sku,
            quantity: entry.quantity,
            rank: rivals_in(&proof.entries[..=index]),
            of: rivals_in(&proof.entries),
            outcome: entry.outcome,
            index,
        }
    });
    placed.take(MAX_NUMBER.into()).collect()
}

fn what_it_shows(proof: &Proof) -> String {
    match (&proof.beacon, proof.beacon_after) {
        (Some(round), Some(after)) if round.chain == Chain::quicknet() => format!(
            "Round {} of drand's quicknet ranked the entries. If their digest and {after} \
             were both public before that time, and no other time was, nobody could steer the ranking.",
            round.round
        ),
        (Some(round), _) => format!(
            "Round {} of a beacon that is NOT drand's quicknet ranked the entries. Whoever holds its key \
             could know the ranking in advance.",
            round.round
        ),
        (None, _) => "The draw had no beacon, so the operator could know the ranking in advance. The file cannot \
            show that its order follows from the seed; each entrant can check their own place with --buyer and --salt."
            .into(),
    }
}

pub fn run(path: &Path, known: &Knowledge, wants_json: bool) -> anyhow::Result<Verdict> {
    let commitment = known.commitment.as_deref().map(parse_digest).transpose()?;
    let digest = known.digest.as_deref().map(parse_digest).transpose()?;
    let mut proof = read(path).with_context(|| path.display().to_string())?;
    let mut problems = proof.flaws();
    let ticket = known.own_ticket();
    let own = ticket.as_ref().map(|ticket| own_entries(&proof, ticket));
    if let Some((buyer, own)) = known.buyer.as_ref().zip(own.as_ref())
        && problems.is_empty()
        && !own
            .iter()
            .all(|entry| proof.is_in_band_of(buyer, entry.index))
    {
        problems.push("your entry is not where the seed puts it".into());
    }
    if own.as_ref().is_some_and(Vec::is_empty) {
        problems.push("your ticket is not among the entries".into());
    }
    if commitment.is_some_and(|noted| noted != proof.commitment) {
        problems.push("the commitment does not match the one that you noted".into());
    }
    if digest.is_some_and(|noted| noted != proof.entries_digest && noted != proof.result_digest) {
        problems.push("the digest that you noted does not match either of the file's".into());
    }
    if known
        .beacon_after
        .is_some_and(|noted| Some(noted) != proof.beacon_after)
    {
        problems.push("beacon_after does not match the time that you noted".into());
    }
    let found = proof.replay();
    problems.extend(found.problems);

    let report = json!({
        "ok": problems.is_empty(),
        "sale": proof.sale,
        "commitment": proof.commitment,
        "entries_digest": proof.entries_digest,
        "result_digest": proof.result_digest,
        "beacon": proof.beacon,
        "is_quicknet": proof.beacon.as_ref().is_some_and(|round| round.chain == Chain::quicknet()),
        "entrants": proof.entries.len(),
        "blocked_before_close": proof.blocked_before_close,
        "removed": found.removed,
        "withdrawn_winners": found.withdrawn_winners,
        "later_winners": found.later_winners,
        "beacon_after": proof.beacon_after,
        "winners": found.winners,
        "yours": own,
        "problems": problems,
    });
    let mut lines = vec![
        format!(
            "{}: {} entries, {} winners.",
            proof.sale,
            proof.entries.len(),
            found.winners.len()
        ),
        format!(
            "The operator removed {} entries before the close, and {} after it.",
            proof.blocked_before_close, found.removed
        ),
        format!(
            "{} entries that would have won were withdrawn after the close; {} others won units that came back or were added.",
            found.withdrawn_winners, found.later_winners
        ),
        format!("commitment      {}", proof.commitment),
        format!("entries_digest  {}", proof.entries_digest),
        format!("result_digest   {}", proof.result_digest),
    ];
    lines.extend(
        proof
            .beacon_after
            .map(|time| format!("beacon_after    {time}")),
    );
    for entry in own.iter().flatten() {
        let outcome = output::text(&json!(entry.outcome)).replace('_', " ");
        lines.push(format!(
            "Your entry for {} x {} ranks {} of {}: {outcome}.",
            entry.quantity, entry.sku, entry.rank, entry.of
        ));
    }
    let if_good = format!(
        "The proof holds, provided that the sale showed these values too.\n{}",
        what_it_shows(&proof)
    );
    lines.push(conclusion(&problems, &if_good));
    output::line(if wants_json {
        format!("{report:#}")
    } else {
        lines.join("\n")
    })?;
    Ok(Verdict::good_if(problems.is_empty()))
}
