//! The file by which anyone can check a draw. docs/draws.md describes it.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::draw::sha256;
use super::{BeaconRound, Buyer, DrawEntry, Outcome, Record, Replay, SaleId, Seed, Time, replay};

const FORMAT: u32 = 1;
/// The least that a band holds on average. A band is then never empty, so a guessed id always fits.
const ENTRIES_PER_BAND: usize = 16;

/// An entry, with what only the operator may know of it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Entrant {
    pub arrival: u32,
    pub buyer: Buyer,
    pub entry: DrawEntry,
    /// It was withdrawn or blocked before the entrants were fixed.
    pub left_early: bool,
    /// Only for a buyer who has been erased, since it cannot be worked out from their id any more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rank: Option<i64>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DrawnUnits {
    pub sku: String,
    pub units: i64,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    pub format: u32,
    pub sale: SaleId,
    pub commitment: String,
    pub seed: String,
    pub beacon_after: Option<Time>,
    pub beacon: Option<BeaconRound>,
    pub units: Vec<DrawnUnits>,
    pub blocked_before_close: usize,
    /// Without a beacon, a rank follows from a buyer's id, and so would give them away. The file then
    /// says only how many entries lie in each of so many equal ranges of rank.
    pub bands: Option<Vec<usize>>,
    pub entries_digest: String,
    /// SHA-256 of everything else, as compact JSON.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub result_digest: String,
    /// Best first.
    pub entries: Vec<DrawEntry>,
}

/// Fixes all that a ranking turns into winners. It depends on neither the entries' order nor their outcomes.
pub fn entries_digest<'a>(
    units: &BTreeMap<String, i64>,
    entries: impl Iterator<Item = &'a DrawEntry>,
) -> String {
    let mut lines: Vec<_> = entries
        .map(|entry| format!("{}\t{}\t{}\n", entry.ticket, entry.sku, entry.quantity))
        .collect();
    lines.extend(
        units
            .iter()
            .map(|(sku, units)| format!("units\t{sku}\t{units}\n")),
    );
    lines.sort_unstable();
    hex::encode(sha256(lines.concat().as_bytes()))
}

/// Of `count` equal ranges, which is a power of two.
fn band_of(rank: i64, count: usize) -> usize {
    ((u128::from(rank.abs_diff(i64::MIN)) * count as u128) >> 63) as usize
}

impl Proof {
    /// Takes all the entrants, in order of arrival.
    pub fn of(record: &Record, entrants: Vec<Entrant>) -> Self {
        let progress = &record.progress;
        let was_blocked_early =
            |entrant: &&Entrant| entrant.left_early && entrant.entry.outcome == Outcome::Blocked;
        let blocked_before_close = entrants.iter().filter(was_blocked_early).count();
        let rank = record.ranker();
        let taking_part = entrants.into_iter().filter(|entrant| !entrant.left_early);
        let mut ranked: Vec<_> = taking_part
            .map(|entrant| (rank(&entrant.buyer), entrant.entry))
            .collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        let bands = progress.lot.beacon.is_none().then(|| {
            // A buyer's several entries share a rank, and count once.
            let buyers = ranked.chunk_by(|a, b| a.0 == b.0).count();
            let mut bands = vec![0; 1 << (buyers / ENTRIES_PER_BAND).max(1).ilog2()];
            for (rank, _) in &ranked {
                let band = band_of(*rank, bands.len());
                bands[band] += 1;
            }
            bands
        });
        let entries: Vec<_> = ranked.into_iter().map(|(_, entry)| entry).collect();
        let units = progress.drawn_units.iter().map(|(sku, &units)| DrawnUnits {
            sku: sku.clone(),
            units,
        });
        let mut proof = Self {
            format: FORMAT,
            sale: record.sale.id.clone(),
            commitment: progress.seed.commitment(),
            seed: progress.seed.clone().into(),
            beacon_after: progress.lot.beacon_after,
            beacon: progress.lot.beacon.clone(),
            units: units.collect(),
            blocked_before_close,
            bands,
            entries_digest: progress
                .lot
                .entries_digest
                .clone()
                .unwrap_or_else(|| entries_digest(&progress.drawn_units, entries.iter())),
            result_digest: String::new(),
            entries,
        };
        proof.result_digest = proof.digest_of_the_rest();
        proof
    }

    fn digest_of_the_rest(&mut self) -> String {
        let stated = std::mem::take(&mut self.result_digest);
        let json = serde_json::to_vec(self).expect("a proof is JSON");
        self.result_digest = stated;
        hex::encode(sha256(&json))
    }

    /// With one entry a line, so that `grep -n` finds a ticket.
    pub fn into_text(mut self) -> String {
        let entries = std::mem::take(&mut self.entries);
        let header = serde_json::to_string(&self).expect("a proof is JSON");
        let mut text = header
            .strip_suffix("]}")
            .expect("the entries come last")
            .to_owned();
        for (index, entry) in entries.iter().enumerate() {
            let separator = if index == 0 { "" } else { "," };
            let entry = serde_json::to_string(entry).expect("an entry is JSON");
            write!(text, "{separator}\n{entry}").expect("a String takes any write");
        }
        text + "\n]}\n"
    }

    /// What is wrong with the file, apart from who won.
    pub fn flaws(&mut self) -> Vec<String> {
        let seed = Seed::from(self.seed.clone());
        let mut checks = vec![
            (
                self.format == FORMAT,
                "the file's format is not known to this version",
            ),
            (
                seed.commitment() == self.commitment,
                "the seed does not match the commitment",
            ),
            (
                entries_digest(&self.units_by_sku(), self.entries.iter()) == self.entries_digest,
                "the entries and units do not match their digest",
            ),
            (
                self.digest_of_the_rest() == self.result_digest,
                "the file does not match its result_digest",
            ),
        ];
        match (&self.beacon, &self.bands) {
            (Some(round), _) => {
                checks.extend(beacon_checks(round, self.beacon_after));
                let mixed = seed.mixed_with(round);
                let is_in_order = self
                    .entries
                    .iter()
                    .map(|entry| mixed.rank(&entry.ticket))
                    .is_sorted();
                checks.push((
                    is_in_order,
                    "the entries are not in the order that the beacon gives",
                ));
            }
            (None, bands) => {
                let add_up = |bands: &Vec<usize>| {
                    let total = bands
                        .iter()
                        .try_fold(0_usize, |total, band| total.checked_add(*band));
                    bands.len().is_power_of_two() && total == Some(self.entries.len())
                };
                checks.push((
                    bands.as_ref().is_some_and(add_up),
                    "the bands do not add up to the entries",
                ));
                checks.push((self.beacon_after.is_none(), "the beacon's round is missing"));
            }
        }
        checks
            .into_iter()
            .filter(|(holds, _)| !holds)
            .map(|(_, flaw)| flaw.into())
            .collect()
    }

    fn units_by_sku(&self) -> BTreeMap<String, i64> {
        self.units
            .iter()
            .map(|drawn| (drawn.sku.clone(), drawn.units))
            .collect()
    }

    pub fn replay(&self) -> Replay<'_> {
        let units = self.units.iter().map(|drawn| (&*drawn.sku, drawn.units));
        replay(
            self.entries.iter().map(|entry| (&*entry.ticket, entry)),
            units.collect(),
        )
    }

    /// Whether the entry at this index lies where the seed puts this buyer. Only for a file without flaws.
    pub fn is_in_band_of(&self, buyer: &Buyer, index: usize) -> bool {
        let Some(bands) = self.bands.as_ref().filter(|_| self.beacon.is_none()) else {
            return true;
        };
        let band = band_of(
            Seed::from(self.seed.clone()).rank(buyer.as_str()),
            bands.len(),
        );
        let first: usize = bands[..band].iter().sum();
        (first..first + bands[band]).contains(&index)
    }
}

/// Each condition, with what to say if it fails.
pub fn beacon_checks(round: &BeaconRound, after: Option<Time>) -> [(bool, &'static str); 2] {
    let is_the_first =
        after.is_some_and(|time| round.chain.first_round_from(time).0 == round.round);
    [
        (round.is_genuine(), "the beacon's signature is not valid"),
        (
            is_the_first,
            "the round is not the beacon's first from beacon_after",
        ),
    ]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::sale::beacon::tests::real_rounds;
    use crate::sale::testing::record;

    fn buyer(number: u32) -> Buyer {
        format!("buyer-{number}@example.com").parse().unwrap()
    }

    /// An honest draw of ten units among two hundred.
    fn drawn(beacon: Option<BeaconRound>) -> (Record, Proof) {
        let mut record = record(
            10,
            json!({"draw_at": Time(9), "draw_beacon": beacon.is_some()}),
        );
        record.progress.seed = "5eed".repeat(16).into();
        record.close_draw(Time(9));
        if let Some(round) = beacon {
            record.progress.lot.beacon_after = Some(Time(1_692_806_364_000));
            record.begin_ranking(round);
        }
        let mut buyers: Vec<_> = (0..200).map(buyer).collect();
        buyers.sort_by_cached_key(record.ranker());
        let entrant = |(arrival, buyer)| Entrant {
            arrival,
            entry: DrawEntry {
                ticket: record.ticket_of(&buyer),
                sku: "a".into(),
                quantity: 1,
                outcome: if arrival < 10 {
                    Outcome::Won
                } else {
                    Outcome::NotWon
                },
            },
            buyer,
            left_early: false,
            rank: None,
        };
        let proof = Proof::of(&record, (0..).zip(buyers).map(entrant).collect());
        (record, serde_json::from_str(&proof.into_text()).unwrap())
    }

    #[test]
    fn a_forger_who_also_mends_the_result_digest_is_found_out_with_a_beacon() {
        let [_, round_1000] = real_rounds();
        let (_, mut honest) = drawn(Some(round_1000));
        assert_eq!((honest.flaws(), honest.replay().problems), (vec![], vec![]));
        type Forgery = fn(&mut Proof);
        let forgeries: [(Forgery, &str); 8] = [
            (|proof| proof.entries.swap(0, 1), "not in the order"),
            (|proof| drop(proof.entries.remove(3)), "their digest"),
            (|proof| proof.units[0].units = 9, "their digest"),
            (|proof| proof.seed.push('0'), "commitment"),
            (
                |proof| proof.beacon = real_rounds().into_iter().next(),
                "first from",
            ),
            (
                |proof| proof.beacon.as_mut().unwrap().round += 1,
                "signature",
            ),
            (
                |proof| proof.entries[0].outcome = Outcome::NotWon,
                "should have won",
            ),
            (|proof| proof.entries[50].outcome = Outcome::Won, "ahead of"),
        ];
        for (forge, complaint) in forgeries {
            let mut forged = honest.clone();
            forge(&mut forged);
            assert!(forged.flaws().concat().contains("result_digest"));
            forged.result_digest = forged.digest_of_the_rest();
            let found = [forged.flaws(), forged.replay().problems].concat().concat();
            assert!(found.contains(complaint), "{found}");
        }
    }

    #[test]
    fn without_a_beacon_each_buyer_is_in_their_band_and_any_stranger_would_fit_one() {
        let (record, mut proof) = drawn(None);
        assert_eq!(proof.flaws(), [""; 0]);
        assert!(
            proof
                .bands
                .as_ref()
                .unwrap()
                .iter()
                .all(|entries| *entries > 8)
        );
        for buyer in (0..200).map(buyer) {
            let ticket = record.ticket_of(&buyer);
            let index = proof
                .entries
                .iter()
                .position(|entry| entry.ticket == ticket)
                .unwrap();
            assert!(proof.is_in_band_of(&buyer, index));
            assert!(!proof.is_in_band_of(&buyer, (index + 100) % 200));
        }
    }

    #[test]
    fn a_damaged_proof_is_refused_or_found_out_or_says_the_same() {
        let (_, mut proof) = drawn(None);
        let entries = json!(proof.entries);
        let whole = drawn(None).1.into_text();
        assert_eq!(proof.flaws(), [""; 0]);
        crate::fuzz::fuzz(&[&whole], |text| {
            if let Ok(mut proof) = serde_json::from_str::<Proof>(text) {
                let is_sound = proof.flaws().is_empty() & proof.replay().problems.is_empty();
                assert!(!is_sound || json!(proof.entries) == entries);
            }
        });
    }
}
