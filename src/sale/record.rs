//! A sale as the ledger keeps it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    CheckoutHealth, DrawPhase, Head, Line, Listing, Lot, Sale, Seed, Service, Standby, Stock, Time,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SaleState {
    Upcoming,
    Open,
    Paused,
    SoldOut,
    Ended,
}

/// How far an abort has got with ending claims. Stored as the last arrival number swept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Option<u32>", into = "Option<u32>")]
pub enum AbortProgress {
    NotAborted,
    SweptThrough(u32),
    Finished,
}

impl AbortProgress {
    pub const STARTED: Self = Self::SweptThrough(0);
}

impl From<Option<u32>> for AbortProgress {
    fn from(stored: Option<u32>) -> Self {
        match stored {
            None => Self::NotAborted,
            Some(u32::MAX) => Self::Finished,
            Some(arrival) => Self::SweptThrough(arrival),
        }
    }
}

impl From<AbortProgress> for Option<u32> {
    fn from(progress: AbortProgress) -> Self {
        match progress {
            AbortProgress::NotAborted => None,
            AbortProgress::SweptThrough(arrival) => Some(arrival),
            AbortProgress::Finished => Some(u32::MAX),
        }
    }
}

/// The columns of a sale's row that any change may move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub key: i32,
    pub version: i64,
    pub tag: i64,
    /// Counts edits only: it is the sale's ETag, which selling must not make stale.
    pub revision: i64,
    pub last_arrival: u32,
    pub claims: i64,
    pub last_item: u16,
    pub draw: DrawPhase,
    pub seed: Seed,
    /// Makes the entrants' tickets.
    pub ticket_key: String,
    pub lot: Lot,
    /// The last arrival number that has its rank from the beacon.
    pub ranked_through: u32,
    /// The number of parts in which the proof is stored.
    pub proof_parts: u32,
    /// Units per sku that the draw had to give.
    pub drawn_units: BTreeMap<String, i64>,
    pub paused_at: Option<Time>,
    /// Set while an outage of the checkout stops the clock. Never set during a pause.
    pub clock_stopped_at: Option<Time>,
    /// The ledger may have been restored while the gate was empty. The sale is closed until its
    /// checkout has reconciled the provider's payments with the ledger.
    pub is_unverified: bool,
    /// The clock offset up to which `standby_until` has been moved.
    pub standby_held_ms: i64,
    /// Up to this time on the sale's clock, notification delays have been added to `standby_until`.
    pub notification_delay_until: Option<Time>,
    /// The length of all finished pauses, and of the outages counted so far.
    pub held_ms: i64,
    /// How much of its lane's [`Service::lost_ms`] has been counted.
    pub outage_ms: i64,
    /// Why the worker paused the sale by itself. No unit moves until an operator resumes it.
    pub halted: Option<String>,
    /// The tag of a head in the gate that is not in this history, and is no cause for a halt.
    pub accepted_tag: Option<i64>,
    #[serde(rename = "aborted_through")]
    pub abort: AbortProgress,
    /// Items whose waiting list has not been offered all the free units yet.
    pub owed: BTreeSet<u16>,
    /// Items whose whole waiting list has lost, and is being told so chunk by chunk.
    pub losing: BTreeSet<u16>,
    pub standby: Standby,
    /// By item; none until a claim has waited for it.
    pub lines: BTreeMap<u16, Line>,
    /// The last version that kept `lines` up. A worker of version 0.1.0 gives no places.
    pub lines_version: i64,
    pub has_blocks: bool,
    /// The number of members on each group's list, if it has any.
    pub members: BTreeMap<String, i64>,
    /// Further entries on those lists, which spell a member's mailbox another way.
    pub member_spellings: i64,
    /// The sale has had a `max_per_buyer`, so a buyer may have claims of several numbers.
    pub has_several: bool,
    /// A gate at an earlier version names a buyer who has been erased, and is loaded anew.
    pub rebuilds_before: i64,
    /// The last arrival number whose buyer the retention period has erased.
    pub anonymised_through: u32,
    /// No deadline or draw is due before this.
    pub wake_at: Option<Time>,
    /// When the sale leaves the gate, if nothing more happens to it.
    pub retires_at: Option<Time>,
}

impl Progress {
    /// `anonymised_through` once nothing is left to do.
    pub const ALL_ANONYMISED: u32 = u32::MAX;
}

#[derive(Clone, Debug)]
pub struct Record {
    pub uid: i64,
    pub sale: Arc<Sale>,
    /// In order of number.
    pub stocks: Vec<Stock>,
    pub progress: Progress,
    pub service: Service,
    pub checkout: CheckoutHealth,
    /// Some storefront mails the winners.
    pub has_mailer: bool,
    /// The ledger's clock when this was read.
    pub now: Time,
}

impl Record {
    pub fn head(&self) -> Head {
        Head {
            uid: self.uid,
            version: self.progress.version,
            tag: self.progress.tag,
            cursor: None,
        }
    }

    pub fn listing(&self) -> Listing {
        let numbers = self.item_stocks().map(|stock| stock.number).collect();
        Listing {
            uid: self.uid,
            sale: self.sale.clone(),
            numbers,
            draw: self.public_draw(),
            ticket_key: self.sale.draw_at.map(|_| self.progress.ticket_key.clone()),
            proof_parts: self.progress.proof_parts,
            drawn_units: self.progress.drawn_units.clone(),
            has_several: self.progress.has_several,
            has_blocks: self.progress.has_blocks,
            is_clock_stopped: self.progress.clock_stopped_at.is_some(),
            is_unverified: self.progress.is_unverified,
            is_aborted: self.is_aborted(),
            has_members: self
                .listed_only_group()
                .or(self.listed_early_group())
                .is_some(),
        }
    }

    pub fn list_entries(&self) -> i64 {
        self.progress.members.values().sum::<i64>() + self.progress.member_spellings
    }

    /// `only_group`, if it has a list.
    pub fn listed_only_group(&self) -> Option<&str> {
        self.sale
            .only_group
            .as_deref()
            .filter(|group| self.progress.members.contains_key(*group))
    }

    /// The group with early access, if it has a list.
    pub fn listed_early_group(&self) -> Option<&str> {
        let group = &self.sale.early_access.as_ref()?.group;
        self.progress.members.contains_key(group).then_some(group)
    }

    pub fn find_stock(&self, item: u16) -> Option<usize> {
        self.stocks
            .binary_search_by_key(&item, |stock| stock.number)
            .ok()
    }

    /// For items that claims refer to, which cannot be removed.
    pub fn stock(&self, item: u16) -> &Stock {
        &self.stocks[self.find_stock(item).expect("an item of this sale")]
    }

    /// The stock of each of `sale.items`, in that order.
    pub fn item_stocks(&self) -> impl Iterator<Item = &Stock> {
        let by_sku: HashMap<_, _> = self
            .stocks
            .iter()
            .map(|stock| (&stock.sku, stock))
            .collect();
        self.sale.items.iter().map(move |item| by_sku[&item.sku])
    }

    /// True of a row that its transaction has only just inserted.
    pub fn is_blank(&self) -> bool {
        self.progress.revision == 0
    }

    pub fn is_aborted(&self) -> bool {
        self.progress.abort != AbortProgress::NotAborted
    }

    pub fn is_retired(&self) -> bool {
        self.progress
            .retires_at
            .is_some_and(|time| time <= self.now)
    }

    /// How far pauses and outages have put the sale's clock behind the wall clock.
    pub fn held_ms(&self) -> i64 {
        let current_pause_ms = self
            .get_clock_stop_time()
            .map_or(0, |since| self.now.0 - since.0);
        self.held_ms_before_pause() + current_pause_ms
    }

    pub fn held_ms_before_pause(&self) -> i64 {
        let for_outages_ms = match self.get_clock_stop_time() {
            None => self.uncounted_outage_ms(),
            // The pause already holds the clock for the outage, but may end before the grace would.
            Some(_) => self.service.most_grace_since(self.progress.outage_ms),
        };
        self.progress.held_ms + for_outages_ms
    }

    pub(super) fn uncounted_outage_ms(&self) -> i64 {
        (self.service.lost_ms(self.now) - self.progress.outage_ms).max(0)
    }

    /// The time on which deadlines are stored.
    pub fn clock(&self) -> Time {
        self.now.plus_ms(-self.held_ms())
    }

    /// By an operator, by a halt, or until the checkout has reconciled its payments.
    pub fn is_paused(&self) -> bool {
        self.sale.paused || self.progress.is_unverified
    }

    pub fn has_running_deadlines(&self) -> bool {
        self.get_clock_stop_time().is_none() && self.stocks.iter().any(|stock| stock.unpaid > 0)
    }

    /// A pause that began before the draw holds it.
    pub(super) fn is_draw_held(&self) -> bool {
        let (Some(paused_at), Some(draw_at)) = (self.progress.paused_at, self.sale.draw_at) else {
            return false;
        };
        self.progress.draw == DrawPhase::Entering && paused_at < draw_at
    }

    /// When new claims stop, allowing for an abort or a held draw.
    pub fn closes_at(&self) -> Time {
        match (self.is_aborted(), self.is_draw_held()) {
            (true, _) => Time(0),
            (false, true) => Time::NEVER,
            (false, false) => self.sale.ends_at,
        }
    }

    /// The state by the ledger alone, for operators. Buyers get theirs from the gate.
    pub fn state(&self) -> SaleState {
        if self.now >= self.closes_at() {
            SaleState::Ended
        } else if self.is_paused() {
            SaleState::Paused
        } else if self.now < self.sale.earliest_start() {
            SaleState::Upcoming
        } else if self.progress.draw == DrawPhase::Entering
            || self.stocks.iter().any(|stock| self.room(stock) > 0)
        {
            SaleState::Open
        } else {
            SaleState::SoldOut
        }
    }

    pub fn wake_by(&mut self, time: Time) {
        self.progress.wake_at = Some(self.progress.wake_at.map_or(time, |other| other.min(time)));
    }
}
