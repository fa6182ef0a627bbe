//! The buyer's steps: challenge, hidden path and claim.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use hyper::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;

use super::captcha::{self, Attempt, ChallengeQueue, ChallengeWish, Checked, Verdict};
use super::choice::{Choice, Offered};
use super::demand::Demand;
use super::following::is_queued;
use super::presence::Presence;
use super::sale_view::Wanted;
use super::session::Session;
use super::signer::{Purpose, Scope, Signer};
use super::view::{FoundSale, View};
use super::waiting::{Patience, Waiters};
use crate::gate::{
    Admission, Bought, ClaimRequest, Gate, Holding, Permit, PermitRequest, PermitRoute,
};
use crate::http::{self, Reply};
use crate::sale::{Buyer, Captcha, ClaimId, Code, Listing, Refusal, Time};

/// A request from a signed-in buyer.
pub(super) struct BuyerRequest<'a> {
    pub session: Session,
    pub sale: &'a str,
    pub now: Instant,
    pub patience: Option<Patience>,
    pub is_claim: bool,
}

impl BuyerRequest<'_> {
    fn scope(&self) -> Scope<'_> {
        Scope {
            sale: self.sale,
            buyer: self.session.buyer.as_str(),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct HiddenPath {
    path: String,
    /// Whose it is. Another tab may have changed the cookie.
    buyer: Buyer,
    expires_at: Time,
}

/// What a path is sealed with, so that it skips neither another sale's captcha nor a new one.
fn path_terms(listing: &Listing, captcha: Captcha) -> [u8; 9] {
    let mut terms = [captcha as u8; 9];
    terms[..8].copy_from_slice(&listing.uid.to_be_bytes());
    terms
}

fn are_terms_met(terms: &[u8], listing: &Listing) -> bool {
    let is_for_load_test = terms.is_empty();
    let was_given_for = |captcha| *terms == path_terms(listing, captcha);
    let is_captcha_dropped = || {
        listing.sale.captcha == Captcha::None
            && [Captcha::Math, Captcha::Pow].into_iter().any(was_given_for)
    };
    is_for_load_test || was_given_for(listing.sale.captcha) || is_captcha_dropped()
}

pub(super) struct Buying {
    pub gate: Arc<Gate>,
    pub view: Arc<View>,
    pub presence: Arc<Presence>,
    pub admission: Admission,
    pub waiters: Arc<Waiters>,
    pub demand: Arc<Demand>,
    pub signer: Signer,
    pub challenges: ChallengeQueue,
    /// Apart, so that those who ask for a challenge cannot shed those who have solved theirs.
    pub proofs: ChallengeQueue,
    /// Challenges, and paths, per buyer and sale, over all edges.
    pub permits_per_minute: u8,
}

impl Buying {
    /// A hidden sale exists only for those who already have a claim in it.
    pub async fn find(&self, request: &BuyerRequest<'_>) -> Result<FoundSale, Refusal> {
        let found = self.view.find(request.sale, request.now)?;
        if found.sale.is_hidden()
            && Box::pin(self.account(request, &found))
                .await?
                .claims
                .is_empty()
        {
            return Err(Code::NotFound.into());
        }
        Ok(found)
    }

    /// For a sale that is not certainly closed to this buyer.
    async fn find_open(
        &self,
        request: &BuyerRequest<'_>,
        sku: Option<&str>,
    ) -> Result<FoundSale, Refusal> {
        let found = self.find(request).await?;
        let access = request.session.access_to(&found.sale.listing.sale);
        match found.certain_refusal(access, Wanted::AnyItem, request.session.fingerprint) {
            Some(code) => Err(self.turn_away(code.into(), request, &found, found.sale.wanted(sku))),
            None => Ok(found),
        }
    }

    /// Counts the buyer if it is for lack of stock.
    fn turn_away(
        &self,
        refusal: Refusal,
        request: &BuyerRequest<'_>,
        found: &FoundSale,
        wanted: Wanted,
    ) -> Refusal {
        if matches!(refusal.code, Code::SoldOut | Code::NotEnoughStock) {
            self.demand
                .note(found.sale.tally(wanted), request.session.fingerprint);
        }
        refusal
    }

    /// By the sale's clock.
    pub fn time(&self, request: &BuyerRequest<'_>, found: &FoundSale) -> Time {
        self.gate.time_at(found.sale.target.lane, request.now)
    }

    async fn permit(
        &self,
        request: &BuyerRequest<'_>,
        found: &FoundSale,
        route: PermitRoute,
        challenge: Option<String>,
        sku: Option<&str>,
    ) -> Result<(), Refusal> {
        let asked = PermitRequest {
            buyer: request.session.buyer.clone(),
            route,
            per_minute: self.permits_per_minute,
            access: request.session.access_to(&found.sale.listing.sale),
            challenge,
        };
        match self.admission.permit(&found.sale.target, asked).await? {
            Permit::Granted => Ok(()),
            Permit::Refused(refusal) => {
                Err(self.turn_away(refusal, request, found, found.sale.wanted(sku)))
            }
        }
    }

    pub async fn challenge(
        &self,
        request: BuyerRequest<'_>,
        body: &[u8],
    ) -> Result<Reply, Refusal> {
        // The route needs no body, so one that cannot be read is no fault.
        let wish: ChallengeWish = http::parse_json(body).unwrap_or_default();
        let sku = wish.sku.as_deref();
        let found = self.find_open(&request, sku).await?;
        // Taken first, so that a request that is shed does not count against the buyer's limit.
        let place = self.challenges.reserve()?;
        self.permit(&request, &found, PermitRoute::Challenge, None, sku)
            .await?;
        let kind = found.sale.listing.sale.captcha;
        let job = captcha::prepare(
            &self.signer,
            kind,
            &wish,
            request.scope(),
            self.time(&request, &found),
        );
        Ok(http::json_bytes(
            StatusCode::OK,
            place.run(|| job.into_json()).await?.into(),
        ))
    }

    pub async fn path(&self, request: BuyerRequest<'_>, body: &[u8]) -> Result<Reply, Refusal> {
        let mut attempt: Attempt = http::parse_json(body)?;
        let sku = attempt.sku.take();
        let sku = sku.as_deref();
        let found = self.find_open(&request, sku).await?;
        let listing = &found.sale.listing;
        let kind = listing.sale.captcha;
        let now = self.time(&request, &found);
        let Checked { name, verdict } =
            captcha::check(&self.signer, kind, request.scope(), attempt, now);
        // Right or wrong, the attempt is counted and the challenge used up before anyone hears.
        let permit = self.permit(&request, &found, PermitRoute::Path, name, sku);
        let is_right = match verdict {
            Verdict::IfSolved(solution) => {
                // Taken first, so that a request that is shed keeps its challenge.
                let place = self.proofs.reserve()?;
                permit.await?;
                place.run(move || solution.is_right()).await?
            }
            known => {
                permit.await?;
                matches!(known, Verdict::Right)
            }
        };
        if !is_right {
            return Err(Code::WrongAnswer.into());
        }
        let expires_at = now.plus_ms(i64::from(listing.sale.path_ttl_seconds) * 1000);
        let path =
            self.signer
                .path_on_terms(request.scope(), expires_at, &path_terms(listing, kind));
        Ok(http::ok(&HiddenPath {
            path,
            buyer: request.session.buyer,
            expires_at,
        }))
    }

    pub async fn buy(
        &self,
        request: BuyerRequest<'_>,
        key: &str,
        address: IpAddr,
        body: &[u8],
    ) -> Result<Reply, Refusal> {
        let found = self.find(&request).await?;
        let listing = &*found.sale.listing;
        let now = self.time(&request, &found);
        let path = self
            .signer
            .open(Purpose::Path, request.scope(), key.as_bytes(), now);
        if !path.is_some_and(|path| are_terms_met(&path.payload, listing)) {
            return Err(Code::InvalidPath.into());
        }
        let choice = if body.is_empty() {
            Choice::default()
        } else {
            http::parse_json(body)?
        };
        let Offered {
            index,
            quantity,
            stated_price,
        } = match choice.resolve(listing) {
            Ok(offered) => offered,
            Err(refusal) => {
                return Box::pin(self.repeat_or(refusal, &request, &found, &choice)).await;
            }
        };
        let access = request.session.access_to(&listing.sale);
        let fingerprint = request.session.fingerprint;
        let refuse =
            |code: Code| self.turn_away(code.into(), &request, &found, Wanted::Item(index));
        if let Some(code) = found.certain_refusal(access, Wanted::Item(index), fingerprint) {
            return Err(refuse(code));
        }

        let id = ClaimId(rand::random());
        let item = listing.numbers[index];
        let claim = ClaimRequest {
            id,
            buyer: request.session.buyer.clone(),
            fingerprint,
            number: choice.number(),
            item,
            quantity,
            stated_price,
            access,
            address,
        };
        let wait = self.begin_wait(&request, &found, request.patience);
        let holding = match self.admission.buy(&found.sale.target, claim).await? {
            Bought::New(status) => Holding::pending(id, choice.number(), item, quantity, status),
            Bought::Existing(held) if held.item == item && held.quantity == quantity => *held,
            Bought::Existing(_) => return Err(Code::AlreadyClaimed.into()),
            Bought::Refused(code) => return Err(refuse(code)),
        };
        let status = if holding.claim == id {
            StatusCode::ACCEPTED
        } else {
            StatusCode::OK
        };
        let is_like_any_other = is_queued(&holding)
            && quantity == 1
            && request.patience.is_none()
            && !listing.has_several
            && listing.ticket_key.is_none();
        if is_like_any_other {
            return Ok(http::json_bytes(
                status,
                self.queued_result(&request, &found, index, holding)?.into(),
            ));
        }
        Box::pin(self.reply_to_claim(status, &request, &found, holding, wait)).await
    }

    /// A choice that the sale does not offer now may be one that it offered before an edit.
    async fn repeat_or(
        &self,
        refusal: Refusal,
        request: &BuyerRequest<'_>,
        found: &FoundSale,
        choice: &Choice,
    ) -> Result<Reply, Refusal> {
        let listing = &found.sale.listing;
        let account = self.account(request, found).await?;
        let repeated = account
            .numbered(choice.number())
            .filter(|holding| choice.repeats(holding, listing))
            .ok_or(refusal)?;
        self.reply(StatusCode::OK, request, found, &account, Some(repeated))
    }
}
