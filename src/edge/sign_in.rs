//! Signing in and out, and finding a request's session in its cookie or bearer header.

use std::sync::Arc;
use std::time::Duration;

use cookie::{Cookie, SameSite};
use hyper::StatusCode;
use hyper::header::{COOKIE, HeaderMap, SET_COOKIE};
use serde::Deserialize;
use utoipa::ToSchema;

use super::limits::Limiters;
use super::presence::Presence;
use super::secrets::SecretCheck;
use super::session::{Session, SessionReply};
use super::shop_token::{ShopKeys, VerifiedToken};
use super::signer::Signer;
use crate::gate::timing::SESSION_LIFETIME;
use crate::http::Caller;
use crate::http::{self, Reply};
use crate::sale::{Code, Refusal, Time};
use crate::shop_token::{SESSION_COOKIE, STOREFRONT_COOKIE};

#[derive(Deserialize, ToSchema)]
pub(super) struct NewSession {
    /// A JWT from the shop, with `sub`, `exp`, `aud: "flashsale"` and optionally `groups`.
    token: String,
}

pub(super) struct SignIn {
    pub signer: Signer,
    pub shop_keys: ShopKeys,
    pub limiters: Limiters,
    pub presence: Arc<Presence>,
    pub secrets: Arc<SecretCheck>,
}

/// There can be several, as when the shop's domain has one too.
fn session_cookies(headers: &HeaderMap) -> impl Iterator<Item = Cookie<'_>> {
    // Other cookies of the shop's domain may hold any bytes.
    let lines = headers
        .get_all(COOKIE)
        .iter()
        .map(|line| String::from_utf8_lossy(line.as_bytes()));
    lines
        .flat_map(Cookie::split_parse)
        .flatten()
        .filter(|cookie| cookie.name() == SESSION_COOKIE)
}

impl SignIn {
    fn open(&self, token: &[u8], now: Time) -> Option<Session> {
        Session::open(&self.signer, token, now)
            .filter(|session| !self.presence.has_ended(session.mark()))
    }

    pub fn authenticate(&self, caller: Caller<'_>, now: Time) -> Result<Session, Refusal> {
        let session = match http::bearer(caller.headers) {
            Some(token) => self.open(token, now),
            None => {
                let mut cookies = session_cookies(caller.headers).peekable();
                // A visitor who is simply signed out has attempted nothing.
                cookies.peek().ok_or(Code::Unauthenticated)?;
                caller.require_known_origin()?;
                cookies.find_map(|cookie| self.open(cookie.value().as_bytes(), now))
            }
        };
        let session =
            session.ok_or_else(|| self.failed_attempt(caller, Code::Unauthenticated.into()))?;
        if !self.presence.can_verify(session.mark()) {
            return Err(Code::Unavailable.into());
        }
        Ok(session)
    }

    /// Counted only after the credential has proved bad, so a valid one is never held back.
    fn failed_attempt(&self, caller: Caller<'_>, refusal: Refusal) -> Refusal {
        // The fault may be this edge's, and the buyer's next try may reach another.
        if self.secrets.is_at_odds() {
            return Code::Unavailable.into();
        }
        self.limiters
            .count_failure(caller.address())
            .err()
            .unwrap_or(refusal)
    }

    pub fn sign_in(&self, caller: Caller<'_>, body: &[u8], now: Time) -> Result<Reply, Refusal> {
        // Otherwise any site could sign a visitor in as someone else.
        caller.require_known_origin()?;
        let NewSession { token } = http::parse_json(body)?;
        // No other edge would take the session.
        if self.secrets.is_at_odds() {
            return Err(Code::Unavailable.into());
        }
        let verified = self.shop_keys.verify(&token);
        let VerifiedToken {
            buyer,
            groups,
            session_expires_at,
        } = verified.map_err(|refusal| self.failed_attempt(caller, refusal))?;
        if buyer.erased_ticket().is_some() {
            return Err(Refusal::invalid(
                "sub: that id stands for a buyer who has been erased",
            ));
        }
        let session = Session::new(buyer, &groups, now)?.expire_by(session_expires_at);
        if session_expires_at.is_some() && !self.presence.can_verify(session.mark()) {
            return Err(Code::Unavailable.into());
        }
        if self.presence.has_ended(session.mark()) && session_expires_at.is_some()
            || session.mark().expires_at <= now
        {
            let detail = "The shop's token was refused: its session has ended.";
            return Err(Refusal::new(Code::Unauthenticated, detail));
        }
        let token = session.seal(&self.signer);
        let reply = http::json(
            StatusCode::CREATED,
            &SessionReply::new(&session, Some(&token)),
        );
        Ok(with_cookie(
            reply,
            SESSION_COOKIE,
            &token,
            SESSION_LIFETIME,
            caller,
        ))
    }

    /// A failure leaves the cookie, so that the request can be repeated.
    pub async fn sign_out(&self, caller: Caller<'_>, now: Time) -> Result<Reply, Refusal> {
        caller.require_known_origin()?;
        let by_bearer = http::bearer(caller.headers).and_then(|token| self.open(token, now));
        let by_cookie = session_cookies(caller.headers)
            .find_map(|cookie| self.open(cookie.value().as_bytes(), now));
        if by_bearer.is_none() && by_cookie.is_none() && self.secrets.is_at_odds() {
            return Err(Code::Unavailable.into());
        }
        for session in by_bearer.into_iter().chain(by_cookie) {
            self.limiters.check_sign_out(session.fingerprint)?;
            self.presence.end(session.mark()).await?;
        }
        let clear = |reply, name| with_cookie(reply, name, "", Duration::ZERO, caller);
        Ok([SESSION_COOKIE, STOREFRONT_COOKIE]
            .into_iter()
            .fold(http::empty(StatusCode::NO_CONTENT), clear))
    }
}

fn with_cookie(
    mut reply: Reply,
    name: &str,
    value: &str,
    lifetime: Duration,
    caller: Caller<'_>,
) -> Reply {
    let cookie = Cookie::build((name, value))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(caller.is_https())
        .max_age(lifetime.try_into().expect("half a day at most"));
    reply.headers_mut().append(
        SET_COOKIE,
        cookie.to_string().try_into().expect("base64 text"),
    );
    reply
}
