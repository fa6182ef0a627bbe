//! Writes back what the gate remembers of commits that the ledger has lost.

use super::{
    AbortProgress, Buyer, Claim, ClaimId, ClaimState, DrawPhase, Listing, Lot, PendingStep,
    Position, Reason, Record, Sale, Seed, Stock, Time,
};

pub const HALT_REASON: &str = "Redis has seen commits that Postgres no longer has, as after a \
    restore from a backup. `flashsale sale recover` shows them and writes them back.";

pub const LOST_PAYMENT_HALT_REASON: &str = "The payment provider has charges for orders that Postgres \
    no longer has, as after a restore from a backup. `flashsale sale recover` shows them and writes them back.";

const UNVERIFIED_REASON: &str = "Postgres may have been restored while Redis was empty. The sale opens \
    by itself once its checkout has reconciled the provider's payments with the ledger.";

/// A sale as the gate has it.
#[derive(Debug)]
pub struct Remembered {
    pub listing: Listing,
    /// Known if it has any row. The ids of its orders depend on it.
    pub key: Option<i32>,
    /// What the sale's own clock read at the last publish.
    pub clock: Option<Time>,
    pub is_aborted: bool,
}

/// A buyer's latest claim of one number, as the gate has it. Rows of version 0.1.0 lack the optional facts.
#[derive(Clone, Debug)]
pub struct PublishedRow {
    pub id: ClaimId,
    pub number: u8,
    pub unit_limit: Option<u32>,
    pub place: Option<u32>,
    pub position: Position,
    pub item: u16,
    pub quantity: u16,
    pub state: ClaimState,
    /// Those that used a retry, this one included.
    pub ended_orders: u16,
    pub due_at: Option<Time>,
    pub unit_price: Option<i64>,
    pub order_version: Option<i32>,
    pub is_entrant: bool,
    pub left_draw_early: bool,
    pub reason: Option<Reason>,
    pub reference: Option<String>,
    pub pending_step: Option<PendingStep>,
}

impl PublishedRow {
    pub fn is_exchange_of(&self, known: &Claim) -> bool {
        self.order_version > Some(known.order_version)
            && (self.item, self.quantity) != (known.item, known.quantity)
    }

    /// Whether the claim has moved on since `known`. A gate can also be behind on a row.
    pub fn is_news_to(&self, known: &Claim) -> bool {
        let was_extended = self.state == ClaimState::Reserved
            && known.state == ClaimState::Reserved
            && self.due_at != known.due_at
            && self
                .order_version
                .is_none_or(|version| version > known.order_version);
        let was_lined_up =
            self.state == known.state && self.place.is_some() && known.place.is_none();
        was_extended
            || was_lined_up
            || self.is_exchange_of(known)
            || known.state.may_lead_to(self.state)
    }
}

impl Remembered {
    fn published_seed(&self) -> Option<Seed> {
        self.listing.draw.as_ref()?.seed.clone().map(Seed::from)
    }

    /// Whether the gate shows a commitment to a seed that is now in neither store.
    pub fn has_lost_seed(&self, record: &Record) -> bool {
        let commitment = record.progress.seed.commitment();
        let draw = self.listing.draw.as_ref();
        draw.is_some_and(|draw| draw.seed.is_none() && draw.commitment != commitment)
    }
}

impl Record {
    pub fn is_halted(&self) -> bool {
        self.progress.halted.is_some()
    }

    /// The ledger has lost commits of this sale, or may have. Its orders cannot be trusted.
    pub fn is_suspended(&self) -> bool {
        self.is_halted() || self.progress.is_unverified
    }

    /// False while a unit that looks free may belong to a paid order that the ledger has lost.
    pub fn is_reconciled(&self) -> bool {
        !self.is_suspended() && self.checkout.is_verified
    }

    /// Why the worker paused the sale by itself.
    pub fn get_suspension_reason(&self) -> Option<&str> {
        let unverified_reason = self.progress.is_unverified.then_some(UNVERIFIED_REASON);
        self.progress.halted.as_deref().or(unverified_reason)
    }

    pub fn halt(&mut self, reason: &str) {
        self.redefine(Sale {
            paused: true,
            ..Sale::clone(&self.sale)
        });
        self.progress.halted = Some(reason.into());
    }

    /// Takes on the definition and the draw that the gate remembers, and stays paused. No stock goes
    /// below what is sold, so this is repeated once forgotten endings have freed their units.
    pub fn adopt(&mut self, remembered: &Remembered) {
        let Listing { sale, numbers, .. } = &remembered.listing;
        let mut sale = Sale {
            paused: true,
            ..Sale::clone(sale)
        };
        let mut stocks = Vec::new();
        for (item, &number) in sale.items.iter_mut().zip(numbers) {
            let stock = match self.find_stock(number) {
                Some(index) => self.stocks[index].clone(),
                None => Stock {
                    number,
                    sku: item.sku.clone(),
                    ..Stock::default()
                },
            };
            item.stock = item.stock.max(stock.sold() as u32);
            self.progress.last_item = self.progress.last_item.max(number);
            stocks.push(stock);
        }
        stocks.sort_by_key(|stock| stock.number);
        self.stocks = stocks;
        self.redefine(sale);
        self.progress.has_several |= remembered.listing.has_several;
        if let Some(key) = &remembered.listing.ticket_key {
            self.progress.ticket_key.clone_from(key);
        }
        self.adopt_draw(remembered);
    }

    /// Its proof is made anew, since the ledger's copy may be lost.
    fn adopt_draw(&mut self, remembered: &Remembered) {
        let (Some(seed), Some(draw)) = (remembered.published_seed(), &remembered.listing.draw)
        else {
            return;
        };
        if self.progress.draw == DrawPhase::Entering {
            self.progress.seed = seed;
            self.fix_entrants();
            self.progress
                .drawn_units
                .extend(remembered.listing.drawn_units.clone());
        }
        if self.progress.draw == DrawPhase::AwaitingBeacon {
            self.progress.lot = Lot {
                result_digest: None,
                ..draw.lot.clone()
            };
            if let Some(round) = &draw.lot.beacon {
                self.begin_ranking(round.clone());
            }
        }
    }

    /// Raises each stock to what is sold of it. Says whether one was too low.
    pub fn make_room(&mut self) -> bool {
        let mut was_short = false;
        for stock in self.stocks.iter_mut().filter(|stock| stock.free() < 0) {
            stock.stock = stock.sold();
            was_short = true;
        }
        was_short
    }

    /// Ends a live claim whose buyer has since had another. How it ended is not on record.
    pub fn supersede(&mut self, claim: &mut Claim, successor: &PublishedRow) {
        // An entry can be followed by another only before the close.
        claim.is_final |= successor.is_entrant && claim.state == ClaimState::Waiting;
        let ending = match claim.state {
            ClaimState::Waiting => ClaimState::Lost,
            ClaimState::Reserved => ClaimState::Expired,
            _ => ClaimState::Cancelled,
        };
        if ending == ClaimState::Cancelled {
            // No reason would say that a refund was requested.
            claim.reason = Some(Reason::Shop);
        }
        self.transition(claim, ending);
    }

    /// The claim that `row` stands for, not yet counted in any stock.
    pub fn forgotten_claim(&self, buyer: Buyer, row: &PublishedRow) -> Claim {
        let sku = &self.stock(row.item).sku;
        let current_price = self
            .sale
            .item(sku)
            .map_or(0, |item| item.price.minor_units());
        let rank = match row.state {
            _ if row.is_entrant => Some(self.ranker()(&buyer)),
            ClaimState::Waiting => Some(row.position.arrival().into()),
            _ => None,
        };
        Claim {
            position: row.position,
            id: row.id,
            buyer,
            number: row.number,
            unit_limit: None,
            item: row.item,
            quantity: row.quantity,
            unit_price: row.unit_price.unwrap_or(current_price),
            state: ClaimState::Void,
            reason: None,
            attempt: 0,
            rank,
            place: None,
            claimed_at: self.now,
            address: None,
            ordered_at: None,
            due_at: None,
            paid_at: None,
            reference: None,
            order_version: 0,
            is_final: false,
            pending_step: None,
        }
    }

    /// Brings `claim` to where `row` has it.
    pub fn reinstate(&mut self, claim: &mut Claim, row: &PublishedRow) {
        if let Some(place) = row.place {
            let line = self.line_mut(claim.item);
            line.last_place = line.last_place.max(place);
            claim.place = Some(place);
        }
        self.recount(claim, |claim, now| {
            claim.state = row.state;
            claim.item = row.item;
            claim.quantity = row.quantity;
            claim.reason = row.reason;
            claim.unit_limit = row.unit_limit;
            claim.due_at = row.due_at;
            claim.pending_step = row.pending_step;
            claim.reference = row.reference.clone().or(claim.reference.take());
            claim.attempt = row.ended_orders.saturating_sub(claim.uses_a_retry().into());
            if row.state.is_order() {
                claim.ordered_at.get_or_insert(now);
                claim.order_version = row.order_version.unwrap_or(0).max(claim.order_version + 1);
            }
            if row.state == ClaimState::Paid || claim.reference.is_some() {
                claim.paid_at.get_or_insert(now);
            }
            // Whether the shop was told to refund it is not on record.
            claim.is_final |= row.state == ClaimState::Expired;
            claim.is_final |= row.left_draw_early;
        });
    }

    /// Ends the halt with the evidence written back. The sale stays paused.
    pub fn finish_recovery(&mut self, remembered: &Remembered) {
        if let Some((paused_at, clock)) = self.progress.paused_at.zip(remembered.clock) {
            self.count_outages();
            self.progress.held_ms = paused_at.0 - clock.0;
        }
        self.line_all_up();
        if remembered.is_aborted && !self.is_aborted() {
            self.progress.abort = AbortProgress::STARTED;
        }
    }

    /// If the evidence is dropped, a seed that has been public must rank nobody again.
    pub fn has_exposed_seed(&self, remembered: &Remembered) -> bool {
        remembered.published_seed().is_some() && self.progress.draw == DrawPhase::Entering
    }

    /// From now on the gate's head with this tag is replaced, and no longer evidence.
    pub fn end_halt(&mut self, gates_tag: i64) {
        self.progress.accepted_tag = Some(gates_tag);
        self.progress.halted = None;
    }
}
