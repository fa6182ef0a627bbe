//! Reading and replaying events.

use std::sync::Arc;

use super::stores::Stores;
use super::webhooks::no_such_webhook;
use crate::ledger::{EventPage, EventQuery, Replay};
use crate::sale::{EventType, Refusal};

pub struct Events(pub(super) Arc<Stores>);

impl Events {
    pub async fn page(&self, query: &EventQuery<'_>) -> Result<EventPage, Refusal> {
        self.0.require_mandate()?;
        Ok(self.0.ledger.event_page(query).await?)
    }

    pub async fn types_for(&self, endpoint: &str) -> Result<Vec<EventType>, Refusal> {
        self.0
            .ledger
            .types_of(endpoint)
            .await?
            .ok_or_else(no_such_webhook)
    }

    /// Gives how many deliveries will be made again.
    pub async fn replay(&self, which: Replay<'_>) -> Result<i64, Refusal> {
        self.0.require_mandate()?;
        Ok(self.0.ledger.replay(which).await?)
    }
}
