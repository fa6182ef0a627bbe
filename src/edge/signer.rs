//! Seals sessions, hidden paths and challenges, so that any edge can check them without Redis.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use subtle::ConstantTimeEq;

use crate::sale::{Buyer, Time};
use crate::secret::Secret;

const TIME_BYTES: usize = 6;
const TAG_BYTES: usize = 16;

/// Each has a key of its own, so that one kind of token is never valid as another.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Session,
    Path,
    Challenge,
}

type Keys = [[u8; 32]; 3];

#[derive(Clone)]
pub struct Signer {
    /// The first signs; all verify.
    keys: Vec<Keys>,
    fingerprints: Vec<String>,
}

/// What a token is good for, without being part of its text.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub sale: &'a str,
    pub buyer: &'a str,
}

impl Scope<'_> {
    pub const ANY: Self = Self {
        sale: "",
        buyer: "",
    };
}

fn tag(key: &[u8; 32], scope: Scope<'_>, content: &[u8]) -> [u8; TAG_BYTES] {
    // Neither a sale's id nor a buyer's can hold a line break.
    let message = [scope.sale.as_bytes(), scope.buyer.as_bytes(), content].join(&b'\n');
    *blake3::keyed_hash(key, &message)
        .as_bytes()
        .first_chunk()
        .expect("32 bytes")
}

impl Signer {
    /// Tokens signed with `also_accepted` stay valid, which lets the secret be rotated.
    pub fn new(secret: &Secret, also_accepted: Option<&Secret>) -> Self {
        let contexts = [
            "flashsale session v1",
            "flashsale path v1",
            "flashsale challenge v1",
        ];
        let derive = |secret: &Secret| {
            contexts.map(|context| blake3::derive_key(context, secret.expose().as_bytes()))
        };
        let secrets = [secret].into_iter().chain(also_accepted);
        Self {
            keys: secrets.clone().map(derive).collect(),
            fingerprints: secrets.map(Secret::fingerprint).collect(),
        }
    }

    pub(super) fn fingerprints(&self) -> Vec<String> {
        self.fingerprints.clone()
    }

    pub(super) fn seal(
        &self,
        purpose: Purpose,
        scope: Scope<'_>,
        expires_at: Time,
        payload: &[u8],
    ) -> String {
        let mut bytes = [&expires_at.0.to_be_bytes()[8 - TIME_BYTES..], payload].concat();
        bytes.extend(tag(&self.keys[0][purpose as usize], scope, &bytes));
        URL_SAFE_NO_PAD.encode(bytes)
    }

    /// The expiry, the payload and the key that signed, if the token is genuine and still valid.
    pub(super) fn open(
        &self,
        purpose: Purpose,
        scope: Scope<'_>,
        token: &[u8],
        now: Time,
    ) -> Option<Opened<'_>> {
        let mut bytes = URL_SAFE_NO_PAD.decode(token).ok()?;
        let (content, offered) = bytes.split_last_chunk::<TAG_BYTES>()?;
        let mut time = [0; 8];
        time[8 - TIME_BYTES..].copy_from_slice(content.get(..TIME_BYTES)?);
        let expires_at = Time(i64::from_be_bytes(time));
        let offered = u128::from_ne_bytes(*offered);
        let is_signer = |key: &&[u8; 32]| {
            u128::from_ne_bytes(tag(key, scope, content))
                .ct_eq(&offered)
                .into()
        };
        let key = self
            .keys(purpose)
            .find(is_signer)
            .filter(|_| now < expires_at)?;
        bytes.truncate(bytes.len() - TAG_BYTES);
        bytes.drain(..TIME_BYTES);
        Some(Opened {
            expires_at,
            payload: bytes,
            key,
        })
    }

    pub(super) fn keys(&self, purpose: Purpose) -> impl Iterator<Item = &[u8; 32]> {
        self.keys.iter().map(move |keys| &keys[purpose as usize])
    }

    /// A path for a load test: it holds for any sale of this id, whatever its captcha.
    pub fn hidden_path(&self, sale: &str, buyer: &Buyer, expires_at: Time) -> String {
        self.path_on_terms(
            Scope {
                sale,
                buyer: buyer.as_str(),
            },
            expires_at,
            &[],
        )
    }

    /// The URL path at which a buyer may claim in a sale.
    pub(super) fn path_on_terms(&self, scope: Scope<'_>, expires_at: Time, terms: &[u8]) -> String {
        format!(
            "/v1/sales/{}/buy/{}",
            scope.sale,
            self.seal(Purpose::Path, scope, expires_at, terms)
        )
    }
}

pub(super) struct Opened<'a> {
    pub expires_at: Time,
    pub payload: Vec<u8>,
    pub key: &'a [u8; 32],
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::sale::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_token_opens_only_unchanged_in_time_and_in_its_scope(
            payload: Vec<u8>, expires_at in 1..Time::NEVER.0, at: prop::sample::Index, other in "[A-Za-z0-9_-]",
        ) {
            let signer = Signer::new(&Secret::random(), None);
            let scope = Scope { sale: "drop", buyer: "ann" };
            let token = signer.seal(Purpose::Path, scope, Time(expires_at), &payload);
            let open = |purpose, scope, token: &str, now| {
                signer.open(purpose, scope, token.as_bytes(), Time(now)).map(|opened| opened.payload)
            };
            prop_assert_eq!(open(Purpose::Path, scope, &token, expires_at - 1), Some(payload));
            prop_assert_eq!(open(Purpose::Path, scope, &token, expires_at), None);
            prop_assert_eq!(open(Purpose::Session, scope, &token, 0), None);
            prop_assert_eq!(open(Purpose::Path, Scope { sale: "dropa", buyer: "nn" }, &token, 0), None);

            let at = at.index(token.len());
            prop_assert_eq!(open(Purpose::Path, scope, &token[..at], 0), None);
            let changed = format!("{}{other}{}", &token[..at], &token[at + 1..]);
            prop_assert!(changed == token || open(Purpose::Path, scope, &changed, 0).is_none());
        }
    }
}
