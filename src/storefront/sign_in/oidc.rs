//! The pages of a sign-in by OpenID Connect.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use hyper::StatusCode;
use serde::{Deserialize, Serialize};

use super::provider::{AuthorizationSecrets, OidcProvider};
use super::{FormError, SignInService};
use crate::http::Reply;
use crate::log::warn_sparsely;
use crate::sale::Time;
use crate::storefront::identity::Identity;
use crate::storefront::pages::{PageRequest, ReturnContext, redirect_to};
use crate::storefront::signed_token::Purpose;

const STATE_TTL: Duration = Duration::from_mins(15);

const FAILED: FormError = FormError::new("store_provider_failed", StatusCode::BAD_REQUEST);
const UNVERIFIED: FormError = FormError::new("store_unverified", StatusCode::FORBIDDEN);

#[derive(Serialize, Deserialize)]
struct OidcState {
    secrets: AuthorizationSecrets,
    context: ReturnContext,
}

/// One cookie per `state`, so that two tabs do not overwrite each other's.
fn build_cookie_name(state: &str) -> String {
    format!(
        "flashsale_oidc_{}",
        &blake3::hash(state.as_bytes()).to_hex()[..8]
    )
}

impl SignInService {
    fn get_provider(&self) -> Result<&OidcProvider> {
        self.provider
            .as_ref()
            .context("FLASHSALE_OIDC_ISSUER is not set")
    }

    pub async fn redirect_to_provider(&self, request: &PageRequest) -> Result<Reply> {
        let (url, secrets) = self.get_provider()?.start_authorization().await?;
        let cookie_name = build_cookie_name(&secrets.state);
        let state = OidcState {
            secrets,
            context: self.pages.read_context(request),
        };
        let cookie = self
            .signer
            .sign(Purpose::OidcState, &state, Time::now().plus(STATE_TTL));
        let mut reply = redirect_to(url.as_str())?;
        self.pages
            .set_cookie(&mut reply, &cookie_name, &cookie, STATE_TTL)?;
        Ok(reply)
    }

    pub async fn handle_provider_callback(&self, request: &PageRequest) -> Result<Reply> {
        let provider = self.get_provider()?;
        let cookie_name = build_cookie_name(request.get_field("state"));
        let state = request
            .get_cookie(&cookie_name)
            .and_then(|cookie| self.signer.verify::<OidcState>(Purpose::OidcState, &cookie))
            .filter(|state| state.secrets.state == request.get_field("state"));
        let Some(OidcState { secrets, context }) = state else {
            return self
                .render_address_error(&self.pages.read_context(request), FAILED)
                .await;
        };
        let address = match request.get_field("code") {
            "" => Err(anyhow!(
                "the callback has error={:?}",
                request.get_field("error")
            )),
            code => Box::pin(provider.fetch_verified_address(code, secrets)).await,
        };
        let mut reply = match address.map(|address| Identity::parse(&address?)) {
            Ok(Some(identity)) => {
                self.save_contact(&identity, "", &context).await?;
                self.start_session(identity, &context)?
            }
            Ok(None) => self.render_address_error(&context, UNVERIFIED).await?,
            Err(error) => {
                warn_sparsely!("a sign-in at the OpenID provider failed: {error:#}");
                self.render_address_error(&context, FAILED).await?
            }
        };
        self.pages
            .set_cookie(&mut reply, &cookie_name, "", Duration::ZERO)?;
        Ok(reply)
    }
}
