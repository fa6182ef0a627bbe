//! Takes buyers' ids, addresses and references out of the ledger. Their rows stay, so every total does.

use foldhash::{HashMap, HashSet};

use super::change::{Operation, Step};
use super::connection::{Ledger, Session};
use super::error::Result;
use super::histories::{Claimant, Histories};
use super::lists::read_list;
use super::locked_sale::LockedSale;
use super::param::{Param, array};
use super::{CHUNK, sql};
use crate::sale::{
    Buyer, Claim, Code, List, ListChange, Position, Progress, Reason, Record, SaleId,
};

/// One buyer in one sale. Gives the number of their claims.
pub struct Erase<'a>(pub &'a [Buyer]);

impl Operation for Erase<'_> {
    type Outcome = usize;

    async fn apply(self, db: &Session, sale: &mut LockedSale) -> Step<usize> {
        let Self(spellings) = self;
        let claims = db
            .find_claims_by_spellings(sale.key(), spellings, "true")
            .await?;
        claims
            .iter()
            .try_for_each(|claim| sale.record.allow_erasing(claim))?;

        // Nobody could pay for them any more.
        let mut unpaid: Vec<_> = claims
            .iter()
            .filter(|claim| claim.state.is_revocable())
            .cloned()
            .collect();
        unpaid
            .iter_mut()
            .for_each(|claim| sale.record.revoke(claim, Reason::Withdrawn));
        sale.save(db, unpaid).await?;

        let mut stand_ins = HashMap::default();
        for claim in &claims {
            stand_ins
                .entry(&claim.buyer)
                .or_insert_with(|| sale.record.unlinked_stand_in_for(&claim.buyer));
        }
        let stand_ins = array(&claims, |claim| stand_ins[&claim.buyer].clone());
        rename(db, &sale.record, &claims, stand_ins).await?;

        for group in Vec::from_iter(sale.record.progress.members.keys().cloned()) {
            sale.save_list(db, &List::Group(group.into()), spellings, false)
                .await?;
        }
        unlist(db, sale, spellings).await?;
        note_for_the_gate(db, sale, &claims).await?;
        sale.record.progress.rebuilds_before = sale.stamp();
        Ok(claims.len())
    }
}

/// Also deletes the rows that say only that they were once listed.
async fn unlist(db: &Session, sale: &mut LockedSale, spellings: &[Buyer]) -> Result<()> {
    let params: [&dyn Param; 2] = [&sale.key(), &array(spellings, Buyer::as_str)];
    for row in db.query(sql!("erase_listings"), &params).await? {
        // A group that has only other spellings left has no count, and so was passed over.
        sale.record.progress.member_spellings -= i64::from(row.get::<_, bool>("is_member"));
        sale.lists.push(ListChange {
            list: read_list(&row),
            buyer: row.get("buyer"),
            is_listed: false,
        });
    }
    Ok(())
}

/// Moves their rows to the stand-ins' slots. Takes the claims as they were named before.
async fn note_for_the_gate(db: &Session, sale: &mut LockedSale, claims: &[Claim]) -> Result<()> {
    let latest_first =
        "position = ANY ($1) AND state <> 'void' ORDER BY version DESC, position DESC";
    let renamed = db
        .claims(latest_first, &[&array(claims, |claim| claim.position.0)])
        .await?;
    let mut filled = HashSet::default();
    // What was revoked is noted under the old name.
    sale.claims.clear();
    for claim in renamed {
        if filled.insert((claim.buyer.clone(), claim.number)) {
            sale.note_as(None, claim);
        }
    }
    sale.vacated = array(claims, |claim| (claim.buyer.clone(), claim.number));
    Ok(())
}

async fn rename(
    db: &Session,
    record: &Record,
    claims: &[Claim],
    mut stand_ins: Vec<Buyer>,
) -> Result<()> {
    if record.sale.draw_at.is_some() {
        stand_ins = avoid_earlier_erasure(db, record, claims, &stand_ins).await?;
    }
    let params: [&dyn Param; 2] = [
        &array(claims, |claim| claim.position.0),
        &array(&stand_ins, Buyer::as_str),
    ];
    db.record_erased_buyers(record.progress.key, claims).await?;
    db.hash_payment_references(claims).await?;
    db.execute(sql!("anonymise_claims"), &params)
        .await
        .map(drop)
}

/// A buyer who was erased and came back has the same ticket, under which their earlier order stands.
async fn avoid_earlier_erasure(
    db: &Session,
    record: &Record,
    claims: &[Claim],
    stand_ins: &[Buyer],
) -> Result<Vec<Buyer>> {
    let claimants = array(stand_ins, |stand_in| Claimant {
        sale_key: record.progress.key,
        buyer: stand_in.as_str(),
    });
    let mut histories = Histories::read(db, claimants.clone(), false).await?;
    let mut chosen = stand_ins.to_vec();
    for ((claim, claimant), stand_in) in claims.iter().zip(claimants).zip(&mut chosen) {
        let history = histories.of(claimant);
        if record.may_join_stand_in(claim, history) {
            history.note(claim);
        } else {
            *stand_in = Buyer::unlinked_stand_in();
        }
    }
    Ok(chosen)
}

/// A chunk of all the buyers of a sale that has left the gate. Gives whether more is left.
pub struct Anonymise;

impl Operation for Anonymise {
    type Outcome = bool;

    async fn apply(self, db: &Session, sale: &mut LockedSale) -> Step<bool> {
        let key = sale.key();
        let record = &mut sale.record;
        if !record.is_retired() {
            return Err(Code::SaleInUse.into());
        }
        let next = format!("position > $1 AND position < $2 ORDER BY position LIMIT {CHUNK}");
        let after = Position::new(key, record.progress.anonymised_through);
        let claims = db
            .claims(&next, &[&after.0, &Position::last_of(key).0])
            .await?;
        if let Some(last) = claims.last() {
            let stand_ins = array(&claims, |claim| record.stand_in_for(&claim.buyer));
            rename(db, record, &claims, stand_ins).await?;
            record.progress.anonymised_through = last.position.arrival();
            return Ok(true);
        }
        for table in ["blocks", "members"] {
            let delete = format!(
                "DELETE FROM flashsale.{table} WHERE ctid = ANY (ARRAY(SELECT ctid FROM flashsale.{table} WHERE sale = $1 LIMIT {CHUNK}))"
            );
            if db.execute(&delete, &[&key]).await? > 0 {
                return Ok(true);
            }
        }
        let id = record.sale.id.as_str();
        db.execute(
            "UPDATE flashsale.history SET buyers = NULL WHERE sale = $1 AND buyers IS NOT NULL",
            &[&id],
        )
        .await?;
        let progress = &mut record.progress;
        progress.members.clear();
        progress.member_spellings = 0;
        // With the old key, a guess at an id could be checked against its stand-in.
        progress.ticket_key = hex::encode(rand::random::<[u8; 32]>());
        progress.anonymised_through = Progress::ALL_ANONYMISED;
        Ok(false)
    }
}

/// Whether `id` stands in `content` as a whole, and not inside a longer word.
fn names(content: &str, id: &str) -> bool {
    let is_boundary = |neighbour: Option<char>| {
        !neighbour.is_some_and(|letter| letter.is_alphanumeric() || ".-_@".contains(letter))
    };
    content.match_indices(id).any(|(at, _)| {
        is_boundary(content[..at].chars().next_back())
            && is_boundary(content[at + id.len()..].chars().next())
    })
}

impl Ledger {
    /// Reads every list, since an entry may spell the mailbox in any way. Gives each with its sale.
    pub async fn list_entries_of(
        &self,
        spellings: &[Buyer],
        mailbox: &Buyer,
    ) -> Result<Vec<(SaleId, Buyer)>> {
        let name = mailbox
            .as_str()
            .split_once('@')
            .map(|(name, _)| name.replace('.', ""));
        let rows = self
            .query(
                sql!("scan_lists"),
                &[&array(spellings, Buyer::as_str), &name.as_deref()],
            )
            .await?;
        let entries = rows
            .iter()
            .map(|row| (row.get("id"), row.get::<_, Buyer>("buyer")));
        Ok(entries
            .filter(|(_, entry)| spellings.contains(entry) || entry.to_mailbox() == *mailbox)
            .collect())
    }

    /// Such an event is read through its order's row, and would come without the payment's reference.
    pub async fn has_undelivered_refund(&self, claims: &[&Claim]) -> Result<bool> {
        let paid = claims.iter().filter(|claim| claim.reference.is_some());
        let positions: Vec<_> = paid.map(|claim| claim.position.0).collect();
        if positions.is_empty() {
            return Ok(false);
        }
        let found = self
            .query(sql!("undelivered_refunds"), &[&positions])
            .await?;
        Ok(!found.is_empty())
    }

    /// From the history and from the entries that were set aside, which belong to no sale's lock.
    pub async fn erase_mentions(&self, spellings: &[Buyer]) -> Result<()> {
        for id in spellings.iter().map(Buyer::as_str) {
            let unname = "UPDATE flashsale.history SET buyers = array_remove(buyers, $1) WHERE buyers @> ARRAY[$1]";
            self.query(unname, &[&id]).await?;
            let unname_evidence = "UPDATE flashsale.incidents SET evidence = evidence #- '{snapshot,buyer}' \
                WHERE evidence IS NOT NULL AND evidence #>> '{snapshot,buyer}' = $1";
            self.query(unname_evidence, &[&id]).await?;
            // An entry is kept as it came, or as Rust prints it.
            for written in HashSet::from_iter([id.to_owned(), id.escape_debug().to_string()]) {
                let find = "SELECT lane::integer, stream_id, content FROM flashsale.set_aside WHERE position($1 IN content) > 0";
                for row in self.query(find, &[&written.clone().into_bytes()]).await? {
                    if names(&String::from_utf8_lossy(row.get("content")), &written) {
                        let blank = "UPDATE flashsale.set_aside SET content = 'erased' WHERE lane = $1 AND stream_id = $2";
                        self.query(
                            blank,
                            &[&row.get::<_, i32>("lane"), &row.get::<_, &str>("stream_id")],
                        )
                        .await?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Those that ended more than `days` ago and have left the gate, but still name buyers.
    pub async fn sales_past_retention(&self, days: u16) -> Result<Vec<SaleId>> {
        let select = format!(
            "SELECT id FROM flashsale.sales WHERE retires_at <= now() AND anonymised_through < {} AND halted IS NULL \
             AND NOT (draw = 'drawn' AND proof_parts = 0) \
             AND (definition ->> 'ends_at')::timestamptz <= now() - $1 * interval '1 day' LIMIT 1000",
            Progress::ALL_ANONYMISED
        );
        Ok(array(
            &self.query(&select, &[&i32::from(days)]).await?,
            |row| row.get("id"),
        ))
    }

    /// What belongs to no sale that the retention period could reach.
    pub async fn erase_old_mentions(&self, days: u16) -> Result<()> {
        let is_old = "at <= now() - $1 * interval '1 day'";
        let set_aside = format!(
            "UPDATE flashsale.set_aside SET content = 'erased' WHERE {is_old} AND content <> 'erased'"
        );
        let of_deleted_sales = format!(
            "UPDATE flashsale.history h SET buyers = NULL WHERE buyers IS NOT NULL AND {is_old} \
             AND NOT EXISTS (SELECT FROM flashsale.sales WHERE id = h.sale)"
        );
        for statement in [set_aside, of_deleted_sales] {
            self.query(&statement, &[&i32::from(days)]).await?;
        }
        Ok(())
    }
}
