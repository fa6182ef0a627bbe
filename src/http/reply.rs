//! Builds replies. One function maps every refusal to its problem document.

use std::sync::LazyLock;

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Either, Full, StreamBody};
use hyper::body::Frame;
use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use hyper::{Response, StatusCode};
use serde::Serialize;
use strum::IntoEnumIterator;
use utoipa::ToSchema;

use crate::sale::{Code, Refusal};

pub type Body = Either<Full<Bytes>, UnsyncBoxBody<Bytes, Refusal>>;
pub type Reply = Response<Body>;

/// RFC 9457.
#[derive(Serialize, ToSchema)]
pub(super) struct Problem<'a> {
    title: &'a str,
    status: u16,
    code: Code,
    detail: &'a str,
}

/// Not cached anywhere, unless the caller says otherwise.
fn reply(status: StatusCode, body: Body) -> Reply {
    let mut reply = Response::new(body);
    *reply.status_mut() = status;
    reply.headers_mut().insert(
        CACHE_CONTROL,
        const { HeaderValue::from_static("no-store") },
    );
    reply
}

pub fn empty(status: StatusCode) -> Reply {
    reply(status, Either::Left(Full::default()))
}

pub fn with_type(status: StatusCode, content_type: HeaderValue, body: Bytes) -> Reply {
    let mut reply = reply(status, Either::Left(Full::new(body)));
    reply.headers_mut().insert(CONTENT_TYPE, content_type);
    reply
}

pub fn json_bytes(status: StatusCode, body: Bytes) -> Reply {
    with_type(
        status,
        const { HeaderValue::from_static("application/json") },
        body,
    )
}

pub fn json(status: StatusCode, value: &impl Serialize) -> Reply {
    json_bytes(
        status,
        serde_json::to_vec(value).expect("replies are JSON").into(),
    )
}

pub fn ok<T: Serialize>(value: &T) -> Reply {
    json(StatusCode::OK, value)
}

#[derive(Serialize, ToSchema)]
pub struct Health {
    ok: bool,
}

impl Health {
    /// Takes why the server is not well.
    pub fn reply(shortcoming: Option<String>) -> Result<Reply, Refusal> {
        match shortcoming {
            None => Ok(ok(&Self { ok: true })),
            Some(why) => Err(Refusal::new(Code::Unavailable, why)),
        }
    }
}

/// An error cuts the connection, so that a partial body cannot pass for a whole one.
pub fn streamed(chunks: impl Stream<Item = Result<Bytes, Refusal>> + Send + 'static) -> Reply {
    let body = StreamBody::new(chunks.map_ok(Frame::data));
    reply(StatusCode::OK, Either::Right(body.boxed_unsync()))
}

fn status(code: Code) -> StatusCode {
    StatusCode::from_u16(code.status()).expect("a valid status")
}

fn render(code: Code, detail: &str) -> Bytes {
    let title = status(code).canonical_reason().unwrap_or_default();
    let problem = Problem {
        title,
        status: code.status(),
        code,
        detail,
    };
    serde_json::to_vec(&problem)
        .expect("a problem is JSON")
        .into()
}

/// Rendered once, since most of a crowd is refused.
fn usual_body(code: Code) -> Bytes {
    static BODIES: LazyLock<Vec<Bytes>> = LazyLock::new(|| {
        Code::iter()
            .map(|code| render(code, code.usual_detail()))
            .collect()
    });
    Bytes::from_static(&BODIES[code as usize])
}

pub fn problem(refusal: &Refusal) -> Reply {
    let code = refusal.code;
    let body = match &refusal.custom_detail {
        Some(detail) => render(code, detail),
        None => usual_body(code),
    };
    let content_type = const { HeaderValue::from_static("application/problem+json") };
    let mut reply = with_type(status(code), content_type, body);
    let headers = reply.headers_mut();
    if matches!(code, Code::RateLimited | Code::Unavailable) {
        headers.insert(RETRY_AFTER, refusal.retry_after_seconds.into());
    }
    if code == Code::Unauthenticated {
        headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    reply
}
