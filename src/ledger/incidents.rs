//! The table of incidents.

use serde_json::Value;
use tokio_postgres::Row;

use super::connection::{BEGIN_CHANGE, Ledger, Session};
use super::error::Result;
use super::param::{Param, array};
use super::sql;
use crate::api::{Incident, IncidentId};
use crate::sale::{Author, IncidentKind, NewIncident, SaleId};

fn read_incident(row: &Row) -> Incident {
    Incident {
        id: IncidentId(row.get("id")),
        kind: row.get("kind"),
        sale: row.get("sale"),
        order: row.get("order_id"),
        reference: row.get("reference"),
        detail: row.get("detail"),
        opened_at: row.get("opened_at"),
        resolved_at: row.get("resolved_at"),
        resolved_by: row.get("resolved_by"),
    }
}

impl Session {
    /// Returns whether the incident is new, or has changed. `evidence` may be null.
    pub(super) async fn open_incident(
        &self,
        incident: &NewIncident,
        evidence: Value,
    ) -> Result<bool> {
        let kind = <&str>::from(incident.kind);
        let subject = incident.get_subject();
        let order = incident.order.map(|order| order.to_string());
        let params: [&dyn Param; 7] = [
            &kind,
            &subject.as_str(),
            &incident.sale.as_ref().map(SaleId::as_str),
            &order.as_deref(),
            &incident.reference.as_deref(),
            &incident.detail.as_str(),
            &evidence,
        ];
        let is_new = !self
            .query(sql!("incidents/open"), &params)
            .await?
            .is_empty();
        if is_new {
            tracing::error!(kind, subject, "opened an incident: {}", incident.detail);
        }
        Ok(is_new)
    }

    /// Makes `incidents` the open ones of this payment.
    pub(super) async fn sync_payment_incidents(
        &self,
        reference: &str,
        incidents: &[NewIncident],
    ) -> Result<()> {
        let close = "UPDATE flashsale.incidents SET resolved_at = now(), evidence = NULL \
            WHERE subject = $1 AND reference = $1 AND resolved_at IS NULL AND kind <> ALL ($2)";
        let open_kinds = array(incidents, |incident| <&str>::from(incident.kind));
        self.execute(close, &[&reference, &open_kinds]).await?;
        for incident in incidents {
            self.open_incident(incident, Value::Null).await?;
        }
        Ok(())
    }

    /// For an incident whose cause has gone.
    pub(super) async fn close_incident(&self, kind: IncidentKind, subject: &str) -> Result<()> {
        let close = "UPDATE flashsale.incidents SET resolved_at = now(), evidence = NULL \
            WHERE subject = $1 AND kind = $2 AND resolved_at IS NULL";
        self.execute(close, &[&subject, &<&str>::from(kind)])
            .await
            .map(drop)
    }
}

impl Ledger {
    pub async fn open_incident(&self, incident: &NewIncident) -> Result<()> {
        let db = self.lease().await?;
        db.open_incident(incident, Value::Null).await?;
        db.release();
        Ok(())
    }

    pub async fn close_incident(&self, kind: IncidentKind, subject: &str) -> Result<()> {
        let db = self.lease().await?;
        db.close_incident(kind, subject).await?;
        db.release();
        Ok(())
    }

    /// The oldest first.
    pub async fn list_incidents(
        &self,
        includes_resolved: bool,
        sale: Option<&SaleId>,
        after_id: i64,
        limit: usize,
    ) -> Result<Vec<Incident>> {
        let select = "SELECT * FROM flashsale.incidents \
            WHERE ($1 OR resolved_at IS NULL) AND ($2 IS NULL OR sale = $2) AND id > $3 ORDER BY id LIMIT $4";
        let params: [&dyn Param; 4] = [
            &includes_resolved,
            &sale.map(SaleId::as_str),
            &after_id,
            &(limit as i64),
        ];
        Ok(array(&self.query(select, &params).await?, read_incident))
    }

    /// `None` if there is no such incident.
    pub async fn resolve_incident(
        &self,
        author: &Author,
        id: IncidentId,
    ) -> Result<Option<Incident>> {
        let params: [&dyn Param; 3] =
            [&id.0, &author.actor.as_str(), &author.request_id.as_deref()];
        let rows = self
            .query_in(BEGIN_CHANGE, sql!("incidents/resolve"), &params)
            .await?;
        Ok(rows.first().map(read_incident))
    }
}
