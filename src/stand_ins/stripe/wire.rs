//! Stripe's calls, answers and events, as they travel.

use std::collections::BTreeMap;

use hyper::StatusCode;
use hyper::header::HeaderValue;
use serde::Serialize;
use serde_json::{Value, json};

use crate::http::{self, Reply, Request};
use crate::sale::{Refusal, Time};
use crate::signature::stripe_digest;

const MAX_BODY_BYTES: usize = 64 * 1024;

#[derive(Clone, Debug, Serialize)]
pub struct ApiCall {
    pub method: String,
    pub path: String,
    /// Of the query and the form, under their names as sent.
    pub params: BTreeMap<String, String>,
    pub key: String,
    pub version: String,
    pub idempotency_key: Option<String>,
}

impl ApiCall {
    pub async fn read(request: Request) -> Result<Self, Refusal> {
        let (head, body) = request.into_parts();
        let form = http::read_body(body, MAX_BODY_BYTES).await?;
        let query = head.uri.query().unwrap_or_default().as_bytes();
        let header = |name| {
            head.headers
                .get(name)
                .and_then(|value| value.to_str().ok())
                .map(String::from)
        };
        Ok(Self {
            method: head.method.to_string(),
            path: head.uri.path().into(),
            params: url::form_urlencoded::parse(query)
                .chain(url::form_urlencoded::parse(&form))
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
            key: String::from_utf8_lossy(http::bearer(&head.headers).unwrap_or_default()).into(),
            version: header("stripe-version").unwrap_or_default(),
            idempotency_key: header("idempotency-key"),
        })
    }

    pub(super) fn param(&self, name: &str) -> &str {
        self.params.get(name).map_or("", String::as_str)
    }

    pub(super) fn parse_number(&self, name: &str) -> Option<i64> {
        self.param(name).parse().ok()
    }

    /// The parameters `prefix[KEY]`, by key.
    pub(super) fn map(&self, prefix: &str) -> Value {
        let key = |name: &str| {
            Some(
                name.strip_prefix(prefix)?
                    .strip_prefix('[')?
                    .strip_suffix(']')?
                    .to_owned(),
            )
        };
        self.params
            .iter()
            .filter_map(|(name, value)| Some((key(name)?, json!(value))))
            .collect::<serde_json::Map<_, _>>()
            .into()
    }
}

#[derive(Clone, Debug)]
pub struct ApiAnswer {
    pub status: u16,
    pub body: Value,
    pub is_replay: bool,
}

impl ApiAnswer {
    pub fn error(status: u16, kind: &str, message: &str) -> Self {
        Self {
            status,
            body: json!({"error": {"type": kind, "message": message}}),
            is_replay: false,
        }
    }

    pub fn into_reply(self) -> Reply {
        let mut reply = http::json(
            StatusCode::from_u16(self.status).expect("a status"),
            &self.body,
        );
        if self.is_replay {
            reply
                .headers_mut()
                .insert("idempotent-replayed", HeaderValue::from_static("true"));
        }
        reply
    }
}

/// Gives the body and its `Stripe-Signature`.
pub fn signed_event(event: &Value, secret: &str) -> (String, String) {
    let body = event.to_string();
    let timestamp = Time::now().seconds().to_string();
    let signature = format!(
        "t={timestamp},v1={}",
        stripe_digest(secret, &timestamp, body.as_bytes())
    );
    (body, signature)
}
