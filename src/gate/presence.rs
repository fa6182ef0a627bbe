//! How edges compare the secrets that they use.

use super::client::Gate;
use super::contract::Standing;
use super::script::Script;
use crate::link::Args;
use crate::link::error::Result;
use crate::sale::Lane;

impl Gate {
    /// Whether the secret that the edges use under this name is among `fingerprints`, of which the
    /// first is this edge's main one.
    pub async fn vouch(
        &self,
        name: &str,
        standing: Standing,
        fingerprints: &[String],
    ) -> Result<bool> {
        let args = Args::default()
            .text(name)
            .text(<&str>::from(standing))
            .texts(fingerprints);
        Ok(self
            .run_on_lane(Script::Vouch, Lane::FIRST, args)
            .await?
            .is_true())
    }
}
