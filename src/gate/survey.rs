//! Reads how far the ledger's facts have come in the gate.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::client::{Gate, as_owner};
use super::contract::{Phase, lane_field};
use super::format;
use super::script::Script;
use crate::link::error::{GateError, Result};
use crate::link::{Args, Reply};
use crate::sale::{Head, Lane, LedgerIdentity, SaleId, Testimony, Trace, Witness};

pub struct Survey {
    pub owner: Option<LedgerIdentity>,
    pub is_loaded: bool,
    /// By `start-afresh`, at any time since Redis last lost its data.
    pub was_cleared: bool,
    pub heads: HashMap<SaleId, Head>,
    pub backlog: i64,
    pub backlog_age: Duration,
    /// Sales that count claims as pending although their last entry has gone.
    pub stranded: HashSet<SaleId>,
    pub halted: HashSet<SaleId>,
    /// Set if the server has evicted keys since the lane was last rebuilt.
    pub unhealed_evictions: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct Inspection {
    pub head: Head,
    /// For the buyers who may start first.
    pub phase: Phase,
    pub lasts: Duration,
    pub pending_claims: i64,
    pub rows: i64,
    pub members: i64,
    /// By item number.
    pub items: HashMap<u16, ItemUnits>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ItemUnits {
    pub left: i64,
    pub pending: i64,
}

fn head(reply: &Reply) -> Option<Head> {
    format::read_head(reply.as_text()?)
}

/// Stream ids in the order that Redis gives them.
fn stream_order(id: &str) -> Vec<u64> {
    id.split('-').filter_map(|part| part.parse().ok()).collect()
}

impl Gate {
    pub async fn survey(&self, lane: Lane) -> Result<Survey> {
        let evictions = self.evictions.lock()[lane.index()].clone();
        let mut reply = self
            .run_on_lane(Script::Survey, lane, Args::default())
            .await?
            .into_list()?;
        let fields = reply.list()?.pairs();
        let fields: HashMap<String, String> = fields
            .filter_map(|(name, value)| name.parse().zip(value.parse()))
            .collect();
        let heads = reply.list()?.pairs();
        let heads = heads
            .filter_map(|(sale, text)| sale.parse().zip(head(&text)))
            .collect();
        let oldest_entry: Option<String> = reply.next().and_then(|id| id.parse());
        let age_ms = reply.integer().unwrap_or(0);

        let sale_of = |field: &str, prefix: &str| field.strip_prefix(prefix)?.parse().ok();
        let has_gone = |entry: &str| {
            oldest_entry
                .as_deref()
                .is_none_or(|oldest| stream_order(entry) < stream_order(oldest))
        };
        let stranded = fields.iter().filter_map(|(field, last_entry)| {
            sale_of(field, lane_field::LAST_ENTRY).filter(|_| has_gone(last_entry))
        });
        let backlog = fields
            .get(lane_field::BACKLOG)
            .filter(|_| oldest_entry.is_some());
        let healed = fields.get(lane_field::EVICTIONS_HEALED);
        Ok(Survey {
            owner: fields
                .get(lane_field::OWNER)
                .and_then(|owner| owner.parse().ok()),
            is_loaded: fields.contains_key(lane_field::LOADED),
            was_cleared: fields.contains_key(lane_field::CLEARED),
            heads,
            backlog: backlog.and_then(|claims| claims.parse().ok()).unwrap_or(0),
            backlog_age: Duration::from_millis(age_ms),
            stranded: stranded.collect(),
            halted: fields
                .keys()
                .filter_map(|field| sale_of(field, lane_field::HALTED))
                .collect(),
            unhealed_evictions: evictions.filter(|evictions| Some(evictions) != healed),
        })
    }

    /// Takes what [`Survey::unhealed_evictions`] held before the lane was rebuilt.
    pub async fn note_evictions_healed(
        &self,
        ledger: &LedgerIdentity,
        lane: Lane,
        evictions: &str,
    ) -> Result<()> {
        self.run_on_lane(
            Script::NoteEvictions,
            lane,
            as_owner(ledger).text(evictions),
        )
        .await
        .map(drop)
    }

    /// What the gate last saw of some sales of one lane.
    pub async fn witness(&self, lane: Lane, sales: &[SaleId]) -> Result<Witness> {
        let args = Args::default().texts(sales.iter().map(SaleId::as_str));
        let mut reply = self
            .run_on_lane(Script::Witness, lane, args)
            .await?
            .into_list()?;
        let owner = reply.reply()?.parse();
        let testimony = |sale: &SaleId| {
            let mut fields = reply.list()?;
            let loaded = head(&fields.reply()?).map(Trace::Loaded);
            let removed = fields.reply()?.as_text().and_then(format::read_removal);
            Ok(Testimony {
                sale: sale.clone(),
                trace: loaded.or(removed),
                is_halted: fields.flag()?,
            })
        };
        let sales = sales.iter().map(testimony).collect::<Result<_>>()?;
        Ok(Witness {
            owner,
            sales,
            is_heard: true,
        })
    }

    pub async fn inspect(&self, sale: &SaleId) -> Result<Inspection> {
        let args = Args::default().text(sale.as_str());
        let mut reply = self
            .run_on_sale(Script::Inspect, sale, args)
            .await?
            .into_list()?;
        let item = |item: Reply| {
            let mut fields = item.into_list()?;
            let number = fields.integer()?;
            Ok((
                number,
                ItemUnits {
                    left: fields.integer()?,
                    pending: fields.integer()?,
                },
            ))
        };
        Ok(Inspection {
            head: head(&reply.reply()?).ok_or_else(GateError::unknown_format)?,
            phase: reply.parse()?,
            lasts: Duration::from_millis(reply.integer()?),
            pending_claims: reply.integer()?,
            rows: reply.integer()?,
            members: reply.integer()?,
            items: reply.list()?.map(item).collect::<Result<_>>()?,
        })
    }
}
