//! The worker's end of a lane's stream.

use std::time::{Duration, Instant};

use bytes::Bytes;

use super::client::{Gate, as_owner};
use super::entry;
use super::keys::LaneKey;
use super::script::Script;
use super::timing::{CALL_TIMEOUT, millis};
use crate::link::error::{GateError, Result};
use crate::link::{Args, Reply};
use crate::sale::{Entry, Lane, LedgerIdentity, SaleId, SetAside, Time};

/// How long one blocking read waits. A connection that has silently died is noticed after this.
const WAIT: Duration = Duration::from_secs(1);
const BEFORE_ALL_IDS: &str = "0-0";

pub struct Batch {
    pub entries: Vec<Entry>,
    pub unreadable: Vec<SetAside>,
    pub has_more: bool,
    pub receipt: Receipt,
}

/// The right to delete a batch's entries, once they are settled and published.
pub struct Receipt {
    lane: Lane,
    pub last_id: String,
    pub(super) ids_and_first_values: Vec<Bytes>,
}

impl Gate {
    /// Returns once the stream has an entry, or after a second. Says which.
    pub async fn wait_for_entries(&self, lane: Lane) -> Result<bool> {
        let args = Args::default()
            .texts(["COUNT", "1", "BLOCK"])
            .number(millis(WAIT))
            .text("STREAMS")
            .text(LaneKey::Stream.of(lane))
            .text(BEFORE_ALL_IDS);
        let deadline = Instant::now() + WAIT + CALL_TIMEOUT;
        let reply = self
            .waiting_link
            .send_until(deadline, lane, "XREAD", args)
            .await?;
        Ok(reply.present().is_some())
    }

    /// The oldest entries, or those behind the stream id `after`, up to about `claims`.
    pub async fn read(
        &self,
        lane: Lane,
        after: Option<&str>,
        claims: usize,
    ) -> Result<Option<Batch>> {
        let args = Args::default()
            .text(after.unwrap_or(BEFORE_ALL_IDS))
            .number(claims);
        let mut reply = self
            .run_on_lane(Script::Read, lane, args)
            .await?
            .into_list()?;
        let mut batch = Batch {
            entries: Vec::new(),
            unreadable: Vec::new(),
            has_more: reply.flag()?,
            receipt: Receipt {
                lane,
                last_id: String::new(),
                ids_and_first_values: Vec::new(),
            },
        };
        for stored in reply.list()? {
            batch.add(stored)?;
        }
        Ok((!batch.receipt.last_id.is_empty()).then_some(batch))
    }

    pub async fn acknowledge(&self, ledger: &LedgerIdentity, receipt: Receipt) -> Result<()> {
        let args = as_owner(ledger).texts(receipt.ids_and_first_values);
        self.run_on_lane(Script::Acknowledge, receipt.lane, args)
            .await
            .map(drop)
    }

    /// Appends a marker behind the draw's last entry, if Redis's clock has reached `draw_at`.
    pub async fn close_draw(
        &self,
        ledger: &LedgerIdentity,
        sale: &SaleId,
        uid: i64,
        draw_at: Time,
    ) -> Result<()> {
        let args = as_owner(ledger)
            .text(sale.as_str())
            .number(uid)
            .number(draw_at.0);
        self.run_on_sale(Script::CloseDraw, sale, args)
            .await
            .map(drop)
    }
}

impl Batch {
    fn add(&mut self, stored: Reply) -> Result<()> {
        let mut stored = stored.into_list()?;
        let stream_id: String = stored.parse()?;
        let fields: Vec<Reply> = stored.list()?.collect();
        let fields: Vec<&[u8]> = fields.iter().filter_map(Reply::as_bytes).collect();
        let [_, first_value, ..] = fields[..] else {
            return Err(GateError::unknown_format());
        };
        let on_receipt = [stream_id.as_bytes(), first_value].map(Bytes::copy_from_slice);
        self.receipt.ids_and_first_values.extend(on_receipt);
        self.receipt.last_id.clone_from(&stream_id);
        match entry::parse(&stream_id, &fields) {
            Ok(entry) => self.entries.push(entry),
            Err(reason) => {
                self.unreadable.push(SetAside {
                    stream_id,
                    reason,
                    content: fields.join(&b'\n'),
                });
            }
        }
        Ok(())
    }
}
