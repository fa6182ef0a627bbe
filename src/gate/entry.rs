//! Reads one entry of a lane's stream.

use foldhash::HashMap;

use super::contract::{EntryField, EntryKind};
use super::format;
use crate::sale::{Admitted, Entry, EntryBody, Time, Withdrawal};

const MALFORMED: &str = "the entry is malformed";
const UNKNOWN_KIND: &str = "the entry is of a kind that this version does not know";

/// Names and values in turn.
struct Fields<'a>(&'a [&'a [u8]]);

/// The error says why the entry can never be settled.
pub(super) fn parse(stream_id: &str, fields: &[&[u8]]) -> Result<Entry, &'static str> {
    let fields = Fields(fields);
    let kind = match fields.text(EntryField::Kind) {
        Some(kind) => kind.parse().map_err(|_| UNKNOWN_KIND)?,
        // Entries of version 0.1.0 name none.
        None if fields.text(EntryField::Claims).is_some() => EntryKind::Claims,
        None => EntryKind::DrawClosed,
    };
    fields.entry(stream_id, kind).ok_or(MALFORMED)
}

impl Fields<'_> {
    fn text(&self, field: EntryField) -> Option<&str> {
        let wanted = <&str>::from(field).as_bytes();
        let (pairs, _) = self.0.as_chunks();
        let [_, value] = pairs.iter().find(|[name, _]| *name == wanted)?;
        str::from_utf8(value).ok()
    }

    fn time(&self, field: EntryField) -> Option<Time> {
        let time = Time(self.text(field)?.parse().ok()?);
        (Time(0)..Time::NEVER).contains(&time).then_some(time)
    }

    fn entry(&self, stream_id: &str, kind: EntryKind) -> Option<Entry> {
        Some(Entry {
            stream_id: stream_id.into(),
            sale: self.text(EntryField::Sale)?.parse().ok()?,
            uid: self.text(EntryField::Uid)?.parse().ok()?,
            at: self.time(EntryField::At)?,
            body: match kind {
                EntryKind::Claims => EntryBody::Claims(self.claims()?),
                EntryKind::Withdrawals => EntryBody::Withdrawals(self.withdrawals()?),
                EntryKind::DrawClosed => EntryBody::DrawClosed(self.time(EntryField::DrawClosed)?),
            },
        })
    }

    fn withdrawals(&self) -> Option<Vec<Withdrawal>> {
        let lines: Vec<_> = self.text(EntryField::Withdrawals)?.split('\n').collect();
        let (pairs, _) = lines.as_chunks();
        pairs
            .iter()
            .map(|[buyer, record]| format::read_withdrawal(buyer, record))
            .collect()
    }

    fn claims(&self) -> Option<Vec<Admitted>> {
        let price = |text: &str| {
            let (item, price) = text.split_once('=')?;
            Some((u16::from_str_radix(item, 16).ok()?, price.parse().ok()?))
        };
        let prices = self.text(EntryField::Prices)?.split(' ');
        let prices: HashMap<u16, i64> = prices.map(price).collect::<Option<_>>()?;
        let mut lines = self.text(EntryField::Claims)?.split('\n');
        let mut claims = Vec::new();
        while let Some(slot) = lines.next() {
            let record = lines.next()?;
            claims.push(format::read_admitted(slot, record, |item| {
                prices.get(&item).copied()
            })?);
        }
        Some(claims)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::sale::testing::seeded;

    const ENTRY: [[&str; 2]; 7] = [
        ["kind", "claims"],
        ["sale", "drop"],
        ["uid", "-5"],
        ["at", "1800000000000"],
        ["prices", "0001=1999"],
        ["claims", "ann\n00000000000000ff00010002p10.0.0.1"],
        ["from-a-later-version", "anything"],
    ];

    fn fields() -> Vec<&'static [u8]> {
        ENTRY
            .as_flattened()
            .iter()
            .map(|text| text.as_bytes())
            .collect()
    }

    #[test]
    fn an_entry_carries_the_price_at_admission() {
        let entry = parse("1-0", &fields()).unwrap();
        let EntryBody::Claims(claims) = entry.body else {
            panic!("not claims")
        };
        assert_eq!(
            (claims[0].id.0, claims[0].quantity, claims[0].unit_price),
            (255, 2, 1999)
        );
    }

    #[test]
    fn an_unknown_kind_is_not_taken_for_a_known_one() {
        let mut fields = fields();
        fields[1] = b"gift";
        assert_eq!(parse("1-0", &fields), Err(UNKNOWN_KIND));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_damaged_entry_is_refused_or_still_fit_for_the_ledger(
            field in 0..fields().len(),
            at in 0_usize..40,
            junk in prop::collection::vec(any::<u8>(), 0..4),
        ) {
            let mut fields: Vec<&[u8]> = fields();
            let mut damaged = fields[field].to_vec();
            let at = at % damaged.len();
            damaged.splice(at..=at, junk);
            fields[field] = &damaged;
            if let Ok(Entry { body: EntryBody::Claims(claims), at, .. }) = parse("1-0", &fields) {
                prop_assert!(at < Time::NEVER);
                for claim in claims {
                    prop_assert!(claim.quantity > 0 && claim.unit_price >= 0);
                    prop_assert!(!claim.buyer.as_str().contains('\0'));
                }
            }
        }
    }
}
