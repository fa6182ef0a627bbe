//! What the ledger already holds on some buyers.

use foldhash::HashMap;

use super::connection::Session;
use super::error::Result;
use super::param::array;
use super::sql;
use crate::sale::{Buyer, ClaimId, History, PastClaim};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Claimant<'a> {
    pub sale_key: i32,
    pub buyer: &'a str,
}

#[derive(Default)]
pub(super) struct Histories<'a> {
    by_claimant: HashMap<Claimant<'a>, History>,
}

/// Every list entry that would block one of `buyers`, and that buyer's number, counted from 1.
fn list_block_entries(buyers: &[&str]) -> (Vec<i64>, Vec<String>) {
    let mut numbered_entries = Vec::new();
    for (number, id) in (1..).zip(buyers) {
        for spelling in id.parse::<Buyer>().iter().flat_map(Buyer::list_spellings) {
            let entries = spelling
                .get_domain_entry()
                .into_iter()
                .chain([spelling.as_str()]);
            numbered_entries.extend(entries.map(|entry| (number, entry.to_owned())));
        }
    }
    numbered_entries.into_iter().unzip()
}

impl<'a> Histories<'a> {
    pub async fn read(
        db: &Session,
        mut claimants: Vec<Claimant<'a>>,
        with_blocks: bool,
    ) -> Result<Self> {
        // In the index's order, so that neighbouring probes share pages.
        claimants.sort_unstable();
        claimants.dedup();
        let mut histories = Self::default();
        histories.by_claimant.reserve(claimants.len());

        let sales = array(&claimants, |claimant| claimant.sale_key);
        let buyers = array(&claimants, |claimant| claimant.buyer);
        let (numbers, entries) = list_block_entries(if with_blocks { &buyers } else { &[] });
        let entries = array(&entries, String::as_str);
        for row in db
            .query(
                sql!("buyer_histories"),
                &[&sales, &buyers, &numbers, &entries],
            )
            .await?
        {
            let number: i64 = row.get("n");
            let claimant = claimants[number as usize - 1];
            match row.get("id") {
                Some(id) => histories.of(claimant).note(PastClaim {
                    id: ClaimId(id),
                    number: row.get::<_, i32>("claim_number") as u8,
                    quantity: row.get::<_, i32>("quantity") as u16,
                    state: row.try_get("state")?,
                    reason: row.try_get("reason")?,
                }),
                None => histories.of(claimant).blocked = true,
            }
        }
        Ok(histories)
    }

    pub fn of(&mut self, claimant: Claimant<'a>) -> &mut History {
        self.by_claimant.entry(claimant).or_default()
    }
}
