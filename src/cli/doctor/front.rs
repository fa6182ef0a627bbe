//! Checks that whatever stands in front of the edges caches only what it may, and no longer.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use headers::HeaderMapExt;
use reqwest::header::COOKIE;
use reqwest::{Client, Response, StatusCode};
use serde_json::Value;
use url::Url;

use super::findings::Findings;
use crate::cli::settings::EdgeSecret;
use crate::edge::{SERVED_AT, Session, Signer};
use crate::sale::Time;
use crate::shop_token::SESSION_COOKIE;

const RECIPES: &str = "see \"Behind a CDN\" in docs/deploying.md";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// A second in nginx, one in a CDN, and two for counting in whole seconds.
const OLDEST_FRESH_SECONDS: i64 = 3;
/// Long enough for a cache that keeps a reply to pass that age.
const WATCH_FOR: Duration = Duration::from_secs(5);
/// Nobody has a sale of this id, so it stands for one that is not visible yet.
const NO_SALE: &str = "flashsale-doctor-probe";

struct Front<'a> {
    client: Client,
    url: &'a Url,
}

pub async fn check(url: &Url, secret: &EdgeSecret, findings: &mut Findings) -> anyhow::Result<()> {
    let front = Front {
        client: Client::builder().timeout(REQUEST_TIMEOUT).build()?,
        url,
    };
    let list: Value = front
        .get_ok("/v1/sales")
        .await?
        .json()
        .await
        .context("it is no flashsale")?;
    let sale = list["sales"][0]["id"].as_str().unwrap_or(NO_SALE);
    front.check_clock(findings).await?;
    match secret.secret {
        Some(_) => {
            front
                .check_private_replies(sale, &secret.signer()?, findings)
                .await?
        }
        None => findings.warn(
            "buyers' own replies were not checked",
            "set FLASHSALE_SECRET",
        ),
    }
    front.check_freshness(sale, findings).await
}

impl Front<'_> {
    async fn get(&self, path: &str, session: Option<&str>) -> anyhow::Result<Response> {
        let mut request = self.client.get(self.url.join(path)?);
        if let Some(session) = session {
            request = request.header(COOKIE, format!("{SESSION_COOKIE}={session}"));
        }
        Ok(request.send().await?)
    }

    async fn get_ok(&self, path: &str) -> anyhow::Result<Response> {
        let reply = self.get(path, None).await?;
        ensure!(
            reply.status().is_success(),
            "{path} answers {}",
            reply.status()
        );
        Ok(reply)
    }

    async fn time(&self) -> anyhow::Result<Time> {
        let mut reply: Value = self.get_ok("/v1/time").await?.json().await?;
        Ok(serde_json::from_value(reply["now"].take())?)
    }

    async fn check_clock(&self, findings: &mut Findings) -> anyhow::Result<()> {
        let mut is_cached = false;
        // Twice, in case a cached reply runs out just then.
        for _ in 0..2 {
            let before = self.time().await?;
            tokio::time::sleep(Duration::from_millis(20)).await;
            is_cached |= self.time().await? == before;
        }
        let cure = format!(
            "the front ignores no-store, so it may give one buyer's reply to another; {RECIPES}"
        );
        findings.require(!is_cached, "caching of /v1/time", cure);
        Ok(())
    }

    /// Asks as one buyer, and at once as nobody.
    async fn check_private_replies(
        &self,
        sale: &str,
        signer: &Signer,
        findings: &mut Findings,
    ) -> anyhow::Result<()> {
        let buyer = NO_SALE.parse().map_err(anyhow::Error::msg)?;
        let session = Session::new(buyer, &[], Time::now())?.seal(signer);
        for path in [
            "/v1/sessions".to_owned(),
            format!("/v1/sales/{sale}/result"),
        ] {
            let own = self.get(&path, Some(&session)).await?.status();
            let strangers = self.get(&path, None).await?.status();
            let fact = format!("caching of {path}");
            if own == StatusCode::UNAUTHORIZED {
                let cure = "a buyer is not recognised. The front drops cookies or caches a 401, or \
                    FLASHSALE_SECRET is not the edges'";
                findings.fail(fact, format!("{cure}; {RECIPES}"));
            } else {
                let cure = format!("the front gives a buyer's private reply to others; {RECIPES}");
                findings.require(strangers == StatusCode::UNAUTHORIZED, fact, cure);
            }
        }
        Ok(())
    }

    async fn check_freshness(&self, sale: &str, findings: &mut Findings) -> anyhow::Result<()> {
        let mut paths = vec![
            "/v1/sales".to_owned(),
            format!("/v1/sales/{sale}"),
            format!("/v1/sales/{NO_SALE}"),
        ];
        paths.dedup();
        // Read once and counted on from there, since the front may cache the time as well.
        let edge_time = self.time().await?;
        let read_at = Instant::now();
        for path in &paths {
            self.get(path, None).await?;
        }
        tokio::time::sleep(WATCH_FOR).await;
        for path in &paths {
            let now = edge_time.seconds() + read_at.elapsed().as_secs() as i64;
            let reply = self.get(path, None).await?;
            let age =
                now - served_at(&reply).with_context(|| format!("{path} lacks {SERVED_AT}"))?;
            let cure = format!(
                "the front serves it {age} seconds old, so buyers see a stale sale; {RECIPES}"
            );
            findings.require(
                age <= OLDEST_FRESH_SECONDS,
                format!("freshness of {path}"),
                cure,
            );
            if let Some(seconds @ 2..) = max_age(&reply) {
                let cure =
                    format!("the front lets browsers keep it for {seconds} seconds; {RECIPES}");
                findings.fail(format!("Cache-Control of {path}"), cure);
            }
        }
        Ok(())
    }
}

fn served_at(reply: &Response) -> Option<i64> {
    reply.headers().get(&SERVED_AT)?.to_str().ok()?.parse().ok()
}

fn max_age(reply: &Response) -> Option<u64> {
    let control: headers::CacheControl = reply.headers().typed_get()?;
    Some(control.max_age()?.as_secs())
}
