//! What a handler is given.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::Arc;

use bytes::Bytes;
use hyper::http::request::Parts;
use percent_encoding::percent_decode_str;
use prometheus_client::registry::Registry;
use serde::de::DeserializeOwned;

use crate::http::{self, Assets, Reply};
use crate::ledger::Role;
use crate::sale::{Author, Code, Refusal, SaleId};
use crate::worker::Worker;

pub(super) type Answer = Result<Reply, Refusal>;

/// For the dashboard's links.
pub struct Addresses {
    pub edge: Option<String>,
    pub storefront: Option<String>,
}

/// What the server itself has to show.
pub(super) struct Site {
    pub assets: Assets,
    pub openapi: Bytes,
    pub registry: Registry,
    pub addresses: Addresses,
}

/// One authorised request.
pub(super) struct Call {
    pub worker: Arc<Worker>,
    pub site: Arc<Site>,
    pub author: Author,
    pub role: Option<Role>,
    pub head: Parts,
    pub params: HashMap<String, String>,
    pub body: Bytes,
}

impl Call {
    /// A parameter of the path. One that cannot be read names nothing that exists.
    pub fn param<T: FromStr>(&self, name: &str) -> Result<T, Refusal> {
        let text = percent_decode_str(&self.params[name]).decode_utf8_lossy();
        text.parse().map_err(|_| Code::NotFound.into())
    }

    pub fn sale(&self) -> Result<SaleId, Refusal> {
        self.param("sale")
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        http::parse_json(&self.body)
    }

    pub fn query<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        http::parse_query(&self.head.uri)
    }
}
