//! Carries to the ledger that a winner has read their result, which starts their deadline. If Redis
//! loses a receipt, the next read or the winner's mail takes its place.

use super::client::Gate;
use super::keys::LaneKey;
use crate::link::Args;
use crate::link::error::Result;
use crate::sale::{Lane, OrderId};

const MAX_BATCH_SIZE: usize = 512;

fn create_args() -> Args {
    Args::default().text(LaneKey::ReadReceipts.of(Lane::FIRST))
}

impl Gate {
    pub async fn add_read_receipt(&self, order: OrderId) -> Result<()> {
        let args = create_args().text(order.to_string());
        self.link.send(Lane::FIRST, "SADD", args).await.map(drop)
    }

    /// Removes them as it reads them.
    pub async fn take_read_receipts(&self) -> Result<Vec<OrderId>> {
        let args = create_args().number(MAX_BATCH_SIZE);
        let members = self
            .link
            .send(Lane::FIRST, "SPOP", args)
            .await?
            .into_list()?;
        Ok(members.filter_map(|member| member.parse()).collect())
    }
}
