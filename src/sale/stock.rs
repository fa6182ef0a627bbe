//! The arithmetic of one item's units.

use serde::Deserialize;

use super::{Claim, ClaimState, Standby};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Stock {
    /// Stands for the item in claims. Never reused within a sale.
    pub number: u16,
    pub sku: String,
    pub stock: i64,
    pub reserved: i64,
    pub paid: i64,
    /// The reserved units whose deadline is running.
    pub unpaid: i64,
    pub waiting: i64,
}

impl Stock {
    pub fn sold(&self) -> i64 {
        self.reserved + self.paid
    }

    pub fn free(&self) -> i64 {
        self.stock - self.sold()
    }

    /// The sold units for which it is worth waiting.
    pub fn returnable(&self, standby: Standby) -> i64 {
        match standby {
            Standby::WhileUnpaid | Standby::RunnersUp => self.unpaid,
            Standby::Standing => self.sold(),
            Standby::Over => 0,
        }
    }

    /// The most that one claim could ever be given.
    pub fn attainable(&self, standby: Standby) -> i64 {
        self.free() + self.returnable(standby)
    }

    /// The units that a newcomer may take. `owed` says that the waiting list has yet to be served.
    pub fn spare(&self, owed: bool, standby: Standby) -> i64 {
        match standby {
            Standby::RunnersUp if owed => 0,
            Standby::WhileUnpaid | Standby::Standing if owed => (self.free() - self.waiting).max(0),
            _ => self.free(),
        }
    }

    /// How many more units the gate may admit.
    pub fn room(&self, owed: bool, standby: Standby, tolerance: u16) -> i64 {
        let spare = self.spare(owed, standby);
        if standby == Standby::Over {
            return spare;
        }
        let admissible = i64::from(tolerance) * self.attainable(standby);
        spare.max(admissible - self.returnable(standby) - self.waiting)
    }

    /// What becomes of a newcomer's claim.
    pub fn outcome(&self, owed: bool, standby: Standby, quantity: u16) -> ClaimState {
        let quantity = i64::from(quantity);
        if quantity <= self.spare(owed, standby) {
            ClaimState::Reserved
        } else if (owed || self.returnable(standby) > 0) && quantity <= self.attainable(standby) {
            ClaimState::Waiting
        } else {
            ClaimState::Lost
        }
    }

    pub(super) fn count_in(&mut self, claim: &Claim) {
        self.add(claim, i64::from(claim.quantity));
    }

    pub(super) fn count_out(&mut self, claim: &Claim) {
        self.add(claim, -i64::from(claim.quantity));
    }

    /// The ledger's trigger does the same, on its own.
    fn add(&mut self, claim: &Claim, units: i64) {
        match claim.state {
            ClaimState::Waiting => self.waiting += units,
            ClaimState::Paid => self.paid += units,
            ClaimState::Reserved => {
                self.reserved += units;
                self.unpaid += claim.due_at.map_or(0, |_| units);
            }
            _ => {}
        }
    }
}
