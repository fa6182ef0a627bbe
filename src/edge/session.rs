//! Sessions: signed, so that any edge can check one by itself.

use serde::Serialize;
use utoipa::ToSchema;

use super::signer::{Purpose, Scope, Signer};
use crate::gate::Access;
use crate::gate::timing::{SESSION_LIFETIME, millis};
use crate::sale::{Buyer, Refusal, Sale, SessionMark, Time};

/// Keeps the session within the 4,096 bytes of a cookie.
const MAX_GROUP_BYTES: usize = 2000;

#[derive(Debug, PartialEq)]
pub struct Session {
    pub buyer: Buyer,
    pub(super) fingerprint: u64,
    /// One per line.
    groups: String,
    expires_at: Time,
}

impl Session {
    pub fn new(buyer: Buyer, groups: &[String], now: Time) -> Result<Self, Refusal> {
        // No sale can name such a group.
        let usable = groups
            .iter()
            .map(String::as_str)
            .filter(|group| !group.chars().any(char::is_control));
        let groups = usable.collect::<Vec<_>>().join("\n");
        if groups.len() > MAX_GROUP_BYTES {
            return Err(Refusal::invalid(format!(
                "The token's groups may have at most {MAX_GROUP_BYTES} bytes."
            )));
        }
        let expires_at = now.plus_ms(millis(SESSION_LIFETIME));
        Ok(Self {
            fingerprint: buyer.fingerprint(),
            buyer,
            groups,
            expires_at,
        })
    }

    /// Sessions of one buyer that expire together are one session, and end together.
    #[must_use]
    pub(super) fn expire_by(mut self, time: Option<Time>) -> Self {
        self.expires_at = self.expires_at.min(time.unwrap_or(Time::NEVER));
        self
    }

    pub fn seal(&self, signer: &Signer) -> String {
        let payload = format!("{}\n{}", self.buyer, self.groups);
        signer.seal(
            Purpose::Session,
            Scope::ANY,
            self.expires_at,
            payload.as_bytes(),
        )
    }

    pub(super) fn open(signer: &Signer, token: &[u8], now: Time) -> Option<Self> {
        let opened = signer.open(Purpose::Session, Scope::ANY, token, now)?;
        let mut buyer = String::from_utf8(opened.payload).ok()?;
        let groups = buyer.split_off(buyer.find('\n')? + 1);
        buyer.pop();
        let buyer = Buyer::try_from(buyer).ok()?;
        Some(Self {
            fingerprint: buyer.fingerprint(),
            buyer,
            groups,
            expires_at: opened.expires_at,
        })
    }

    pub(super) fn mark(&self) -> SessionMark {
        SessionMark {
            buyer_fingerprint: self.fingerprint,
            expires_at: self.expires_at,
        }
    }

    pub(super) fn access_to(&self, sale: &Sale) -> Access {
        let is_in = |group: &str| self.groups.lines().any(|own| own == group);
        let is_eligible = sale.only_group.as_deref().is_none_or(is_in);
        let is_early = sale
            .early_access
            .as_ref()
            .is_some_and(|early| is_in(&early.group));
        match (is_eligible, is_early) {
            (true, true) => Access::EarlyMember,
            (true, false) => Access::Public,
            (false, true) => Access::EarlyOutsider,
            (false, false) => Access::NotEligible,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct SessionReply<'a> {
    /// Only when the session is created.
    #[serde(skip_serializing_if = "Option::is_none")]
    session: Option<&'a str>,
    buyer: &'a Buyer,
    groups: Vec<&'a str>,
    expires_at: Time,
}

impl<'a> SessionReply<'a> {
    pub fn new(session: &'a Session, token: Option<&'a str>) -> Self {
        let groups = session.groups.lines().collect();
        Self {
            session: token,
            buyer: &session.buyer,
            groups,
            expires_at: session.expires_at,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::sale::testing::seeded;
    use crate::secret::Secret;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_session_keeps_its_buyer_and_gains_no_group(
            buyer in "\\PC{1,60}", groups in prop::collection::vec("[a-c\n]{1,5}", 0..5),
        ) {
            let signer = Signer::new(&Secret::random(), None);
            let session = Session::new(buyer.parse().unwrap(), &groups, Time(5)).unwrap();
            let opened = Session::open(&signer, session.seal(&signer).as_bytes(), Time(6)).unwrap();
            prop_assert_eq!(opened.buyer.as_str(), buyer);
            let whole: Vec<_> = groups.iter().filter(|group| !group.contains('\n')).collect();
            prop_assert_eq!(opened.groups.lines().collect::<Vec<_>>(), whole);
        }
    }
}
