//! The lot: a seed that is committed to first and published afterwards.

use std::collections::BTreeMap;

use aws_lc_rs::{digest, hmac};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{AbortProgress, BeaconRound, Buyer, Record, Time};

/// From when the entries' digest is in the gate until the round that counts. It covers caches, and
/// a clock that is a little slow.
const BEACON_DELAY_MS: i64 = 6000;
/// An entrant's rank until the beacon has spoken.
const UNRANKED: i64 = -1;
const TICKET_BYTES: usize = 16;

pub(super) fn sha256(bytes: &[u8]) -> [u8; 32] {
    *digest::digest(&digest::SHA256, bytes)
        .as_ref()
        .first_chunk()
        .expect("32 bytes")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DrawPhase {
    /// The sale has no draw.
    None,
    Entering,
    /// The entrants are fixed, and the beacon has yet to speak.
    AwaitingBeacon,
    /// It has, and the entrants are being given their ranks.
    Ranking,
    /// The winners are being served.
    Drawing,
    Drawn,
}

impl DrawPhase {
    pub fn is_undecided(self) -> bool {
        !matches!(self, Self::None | Self::Drawn)
    }
}

/// 64 hex digits. The text itself is hashed and used as the key, so that `sha256sum` can check it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Seed {
    text: String,
    key: Box<hmac::Key>,
}

impl Seed {
    pub fn random() -> Self {
        hex::encode(rand::random::<[u8; 32]>()).into()
    }

    pub fn commitment(&self) -> String {
        hex::encode(sha256(self.text.as_bytes()))
    }

    /// The key that ranks tickets: the seed's text, and then the round's randomness.
    #[must_use]
    pub fn mixed_with(&self, round: &BeaconRound) -> Self {
        (self.text.clone() + &round.randomness()).into()
    }

    /// The first 63 bits of HMAC-SHA256(seed, name), moved below zero so that entrants sort
    /// ahead of later arrivals. Lowest wins.
    pub fn rank(&self, name: &str) -> i64 {
        let tag = hmac::sign(&self.key, name.as_bytes());
        let leading = u64::from_be_bytes(*tag.as_ref().first_chunk().expect("32 bytes"));
        i64::MIN + (leading >> 1) as i64
    }
}

impl PartialEq for Seed {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl From<String> for Seed {
    fn from(text: String) -> Self {
        Self {
            key: Box::new(hmac::Key::new(hmac::HMAC_SHA256, text.as_bytes())),
            text,
        }
    }
}

impl From<Seed> for String {
    fn from(seed: Seed) -> Self {
        seed.text
    }
}

/// Stands for a buyer in a draw's proof. Only they are told the salt, so only they can tell whose it is.
#[derive(Serialize, ToSchema)]
pub struct Ticket {
    /// The first 32 hex digits of SHA-256 of the salt's text and then the buyer's id.
    pub ticket: String,
    pub salt: String,
}

impl Ticket {
    /// `key` is the sale's, and is never published.
    pub fn issue(key: &str, buyer: &Buyer) -> Self {
        let secret = blake3::hash(format!("{key}\n{buyer}").as_bytes());
        Self::with_salt(hex::encode(&secret.as_bytes()[..TICKET_BYTES]), buyer)
    }

    pub fn with_salt(salt: String, buyer: &Buyer) -> Self {
        let digest = sha256(format!("{salt}{buyer}").as_bytes());
        Self {
            ticket: hex::encode(&digest[..TICKET_BYTES]),
            salt,
        }
    }
}

/// Why a draw is still waiting for its beacon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum Delay {
    #[serde(rename = "beacon_unreachable")]
    Unreachable,
    #[serde(rename = "beacon_signature_invalid")]
    SignatureInvalid,
    #[serde(rename = "beacon_not_configured")]
    NotConfigured,
}

/// What becomes known, step by step, once a draw's entrants are fixed. All of it is public.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Lot {
    pub entries: Option<u64>,
    /// Fixes the entries and the units. With a beacon, it is shown before `beacon_after`.
    pub entries_digest: Option<String>,
    /// The beacon's first round from this time on decides.
    pub beacon_after: Option<Time>,
    pub beacon: Option<BeaconRound>,
    pub waiting_because: Option<Delay>,
    /// Once this is set, the proof can be fetched, and has the same.
    pub result_digest: Option<String>,
}

/// A draw as everyone may see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PublicDraw {
    /// SHA-256 of the seed's text, in hex.
    pub commitment: String,
    /// Null until the entrants are fixed.
    pub seed: Option<String>,
    /// Null only for a sale that has not changed since version 0.1.0.
    pub state: Option<DrawPhase>,
    #[serde(flatten)]
    pub lot: Lot,
}

/// What a draw needs that cannot be done under its sale's lock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DrawTask {
    DigestEntries,
    SetBeaconTime,
    FetchRound { after: Time },
    WriteProof,
}

impl Record {
    pub fn public_draw(&self) -> Option<PublicDraw> {
        let draw = self.progress.draw;
        let seed = &self.progress.seed;
        (draw != DrawPhase::None).then(|| PublicDraw {
            commitment: seed.commitment(),
            seed: (draw != DrawPhase::Entering).then(|| seed.clone().into()),
            state: Some(draw),
            lot: self.progress.lot.clone(),
        })
    }

    pub fn ticket_of(&self, buyer: &Buyer) -> String {
        let kept = buyer.erased_ticket().map(String::from);
        kept.unwrap_or_else(|| Ticket::issue(&self.progress.ticket_key, buyer).ticket)
    }

    /// Gives an entrant's rank. All of a buyer's claims share it, so that splitting one gains nothing.
    pub fn ranker(&self) -> impl Fn(&Buyer) -> i64 {
        let seed = &self.progress.seed;
        let mixed = self
            .progress
            .lot
            .beacon
            .as_ref()
            .map(|round| seed.mixed_with(round));
        move |buyer| match &mixed {
            Some(mixed) => mixed.rank(&self.ticket_of(buyer)),
            None if self.sale.draw_beacon => UNRANKED,
            None => seed.rank(buyer.as_str()),
        }
    }

    /// Fixes the entrants, unless the draw has been moved or held since the gate closed it.
    pub fn close_draw(&mut self, draw_at: Time) -> bool {
        let is_due = self.sale.draw_at == Some(draw_at) && !self.is_paused();
        if self.progress.draw != DrawPhase::Entering || !is_due {
            return false;
        }
        self.fix_entrants();
        true
    }

    pub(super) fn fix_entrants(&mut self) {
        // Nothing is sold before a draw.
        let units = self
            .stocks
            .iter()
            .map(|stock| (stock.sku.clone(), stock.stock));
        self.progress.drawn_units = units.collect();
        self.count_undrawn(&BTreeMap::new());
        match self.sale.draw_beacon {
            true => self.progress.draw = DrawPhase::AwaitingBeacon,
            false => self.begin_drawing(),
        }
    }

    /// Takes the units that entrants have won so far, by item.
    pub fn count_undrawn(&mut self, won: &BTreeMap<u16, i64>) {
        for stock in self.stocks.iter().filter(|stock| stock.waiting > 0) {
            let won = won.get(&stock.number).copied().unwrap_or(0);
            let drawn = self.progress.drawn_units.get(&stock.sku);
            let line = self.progress.lines.entry(stock.number).or_default();
            line.undrawn = drawn.map(|drawn| (drawn - won).max(0));
        }
    }

    pub fn begin_drawing(&mut self) {
        self.progress.draw = DrawPhase::Drawing;
        self.line_all_up();
        self.owe_all();
    }

    pub fn draw_task(&self) -> Option<DrawTask> {
        let lot = &self.progress.lot;
        match self.progress.draw {
            DrawPhase::AwaitingBeacon if self.is_aborted() => None,
            DrawPhase::AwaitingBeacon if lot.entries_digest.is_none() => {
                Some(DrawTask::DigestEntries)
            }
            DrawPhase::AwaitingBeacon => {
                Some(lot.beacon_after.map_or(DrawTask::SetBeaconTime, |after| {
                    DrawTask::FetchRound { after }
                }))
            }
            // Entries that an abort has yet to reach would read as passed over.
            DrawPhase::Drawn if matches!(self.progress.abort, AbortProgress::SweptThrough(_)) => {
                None
            }
            DrawPhase::Drawn if lot.result_digest.is_none() => Some(DrawTask::WriteProof),
            _ => None,
        }
    }

    /// For when the entries' digest is public.
    pub fn set_beacon_time(&mut self) {
        self.progress.lot.beacon_after = Some(self.now.plus_ms(BEACON_DELAY_MS));
    }

    pub fn begin_ranking(&mut self, round: BeaconRound) {
        self.progress.lot.beacon = Some(round);
        self.progress.lot.waiting_because = None;
        self.progress.ranked_through = 0;
        self.progress.draw = DrawPhase::Ranking;
    }
}
