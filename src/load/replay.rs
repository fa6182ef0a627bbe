//! Files of ready-made requests for load-tests/replay.lua: their width on the first line, then one
//! request per buyer, all padded to that width.

use std::fs::{File, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use clap::ValueEnum;
use serde_json::{Value, json};

use super::buyer_api::{self, Offer};
use crate::edge::{Session, Signer};
use crate::sale::{Buyer, SaleId, Time};
use crate::secret::Secret;
use crate::shop_token::sign_shop_token;

const VALID_FOR_MS: i64 = 3_600_000;
const BUFFER_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Route {
    SignIn,
    Challenge,
    /// For a sale without a captcha
    Path,
    Buy,
    Result,
}

pub struct Replay {
    pub site: url::Url,
    pub route: Route,
    pub buyers: u32,
    pub prefix: String,
    pub signer: Signer,
    /// Given for [`Route::SignIn`] alone.
    pub shop_secret: Option<Secret>,
    pub now: Time,
}

/// Cut after a header's value, where spaces may go.
struct Request {
    start: String,
    rest: String,
}

impl Request {
    fn len(&self) -> usize {
        self.start.len() + self.rest.len()
    }
}

impl Replay {
    /// Buyers take turns over the sales.
    pub async fn write(&self, sales: &[SaleId], output: &Path) -> anyhow::Result<()> {
        let client = buyer_api::client()?;
        let mut offers = Vec::new();
        let mut width = 0;
        for sale in sales {
            let offer = Offer::read(&client, &self.site, sale).await?;
            let needs_answer = offer.has_captcha && self.route == Route::Path;
            ensure!(
                !needs_answer,
                "{sale} has a captcha; use `flashsale load crowd`"
            );
            for sku in &offer.skus {
                width = width.max(self.request(self.buyers, &offer, sku)?.len());
            }
            offers.push(offer);
        }

        let file =
            File::create(output).with_context(|| format!("cannot write {}", output.display()))?;
        // The requests hold sessions.
        file.set_permissions(Permissions::from_mode(0o600))?;
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, file);
        writeln!(out, "{width}")?;
        for (number, offer) in (0..self.buyers).zip(offers.iter().cycle()) {
            let sku = offer.sku_for(number as usize / offers.len());
            let request = self.request(number, offer, sku)?;
            let padding = width - request.len();
            write!(out, "{}{:padding$}{}", request.start, "", request.rest)?;
        }
        Ok(out.flush()?)
    }

    fn request(&self, number: u32, offer: &Offer, sku: &Value) -> anyhow::Result<Request> {
        let buyer: Buyer = format!("{}{number:08}", self.prefix)
            .parse()
            .map_err(|why| anyhow!("--prefix: {why}"))?;
        let sale = &offer.sale;
        let expires_at = self.now.plus_ms(VALID_FOR_MS);
        let line = match self.route {
            Route::SignIn => "POST /v1/sessions".into(),
            Route::Challenge => format!("POST /v1/sales/{sale}/challenge"),
            Route::Path => format!("POST /v1/sales/{sale}/path"),
            Route::Buy => {
                format!(
                    "POST {}",
                    self.signer.hidden_path(sale.as_str(), &buyer, expires_at)
                )
            }
            Route::Result => format!("GET /v1/sales/{sale}/result"),
        };

        let mut authorization = String::new();
        let mut body = String::new();
        if let Some(secret) = &self.shop_secret {
            body = json!({"token": sign_shop_token(secret, &buyer, &[], expires_at)}).to_string();
        } else {
            let session = Session::new(buyer, &[], self.now)?.seal(&self.signer);
            authorization = format!("Authorization: Bearer {session}\r\n");
        }
        // The only item is the default.
        if self.route == Route::Buy && offer.skus.len() > 1 {
            body = json!({"sku": sku}).to_string();
        }
        Ok(Request {
            start: format!("{line} HTTP/1.1\r\nHost: {}", self.site.authority()),
            rest: format!(
                "\r\n{authorization}Content-Length: {}\r\n\r\n{body}",
                body.len()
            ),
        })
    }
}
