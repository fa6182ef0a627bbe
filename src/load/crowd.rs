//! Simulated buyers who use the real API. They solve `math` captchas with the edge's secret.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use reqwest::Client;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until};

use super::buyer_api::{self, Offer, PATIENCE, Setback, call};
use crate::edge::{Signer, solve_challenge};
use crate::sale::{Buyer, SaleId, Time};
use crate::secret::Secret;
use crate::shop_token::sign_shop_token;

const TOKEN_LIFETIME_MS: i64 = 600_000;
const USUAL_POLL_MS: u64 = 250;

pub struct Crowd {
    pub url: url::Url,
    pub signer: Signer,
    pub shop_secret: Secret,
    pub concurrency: u16,
    pub rate: Option<NonZeroU32>,
    pub poll_ms: Option<u64>,
}

#[derive(Default, Serialize)]
pub struct Report {
    /// Buyers by their last status, or by the code that refused them.
    pub outcomes: BTreeMap<String, u32>,
    pub buyers_per_second: f64,
    /// From sending the claim to reading `won`.
    pub won_p99_ms: Option<f64>,
    /// The same from asking for the path, which without a captcha is the click.
    pub click_to_won_p50_ms: Option<f64>,
    #[serde(skip)]
    pub orders: Vec<String>,
}

struct Visit {
    last_result: Value,
    since_claim: Duration,
    since_click: Duration,
}

impl Report {
    fn count(&mut self, outcome: String) {
        *self.outcomes.entry(outcome).or_default() += 1;
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn percentile_ms(mut waits: Vec<Duration>, percent: usize) -> Option<f64> {
    waits.sort();
    let wait = waits.get(waits.len() * percent / 100)?;
    Some(wait.as_secs_f64() * 1000.0)
}

impl Crowd {
    pub async fn send(&self, sale: &SaleId, buyers: u32) -> anyhow::Result<Report> {
        let client = &buyer_api::client()?;
        let offer = &Offer::read(client, &self.url, sale).await?;
        let run: u32 = rand::random();
        let started = Instant::now();
        let mut visits = stream::iter(0..buyers)
            .map(|number| async move {
                if let Some(rate) = self.rate {
                    sleep_until(started + Duration::from_secs(number.into()) / rate.get()).await;
                }
                let buyer = format!("crowd-{run:08x}-{number}").parse()?;
                self.visit(client, offer, &buyer, offer.sku_for(number as usize))
                    .await
            })
            .buffer_unordered(self.concurrency.max(1).into());

        let mut report = Report::default();
        let mut winners_waits = Vec::new();
        while let Some(visit) = visits.next().await {
            match visit {
                Err(setback) => report.count(setback),
                Ok(Visit {
                    last_result,
                    since_claim,
                    since_click,
                }) => {
                    report.count(text(&last_result["status"]).into());
                    if let Some(order) = last_result["order"]["id"].as_str() {
                        report.orders.push(order.into());
                        winners_waits.push((since_claim, since_click));
                    }
                }
            }
        }
        let (since_claims, since_clicks) = winners_waits.into_iter().unzip();
        report.won_p99_ms = percentile_ms(since_claims, 99);
        report.click_to_won_p50_ms = percentile_ms(since_clicks, 50);
        report.buyers_per_second = (f64::from(buyers) / started.elapsed().as_secs_f64()).round();
        Ok(report)
    }

    async fn visit(
        &self,
        client: &Client,
        offer: &Offer,
        buyer: &Buyer,
        sku: &Value,
    ) -> Result<Visit, Setback> {
        let site = self.url.origin().ascii_serialization();
        let sale_url = format!("{site}/v1/sales/{}", offer.sale);

        let expires_at = Time::now().plus_ms(TOKEN_LIFETIME_MS);
        let token = sign_shop_token(&self.shop_secret, buyer, &[], expires_at);
        let signed_in = call(
            client
                .post(format!("{site}/v1/sessions"))
                .json(&json!({"token": token})),
        )
        .await?;
        let session = text(&signed_in["session"]);
        let post = |url: String| client.post(url).bearer_auth(session);

        let mut attempt = json!({});
        if offer.has_captcha {
            let ask = post(format!("{sale_url}/challenge")).json(&json!({"sku": sku}));
            attempt = self.solve(&offer.sale, buyer, call(ask).await?).await?;
        }
        attempt["sku"] = sku.clone();
        let clicked_at = Instant::now();
        let hidden = call(post(format!("{sale_url}/path")).json(&attempt)).await?;
        let claimed_at = Instant::now();
        let claim = post(format!("{site}{}", text(&hidden["path"]))).json(&json!({"sku": sku}));
        let mut result = match self.poll_ms {
            Some(_) => call(claim).await?,
            None => call(claim.header("prefer", "wait=3")).await?,
        };
        while result["status"] == "queued" && claimed_at.elapsed() < PATIENCE {
            let wait_ms = self.poll_ms.or(result["retry_after_ms"].as_u64());
            sleep(Duration::from_millis(wait_ms.unwrap_or(USUAL_POLL_MS))).await;
            result = call(
                client
                    .get(format!("{sale_url}/result"))
                    .bearer_auth(session),
            )
            .await?;
        }
        Ok(Visit {
            last_result: result,
            since_claim: claimed_at.elapsed(),
            since_click: clicked_at.elapsed(),
        })
    }

    async fn solve(
        &self,
        sale: &SaleId,
        buyer: &Buyer,
        challenge: Value,
    ) -> Result<Value, Setback> {
        let is_proof_of_work = challenge["kind"] == "pow";
        let signer = self.signer.clone();
        let sale = sale.clone();
        let buyer = buyer.clone();
        let solve = move || solve_challenge(&signer, sale.as_str(), &buyer, &challenge);
        // A proof of work would hold up every other buyer on this thread.
        let answer = if is_proof_of_work {
            tokio::task::spawn_blocking(solve).await.ok().flatten()
        } else {
            solve()
        };
        answer.ok_or_else(|| "FLASHSALE_SECRET is not this deployment's".into())
    }
}
