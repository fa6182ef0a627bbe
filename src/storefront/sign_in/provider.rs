//! An OpenID provider: discovery, and the code flow with PKCE, state and nonce.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use moka::future::Cache;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreJsonWebKeySet,
    CoreProviderMetadata, CoreResponseMode, CoreResponseType, CoreUserInfoClaims,
};
use openidconnect::{
    AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::log::warn_sparsely;

/// Providers publish a new key well before they sign with it.
const DISCOVERY_TTL: Duration = Duration::from_mins(1);
/// In the issuer of Microsoft Entra's multi-tenant endpoints.
const TENANT_PLACEHOLDER: &str = "{tenantid}";

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub struct OidcSettings<'a> {
    pub issuer: &'a str,
    pub name: &'a str,
    pub client_id: &'a str,
    pub client_secret: Option<&'a str>,
    pub callback_url: Url,
}

pub struct OidcProvider {
    pub name: String,
    http: reqwest::Client,
    issuer: String,
    client_id: ClientId,
    client_secret: Option<ClientSecret>,
    callback_url: RedirectUrl,
    discovery_cache: Cache<(), Arc<Discovery>>,
}

struct Discovery {
    client: Client,
    /// As the provider advertises it.
    issuer: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct AuthorizationSecrets {
    pub state: String,
    nonce: Nonce,
    verifier: PkceCodeVerifier,
}

#[derive(Debug, thiserror::Error)]
#[error("this provider is not supported: {0}")]
struct UnsupportedProvider(String);

async fn send_request(
    http: reqwest::Client,
    request: HttpRequest,
) -> reqwest::Result<HttpResponse> {
    let reply = http.execute(request.try_into()?).await?;
    let mut response = HttpResponse::default();
    *response.status_mut() = reply.status();
    *response.headers_mut() = reply.headers().clone();
    *response.body_mut() = reply.bytes().await?.into();
    Ok(response)
}

/// Entra answers at `/common/v2.0` or `/DOMAIN/v2.0` with an issuer that has another tenant segment.
fn is_same_issuer(configured: &str, advertised: &str) -> bool {
    let strip_tenant =
        |issuer: &'_ str| Some(issuer.strip_suffix("/v2.0")?.rsplit_once('/')?.0.to_owned());
    let base_url = strip_tenant(configured).filter(|url| !url.ends_with('/'));
    configured.trim_end_matches('/') == advertised.trim_end_matches('/')
        || (base_url.is_some() && base_url == strip_tenant(advertised))
}

fn find_incompatibility(issuer: &str, metadata: &CoreProviderMetadata) -> Option<String> {
    let advertised_issuer = metadata.issuer().as_str();
    let mut response_types = metadata.response_types_supported().iter();
    let lacks_query_mode = |modes: &Vec<_>| !modes.contains(&CoreResponseMode::Query);
    let lacks_email_scope = |scopes: &Vec<Scope>| !scopes.iter().any(|scope| **scope == "email");
    Some(if !is_same_issuer(issuer, advertised_issuer) {
        format!(
            "its discovery document has the issuer {advertised_issuer}; for Microsoft Entra, the URL ends in /v2.0"
        )
    } else if !response_types.any(|types| types[..] == [CoreResponseType::Code]) {
        "it lacks the response type `code`".into()
    } else if metadata
        .response_modes_supported()
        .is_some_and(lacks_query_mode)
    {
        "it lacks the response mode `query`".into()
    } else if metadata.scopes_supported().is_some_and(lacks_email_scope) {
        "it lacks the scope `email`".into()
    } else {
        return None;
    })
}

impl OidcProvider {
    pub fn new(http: reqwest::Client, settings: OidcSettings<'_>) -> Result<Self> {
        ensure!(
            Url::parse(settings.issuer)?.host_str() != Some("appleid.apple.com"),
            "FLASHSALE_OIDC_ISSUER: Sign in with Apple is not supported, since it needs \
             response_mode=form_post and a JWT as its client secret"
        );
        Ok(Self {
            name: settings.name.into(),
            http,
            issuer: settings.issuer.into(),
            client_id: ClientId::new(settings.client_id.into()),
            client_secret: settings
                .client_secret
                .map(|secret| ClientSecret::new(secret.into())),
            callback_url: RedirectUrl::from_url(settings.callback_url),
            discovery_cache: Cache::builder().time_to_live(DISCOVERY_TTL).build(),
        })
    }

    async fn fetch_metadata(&self) -> Result<CoreProviderMetadata> {
        let url = format!(
            "{}/.well-known/openid-configuration",
            self.issuer.trim_end_matches('/')
        );
        let reply = self.http.get(&url).send().await?;
        ensure!(
            reply.status() != reqwest::StatusCode::NOT_FOUND,
            UnsupportedProvider(format!("GET {url} returned 404"))
        );
        let metadata = reply.error_for_status()?.json().await?;
        match find_incompatibility(&self.issuer, &metadata) {
            Some(reason) => Err(UnsupportedProvider(reason).into()),
            None => Ok(metadata),
        }
    }

    async fn discover_client(&self) -> Result<Arc<Discovery>> {
        let metadata = self.fetch_metadata().await?;
        let http = |request| send_request(self.http.clone(), request);
        let keys = CoreJsonWebKeySet::fetch_async(metadata.jwks_uri(), &http).await?;
        let auth_methods = metadata.token_endpoint_auth_methods_supported();
        let supports_basic_auth = auth_methods
            .is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let issuer = metadata.issuer().to_string();
        let client = CoreClient::from_provider_metadata(
            metadata.set_jwks(keys),
            self.client_id.clone(),
            self.client_secret.clone(),
        )
        .set_redirect_uri(self.callback_url.clone())
        .set_auth_type(if supports_basic_auth {
            AuthType::BasicAuth
        } else {
            AuthType::RequestBody
        });
        Ok(Arc::new(Discovery { client, issuer }))
    }

    async fn get_discovery(&self) -> Result<Arc<Discovery>> {
        let discovery = self
            .discovery_cache
            .try_get_with((), Box::pin(self.discover_client()));
        discovery
            .await
            .map_err(|error| anyhow!("FLASHSALE_OIDC_ISSUER: {error:#}"))
    }

    pub async fn check_discovery(&self) -> Result<()> {
        self.get_discovery().await.map(drop)
    }

    /// An unreachable provider passes, since its outage must not stop payments.
    pub async fn check_support(&self) -> Result<()> {
        match self.fetch_metadata().await {
            Err(error) if error.is::<UnsupportedProvider>() => {
                return Err(error.context("FLASHSALE_OIDC_ISSUER"));
            }
            Err(error) => warn_sparsely!("FLASHSALE_OIDC_ISSUER is unreachable: {error:#}"),
            Ok(_) => {}
        }
        Ok(())
    }

    pub(super) async fn start_authorization(&self) -> Result<(Url, AuthorizationSecrets)> {
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let flow = CoreAuthenticationFlow::AuthorizationCode;
        let (url, state, nonce) = self
            .get_discovery()
            .await?
            .client
            .authorize_url(flow, CsrfToken::new_random, Nonce::new_random)
            .add_scope(Scope::new("email".into()))
            .set_pkce_challenge(challenge)
            .url();
        let state = state.into_secret();
        Ok((
            url,
            AuthorizationSecrets {
                state,
                nonce,
                verifier,
            },
        ))
    }

    /// `None` unless the provider has verified the address.
    pub(super) async fn fetch_verified_address(
        &self,
        code: &str,
        secrets: AuthorizationSecrets,
    ) -> Result<Option<String>> {
        let Discovery { client, issuer } = &*self.get_discovery().await?;
        let http = |request| send_request(self.http.clone(), request);
        let tokens = client
            .exchange_code(AuthorizationCode::new(code.into()))?
            .set_pkce_verifier(secrets.verifier)
            .request_async(&http)
            .await?;
        let id_token = tokens
            .id_token()
            .context("the token response has no id_token")?;
        // The issuer is compared below, with the tenant filled in.
        let verifier = client.id_token_verifier().require_issuer_match(false);
        let claims = id_token.claims(&verifier, &secrets.nonce)?;
        let all_claims: Value =
            jsonwebtoken::dangerous::insecure_decode(id_token.to_string())?.claims;
        let expected_issuer = issuer.replace(
            TENANT_PLACEHOLDER,
            all_claims["tid"].as_str().unwrap_or_default(),
        );
        ensure!(
            **claims.issuer() == expected_issuer,
            "the ID token's issuer is {}, not {expected_issuer}",
            claims.issuer().as_str()
        );
        // Entra's equivalent of `email_verified`: the tenant has verified the address's domain.
        let is_domain_verified = all_claims
            .get("xms_edov")
            .map(|claim| claim == true || claim == "true" || claim == "1");
        if let Some((address, is_verified)) = claims
            .email()
            .zip(claims.email_verified().or(is_domain_verified))
        {
            return Ok(is_verified.then(|| address.to_string()));
        }
        let subject = Some(claims.subject().clone());
        let request = client.user_info(tokens.access_token().clone(), subject)?;
        let profile: CoreUserInfoClaims = request.request_async(&http).await?;
        if profile.email_verified().is_none() {
            warn_sparsely!(
                "the OpenID provider sends no email_verified; for Microsoft Entra, add the optional ID token claims email and xms_edov"
            );
        }
        let address = profile
            .email()
            .filter(|_| profile.email_verified() == Some(true));
        Ok(address.map(|address| address.to_string()))
    }
}
