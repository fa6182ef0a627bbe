//! What becomes of a buyer's claims: reading them, waiting for them, and withdrawing one.

use hyper::StatusCode;

use super::buying::{BuyerRequest, Buying};
use super::result::{QueuedResult, Standing};
use super::sale_view::Wanted;
use super::view::FoundSale;
use super::waiting::{Patience, Wait};
use crate::gate::{Access, Account, GateError, Holding};
use crate::http::{self, Reply};
use crate::sale::{ClaimId, ClaimStatus, Code, Refusal};

impl Buying {
    pub async fn account(
        &self,
        request: &BuyerRequest<'_>,
        found: &FoundSale,
    ) -> Result<Account, Refusal> {
        let has_no_claim = has_certainly_no_claim(request, found);
        if !has_no_claim || found.sale.awaits_listed_buyers() {
            return Ok(self.read_account(request, found).await?);
        }
        let mut account = Account::default();
        // They may be on a list, so only the sale's own state is held against them.
        account.access = found.sale.listing.has_members.then_some(Access::Public);
        Ok(account)
    }

    async fn read_account(
        &self,
        request: &BuyerRequest<'_>,
        found: &FoundSale,
    ) -> Result<Account, GateError> {
        let access = request.session.access_to(&found.sale.listing.sale);
        self.admission
            .account(&found.sale.target, request.session.buyer.clone(), access)
            .await
    }

    pub fn begin_wait(
        &self,
        request: &BuyerRequest<'_>,
        found: &FoundSale,
        patience: Option<Patience>,
    ) -> Option<Wait<'_>> {
        self.waiters
            .begin(&found.sale.target.id, request.now, patience?)
    }

    /// Waits, if the request may, until `is_decided`.
    async fn follow(
        &self,
        wait: Option<Wait<'_>>,
        request: &BuyerRequest<'_>,
        found: &FoundSale,
        account: Account,
        is_decided: impl Fn(&Account) -> bool,
    ) -> Account {
        let Some(wait) = wait else { return account };
        let read = || self.read_account(request, found);
        Box::pin(wait.until(is_decided, account, read)).await
    }

    pub fn reply(
        &self,
        status: StatusCode,
        request: &BuyerRequest<'_>,
        found: &FoundSale,
        account: &Account,
        shown: Option<&Holding>,
    ) -> Result<Reply, Refusal> {
        let mut reply =
            http::json_bytes(status, self.render(request, found, account, shown)?.into());
        if let Some(patience) = request.patience {
            patience.acknowledge(reply.headers_mut());
        }
        self.send_read_receipts(account);
        Ok(reply)
    }

    /// A winner who reads their win needs no mail, so their deadline can start.
    fn send_read_receipts(&self, account: &Account) {
        let orders = account
            .claims
            .iter()
            .filter_map(|claim| claim.order.as_ref());
        for order in orders.filter(|order| order.awaits_notification()) {
            let gate = self.gate.clone();
            let id = order.id;
            tokio::spawn(async move { gate.add_read_receipt(id).await });
        }
    }

    fn render(
        &self,
        request: &BuyerRequest<'_>,
        found: &FoundSale,
        account: &Account,
        shown: Option<&Holding>,
    ) -> Result<Vec<u8>, Code> {
        let by_token = || request.session.access_to(&found.sale.listing.sale);
        let standing = Standing {
            view: &found.sale,
            buyer: &request.session.buyer,
            names_buyer: !request.is_claim,
            access: account.access.unwrap_or_else(by_token),
            account,
            now: self.time(request, found),
            presence: &self.presence,
        };
        standing.render(shown)
    }

    pub fn queued_result(
        &self,
        request: &BuyerRequest<'_>,
        found: &FoundSale,
        index: usize,
        holding: Holding,
    ) -> Result<Vec<u8>, Code> {
        let id = holding.claim;
        let kept = &found.sale.queued_results[index];
        if let Some(result) = kept.get() {
            return Ok(result.for_claim(id));
        }
        let account = Account::from(holding);
        let json = self.render(request, found, &account, account.claims.last())?;
        if let Some(result) = QueuedResult::new(json.clone(), id) {
            kept.get_or_init(|| result);
        }
        Ok(json)
    }

    pub async fn reply_to_claim(
        &self,
        status: StatusCode,
        request: &BuyerRequest<'_>,
        found: &FoundSale,
        holding: Holding,
        wait: Option<Wait<'_>>,
    ) -> Result<Reply, Refusal> {
        let number = holding.number;
        let account = match found.sale.listing.has_several || holding.place.is_some() {
            true => self.read_account(request, found).await?,
            false => Account::from(holding),
        };
        let is_settled = |account: &Account| !account.numbered(number).is_some_and(is_queued);
        let account = self.follow(wait, request, found, account, is_settled).await;
        self.reply(status, request, found, &account, account.numbered(number))
    }

    pub async fn result(&self, request: BuyerRequest<'_>) -> Result<Reply, Refusal> {
        let found = self.find(&request).await?;
        let wait = self.begin_wait(&request, &found, request.patience);
        let account = self.account(&request, &found).await?;
        let is_settled = |account: &Account| !account.claims.iter().any(is_queued);
        let account = self
            .follow(wait, &request, &found, account, is_settled)
            .await;
        self.reply(
            StatusCode::OK,
            &request,
            &found,
            &account,
            account.claims.last(),
        )
    }

    /// Waits for the ledger unasked, since a buyer who leaves one item wants to claim another.
    pub async fn withdraw(&self, request: BuyerRequest<'_>, claim: &str) -> Result<Reply, Refusal> {
        let claim: ClaimId = claim
            .parse()
            .map_err(|why: String| Refusal::new(Code::NotFound, why))?;
        let found = self.find(&request).await?;
        if has_certainly_no_claim(&request, &found) {
            return Err(Refusal::no_such_claim());
        }

        let wait = self.begin_wait(
            &request,
            &found,
            request.patience.or(Some(Patience::LONGEST)),
        );
        self.admission
            .withdraw(&found.sale.target, request.session.buyer.clone(), claim)
            .await?;
        let account = self.read_account(&request, &found).await?;
        let is_decided = |account: &Account| {
            account
                .with_id(claim)
                .is_none_or(|held| held.is_paid() || !held.status.is_live())
        };
        let account = self
            .follow(wait, &request, &found, account, is_decided)
            .await;
        let shown = account.with_id(claim);
        if shown.is_some_and(Holding::is_paid) {
            let detail = "The order is paid. Only the shop can cancel it.";
            return Err(Refusal::new(Code::AlreadyPaid, detail));
        }
        let status = if is_decided(&account) {
            StatusCode::OK
        } else {
            StatusCode::ACCEPTED
        };
        self.reply(
            status,
            &request,
            &found,
            &account,
            shown.or(account.claims.last()),
        )
    }
}

/// In a sale that admits nobody, whoever is not a holder has none.
fn has_certainly_no_claim(request: &BuyerRequest<'_>, found: &FoundSale) -> bool {
    let fingerprint = request.session.fingerprint;
    let refusal = found.certain_refusal(Access::EarlyMember, Wanted::AnyItem, fingerprint);
    refusal.is_some()
}

pub(super) fn is_queued(claim: &Holding) -> bool {
    claim.status == ClaimStatus::Queued
}
