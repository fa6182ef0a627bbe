//! The JWTs with which a shop vouches for its customers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use arc_swap::ArcSwap;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::{AlgorithmParameters, EllipticCurve, Jwk, JwkSet, PublicKeyUse};
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::Deserialize;
use serde_json::Value;

use crate::sale::{Buyer, Code, Refusal, Time};
use crate::secret::Secret;
use crate::shop_token::AUDIENCE;

/// For a shop whose clock runs ahead. Expiry gets none.
const NOT_BEFORE_LEEWAY_SECONDS: f64 = 30.0;
/// As seconds this is the year 5138, and as milliseconds 1973.
const SURELY_MILLISECONDS: f64 = 1e11;

struct Key {
    id: Option<String>,
    key: DecodingKey,
    /// Holds the one algorithm that fits this key, whatever a token's header claims.
    validation: Validation,
}

impl Key {
    fn new(id: Option<String>, key: DecodingKey, algorithm: Algorithm) -> Self {
        let mut validation = Validation::new(algorithm);
        validation.set_audience(&[AUDIENCE]);
        validation.set_required_spec_claims(&["exp", "aud"]);
        validation.leeway = 0;
        Self {
            id,
            key,
            validation,
        }
    }
}

pub struct ShopKeys {
    secrets: Vec<Key>,
    fingerprints: Vec<String>,
    file: Option<PathBuf>,
    from_file: ArcSwap<Vec<Key>>,
}

#[derive(Deserialize)]
struct Claims {
    sub: Value,
    exp: f64,
    nbf: Option<f64>,
    #[serde(default)]
    groups: Value,
    session_expires_at: Option<Time>,
}

/// What a valid token says.
#[derive(Debug)]
pub(super) struct VerifiedToken {
    pub buyer: Buyer,
    pub groups: Vec<String>,
    pub session_expires_at: Option<Time>,
}

impl Claims {
    fn check_times(&self) -> Result<(), String> {
        let not_before = self.nbf.unwrap_or(0.0);
        for (name, time) in [("exp", self.exp), ("nbf", not_before)] {
            if time >= SURELY_MILLISECONDS {
                return Err(format!("{name} is in milliseconds; give it in seconds"));
            }
        }
        if not_before > Time::now().seconds() as f64 + NOT_BEFORE_LEEWAY_SECONDS {
            return Err("it is not valid yet".into());
        }
        Ok(())
    }

    fn into_verified(self) -> Result<VerifiedToken, String> {
        self.check_times()?;
        let buyer = match self.sub {
            Value::String(text) => text,
            Value::Number(number) if !number.is_f64() => number.to_string(),
            _ => return Err("sub must be a string or a 64-bit integer".into()),
        };
        let groups = match self.groups {
            Value::Null => Vec::new(),
            // Some providers write a list of one as its element.
            Value::String(group) => vec![group],
            list => serde_json::from_value(list)
                .map_err(|_| "groups must be a string or a list of strings")?,
        };
        Ok(VerifiedToken {
            buyer: buyer.try_into()?,
            groups,
            session_expires_at: self.session_expires_at,
        })
    }
}

impl ShopKeys {
    pub fn new(secrets: &[Secret], jwks_file: Option<PathBuf>) -> anyhow::Result<Self> {
        ensure!(
            !secrets.is_empty() || jwks_file.is_some(),
            "set FLASHSALE_SHOP_SECRET, or FLASHSALE_SHOP_KEYS to a JWKS file, to verify the shop's tokens"
        );
        let key = |secret: &Secret| {
            let key = DecodingKey::from_secret(secret.expose().as_bytes())?;
            Ok(Key::new(None, key, Algorithm::HS256))
        };
        let keys = Self {
            secrets: secrets.iter().map(key).collect::<anyhow::Result<_>>()?,
            fingerprints: secrets.iter().map(Secret::fingerprint).collect(),
            file: jwks_file,
            from_file: ArcSwap::default(),
        };
        keys.reload()?;
        Ok(keys)
    }

    pub(super) fn fingerprints(&self) -> Vec<String> {
        self.fingerprints.clone()
    }

    pub(super) fn reload(&self) -> anyhow::Result<()> {
        if let Some(path) = &self.file {
            let keys = read_jwks(path)
                .with_context(|| format!("cannot use the JWKS file {}", path.display()))?;
            self.from_file.store(Arc::new(keys));
        }
        Ok(())
    }

    pub(super) fn verify(&self, token: &str) -> Result<VerifiedToken, Refusal> {
        let refuse = |why: &str| {
            Refusal::new(
                Code::Unauthenticated,
                format!("The shop's token was refused: {why}."),
            )
        };
        let header =
            jsonwebtoken::decode_header(token).map_err(|_| refuse("it is not a signed JWT"))?;
        let from_file = self.from_file.load();
        let fits = |key: &&Key| {
            key.validation.algorithms == [header.alg]
                && (key.id.is_none() || header.kid.is_none() || key.id == header.kid)
        };
        for key in self.secrets.iter().chain(from_file.iter()).filter(fits) {
            let claims = match jsonwebtoken::decode::<Claims>(token, &key.key, &key.validation) {
                Ok(data) => data.claims,
                Err(error) => match error.kind() {
                    ErrorKind::InvalidSignature => continue,
                    ErrorKind::ExpiredSignature => return Err(refuse("it has expired")),
                    ErrorKind::InvalidAudience => return Err(refuse("aud must be \"flashsale\"")),
                    _ => return Err(refuse(&error.to_string())),
                },
            };
            return claims.into_verified().map_err(|why| refuse(&why));
        }
        Err(refuse("no key matches its signature"))
    }
}

fn read_jwks(path: &Path) -> anyhow::Result<Vec<Key>> {
    let set: JwkSet =
        serde_json::from_str(std::fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?;
    let mut keys = Vec::new();
    for jwk in &set.keys {
        if jwk.common.public_key_use == Some(PublicKeyUse::Encryption) {
            continue;
        }
        let id = &jwk.common.key_id;
        let name = || format!("the key {:?}", id.as_deref().unwrap_or("without a kid"));
        if let Some(algorithm) = signing_algorithm(jwk).with_context(name)? {
            let key = DecodingKey::from_jwk(jwk).with_context(name)?;
            keys.push(Key::new(id.clone(), key, algorithm));
        }
    }
    ensure!(
        !keys.is_empty(),
        "it holds no RSA, P-256, P-384 or Ed25519 signing key"
    );
    Ok(keys)
}

/// The one algorithm that a key may verify, or `None` if it is not a public key for signatures.
fn signing_algorithm(jwk: &Jwk) -> anyhow::Result<Option<Algorithm>> {
    use Algorithm::{ES256, ES384, EdDSA, PS256, PS384, PS512, RS256, RS384, RS512};
    use jsonwebtoken::jwk::KeyAlgorithm::{RSA_OAEP, RSA_OAEP_256, RSA1_5};

    // The first is the default.
    let fitting: &[Algorithm] = match &jwk.algorithm {
        AlgorithmParameters::RSA(_) => &[RS256, RS384, RS512, PS256, PS384, PS512],
        AlgorithmParameters::EllipticCurve(key) => match key.curve {
            EllipticCurve::P256 => &[ES256],
            EllipticCurve::P384 => &[ES384],
            _ => bail!("its crv is not supported; use P-256 or P-384"),
        },
        AlgorithmParameters::OctetKeyPair(key) => match key.curve {
            EllipticCurve::Ed25519 => &[EdDSA],
            _ => bail!("its crv is not supported; use Ed25519"),
        },
        _ => return Ok(None),
    };
    match jwk.common.key_algorithm {
        None => Ok(Some(fitting[0])),
        Some(RSA1_5 | RSA_OAEP | RSA_OAEP_256) => Ok(None),
        Some(stated) => match Algorithm::try_from(stated) {
            Ok(algorithm) if fitting.contains(&algorithm) => Ok(Some(algorithm)),
            _ => bail!("its alg does not fit a key of its kind; use one of {fitting:?}"),
        },
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::sale::testing::seeded;
    use crate::shop_token::sign_shop_token as sign;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_token_verifies_whole_and_never_in_part(buyer in "\\PC{1,60}", at: prop::sample::Index) {
            let (secret, buyer) = (Secret::random(), buyer.parse().unwrap());
            let keys = ShopKeys::new(std::slice::from_ref(&secret), None).unwrap();
            let mut token = sign(&secret, &buyer, &["vip".into()], Time::now().plus_ms(60_000));
            let verified = keys.verify(&token).unwrap();
            prop_assert_eq!((verified.buyer, verified.groups), (buyer, vec!["vip".into()]));
            token.remove(at.index(token.len()));
            prop_assert_eq!(keys.verify(&token).unwrap_err().code, Code::Unauthenticated);
        }
    }
}
