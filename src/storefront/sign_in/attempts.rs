//! Pending sign-ins by mail, and their rate limits.
//!
//! Anyone can request a mail to anyone, so each mailbox gets few. That must not lock its owner out:
//! whenever no more are sent, the last one's link is still valid, and guesses do not invalidate a link.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};

use crate::storefront::clients::{KvStore, Rate};
use crate::storefront::identity::Identity;
use crate::storefront::pages::ReturnContext;

pub(super) const ATTEMPT_TTL: Duration = Duration::from_mins(15);
const MAILS_PER_MAILBOX: Rate = Rate {
    interval: ATTEMPT_TTL,
    burst: 3,
};
const GUESSES_PER_CODE: Rate = Rate {
    interval: ATTEMPT_TTL,
    burst: 5,
};
/// Only unanswered mails count, so that a campus behind one address can sign in.
const MAILS_PER_NETWORK: Rate = Rate {
    interval: Duration::from_secs(2),
    burst: 2000,
};
/// `MAILS_PER_MAILBOX` admits no more within `ATTEMPT_TTL`.
const MAX_ATTEMPTS_PER_MAILBOX: usize = 4;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Attempt {
    pub id: String,
    pub address: String,
    pub code_digest: String,
    pub zone: String,
    /// The key of the network's rate limit.
    pub network: String,
    #[serde(rename = "journey")]
    pub context: ReturnContext,
}

impl Attempt {
    pub fn parse_identity(&self) -> Result<Identity> {
        Identity::parse(&self.address).context("stored sign-in attempt has an invalid `address`")
    }
}

pub(super) enum CreateOutcome {
    Created,
    /// With the id of the mailbox's newest attempt, if that limit was reached.
    RateLimited(Option<String>),
}

#[derive(Clone)]
pub(super) struct AttemptStore(pub Arc<KvStore>);

fn build_attempt_key(id: &str) -> String {
    format!("attempt:{}", blake3::hash(id.as_bytes()))
}

/// Not every server delivers to a tagged address, so those cannot exhaust the plain one's limit.
fn build_mailbox_key(kind: &str, identity: &Identity) -> String {
    let is_tagged = identity.address.user().contains('+');
    let prefix = if is_tagged { "tagged-" } else { "" };
    format!(
        "{prefix}{kind}:{}",
        blake3::hash(identity.buyer.as_str().as_bytes())
    )
}

/// One subscriber has a whole /64.
pub(super) fn build_network_key(address: IpAddr) -> String {
    match address {
        IpAddr::V4(address) => format!("network:{address}"),
        IpAddr::V6(address) => format!("network:{:x}", address.to_bits() >> 64),
    }
}

impl AttemptStore {
    pub async fn create_attempt(
        &self,
        attempt: &Attempt,
        identity: &Identity,
    ) -> Result<CreateOutcome> {
        let store = &self.0;
        if store
            .acquire_token(&attempt.network, MAILS_PER_NETWORK)
            .await?
            .is_none()
        {
            return Ok(CreateOutcome::RateLimited(None));
        }
        let index_key = build_mailbox_key("attempts", identity);
        let limit_key = build_mailbox_key("mails", identity);
        if store
            .acquire_token(&limit_key, MAILS_PER_MAILBOX)
            .await?
            .is_none()
        {
            return Ok(CreateOutcome::RateLimited(
                store.list_members(&index_key, 1).await?.pop(),
            ));
        }
        store
            .set(&build_attempt_key(&attempt.id), attempt, ATTEMPT_TTL)
            .await?;
        store
            .add_member(&index_key, &attempt.id, ATTEMPT_TTL)
            .await?;
        Ok(CreateOutcome::Created)
    }

    /// For an attempt whose mail was certainly not sent. An invalid address still counts against its network.
    pub async fn cancel_attempt(&self, attempt: &Attempt, is_address_invalid: bool) -> Result<()> {
        let store = &self.0;
        let identity = attempt.parse_identity()?;
        store.remove(&build_attempt_key(&attempt.id)).await?;
        store
            .remove_member(&build_mailbox_key("attempts", &identity), &attempt.id)
            .await?;
        store
            .release_token(&build_mailbox_key("mails", &identity), MAILS_PER_MAILBOX)
            .await?;
        if !is_address_invalid {
            store
                .release_token(&attempt.network, MAILS_PER_NETWORK)
                .await?;
        }
        Ok(())
    }

    pub async fn find_attempt(&self, id: &str) -> Result<Option<Attempt>> {
        self.0.get(&build_attempt_key(id)).await
    }

    /// Counts one guess against each pending attempt of `attempt`'s mailbox. Returns those that had one left.
    pub async fn acquire_guess(&self, attempt: &Attempt) -> Result<Vec<Attempt>> {
        let index_key = build_mailbox_key("attempts", &attempt.parse_identity()?);
        let mut ids = self
            .0
            .list_members(&index_key, MAX_ATTEMPTS_PER_MAILBOX)
            .await?;
        if !ids.contains(&attempt.id) {
            ids.push(attempt.id.clone());
        }
        let acquire_for_id = async |id: &String| match self
            .0
            .acquire_token(&format!("guesses:{id}"), GUESSES_PER_CODE)
            .await?
        {
            Some(_) => self.find_attempt(id).await,
            None => Ok(None),
        };
        let attempts = try_join_all(Vec::from_iter(ids.iter().map(&acquire_for_id))).await?;
        Ok(attempts.into_iter().flatten().collect())
    }

    /// Returns false if a concurrent request has consumed it.
    pub async fn consume_attempt(&self, attempt: &Attempt, identity: &Identity) -> Result<bool> {
        let store = &self.0;
        if !store.remove(&build_attempt_key(&attempt.id)).await? {
            return Ok(false);
        }
        // The code is spent, so a failure to reset the limits must not fail the sign-in.
        let limit_key = build_mailbox_key("mails", identity);
        let index_key = build_mailbox_key("attempts", identity);
        let _ = tokio::join!(
            store.remove(&limit_key),
            store.remove_member(&index_key, &attempt.id),
            store.release_token(&attempt.network, MAILS_PER_NETWORK),
        );
        Ok(true)
    }
}
