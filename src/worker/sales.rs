//! What operators read of sales, and do to them.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::schedule::{Turn, take_turn};
use super::stores::{Stores, if_possible};
use crate::gate::Phase;
use crate::ledger::{
    Abort, CHUNK, ClaimFilter, Create, Creation, Delete, Edit, GateIdle, Precondition, Recorded,
    RevokeDomainClaims, SetListed, Summary,
};
use crate::sale::{
    Author, Buyer, Claim, Entrant, Goal, List, Record, Refusal, Sale, SaleId,
    count_distinct_entries,
};

/// A sale that opens sooner than this does not count as closed.
const IDLE_MARGIN: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Sales {
    pub(super) stores: Arc<Stores>,
    pub(super) has_beacon: bool,
}

impl Sales {
    pub async fn get(&self, sale: &SaleId) -> Result<Record, Refusal> {
        self.stores.record(sale).await
    }

    /// The prices that the sale's checkout cannot charge.
    pub async fn find_warnings(&self, sale: &Sale) -> Result<Vec<String>, Refusal> {
        Ok(self.stores.ledger.find_price_warnings(sale).await?)
    }

    pub async fn after(
        &self,
        after: Option<&SaleId>,
        limit: usize,
    ) -> Result<Vec<Record>, Refusal> {
        Ok(self.stores.ledger.sales_after(after, limit).await?)
    }

    pub async fn claims(
        &self,
        record: &Record,
        filter: &ClaimFilter,
        limit: usize,
    ) -> Result<Vec<Claim>, Refusal> {
        Ok(self.stores.ledger.claims(record, filter, limit).await?)
    }

    pub async fn entrants(
        &self,
        record: &Record,
        after_arrival: u32,
        limit: usize,
    ) -> Result<Vec<Entrant>, Refusal> {
        Ok(self
            .stores
            .ledger
            .entrants(record, after_arrival, limit)
            .await?)
    }

    pub async fn proof_part(&self, record: &Record, part: u32) -> Result<Vec<u8>, Refusal> {
        Ok(self.stores.ledger.proof_part(record, part).await?)
    }

    /// Otherwise its draw would wait for ever, and nobody would learn of it before the close.
    fn require_beacon_if(&self, is_wanted: bool) -> Result<(), Refusal> {
        if is_wanted && !self.has_beacon {
            return Err(Refusal::invalid(
                "draw_beacon: set FLASHSALE_BEACON_URL on the workers first",
            ));
        }
        Ok(())
    }

    pub async fn summaries(
        &self,
        containing: &str,
        before_key: i32,
        limit: usize,
    ) -> Result<Vec<Summary>, Refusal> {
        Ok(self
            .stores
            .ledger
            .summaries(containing, before_key, limit)
            .await?)
    }

    pub async fn create(
        &self,
        author: &Author,
        sale: &Sale,
    ) -> Result<((Creation, Vec<String>), Record), Refusal> {
        self.require_beacon_if(sale.draw_beacon)?;
        self.stores
            .request(&sale.id, Recorded::new(author, "create", Create(sale)))
            .await
    }

    pub async fn edit(
        &self,
        author: &Author,
        sale: &SaleId,
        patch: Value,
        precondition: Precondition,
    ) -> Result<(Vec<String>, Record), Refusal> {
        self.require_beacon_if(patch["draw_beacon"] == true)?;
        let gate_idle = match Sale::may_be_restructured_by(&patch) {
            true => self.gate_idle(sale).await,
            false => GateIdle::Unknown,
        };
        let action = match &patch {
            patch if *patch == json!({"paused": true}) => "pause",
            patch if *patch == json!({"paused": false}) => "resume",
            _ => "edit",
        };
        let edit = Recorded::new(
            author,
            action,
            Edit {
                patch,
                precondition,
                gate_idle,
            },
        );
        self.stores.request(sale, edit).await
    }

    pub async fn delete(&self, author: &Author, sale: &SaleId) -> Result<(), Refusal> {
        let committed = self
            .stores
            .commit(
                sale,
                Recorded::new(author, "delete", Delete(self.gate_idle(sale).await)),
            )
            .await?;
        if_possible(self.stores.catch_up(&committed.ledger, sale, Goal::Latest)).await;
        Ok(())
    }

    async fn gate_idle(&self, sale: &SaleId) -> GateIdle {
        let Ok(gate) = self.stores.gate.inspect(sale).await else {
            return GateIdle::Unknown;
        };
        let stays_closed = match gate.phase {
            Phase::Open => false,
            Phase::Hidden | Phase::Upcoming => gate.lasts > IDLE_MARGIN,
            Phase::Paused | Phase::Ended => true,
        };
        if stays_closed && gate.pending_claims == 0 {
            GateIdle::At(gate.head)
        } else {
            GateIdle::No
        }
    }

    pub async fn abort(&self, author: &Author, sale: &SaleId) -> Result<Record, Refusal> {
        self.stores
            .request(sale, Recorded::new(author, "abort", Abort))
            .await?;
        while take_turn(&self.stores, sale).await? == Turn::MoreIsDue {}
        self.get(sale).await
    }

    /// Gives the number of distinct buyers, and the sale as it is then.
    pub async fn set_listed(
        &self,
        author: &Author,
        sale: &SaleId,
        list: &List,
        buyers: Vec<Buyer>,
        is_listed: bool,
    ) -> Result<(usize, Record), Refusal> {
        let mut entries = Vec::from_iter(buyers.iter().map(Buyer::expand_wildcard));
        // Version 0.2.0 stored `*@domain` as it was typed.
        if !is_listed {
            entries.extend(buyers);
        }
        let mut buyers = entries;
        buyers.sort_unstable();
        buyers.dedup();
        let mut latest = None;
        let action = match (list, is_listed) {
            (List::Blocked, true) => "block",
            (List::Blocked, false) => "lift",
            (List::Group(_), true) => "add_members",
            (List::Group(_), false) => "remove_members",
        };
        for buyers in buyers.chunks(CHUNK) {
            let change = Recorded::new(
                author,
                action,
                SetListed {
                    list,
                    buyers,
                    is_listed,
                },
            )
            .on_buyers(buyers);
            latest = Some(self.stores.request(sale, change).await?);
        }
        let ((), record) = latest.ok_or_else(|| Refusal::invalid("buyers: give at least one"))?;
        if *list == List::Blocked && is_listed {
            self.revoke_domain_claims(sale, &buyers).await?;
        }
        Ok((count_distinct_entries(buyers), record))
    }

    async fn revoke_domain_claims(&self, sale: &SaleId, entries: &[Buyer]) -> Result<(), Refusal> {
        let entries = &Vec::from_iter(
            entries
                .iter()
                .filter(|entry| entry.is_domain_entry())
                .cloned(),
        );
        let mut cursor = (!entries.is_empty()).then_some(0);
        while let Some(after_arrival) = cursor {
            let chunk = RevokeDomainClaims {
                entries,
                after_arrival,
            };
            (cursor, _) = self.stores.request(sale, chunk).await?;
        }
        Ok(())
    }
}
