//! Halts a sale whose commits were lost, and writes back what the gate remembers of them.

use foldhash::{HashMap, HashSet};

use super::change::{Operation, Stance, Step};
use super::claim_rows::Stamped;
use super::connection::{BEGIN_READ, Ledger, Session};
use super::edit::{delete, insert_if_new};
use super::error::Result;
use super::lists::SetListed;
use super::locked_sale::LockedSale;
use super::param::array;
use super::payments::PaymentWrites;
use crate::sale::{
    Buyer, Claim, Code, EventType, HALT_REASON, Position, PublishedRow, Record, Remembered,
    Removal, Seed, Trace,
};

/// A row of the gate's that the ledger does not have, or has in an earlier state.
pub struct Forgotten {
    pub buyer: Buyer,
    pub row: PublishedRow,
    pub known: Option<Claim>,
    /// Another claim of this buyer and number that the ledger takes to be live.
    superseded: Option<Claim>,
}

impl Session {
    /// Of buyers who have been erased since the backup, by their stand-ins. Their rows would otherwise pass for new orders.
    async fn names_before_erasure<'a>(
        &self,
        rows: &'a [(Buyer, PublishedRow)],
    ) -> Result<HashMap<&'a Buyer, Buyer>> {
        let erased = rows
            .iter()
            .filter(|(buyer, _)| buyer.erased_ticket().is_some());
        let erased: HashMap<_, _> = erased
            .map(|(buyer, row)| ((row.position, row.id), buyer))
            .collect();
        let positions: Vec<_> = erased.keys().map(|(position, _)| position.0).collect();
        let claims = self.claims("position = ANY ($1)", &[&positions]).await?;
        let with_stand_in =
            |claim: Claim| Some((*erased.get(&(claim.position, claim.id))?, claim.buyer));
        Ok(claims.into_iter().filter_map(with_stand_in).collect())
    }

    async fn forgotten(
        &self,
        sale_key: i32,
        rows: &[(Buyer, PublishedRow)],
    ) -> Result<Vec<Forgotten>> {
        let names = self.names_before_erasure(rows).await?;
        // A scan may give a row twice.
        let rows: HashMap<_, _> = rows
            .iter()
            .map(|(buyer, row)| ((names.get(buyer).unwrap_or(buyer), row.id), row))
            .collect();
        let mut buyers: Vec<Buyer> = rows.keys().map(|(buyer, _)| (*buyer).clone()).collect();
        buyers.sort_unstable();
        buyers.dedup();
        let mut claims: HashMap<(Buyer, u8), Vec<Claim>> = HashMap::default();
        for claim in self.claims_of(sale_key, &buyers, "true").await? {
            claims
                .entry((claim.buyer.clone(), claim.number))
                .or_default()
                .push(claim);
        }
        let mut forgotten = Vec::new();
        for (&(buyer, _), &row) in &rows {
            // One who was erased and came back has two rows for a slot.
            let own = claims
                .get(&(buyer.clone(), row.number))
                .cloned()
                .unwrap_or_default();
            let known = own.iter().find(|claim| claim.id == row.id).cloned();
            if known.as_ref().is_none_or(|known| row.is_news_to(known)) {
                let superseded = own
                    .into_iter()
                    .find(|claim| claim.state.is_live() && !rows.contains_key(&(buyer, claim.id)));
                forgotten.push(Forgotten {
                    buyer: buyer.clone(),
                    row: row.clone(),
                    known,
                    superseded,
                });
            }
        }
        forgotten.sort_by_key(|forgotten| forgotten.row.position);
        Ok(forgotten)
    }
}

impl Ledger {
    /// Those of the gate's rows that a recovery would write.
    pub async fn forgotten(
        &self,
        record: &Record,
        rows: &[(Buyer, PublishedRow)],
    ) -> Result<Vec<Forgotten>> {
        let db = self.begin(BEGIN_READ).await?;
        let forgotten = db.forgotten(record.progress.key, rows).await?;
        db.commit().await.map(|()| forgotten)
    }
}

/// Pauses a disputed sale. One that the ledger has forgotten altogether is entered again, empty.
pub struct Halt<'a>(pub Option<&'a Remembered>);

impl Operation for Halt<'_> {
    /// Whether the sale was not halted before.
    type Outcome = bool;

    const STANCE: Stance = Stance::NeedsDispute;

    async fn prepare(&self, db: &Session) -> Result<()> {
        let Some(Remembered { listing, key, .. }) = self.0 else {
            return Ok(());
        };
        // It must have been deleted for the gate's sale to take its id.
        let delete_predecessor =
            "DELETE FROM flashsale.sales WHERE id = $1 AND uid <> $2 AND claims = 0";
        db.execute(
            delete_predecessor,
            &[&listing.sale.id.as_str(), &listing.uid],
        )
        .await?;
        insert_if_new(db, &listing.sale, listing.uid, *key).await
    }

    async fn apply(self, db: &Session, sale: &mut LockedSale) -> Step<bool> {
        if sale.record.is_halted() {
            return Ok(false);
        }
        if let Some(remembered) = self.0.filter(|_| sale.record.is_blank()) {
            sale.record.adopt(remembered);
        }
        sale.record.halt(HALT_REASON);
        sale.save_definition(db).await?;
        Ok(true)
    }
}

/// Each is one transaction, and safe to repeat.
pub enum RecoveryStep<'a> {
    Adopt(&'a Remembered),
    /// Frees the units of claims that have ended or were exchanged. All rows pass here before any passes the next.
    EndClaims(&'a [(Buyer, PublishedRow)]),
    WriteClaims(&'a [(Buyer, PublishedRow)]),
    SetListed(SetListed<'a>),
    Finish(Option<&'a Remembered>),
    /// Before a discard: shops keep an order's highest version, so none may come again.
    SkipVersions(&'a [(Buyer, PublishedRow)]),
    Discard(Option<&'a Remembered>),
}

impl Operation for RecoveryStep<'_> {
    type Outcome = ();

    const STANCE: Stance = Stance::NeedsDispute;

    async fn apply(self, db: &Session, sale: &mut LockedSale) -> Step<()> {
        let trace = sale.trace.ok_or(Code::Unavailable)?;
        let was_deleted = matches!(trace, Trace::Removed(Removal::Deleted, _));
        match self {
            Self::Adopt(remembered) => {
                sale.record.adopt(remembered);
                sale.save_definition(db).await?;
            }
            Self::EndClaims(rows) => end_claims(db, sale, rows).await?,
            Self::WriteClaims(rows) => write_claims(db, sale, rows).await?,
            Self::SetListed(SetListed {
                list,
                buyers,
                is_listed,
            }) => sale.save_list(db, list, buyers, is_listed).await?,
            Self::SkipVersions(rows) => skip_versions(db, sale, rows).await?,
            Self::Finish(_) if was_deleted && sale.record.progress.claims == 0 => {
                delete(db, sale).await?
            }
            Self::Finish(remembered) => {
                if let Some(remembered) = remembered {
                    sale.record.finish_recovery(remembered);
                }
                recount_undrawn(db, sale).await?;
                make_expiries_final(db, sale).await?;
                sale.record.end_halt(trace.head().tag);
            }
            Self::Discard(remembered) => {
                if remembered.is_some_and(|gate| sale.record.has_exposed_seed(gate)) {
                    sale.record.progress.seed = Seed::random();
                    sale.rank_all_anew(db).await?;
                }
                make_expiries_final(db, sale).await?;
                sale.record.end_halt(trace.head().tag);
            }
        }
        Ok(())
    }
}

/// A draw that goes on has given out the units of the winners who were written back.
pub(super) async fn recount_undrawn(db: &Session, sale: &mut LockedSale) -> Result<()> {
    if !sale.record.progress.draw.is_undecided() {
        return Ok(());
    }
    let won_by_item = "SELECT item::integer, sum(quantity)::bigint AS units FROM flashsale.claims \
        WHERE position BETWEEN $1 AND $2 AND rank < 0 AND ordered_at IS NOT NULL GROUP BY item";
    let first = Position::new(sale.key(), 0);
    let last = Position::last_of(sale.key());
    let rows = db.query(won_by_item, &[&first.0, &last.0]).await?;
    let won = rows
        .iter()
        .map(|row| (row.get::<_, i32>("item") as u16, row.get("units")));
    sale.record.count_undrawn(&won.collect());
    Ok(())
}

/// Neither store remembers which late payments were refused, and so refunded, since the backup.
async fn make_expiries_final(db: &Session, sale: &LockedSale) -> Result<()> {
    let update = "UPDATE flashsale.claims SET is_final = true \
        WHERE position BETWEEN $1 AND $2 AND state = 'expired' AND NOT is_final";
    let first = Position::new(sale.key(), 0);
    let last = Position::last_of(sale.key());
    db.execute(update, &[&first.0, &last.0]).await.map(drop)
}

/// Brings a stored claim to where its row has it, and notes it.
async fn reinstate(
    db: &Session,
    sale: &mut LockedSale,
    before: Claim,
    row: &PublishedRow,
) -> Result<Claim> {
    let mut claim = before.clone();
    sale.record.reinstate(&mut claim, row);
    let mut event = EventType::of(&claim);
    if row.is_exchange_of(&before) {
        sale.save_exchange(db, &before, &claim).await?;
        if claim.state == before.state {
            event = Some(EventType::Changed);
        }
    }
    sale.note_as(event, claim.clone());
    Ok(claim)
}

/// Takes each claim before and after it was written back. The gate has no payment entries, so they
/// are derived here, and the checkout's next reconciliation corrects them.
async fn restore_payments(
    db: &Session,
    sale: &LockedSale,
    mut claims: Vec<(Option<Claim>, Claim)>,
) -> Result<()> {
    claims.retain(|(_, after)| after.paid_at.is_some());
    let mut stored = db
        .read_payments(&array(&claims, |(_, after)| after.position))
        .await?;
    let now = sale.record.now;
    let mut writes = PaymentWrites::default();
    for (before, after) in &claims {
        let payments_before = stored.remove(&after.position).unwrap_or_default();
        let mut payments = payments_before.clone();
        payments.restore_entries(before.as_ref(), after, now);
        writes.add_changes(after.position, &payments_before, &payments, now);
    }
    writes.write(db).await
}

/// Rows can take units before others have freed them, or before the stock that they took was published.
/// The next [`RecoveryStep::Adopt`] lowers the stock again.
async fn make_room(db: &Session, sale: &mut LockedSale) -> Result<()> {
    if sale.record.make_room() {
        sale.save_definition(db).await?;
    }
    Ok(())
}

async fn end_claims(
    db: &Session,
    sale: &mut LockedSale,
    rows: &[(Buyer, PublishedRow)],
) -> Result<()> {
    let mut ended = Vec::new();
    let mut restored = Vec::new();
    for Forgotten {
        row,
        known,
        superseded,
        ..
    } in db.forgotten(sale.key(), rows).await?
    {
        // No position that the gate remembers may be given out again.
        let last_arrival = &mut sale.record.progress.last_arrival;
        *last_arrival = row.position.arrival().max(*last_arrival);
        if let Some(mut claim) = superseded {
            sale.record.supersede(&mut claim, &row);
            sale.note(claim.clone());
            ended.push(claim);
        }
        let frees_units = |known: &Claim| {
            !row.state.is_live() || (known.state.is_live() && row.is_exchange_of(known))
        };
        if let Some(claim) = known.filter(frees_units) {
            let after = reinstate(db, sale, claim.clone(), &row).await?;
            restored.push((Some(claim), after.clone()));
            ended.push(after);
        }
    }
    restore_payments(db, sale, restored).await?;
    make_room(db, sale).await?;
    db.update_claims(sale.stamp(), &ended).await
}

async fn write_claims(
    db: &Session,
    sale: &mut LockedSale,
    rows: &[(Buyer, PublishedRow)],
) -> Result<()> {
    let forgotten = db.forgotten(sale.key(), rows).await?;
    let positions = array(&forgotten, |forgotten| forgotten.row.position.0);
    let occupants = db.claims("position = ANY ($1)", &[&positions]).await?;
    let occupied: HashSet<_> = occupants.into_iter().map(|claim| claim.position).collect();

    let mut changed = Vec::new();
    let mut added = Vec::new();
    let mut restored = Vec::new();
    for Forgotten {
        buyer, row, known, ..
    } in forgotten
    {
        if let Some(claim) = known {
            let after = reinstate(db, sale, claim.clone(), &row).await?;
            restored.push((Some(claim), after.clone()));
            changed.push(after);
            continue;
        }
        let mut claim = sale.record.forgotten_claim(buyer, &row);
        sale.record
            .assign_restored_position(&mut claim, occupied.contains(&row.position));
        sale.record.reinstate(&mut claim, &row);
        sale.record.progress.claims += 1;
        restored.push((None, claim.clone()));
        added.push(claim);
    }
    restore_payments(db, sale, restored).await?;

    make_room(db, sale).await?;
    db.insert_claims(&array(&added, |claim| Stamped {
        claim,
        version: sale.stamp(),
    }))
    .await?;
    added.into_iter().for_each(|claim| sale.note(claim));
    db.update_claims(sale.stamp(), &changed).await
}

async fn skip_versions(
    db: &Session,
    sale: &LockedSale,
    rows: &[(Buyer, PublishedRow)],
) -> Result<()> {
    let update = "UPDATE flashsale.claims c SET order_version = n.order_version \
        FROM unnest($1, $2, $3) AS n (position, id, order_version) \
        WHERE c.position = n.position AND c.id = n.id AND c.sale = $4 AND c.order_version < n.order_version";
    let positions = array(rows, |(_, row)| row.position.0);
    let ids = array(rows, |(_, row)| row.id.0);
    let versions = array(rows, |(_, row)| row.order_version.unwrap_or(0));
    db.execute(update, &[&positions, &ids, &versions, &sale.key()])
        .await
        .map(drop)
}
