//! The names of keys.

use std::sync::LazyLock;

use bytes::Bytes;
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use crate::link::key;
use crate::sale::{Lane, SaleId};

#[derive(Clone, Copy, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum LaneKey {
    Lane,
    Heads,
    Stream,
    Changes,
    Removed,
    Presence,
    SignOuts,
    Outcomes,
    /// Only the first lane has these three.
    Demand,
    Fleet,
    ReadReceipts,
}

impl LaneKey {
    /// Every script gets these first, in the order in which lua/lib/lane.lua takes them.
    pub const USUAL: [Self; 4] = [Self::Lane, Self::Heads, Self::Stream, Self::Changes];

    pub fn of(self, lane: Lane) -> &'static Bytes {
        static KEYS: LazyLock<Vec<Vec<Bytes>>> = LazyLock::new(|| {
            let keys = |lane| LaneKey::iter().map(|name| key(lane, name.into())).collect();
            Lane::all().map(keys).collect()
        });
        &KEYS[lane.index()][self as usize]
    }
}

#[derive(Clone, Copy, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum SaleKey {
    State,
    Rows,
    Pending,
    Blocked,
    Holders,
    Numbers,
    Withdrawals,
    Members,
    Parked,
    Proof,
    Limits,
    OlderLimits,
}

impl SaleKey {
    /// In the order in which lua/lib/sale.lua takes them.
    pub const USUAL: [Self; 8] = [
        Self::State,
        Self::Rows,
        Self::Pending,
        Self::Blocked,
        Self::Holders,
        Self::Numbers,
        Self::Withdrawals,
        Self::Members,
    ];

    pub fn of(self, lane: Lane, sale: &SaleId) -> Bytes {
        key(lane, &format!("{}:{sale}", <&str>::from(self)))
    }
}
