//! Simulated buyers, who skip the mailbox and the payment page.

use serde_json::json;

use crate::load::Crowd;
use crate::sale::SaleId;
use crate::secret::Secret;

pub(super) struct PayingCrowd {
    pub buyers: Crowd,
    pub client: reqwest::Client,
    pub admin_url: String,
    pub orders_token: Secret,
}

impl PayingCrowd {
    /// Nine winners in ten pay, so that some units come back.
    pub async fn send(&self, sale: &SaleId, buyers: u32) -> anyhow::Result<String> {
        let report = self.buyers.send(sale, buyers).await?;
        let mut paid = 0;
        for order in report.orders.iter().filter(|_| rand::random_ratio(9, 10)) {
            let request = self
                .client
                .post(format!("{}/v1/orders/{order}/confirm", self.admin_url));
            let payment = json!({"reference": format!("demo-payment-{order}")});
            let reply = request
                .bearer_auth(self.orders_token.expose())
                .json(&payment)
                .send()
                .await?;
            paid += u32::from(reply.status().is_success());
        }
        let outcomes: Vec<_> = report
            .outcomes
            .iter()
            .map(|(outcome, count)| format!("{count} {}", outcome.replace('_', " ")))
            .collect();
        Ok(format!(
            "A crowd of {buyers} came: {}. {paid} of the winners paid.",
            outcomes.join(", ")
        ))
    }
}
