//! Signs the JWT with which a shop vouches for a customer. The edge verifies it.

use jsonwebtoken::{EncodingKey, Header};
use serde_json::{Value, json};

use crate::sale::{Buyer, Time};
use crate::secret::Secret;

pub(crate) const AUDIENCE: &str = "flashsale";
/// The edge's, for which a token is exchanged.
pub(crate) const SESSION_COOKIE: &str = "flashsale_session";
/// The storefront's. Where they share a host, signing out at the edge clears it too.
pub(crate) const STOREFRONT_COOKIE: &str = "flashsale_storefront";

pub fn sign_shop_token(
    secret: &Secret,
    buyer: &Buyer,
    groups: &[String],
    expires_at: Time,
) -> String {
    let claims =
        json!({"sub": buyer, "aud": AUDIENCE, "exp": expires_at.seconds(), "groups": groups});
    sign_claims(secret, &claims)
}

/// All tokens with the same `session_expires_at` give the same session, until its buyer signs out.
pub(crate) fn sign_session_token(
    secret: &Secret,
    buyer: &Buyer,
    session_expires_at: Time,
    expires_at: Time,
) -> String {
    let claims = json!({
        "sub": buyer,
        "aud": AUDIENCE,
        "exp": expires_at.seconds(),
        "session_expires_at": session_expires_at,
    });
    sign_claims(secret, &claims)
}

fn sign_claims(secret: &Secret, claims: &Value) -> String {
    EncodingKey::from_secret(secret.expose().as_bytes())
        .and_then(|key| jsonwebtoken::encode(&Header::default(), claims, &key))
        .expect("HS256 signs anything with a secret that is not empty")
}
