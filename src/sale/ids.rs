//! A type for each kind of id.

use std::borrow::Borrow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize, Serializer};

use super::Time;

/// Fixed for good: a sale's lane is part of its keys in Redis.
pub const LANES: usize = 16;

fn stable_hash(text: &str) -> u64 {
    let hash = blake3::hash(text.as_bytes());
    u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("32 bytes"))
}

/// One stream and one Redis Cluster hash tag, shared by the sales that hash to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane(usize);

impl Lane {
    /// Its clock serves where no sale is at hand.
    pub const FIRST: Self = Self(0);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..LANES).map(Self)
    }

    pub fn of(sale: &str) -> Self {
        Self::of_hash(stable_hash(sale))
    }

    pub fn of_hash(hash: u64) -> Self {
        Self((hash % LANES as u64) as usize)
    }

    pub fn index(self) -> usize {
        self.0
    }
}

macro_rules! text_id {
    ($name:ident) => {
        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                text.to_owned().try_into()
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SaleId(String);
text_id!(SaleId);

impl SaleId {
    pub fn lane(&self) -> Lane {
        Lane::of(&self.0)
    }
}

impl TryFrom<String> for SaleId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        if (1..=64).contains(&text.len()) && text.bytes().all(allowed) {
            return Ok(Self(text));
        }
        Err("a sale id is 1 to 64 lower-case letters, digits and hyphens".into())
    }
}

/// The shop's id for a customer. Free of control characters, so a line break can delimit it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Buyer(String);
text_id!(Buyer);

impl Buyer {
    /// The same on every machine and in every release, since the gate stores part of it.
    pub fn fingerprint(&self) -> u64 {
        stable_hash(&self.0)
    }
}

impl TryFrom<String> for Buyer {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if (1..=255).contains(&text.len()) && !text.chars().any(char::is_control) {
            return Ok(Self(text));
        }
        Err("a buyer id is 1 to 255 bytes without control characters".into())
    }
}

/// Identifies one session. A buyer's sessions differ in the millisecond at which they expire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SessionMark {
    pub buyer_fingerprint: u64,
    pub expires_at: Time,
}

impl SessionMark {
    pub fn lane(self) -> Lane {
        Lane::of_hash(self.buyer_fingerprint)
    }
}

/// Chosen at random by the edge. Tells a replay of a claim from a new claim by the same buyer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClaimId(pub i64);

impl fmt::Display for ClaimId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = *b"clm_0000000000000000";
        hex::encode_to_slice(self.0.to_be_bytes(), &mut text[4..]).map_err(|_| fmt::Error)?;
        f.write_str(str::from_utf8(&text).map_err(|_| fmt::Error)?)
    }
}

impl FromStr for ClaimId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bytes = prefixed_hex("clm_", text).ok_or("a claim id is clm_ and 16 hex digits")?;
        Ok(Self(i64::from_be_bytes(bytes)))
    }
}

impl Serialize for ClaimId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

fn prefixed_hex<const BYTES: usize>(prefix: &str, text: &str) -> Option<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    hex::decode_to_slice(text.strip_prefix(prefix)?, &mut bytes).ok()?;
    Some(bytes)
}

/// A row's place in the ledger: its sale's key in the high half, its arrival number in the low.
/// One integer, so that a single small index serves look-up and listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position(pub i64);

impl Position {
    pub fn new(sale_key: i32, arrival: u32) -> Self {
        Self(i64::from(sale_key) << 32 | i64::from(arrival))
    }

    /// Past any that a claim of this sale has.
    pub fn last_of(sale_key: i32) -> Self {
        Self::new(sale_key, u32::MAX)
    }

    pub fn sale_key(self) -> i32 {
        (self.0 >> 32) as i32
    }

    pub fn arrival(self) -> u32 {
        self.0 as u32
    }
}

/// The position finds the row; the claim's 64 random bits make the id unguessable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OrderId {
    pub position: Position,
    pub claim: ClaimId,
}

impl fmt::Display for OrderId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ord_{:016x}{:016x}", self.claim.0, self.position.0)
    }
}

impl FromStr for OrderId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bytes = prefixed_hex("ord_", text).ok_or("an order id is ord_ and 32 hex digits")?;
        let both = u128::from_be_bytes(bytes);
        Ok(Self {
            claim: ClaimId((both >> 64) as i64),
            position: Position(both as i64),
        })
    }
}

impl<'de> Deserialize<'de> for OrderId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}

impl Serialize for OrderId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

super::json_schema!(SaleId, {"type": "string", "pattern": "^[a-z0-9-]{1,64}$"});
super::json_schema!(Buyer, {"type": "string", "minLength": 1, "maxLength": 255});
super::json_schema!(OrderId, {"type": "string", "pattern": "^ord_[0-9a-f]{32}$"});
super::json_schema!(ClaimId, {"type": "string", "pattern": "^clm_[0-9a-f]{16}$"});
