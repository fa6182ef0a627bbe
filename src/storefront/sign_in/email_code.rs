//! The pages of a sign-in by a code or a link in a mail.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hyper::StatusCode;

use super::attempts::{ATTEMPT_TTL, Attempt, AttemptStore, CreateOutcome, build_network_key};
use super::{FormError, SignInService};
use crate::http::Reply;
use crate::log::warn_sparsely;
use crate::sale::Time;
use crate::storefront::identity::Identity;
use crate::storefront::mail::{CodeMessage, MailService, SendError};
use crate::storefront::pages::{
    Field, Form, Page, PageRequest, ReturnContext, create_link, redirect_to, strip_origin,
};
use crate::storefront::signed_token::Purpose;

const CODE_COUNT: u32 = 1_000_000;
const MAX_ZONE_BYTES: usize = 64;
/// After this, the buyer gets the code form while the mail is still being sent.
const SEND_WAIT_TIMEOUT: Duration = Duration::from_secs(8);

const INVALID_ADDRESS: FormError = FormError::new("store_bad_address", StatusCode::BAD_REQUEST);
const EXPIRED: FormError = FormError::new("store_code_gone", StatusCode::GONE);
const RATE_LIMITED: FormError = FormError::new("store_too_many", StatusCode::TOO_MANY_REQUESTS);
const NOT_SENT: FormError = FormError::new("store_not_sent", StatusCode::SERVICE_UNAVAILABLE);
const WRONG_CODE: FormError = FormError::new("store_wrong_code", StatusCode::BAD_REQUEST);
const NO_GUESSES: FormError = FormError::new("store_no_guesses", StatusCode::TOO_MANY_REQUESTS);

/// Drops spaces and dashes, and converts the full-width digits of East Asian keyboards.
fn normalize_code(input: &str) -> String {
    let to_ascii_digit = |character: char| match character {
        '0'..='9' => Some(character),
        '０'..='９' => char::from_digit(character as u32 - '０' as u32, 10),
        _ => None,
    };
    input.chars().filter_map(to_ascii_digit).collect()
}

/// The attempt stays valid unless its mail was certainly not sent.
async fn deliver_code(
    mail: Arc<MailService>,
    attempt: Attempt,
    message: CodeMessage,
) -> Option<FormError> {
    let error = match mail.send_code(message).await {
        Ok(()) | Err(SendError::OutcomeUnknown(_)) => return None,
        Err(error) => error,
    };
    let is_address_invalid = matches!(error, SendError::RecipientRejected);
    if !is_address_invalid {
        warn_sparsely!(%error, "a sign-in code was not sent");
    }
    let attempts = AttemptStore(mail.kv_store.clone());
    if let Err(error) = attempts.cancel_attempt(&attempt, is_address_invalid).await {
        warn_sparsely!("cannot cancel a sign-in attempt: {error:#}");
    }
    Some(if is_address_invalid {
        INVALID_ADDRESS
    } else {
        NOT_SENT
    })
}

impl SignInService {
    fn get_mail_service(&self) -> Result<&Arc<MailService>> {
        self.mail.as_ref().context("FLASHSALE_SMTP_URL is not set")
    }

    fn get_attempt_store(&self) -> Result<AttemptStore> {
        Ok(AttemptStore(self.get_mail_service()?.kv_store.clone()))
    }

    fn hash_code(&self, attempt_id: &str, code: &str) -> blake3::Hash {
        self.signer.hash_secret(&format!("{attempt_id} {code}"))
    }

    pub async fn send_code(&self, request: &PageRequest) -> Result<Reply> {
        let context = self.pages.read_context(request);
        let address_input = request.get_field("email");
        let render_error = |error| self.render_address_form(&context, address_input, Some(error));
        let Some(identity) = Identity::parse(address_input) else {
            return render_error(INVALID_ADDRESS).await;
        };
        let id = hex::encode(rand::random::<[u8; 16]>());
        let code = format!("{:06}", rand::random_range(0..CODE_COUNT));
        let zone = Some(request.get_field("zone")).filter(|zone| zone.len() <= MAX_ZONE_BYTES);
        let attempt = Attempt {
            code_digest: self.hash_code(&id, &code).to_string(),
            id: id.clone(),
            address: identity.address.to_string(),
            zone: zone.unwrap_or_default().into(),
            network: build_network_key(request.client_address),
            context: context.clone(),
        };
        match self
            .get_attempt_store()?
            .create_attempt(&attempt, &identity)
            .await?
        {
            CreateOutcome::Created => {}
            CreateOutcome::RateLimited(None) => return render_error(RATE_LIMITED).await,
            CreateOutcome::RateLimited(Some(newest_id)) => {
                self.counter.increment("code_withheld");
                return self.redirect_to_code_form(
                    &context,
                    &[("attempt", &newest_id), ("withheld", "1")],
                );
            }
        }

        let key = self
            .signer
            .sign(Purpose::SignInLink, &id, Time::now().plus(ATTEMPT_TTL));
        // With these, an expired link still leads back to its sale.
        let sale = context.sale.as_ref().map_or("", |sale| sale.as_str());
        let query = [("sale", sale), ("lang", &context.lang), ("key", &key)];
        let message = CodeMessage {
            recipient: identity.address,
            code,
            link: self.pages.build_url("/sign-in/link", &query),
            context: context.clone(),
        };
        // Spawned, so that it also survives a closed connection.
        let delivery = tokio::spawn(deliver_code(
            self.get_mail_service()?.clone(),
            attempt,
            message,
        ));
        match tokio::time::timeout(SEND_WAIT_TIMEOUT, delivery)
            .await
            .unwrap_or(Ok(None))?
        {
            Some(error) => render_error(error).await,
            None => self.redirect_to_code_form(&context, &[("attempt", &id)]),
        }
    }

    /// A redirect, so that a reload sends no second mail.
    fn redirect_to_code_form(
        &self,
        context: &ReturnContext,
        fields: &[(&str, &str)],
    ) -> Result<Reply> {
        redirect_to(
            self.pages
                .build_url("/sign-in/code", &context.to_query(fields))
                .as_str(),
        )
    }

    pub async fn show_code_form(&self, request: &PageRequest) -> Result<Reply> {
        match self
            .get_attempt_store()?
            .find_attempt(request.get_field("attempt"))
            .await?
        {
            Some(attempt) => self.render_code_form(request, &attempt, None).await,
            None => self.render_expired(request).await,
        }
    }

    async fn render_expired(&self, request: &PageRequest) -> Result<Reply> {
        self.render_address_error(&self.pages.read_context(request), EXPIRED)
            .await
    }

    async fn render_code_form(
        &self,
        request: &PageRequest,
        attempt: &Attempt,
        error: Option<FormError>,
    ) -> Result<Reply> {
        let context = self.pages.read_context(request);
        let localizer = self.pages.load_localizer(&context).await;
        let withheld = request.get_field("withheld");
        let text_key = if withheld.is_empty() {
            "store_code_text"
        } else {
            "store_code_withheld"
        };
        // The requester may be a stranger, who must not learn how the owner spells their address.
        let mailbox = attempt.parse_identity()?.buyer;
        let query = context.to_query(&[("attempt", &attempt.id), ("withheld", withheld)]);
        let page = Page {
            screen: "code",
            heading: localizer.translate("store_code_title"),
            paragraphs: vec![localizer.translate_with(text_key, &[("address", mailbox.as_str())])],
            form: Some(Form {
                action: strip_origin(&self.pages.build_url("/sign-in/code", &query)),
                field: Some(Field {
                    name: "code",
                    label: localizer.translate("store_code"),
                    value: String::new(),
                }),
                button: localizer.translate("sign_in"),
            }),
            link: create_link(
                localizer.translate("store_start_again"),
                self.pages.build_url("/sign-in", &context.to_query(&[])),
            ),
            status: error.map_or(StatusCode::OK, |error| error.status),
            problem: error.map(|error| localizer.translate(error.text_key)),
            ..Page::default()
        };
        self.pages.render_page(&localizer, page)
    }

    /// Accepts the code of any pending mail to the same mailbox.
    pub async fn verify_code(&self, request: &PageRequest) -> Result<Reply> {
        let attempts = self.get_attempt_store()?;
        let Some(attempt) = attempts.find_attempt(request.get_field("attempt")).await? else {
            return self.render_expired(request).await;
        };
        let candidates = attempts.acquire_guess(&attempt).await?;
        let code = normalize_code(request.get_field("code"));
        let has_code = |candidate: &&Attempt| {
            let digest = candidate.code_digest.parse::<blake3::Hash>();
            digest.is_ok_and(|digest| digest == self.hash_code(&candidate.id, &code))
        };
        if let Some(matching_attempt) = candidates.iter().find(has_code) {
            return self
                .finish_attempt(matching_attempt, &self.pages.read_context(request))
                .await;
        }
        self.counter.increment("code_wrong");
        let had_guess = candidates
            .iter()
            .any(|candidate| candidate.id == attempt.id);
        let error = if had_guess { WRONG_CODE } else { NO_GUESSES };
        self.render_code_form(request, &attempt, Some(error)).await
    }

    async fn find_attempt_by_link(&self, request: &PageRequest) -> Result<Option<Attempt>> {
        match self
            .signer
            .verify::<String>(Purpose::SignInLink, request.get_field("key"))
        {
            Some(id) => self.get_attempt_store()?.find_attempt(&id).await,
            None => Ok(None),
        }
    }

    /// Mail scanners fetch every link, so only this form's POST consumes it.
    pub async fn show_link_form(&self, request: &PageRequest) -> Result<Reply> {
        let Some(attempt) = self.find_attempt_by_link(request).await? else {
            return self.render_expired(request).await;
        };
        let localizer = self.pages.load_localizer(&attempt.context).await;
        let query = attempt
            .context
            .to_query(&[("key", request.get_field("key"))]);
        let page = Page {
            screen: "link",
            heading: localizer.translate("sign_in"),
            paragraphs: vec![
                localizer.translate_with("store_link_text", &[("address", &attempt.address)]),
            ],
            form: Some(Form {
                action: strip_origin(&self.pages.build_url("/sign-in/link", &query)),
                field: None,
                button: localizer.translate("submit"),
            }),
            ..Page::default()
        };
        self.pages.render_page(&localizer, page)
    }

    pub async fn verify_link(&self, request: &PageRequest) -> Result<Reply> {
        match self.find_attempt_by_link(request).await? {
            Some(attempt) => self.finish_attempt(&attempt, &attempt.context).await,
            None => self.render_expired(request).await,
        }
    }

    async fn finish_attempt(&self, attempt: &Attempt, context: &ReturnContext) -> Result<Reply> {
        let identity = attempt.parse_identity()?;
        // First, so that its failure leaves the code valid.
        self.save_contact(&identity, &attempt.zone, context).await?;
        match self
            .get_attempt_store()?
            .consume_attempt(attempt, &identity)
            .await?
        {
            true => self.start_session(identity, context),
            false => self.render_address_error(context, EXPIRED).await,
        }
    }
}
