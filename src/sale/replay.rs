//! Repeats a draw, going down its ranking. It shares nothing with the code that gave out the units.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ClaimState, Reason};

/// What has become of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It has had an order, from the draw or from the waiting list.
    Won,
    NotWon,
    Blocked,
    Aborted,
    /// Its buyer left, or went on to another claim.
    Withdrawn,
}

impl Outcome {
    pub fn of(state: ClaimState, reason: Option<Reason>) -> Self {
        match (state, reason) {
            _ if state.is_order() => Self::Won,
            (ClaimState::Waiting, _) | (_, Some(Reason::NoStock)) => Self::NotWon,
            (_, Some(Reason::Blocked)) => Self::Blocked,
            (_, Some(Reason::Aborted)) => Self::Aborted,
            _ => Self::Withdrawn,
        }
    }
}

/// One claim in a draw, as it was entered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DrawEntry {
    pub ticket: String,
    pub sku: String,
    pub quantity: u16,
    pub outcome: Outcome,
}

#[derive(Default)]
pub struct Replay<'a> {
    pub winners: Vec<&'a str>,
    /// Entrants whom the operator took out.
    pub removed: usize,
    /// Entries that would have won, had they not been withdrawn. Only their buyers can tell who did that.
    pub withdrawn_winners: usize,
    /// Those that won a unit which came back, or was added.
    pub later_winners: usize,
    /// Whatever the orders show that the ranking does not explain.
    pub problems: Vec<String>,
}

/// Takes the entries best first, each with its name, and the units that each sku had at the draw.
pub fn replay<'a>(
    ranked: impl IntoIterator<Item = (&'a str, &'a DrawEntry)>,
    mut units: HashMap<&'a str, i64>,
) -> Replay<'a> {
    let mut replay = Replay::default();
    // Per sku, the smallest quantity that went without an order so far.
    let mut passed_over: HashMap<&str, i64> = HashMap::new();
    for (name, entry) in ranked {
        let quantity = i64::from(entry.quantity);
        let left = units.entry(&entry.sku).or_default();
        let fits = quantity <= *left;
        match entry.outcome {
            Outcome::Withdrawn => {
                replay.withdrawn_winners += usize::from(fits);
                continue;
            }
            // An abort also ends the standby of those whom the draw had passed over.
            Outcome::Aborted if !fits => {}
            Outcome::Blocked | Outcome::Aborted => {
                replay.removed += 1;
                continue;
            }
            Outcome::Won | Outcome::NotWon => {}
        }
        if fits {
            *left -= quantity;
            replay.winners.push(name);
        }
        let has_order = entry.outcome == Outcome::Won;
        replay.later_winners += usize::from(has_order && !fits);
        let is_behind_one_passed_over = passed_over
            .get(&*entry.sku)
            .is_some_and(|smallest| *smallest <= quantity);
        if fits && !has_order {
            replay
                .problems
                .push(format!("{name} should have won, but has no order"));
        }
        if !fits && has_order && is_behind_one_passed_over {
            replay.problems.push(format!(
                "{name} has an order ahead of a better-ranked entrant"
            ));
        }
        if !has_order && !is_behind_one_passed_over {
            passed_over.insert(&entry.sku, quantity);
        }
    }
    replay
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each entrant is a quantity, and `+` with an order, `-` without, `b` blocked, `a` aborted or
    /// `w` withdrawn. They are named by their rank, from 1. There are three units.
    fn replayed(entrants: &str) -> (String, usize, Vec<String>) {
        let entry = |(rank, text): (u32, &str)| DrawEntry {
            ticket: rank.to_string(),
            sku: "a".into(),
            quantity: text[..1].parse().unwrap(),
            outcome: match &text[1..] {
                "+" => Outcome::Won,
                "b" => Outcome::Blocked,
                "a" => Outcome::Aborted,
                "w" => Outcome::Withdrawn,
                _ => Outcome::NotWon,
            },
        };
        let ranked: Vec<_> = (1..).zip(entrants.split(' ')).map(entry).collect();
        let replay = replay(
            ranked.iter().map(|entry| (&*entry.ticket, entry)),
            [("a", 3)].into(),
        );
        (replay.winners.concat(), replay.removed, replay.problems)
    }

    #[test]
    fn an_honest_draw_is_reproduced() {
        for (entrants, winners, removed) in [
            ("1+ 1+ 1+ 1-", "123", 0),
            ("2+ 2- 1+ 1-", "13", 0),
            ("1b 3+ 1-", "2", 1),
            ("1w 3+ 1-", "2", 0),
            ("1+ 2a 3a", "1", 1),
            // Units came back, and went to standby in order.
            ("3+ 2- 1+ 1-", "1", 0),
        ] {
            assert_eq!(
                replayed(entrants),
                (winners.into(), removed, vec![]),
                "{entrants}"
            );
        }
    }

    #[test]
    fn a_winner_who_was_withdrawn_is_counted_with_the_one_who_took_their_place() {
        let entries = [
            Outcome::Withdrawn,
            Outcome::Won,
            Outcome::Withdrawn,
            Outcome::Won,
        ]
        .map(|outcome| DrawEntry {
            ticket: String::new(),
            sku: "a".into(),
            quantity: 1,
            outcome,
        });
        let found = replay(entries.iter().map(|entry| ("", entry)), [("a", 1)].into());
        assert_eq!((found.withdrawn_winners, found.later_winners), (1, 1));
    }

    #[test]
    fn a_skipped_winner_and_a_jumped_queue_are_named() {
        assert_eq!(
            replayed("1+ 1- 1+").2,
            ["2 should have won, but has no order"]
        );
        assert_eq!(
            replayed("3+ 1- 2+").2,
            ["3 has an order ahead of a better-ranked entrant"]
        );
    }
}
