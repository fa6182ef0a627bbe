//! Reads and writes payment entries.

use foldhash::HashMap;
use serde_json::{Value, json};
use tokio_postgres::Row;

use crate::api::{DuePayment, Payment};
use crate::ledger::connection::{BEGIN_CHANGE, BEGIN_READ, Ledger, Session};
use crate::ledger::error::{LedgerError, Result};
use crate::ledger::param::array;
use crate::ledger::sql;
use crate::sale::{
    Claim, ClaimId, OrderId, OrderPayments, PaymentEntry, PaymentState, Position, Time,
    hash_reference,
};

fn read_entry(row: &Row) -> Result<PaymentEntry> {
    Ok(PaymentEntry {
        reference: row.try_get("reference")?,
        kind: row.try_get("kind")?,
        key: row.try_get("key")?,
        amount: row.try_get("amount")?,
        state: row.try_get("state")?,
        provider: row.try_get("provider")?,
        provider_id: row.try_get("provider_id")?,
        pays_order: row.try_get("pays_order")?,
        detail: row.try_get("detail")?,
        at: row.try_get("at")?,
    })
}

fn read_order_id(row: &Row) -> OrderId {
    OrderId {
        position: Position(row.get("position")),
        claim: ClaimId(row.get("claim_id")),
    }
}

/// The difference between two states of some orders' entries.
#[derive(Default)]
pub(in crate::ledger) struct PaymentWrites {
    /// One statement may write a row only once.
    rows: HashMap<(Position, String, &'static str, String), Value>,
    /// Erased references that a provider's report has revealed: position, hash and reference.
    revealed_references: Vec<(Position, String, String)>,
}

impl PaymentWrites {
    /// A request that `after` adds can be leased from `due_at`.
    pub fn add_changes(
        &mut self,
        position: Position,
        before: &OrderPayments,
        after: &OrderPayments,
        due_at: Time,
    ) {
        // Entries are only appended, so equal indexes are the same entry.
        for (index, entry) in after.entries.iter().enumerate() {
            let previous = before.entries.get(index);
            if previous == Some(entry) {
                continue;
            }
            if let Some(previous) = previous.filter(|old| old.reference != entry.reference) {
                let names = (
                    position,
                    previous.reference.clone(),
                    entry.reference.clone(),
                );
                self.revealed_references.push(names);
            }
            let kind = <&str>::from(entry.kind);
            let row = json!({
                "position": position.0,
                "reference": entry.reference,
                "kind": kind,
                "key": entry.key,
                "amount": entry.amount,
                "state": entry.state,
                "provider": entry.provider,
                "provider_id": entry.provider_id,
                "pays_order": entry.pays_order,
                "detail": entry.detail,
                "at": entry.at,
                "next_attempt_at": (entry.state == PaymentState::Requested).then_some(due_at),
            });
            let identity = (position, entry.reference.clone(), kind, entry.key.clone());
            self.rows.insert(identity, row);
        }
    }

    pub async fn write(self, db: &Session) -> Result<()> {
        let rename =
            "UPDATE flashsale.payments SET reference = $3 WHERE position = $1 AND reference = $2";
        for (position, hash, reference) in &self.revealed_references {
            db.execute(rename, &[&position.0, &hash.as_str(), &reference.as_str()])
                .await?;
        }
        if !self.rows.is_empty() {
            let rows = Value::from_iter(self.rows.into_values());
            db.query_prepared(sql!("payments/upsert_entries"), &[&rows])
                .await?;
        }
        Ok(())
    }
}

impl Session {
    /// Orders without entries are left out.
    pub(in crate::ledger) async fn read_payments(
        &self,
        positions: &[Position],
    ) -> Result<HashMap<Position, OrderPayments>> {
        let mut by_order: HashMap<_, OrderPayments> = HashMap::default();
        if positions.is_empty() {
            return Ok(by_order);
        }
        let select = "SELECT * FROM flashsale.payments WHERE position = ANY ($1)";
        let positions = array(positions, |position| position.0);
        for row in self.query(select, &[&positions]).await? {
            let payments = by_order.entry(Position(row.get("position"))).or_default();
            payments.entries.push(read_entry(&row)?);
        }
        for payments in by_order.values_mut() {
            payments.entries.sort_by_key(|entry| (entry.at, entry.kind));
        }
        Ok(by_order)
    }

    /// For erasure: a shop's reference is free text, and may name the buyer.
    pub(in crate::ledger) async fn hash_payment_references(&self, claims: &[Claim]) -> Result<()> {
        let (positions, hashes): (Vec<_>, Vec<_>) = claims
            .iter()
            .filter_map(|claim| {
                let hash = hash_reference(claim.position, claim.reference.as_ref()?);
                Some((claim.position.0, Some(hash)))
            })
            .unzip();
        let update = "UPDATE flashsale.payments p SET reference = n.hash \
            FROM unnest($1, $2) AS n (position, hash) WHERE p.position = n.position AND provider IS NULL";
        self.execute(update, &[&positions, &hashes]).await.map(drop)
    }
}

impl Ledger {
    /// The entries that a provider has reported under these references.
    pub async fn find_payments(&self, references: &[String]) -> Result<Vec<Payment>> {
        let references = array(references, String::as_str);
        let rows = self
            .query_in(
                BEGIN_READ,
                sql!("payments/find_by_references"),
                &[&references],
            )
            .await?;
        let read_payment = |row: &Row| {
            let currency = serde_json::from_value(row.get::<_, &str>("currency").into())
                .map_err(|error| LedgerError::Unavailable(error.to_string()))?;
            Ok(Payment::from_entry(
                &read_entry(row)?,
                read_order_id(row),
                currency,
            ))
        };
        rows.iter().map(read_payment).collect()
    }

    pub async fn lease_payments(&self, provider: &str, limit: usize) -> Result<Vec<DuePayment>> {
        let rows = self
            .query_in(
                BEGIN_CHANGE,
                sql!("payments/lease_due"),
                &[&provider, &(limit as i64)],
            )
            .await?;
        Ok(array(&rows, |row| DuePayment {
            order: read_order_id(row),
            reference: row.get("reference"),
        }))
    }
}
