//! Turns a lane's entries into rows.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use tokio::try_join;

use super::change::{Committed, Transaction};
use super::claim_rows::{Stamped, state_is};
use super::connection::{BEGIN_CHANGE, Ledger, Session};
use super::error::Result;
use super::histories::{Claimant, Histories};
use super::locked_sale::LockedSale;
use super::param::{Param, array};
use crate::sale::{ClaimState, Entry, EntryBody, Lane, SaleId, SetAside, Withdrawal, Witness};

/// The first number spells "flsh".
const TAKE_LANE: &str = "SELECT pg_try_advisory_xact_lock(1718383464, $1) AS is_taken";

pub struct Settled {
    pub set_aside: usize,
    /// Their entries were left alone, since the gate has seen commits of theirs that are lost.
    pub disputed: Vec<SaleId>,
}

impl Ledger {
    /// The witness speaks of the entries' sales. Gives `None` if another worker holds the lane.
    pub async fn settle(
        &self,
        lane: Lane,
        witness: &Witness,
        entries: &[Entry],
        mut set_aside: Vec<SetAside>,
    ) -> Result<Option<Committed<Settled>>> {
        let db = self.lease().await?;
        let lane_number: [&dyn Param; 1] = [&(lane.index() as i32)];
        let ((), taken) =
            try_join!(biased; db.run(BEGIN_CHANGE), db.query(TAKE_LANE, &lane_number))?;
        if !taken[0].get::<_, bool>("is_taken") {
            return db.commit().await.map(|()| None);
        }
        let mut transaction = Transaction::lock(db, witness).await?;
        let Transaction {
            db,
            sales,
            disputed,
            ..
        } = &mut transaction;
        sales.retain(|sale| !disputed.contains(&sale.record.sale.id));
        // Entries can wait only with a sale that the gate has. Any others are set aside below.
        disputed.retain(|sale| {
            witness
                .sales
                .iter()
                .any(|told| told.sale == *sale && told.loaded_head().is_some())
        });

        let mut matched = Vec::new();
        for entry in entries
            .iter()
            .filter(|entry| !disputed.contains(&entry.sale))
        {
            match find_sale(sales, entry) {
                Ok(index) => matched.push((index, entry)),
                Err(reason) => set_aside.push(entry.set_aside(reason)),
            }
        }
        // Who takes part in a draw depends on what came before its close.
        for stretch in
            matched.split_inclusive(|(_, entry)| matches!(entry.body, EntryBody::DrawClosed(_)))
        {
            decide(db, sales, stretch).await?;
            withdraw(db, sales, stretch).await?;
            if let Some((
                index,
                Entry {
                    body: EntryBody::DrawClosed(draw_at),
                    ..
                },
            )) = stretch.last()
            {
                sales[*index].record.close_draw(*draw_at);
            }
        }
        for entry in &set_aside {
            store_set_aside(db, lane, entry).await?;
        }
        let settled = Settled {
            set_aside: set_aside.len(),
            disputed: disputed.clone(),
        };
        transaction.commit(settled).await.map(Some)
    }
}

/// The error says why the entry can never be settled.
fn find_sale(sales: &[LockedSale], entry: &Entry) -> std::result::Result<usize, &'static str> {
    let index = sales
        .binary_search_by(|sale| sale.record.sale.id.cmp(&entry.sale))
        .ok()
        .filter(|index| sales[*index].record.uid == entry.uid)
        .ok_or("the sale is not in the ledger")?;
    let record = &sales[index].record;
    let has_items = entry
        .claims()
        .iter()
        .all(|claim| record.find_stock(claim.item).is_some());
    if has_items {
        Ok(index)
    } else {
        Err("an item is not in the sale")
    }
}

/// Takes each entry with the index of its sale.
async fn decide(db: &Session, sales: &mut [LockedSale], entries: &[(usize, &Entry)]) -> Result<()> {
    let mut claimants = Vec::new();
    for &(index, entry) in entries {
        let sale_key = sales[index].key();
        claimants.extend(entry.claims().iter().map(|claim| Claimant {
            sale_key,
            buyer: claim.buyer.as_str(),
        }));
    }
    if claimants.is_empty() {
        return Ok(());
    }
    let noted_before = array(sales, |sale| sale.claims.len());
    let has_blocks = sales.iter().any(|sale| sale.record.progress.has_blocks);
    let mut histories = Histories::read(db, claimants, has_blocks).await?;

    for &(index, entry) in entries {
        let sale = &mut sales[index];

        for admitted in entry.claims() {
            let claimant = Claimant {
                sale_key: sale.key(),
                buyer: admitted.buyer.as_str(),
            };
            let history = histories.of(claimant);
            // Otherwise it is a replay.
            if !history.has_settled(admitted.id) {
                let claim = sale.record.settle(admitted, entry.at, history);
                history.note(&claim);
                sale.note(claim);
            }
        }
    }

    let mut rows = Vec::new();
    for (sale, first_new) in sales.iter().zip(noted_before) {
        rows.extend(sale.claims[first_new..].iter().map(|claim| Stamped {
            claim,
            version: sale.stamp(),
        }));
    }
    db.insert_claims(&rows).await
}

/// Comes after the entries' claims, which may be the very ones withdrawn.
async fn withdraw(
    db: &Session,
    sales: &mut [LockedSale],
    entries: &[(usize, &Entry)],
) -> Result<()> {
    let mut by_sale: BTreeMap<usize, HashMap<_, &Withdrawal>> = BTreeMap::new();
    for &(index, entry) in entries {
        for withdrawal in entry.withdrawals() {
            let asked = by_sale.entry(index).or_default();
            asked
                .entry((withdrawal.buyer.clone(), withdrawal.claim))
                .or_insert(withdrawal);
        }
    }
    for (index, asked) in by_sale {
        let sale = &mut sales[index];
        let buyers = Vec::from_iter(BTreeSet::from_iter(
            asked.keys().map(|(buyer, _)| buyer.clone()),
        ));
        let mut claims = db
            .claims_of(sale.key(), &buyers, &state_is(ClaimState::is_revocable))
            .await?;
        claims.retain_mut(|claim| {
            let withdrawal = asked.get(&(claim.buyer.clone(), claim.id));
            withdrawal.is_some_and(|withdrawal| sale.record.withdraw(claim, withdrawal))
        });
        sale.save(db, claims).await?;
    }
    Ok(())
}

async fn store_set_aside(db: &Session, lane: Lane, entry: &SetAside) -> Result<()> {
    let insert = "INSERT INTO flashsale.set_aside (lane, stream_id, reason, content) \
        VALUES ($1, $2, $3, $4) ON CONFLICT ON CONSTRAINT set_aside_key DO NOTHING";
    let SetAside {
        stream_id,
        reason,
        content,
    } = entry;
    db.execute(
        insert,
        &[&(lane.index() as i32), &stream_id.as_str(), reason, content],
    )
    .await
    .map(drop)
}
