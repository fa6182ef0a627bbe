//! A body that is the same for everyone, with its validators.

use std::io::Write;
use std::time::SystemTime;

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::stream;
use headers::{ETag, HeaderMapExt, IfModifiedSince, IfNoneMatch, LastModified};
use hyper::StatusCode;
use hyper::header::{
    ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, ETAG,
    HeaderMap, HeaderName, HeaderValue, VARY,
};

use super::{Reply, empty, streamed, with_type};

const LARGEST_WHOLE_BODY: usize = 256 * 1024;
const SLICE_BYTES: usize = 32 * 1024;
const DIGEST_CHARS: usize = 16;

pub(super) fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part.as_ref());
    }
    hasher.finalize().to_hex()[..DIGEST_CHARS].to_owned()
}

pub struct Document {
    body: Bytes,
    /// With its own, weak ETag.
    gzipped: Option<(Bytes, HeaderValue)>,
    content_type: HeaderValue,
    etag: ETag,
    modified: Option<SystemTime>,
    /// Those that a 304 has too.
    headers: HeaderMap,
}

fn accepts_gzip(request: &HeaderMap) -> bool {
    let codings = request
        .get(ACCEPT_ENCODING)
        .and_then(|line| line.to_str().ok());
    // One with a weight may be a refusal, and no browser sends that.
    codings.is_some_and(|codings| codings.split(',').any(|coding| coding.trim() == "gzip"))
}

impl Document {
    pub fn new(content_type: &'static str, cache_control: &'static str, body: Bytes) -> Self {
        let etag: ETag = format!("\"{}\"", digest([&body]))
            .parse()
            .expect("hex digits");
        let mut headers = HeaderMap::new();
        headers.insert(CACHE_CONTROL, HeaderValue::from_static(cache_control));
        headers.typed_insert(etag.clone());
        Self {
            body,
            content_type: HeaderValue::from_static(content_type),
            etag,
            modified: None,
            gzipped: None,
            headers,
        }
    }

    /// For a file that is served many times and never changes.
    pub(super) fn into_file(
        mut self,
        modified: SystemTime,
        headers: impl IntoIterator<Item = (HeaderName, HeaderValue)>,
    ) -> Self {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        let gzipped = encoder
            .write_all(&self.body)
            .and_then(|()| encoder.finish())
            .expect("a Vec takes any write");
        let weak_tag = HeaderValue::from_bytes(&[b"W/", self.headers[ETAG].as_bytes()].concat())
            .expect("hex digits");
        self.gzipped = Some((gzipped.into(), weak_tag));
        self.modified = Some(modified);
        self.headers.typed_insert(LastModified::from(modified));
        self.headers.extend(headers);
        self
    }

    pub fn body(&self) -> &Bytes {
        &self.body
    }

    pub fn reply(&self, request: &HeaderMap) -> Reply {
        let gzipped = self.gzipped.as_ref().filter(|_| accepts_gzip(request));
        let whole =
            |body: &Bytes| with_type(StatusCode::OK, self.content_type.clone(), body.clone());
        let mut reply = match gzipped {
            _ if self.is_held_by(request) => empty(StatusCode::NOT_MODIFIED),
            Some((body, _)) => whole(body),
            None if self.body.len() > LARGEST_WHOLE_BODY => self.in_slices(),
            None => whole(&self.body),
        };
        let has_body = reply.status() == StatusCode::OK;
        let headers = reply.headers_mut();
        headers.reserve(self.headers.len());
        for (name, value) in &self.headers {
            headers.insert(name, value.clone());
        }
        if let Some((_, weak_tag)) = gzipped {
            headers.insert(ETAG, weak_tag.clone());
            headers.insert(VARY, HeaderValue::from_static("Accept-Encoding"));
            if has_body {
                headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
            }
        }
        reply
    }

    /// A connection copies what it is given, and would otherwise hold a copy of the whole.
    fn in_slices(&self) -> Reply {
        let body = self.body.clone();
        let starts = (0..body.len()).step_by(SLICE_BYTES);
        let slices =
            starts.map(move |start| Ok(body.slice(start..body.len().min(start + SLICE_BYTES))));
        let mut reply = streamed(stream::iter(slices));
        reply
            .headers_mut()
            .insert(CONTENT_TYPE, self.content_type.clone());
        reply
            .headers_mut()
            .insert(CONTENT_LENGTH, self.body.len().into());
        reply
    }

    fn is_held_by(&self, request: &HeaderMap) -> bool {
        if let Some(held) = request.typed_get::<IfNoneMatch>() {
            return !held.precondition_passes(&self.etag);
        }
        let Some(modified) = self.modified else {
            return false;
        };
        request
            .typed_get::<IfModifiedSince>()
            .is_some_and(|since| !since.is_modified(modified))
    }
}
