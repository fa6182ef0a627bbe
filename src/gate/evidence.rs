//! Keeps, and reads back, what the gate knows of commits that the ledger has lost.

use serde::Deserialize;

use super::client::{Gate, as_owner};
use super::format;
use super::keys::SaleKey;
use super::script::Script;
use super::stream::Receipt;
use crate::link::error::{GateError, Result};
use crate::link::{Args, List, Reply};
use crate::sale::{
    self, Buyer, Head, LedgerIdentity, PublishedRow, Remembered, SaleId, Time, read_stored,
};

const SCAN_PAGE: usize = 2000;
const SCAN_START: &str = "0";

/// How far a reading of all of a sale's rows or lists has come.
#[derive(Default)]
pub enum Scan {
    #[default]
    Start,
    At(String),
    Done,
}

/// The part of a sale's rules that its listing does not tell.
#[derive(Default, Deserialize)]
struct Rules {
    clock: Option<i64>,
    ends_at: Option<i64>,
}

impl Gate {
    /// Pauses the sale and keeps its keys as they are. Gives the sale as the gate has it, or `None`
    /// if it was never whole there.
    pub async fn halt(
        &self,
        ledger: &LedgerIdentity,
        sale: &SaleId,
        head: Head,
    ) -> Result<Option<Remembered>> {
        let args = as_owner(ledger)
            .text(sale.as_str())
            .text(format::write_head(Some(head)));
        let mut reply = self
            .run_on_sale(Script::Halt, sale, args)
            .await?
            .into_list()?;
        let Some(listing) = reply.optional()? else {
            return Ok(None);
        };
        let listing = read_stored(listing.as_bytes().unwrap_or_default());
        let rules = reply.reply()?;
        let rules: Rules =
            serde_json::from_slice(rules.as_bytes().unwrap_or_default()).unwrap_or_default();
        let any_row = reply
            .reply()?
            .as_text()
            .and_then(|row| format::read_row(row, 1));
        Ok(Some(Remembered {
            listing: listing.map_err(|_| GateError::unknown_format())?,
            key: any_row.map(|row| row.position.sale_key()),
            clock: rules.clock.map(Time),
            is_aborted: rules.ends_at == Some(0),
        }))
    }

    /// Moves the sale's entries on the receipt out of the lane. `false` if it is not halted.
    pub async fn park(
        &self,
        ledger: &LedgerIdentity,
        sale: &SaleId,
        receipt: &Receipt,
    ) -> Result<bool> {
        let args = as_owner(ledger)
            .text(sale.as_str())
            .texts(&receipt.ids_and_first_values);
        Ok(self.run_on_sale(Script::Park, sale, args).await?.is_true())
    }

    pub async fn unpark(&self, ledger: &LedgerIdentity, sale: &SaleId) -> Result<()> {
        let args = as_owner(ledger).text(sale.as_str());
        while self
            .run_on_sale(Script::Unpark, sale, args.clone())
            .await?
            .is_true()
        {}
        Ok(())
    }

    /// The next of each buyer's latest rows, in no order. `None` after the last.
    pub async fn scan_rows(
        &self,
        sale: &SaleId,
        scan: &mut Scan,
    ) -> Result<Option<Vec<(Buyer, PublishedRow)>>> {
        let Some(page) = self.scan("HSCAN", SaleKey::Rows, sale, scan).await? else {
            return Ok(None);
        };
        let read = |(slot, row): (Reply, Reply)| {
            let (buyer, number) = format::read_slot(slot.as_text()?)?;
            Some((buyer, format::read_row(row.as_text()?, number)?))
        };
        let rows: Option<_> = page.pairs().map(read).collect();
        rows.map(Some).ok_or_else(GateError::unknown_format)
    }

    /// The next of those who are blocked, in no order. `None` after the last.
    pub async fn scan_blocked(
        &self,
        sale: &SaleId,
        scan: &mut Scan,
    ) -> Result<Option<Vec<(sale::List, Buyer)>>> {
        self.scan_set(SaleKey::Blocked, sale, scan).await
    }

    /// The same for the members of all groups.
    pub async fn scan_members(
        &self,
        sale: &SaleId,
        scan: &mut Scan,
    ) -> Result<Option<Vec<(sale::List, Buyer)>>> {
        self.scan_set(SaleKey::Members, sale, scan).await
    }

    async fn scan_set(
        &self,
        key: SaleKey,
        sale: &SaleId,
        scan: &mut Scan,
    ) -> Result<Option<Vec<(sale::List, Buyer)>>> {
        let page = self.scan("SSCAN", key, sale, scan).await?;
        Ok(page.map(|page| {
            page.filter_map(|listed| format::read_listed(listed.as_text()?))
                .collect()
        }))
    }

    /// Those of `buyers` whom the gate does not have on the list.
    pub async fn not_listed(
        &self,
        sale: &SaleId,
        list: &sale::List,
        buyers: Vec<Buyer>,
    ) -> Result<Vec<Buyer>> {
        let lane = sale.lane();
        let key = if *list == sale::List::Blocked {
            SaleKey::Blocked
        } else {
            SaleKey::Members
        };
        let mut args = Args::default().text(key.of(lane, sale));
        for buyer in &buyers {
            args.push_with(|out| format::write_listed(out, list, buyer));
        }
        let answers = self
            .link
            .send(lane, "SMISMEMBER", args)
            .await?
            .into_list()?;
        let unlisted = buyers
            .into_iter()
            .zip(answers)
            .filter(|(_, is_listed)| !is_listed.is_true());
        Ok(unlisted.map(|(buyer, _)| buyer).collect())
    }

    async fn scan(
        &self,
        command: &'static str,
        key: SaleKey,
        sale: &SaleId,
        scan: &mut Scan,
    ) -> Result<Option<List>> {
        let cursor = match scan {
            Scan::Start => SCAN_START,
            Scan::At(cursor) => cursor,
            Scan::Done => return Ok(None),
        };
        let lane = sale.lane();
        let args = Args::default()
            .text(key.of(lane, sale))
            .text(cursor)
            .text("COUNT")
            .number(SCAN_PAGE);
        let mut reply = self.link.send(lane, command, args).await?.into_list()?;
        let next: String = reply.parse()?;
        *scan = if next == SCAN_START {
            Scan::Done
        } else {
            Scan::At(next)
        };
        reply.list().map(Some)
    }
}
