//! Keeps the sketches of who was turned away, and of who was erased.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::connection::{BEGIN_CHANGE, Ledger, Session};
use super::error::Result;
use super::param::{Param, array};
use crate::sale::{Claim, ClaimState, ItemPast, Mark, Record, Refused, Sketch};

/// The first number spells "flsh"; as the second, lanes have 0 and up, and migrations -1.
const ONE_AT_A_TIME: &str = "SELECT pg_advisory_xact_lock(1718383464, -2)";

impl Session {
    /// Takes claims of one locked sale, before their buyers are replaced by pseudonyms.
    pub(super) async fn record_erased_buyers(&self, sale_key: i32, claims: &[Claim]) -> Result<()> {
        let mut sketches: BTreeMap<i32, Sketch> = BTreeMap::new();
        for claim in claims
            .iter()
            .filter(|claim| claim.state != ClaimState::Void && !claim.buyer.is_erased())
        {
            let sketch = sketches.entry(claim.item.into()).or_default();
            sketch.note(Mark::of(claim.buyer.fingerprint()));
        }
        let items = Vec::from_iter(sketches.keys().copied());
        let select =
            "SELECT item, sketch FROM flashsale.erased_buyers WHERE sale = $1 AND item = ANY ($2)";
        for row in self.query(select, &[&sale_key, &items]).await? {
            let sketch = sketches.entry(row.get("item")).or_default();
            sketch.merge(&Sketch(row.get("sketch")));
        }
        let upsert = "INSERT INTO flashsale.erased_buyers SELECT $1, * FROM unnest($2, $3) \
            ON CONFLICT ON CONSTRAINT erased_buyers_key DO UPDATE SET sketch = excluded.sketch";
        let registers = Vec::from_iter(sketches.into_values().map(|sketch| sketch.0));
        self.execute(upsert, &[&sale_key, &items, &registers])
            .await
            .map(drop)
    }
}

impl Ledger {
    /// Safe to repeat. Marks for a sale that has gone are dropped.
    pub async fn add_refused(&self, refused: &[Refused]) -> Result<()> {
        let mut by_item: BTreeMap<(i64, i32), Vec<Mark>> = BTreeMap::new();
        for Refused {
            sale_uid,
            item,
            marks,
        } in refused
        {
            by_item
                .entry((*sale_uid, (*item).into()))
                .or_default()
                .extend(Mark::all_in(marks));
        }
        let (uids, items): (Vec<_>, Vec<_>) = by_item.keys().copied().unzip();
        let db = self.begin(BEGIN_CHANGE).await?;
        db.run(ONE_AT_A_TIME).await?;
        let select = "SELECT s.key, s.uid, n.item, (SELECT sketch FROM flashsale.demand WHERE sale = s.key AND item = n.item) \
            FROM unnest($1, $2) AS n (uid, item) JOIN flashsale.sales s USING (uid)";
        let rows = db.query(select, &[&uids, &items]).await?;
        let sketches = array(&rows, |row| {
            let mut sketch = row
                .get::<_, Option<_>>("sketch")
                .map(Sketch)
                .unwrap_or_default();
            by_item[&(row.get("uid"), row.get("item"))]
                .iter()
                .for_each(|mark| sketch.note(*mark));
            sketch.0
        });
        let save = "INSERT INTO flashsale.demand SELECT * FROM unnest($1, $2, $3) \
            ON CONFLICT ON CONSTRAINT demand_key DO UPDATE SET sketch = excluded.sketch";
        let numbers = |column| array(&rows, |row| row.get::<_, i32>(column));
        let params: [&dyn Param; 3] = [&numbers("key"), &numbers("item"), &sketches];
        db.execute(save, &params).await?;
        db.commit().await
    }

    /// By item number.
    pub async fn item_pasts(&self, record: &Record) -> Result<HashMap<u16, ItemPast>> {
        let select = "SELECT coalesce(number, item) AS item, sold_out_at, sketch, \
            (SELECT sketch FROM flashsale.erased_buyers e WHERE e.sale = $1 AND e.item = i.number) AS erased_buyers \
            FROM (SELECT * FROM flashsale.items WHERE sale = $1) i \
            FULL JOIN (SELECT * FROM flashsale.demand WHERE sale = $1) d ON d.item = i.number";
        let rows = self.query(select, &[&record.progress.key]).await?;
        let past = |row: &tokio_postgres::Row| {
            let past = ItemPast {
                sold_out_at: row.get("sold_out_at"),
                turned_away: row.get::<_, Option<_>>("sketch").map(Sketch),
                erased_buyers: row.get::<_, Option<_>>("erased_buyers").map(Sketch),
            };
            (row.get::<_, i32>("item") as u16, past)
        };
        Ok(rows.iter().map(past).collect())
    }
}
