//! What may be erased when, and what stands in a buyer's place afterwards.

use std::collections::BTreeSet;

use super::{Buyer, Claim, Code, DrawPhase, History, Record, Refusal, SaleState};

const PREFIX: &str = "erased:";
const TICKET_DIGITS: usize = 32;

impl Buyer {
    fn erased(ticket: &str) -> Self {
        format!("{PREFIX}{ticket}").try_into().expect("hex digits")
    }

    pub fn unlinked_stand_in() -> Self {
        Self::erased(&hex::encode(rand::random::<[u8; TICKET_DIGITS / 2]>()))
    }

    /// `Some` if this stands for a buyer who has been erased. Nobody can sign in under it.
    pub fn erased_ticket(&self) -> Option<&str> {
        self.as_str()
            .strip_prefix(PREFIX)
            .filter(|ticket| ticket.len() == TICKET_DIGITS)
    }

    pub fn is_erased(&self) -> bool {
        self.erased_ticket().is_some()
    }

    pub fn trimmed(&self) -> Self {
        self.as_str()
            .trim()
            .parse()
            .unwrap_or_else(|_| self.clone())
    }

    /// Under which one person may be known, if this is what an operator has typed.
    pub fn list_search_spellings(&self) -> Vec<Self> {
        let mut spellings = BTreeSet::from_iter(self.trimmed().list_spellings());
        spellings.insert(self.clone());
        Vec::from_iter(spellings)
    }
}

impl Record {
    /// It keeps the ticket, by which the draw's digest and proof still hold.
    pub fn stand_in_for(&self, buyer: &Buyer) -> Buyer {
        Buyer::erased(&self.ticket_of(buyer))
    }

    /// Without a draw, nothing needs to lead back to the buyer.
    pub fn unlinked_stand_in_for(&self, buyer: &Buyer) -> Buyer {
        match self.sale.draw_at {
            Some(_) => self.stand_in_for(buyer),
            None => Buyer::unlinked_stand_in(),
        }
    }

    /// Whether the claim can go under a stand-in that has this history. An entry must, for its ticket.
    pub fn may_join_stand_in(&self, claim: &Claim, history: &History) -> bool {
        claim.buyer.is_erased()
            || claim.is_draw_entry()
            || !claim.state.is_live()
            || self
                .lack_of_room(history, claim.number, claim.quantity)
                .is_none()
    }

    /// Between the close of a draw and its proof, ranks are still worked out from the ids.
    fn needs_entrants_ids(&self) -> bool {
        let has_closed = !matches!(self.progress.draw, DrawPhase::None | DrawPhase::Entering);
        let is_given_up = self.is_aborted() && self.progress.draw != DrawPhase::Drawn;
        has_closed && self.progress.proof_parts == 0 && !is_given_up
    }

    pub fn allow_erasing(&self, claim: &Claim) -> Result<(), Refusal> {
        let sale = &self.sale.id;
        let why = if self.is_suspended() {
            return Err(Code::SaleHalted.into());
        } else if claim.state.is_live() && self.state() != SaleState::Ended {
            format!("They hold a claim or an order in {sale}, which has not ended.")
        } else if claim.is_draw_entry() && self.needs_entrants_ids() {
            format!("They entered the draw of {sale}, whose proof is not written yet.")
        } else {
            return Ok(());
        };
        Err(Refusal::new(Code::BuyerInUse, why))
    }
}
