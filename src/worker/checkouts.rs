//! The heartbeats of checkouts.

use std::sync::Arc;

use super::stores::Stores;
use crate::api::{CheckoutHeartbeat, CheckoutStatus, HeartbeatReply};
use crate::gate::Announcement;
use crate::sale::{Code, Refusal};

const MAX_CHECKOUT_COUNT: i64 = 100;

pub struct Checkouts(pub(super) Arc<Stores>);

impl Checkouts {
    pub async fn save_heartbeat(
        &self,
        heartbeat: &CheckoutHeartbeat,
    ) -> Result<HeartbeatReply, Refusal> {
        let Stores {
            gate,
            ledger,
            custody,
            ..
        } = &*self.0;
        // The reply names the ledger's instance, which is recorded before the mandate is granted.
        self.0.require_mandate()?;
        if ledger
            .count_other_checkouts(&heartbeat.checkout_url)
            .await?
            >= MAX_CHECKOUT_COUNT
        {
            let detail = format!(
                "checkout_url: {MAX_CHECKOUT_COUNT} checkouts send heartbeats already. \
                 Run `flashsale checkout remove` for one."
            );
            return Err(Refusal::new(Code::LimitReached, detail));
        }
        let reply = ledger.save_checkout_heartbeat(heartbeat).await?;
        if let Some(daemon) = heartbeat.daemon.clone()
            && custody.may_announce()
        {
            let checkout_error = heartbeat.detail.clone().filter(|_| !heartbeat.ok);
            let mail_error = heartbeat.mail.as_ref().and_then(|mail| mail.error.clone());
            let announcement = Announcement::for_storefront(daemon, checkout_error.or(mail_error));
            let gate = gate.clone();
            // A Redis that hangs must not make the heartbeat late. `status` reports that by itself.
            tokio::spawn(async move { gate.announce(&announcement).await });
        }
        Ok(reply.ok_or(Code::Unavailable)?)
    }

    pub async fn list(&self) -> Result<Vec<CheckoutStatus>, Refusal> {
        Ok(self.0.ledger.list_checkouts().await?)
    }

    pub async fn remove(&self, url: &str) -> Result<(), Refusal> {
        Ok(self.0.ledger.remove_checkout(url).await?)
    }
}
