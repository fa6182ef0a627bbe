//! Rebuilds an order that the ledger has lost from its payment's snapshot.

use super::PaymentReport;
use crate::sale::{Buyer, Claim, ClaimState, MAX_NUMBER, PublishedRow, Reason, Record};

pub struct RestorePlan {
    pub buyer: Buyer,
    /// The order as reserved. Applying the report then pays it.
    pub row: PublishedRow,
    /// The buyer's unpaid claims that must have ended for them to make this one.
    pub replaced_claims: Vec<Claim>,
}

impl Record {
    /// `known` is the ledger's claim under the order's id, and `buyer_claims` are the buyer's other
    /// live claims. The error says why the order cannot be written back.
    pub fn plan_restore(
        &self,
        report: &PaymentReport,
        known: Option<&Claim>,
        buyer_claims: Vec<Claim>,
    ) -> Result<RestorePlan, &'static str> {
        let snapshot = report
            .snapshot
            .as_ref()
            .ok_or("the payment names no item")?;
        let item = self
            .sale
            .item(&snapshot.sku)
            .filter(|_| report.currency == self.sale.currency);
        let stock = self.stocks.iter().find(|stock| stock.sku == snapshot.sku);
        let (item, stock) = item
            .zip(stock)
            .ok_or("the sale lacks its item or currency")?;
        let unit_price = known
            .map(|claim| claim.unit_price)
            .or(snapshot.unit_price.map(|price| price.minor_units()))
            .unwrap_or(item.price.minor_units());
        let captured_amount = report.captured_amount.minor_units();
        let quantity = (captured_amount.checked_rem(unit_price) == Some(0))
            .then(|| u16::try_from(captured_amount / unit_price).ok())
            .flatten()
            .ok_or("its amount is no multiple of the item's price")?;
        // The units that a lowering freed may have been sold to another order that is written back.
        let quantity = report
            .get_retained_quantity()
            .map_or(quantity, |kept| kept.min(quantity));
        if stock.free() + stock.reserved < quantity.into() {
            return Err("paid orders hold the whole stock");
        }

        let (paid_claims, unpaid_claims): (Vec<_>, Vec<_>) = buyer_claims
            .into_iter()
            .partition(|claim| claim.state == ClaimState::Paid);
        let count_units = |claims: &[Claim]| {
            claims
                .iter()
                .map(|claim| u32::from(claim.quantity))
                .sum::<u32>()
        };
        let unit_limit = self.sale.max_per_buyer;
        let fits_beside = |unit_count: u32| match unit_limit {
            Some(limit) => unit_count + u32::from(quantity) <= limit,
            None => unit_count == 0,
        };
        if !fits_beside(count_units(&paid_claims)) {
            return Err("its buyer's paid orders reach the sale's limit");
        }
        let keeps_unpaid = fits_beside(count_units(&paid_claims) + count_units(&unpaid_claims));
        let (kept_claims, replaced_claims) = match keeps_unpaid {
            true => ([paid_claims, unpaid_claims].concat(), Vec::new()),
            false => (paid_claims, unpaid_claims),
        };
        let is_free = |number: &u8| kept_claims.iter().all(|claim| claim.number != *number);
        let number = match known {
            Some(claim) => Some(claim.number).filter(is_free),
            None => (1..=MAX_NUMBER).find(is_free),
        };

        Ok(RestorePlan {
            buyer: snapshot
                .buyer
                .clone()
                .unwrap_or_else(Buyer::unlinked_stand_in),
            row: PublishedRow {
                id: report.order.claim,
                number: number.ok_or("its buyer has another claim in its slot")?,
                unit_limit,
                place: None,
                position: report.order.position,
                item: stock.number,
                quantity,
                state: ClaimState::Reserved,
                ended_orders: known.map_or(0, |claim| claim.attempt),
                due_at: None,
                unit_price: Some(unit_price),
                order_version: None,
                is_entrant: false,
                left_draw_early: false,
                reason: None,
                reference: None,
                pending_step: None,
            },
            replaced_claims,
        })
    }

    /// Keeps the claim's position, and so its order's id, unless this ledger has used that since.
    pub fn assign_restored_position(&mut self, claim: &mut Claim, is_position_taken: bool) {
        if is_position_taken || claim.position.sale_key() != self.progress.key {
            claim.position = self.next_position();
        }
        self.progress.last_arrival = self.progress.last_arrival.max(claim.position.arrival());
    }

    pub fn revoke_for_restore(&mut self, claim: &mut Claim) {
        let is_waiting = claim.state == ClaimState::Waiting;
        // A waiting claim that lost for `no_stock` would still be a runner-up.
        self.revoke(
            claim,
            if is_waiting {
                Reason::Duplicate
            } else {
                Reason::NoStock
            },
        );
    }
}
