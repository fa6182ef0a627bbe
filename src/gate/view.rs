//! What edges read to keep their view of the sales.

use std::ops::Range;

use bytes::Bytes;

use super::client::Gate;
use super::contract::{Availability, HOLDER_MARK_BYTES, Phase, ViewKind};
use super::format;
use super::keys::LaneKey;
use super::script::Script;
use crate::link::error::{GateError, Result};
use crate::link::{Args, List};
use crate::log::warn_sparsely;
use crate::sale::{Head, Lane, Listing, SaleId, Time, read_stored};

/// Enough of the holders' end to tell whether the gate still has those that an edge has read.
const HOLDER_TAIL_BYTES: usize = 2 * HOLDER_MARK_BYTES;

/// The last change in a lane that an edge has seen.
#[derive(Clone, Default)]
pub struct ChangeMark {
    id: String,
    stamp: String,
}

pub struct Changes {
    /// By Redis's clock.
    pub now: Time,
    pub is_loaded: bool,
    pub mark: ChangeMark,
    /// `sales` are all the lane has, and nothing read earlier can be trusted.
    pub starts_over: bool,
    pub sales: Vec<SaleId>,
}

/// How much of a sale an edge has read.
#[derive(Clone, Default)]
pub struct ViewMark {
    digest: String,
    holder_bytes: usize,
    holder_tail: Bytes,
}

pub enum Sighting {
    Gone,
    /// Or written by a later version, in a way that this one cannot read.
    Loading,
    Whole(Box<SaleReading>),
}

#[derive(Clone, Copy)]
pub struct ItemReading {
    pub availability: Availability,
    pub first_in_line: u32,
}

impl ItemReading {
    pub fn best(items: &[Self]) -> Availability {
        items
            .iter()
            .map(|item| item.availability)
            .min()
            .unwrap_or(Availability::SoldOut)
    }
}

pub struct SaleReading {
    pub mark: ViewMark,
    /// Only if it has changed.
    pub listing: Option<Listing>,
    pub public: Phase,
    pub member: Phase,
    /// By Redis's clock, from the reading until phases or flags may change unannounced.
    pub valid: Range<Time>,
    /// In the order of the sale's items.
    pub items: Vec<ItemReading>,
    /// The holders read before no longer count.
    pub resets_holders: bool,
    pub new_holders: Vec<u32>,
    pub has_more_holders: bool,
}

impl Gate {
    pub async fn changes(&self, lane: Lane, since: &ChangeMark) -> Result<Changes> {
        let args = Args::default().text(&since.id).text(&since.stamp);
        let mut reply = self
            .run_on_lane(Script::Changes, lane, args)
            .await?
            .into_list()?;
        let now = Time(reply.integer()?);
        self.set_time(lane, now);
        Ok(Changes {
            now,
            is_loaded: reply.flag()?,
            mark: ChangeMark {
                id: reply.parse()?,
                stamp: reply.parse()?,
            },
            starts_over: reply.flag()?,
            sales: reply.list()?.filter_map(|id| id.parse()).collect(),
        })
    }

    /// Moves with every publish.
    pub async fn head(&self, sale: &SaleId) -> Result<Option<Head>> {
        let lane = sale.lane();
        let args = Args::default()
            .text(LaneKey::Heads.of(lane))
            .text(sale.as_str());
        Ok(self
            .link
            .send(lane, "HGET", args)
            .await?
            .as_text()
            .and_then(format::read_head))
    }

    pub async fn view(&self, sale: &SaleId, known: &ViewMark) -> Result<Sighting> {
        let args = Args::default()
            .text(sale.as_str())
            .text(&known.digest)
            .number(known.holder_bytes)
            .text(&known.holder_tail);
        let mut reply = self
            .run_on_sale(Script::View, sale, args)
            .await?
            .into_list()?;
        match reply.parse()? {
            ViewKind::Gone => Ok(Sighting::Gone),
            ViewKind::Loading => Ok(Sighting::Loading),
            ViewKind::Whole => read_whole(reply, sale, known),
        }
    }
}

fn read_whole(mut reply: List, sale: &SaleId, known: &ViewMark) -> Result<Sighting> {
    let digest = reply.parse()?;
    let listing = reply.bytes()?;
    let listing = match (!listing.is_empty())
        .then(|| read_stored(&listing))
        .transpose()
    {
        Ok(listing) => listing,
        Err(error) => {
            warn_sparsely!(%sale, %error, "cannot read this sale; is this edge out of date?");
            return Ok(Sighting::Loading);
        }
    };
    let public = reply.parse()?;
    let member = reply.parse()?;
    let valid = Time(reply.integer()?)..Time(reply.integer()?);
    let letters = reply.bytes()?;
    let mut fronts = reply.list()?;
    let item = |letter: &u8| {
        Ok(ItemReading {
            availability: Availability::from_repr(*letter).ok_or_else(GateError::unknown_format)?,
            first_in_line: fronts.integer()?,
        })
    };
    let items = letters.iter().map(item).collect::<Result<_>>()?;
    let offset: usize = reply.integer()?;
    let holders = reply.bytes()?;
    let holder_tail = match holders.len() {
        0 if offset > 0 => known.holder_tail.clone(),
        length => Bytes::copy_from_slice(&holders[length.saturating_sub(HOLDER_TAIL_BYTES)..]),
    };
    let (marks, _) = holders.as_chunks();
    Ok(Sighting::Whole(Box::new(SaleReading {
        mark: ViewMark {
            digest,
            holder_bytes: offset + holders.len(),
            holder_tail,
        },
        listing,
        public,
        member,
        valid,
        items,
        resets_holders: offset == 0,
        new_holders: marks.iter().copied().map(u32::from_le_bytes).collect(),
        has_more_holders: reply.flag()?,
    })))
}
