//! Blocked buyers, and the members of groups.

use std::collections::BTreeSet;

use tokio_postgres::Row;

use super::change::{Operation, Step};
use super::claim_rows::state_is;
use super::connection::{BEGIN_READ, Ledger, Session};
use super::error::Result;
use super::locked_sale::LockedSale;
use super::param::{Param, array};
use super::{CHUNK, sql};
use crate::sale::{Buyer, ClaimState, Code, List, ListChange, Position, Reason, Record, Refusal};

/// With a list, per sale. The sale's row counts each one's members.
const MAX_GROUPS: usize = 100;
/// The arrivals that one transaction reads, since no index has the domain.
const DOMAIN_SCAN_WINDOW: u32 = 50_000;

/// From a row of either kind of list.
pub(super) fn read_list(row: &Row) -> List {
    let group: Option<&str> = row.get("group_name");
    group.map_or(List::Blocked, |name| List::Group(name.into()))
}

pub struct SetListed<'a> {
    pub list: &'a List,
    /// As they were typed.
    pub buyers: &'a [Buyer],
    pub is_listed: bool,
}

impl Operation for SetListed<'_> {
    type Outcome = ();

    async fn apply(self, db: &Session, sale: &mut LockedSale) -> Step<()> {
        let Self {
            list,
            buyers,
            is_listed,
        } = self;
        let list_all_spellings = || {
            Vec::from_iter(BTreeSet::from_iter(
                buyers.iter().flat_map(Buyer::list_spellings),
            ))
        };
        // Earlier releases stored entries in other spellings.
        if !is_listed {
            return Ok(sale
                .save_list(db, list, &list_all_spellings(), false)
                .await?);
        }
        // The storefront knows a buyer by their mailbox, and another shop by their address.
        let normalize_entry = |buyer: &Buyer| [buyer.to_address(), buyer.to_mailbox()];
        let entries = BTreeSet::from_iter(buyers.iter().flat_map(normalize_entry));
        sale.save_list(db, list, &Vec::from_iter(entries), true)
            .await?;
        if sale.record.progress.members.len() > MAX_GROUPS {
            let detail = format!("A sale may have lists for {MAX_GROUPS} groups.");
            return Err(Refusal::new(Code::LimitReached, detail).into());
        }
        if *list == List::Blocked {
            let revocable = state_is(ClaimState::is_revocable);
            let mut claims = db
                .find_claims_by_spellings(sale.key(), &list_all_spellings(), &revocable)
                .await?;
            claims
                .iter_mut()
                .for_each(|claim| sale.record.revoke(claim, Reason::Blocked));
            sale.save(db, claims).await?;
        }
        Ok(())
    }
}

/// Revokes a chunk of the unpaid claims at domains that have been blocked.
pub struct RevokeDomainClaims<'a> {
    /// Each as `@domain`.
    pub entries: &'a [Buyer],
    pub after_arrival: u32,
}

impl Operation for RevokeDomainClaims<'_> {
    /// The next `after_arrival`, unless this was the last chunk.
    type Outcome = Option<u32>;

    async fn apply(self, db: &Session, sale: &mut LockedSale) -> Step<Option<u32>> {
        let spellings = Vec::from_iter(self.entries.iter().flat_map(Buyer::list_spellings));
        let window_end = self.after_arrival.saturating_add(DOMAIN_SCAN_WINDOW);
        let condition = format!(
            "position > $1 AND position <= $2 AND {} AND buyer LIKE '%@%' \
             AND '@' || split_part(coalesce(listed_as, buyer), '@', -1) = ANY ($3) \
             ORDER BY position LIMIT {CHUNK}",
            state_is(ClaimState::is_revocable)
        );
        let params: [&dyn Param; 3] = [
            &Position::new(sale.key(), self.after_arrival).0,
            &Position::new(sale.key(), window_end).0,
            &array(&spellings, Buyer::as_str),
        ];
        let mut claims = db.claims(&condition, &params).await?;
        let scanned_through = claims
            .get(CHUNK - 1)
            .map_or(window_end, |last| last.position.arrival());
        for claim in &mut claims {
            sale.record.revoke(claim, Reason::Blocked);
        }
        sale.save(db, claims).await?;
        Ok((scanned_through < sale.record.progress.last_arrival).then_some(scanned_through))
    }
}

impl LockedSale {
    /// `buyers` holds no buyer twice. Of the rows that a transaction leaves, all are of one list.
    pub(super) async fn save_list(
        &mut self,
        db: &Session,
        list: &List,
        buyers: &[Buyer],
        is_listed: bool,
    ) -> Result<()> {
        let changed = match list {
            List::Blocked => self.save_blocks(db, buyers, is_listed).await?,
            List::Group(group) => self.save_members(db, group, buyers, is_listed).await?,
        };
        self.lists
            .extend(changed.into_iter().map(|buyer| ListChange {
                list: list.clone(),
                buyer,
                is_listed,
            }));
        Ok(())
    }

    async fn save_blocks(
        &mut self,
        db: &Session,
        buyers: &[Buyer],
        blocked: bool,
    ) -> Result<Vec<Buyer>> {
        let names = array(buyers, Buyer::as_str);
        let positions: Vec<i64> = buyers
            .iter()
            .map(|_| self.record.next_position().0)
            .collect();
        db.execute(
            sql!("save_blocks"),
            &[&self.key(), &blocked, &self.stamp(), &names, &positions],
        )
        .await?;
        self.record.progress.has_blocks = true;
        Ok(buyers.to_vec())
    }

    async fn save_members(
        &mut self,
        db: &Session,
        group: &str,
        buyers: &[Buyer],
        is_member: bool,
    ) -> Result<Vec<Buyer>> {
        let (statement, sign) = if is_member {
            (sql!("add_members"), 1)
        } else {
            (sql!("remove_members"), -1)
        };
        let changed = db
            .query(
                statement,
                &[
                    &self.key(),
                    &group,
                    &self.stamp(),
                    &array(buyers, Buyer::as_str),
                ],
            )
            .await?;
        let changed: Vec<Buyer> = array(&changed, |row| row.get("buyer"));
        let people = changed.iter().filter(|buyer| buyer.is_mailbox()).count();
        self.record.progress.member_spellings += sign * (changed.len() - people) as i64;
        let members = &mut self.record.progress.members;
        *members.entry(group.into()).or_default() += sign * people as i64;
        members.retain(|_, count| *count > 0);
        Ok(changed)
    }
}

impl Ledger {
    /// Up to a chunk of those on the list, in order.
    pub async fn listed_after(
        &self,
        record: &Record,
        list: &List,
        after: Option<&Buyer>,
    ) -> Result<Vec<Buyer>> {
        let (source, group) = match list {
            List::Blocked => ("blocks WHERE blocked", ""),
            List::Group(group) => ("members WHERE is_member AND group_name = $3", &**group),
        };
        let page = format!(
            "SELECT buyer FROM flashsale.{source} AND sale = $1 AND buyer > $2 ORDER BY buyer LIMIT {CHUNK}"
        );
        let params: [&dyn Param; 3] = [
            &record.progress.key,
            &after.map_or("", Buyer::as_str),
            &group,
        ];
        let rows = self.query_in(BEGIN_READ, &page, &params).await?;
        Ok(array(&rows, |row| row.get("buyer")))
    }
}
