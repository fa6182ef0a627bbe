//! Secrets that are long enough, compared in constant time, and never printed.

use anyhow::{Context, ensure};
use subtle::ConstantTimeEq;

const MIN_BYTES: usize = 32;
const FINGERPRINT_BYTES: usize = 8;

#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// `variable` names the setting in the error.
    pub fn required(variable: &str, value: Option<&str>) -> anyhow::Result<Self> {
        Self::optional(variable, value)?
            .with_context(|| format!("{variable} is not set; make one with: openssl rand -hex 32"))
    }

    pub fn optional(variable: &str, value: Option<&str>) -> anyhow::Result<Option<Self>> {
        let Some(value) = value.filter(|value| !value.is_empty()) else {
            return Ok(None);
        };
        ensure!(
            value.len() >= MIN_BYTES,
            "{variable} is shorter than {MIN_BYTES} bytes; make one with: openssl rand -hex 32"
        );
        Ok(Some(Self(value.to_owned())))
    }

    pub fn random() -> Self {
        Self(hex::encode(rand::random::<[u8; 32]>()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Tells secrets apart without giving them away.
    pub(crate) fn fingerprint(&self) -> String {
        let derived = blake3::derive_key("flashsale fingerprint v1", self.0.as_bytes());
        hex::encode(&derived[..FINGERPRINT_BYTES])
    }

    pub fn matches(&self, offered: &[u8]) -> bool {
        self.0.as_bytes().ct_eq(offered).into()
    }
}

/// A variable that is set to nothing is not set.
pub fn given(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().filter(|text| !text.is_empty())
}
