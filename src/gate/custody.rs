//! Which ledger a lane belongs to.

use std::time::Duration;

use strum::IntoEnumIterator;

use super::client::Gate;
use super::contract::lane_field;
use super::keys::{LaneKey, SaleKey};
use super::script::Script;
use crate::link::error::Result;
use crate::link::{Args, Reply};
use crate::sale::{Lane, LedgerIdentity};

#[derive(Clone, Debug, Default)]
pub struct LeaseState {
    pub owner: Option<LedgerIdentity>,
    /// `None` if Redis has restarted since, or it was never renewed.
    pub renewed_ago: Option<Duration>,
    /// Since an edge last said that it shows this lane's results.
    pub edge_seen_ago: Option<Duration>,
    pub is_loaded: bool,
}

impl Gate {
    /// Changes nothing.
    pub async fn lease(&self, lane: Lane) -> Result<LeaseState> {
        self.run_lease(lane, Args::default().text("")).await
    }

    /// Changes nothing unless the lane is this ledger's.
    pub async fn renew_lease(
        &self,
        lane: Lane,
        ledger: &LedgerIdentity,
        reaches_ledger: bool,
    ) -> Result<LeaseState> {
        self.run_lease(
            lane,
            Args::default()
                .text(ledger.to_string())
                .flag(reaches_ledger),
        )
        .await
    }

    /// A compare-and-set on the owner.
    pub async fn take_lane(
        &self,
        lane: Lane,
        ledger: &LedgerIdentity,
        from: Option<&LedgerIdentity>,
    ) -> Result<LeaseState> {
        let from = from.map(ToString::to_string).unwrap_or_default();
        self.run_lease(
            lane,
            Args::default()
                .text(ledger.to_string())
                .flag(true)
                .text(from),
        )
        .await
    }

    async fn run_lease(&self, lane: Lane, args: Args) -> Result<LeaseState> {
        let mut reply = self
            .run_on_lane(Script::Lease, lane, args)
            .await?
            .into_list()?;
        let age = |ms: Reply| Some(Duration::from_millis(ms.as_integer()?.unsigned_abs()));
        Ok(LeaseState {
            owner: reply.reply()?.parse(),
            renewed_ago: age(reply.reply()?),
            edge_seen_ago: age(reply.reply()?),
            is_loaded: reply.flag()?,
        })
    }

    /// Deletes the lane's sales, claims and owner. Sessions that were ended stay so.
    pub async fn clear_lane(&self, lane: Lane) -> Result<()> {
        for sale in self.survey(lane).await?.heads.keys() {
            let keys = SaleKey::iter().map(|key| key.of(lane, sale));
            self.link
                .send(lane, "UNLINK", Args::default().texts(keys))
                .await?;
        }
        let keys = LaneKey::USUAL
            .into_iter()
            .chain([
                LaneKey::Removed,
                LaneKey::Outcomes,
                LaneKey::Demand,
                LaneKey::ReadReceipts,
            ])
            .map(|key| key.of(lane));
        self.link
            .send(lane, "UNLINK", Args::default().texts(keys))
            .await?;
        let mark = Args::default()
            .text(LaneKey::Lane.of(lane))
            .text(lane_field::CLEARED)
            .flag(true);
        self.link.send(lane, "HSET", mark).await.map(drop)
    }
}
