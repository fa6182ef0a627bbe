//! All that Rust and Lua must agree on. Scripts get it as names in capitals.
//!
//! What is marked "stored" lies in users' Redis servers, and must stay readable.

use std::ops::Range;

use strum::{EnumIter, EnumString, FromRepr, IntoEnumIterator, IntoStaticStr};

use super::timing::{self, millis};
use crate::sale::{ClaimState, Start, Time};

/// Lua's `unpack` takes fewer than 8,000 values.
pub const MAX_PAIRS: usize = 2000;
/// An edge that has missed more changes of a lane than this reads all its sales again.
const CHANGES_KEPT: i64 = 2000;
/// Stored: what stands for a buyer in the set of holders.
pub const HOLDER_MARK_BYTES: usize = size_of::<u32>();
const HOLDERS_PAGE_BYTES: usize = 16_384 * HOLDER_MARK_BYTES;
/// Holds any price in minor units.
pub const PRICE_WIDTH: usize = 17;
pub const SIGN_OUTS_PAGE: usize = 2000;
/// Per lane. Every edge keeps them all in memory.
const MAX_SIGN_OUTS: usize = 250_000;
/// Per buyer and sale. Withdrawing is free, and each new claim is a row for good.
pub const MAX_WITHDRAWALS: usize = 100;

/// Stored: where the parts of a pending claim or a published row lie. Numbers are in hex.
pub mod record {
    use std::ops::Range;

    pub const CLAIM_ID: Range<usize> = 0..16;
    pub const ITEM: Range<usize> = 16..20;
    pub const QUANTITY: Range<usize> = 20..24;
    /// Lower case in a pending claim, where its address follows. Upper case in a row.
    pub const LETTER: usize = 24;
    pub const ENDED_ORDERS: Range<usize> = 25..27;
    pub const POSITION: Range<usize> = 27..43;
    /// Parts the fields that follow the position. Readers skip those that they do not know.
    pub const SEPARATOR: char = '\t';
}

/// Stored: a claim is kept under its slot. That is its buyer's id, and from their second claim on also
/// this and its number.
pub const SLOT_SEPARATOR: char = '\t';

/// Stored: the fields of a lane's hash. Those that end in a colon are followed by a sale's id.
pub mod lane_field {
    pub const OWNER: &str = "owner";
    pub const LOADED: &str = "loaded";
    /// Tells a lane that an operator emptied from one that Redis lost.
    pub const CLEARED: &str = "cleared";
    pub const BACKLOG: &str = "backlog";
    pub const EVICTIONS_HEALED: &str = "evictions-healed";
    pub const LAST_ENTRY: &str = "last-entry:";
    pub const HALTED: &str = "halted:";
}

/// Stored: the fields of a stream entry. Readers skip those that they do not know.
#[derive(Clone, Copy, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum EntryField {
    /// Comes first, and tells entries apart whose stream ids are the same.
    Batch,
    Count,
    Kind,
    Sale,
    Uid,
    At,
    Prices,
    Claims,
    /// Lines in turn: a buyer, and the prefix of their claim's record as it stood.
    Withdrawals,
    DrawClosed,
}

/// Stored.
#[derive(Clone, Copy, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum EntryKind {
    Claims,
    Withdrawals,
    DrawClosed,
}

/// Stored: a pending claim's letter, unless it is [`ENTERED`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, FromRepr, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum Access {
    Public = b'p',
    EarlyMember = b'm',
    /// Still sent to the gate, which shows such a buyer a claim that they already hold.
    NotEligible = b'x',
    /// Not eligible, but with early access should a list make them so.
    EarlyOutsider = b'y',
    /// Only the gate knows this.
    Blocked = b'b',
}

impl Access {
    pub fn is_eligible(self) -> bool {
        matches!(self, Self::Public | Self::EarlyMember)
    }
}

/// Stored: the letter of a pending claim that enters a draw.
pub const ENTERED: u8 = b'd';

/// Stored: a row's letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, FromRepr, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum RowLetter {
    /// Waiting, as an entrant of the draw.
    Entrant = b'D',
    Standby = b'S',
    Reserved = b'R',
    Paid = b'P',
    Expired = b'E',
    Cancelled = b'C',
    Lost = b'L',
    Void = b'V',
    Withdrawn = b'W',
}

impl RowLetter {
    pub fn of(state: ClaimState, is_entrant: bool) -> Self {
        match state {
            ClaimState::Waiting if is_entrant => Self::Entrant,
            ClaimState::Waiting => Self::Standby,
            ClaimState::Reserved => Self::Reserved,
            ClaimState::Paid => Self::Paid,
            ClaimState::Expired => Self::Expired,
            ClaimState::Cancelled => Self::Cancelled,
            ClaimState::Lost => Self::Lost,
            ClaimState::Void => Self::Void,
            ClaimState::Withdrawn => Self::Withdrawn,
        }
    }

    pub fn state(self) -> ClaimState {
        match self {
            Self::Entrant | Self::Standby => ClaimState::Waiting,
            Self::Reserved => ClaimState::Reserved,
            Self::Paid => ClaimState::Paid,
            Self::Expired => ClaimState::Expired,
            Self::Cancelled => ClaimState::Cancelled,
            Self::Lost => ClaimState::Lost,
            Self::Void => ClaimState::Void,
            Self::Withdrawn => ClaimState::Withdrawn,
        }
    }
}

/// Stand in place of a row when publishing.
pub const BLOCK: &str = "+";
pub const UNBLOCK: &str = "-";
pub const JOIN: &str = ">";
pub const LEAVE: &str = "<";
pub const VACATE: &str = "~";

/// Stored: a member is their group, this, and their id.
pub const GROUP_SEPARATOR: char = '\t';

/// What a script says of one claim or permit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, FromRepr, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum Verdict {
    Allowed = b'a',
    Busy = b'b',
    NotFound = b'f',
    NotStarted = b'u',
    Paused = b'z',
    Ended = b'e',
    SoldOut = b's',
    NotEnoughStock = b'n',
    NotEligible = b'i',
    NoRetries = b'r',
    LimitReached = b'l',
    PriceChanged = b'c',
    ChallengeUsed = b'w',
}

/// Stored: a sale's state apart from its stock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    Hidden,
    Upcoming,
    Open,
    Paused,
    Ended,
}

/// What a claim for an item would come to, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumIter, FromRepr, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum Availability {
    OnSale = b'0',
    StandbyOnly = b'1',
    SoldOut = b'2',
}

#[derive(Clone, Copy, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ViewKind {
    Gone,
    Loading,
    Whole,
}

/// How an edge's secret has fared so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Standing {
    New,
    Accepted,
    Refused,
    /// Refused for long enough that the edges with the other secret would have shown up.
    Candidate,
}

/// Marks an alias of a buyer's id as a spelling of their address, or of their mailbox.
pub const ALIAS_ADDRESS: &str = "a";
pub const ALIAS_MAILBOX: &str = "m";

/// The parts of a request for a permit, with their lengths in bytes. The last takes the rest.
const PERMIT_PARTS: [(&str, usize); 5] = [
    ("ROUTE", 1),
    ("FINGERPRINT", size_of::<u64>()),
    ("ACCESS", 1),
    ("LIMIT", 1),
    ("CHALLENGE", 0),
];

/// Each name, with its value as a Lua literal.
#[derive(Default)]
pub struct Names(pub Vec<(String, String)>);

impl Names {
    fn number(&mut self, name: &str, value: impl TryInto<i64, Error: std::fmt::Debug>) {
        self.0.push((
            name.into(),
            value.try_into().expect("a small number").to_string(),
        ));
    }

    fn text(&mut self, name: &str, value: &str) {
        self.0.push((name.into(), format!("'{value}'")));
    }

    /// Lua counts from 1, and includes the last.
    fn range(&mut self, name: &str, range: Range<usize>) {
        self.number(&format!("{name}_FIRST"), range.start + 1);
        self.number(&format!("{name}_LAST"), range.end);
    }

    fn each<E: IntoEnumIterator + Into<&'static str> + Copy>(
        &mut self,
        prefix: &str,
        value: impl Fn(E) -> String,
    ) {
        for variant in E::iter() {
            self.text(
                &format!("{prefix}_{}", variant.into().to_uppercase()),
                &value(variant),
            );
        }
    }

    fn words<E: IntoEnumIterator + Into<&'static str> + Copy>(&mut self, prefix: &str) {
        self.each(prefix, |variant: E| variant.into().to_owned());
    }
}

fn letter(byte: u8) -> String {
    char::from(byte).into()
}

pub fn names() -> Names {
    let mut names = Names::default();
    names.number("NEVER", Time::NEVER.0);
    names.number("REOPEN_HOLD_MS", millis(timing::REOPEN_HOLD));
    names.number("PERMIT_WINDOW_MS", millis(timing::PERMIT_WINDOW));
    names.number("PERMIT_GENERATION_MS", millis(timing::PERMIT_GENERATION));
    names.number("SESSION_LIFETIME_MS", millis(timing::SESSION_LIFETIME));
    names.number("SECRET_LAPSE_MS", millis(timing::SECRET_LAPSE));

    names.number("MAX_PAIRS", MAX_PAIRS);
    names.number(
        "FORGET_DAEMON_MS",
        super::timing::millis(super::timing::FORGET_DAEMON),
    );
    names.number("CHANGES_KEPT", CHANGES_KEPT);
    names.number("HOLDER_MARK_BYTES", HOLDER_MARK_BYTES);
    names.number("HOLDERS_PAGE_BYTES", HOLDERS_PAGE_BYTES);
    names.number("PRICE_WIDTH", PRICE_WIDTH);
    names.number("SIGN_OUTS_PAGE", SIGN_OUTS_PAGE);
    names.number("MAX_SIGN_OUTS", MAX_SIGN_OUTS);
    names.number("MAX_WITHDRAWALS", MAX_WITHDRAWALS);

    names.range("CLAIM_ID", record::CLAIM_ID);
    names.range("ITEM", record::ITEM);
    names.range("QUANTITY", record::QUANTITY);
    names.number("LETTER_AT", record::LETTER + 1);
    names.range("ENDED_ORDERS", record::ENDED_ORDERS);
    let mut offset = 1;
    for (part, length) in PERMIT_PARTS {
        names.number(&format!("PERMIT_{part}_AT"), offset);
        offset += length;
    }

    names.text("LANE_OWNER", lane_field::OWNER);
    names.text("LANE_LOADED", lane_field::LOADED);
    names.text("LANE_BACKLOG", lane_field::BACKLOG);
    names.text("LANE_EVICTIONS_HEALED", lane_field::EVICTIONS_HEALED);
    names.text("LANE_LAST_ENTRY", lane_field::LAST_ENTRY);
    names.text("LANE_HALTED", lane_field::HALTED);
    names.text("PRESENCE_WORKER", "worker");
    names.text("PRESENCE_EDGE", "edge");
    names.text("PRESENCE_LEDGER", "ledger");
    names.text("WAITLIST_GAPS_FIELD", "gaps:");
    names.text("NOT_OWNER", crate::link::NOT_OWNER);
    names.text("SLOT_SEPARATOR", &SLOT_SEPARATOR.to_string());
    names.text("ENTERED", &letter(ENTERED));
    names.text("ALIAS_ADDRESS", ALIAS_ADDRESS);
    names.text("ALIAS_MAILBOX", ALIAS_MAILBOX);
    names.text("BLOCK", BLOCK);
    names.text("UNBLOCK", UNBLOCK);
    names.text("JOIN", JOIN);
    names.text("LEAVE", LEAVE);
    names.text("VACATE", VACATE);
    names.text("GROUP_SEPARATOR", &GROUP_SEPARATOR.to_string());

    let live_rows = RowLetter::iter().filter(|row| row.state().is_live());
    names.text(
        "LIVE_ROWS",
        &live_rows.map(|row| letter(row as u8)).collect::<String>(),
    );
    names.each("ROW", |row: RowLetter| letter(row as u8));
    names.each("ACCESS", |access: Access| letter(access as u8));
    names.each("VERDICT", |verdict: Verdict| letter(verdict as u8));
    names.each("AVAILABILITY", |item: Availability| letter(item as u8));
    names.words::<EntryField>("ENTRY");
    names.words::<EntryKind>("KIND");
    names.words::<Phase>("PHASE");
    names.words::<Start>("START");
    names.words::<ViewKind>("VIEW");
    names.words::<Standing>("STANDING");
    names
}
