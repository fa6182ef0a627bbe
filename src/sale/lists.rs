//! A sale's lists of buyers: those who are blocked, and the members of its groups.

use std::sync::Arc;

use super::Buyer;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum List {
    Blocked,
    Group(Arc<str>),
}

/// A buyer has been put on a list, or taken off it.
#[derive(Clone, Debug)]
pub struct ListChange {
    pub list: List,
    pub buyer: Buyer,
    pub is_listed: bool,
}

/// Counts the spellings of one address, or of one domain, once.
pub fn count_distinct_entries(mut entries: Vec<Buyer>) -> usize {
    for entry in &mut entries {
        *entry = entry.expand_wildcard().to_address();
    }
    entries.sort_unstable();
    entries.dedup();
    entries.len()
}
