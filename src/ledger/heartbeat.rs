//! What workers do for the ledger as a whole: record that they serve, and clear up after others.

use super::connection::{BEGIN_CHANGE, Ledger};
use super::error::Result;
use super::param::{Param, array};
use super::sale_rows::{IDENTITY_COLUMNS, read_identity};
use super::sql;
use crate::sale::{Lane, LedgerIdentity, Service, Time};

/// The ledger's one row.
pub struct Pulse {
    pub identity: LedgerIdentity,
    pub now: Time,
    pub has_had_an_edge: bool,
    /// By lane.
    pub services: Vec<Service>,
    beat: i64,
}

impl Pulse {
    pub fn has_beaten_before(&self) -> bool {
        self.beat > 0
    }
}

impl Ledger {
    pub async fn pulse(&self) -> Result<Pulse> {
        let statement = format!(
            "SELECT {IDENTITY_COLUMNS}, clock_timestamp() AS now, has_had_an_edge, served_at, outage_ms, beat \
             FROM flashsale.ledger"
        );
        let rows = self.query(&statement, &[]).await?;
        let identity = read_identity(&rows)?;
        let row = &rows[0];
        let served_at: Vec<Time> = row.try_get("served_at")?;
        let outage_ms: Vec<i64> = row.try_get("outage_ms")?;
        let services = served_at.into_iter().zip(outage_ms);
        Ok(Pulse {
            identity,
            now: row.try_get("now")?,
            has_had_an_edge: row.get("has_had_an_edge"),
            services: services
                .map(|(served_at, outage_ms)| Service {
                    served_at,
                    outage_ms,
                })
                .collect(),
            beat: row.get("beat"),
        })
    }

    /// Writes a pulse back, unless another worker has done so since it was read.
    pub async fn save_pulse(&self, pulse: &Pulse) -> Result<()> {
        let update = "UPDATE flashsale.ledger \
            SET beat = beat + 1, has_had_an_edge = $1, served_at = $2, outage_ms = $3 \
            WHERE beat = $4 AND flashsale.instance() = $5";
        let params: [&dyn Param; 5] = [
            &pulse.has_had_an_edge,
            &array(&pulse.services, |service| service.served_at),
            &array(&pulse.services, |service| service.outage_ms),
            &pulse.beat,
            &pulse.identity.instance.as_str(),
        ];
        self.query(update, &params).await.map(drop)
    }

    /// Must precede an instance's first change. `has_predecessor` counts only for one whose ledger
    /// has no earlier instance on record.
    pub async fn note_instance(
        &self,
        identity: &LedgerIdentity,
        has_predecessor: bool,
        empty_lanes: &[Lane],
    ) -> Result<()> {
        let lanes = array(empty_lanes, |lane| lane.index() as i32);
        let params: [&dyn Param; 3] = [&identity.instance.as_str(), &has_predecessor, &lanes];
        let noting = self.query_in(BEGIN_CHANGE, sql!("note_instance"), &params);
        noting.await.map(drop)
    }

    /// Ends the transactions of workers that have frozen while holding a lane or a sale.
    pub async fn end_stuck_changes(&self) -> Result<usize> {
        Ok(self
            .query_prepared(sql!("end_stuck_changes"), &[])
            .await?
            .len())
    }
}
