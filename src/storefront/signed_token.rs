//! Signed values that a browser or a mail carries for the storefront.

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::sale::Time;
use crate::secret::Secret;

/// The token's audience. Tokens in sent mail carry these strings.
#[derive(Clone, Copy, IntoStaticStr)]
pub(super) enum Purpose {
    /// The buyer who has signed in here.
    Session,
    /// An order that the bearer may pay.
    #[strum(serialize = "Pass")]
    PaymentLink,
    /// A sign-in attempt that the bearer may finish.
    #[strum(serialize = "Link")]
    SignInLink,
    /// The state of a sign-in at the OpenID provider.
    #[strum(serialize = "Provider")]
    OidcState,
    /// The return context of a buyer who is at Stripe.
    #[strum(serialize = "Checkout")]
    CheckoutContext,
}

#[derive(Serialize, Deserialize)]
struct Claims<T> {
    aud: String,
    exp: i64,
    value: T,
}

/// The keys are derived from the shop secrets, so that no edge accepts these tokens. The first key signs.
#[derive(Clone)]
pub(super) struct TokenSigner(Vec<[u8; 32]>);

impl TokenSigner {
    pub fn new(secrets: &[Secret]) -> Self {
        let derive_key = |secret: &Secret| {
            blake3::derive_key("flashsale storefront v1", secret.expose().as_bytes())
        };
        Self(secrets.iter().map(derive_key).collect())
    }

    pub fn sign(&self, purpose: Purpose, value: &impl Serialize, expires_at: Time) -> String {
        let claims = Claims {
            aud: <&str>::from(purpose).into(),
            exp: expires_at.seconds(),
            value,
        };
        EncodingKey::from_secret(&self.0[0])
            .and_then(|key| jsonwebtoken::encode(&Header::default(), &claims, &key))
            .expect("HS256 signs any JSON")
    }

    pub fn verify<T: DeserializeOwned>(&self, purpose: Purpose, token: &str) -> Option<T> {
        let mut validation = Validation::new(Algorithm::HS256);
        validation.set_audience(&[<&str>::from(purpose)]);
        validation.leeway = 0;
        let decode_token = |key: &[u8; 32]| {
            let key = DecodingKey::from_secret(key).ok()?;
            jsonwebtoken::decode::<Claims<T>>(token, &key, &validation).ok()
        };
        Some(self.0.iter().find_map(decode_token)?.claims.value)
    }

    /// A keyed hash, so that a short secret cannot be brute-forced from Redis.
    pub fn hash_secret(&self, secret: &str) -> blake3::Hash {
        blake3::keyed_hash(&self.0[0], secret.as_bytes())
    }
}
