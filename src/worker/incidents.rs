//! What operators do with incidents.

use std::sync::Arc;

use super::stores::Stores;
use crate::api::{Incident, IncidentId};
use crate::sale::{Author, Code, Refusal, SaleId};

pub struct Incidents(pub(super) Arc<Stores>);

impl Incidents {
    pub async fn list(
        &self,
        includes_resolved: bool,
        sale: Option<&SaleId>,
        after_id: i64,
        limit: usize,
    ) -> Result<Vec<Incident>, Refusal> {
        let ledger = &self.0.ledger;
        Ok(ledger
            .list_incidents(includes_resolved, sale, after_id, limit)
            .await?)
    }

    pub async fn resolve(&self, author: &Author, id: IncidentId) -> Result<Incident, Refusal> {
        let incident = self.0.ledger.resolve_incident(author, id).await?;
        incident.ok_or_else(|| Refusal::new(Code::NotFound, format!("There is no incident {id}.")))
    }
}
