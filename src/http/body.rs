//! Reads what a request carries, within limits of size and time.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::Uri;
use hyper::body::{Body, Incoming};
use hyper::header::{AUTHORIZATION, HeaderMap};
use serde::de::DeserializeOwned;

use crate::sale::{Code, Refusal, from_json};

const BODY_TIMEOUT: Duration = Duration::from_secs(10);
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Borrows the token, since every claim carries one.
pub fn bearer(headers: &HeaderMap) -> Option<&[u8]> {
    const SCHEME: &[u8] = b"Bearer ";
    let value = headers.get(AUTHORIZATION)?.as_bytes();
    let (scheme, token) = value.split_at_checked(SCHEME.len())?;
    scheme
        .eq_ignore_ascii_case(SCHEME)
        .then(|| token.trim_ascii())
}

pub async fn read_body(body: Incoming, max_bytes: usize) -> Result<Bytes, Refusal> {
    if body.is_end_stream() {
        return Ok(Bytes::new());
    }
    let too_large = || {
        Refusal::new(
            Code::TooLarge,
            format!("The body may have at most {max_bytes} bytes."),
        )
    };
    if body.size_hint().lower() > max_bytes as u64 {
        return Err(too_large());
    }
    let collecting = Limited::new(body, max_bytes).collect();
    // Boxed, so that a request without a body does not carry the timer's space.
    let collected = Box::pin(tokio::time::timeout(BODY_TIMEOUT, collecting)).await;
    match collected.map_err(|_| Code::RequestTimeout)? {
        Ok(collected) => Ok(collected.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
        Err(_) => Err(Refusal::invalid("The body was cut short.")),
    }
}

/// An empty body reads as `{}`.
pub fn parse_json<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    let body = body
        .strip_prefix(BYTE_ORDER_MARK)
        .unwrap_or(body)
        .trim_ascii();
    let body = if body.is_empty() { b"{}" } else { body };
    if !body.starts_with(b"{") {
        return Err(Refusal::invalid("The body must be a JSON object."));
    }
    let mut source = serde_json::Deserializer::from_slice(body);
    let value = from_json(&mut source)?;
    source
        .end()
        .map_err(|error| Refusal::invalid(error.to_string()))?;
    Ok(value)
}

/// A parameter with an empty value counts as absent.
pub fn parse_query<T: DeserializeOwned>(uri: &Uri) -> Result<T, Refusal> {
    let pairs = uri.query().unwrap_or_default().split('&');
    let given: Vec<_> = pairs
        .filter(|pair| {
            pair.split_once('=')
                .is_some_and(|(_, value)| !value.is_empty())
        })
        .collect();
    let query = given.join("&");
    from_json(serde_urlencoded::Deserializer::new(
        url::form_urlencoded::parse(query.as_bytes()),
    ))
}
