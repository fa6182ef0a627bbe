//! The heartbeats of checkouts.

use serde_json::{Value, json};

use super::connection::{Ledger, Session};
use super::error::Result;
use super::param::{Param, array};
use super::sql;
use crate::api::{CheckoutHeartbeat, CheckoutStatus, HeartbeatReply};
use crate::sale::{IncidentKind, NewIncident, Sale};

const DEFAULT_TIMEOUT_SECONDS: u16 = 8;

impl Session {
    pub(super) async fn find_price_warnings(&self, sale: &Sale) -> Result<Vec<String>> {
        let Some(url) = sale.checkout_url.as_deref() else {
            return Ok(Vec::new());
        };
        let select = "SELECT price_limits FROM flashsale.checkouts \
            WHERE url = flashsale.normalize_checkout_url($1)";
        let rows = self.query(select, &[&url]).await?;
        let limits = rows
            .first()
            .and_then(|row| serde_json::from_value(row.get("price_limits")).ok());
        Ok(sale.check_price_limits(&limits.unwrap_or_default()))
    }

    /// Keeps an incident open for as long as the sale has a price that its checkout cannot charge.
    /// Returns one warning for each such price.
    pub(super) async fn check_prices(&self, sale: &Sale) -> Result<Vec<String>> {
        let warnings = self.find_price_warnings(sale).await?;
        let kind = IncidentKind::PriceRefused;
        if warnings.is_empty() {
            self.close_incident(kind, sale.id.as_str()).await?;
            return Ok(warnings);
        }
        let incident = NewIncident {
            kind,
            sale: Some(sale.id.clone()),
            order: None,
            reference: None,
            detail: warnings.join(" "),
        };
        self.open_incident(&incident, Value::Null).await?;
        Ok(warnings)
    }
}

impl Ledger {
    pub async fn find_price_warnings(&self, sale: &Sale) -> Result<Vec<String>> {
        let db = self.lease().await?;
        let warnings = db.find_price_warnings(sale).await?;
        db.release();
        Ok(warnings)
    }

    /// `None` if the checkout was removed at the same moment.
    pub async fn save_checkout_heartbeat(
        &self,
        heartbeat: &CheckoutHeartbeat,
    ) -> Result<Option<HeartbeatReply>> {
        let url = heartbeat.checkout_url.as_str();
        let sender = heartbeat.daemon.as_ref();
        let sender = sender.map(|daemon| format!("{} {}", daemon.host, daemon.listen));
        let mail = heartbeat.mail.as_ref();
        let mail_topics = match mail {
            Some(mail) if mail.includes_claims => vec!["order", "claim"],
            Some(_) => vec!["order"],
            None => Vec::new(),
        };
        let reconciliation = heartbeat.reconciliation.as_ref();
        let deferred_orders = reconciliation
            .iter()
            .flat_map(|finished| &finished.deferred_orders);
        let deferred_sales: Vec<_> = deferred_orders
            .map(|order| order.position.sale_key())
            .collect();
        let params: [&dyn Param; 12] = [
            &url,
            &heartbeat.ok,
            &heartbeat.detail.as_deref(),
            &sender.as_deref(),
            &i32::from(heartbeat.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS)),
            &heartbeat.provider.as_deref(),
            &json!(heartbeat.price_limits),
            &mail_topics,
            &mail.and_then(|mail| mail.error.as_deref()),
            &reconciliation.map(|finished| finished.ledger_instance.as_str()),
            &reconciliation.map(|finished| finished.started_at),
            &deferred_sales,
        ];
        self.query(sql!("checkouts/save_heartbeat"), &params)
            .await?;
        let rows = self
            .query(sql!("checkouts/read_heartbeat_reply"), &[&url])
            .await?;
        Ok(rows.first().map(|row| HeartbeatReply {
            ledger_instance: row.get("ledger_instance"),
            ledger_created_at: row.get("ledger_created_at"),
            reconciled_at: row.get("reconciled_at"),
            has_recent_failure: row.get("has_recent_failure"),
            has_unpaid_orders: row.get("has_unpaid_orders"),
            has_due_payments: row.get("has_due_payments"),
        }))
    }

    pub async fn count_other_checkouts(&self, url: &str) -> Result<i64> {
        let count = "SELECT count(*) FROM flashsale.checkouts \
            WHERE url <> flashsale.normalize_checkout_url($1)";
        Ok(self.query_prepared(count, &[&url]).await?[0].get(0))
    }

    pub async fn remove_checkout(&self, url: &str) -> Result<()> {
        let delete =
            "DELETE FROM flashsale.checkouts WHERE url = flashsale.normalize_checkout_url($1)";
        self.query(delete, &[&url]).await.map(drop)
    }

    pub async fn list_checkouts(&self) -> Result<Vec<CheckoutStatus>> {
        let rows = self.query(sql!("checkouts/list"), &[]).await?;
        Ok(array(&rows, |row| {
            let is_down: bool = row.get("is_down");
            let detail: Option<String> = row.get("detail");
            CheckoutStatus {
                checkout_url: row.get("url"),
                ok: !is_down,
                detail: detail.or_else(|| is_down.then(|| "its heartbeat has stopped".into())),
                mail_error: row.get("mail_error"),
                seen_at: row.get("seen_at"),
                sale_count: row.get("sale_count"),
            }
        }))
    }
}
