//! Carries the marks of refused buyers from the edges to the ledger.

use super::client::Gate;
use super::keys::LaneKey;
use crate::link::Args;
use crate::link::error::Result;
use crate::sale::{Lane, Refused};

/// An edge adds one a second, so this outlasts a worker's absence of some minutes.
const ENTRIES_KEPT: usize = 5000;
const ENTRIES_AT_ONCE: usize = 32;

fn on_stream() -> Args {
    Args::default().text(LaneKey::Demand.of(Lane::FIRST))
}

pub struct RefusedBatch {
    pub refused: Vec<Refused>,
    ids: Vec<String>,
}

impl Gate {
    pub async fn hand_over(&self, refused: &[Refused]) -> Result<()> {
        let mut args = on_stream()
            .texts(["MAXLEN", "~"])
            .number(ENTRIES_KEPT)
            .text("*");
        for Refused {
            sale_uid,
            item,
            marks,
        } in refused
        {
            args = args.text(format!("{sale_uid} {item}")).text(marks);
        }
        self.link.send(Lane::FIRST, "XADD", args).await.map(drop)
    }

    /// `None` if nothing waits.
    pub async fn refused(&self) -> Result<Option<RefusedBatch>> {
        let args = on_stream()
            .texts(["-", "+", "COUNT"])
            .number(ENTRIES_AT_ONCE);
        let mut batch = RefusedBatch {
            refused: Vec::new(),
            ids: Vec::new(),
        };
        for entry in self
            .link
            .send(Lane::FIRST, "XRANGE", args)
            .await?
            .into_list()?
        {
            let mut entry = entry.into_list()?;
            batch.ids.push(entry.parse()?);
            batch
                .refused
                .extend(entry.list()?.pairs().filter_map(|(name, marks)| {
                    let (uid, item) = name.as_text()?.split_once(' ')?;
                    Some(Refused {
                        sale_uid: uid.parse().ok()?,
                        item: item.parse().ok()?,
                        marks: marks.as_bytes()?.into(),
                    })
                }));
        }
        Ok((!batch.ids.is_empty()).then_some(batch))
    }

    pub async fn acknowledge_refused(&self, batch: RefusedBatch) -> Result<()> {
        self.link
            .send(Lane::FIRST, "XDEL", on_stream().texts(batch.ids))
            .await
            .map(drop)
    }
}
