//! Carries the ledger's facts into the gate.

use std::collections::BTreeSet;

use serde::Serialize;

use super::client::{Gate, as_owner};
use super::contract::{BLOCK, JOIN, LEAVE, UNBLOCK, VACATE};
use super::format;
use super::script::Script;
use crate::link::error::Result;
use crate::sale::{
    DrawPhase, Head, Item, Lane, LedgerIdentity, List, Publication, Record, Removal, SaleId, Start,
    Time,
};

const DIGEST_DIGITS: usize = 16;

/// What the scripts judge claims by. Times are in milliseconds, with 0 for none. Numbers that may
/// pass the 14 digits that Lua keeps are text.
#[derive(Serialize)]
struct Rules {
    uid: String,
    /// Changes with anything that edges show.
    digest: String,
    visible_at: i64,
    early_at: i64,
    starts_at: i64,
    ends_at: i64,
    draw_at: i64,
    drawing: bool,
    paused_at: i64,
    /// An outage of the checkout stops deadlines from then on, and leaves the sale open.
    #[serde(skip_serializing_if = "Option::is_none")]
    clock_stopped_at: Option<i64>,
    held_ms: i64,
    /// What the sale's own clock read. Only a recovery needs it.
    clock: i64,
    retries: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_per_buyer: Option<u32>,
    has_several: bool,
    has_rows: bool,
    has_blocks: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    listed_only_group: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    listed_early_group: Option<String>,
    /// Their numbers, as records have them.
    items: Vec<String>,
}

/// The JSON that publish.lua takes with a sale's last page.
#[derive(Default)]
struct Documents {
    rules: String,
    listing: String,
    stocks: String,
    /// Only in place of `rules`, whose `clock` it renews.
    clock: String,
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data is JSON")
}

impl Documents {
    fn of(record: &Record) -> Self {
        let Record { sale, progress, .. } = record;
        let listing = record.listing();
        let listing_json = to_json(&listing);
        let mut digest = blake3::Hasher::new();
        digest.update(listing_json.as_bytes());
        digest.update(&record.closes_at().0.to_le_bytes());
        let or_zero = |time: Option<Time>| time.map_or(0, |time| time.0);
        let rules = Rules {
            uid: record.uid.to_string(),
            digest: digest.finalize().to_hex()[..DIGEST_DIGITS].into(),
            visible_at: or_zero(sale.visible_at),
            early_at: sale.earliest_start().0,
            starts_at: sale.starts_at.0,
            ends_at: record.closes_at().0,
            draw_at: or_zero(
                sale.draw_at
                    .filter(|_| progress.draw == DrawPhase::Entering),
            ),
            drawing: progress.draw.is_undecided(),
            paused_at: or_zero(
                record
                    .is_paused()
                    .then(|| record.get_clock_stop_time().unwrap_or(record.now)),
            ),
            clock_stopped_at: progress.clock_stopped_at.map(|time| time.0),
            held_ms: record.held_ms_before_pause(),
            clock: record.clock().0,
            retries: sale.retries,
            max_per_buyer: sale.max_per_buyer,
            has_several: progress.has_several,
            has_rows: progress.claims > 0,
            has_blocks: progress.has_blocks,
            listed_only_group: record.listed_only_group().map(Into::into),
            listed_early_group: record.listed_early_group().map(Into::into),
            items: listing
                .numbers
                .iter()
                .map(|number| format_item_number(*number))
                .collect(),
        };
        let items = sale.items.iter().zip(listing.numbers);
        let stocks = items.map(|(item, number)| encode_stock(record, item, number));
        Self {
            rules: to_json(&rules),
            listing: listing_json,
            stocks: to_json(&Vec::from_iter(stocks)),
            clock: String::new(),
        }
    }

    fn for_changed_items(record: &Record, numbers: &BTreeSet<u16>) -> Self {
        let encode_changed = |number: &u16| {
            let item = record.sale.item(&record.stock(*number).sku)?;
            Some(encode_stock(record, item, *number))
        };
        Self {
            stocks: to_json(&Vec::from_iter(numbers.iter().filter_map(encode_changed))),
            clock: record.clock().0.to_string(),
            ..Self::default()
        }
    }
}

fn format_item_number(number: u16) -> String {
    format!("{number:04x}")
}

/// As `apply_stocks` in publish.lua unpacks it.
fn encode_stock(record: &Record, item: &Item, number: u16) -> impl Serialize {
    let stock = record.stock(number);
    let room = record.room(stock);
    let waitlist = record.line(number);
    (
        format_item_number(number),
        room,
        room - record.spare(stock),
        stock.attainable(record.progress.standby),
        item.price.minor_units().to_string(),
        waitlist.served + 1,
        (waitlist.last_place > 0).then(|| to_json(&waitlist.gaps)),
    )
}

impl Gate {
    /// A compare-and-set: `false` if the gate was not at `expected`.
    pub async fn publish(
        &self,
        ledger: &LedgerIdentity,
        publication: &Publication,
        expected: Option<Head>,
        start: Start,
    ) -> Result<bool> {
        let Publication {
            record,
            claims,
            lists,
            vacated,
            cursor,
            changed_items,
        } = publication;
        let documents = match (cursor, changed_items) {
            (Some(_), _) => Documents::default(),
            (None, Some(numbers)) => Documents::for_changed_items(record, numbers),
            (None, None) => Documents::of(record),
        };
        let mut args = as_owner(ledger)
            .text(record.sale.id.as_str())
            .text(format::write_head(expected))
            .text(format::write_head(Some(publication.head())))
            .text(<&str>::from(start))
            .text(documents.rules)
            .text(documents.listing)
            .text(documents.stocks);
        let fingerprints = claims.iter().map(|claim| claim.buyer.fingerprint());
        args.push_with(|out| format::write_holder_marks(out, fingerprints));
        args = args.flag(record.progress.has_several).text(documents.clock);
        for claim in claims {
            args.push_with(|out| format::write_slot(out, &claim.buyer, claim.number));
        }
        for change in lists {
            args.push_with(|out| format::write_listed(out, &change.list, &change.buyer));
        }
        for (buyer, number) in vacated {
            args.push_with(|out| format::write_slot(out, buyer, *number));
        }
        for claim in claims {
            args.push_with(|out| format::write_row(out, claim));
        }
        for change in lists {
            args.push(match (&change.list, change.is_listed) {
                (List::Blocked, true) => BLOCK,
                (List::Blocked, false) => UNBLOCK,
                (List::Group(_), true) => JOIN,
                (List::Group(_), false) => LEAVE,
            });
        }
        let args = args.texts(vacated.iter().map(|_| VACATE));
        Ok(self
            .run_on_sale(Script::Publish, &record.sale.id, args)
            .await?
            .is_true())
    }

    /// A compare-and-set: `false` if the gate was not at `expected`.
    pub async fn remove(
        &self,
        ledger: &LedgerIdentity,
        sale: &SaleId,
        expected: Head,
        cause: Removal,
    ) -> Result<bool> {
        let args = as_owner(ledger)
            .text(sale.as_str())
            .text(format::write_head(Some(expected)))
            .text(format::write_removal(cause, expected));
        Ok(self
            .run_on_sale(Script::Remove, sale, args)
            .await?
            .is_true())
    }

    /// Declares the lane loaded, unless it lacks one of `sales`.
    pub async fn open_lane(
        &self,
        ledger: &LedgerIdentity,
        lane: Lane,
        sales: &[SaleId],
    ) -> Result<()> {
        let args = as_owner(ledger).texts(sales.iter().map(SaleId::as_str));
        self.run_on_lane(Script::OpenLane, lane, args)
            .await
            .map(drop)
    }
}
