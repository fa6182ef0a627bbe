//! Reads sales, and what the ledger remembers of the gate's heads.

use std::sync::{Arc, LazyLock};

use serde::de::DeserializeOwned;
use tokio_postgres::Row;

use super::connection::Session;
use super::error::{LedgerError, Result};
use super::param::{Param, array};
use super::sql;
use crate::sale::{
    CheckoutHealth, LedgerIdentity, Memory, Position, Record, Sale, SaleId, Service, Stock,
    Testimony, read_stored,
};

pub(super) fn json<T: DeserializeOwned>(row: &Row, column: &str) -> Result<T> {
    read_stored(row.try_get::<_, &str>(column)?.as_bytes())
        .map_err(|error| LedgerError::Unavailable(format!("a sale's row is damaged: {error}")))
}

pub(super) fn read_definition(row: &Row) -> Result<Arc<Sale>> {
    json(row, "definition")
}

/// From the columns of parallel arrays, which Postgres builds several times faster than JSON.
fn read_stocks(row: &Row) -> Result<Vec<Stock>> {
    let Some(numbers) = row.try_get::<_, Option<Vec<i32>>>("item_numbers")? else {
        return Ok(Vec::new());
    };
    let skus: Vec<String> = row.try_get("skus")?;
    let read_units = |column| row.try_get::<_, Vec<i64>>(column);
    let stock = read_units("stock_units")?;
    let reserved = read_units("reserved_units")?;
    let paid = read_units("paid_units")?;
    let unpaid = read_units("unpaid_units")?;
    let waiting = read_units("waiting_units")?;
    let build_stock = |(index, sku)| Stock {
        number: numbers[index] as u16,
        sku,
        stock: stock[index],
        reserved: reserved[index],
        paid: paid[index],
        unpaid: unpaid[index],
        waiting: waiting[index],
    };
    let mut stocks = Vec::from_iter(skus.into_iter().enumerate().map(build_stock));
    stocks.sort_unstable_by_key(|stock| stock.number);
    Ok(stocks)
}

pub(super) fn read_record(row: &Row, sale: Arc<Sale>, stocks: Vec<Stock>) -> Result<Record> {
    Ok(Record {
        uid: row.try_get("uid")?,
        sale,
        progress: json(row, "progress")?,
        stocks,
        service: Service {
            served_at: row.try_get("served_at")?,
            outage_ms: row.try_get("outage_ms")?,
        },
        checkout: CheckoutHealth {
            stops_clock_at: row.try_get("stops_clock_at")?,
            expiry_cutoff: row.try_get("expiry_cutoff")?,
            is_verified: row.try_get("is_verified")?,
        },
        has_mailer: row.try_get("has_mailer")?,
        now: row.try_get("now")?,
    })
}

pub(super) const IDENTITY_COLUMNS: &str = "id::text, flashsale.instance()";

/// From the one row of a query that has [`IDENTITY_COLUMNS`].
pub(super) fn read_identity(rows: &[Row]) -> Result<LedgerIdentity> {
    let row = rows.first().ok_or(LedgerError::NotMigrated)?;
    Ok(LedgerIdentity {
        id: row.try_get("id")?,
        instance: row.try_get("instance")?,
    })
}

impl Session {
    pub(super) async fn identity(&self) -> Result<LedgerIdentity> {
        static STATEMENT: LazyLock<String> = LazyLock::new(|| {
            format!("SELECT {IDENTITY_COLUMNS} FROM flashsale.ledger WHERE is_the_row")
        });
        read_identity(&self.query_prepared(&STATEMENT, &[]).await?)
    }

    /// In order of id; unknown ids are left out.
    pub(super) async fn records(&self, ids: &[SaleId]) -> Result<Vec<Record>> {
        self.read_records(ids, None).await
    }

    /// With `only_item_of`, each record has only the stock of that claim's item, and must not be changed.
    pub(super) async fn read_records(
        &self,
        ids: &[SaleId],
        only_item_of: Option<Position>,
    ) -> Result<Vec<Record>> {
        let cached = self.definitions.find_definitions(ids);
        let params: [&dyn Param; 3] = [
            &array(ids, SaleId::as_str),
            &array(&cached, |definition| definition.tag.as_str()),
            &only_item_of.map(|position| position.0),
        ];
        let rows = self.query_prepared(sql!("read_sales"), &params).await?;
        let read_row = |row: &Row| {
            let tag: &str = row.try_get("definition_tag")?;
            let sale = match cached.iter().find(|definition| definition.tag == tag) {
                Some(definition) => definition.sale.clone(),
                None => read_definition(row)
                    .inspect(|sale| self.definitions.add_definition(tag, sale))?,
            };
            read_record(row, sale, read_stocks(row)?)
        };
        rows.iter().map(read_row).collect()
    }

    /// One for each testimony.
    pub(super) async fn memories(&self, testimonies: &[Testimony]) -> Result<Vec<Memory>> {
        let traced = testimonies
            .iter()
            .filter_map(|told| Some((&told.sale, told.trace?.head())));
        let traced: Vec<_> = traced.collect();
        let uids = array(&traced, |(_, head)| head.uid);
        let ids = array(&traced, |(sale, _)| sale.as_str());
        let versions = array(&traced, |(_, head)| head.version);
        let tags = array(&traced, |(_, head)| head.tag);
        let rows = self
            .query_prepared(sql!("recall_heads"), &[&uids, &ids, &versions, &tags])
            .await?;

        let mut rows = rows.iter();
        let memory = |told: &Testimony| match told.trace.and_then(|_| rows.next()) {
            Some(row) if row.get("had_that_version") => Memory::HadThatVersion,
            Some(row) if row.get("deleted_that_sale") => Memory::DeletedThatSale,
            _ => Memory::Nothing,
        };
        Ok(testimonies.iter().map(memory).collect())
    }
}
