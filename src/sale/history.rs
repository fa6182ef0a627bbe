//! What a buyer has had in one sale, and what that still allows them.

use super::{Claim, ClaimId, ClaimState, Reason, Record};

/// A buyer numbers their claims from 1 to this. A number is free again once its claim has ended.
pub const MAX_NUMBER: u8 = 100;

#[derive(Clone, Copy, Debug)]
pub struct PastClaim {
    pub id: ClaimId,
    pub number: u8,
    pub quantity: u16,
    pub state: ClaimState,
    pub reason: Option<Reason>,
}

impl From<&Claim> for PastClaim {
    fn from(claim: &Claim) -> Self {
        Self {
            id: claim.id,
            number: claim.number,
            quantity: claim.quantity,
            state: claim.state,
            reason: claim.reason,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct History {
    claims: Vec<PastClaim>,
    pub blocked: bool,
}

impl History {
    /// Replaces what was known of that claim.
    pub fn note(&mut self, claim: impl Into<PastClaim>) {
        let claim = claim.into();
        self.claims.retain(|known| known.id != claim.id);
        self.claims.push(claim);
    }

    pub fn has_settled(&self, id: ClaimId) -> bool {
        self.claims.iter().any(|claim| claim.id == id)
    }

    fn live(&self) -> impl Iterator<Item = &PastClaim> {
        self.claims.iter().filter(|claim| claim.state.is_live())
    }

    fn ended_orders(&self) -> impl Iterator<Item = &PastClaim> {
        self.claims
            .iter()
            .filter(|claim| claim.state.uses_a_retry(claim.reason))
    }

    /// Those that used a retry.
    pub(super) fn ended_orders_under(&self, number: u8) -> u16 {
        self.ended_orders()
            .filter(|claim| claim.number == number)
            .count() as u16
    }
}

impl Record {
    /// Why the buyer's other claims leave no room for one of this number and quantity.
    pub(super) fn lack_of_room(
        &self,
        history: &History,
        number: u8,
        quantity: u16,
    ) -> Option<Reason> {
        if history.live().any(|claim| claim.number == number) {
            return Some(Reason::Duplicate);
        }
        let held: u32 = history.live().map(|claim| u32::from(claim.quantity)).sum();
        let is_past_limit = match self.sale.max_per_buyer {
            Some(limit) => held + u32::from(quantity) > limit,
            None => held > 0,
        };
        is_past_limit.then_some(Reason::LimitReached)
    }

    /// Why this buyer may not have another claim, whatever the stock.
    pub(super) fn bar(&self, history: &History, number: u8, quantity: u16) -> Option<Reason> {
        match self.lack_of_room(history, number, quantity) {
            Some(Reason::Duplicate) => Some(Reason::Duplicate),
            _ if history.ended_orders().count() > self.sale.retries.into() => {
                Some(Reason::NoRetries)
            }
            _ if self.is_aborted() => Some(Reason::Aborted),
            _ if history.blocked => Some(Reason::Blocked),
            over_the_limit => over_the_limit,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::sale::ClaimState::{Expired, Lost, Paid, Waiting};
    use crate::sale::Reason::{Duplicate, LimitReached, NoRetries};
    use crate::sale::testing::record;

    #[test]
    fn live_units_count_towards_the_limit_and_retries_count_over_all_numbers() {
        for (limit, past, (number, quantity), bar) in [
            (None, vec![], (1, 9), None),
            (None, vec![(1, 1, Paid)], (1, 1), Some(Duplicate)),
            (None, vec![(2, 1, Paid)], (1, 1), Some(LimitReached)),
            (Some(3), vec![], (1, 4), Some(LimitReached)),
            (Some(3), vec![(1, 1, Paid)], (2, 2), None),
            (Some(3), vec![(1, 1, Paid)], (1, 1), Some(Duplicate)),
            (
                Some(3),
                vec![(1, 1, Paid), (2, 2, Waiting)],
                (3, 1),
                Some(LimitReached),
            ),
            (Some(3), vec![(1, 3, Lost), (2, 3, Expired)], (1, 3), None),
            (
                Some(3),
                vec![(1, 1, Expired), (2, 1, Expired)],
                (3, 1),
                Some(NoRetries),
            ),
        ] {
            let record = record(9, json!({"max_per_buyer": limit}));
            let mut history = History::default();
            for &(number, quantity, state) in &past {
                history.note(PastClaim {
                    id: ClaimId(number.into()),
                    number,
                    quantity,
                    state,
                    reason: None,
                });
            }
            assert_eq!(
                record.bar(&history, number, quantity),
                bar,
                "{limit:?} {past:?}"
            );
        }
    }
}
