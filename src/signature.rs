//! Signatures of webhooks: ours, by the Standard Webhooks specification, and Stripe's.

use std::sync::Arc;

use anyhow::{Context, ensure};
use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use subtle::ConstantTimeEq;

use crate::sale::Time;

const MIN_SECRET_BYTES: usize = 24;
const SECRET_CURE: &str = "make one with: echo whsec_$(openssl rand -base64 32)";
const MAX_AGE_SECONDS: u64 = 300;

fn is_recent(timestamp: &str) -> bool {
    timestamp
        .parse()
        .is_ok_and(|seconds| Time::now().seconds().abs_diff(seconds) <= MAX_AGE_SECONDS)
}

fn is_same(expected: &str, offered: &str) -> bool {
    expected.as_bytes().ct_eq(offered.as_bytes()).into()
}

/// Each adds a signature, so that a receiver can move from one to the next.
#[derive(Clone)]
pub struct WebhookKeys(Arc<[hmac::Key]>);

impl WebhookKeys {
    pub fn new_secret() -> String {
        format!("whsec_{}", STANDARD.encode(rand::random::<[u8; 32]>()))
    }

    pub fn new(secrets: &[impl AsRef<str>]) -> anyhow::Result<Self> {
        ensure!(
            !secrets.is_empty(),
            "FLASHSALE_WEBHOOK_SECRET is not set; {SECRET_CURE}"
        );
        let key = |secret: &str| {
            let bytes = STANDARD.decode(secret.strip_prefix("whsec_")?).ok()?;
            (bytes.len() >= MIN_SECRET_BYTES).then(|| hmac::Key::new(hmac::HMAC_SHA256, &bytes))
        };
        let keys: Option<_> = secrets.iter().map(|secret| key(secret.as_ref())).collect();
        keys.map(Self).with_context(|| format!(
            "FLASHSALE_WEBHOOK_SECRET must be whsec_ and at least {MIN_SECRET_BYTES} bytes in base64; {SECRET_CURE}"
        ))
    }

    /// The `webhook-signature` header.
    pub fn sign(&self, id: &str, timestamp: &str, body: &[u8]) -> String {
        let signed = [id.as_bytes(), timestamp.as_bytes(), body].join(&b'.');
        let sign = |key| format!("v1,{}", STANDARD.encode(hmac::sign(key, &signed)));
        self.0.iter().map(sign).collect::<Vec<_>>().join(" ")
    }

    pub fn verify(&self, id: &str, timestamp: &str, body: &[u8], header: &str) -> bool {
        let is_offered = |expected| header.split(' ').any(|offered| is_same(expected, offered));
        is_recent(timestamp) && self.sign(id, timestamp, body).split(' ').any(is_offered)
    }
}

/// The `v1` of a `Stripe-Signature` header.
pub fn stripe_digest(secret: &str, timestamp: &str, body: &[u8]) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    hex::encode(hmac::sign(&key, &[timestamp.as_bytes(), body].join(&b'.')))
}

pub fn is_from_stripe(secret: &str, header: &str, body: &[u8]) -> bool {
    let values = |prefix| {
        header
            .split(',')
            .filter_map(move |part| part.trim().strip_prefix(prefix))
    };
    let Some(timestamp) = values("t=").next().filter(|timestamp| is_recent(timestamp)) else {
        return false;
    };
    let expected = stripe_digest(secret, timestamp, body);
    values("v1=").any(|offered| is_same(&expected, offered))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_header_signs_no_other_body() {
        let now = Time::now().seconds().to_string();
        let keys = WebhookKeys::new(&[WebhookKeys::new_secret()]).unwrap();
        let ours = keys.sign("id", &now, b"body");
        let stripes = format!("t={now},v1={}", stripe_digest("secret", &now, b"body"));
        assert!(
            keys.verify("id", &now, b"body", &ours) && is_from_stripe("secret", &stripes, b"body")
        );
        crate::fuzz::fuzz(&[&ours, &stripes, &now], |text| {
            assert!(
                !keys.verify("id", &now, b"other", text)
                    && !keys.verify("id", text, b"other", &ours)
            );
            assert!(!is_from_stripe("secret", text, b"other"));
        });
    }
}
