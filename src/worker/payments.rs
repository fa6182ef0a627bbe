//! What a checkout reports of its payments, and the work that it leases.

use std::slice;
use std::sync::Arc;

use super::orders::Orders;
use super::stores::Stores;
use crate::api::{DuePayment, Payment};
use crate::ledger::{AskedChange, RecordLostOrder};
use crate::sale::{
    Author, Code, Extension, IncidentKind, NewIncident, OrderChange, OrderId, OrderState,
    PaymentAction, PaymentReport, ProviderStatus, Refusal,
};

/// An order that cannot be paid is kept for this long from its creation, for an operator to act.
const REFUSED_ORDER_HOLD_MS: i64 = 24 * 3600 * 1000;

pub struct Payments {
    pub(super) stores: Arc<Stores>,
    pub(super) orders: Orders,
}

impl Payments {
    pub async fn report(
        &self,
        author: &Author,
        report: PaymentReport,
    ) -> Result<PaymentAction, Refusal> {
        if let Some(action) = self.apply_report(author, report.order, &report).await? {
            return Ok(action);
        }
        // A recovery may have written the order back under another id.
        let entries = self.find(slice::from_ref(&report.reference)).await?;
        if let Some(entry) = entries.first() {
            let action = self.apply_report(author, entry.order, &report).await?;
            return Ok(action.ok_or(Code::Unavailable)?);
        }
        self.handle_missing_order(&report).await
    }

    /// `None` if the ledger has no such order.
    async fn apply_report(
        &self,
        author: &Author,
        id: OrderId,
        report: &PaymentReport,
    ) -> Result<Option<PaymentAction>, Refusal> {
        let request = AskedChange {
            id,
            change: OrderChange::ReportPayment(Box::new(report.clone())),
            author: author.clone(),
        };
        match self.orders.change(request).await {
            Ok(changed) => Ok(Some(changed.action)),
            Err(refusal) if refusal.code == Code::NotFound => Ok(None),
            Err(refusal) => Err(refusal),
        }
    }

    /// Money that was taken is never refunded here: the wrong ledger would look the same, and the
    /// goods may have been shipped.
    async fn handle_missing_order(&self, report: &PaymentReport) -> Result<PaymentAction, Refusal> {
        let Stores {
            ledger, metrics, ..
        } = &*self.stores;
        if report.status == ProviderStatus::Authorized {
            return Ok(PaymentAction::Void);
        }
        if report.get_net_amount() <= 0 {
            ledger
                .close_incident(IncidentKind::ChargeWithoutOrder, &report.reference)
                .await?;
            return Ok(PaymentAction::None);
        }
        // After a restore, the sale key within the order's id may belong to another sale.
        let sale = match report
            .snapshot
            .as_ref()
            .and_then(|snapshot| snapshot.sale.as_ref())
        {
            Some(id) => ledger
                .record(id)
                .await?
                .map(|record| record.sale.id.clone()),
            None => ledger.sale_of(report.order).await?,
        };
        match sale {
            Some(sale) => {
                let (is_halted, _) = self.stores.request(&sale, RecordLostOrder(report)).await?;
                metrics.halts.inc_by(is_halted.into());
            }
            None => ledger.record_charge_without_sale(report).await?,
        }
        Ok(PaymentAction::None)
    }

    pub async fn find(&self, references: &[String]) -> Result<Vec<Payment>, Refusal> {
        Ok(self.stores.ledger.find_payments(references).await?)
    }

    pub async fn lease(&self, provider: &str, limit: usize) -> Result<Vec<DuePayment>, Refusal> {
        self.stores.require_comparison()?;
        Ok(self.stores.ledger.lease_payments(provider, limit).await?)
    }

    /// Opens an incident, and keeps the order from expiring meanwhile.
    pub async fn record_refusal(
        &self,
        author: &Author,
        id: OrderId,
        detail: &str,
    ) -> Result<(), Refusal> {
        let order = self.orders.get(id).await?.order;
        if order.state != OrderState::Reserved {
            return Ok(());
        }
        let incident = NewIncident {
            kind: IncidentKind::PaymentRefused,
            sale: Some(order.sale),
            order: Some(id),
            reference: None,
            detail: format!(
                "A winner of {} cannot pay, and keeps the order for a day: {detail}",
                order.sku
            ),
        };
        self.stores.ledger.open_incident(&incident).await?;
        if order.pay_by.is_none() {
            return Ok(());
        }
        let request = AskedChange {
            id,
            change: OrderChange::Extend(Extension {
                pay_by: order.created_at.plus_ms(REFUSED_ORDER_HOLD_MS),
                shorten: false,
            }),
            author: author.clone(),
        };
        self.orders.change(request).await.map(drop)
    }
}
