//! The address, language and time zone that a buyer signed in with.
//!
//! Sign-in stores a contact in Redis, and the worker copies it to the ledger once the buyer has a
//! claim. For the time between, this process keeps a copy, and writes it back if Redis loses its data.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::try_join_all;
use moka::future::Cache;

use crate::api::{Contact, Notification};
use crate::link::contact_name;
use crate::log::warn_sparsely;
use crate::storefront::clients::KvStore;
use crate::storefront::identity::Identity;
use crate::storefront::sessions::SESSION_LIFETIME;

/// From a buyer's last sign-in.
const CONTACT_TTL: Duration = Duration::from_hours(180 * 24);
const CACHE_CAPACITY: u64 = 200_000;
const FLUSH_CHECK_INTERVAL: Duration = Duration::from_millis(500);
const WRITE_BATCH_SIZE: usize = 256;

pub struct ContactStore {
    kv_store: Arc<KvStore>,
    /// By Redis key.
    cache: Cache<String, Contact>,
    /// A key that is absent only if Redis has lost this process's writes.
    marker_key: String,
}

impl ContactStore {
    pub(super) fn new(kv_store: Arc<KvStore>) -> Self {
        Self {
            kv_store,
            cache: Cache::builder()
                .max_capacity(CACHE_CAPACITY)
                .time_to_live(SESSION_LIFETIME)
                .build(),
            marker_key: format!("contacts-written:{:x}", rand::random::<u64>()),
        }
    }

    pub async fn save_contact(&self, identity: &Identity, lang: &str, zone: &str) -> Result<()> {
        let contact = Contact {
            address: identity.address.to_string(),
            lang: lang.into(),
            zone: zone.into(),
        };
        let key = contact_name(&identity.buyer);
        self.kv_store.set(&key, &contact, CONTACT_TTL).await?;
        self.cache.insert(key, contact).await;
        Ok(())
    }

    /// A shop's own sign-in stores no contact, and vouches for the buyer's id. `None` if that is no address.
    pub(super) async fn find_contact(
        &self,
        notification: &Notification,
    ) -> Result<Option<Contact>> {
        let Some(identity) = Identity::parse(notification.buyer.as_str()) else {
            return Ok(None);
        };
        let key = contact_name(&notification.buyer);
        let contact = match self.kv_store.get(&key).await? {
            Some(contact) => Some(contact),
            None => self
                .cache
                .get(&key)
                .await
                .or_else(|| notification.contact.clone()),
        };
        Ok(Some(contact.unwrap_or_else(|| Contact {
            address: identity.address.to_string(),
            lang: String::new(),
            zone: String::new(),
        })))
    }

    async fn restore_if_flushed(&self) -> Result<()> {
        let store = &self.kv_store;
        if store.get::<bool>(&self.marker_key).await?.is_none() {
            let entries: Vec<_> = self.cache.iter().collect();
            for batch in entries.chunks(WRITE_BATCH_SIZE) {
                // The short TTL bounds how long this can outlive an erasure.
                let writes = batch
                    .iter()
                    .map(|(key, contact)| store.set_if_absent(key, contact, SESSION_LIFETIME));
                try_join_all(Vec::from_iter(writes)).await?;
            }
        }
        store.set(&self.marker_key, &true, SESSION_LIFETIME).await
    }

    pub(super) async fn run_restore_loop(&self) {
        loop {
            if let Err(error) = self.restore_if_flushed().await {
                warn_sparsely!("cannot check the contacts in Redis: {error:#}");
            }
            tokio::time::sleep(FLUSH_CHECK_INTERVAL).await;
        }
    }
}
