//! Public randomness from a drand beacon with the scheme `bls-unchained-g1-rfc9380`.

use std::num::NonZeroU32;

use blst::BLST_ERROR;
use blst::min_sig::{PublicKey, Signature};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Time;
use super::draw::sha256;

pub const BEACON_SCHEME: &str = "bls-unchained-g1-rfc9380";
const DOMAIN: &[u8] = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_";

pub const QUICKNET_HASH: &str = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971";
const QUICKNET_KEY: &str = "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c\
    8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb\
    5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a";

/// A beacon. The fields are named as in its `/info`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Chain {
    pub public_key: String,
    /// The Unix second of round 1.
    pub genesis_time: u32,
    /// In seconds.
    #[schema(value_type = u32)]
    pub period: NonZeroU32,
}

impl Chain {
    /// Run by the League of Entropy, so that no single party knows a round in advance.
    pub fn quicknet() -> Self {
        Self {
            public_key: QUICKNET_KEY.into(),
            genesis_time: 1_692_803_367,
            period: NonZeroU32::new(3).expect("not zero"),
        }
    }

    fn period_ms(&self) -> u64 {
        u64::from(self.period.get()) * 1000
    }

    /// The first round that is published at or after `time`, and when.
    pub fn first_round_from(&self, time: Time) -> (u64, Time) {
        let genesis = Time(i64::from(self.genesis_time) * 1000);
        let periods = (time.0 - genesis.0)
            .max(0)
            .cast_unsigned()
            .div_ceil(self.period_ms());
        (
            periods + 1,
            genesis.plus_ms((periods * self.period_ms()).cast_signed()),
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BeaconRound {
    pub chain: Chain,
    pub round: u64,
    pub signature: String,
}

impl BeaconRound {
    pub fn is_genuine(&self) -> bool {
        let check = || {
            let key = PublicKey::uncompress(&hex::decode(&self.chain.public_key).ok()?).ok()?;
            let signature = Signature::uncompress(&hex::decode(&self.signature).ok()?).ok()?;
            let message = sha256(&self.round.to_be_bytes());
            Some(signature.verify(true, &message, DOMAIN, &[], &key, true))
        };
        check() == Some(BLST_ERROR::BLST_SUCCESS)
    }

    /// In hex, as the beacon shows it.
    pub fn randomness(&self) -> String {
        hex::encode(sha256(&hex::decode(&self.signature).unwrap_or_default()))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// Published by drand's quicknet.
    const SIGNATURES: [(u64, &str); 2] = [
        (
            123,
            "b75c69d0b72a5d906e854e808ba7e2accb1542ac355ae486d591aa9d43765482e26cd02df835d3546d23c4b13e0dfc92",
        ),
        (
            1000,
            "b44679b9a59af2ec876b1a6b1ad52ea9b1615fc3982b19576350f93447cb1125e342b73a8dd2bacbe47e4b6b63ed5e39",
        ),
    ];

    pub fn real_rounds() -> [BeaconRound; 2] {
        SIGNATURES.map(|(round, signature)| BeaconRound {
            chain: Chain::quicknet(),
            round,
            signature: signature.into(),
        })
    }

    #[test]
    fn real_rounds_are_genuine_and_nothing_near_them_is() {
        let [early, late] = real_rounds();
        assert!(early.is_genuine() && late.is_genuine());
        assert!(
            !BeaconRound {
                round: 124,
                ..early.clone()
            }
            .is_genuine()
        );
        let infinity = format!("c0{}", "0".repeat(94));
        for signature in [late.signature, infinity, "zz".into(), String::new()] {
            assert!(
                !BeaconRound {
                    signature,
                    ..early.clone()
                }
                .is_genuine()
            );
        }
    }

    #[test]
    fn the_round_for_a_time_is_never_published_before_it() {
        let genesis_ms = 1_692_803_367_000;
        for (after_genesis_ms, round) in [
            (-5, 1),
            (0, 1),
            (1, 2),
            (3000, 2),
            (3001, 3),
            (2_997_000, 1000),
        ] {
            let published_at = Time(genesis_ms + (round - 1) * 3000);
            let found = Chain::quicknet().first_round_from(Time(genesis_ms + after_genesis_ms));
            assert_eq!(found, (round as u64, published_at));
        }
    }
}
