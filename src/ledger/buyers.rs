//! What the ledger holds of one buyer, over all sales.

use std::collections::BTreeMap;

use foldhash::HashMap;
use tokio::try_join;
use tokio_postgres::Row;

use super::claim_rows::{read_claim, select_claims};
use super::connection::{BEGIN_READ, Ledger};
use super::error::Result;
use super::history::HistoryEntry;
use super::lists::read_list;
use super::param::{Param, array};
use super::sql;
use crate::api::BuyerIdList;
use crate::sale::{Buyer, Claim, List, Position, Record, SaleId, Time};

const MOST_CLAIMS: usize = 10_000;
const MOST_HISTORY: usize = 1000;
/// No index serves a search by a part of an id, and these take about a second to read.
const MAX_SEARCHED_CLAIMS: i64 = 2_000_000;
const MAX_MATCHING_CLAIMS: i64 = 50;

pub struct Part {
    pub record: Record,
    pub claims: Vec<Claim>,
    pub lists: Vec<List>,
}

impl Ledger {
    /// The ids that contain `part`, in any case, from the newest claims backwards.
    pub async fn find_buyer_ids(&self, part: &str) -> Result<BuyerIdList> {
        let params: [&dyn Param; 3] = [&part, &MAX_SEARCHED_CLAIMS, &MAX_MATCHING_CLAIMS];
        let rows = self
            .query_in(BEGIN_READ, sql!("find_buyer_ids"), &params)
            .await?;
        let row = &rows[0];
        Ok(BuyerIdList {
            buyers: row.get::<_, Option<_>>("buyers").unwrap_or_default(),
            is_complete: row.get("is_complete"),
        })
    }

    /// The newest sale first. A list that has one of `domain_entries` counts too.
    pub async fn parts_of<'a>(
        &self,
        spellings: &'a [Buyer],
        domain_entries: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<Part>> {
        let probe = |column| select_claims(&format!("sale = s.key AND {column} = ANY ($1)"));
        let claims = format!(
            "SELECT c.*, s.id AS sale_id FROM flashsale.sales s, LATERAL ({} UNION {}) c WHERE s.claims > 0 LIMIT {MOST_CLAIMS}",
            probe("buyer"),
            probe("listed_as")
        );
        let names: [&dyn Param; 1] = [&array(spellings, Buyer::as_str)];
        let entries = Vec::from_iter(spellings.iter().map(Buyer::as_str).chain(domain_entries));
        let entries: [&dyn Param; 1] = [&entries];
        let (claims, listings) = try_join!(
            self.query_in(BEGIN_READ, &claims, &names),
            self.query_in(BEGIN_READ, sql!("find_listings"), &entries)
        )?;
        let mut by_sale: BTreeMap<SaleId, (Vec<Claim>, Vec<List>)> = BTreeMap::new();
        for row in &claims {
            by_sale
                .entry(row.get("sale_id"))
                .or_default()
                .0
                .push(read_claim(row)?);
        }
        for row in &listings {
            let list = read_list(row);
            by_sale.entry(row.get("id")).or_default().1.push(list);
        }
        let mut records = self
            .records(&Vec::from_iter(by_sale.keys().cloned()))
            .await?;
        records.sort_by_key(|record| -record.progress.key);
        let part = |record: Record| {
            let (mut claims, lists) = by_sale.remove(&record.sale.id).unwrap_or_default();
            claims.sort_by_key(|claim| claim.position);
            Part {
                record,
                claims,
                lists,
            }
        };
        Ok(records.into_iter().map(part).collect())
    }

    /// When each of these claims ended, where that is recorded.
    pub async fn read_end_times(&self, parts: &[Part]) -> Result<HashMap<Position, Time>> {
        let claims = parts.iter().flat_map(|part| &part.claims);
        let positions = Vec::from_iter(claims.map(|claim| claim.position.0));
        let select = "SELECT position, ended_at FROM flashsale.claims \
            WHERE position = ANY ($1) AND ended_at IS NOT NULL";
        let rows = self.query_in(BEGIN_READ, select, &[&positions]).await?;
        let read_row = |row: &Row| (Position(row.get("position")), row.get("ended_at"));
        Ok(rows.iter().map(read_row).collect())
    }

    pub async fn history_of_buyer(
        &self,
        spellings: &[Buyer],
        parts: &[Part],
    ) -> Result<Vec<HistoryEntry>> {
        let claims = parts.iter().flat_map(|part| &part.claims);
        let orders: Vec<_> = claims
            .filter(|claim| claim.ordered_at.is_some())
            .map(Claim::order_id)
            .collect();
        self.history_of(&orders, spellings, MOST_HISTORY).await
    }
}
