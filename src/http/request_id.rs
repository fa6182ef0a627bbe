//! One id for a request, in its reply and in every log that it passes.

use hyper::header::{HeaderMap, HeaderName, HeaderValue};

pub static REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const MAX_BYTES: usize = 64;

/// The proxy's or the caller's, if it is fit for a log; otherwise a new one.
pub fn request_id(headers: &HeaderMap) -> HeaderValue {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
    let is_fit = |id: &&HeaderValue| {
        (1..=MAX_BYTES).contains(&id.len()) && id.as_bytes().iter().all(is_plain)
    };
    headers
        .get(&REQUEST_ID)
        .filter(is_fit)
        .cloned()
        .unwrap_or_else(|| rand::random::<u64>().into())
}

pub fn id_text(id: &HeaderValue) -> &str {
    id.to_str().unwrap_or_default()
}
