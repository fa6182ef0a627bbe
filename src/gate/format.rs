//! Writes and reads the texts that the gate stores: pending claims, rows and heads.

use std::io::Write;
use std::net::IpAddr;
use std::ops::Range;

use super::contract::record::{
    CLAIM_ID, ENDED_ORDERS, ITEM, LETTER, POSITION, QUANTITY, SEPARATOR,
};
use super::contract::{
    ALIAS_ADDRESS, ALIAS_MAILBOX, Access, ENTERED, GROUP_SEPARATOR, RowLetter, SLOT_SEPARATOR,
};
use crate::sale::{
    Admitted, Buyer, Claim, ClaimId, Cursor, Head, List, MAX_NUMBER, Position, PublishedRow,
    Removal, Time, Trace, Withdrawal,
};

/// What stands for a buyer in the set of holders. A collision only costs a call to Redis.
pub fn holder_mark(fingerprint: u64) -> u32 {
    fingerprint as u32
}

pub(super) fn write_holder_marks(out: &mut Vec<u8>, fingerprints: impl Iterator<Item = u64>) {
    out.extend(fingerprints.flat_map(|fingerprint| holder_mark(fingerprint).to_le_bytes()));
}

fn write_hex(out: &mut Vec<u8>, value: u64, place: Range<usize>) {
    let digit = |index: usize| b"0123456789abcdef"[(value >> (4 * index)) as usize & 15];
    out.extend((0..place.len()).rev().map(digit));
}

fn read_hex(record: &str, place: Range<usize>) -> Option<u64> {
    u64::from_str_radix(record.get(place)?, 16).ok()
}

pub(super) fn write_number(out: &mut Vec<u8>, number: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

pub(super) fn write_slot(out: &mut Vec<u8>, buyer: &Buyer, number: u8) {
    out.extend_from_slice(buyer.as_str().as_bytes());
    if number > 1 {
        out.push(SLOT_SEPARATOR as u8);
        write_number(out, number.into());
    }
}

pub(super) fn read_slot(slot: &str) -> Option<(Buyer, u8)> {
    let (buyer, number) = match slot.split_once(SLOT_SEPARATOR) {
        Some((buyer, number)) => (buyer, number.parse().ok()?),
        None => (slot, 1),
    };
    let is_in_range = (1..=MAX_NUMBER).contains(&number);
    is_in_range.then_some((buyer.parse().ok()?, number))
}

/// For lua/lib/lists.lua.
pub(super) fn write_aliases<'a>(out: &mut Vec<u8>, buyers: impl Iterator<Item = &'a Buyer>) {
    for (number, buyer) in (1..).zip(buyers) {
        let aliases = buyer.list_aliases();
        for (kind, aliases) in [
            (ALIAS_ADDRESS, aliases.addresses),
            (ALIAS_MAILBOX, aliases.mailboxes),
        ] {
            for alias in aliases {
                writeln!(out, "{number}{kind}\n{alias}").expect("a Vec takes any write");
            }
        }
    }
}

/// What stands for a buyer in a list's set.
pub(super) fn write_listed(out: &mut Vec<u8>, list: &List, buyer: &Buyer) {
    if let List::Group(group) = list {
        out.extend_from_slice(group.as_bytes());
        out.push(GROUP_SEPARATOR as u8);
    }
    out.extend_from_slice(buyer.as_str().as_bytes());
}

pub(super) fn read_listed(text: &str) -> Option<(List, Buyer)> {
    match text.split_once(GROUP_SEPARATOR) {
        Some((group, buyer)) => Some((List::Group(group.into()), buyer.parse().ok()?)),
        None => Some((List::Blocked, text.parse().ok()?)),
    }
}

/// How pending claims and rows both begin.
pub(super) struct Prefix {
    pub id: ClaimId,
    pub item: u16,
    pub quantity: u16,
    pub letter: u8,
}

impl Prefix {
    fn write(&self, out: &mut Vec<u8>) {
        write_claim_id(out, self.id);
        write_hex(out, self.item.into(), ITEM);
        write_hex(out, self.quantity.into(), QUANTITY);
        out.push(self.letter);
    }

    pub fn read(record: &str) -> Option<Self> {
        Some(Self {
            id: ClaimId(read_hex(record, CLAIM_ID)? as i64),
            item: read_hex(record, ITEM)? as u16,
            quantity: read_hex(record, QUANTITY)? as u16,
            letter: *record.as_bytes().get(LETTER)?,
        })
    }
}

pub(super) fn write_pending(
    out: &mut Vec<u8>,
    id: ClaimId,
    item: u16,
    quantity: u16,
    access: Access,
    address: IpAddr,
) {
    Prefix {
        id,
        item,
        quantity,
        letter: access as u8,
    }
    .write(out);
    write!(out, "{address}").expect("a Vec takes any write");
}

/// `price_of` gives an item's price at admission.
pub(super) fn read_admitted(
    slot: &str,
    record: &str,
    price_of: impl Fn(u16) -> Option<i64>,
) -> Option<Admitted> {
    let prefix = Prefix::read(record).filter(|prefix| prefix.quantity > 0)?;
    let address = record.get(LETTER + 1..)?.split(SEPARATOR).next()?;
    let (buyer, number) = read_slot(slot)?;
    Some(Admitted {
        id: prefix.id,
        buyer,
        number,
        item: prefix.item,
        quantity: prefix.quantity,
        unit_price: price_of(prefix.item).filter(|price| *price >= 0)?,
        enters_draw: prefix.letter == ENTERED,
        address: address.parse().ok(),
    })
}

pub(super) fn write_claim_id(out: &mut Vec<u8>, id: ClaimId) {
    write_hex(out, id.0 as u64, CLAIM_ID);
}

pub(super) fn read_withdrawal(buyer: &str, record: &str) -> Option<Withdrawal> {
    let prefix = Prefix::read(record)?;
    Some(Withdrawal {
        buyer: buyer.parse().ok()?,
        claim: prefix.id,
        is_release: prefix.letter == RowLetter::Reserved as u8,
    })
}

/// After the position come the deadline, the unit price, the order's version, whether the claim
/// entered a draw (1, or 2 if it left early), the reason, the payment's reference, and if any is there, the buyer's limit,
/// the place in line and the pending step. What buyers are not shown is there so that a restored ledger can learn it again.
pub(super) fn write_row(out: &mut Vec<u8>, claim: &Claim) {
    let letter = RowLetter::of(claim.state, claim.is_draw_entry()) as u8;
    Prefix {
        id: claim.id,
        item: claim.item,
        quantity: claim.quantity,
        letter,
    }
    .write(out);
    let ended_orders = claim.attempt + u16::from(claim.uses_a_retry());
    write_hex(out, ended_orders.min(u8::MAX.into()).into(), ENDED_ORDERS);
    write_hex(out, claim.position.0 as u64, POSITION);
    if let Some(due_at) = claim.due_at {
        write_number(out, due_at.0);
    }
    for number in [
        claim.unit_price,
        claim.order_version.into(),
        i64::from(claim.is_draw_entry()) + i64::from(claim.state.left_draw_early(claim.is_final)),
    ] {
        out.push(SEPARATOR as u8);
        write_number(out, number);
    }
    for text in [claim.reason.map(Into::into), claim.reference.as_deref()] {
        out.push(SEPARATOR as u8);
        out.extend_from_slice(text.unwrap_or_default().as_bytes());
    }
    if claim.unit_limit.or(claim.place).is_some() || claim.pending_step.is_some() {
        for count in [claim.unit_limit, claim.place] {
            out.push(SEPARATOR as u8);
            if let Some(count) = count {
                write_number(out, count.into());
            }
        }
    }
    if let Some(step) = claim.pending_step {
        out.push(SEPARATOR as u8);
        out.extend_from_slice(<&str>::from(step).as_bytes());
    }
}

/// A row of version 0.1.0 ends with its deadline.
pub(super) fn read_row(record: &str, number: u8) -> Option<PublishedRow> {
    let prefix = Prefix::read(record)?;
    let letter = RowLetter::from_repr(prefix.letter)?;
    let mut fields = record.get(POSITION.end..)?.split(SEPARATOR);
    let mut next_field = || fields.next().filter(|field| !field.is_empty());
    let due_at = next_field().and_then(|field| field.parse().ok()).map(Time);
    let unit_price = next_field().and_then(|field| field.parse().ok());
    let order_version = next_field().and_then(|field| field.parse().ok());
    let part_in_draw = next_field().unwrap_or("0");
    Some(PublishedRow {
        id: prefix.id,
        number,
        position: Position(read_hex(record, POSITION)? as i64),
        item: prefix.item,
        quantity: prefix.quantity,
        state: letter.state(),
        ended_orders: read_hex(record, ENDED_ORDERS)? as u16,
        due_at,
        unit_price,
        order_version,
        is_entrant: part_in_draw != "0" || letter == RowLetter::Entrant,
        left_draw_early: part_in_draw == "2",
        reason: next_field().and_then(|field| field.parse().ok()),
        reference: next_field().map(str::to_owned),
        unit_limit: next_field().and_then(|field| field.parse().ok()),
        place: next_field().and_then(|field| field.parse().ok()),
        pending_step: next_field().and_then(|field| field.parse().ok()),
    })
}

/// The empty text stands for no head.
pub(super) fn write_head(head: Option<Head>) -> String {
    let Some(Head {
        uid,
        version,
        tag,
        cursor,
    }) = head
    else {
        return String::new();
    };
    match cursor {
        None => format!("{uid} {version} {tag}"),
        Some(cursor) => format!(
            "{uid} {version} {tag} {} {}",
            cursor.version, cursor.position.0
        ),
    }
}

pub(super) fn read_head(text: &str) -> Option<Head> {
    let numbers: Vec<i64> = text
        .split(' ')
        .map(|part| part.parse().ok())
        .collect::<Option<_>>()?;
    match numbers[..] {
        [uid, version, tag] => Some(Head {
            uid,
            version,
            tag,
            cursor: None,
        }),
        [uid, version, tag, cursor_version, position] => {
            let cursor = Cursor {
                version: cursor_version,
                position: Position(position),
            };
            Some(Head {
                uid,
                version,
                tag,
                cursor: Some(cursor),
            })
        }
        _ => None,
    }
}

pub(super) fn write_removal(cause: Removal, head: Head) -> String {
    format!("{cause} {}", write_head(Some(head)))
}

pub(super) fn read_removal(text: &str) -> Option<Trace> {
    let (cause, head) = text.split_once(' ')?;
    Some(Trace::Removed(cause.parse().ok()?, read_head(head)?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::gate::account::{HeldOrder, RowContext, read_holding};
    use crate::sale::testing::{any_claim, seeded};
    use crate::sale::{ClaimStatus, OrderState};

    const DRAWING: RowContext = RowContext {
        held_ms: 0,
        is_draw_undecided: true,
    };

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_pending_claim_reads_back_whole(
            id: i64, item: u16, quantity in 1_u16.., address: IpAddr, buyer in "\\PC{1,60}",
            number in 1..=MAX_NUMBER,
        ) {
            let mut record = Vec::new();
            write_pending(&mut record, ClaimId(id), item, quantity, Access::Public, address);
            let record = String::from_utf8(record).unwrap();
            let expected = Admitted {
                id: ClaimId(id),
                buyer: buyer.parse().unwrap(),
                number,
                item,
                quantity,
                unit_price: 7,
                enters_draw: false,
                address: Some(address),
            };
            let mut slot = Vec::new();
            write_slot(&mut slot, &expected.buyer, number);
            let slot = String::from_utf8(slot).unwrap();
            prop_assert_eq!(read_admitted(&slot, &record, |_| Some(7)), Some(expected));
            prop_assert_eq!(read_holding(&record, 1, DRAWING).unwrap().status, ClaimStatus::Queued);
        }

        #[test]
        fn a_row_shows_what_the_ledger_holds_whatever_fields_follow(
            claim in any_claim(), held_ms in 0_i64..1_000_000, later_fields in "(\t\\PC{0,5}){0,2}",
        ) {
            let mut row = Vec::new();
            write_row(&mut row, &claim);
            let row = String::from_utf8(row).unwrap() + &later_fields;
            let holding = read_holding(&row, 1, RowContext { held_ms, ..DRAWING }).unwrap();
            let awaits_draw = claim.is_draw_entry() && claim.place.is_none();
            prop_assert_eq!(holding.status, ClaimStatus::of(claim.state, awaits_draw));
            prop_assert_eq!((holding.item, holding.quantity), (claim.item, claim.quantity));
            let order = OrderState::of(claim.state).map(|state| HeldOrder {
                id: claim.order_id(),
                state,
                unit_price: Some(claim.unit_price),
                pay_by: claim.pay_by(held_ms),
                pending_step: claim.pending_step,
            });
            prop_assert_eq!(holding.order, order);
            prop_assert_eq!(read_row(&row, 1).unwrap().reference, claim.reference);
        }

        #[test]
        fn a_head_reads_back_whole(uid: i64, version: i64, tag: i64, cursor: Option<(i64, i64)>) {
            let cursor = cursor.map(|(version, at)| Cursor { version, position: Position(at) });
            let head = Some(Head { uid, version, tag, cursor });
            prop_assert_eq!(read_head(&write_head(head)), head);
        }

        #[test]
        fn a_record_cut_short_is_refused(record in "[0-9a-fé]{0,24}") {
            prop_assume!(record.len() <= LETTER || !record.is_ascii());
            prop_assert_eq!(read_holding(&record, 1, DRAWING), None);
            prop_assert_eq!(read_admitted("buyer", &record, |_| Some(1)), None);
        }
    }

    #[test]
    fn a_damaged_row_or_head_is_refused_without_a_panic() {
        let row = "00000000000000ff00010002r000000000100000001\t1800000000000\t1990\t2";
        crate::fuzz::fuzz(&[row, "deleted -5 7 9 3 4", "ann\t2"], |text| {
            let _ = (
                read_row(text, 1),
                read_holding(text, 1, DRAWING),
                read_withdrawal("ann", text),
            );
            let _ = (read_removal(text), read_slot(text), read_listed(text));
        });
    }
}
