//! Where a request comes from: its address behind proxies, and its browser origin.

use std::net::{IpAddr, SocketAddr};

use anyhow::Context;
use hyper::StatusCode;
use hyper::header::{
    ACCESS_CONTROL_ALLOW_CREDENTIALS, ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS,
    ACCESS_CONTROL_ALLOW_ORIGIN, ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE,
    AsHeaderName, HOST, HeaderMap, HeaderName, HeaderValue, ORIGIN, VARY,
};
use ipnet::IpNet;

use super::{Reply, empty};
use crate::sale::{Code, Refusal};

static FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");

pub struct ClientRules {
    trusted_proxies: Vec<IpNet>,
    pub allowed_origins: Vec<String>,
}

fn parse_network(text: &str) -> anyhow::Result<IpNet> {
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .with_context(|| {
            format!("FLASHSALE_TRUSTED_PROXIES: {text:?} is not a CIDR such as 10.0.0.0/8")
        })
}

fn parse_origin(text: &str) -> anyhow::Result<String> {
    let origin = url::Url::parse(text).ok().map(|url| url.origin());
    let origin = origin.filter(|origin| origin.is_tuple() && !text.contains('*'));
    origin
        .map(|origin| origin.ascii_serialization())
        .with_context(|| {
            format!(
                "FLASHSALE_ALLOWED_ORIGINS: {text:?} is not one origin such as https://shop.example"
            )
        })
}

fn parse_all<T>(texts: &[String], parse: fn(&str) -> anyhow::Result<T>) -> anyhow::Result<Vec<T>> {
    texts
        .iter()
        .map(|text| text.trim())
        .filter(|text| !text.is_empty())
        .map(parse)
        .collect()
}

/// Some proxies add the port.
fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    let address = hop
        .parse()
        .or_else(|_| hop.parse().map(|socket: SocketAddr| socket.ip()));
    address.ok().map(|address| address.to_canonical())
}

impl ClientRules {
    pub fn new(trusted_proxies: &[String], allowed_origins: &[String]) -> anyhow::Result<Self> {
        Ok(Self {
            trusted_proxies: parse_all(trusted_proxies, parse_network)?,
            allowed_origins: parse_all(allowed_origins, parse_origin)?,
        })
    }

    fn is_trusted(&self, address: IpAddr) -> bool {
        self.trusted_proxies
            .iter()
            .any(|network| network.contains(&address))
    }

    fn allowed_origin<'a>(&self, headers: &'a HeaderMap) -> Option<&'a HeaderValue> {
        let origin = headers.get(ORIGIN)?;
        self.allowed_origins
            .iter()
            .any(|allowed| origin == allowed)
            .then_some(origin)
    }

    pub fn preflight(&self, headers: &HeaderMap) -> Reply {
        let mut reply = empty(StatusCode::NO_CONTENT);
        if self.allowed_origin(headers).is_some() {
            for (name, value) in [
                (ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE"),
                (
                    ACCESS_CONTROL_ALLOW_HEADERS,
                    "authorization, content-type, if-none-match, prefer",
                ),
                (ACCESS_CONTROL_MAX_AGE, "7200"),
            ] {
                reply
                    .headers_mut()
                    .insert(name, HeaderValue::from_static(value));
            }
        }
        reply
    }

    pub fn allow_origin(&self, request: &HeaderMap, reply: &mut HeaderMap) {
        if self.allowed_origins.is_empty() {
            return;
        }
        reply.append(VARY, HeaderValue::from_static("Origin"));
        if let Some(origin) = self.allowed_origin(request) {
            reply.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
            reply.insert(
                ACCESS_CONTROL_ALLOW_CREDENTIALS,
                HeaderValue::from_static("true"),
            );
            reply.insert(
                ACCESS_CONTROL_EXPOSE_HEADERS,
                HeaderValue::from_static("retry-after, etag, x-request-id"),
            );
        }
    }
}

/// Whoever sent one request.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub rules: &'a ClientRules,
    pub headers: &'a HeaderMap,
    pub peer: IpAddr,
}

impl Caller<'_> {
    /// The nearest hop that is not a trusted proxy. Whatever lies further left, it wrote itself.
    pub fn address(self) -> IpAddr {
        let lines = self.headers.get_all(&FORWARDED_FOR).iter().rev();
        let hops = lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b','));
        let mut address = self.peer;
        for hop in hops.map_while(parse_hop) {
            if !self.rules.is_trusted(address) {
                break;
            }
            address = hop;
        }
        address
    }

    fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        self.headers
            .get(name)
            .map(|value| value.to_str().unwrap_or_default())
    }

    pub fn is_https(self) -> bool {
        let proxy_says_so =
            self.rules.is_trusted(self.peer) && self.header("x-forwarded-proto") == Some("https");
        proxy_says_so
            || self
                .header(ORIGIN)
                .is_some_and(|origin| origin.starts_with("https:"))
    }

    fn is_from_our_own_page(self) -> bool {
        match (self.header("sec-fetch-site"), self.header(ORIGIN)) {
            (Some("cross-site" | "same-site"), _) => false,
            // The browser's word holds even where a proxy has rewritten Host.
            (Some("same-origin"), _) | (_, None) => true,
            (_, Some(origin)) => origin
                .split_once("://")
                .is_some_and(|(_, authority)| self.header(HOST) == Some(authority)),
        }
    }

    /// Browsers attach the cookie to requests that other sites make, too.
    pub fn require_known_origin(self) -> Result<(), Refusal> {
        if self.is_from_our_own_page() || self.rules.allowed_origin(self.headers).is_some() {
            return Ok(());
        }
        Err(Refusal::new(
            Code::Forbidden,
            "This origin is not in FLASHSALE_ALLOWED_ORIGINS.",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(peer: &str, forwarded_for: &str) -> String {
        let rules = &ClientRules::new(&["10.0.0.0/8".into(), "::1".into()], &[]).unwrap();
        let headers =
            &HeaderMap::from_iter([(FORWARDED_FOR.clone(), forwarded_for.parse().unwrap())]);
        Caller {
            rules,
            headers,
            peer: peer.parse().unwrap(),
        }
        .address()
        .to_string()
    }

    #[test]
    fn only_trusted_proxies_can_name_the_client() {
        assert_eq!(address("192.0.2.1", "198.51.100.7"), "192.0.2.1");
        assert_eq!(
            address("10.0.0.1", "203.0.113.9, 198.51.100.7, 10.0.0.2"),
            "198.51.100.7"
        );
        assert_eq!(address("::1", "198.51.100.7:4711"), "198.51.100.7");
        assert_eq!(address("10.0.0.1", "198.51.100.7, unknown"), "10.0.0.1");
    }
}
