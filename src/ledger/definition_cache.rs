//! Keeps large sale definitions parsed, so that a change to one order does not cost a thousand items.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::sale::{Sale, SaleId};

/// A smaller definition is quicker to parse than to keep track of.
const MIN_CACHED_ITEM_COUNT: usize = 10;
/// About 50 MB.
const MAX_CACHED_ITEM_COUNT: usize = 100_000;

#[derive(Clone)]
pub(super) struct CachedDefinition {
    /// The sale's `definition_tag`. The ledger says with every read whether it is still current.
    pub tag: String,
    pub sale: Arc<Sale>,
}

#[derive(Default)]
pub(super) struct DefinitionCache(Mutex<HashMap<SaleId, CachedDefinition>>);

impl DefinitionCache {
    pub fn find_definitions(&self, ids: &[SaleId]) -> Vec<CachedDefinition> {
        let definitions = self.0.lock();
        let found = ids.iter().filter_map(|id| definitions.get(id));
        found.cloned().collect()
    }

    pub fn add_definition(&self, tag: &str, sale: &Arc<Sale>) {
        if sale.items.len() < MIN_CACHED_ITEM_COUNT {
            return;
        }
        let mut definitions = self.0.lock();
        let item_counts = definitions.values().map(|cached| cached.sale.items.len());
        if item_counts.sum::<usize>() >= MAX_CACHED_ITEM_COUNT {
            definitions.clear();
        }
        let definition = CachedDefinition {
            tag: tag.into(),
            sale: sale.clone(),
        };
        definitions.insert(sale.id.clone(), definition);
    }
}
