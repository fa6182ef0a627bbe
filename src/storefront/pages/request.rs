//! One request from a buyer's browser.

use std::collections::HashMap;
use std::net::IpAddr;

use headers::HeaderMapExt;
use hyper::Uri;
use hyper::header::{ACCEPT_LANGUAGE, HeaderMap};
use url::form_urlencoded;

pub struct PageRequest {
    /// The query's fields, overridden by the form's.
    fields: HashMap<String, String>,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub client_address: IpAddr,
}

impl PageRequest {
    pub fn new(uri: Uri, headers: HeaderMap, form: &[u8], client_address: IpAddr) -> Self {
        let query = uri.query().unwrap_or_default().as_bytes();
        let pairs = form_urlencoded::parse(query).chain(form_urlencoded::parse(form));
        Self {
            fields: pairs
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
            uri,
            headers,
            client_address,
        }
    }

    /// Empty if it is missing.
    pub fn get_field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    pub fn get_cookie(&self, name: &str) -> Option<String> {
        self.headers
            .typed_get::<headers::Cookie>()?
            .get(name)
            .map(Into::into)
    }

    /// The preferred language first. Browsers list theirs in the order of their weights.
    pub fn list_languages(&self) -> impl Iterator<Item = &str> {
        let header = self
            .headers
            .get(ACCEPT_LANGUAGE)
            .and_then(|value| value.to_str().ok());
        header.unwrap_or_default().split([',', ';']).map(str::trim)
    }
}
