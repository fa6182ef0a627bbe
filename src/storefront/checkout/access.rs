//! Decides who may see an order's checkout page, and routes the request.

use anyhow::Result;
use hyper::StatusCode;
use url::Url;

use super::CheckoutService;
use super::page::{CONTEXT_COOKIE, CheckoutPage};
use crate::http::Reply;
use crate::sale::{Order, OrderId};
use crate::storefront::pages::{
    Localizer, Page, PageRequest, ReturnContext, create_link, strip_origin,
};
use crate::storefront::signed_token::Purpose;

impl CheckoutService {
    fn read_context(&self, request: &PageRequest, order: Option<&Order>) -> ReturnContext {
        let sale = order.map(|order| order.sale.clone());
        request
            .get_cookie(CONTEXT_COOKIE)
            .and_then(|cookie| {
                self.signer
                    .verify::<ReturnContext>(Purpose::CheckoutContext, &cookie)
            })
            .filter(|context| context.sale == sale && request.get_field("return_to").is_empty())
            .filter(|context| ["", &context.lang].contains(&request.get_field("lang")))
            .unwrap_or_else(|| self.pages.build_context(sale, request))
    }

    /// Without `pay` or `session` it changes nothing, since mail scanners open every link.
    pub async fn handle_request(&self, request: &PageRequest) -> Result<Reply> {
        let detail = match request.get_field("order").parse::<OrderId>() {
            Ok(id) => self.worker.find_order(id).await?,
            Err(_) => None,
        };
        let context = self.read_context(request, detail.as_ref().map(|detail| &detail.order));
        let localizer = self.pages.load_localizer(&context).await;
        let Some(detail) = detail else {
            return self.render_sign_in_prompt(None, &context, &localizer);
        };
        let order = &detail.order;
        let has_pass = self
            .payment_links
            .is_valid_pass(order.id, request.get_field("pass"));
        if !has_pass
            && !self
                .buyer_sessions
                .is_signed_in_as(&order.buyer, request)
                .await?
        {
            return self.render_sign_in_prompt(Some(order.id), &context, &localizer);
        }
        let page = CheckoutPage {
            service: self,
            detail,
            context,
            localizer,
        };
        // Only our own pages have the pass, so no other site can click for the buyer.
        if has_pass && !request.get_field("pay").is_empty() {
            return page.start_payment(request).await;
        }
        match (&self.stripe, request.get_field("session")) {
            (Some(stripe), session_id) if !session_id.is_empty() => {
                page.handle_stripe_return(stripe, session_id).await
            }
            _ => page.render_order(None),
        }
    }

    /// Reveals nothing about the order.
    fn render_sign_in_prompt(
        &self,
        order: Option<OrderId>,
        context: &ReturnContext,
        localizer: &Localizer<'_>,
    ) -> Result<Reply> {
        let id = order.map(|id| id.to_string()).unwrap_or_default();
        let checkout_url = self
            .pages
            .build_url("/checkout", &context.to_query(&[("order", &id)]));
        let sale_sign_in_url = localizer
            .sale
            .as_ref()
            .and_then(|sale| Url::parse(sale.sign_in_url.as_ref()?).ok());
        let sign_in_url = sale_sign_in_url.or_else(|| {
            self.has_sign_in
                .then(|| self.pages.build_url("/sign-in", &[]))
        });
        let button = sign_in_url.filter(|_| order.is_some()).and_then(|mut url| {
            let checkout_context = ReturnContext {
                return_to: checkout_url.to_string(),
                ..context.clone()
            };
            url.query_pairs_mut()
                .extend_pairs(checkout_context.to_query(&[]));
            create_link(localizer.translate("sign_in"), url)
        });
        let page = Page {
            screen: "not_yours",
            heading: localizer.translate("store_not_yours"),
            paragraphs: vec![localizer.translate("store_not_yours_text")],
            link: create_link(localizer.translate("store_back"), &context.return_to),
            token_action: Some(strip_origin(&checkout_url)),
            status: if order.is_some() {
                StatusCode::FORBIDDEN
            } else {
                StatusCode::NOT_FOUND
            },
            button,
            ..Page::default()
        };
        self.pages.render_page(localizer, page)
    }
}
