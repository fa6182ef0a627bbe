//! What Redis holds of a buyer besides their claims: the log of their outcomes, and the storefront's contact.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::client::Gate;
use super::keys::{LaneKey, SaleKey};
use super::script::Script;
use crate::api::Contact;
use crate::link::error::Result;
use crate::link::{Args, contact_name, storefront_key};
use crate::sale::{Buyer, Lane, SaleId, Time};

const ENTRIES_AT_ONCE: usize = 2000;

/// What one request of a buyer's was answered.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct LoggedOutcome {
    pub at: Time,
    pub sale: Option<SaleId>,
    /// `challenge`, `path`, `buy`, `withdraw` or `result`.
    pub route: String,
    pub status: u16,
    /// Of a refusal.
    pub code: Option<String>,
    pub request_id: String,
}

impl Gate {
    /// Takes each outcome with its buyer's fingerprint, all of one lane.
    pub async fn log_outcomes(
        &self,
        lane: Lane,
        kept: usize,
        outcomes: &[(u64, LoggedOutcome)],
    ) -> Result<()> {
        let mut args = Args::default().number(kept);
        for (fingerprint, outcome) in outcomes {
            args = args
                .number(*fingerprint)
                .text(serde_json::to_vec(outcome).expect("plain data is JSON"));
        }
        self.run_on_lane(Script::LogOutcomes, lane, args)
            .await
            .map(drop)
    }

    /// The oldest first, each with its id. It reads the lane's whole log.
    pub async fn outcomes_of(&self, buyer: &Buyer) -> Result<Vec<(String, LoggedOutcome)>> {
        let lane = Lane::of_hash(buyer.fingerprint());
        let mut found = Vec::new();
        let mut from = "-".to_owned();
        loop {
            let args = Args::default()
                .text(LaneKey::Outcomes.of(lane))
                .texts([&from, "+", "COUNT"])
                .number(ENTRIES_AT_ONCE);
            let mut read = 0;
            for entry in self.link.send(lane, "XRANGE", args).await?.into_list()? {
                let mut entry = entry.into_list()?;
                let id: String = entry.parse()?;
                let mut fields = entry.list()?;
                from = format!("({id}");
                read += 1;
                if fields.parse::<u64>()? == buyer.fingerprint() {
                    found.extend(
                        serde_json::from_slice(&fields.bytes()?)
                            .ok()
                            .map(|outcome| (id, outcome)),
                    );
                }
            }
            if read < ENTRIES_AT_ONCE {
                return Ok(found);
            }
        }
    }

    pub async fn contact_of(&self, buyer: &Buyer) -> Result<Option<Contact>> {
        let (lane, key) = storefront_key(&contact_name(buyer));
        let reply = self
            .link
            .send(lane, "GET", Args::default().text(key))
            .await?;
        Ok(reply
            .as_bytes()
            .and_then(|json| serde_json::from_slice(json).ok()))
    }

    /// All that a rebuild of these sales would leave.
    pub async fn forget(&self, buyer: &Buyer, sales: &[&SaleId]) -> Result<()> {
        for sale in sales {
            for key in [SaleKey::Numbers, SaleKey::Withdrawals] {
                let args = Args::default()
                    .text(key.of(sale.lane(), sale))
                    .text(buyer.as_str());
                self.link.send(sale.lane(), "HDEL", args).await?;
            }
        }
        let ids: Vec<_> = self
            .outcomes_of(buyer)
            .await?
            .into_iter()
            .map(|(id, _)| id)
            .collect();
        let lane = Lane::of_hash(buyer.fingerprint());
        for ids in ids.chunks(ENTRIES_AT_ONCE) {
            self.link
                .send(
                    lane,
                    "XDEL",
                    Args::default().text(LaneKey::Outcomes.of(lane)).texts(ids),
                )
                .await?;
        }
        let (lane, key) = storefront_key(&contact_name(buyer));
        self.link
            .send(lane, "DEL", Args::default().text(key))
            .await
            .map(drop)
    }
}
