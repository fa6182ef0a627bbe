//! The queue of webhook deliveries. Each endpoint has its own.

use std::time::Duration;

use super::connection::{BEGIN_CHANGE, Ledger};
use super::endpoints::read_types;
use super::error::Result;
use super::events::StoredEvent;
use super::param::{Param, array};
use super::sql;

#[derive(Clone, Copy)]
pub struct Recipient<'a> {
    pub endpoint: &'a str,
    /// Stands for the URL in the ledger, since one from the settings may hold a secret.
    pub url_digest: &'a str,
}

/// One try at delivering an event.
pub struct Attempt {
    pub event: i64,
    /// `None` if it was delivered.
    pub error: Option<String>,
    pub retry_after: Duration,
}

/// What an endpoint has asked of all its deliveries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EndpointHold {
    Wait(Duration),
    Stop,
}

#[derive(Clone, Copy)]
pub enum Replay<'a> {
    Event {
        number: i64,
        endpoint: &'a str,
    },
    /// For one endpoint, or for all.
    AllFailing(Option<&'a str>),
}

impl Ledger {
    /// Takes up to `limit` deliveries, half of them new if there are any, so that retries cannot
    /// crowd out fresh events.
    pub async fn lease_deliveries(
        &self,
        to: Recipient<'_>,
        limit: usize,
        lease: Duration,
    ) -> Result<Vec<StoredEvent>> {
        let Recipient {
            endpoint,
            url_digest,
        } = to;
        let Some(work) = self
            .query(sql!("outbox_work"), &[&endpoint, &url_digest])
            .await?
            .pop()
        else {
            return Ok(Vec::new());
        };
        let has_new: bool = work.get("has_new");
        let has_due: bool = work.get("has_due");
        if work.get("is_held") || !(has_new || has_due) {
            return Ok(Vec::new());
        }
        if has_new {
            let most = if has_due { limit.div_ceil(2) } else { limit };
            self.with_outbox(sql!("queue_deliveries"), &[&endpoint, &(most as i64)])
                .await?;
        }
        let params: [&dyn Param; 3] = [&endpoint, &(limit as i64), &(lease.as_secs() as i32)];
        let leased = self
            .query_in(BEGIN_CHANGE, sql!("lease_deliveries"), &params)
            .await?;
        let mut numbers: Vec<i64> = array(&leased, |row| row.get("event"));
        let events = self.events(&numbers, &read_types(&work), endpoint).await?;
        // They were queued before the endpoint's types were changed.
        numbers.retain(|number| events.iter().all(|event| event.number != *number));
        if !numbers.is_empty() {
            let drop_them =
                "DELETE FROM flashsale.deliveries WHERE event = ANY ($1) AND endpoint = $2";
            self.query_in(BEGIN_CHANGE, drop_them, &[&numbers, &endpoint])
                .await?;
        }
        Ok(events)
    }

    pub async fn finish_deliveries(&self, endpoint: &str, attempts: &[Attempt]) -> Result<()> {
        let events = array(attempts, |attempt| attempt.event);
        let errors = array(attempts, |attempt| attempt.error.as_deref());
        let waits = array(attempts, |attempt| attempt.retry_after.as_secs() as i64);
        self.query_in(
            BEGIN_CHANGE,
            sql!("finish_deliveries"),
            &[&events, &errors, &waits, &endpoint],
        )
        .await
        .map(drop)
    }

    /// Binds all workers.
    pub async fn hold_endpoint(&self, to: Recipient<'_>, hold: EndpointHold) -> Result<()> {
        let wait = "UPDATE flashsale.endpoints \
            SET resumes_at = greatest(resumes_at, now() + $2 * interval '1 second') WHERE id = $1";
        let stop = "UPDATE flashsale.endpoints SET gone_url = $2 WHERE id = $1";
        match hold {
            EndpointHold::Wait(time) => {
                self.query(wait, &[&to.endpoint, &(time.as_secs() as i64)])
                    .await?
            }
            EndpointHold::Stop => self.query(stop, &[&to.endpoint, &to.url_digest]).await?,
        };
        Ok(())
    }

    /// Gives how many deliveries were queued again.
    pub async fn replay(&self, which: Replay<'_>) -> Result<i64> {
        let (endpoint, event) = match which {
            Replay::Event { number, endpoint } => (Some(endpoint), Some(number)),
            Replay::AllFailing(endpoint) => (endpoint, None),
        };
        Ok(self
            .with_outbox(sql!("replay_deliveries"), &[&endpoint, &event])
            .await?[0]
            .get("count"))
    }
}
