//! What operators read about the past: reports and the history.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

use super::stores::Stores;
use crate::ledger::{CHUNK, ClaimFilter, HistoryEntry};
use crate::sale::{Code, Refusal, Report, Reporter, SaleId};

/// Each reads all of a sale's claims. The others wait, for at most `WAIT_FOR_TURN`.
const AT_ONCE: usize = 2;
const WAIT_FOR_TURN: Duration = Duration::from_secs(10);

pub struct Reports {
    stores: Arc<Stores>,
    turns: Semaphore,
}

impl Reports {
    pub(super) fn new(stores: Arc<Stores>) -> Self {
        Self {
            stores,
            turns: Semaphore::new(AT_ONCE),
        }
    }

    pub async fn report(&self, sale: &SaleId) -> Result<Report, Refusal> {
        let _turn = tokio::time::timeout(WAIT_FOR_TURN, self.turns.acquire())
            .await
            .map_err(|_| Code::Unavailable)?;
        let ledger = &self.stores.ledger;
        let record = self.stores.record(sale).await?;
        let mut reporter = Reporter::default();
        let mut filter = ClaimFilter::claims();
        loop {
            let claims = ledger.claims(&record, &filter, CHUNK).await?;
            claims.iter().for_each(|claim| reporter.add(claim));
            match claims.get(CHUNK - 1) {
                Some(last) => filter.after_arrival = last.position.arrival(),
                None => return Ok(reporter.finish(&record, &ledger.item_pasts(&record).await?)),
            }
        }
    }

    pub async fn history(
        &self,
        sale: Option<&SaleId>,
        with_orders: bool,
        before_id: i64,
        limit: usize,
    ) -> Result<Vec<HistoryEntry>, Refusal> {
        let entries = self
            .stores
            .ledger
            .history(sale, with_orders, before_id, limit)
            .await?;
        // A sale that was deleted still has its history.
        if let Some(sale) = sale.filter(|_| entries.is_empty()) {
            self.stores.record(sale).await?;
        }
        Ok(entries)
    }
}
