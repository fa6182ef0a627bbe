//! Gives waiting claims their places, and keeps the front of each line.

use std::collections::BTreeSet;

use super::connection::Session;
use super::error::Result;
use super::locked_sale::LockedSale;
use super::param::{Param, array};
use super::sql;
use super::waiting::WAITING_FOR_ITEM;
use crate::sale::{ClaimState, Line};

impl LockedSale {
    pub(super) async fn line_up(
        &mut self,
        db: &Session,
        item: u16,
        rows_left: &mut usize,
    ) -> Result<()> {
        let Some(rank) = self
            .record
            .line(item)
            .unplaced_from
            .filter(|_| *rows_left > 0)
        else {
            return Ok(());
        };
        let next = format!(
            "{WAITING_FOR_ITEM} AND rank >= $3 AND place IS NULL ORDER BY rank, position LIMIT $4"
        );
        let mut claims = db
            .claims(
                &next,
                &[&self.key(), &i32::from(item), &rank, &(*rows_left as i64)],
            )
            .await?;
        let line = self.record.line_mut(item);
        line.unplaced_from = claims.get(*rows_left - 1).and_then(|last| last.rank);
        claims
            .iter_mut()
            .for_each(|claim| claim.place = Some(line.next_place()));
        *rows_left -= claims.len();
        self.save(db, claims).await?;
        // After a recovery, the first places may have been left without the line knowing.
        self.move_fronts(db, vec![item.into()]).await
    }

    /// Moves the front of each line that a claim has left.
    pub(super) async fn note_who_is_first(&mut self, db: &Session) -> Result<()> {
        let leavers = self.claims.iter().filter(|claim| {
            claim.state != ClaimState::Waiting
                && claim.place > Some(self.record.line(claim.item).served)
        });
        let items = Vec::from_iter(BTreeSet::from_iter(
            leavers.map(|claim| i32::from(claim.item)),
        ));
        self.move_fronts(db, items).await
    }

    async fn move_fronts(&mut self, db: &Session, items: Vec<i32>) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        let params: [&dyn Param; 3] = [&self.key(), &items, &(Line::EXACT_CLAIM_COUNT as i64)];
        for row in db.query(sql!("read_waitlist_fronts"), &params).await? {
            let places: Vec<i32> = row.get("places");
            let line = self.record.line_mut(row.get::<_, i32>("item") as u16);
            line.set_front(array(&places, |place| place.cast_unsigned()));
        }
        Ok(())
    }
}
