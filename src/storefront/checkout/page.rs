//! The checkout page of one order, before and after Stripe.

use anyhow::Result;
use hyper::StatusCode;
use url::Url;

use super::payments::SyncOutcome;
use super::session_params::SessionRequest;
use super::sessions::SessionOutcome;
use super::{CheckoutService, StripeCheckout};
use crate::api::OrderDetail;
use crate::http::Reply;
use crate::log::warn_sparsely;
use crate::sale::{DeadlineStop, MoneyStatus, OrderState, PaymentKind, PaymentState, Time};
use crate::storefront::identity::Identity;
use crate::storefront::pages::{
    Form, Localizer, Page, PageRequest, ReturnContext, create_link, redirect_to, strip_origin,
};
use crate::storefront::payment_link::MAX_TIME_AT_STRIPE;
use crate::storefront::signed_token::Purpose;

/// Stripe's return URL is the same for every click, so this holds the buyer's return context.
pub(super) const CONTEXT_COOKIE: &str = "flashsale_checkout";
const FREE_ORDER_REFERENCE: &str = "free";

pub(super) struct CheckoutPage<'a> {
    pub service: &'a CheckoutService,
    pub detail: OrderDetail,
    pub context: ReturnContext,
    pub localizer: Localizer<'a>,
}

impl CheckoutPage<'_> {
    fn build_url(&self, fields: &[(&str, &str)]) -> Url {
        self.service
            .payment_links
            .build_url(&self.detail.order, &self.context.to_query(fields))
    }

    fn render_page(&self, page: Page) -> Result<Reply> {
        let link = create_link(
            self.localizer.translate("store_back"),
            &self.context.return_to,
        );
        self.service
            .pages
            .render_page(&self.localizer, Page { link, ..page })
    }

    fn is_overdue(&self) -> bool {
        let OrderDetail {
            order,
            deadline_stopped_by,
            ..
        } = &self.detail;
        deadline_stopped_by.is_none() && order.pay_by.is_some_and(|pay_by| pay_by <= Time::now())
    }

    /// An authorization that the ledger has yet to accept or void.
    fn has_undecided_payment(&self) -> bool {
        let mut entries = self.detail.payments.iter();
        entries.any(|entry| {
            entry.kind == PaymentKind::Authorization && entry.state == PaymentState::Requested
        })
    }

    fn is_payable(&self) -> bool {
        self.detail.order.state == OrderState::Reserved
            && !self.is_overdue()
            && !self.has_undecided_payment()
    }

    fn build_pay_form(&self) -> Form {
        let Self {
            localizer,
            detail: OrderDetail { order, .. },
            ..
        } = self;
        let total = localizer.format_price(order.total(), order.currency);
        Form {
            action: strip_origin(&self.build_url(&[("pay", "1")])),
            field: None,
            button: match order.is_free() {
                true => localizer.translate("store_confirm"),
                false => localizer.translate_with("store_pay", &[("price", &total)]),
            },
        }
    }

    /// `problem_key` names a text about the payment that the buyer has just attempted.
    pub fn render_order(&self, problem_key: Option<&str>) -> Result<Reply> {
        let Self {
            localizer, detail, ..
        } = self;
        let order = &detail.order;
        if detail.capture_pending
            || (order.state == OrderState::Reserved && self.has_undecided_payment())
        {
            return self.render_waiting("store_confirming_text", &[]);
        }
        let (screen, heading_key) = match order.state {
            OrderState::Reserved if self.is_overdue() => ("overdue", "overdue"),
            OrderState::Reserved => ("won", "store_checkout"),
            OrderState::Paid => ("paid", "paid"),
            OrderState::Expired => ("expired", "expired"),
            OrderState::Cancelled => ("cancelled", "cancelled"),
        };
        let item = localizer.format_item(&order.sku, order.quantity);
        let mut page = Page {
            screen,
            heading: localizer.translate(heading_key),
            problem: problem_key.map(|key| localizer.translate(key)),
            paragraphs: vec![
                localizer.translate_with(&format!("{screen}_text"), &[("what", &item)]),
            ],
            refresh_url: (screen == "overdue").then(|| self.build_url(&[]).into()),
            ..Page::default()
        };
        if self.is_payable() {
            page.form = Some(self.build_pay_form());
            match (detail.deadline_stopped_by, order.pay_by) {
                (Some(DeadlineStop::Paused), _) => {
                    page.paragraphs.push(localizer.translate("deadline_held"))
                }
                (Some(DeadlineStop::Checkout), _) => page
                    .paragraphs
                    .push(localizer.translate("deadline_stopped")),
                (_, pay_by) => {
                    let reload_url = strip_origin(&self.build_url(&[]));
                    page.deadline =
                        pay_by.map(|time| localizer.describe_deadline(time, reload_url));
                }
            }
        }
        let has_no_payment = detail.payments.is_empty();
        let knows_all_payments =
            self.service.stripe.is_some() && has_no_payment && problem_key.is_none();
        page.paragraphs.extend(localizer.explain_order(
            order,
            detail.reason,
            detail.money,
            knows_all_payments,
        ));
        page.paragraphs.push(localizer.format_order_line(order));
        self.render_page(page)
    }

    async fn reload_order(&mut self) -> Result<()> {
        self.detail = self.service.worker.get_order(self.detail.order.id).await?;
        Ok(())
    }

    /// The browser repeats the request with `fields`.
    fn render_waiting(&self, text_key: &str, fields: &[(&str, &str)]) -> Result<Reply> {
        self.render_page(Page {
            screen: "waiting",
            heading: self.localizer.translate("loading"),
            paragraphs: vec![self.localizer.translate(text_key)],
            status: StatusCode::SERVICE_UNAVAILABLE,
            refresh_url: Some(self.build_url(fields).into()),
            ..Page::default()
        })
    }

    async fn build_session_request(&self, request: &PageRequest) -> SessionRequest {
        let Self {
            service,
            localizer,
            detail: OrderDetail { order, .. },
            ..
        } = self;
        // A payment link may have been forwarded, and Stripe's page shows the address.
        let is_buyer = service
            .buyer_sessions
            .is_signed_in_as(&order.buyer, request)
            .await;
        let identity = Identity::parse(order.buyer.as_str()).filter(|_| is_buyer.unwrap_or(false));
        SessionRequest {
            order: order.clone(),
            product_name: format!(
                "{}: {}",
                localizer.get_title(),
                localizer.format_item(&order.sku, 1)
            ),
            lang: localizer.lang.clone(),
            email: identity.map(|identity| identity.address.to_string()),
            return_url: service
                .payment_links
                .build_url(order, &[("lang", &localizer.requested_lang)]),
        }
    }

    pub async fn start_payment(mut self, request: &PageRequest) -> Result<Reply> {
        let CheckoutService { worker, stripe, .. } = self.service;
        let id = self.detail.order.id;
        if !self.is_payable() {
            return self.render_order(None);
        }
        if self.detail.order.is_free() {
            worker.confirm_order(id, FREE_ORDER_REFERENCE).await?;
            return redirect_to(self.build_url(&[]).as_str());
        }
        let Some(stripe) = stripe else {
            worker
                .report_refusal(id, "FLASHSALE_STRIPE_KEY is not set".into())
                .await?;
            self.reload_order().await?;
            return self.render_order(Some("store_cannot_pay"));
        };
        let open_session = async {
            stripe
                .sessions
                .open_session(self.build_session_request(request).await)
                .await
        };
        let problem_key = match stripe.deadlines.run_with_extension(id, open_session).await {
            Ok(SessionOutcome::Open(url)) => return self.redirect_to_stripe(&url),
            Ok(SessionOutcome::NothingToPay) => None,
            Ok(SessionOutcome::Refused(_)) => Some("store_cannot_pay"),
            Err(error) => {
                warn_sparsely!("a buyer waits for Stripe: {error:#}");
                stripe.payments.counter.increment("waited_for_stripe");
                return self.render_waiting("store_waiting_text", &[("pay", "1")]);
            }
        };
        self.reload_order().await?;
        self.render_order(problem_key)
    }

    fn redirect_to_stripe(&self, url: &str) -> Result<Reply> {
        let CheckoutService { signer, pages, .. } = self.service;
        let cookie = signer.sign(
            Purpose::CheckoutContext,
            &self.context,
            Time::now().plus(MAX_TIME_AT_STRIPE),
        );
        let mut reply = redirect_to(url)?;
        pages.set_cookie(&mut reply, CONTEXT_COOKIE, &cookie, MAX_TIME_AT_STRIPE)?;
        Ok(reply)
    }

    pub async fn handle_stripe_return(
        mut self,
        stripe: &StripeCheckout,
        session_id: &str,
    ) -> Result<Reply> {
        let id = self.detail.order.id;
        let sync_return = stripe.sessions.sync_return(id, session_id);
        let outcome = stripe
            .deadlines
            .run_with_extension(id, sync_return)
            .await
            .unwrap_or(SyncOutcome::Pending);
        self.reload_order().await?;
        let is_explained = self.detail.money == Some(MoneyStatus::NotCharged);
        match (outcome, self.detail.order.state) {
            // A restored ledger may have yet to learn of the capture.
            (SyncOutcome::Pending, _) | (SyncOutcome::Captured, OrderState::Reserved) => {
                self.render_waiting("store_confirming_text", &[("session", session_id)])
            }
            (SyncOutcome::NotCharged, _) if !is_explained => {
                self.render_order(Some("store_not_charged"))
            }
            _ => self.render_order(None),
        }
    }
}
