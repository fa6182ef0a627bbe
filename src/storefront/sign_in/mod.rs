//! Verifies an e-mail address, and starts its owner's session.

mod attempts;
mod email_code;
mod oidc;
mod provider;

pub(super) use provider::{OidcProvider, OidcSettings};

use std::sync::Arc;

use anyhow::{Result, ensure};
use hyper::StatusCode;

use super::identity::Identity;
use super::mail::MailService;
use super::metrics::ActionCounter;
use super::pages::{
    Field, Form, Page, PageRequest, Pages, ReturnContext, create_link, strip_origin,
};
use super::sessions::BuyerSessions;
use super::signed_token::TokenSigner;
use crate::http::Reply;

pub(super) struct SignInService {
    pub pages: Arc<Pages>,
    pub sessions: Arc<BuyerSessions>,
    pub signer: TokenSigner,
    pub mail: Option<Arc<MailService>>,
    pub provider: Option<OidcProvider>,
    pub counter: ActionCounter,
}

/// Why a form is shown again.
#[derive(Clone, Copy)]
struct FormError {
    text_key: &'static str,
    status: StatusCode,
}

impl FormError {
    const fn new(text_key: &'static str, status: StatusCode) -> Self {
        Self { text_key, status }
    }
}

impl SignInService {
    pub fn is_enabled(&self) -> bool {
        self.mail.is_some() || self.provider.is_some()
    }

    pub async fn show_address_form(&self, request: &PageRequest) -> Result<Reply> {
        self.render_address_form(&self.pages.read_context(request), "", None)
            .await
    }

    async fn render_address_error(
        &self,
        context: &ReturnContext,
        error: FormError,
    ) -> Result<Reply> {
        self.render_address_form(context, "", Some(error)).await
    }

    async fn render_address_form(
        &self,
        context: &ReturnContext,
        address_input: &str,
        error: Option<FormError>,
    ) -> Result<Reply> {
        ensure!(
            self.is_enabled(),
            "a sale's sign_in_url points here, but neither FLASHSALE_SMTP_URL nor FLASHSALE_OIDC_ISSUER is set"
        );
        let localizer = self.pages.load_localizer(context).await;
        let query = context.to_query(&[]);
        let form = self.mail.as_ref().map(|_| Form {
            action: strip_origin(&self.pages.build_url("/sign-in", &query)),
            field: Some(Field {
                name: "email",
                label: localizer.translate("store_email"),
                value: address_input.into(),
            }),
            button: localizer.translate("store_send_code"),
        });
        let button = self.provider.as_ref().and_then(|provider| {
            let label = localizer.translate_with("store_provider", &[("name", &provider.name)]);
            create_link(label, self.pages.build_url("/sign-in/provider", &query))
        });
        let page = Page {
            screen: "sign_in",
            heading: localizer.translate("sign_in"),
            paragraphs: Vec::from_iter(localizer.sale.as_ref().map(|_| localizer.get_title())),
            status: error.map_or(StatusCode::OK, |error| error.status),
            problem: error.map(|error| localizer.translate(error.text_key)),
            link: create_link(localizer.translate("store_back"), &context.return_to),
            form,
            button,
            ..Page::default()
        };
        self.pages.render_page(&localizer, page)
    }

    async fn save_contact(
        &self,
        identity: &Identity,
        zone: &str,
        context: &ReturnContext,
    ) -> Result<()> {
        match &self.mail {
            Some(mail) => {
                mail.contacts
                    .save_contact(identity, &context.lang, zone)
                    .await
            }
            None => Ok(()),
        }
    }

    fn start_session(&self, identity: Identity, context: &ReturnContext) -> Result<Reply> {
        self.counter.increment("signed_in");
        self.sessions.start_session(identity.buyer, context)
    }
}
