//! The world outside the demo, on one port: a mailbox, Stripe with its payment page, the shop's
//! pictures, and a crowd.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use headers::{ContentType, HeaderMapExt};
use hyper::StatusCode;
use hyper::header::HeaderValue;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::crowd::PayingCrowd;
use super::ports::{Ports, url};
use super::{pictures, sample};
use crate::http::{self, Allowances, Assets, Handler, Reply, Request};
use crate::sale::{Code, Refusal, SaleId};
use crate::stand_ins::{Account, ApiCall, Card, Mailbox, signed_event};

const MAX_CROWD: u32 = 100_000;
const MAX_CONNECTIONS: usize = 256;
const MAX_BODY_BYTES: usize = 4096;
const DELIVER_EVERY: Duration = Duration::from_millis(200);

pub(super) struct Outside {
    pub crowd: PayingCrowd,
    pub mailbox: Arc<Mailbox>,
    stripe: Mutex<Account>,
    ports: Ports,
    assets: Assets,
}

/// What its pages ask of it.
#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Ask {
    Site,
    Mails,
    Session { session: String },
    Pay { session: String, card: Card },
    Crowd { sale: SaleId, buyers: u32 },
}

impl Outside {
    pub fn start(listener: TcpListener, ports: Ports, crowd: PayingCrowd) -> Arc<Self> {
        let files = http::web_files![
            "demo/demo.html",
            "demo/demo.js",
            "demo/demo.css",
            "shared/shop.css",
            "shared/dom.js",
            "shared/icon.svg"
        ];
        let mut stripe = Account::new(&url(ports.outside));
        stripe
            .webhooks
            .push(url(ports.public_storefront) + "/hooks/stripe");
        let outside = Arc::new(Self {
            crowd,
            mailbox: Arc::default(),
            stripe: stripe.into(),
            ports,
            assets: Assets::new(&files, &Allowances::default()),
        });
        tokio::spawn(http::serve(
            listener,
            outside.clone(),
            MAX_CONNECTIONS,
            CancellationToken::new(),
        ));
        outside
    }

    /// Repeats each until it is taken, as Stripe does.
    pub async fn deliver_stripes_events(self: Arc<Self>, client: reqwest::Client, secret: String) {
        let hook = self.stripe.lock().webhooks[0].clone();
        loop {
            tokio::time::sleep(DELIVER_EVERY).await;
            let events = std::mem::take(&mut self.stripe.lock().events);
            for event in events {
                let (body, signature) = signed_event(&event, &secret);
                let reply = client
                    .post(&hook)
                    .header("stripe-signature", signature)
                    .body(body)
                    .send()
                    .await;
                if !reply.is_ok_and(|reply| reply.status().is_success()) {
                    self.stripe.lock().events.push(event);
                }
            }
        }
    }

    async fn route(&self, request: Request) -> Result<Reply, Refusal> {
        if request.uri().path().starts_with("/v1/") {
            let call = ApiCall::read(request).await?;
            return Ok(self.stripe.lock().handle_call(&call).into_reply());
        }
        let (head, body) = request.into_parts();
        // Other sites cannot send this type without asking first.
        let is_json = head.headers.typed_get() == Some(ContentType::json());
        let segments: Vec<_> = head.uri.path().split('/').skip(1).collect();
        match segments[..] {
            ["" | "mailbox"] | ["pay", _] => self.assets.page("demo.html", &head.headers),
            ["assets", folder, name] => self.assets.asset(folder, name, &head.headers),
            ["pictures", colour, file] => {
                Ok(pictures::picture(colour, file).ok_or(Code::NotFound)?)
            }
            ["mailbox", id] => {
                let mail = self
                    .mailbox
                    .mails()
                    .into_iter()
                    .find(|mail| mail.id.to_string() == id)
                    .ok_or(Code::NotFound)?;
                Ok(http::with_type(
                    StatusCode::OK,
                    HeaderValue::from_static("text/html; charset=utf-8"),
                    mail.html.into(),
                ))
            }
            ["api"] if is_json => {
                let body = http::read_body(body, MAX_BODY_BYTES).await?;
                Ok(http::ok(&self.answer(http::parse_json(&body)?).await?))
            }
            _ => Err(Code::NotFound.into()),
        }
    }

    async fn answer(&self, ask: Ask) -> Result<Value, Refusal> {
        let closed = || Refusal::invalid("This payment page has closed.");
        Ok(match ask {
            Ask::Site => {
                json!({"url": url(self.ports.buyers), "dashboard": url(self.ports.admin), "sale": sample::SALE})
            }
            Ask::Mails => json!(self.mailbox.mails()),
            Ask::Session { session } => self
                .stripe
                .lock()
                .find_session(&session)
                .filter(|session| session["status"] == "open")
                .ok_or_else(closed)?,
            Ask::Pay { session, card } => {
                json!(
                    self.stripe
                        .lock()
                        .complete_session(&session, card)
                        .ok_or_else(closed)?
                )
            }
            Ask::Crowd { sale, buyers } => {
                let summary = self.crowd.send(&sale, buyers.min(MAX_CROWD)).await;
                json!(summary.map_err(|error| Refusal::invalid(error.to_string()))?)
            }
        })
    }
}

impl Handler for Outside {
    const PATIENCE_SECONDS: u32 = 300;

    async fn handle(&self, request: Request, _: IpAddr) -> Reply {
        Box::pin(self.route(request))
            .await
            .unwrap_or_else(|refusal| http::problem(&refusal))
    }
}
