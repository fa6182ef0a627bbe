//! A buyer's session at the storefront. It is bound to one session at the edge, and ends with it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::pages::{PageRequest, Pages, ReturnContext, redirect_to};
use super::signed_token::{Purpose, TokenSigner};
use crate::http::Reply;
use crate::sale::{Buyer, Time};
use crate::secret::Secret;
use crate::shop_token::{SESSION_COOKIE, STOREFRONT_COOKIE, sign_session_token};

const TOKEN_LIFETIME: Duration = Duration::from_mins(2);
/// The edge's 12 hours, less a margin for clock skew.
pub(super) const SESSION_LIFETIME: Duration = Duration::from_mins(12 * 60 - 5);

#[derive(Serialize, Deserialize)]
struct SessionCookie {
    buyer: Buyer,
    expires_at: Time,
}

impl SessionCookie {
    fn new(buyer: Buyer) -> Self {
        Self {
            buyer,
            expires_at: Time::now().plus(SESSION_LIFETIME),
        }
    }
}

pub(super) struct BuyerSessions {
    pub pages: Arc<Pages>,
    pub signer: TokenSigner,
    pub shop_secret: Secret,
}

impl BuyerSessions {
    fn sign_shop_token(&self, session: &SessionCookie) -> String {
        let expires_at = Time::now().plus(TOKEN_LIFETIME);
        sign_session_token(
            &self.shop_secret,
            &session.buyer,
            session.expires_at,
            expires_at,
        )
    }

    /// Redirects to the return URL with a shop token in the fragment.
    pub fn start_session(&self, buyer: Buyer, context: &ReturnContext) -> Result<Reply> {
        let session = SessionCookie::new(buyer);
        let token = self.sign_shop_token(&session);
        let mut reply = redirect_to(&format!("{}#token={token}", context.return_to))?;
        let cookie = self
            .signer
            .sign(Purpose::Session, &session, session.expires_at);
        self.pages
            .set_cookie(&mut reply, STOREFRONT_COOKIE, &cookie, SESSION_LIFETIME)?;
        Ok(reply)
    }

    /// Only the edge knows of sign-outs, so it verifies every credential.
    pub async fn is_signed_in_as(&self, buyer: &Buyer, request: &PageRequest) -> Result<bool> {
        let edge = &self.pages.edge;
        let own_token = request
            .get_cookie(STOREFRONT_COOKIE)
            .and_then(|cookie| {
                self.signer
                    .verify::<SessionCookie>(Purpose::Session, &cookie)
            })
            .filter(|session| session.buyer == *buyer)
            .map(|session| self.sign_shop_token(&session));
        let submitted_token = Some(request.get_field("token")).filter(|token| !token.is_empty());
        for token in [submitted_token, own_token.as_deref()]
            .into_iter()
            .flatten()
        {
            if edge.verify_token(token).await?.as_ref() == Some(buyer) {
                return Ok(true);
            }
        }
        Ok(match request.get_cookie(SESSION_COOKIE) {
            Some(session) => edge.verify_session(&session).await?.as_ref() == Some(buyer),
            None => false,
        })
    }

    pub async fn is_secret_accepted(&self) -> Result<bool> {
        let buyer = "flashsale-doctor".parse().map_err(anyhow::Error::msg)?;
        let token = self.sign_shop_token(&SessionCookie::new(buyer));
        Ok(self.pages.edge.verify_token(&token).await?.is_some())
    }
}
