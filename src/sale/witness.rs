//! What the gate has seen, held against what the ledger remembers.

use std::fmt;
use std::str::FromStr;

use strum::{Display, EnumIter, EnumString, IntoStaticStr};

use super::{Head, Record, SaleId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LedgerIdentity {
    /// Made with the schema, so backups and copies share it.
    pub id: String,
    /// Changes whenever the ledger may have been copied or restored.
    pub instance: String,
}

impl fmt::Display for LedgerIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.id, self.instance)
    }
}

impl FromStr for LedgerIdentity {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (id, instance) = text.split_once(' ').ok_or(())?;
        Ok(Self {
            id: id.into(),
            instance: instance.into(),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Removal {
    Deleted,
    Retired,
}

/// The last that the gate saw of a sale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trace {
    Loaded(Head),
    Removed(Removal, Head),
}

impl Trace {
    pub fn head(self) -> Head {
        let (Self::Loaded(head) | Self::Removed(_, head)) = self;
        head
    }
}

#[derive(Clone, Debug)]
pub struct Testimony {
    pub sale: SaleId,
    pub trace: Option<Trace>,
    /// The gate has paused the sale, and keeps its keys as evidence.
    pub is_halted: bool,
}

/// Always read before the ledger: a gate that then seems to be ahead has seen commits that are gone.
#[derive(Clone, Debug)]
pub struct Witness {
    pub owner: Option<LedgerIdentity>,
    pub sales: Vec<Testimony>,
    /// False if the gate is away, and `owner` is only the ledger that last agreed with it.
    pub is_heard: bool,
}

/// What the ledger knows of a trace's head.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    HadThatVersion,
    DeletedThatSale,
    Nothing,
}

/// How far the gate should be brought.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// At least this version, whoever publishes it.
    Version(Head),
    /// Publish at least once, up to the ledger's latest.
    Latest,
    /// The same, trusting nothing that was published before.
    Rebuild,
}

/// What the gate does with a sale's existing keys before it applies a publication.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Start {
    Continue,
    /// Drops published rows, and keeps pending claims.
    Rebuild,
    /// Drops everything: the keys belong to an earlier sale with this id.
    Replace,
}

/// The next step towards a [`Goal`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CatchUp {
    Nothing,
    Halt,
    /// Until an operator has dealt with the evidence.
    StayHalted,
    Remove(Head, Removal),
    Publish(Start),
}

impl Testimony {
    pub fn unheard(sale: SaleId) -> Self {
        Self {
            sale,
            trace: None,
            is_halted: false,
        }
    }

    pub fn loaded_head(&self) -> Option<Head> {
        match self.trace? {
            Trace::Loaded(head) => Some(head),
            Trace::Removed(..) => None,
        }
    }

    /// Whether the gate has seen commits that the ledger has lost, and that no operator has dealt
    /// with. `record` is the ledger's sale of that id.
    pub fn disputes(&self, memory: Memory, record: Option<&Record>) -> bool {
        let Some(trace) = self.trace else {
            return false;
        };
        let is_dealt_with =
            |record: &Record| record.progress.accepted_tag == Some(trace.head().tag);
        if memory == Memory::DeletedThatSale || record.is_some_and(is_dealt_with) {
            return false;
        }
        match (trace, record) {
            (Trace::Removed(..), None) => false,
            (Trace::Removed(Removal::Deleted, _), Some(_)) => true,
            _ => memory != Memory::HadThatVersion,
        }
    }

    pub fn plan(&self, goal: Goal, memory: Memory, record: Option<&Record>) -> CatchUp {
        let loaded = self.loaded_head();
        if self.disputes(memory, record) {
            let is_halted_in_ledger = record.is_some_and(Record::is_halted);
            let is_halted_in_gate = self.is_halted || loaded.is_none();
            let is_halted = is_halted_in_ledger && is_halted_in_gate;
            return if is_halted {
                CatchUp::StayHalted
            } else {
                CatchUp::Halt
            };
        }
        let live_record = record.filter(|record| !record.is_retired());
        match (loaded, live_record) {
            (None, None) => CatchUp::Nothing,
            (None, Some(_)) => CatchUp::Publish(Start::Rebuild),
            (Some(head), None) if record.is_some_and(|record| record.uid == head.uid) => {
                CatchUp::Remove(head, Removal::Retired)
            }
            (Some(head), None) => CatchUp::Remove(head, Removal::Deleted),
            (Some(head), Some(record)) if head.uid != record.uid => {
                CatchUp::Publish(Start::Replace)
            }
            (Some(head), Some(record)) => match goal {
                _ if head.version < record.progress.rebuilds_before => {
                    CatchUp::Publish(Start::Rebuild)
                }
                _ if memory != Memory::HadThatVersion => CatchUp::Publish(Start::Rebuild),
                Goal::Rebuild => CatchUp::Publish(Start::Rebuild),
                Goal::Version(wanted) if head.contains(wanted) && !self.is_halted => {
                    CatchUp::Nothing
                }
                Goal::Version(_) | Goal::Latest => CatchUp::Publish(Start::Continue),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CatchUp::{Halt, Nothing, Publish, Remove};
    use super::Memory::{DeletedThatSale, HadThatVersion};
    use super::Removal::{Deleted, Retired};
    use super::Trace::{Loaded, Removed};
    use super::*;
    use crate::sale::testing::record;
    use crate::sale::{Cursor, Position, Time};

    const OURS: Head = Head {
        uid: 1,
        version: 5,
        tag: 55,
        cursor: None,
    };
    const OTHERS: Head = Head { uid: 2, ..OURS };
    const UNKNOWN: Memory = Memory::Nothing;

    fn plan(trace: Option<Trace>, goal: Goal, memory: Memory, record: Option<&Record>) -> CatchUp {
        Testimony {
            trace,
            ..Testimony::unheard("drop".parse().unwrap())
        }
        .plan(goal, memory, record)
    }

    #[test]
    fn whatever_the_ledger_has_forgotten_halts_the_sale() {
        let live = record(1, json!({}));
        let mut retired = live.clone();
        retired.progress.retires_at = Some(Time(0));
        for (case, trace, memory, record) in [
            ("later commits", Loaded(OURS), UNKNOWN, Some(&live)),
            ("created since", Loaded(OTHERS), UNKNOWN, None),
            (
                "deleted and created again",
                Loaded(OTHERS),
                UNKNOWN,
                Some(&live),
            ),
            (
                "deleted since",
                Removed(Deleted, OURS),
                HadThatVersion,
                Some(&live),
            ),
            (
                "reopened since it retired",
                Loaded(OURS),
                UNKNOWN,
                Some(&retired),
            ),
            (
                "sold, then retired",
                Removed(Retired, OURS),
                UNKNOWN,
                Some(&live),
            ),
        ] {
            for goal in [Goal::Latest, Goal::Rebuild, Goal::Version(OURS)] {
                assert_eq!(plan(Some(trace), goal, memory, record), Halt, "{case}");
            }
        }
    }

    #[test]
    fn a_gate_that_is_only_behind_is_brought_up_to_date() {
        let live = record(1, json!({}));
        let mut retired = live.clone();
        retired.progress.retires_at = Some(Time(0));
        let mut recovered = live.clone();
        recovered.progress.accepted_tag = Some(OURS.tag);
        for (trace, memory, record, expected) in [
            (None, UNKNOWN, None, Nothing),
            (None, UNKNOWN, Some(&live), Publish(Start::Rebuild)),
            (
                Some(Loaded(OURS)),
                HadThatVersion,
                Some(&live),
                Publish(Start::Continue),
            ),
            (
                Some(Loaded(OURS)),
                UNKNOWN,
                Some(&recovered),
                Publish(Start::Rebuild),
            ),
            (
                Some(Loaded(OTHERS)),
                DeletedThatSale,
                Some(&live),
                Publish(Start::Replace),
            ),
            (
                Some(Loaded(OURS)),
                DeletedThatSale,
                None,
                Remove(OURS, Deleted),
            ),
            (
                Some(Loaded(OURS)),
                HadThatVersion,
                Some(&retired),
                Remove(OURS, Retired),
            ),
            (
                Some(Removed(Retired, OURS)),
                HadThatVersion,
                Some(&live),
                Publish(Start::Rebuild),
            ),
            (Some(Removed(Deleted, OTHERS)), UNKNOWN, None, Nothing),
        ] {
            assert_eq!(
                plan(trace, Goal::Latest, memory, record),
                expected,
                "{trace:?} {memory:?}"
            );
        }
    }

    #[test]
    fn a_version_is_reached_only_by_a_whole_head_at_or_past_it() {
        let live = record(1, json!({}));
        let partial = Head {
            cursor: Some(Cursor {
                version: 2,
                position: Position(9),
            }),
            ..OURS
        };
        for (head, wanted_version, expected) in [
            (OURS, 4, Nothing),
            (OURS, 6, Publish(Start::Continue)),
            (partial, 4, Publish(Start::Continue)),
        ] {
            let goal = Goal::Version(Head {
                version: wanted_version,
                ..OURS
            });
            assert_eq!(
                plan(Some(Loaded(head)), goal, HadThatVersion, Some(&live)),
                expected
            );
        }
    }
}
