//! What passes between gate and ledger: claims flow in, facts flow out.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Buyer, Claim, ClaimId, Item, ListChange, Position, PublicDraw, Record, Sale, SaleId, Time,
};

/// A claim that the gate let in.
#[derive(Clone, Debug, PartialEq)]
pub struct Admitted {
    pub id: ClaimId,
    pub buyer: Buyer,
    pub number: u8,
    pub item: u16,
    pub quantity: u16,
    pub unit_price: i64,
    pub enters_draw: bool,
    pub address: Option<IpAddr>,
}

/// A buyer's wish to end a claim of theirs.
#[derive(Clone, Debug, PartialEq)]
pub struct Withdrawal {
    pub buyer: Buyer,
    pub claim: ClaimId,
    /// The gate was showing it as an order.
    pub is_release: bool,
}

/// One entry of a lane's stream.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub stream_id: String,
    pub sale: SaleId,
    pub uid: i64,
    pub at: Time,
    pub body: EntryBody,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EntryBody {
    Claims(Vec<Admitted>),
    Withdrawals(Vec<Withdrawal>),
    /// Every claim admitted before this `draw_at` lies earlier in the stream.
    DrawClosed(Time),
}

impl Entry {
    pub fn claims(&self) -> &[Admitted] {
        match &self.body {
            EntryBody::Claims(claims) => claims,
            _ => &[],
        }
    }

    pub fn withdrawals(&self) -> &[Withdrawal] {
        match &self.body {
            EntryBody::Withdrawals(withdrawals) => withdrawals,
            _ => &[],
        }
    }

    pub fn set_aside(&self, reason: &'static str) -> SetAside {
        let content = format!("{self:?}").into_bytes();
        SetAside {
            stream_id: self.stream_id.clone(),
            reason,
            content,
        }
    }
}

/// An entry that can never be settled.
#[derive(Clone)]
pub struct SetAside {
    pub stream_id: String,
    pub reason: &'static str,
    pub content: Vec<u8>,
}

/// The last row that a paged catch-up has applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor {
    pub version: i64,
    pub position: Position,
}

/// How much of a sale's history the gate has applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    /// Tells this sale from an earlier one with the same id.
    pub uid: i64,
    pub version: i64,
    /// Tells this version from one that a restored ledger has forgotten.
    pub tag: i64,
    /// Set while the rows up to `version` are only partly applied.
    pub cursor: Option<Cursor>,
}

impl Head {
    /// For two heads of one history.
    pub fn contains(self, other: Self) -> bool {
        self.cursor.is_none() && self.version >= other.version
    }
}

/// Changed rows, oldest first, and the sale as it stood after them.
#[derive(Debug)]
pub struct Publication {
    pub record: Record,
    pub claims: Vec<Claim>,
    pub lists: Vec<ListChange>,
    /// The slots of buyers who have just been erased. The ledger does not keep these, so a gate that
    /// misses this publication is rebuilt.
    pub vacated: Vec<(Buyer, u8)>,
    /// Set when more rows follow.
    pub cursor: Option<Cursor>,
    /// Set if the sale's rules are those of the version before. It then has the numbers of the only
    /// items whose units may differ.
    pub changed_items: Option<BTreeSet<u16>>,
}

impl Publication {
    pub fn head(&self) -> Head {
        Head {
            cursor: self.cursor,
            ..self.record.head()
        }
    }
}

/// What edges know of a sale.
#[derive(Debug, Serialize, Deserialize)]
pub struct Listing {
    pub uid: i64,
    pub sale: Arc<Sale>,
    /// The number of each of `sale.items`.
    pub numbers: Vec<u16>,
    pub draw: Option<PublicDraw>,
    /// Not for the public.
    pub ticket_key: Option<String>,
    #[serde(default)]
    pub proof_parts: u32,
    /// Only a recovery needs it.
    #[serde(default)]
    pub drawn_units: BTreeMap<String, i64>,
    #[serde(default)]
    pub has_several: bool,
    #[serde(default)]
    pub has_blocks: bool,
    /// A group that the sale names has a list.
    #[serde(default)]
    pub has_members: bool,
    /// An outage of the checkout has stopped the payment deadlines.
    #[serde(default)]
    pub is_clock_stopped: bool,
    /// Edges do not read it. It changes the digest, which makes them read the sale's state again.
    #[serde(default)]
    pub is_unverified: bool,
    #[serde(default)]
    pub is_aborted: bool,
}

impl Listing {
    /// Names the draw's proof, once there is one.
    pub fn result_digest(&self) -> Option<&str> {
        self.draw.as_ref()?.lot.result_digest.as_deref()
    }

    pub fn item(&self, number: u16) -> Option<&Item> {
        let index = self.numbers.iter().position(|known| *known == number)?;
        self.sale.items.get(index)
    }
}
