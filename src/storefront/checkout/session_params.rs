//! The parameters of a Checkout Session.

use anyhow::Result;
use serde_json::json;
use url::Url;

use crate::sale::{ClaimId, Order, OrderId, Position, Time};
use crate::storefront::clients::stripe::{Params, build_params, select_locale, to_stripe_amount};

const PROBE_NAME: &str = "flashsale health check";

/// What the buyer is shown at Stripe.
#[derive(Clone)]
pub(super) struct SessionRequest {
    pub order: Order,
    pub product_name: String,
    pub lang: String,
    pub email: Option<String>,
    /// Stripe appends the session's id after a payment.
    pub return_url: Url,
}

impl SessionRequest {
    /// For an order that exists in no ledger. Its session is never shown to anyone.
    pub fn create_probe(site: &str) -> Result<Self> {
        let id = OrderId {
            position: Position(0),
            claim: ClaimId(rand::random()),
        };
        let order = json!({
            "id": id,
            "sale": "check",
            "buyer": "check@example.com",
            "sku": "check",
            "quantity": 1,
            "unit_price": "20.00",
            "currency": "USD",
            "state": "reserved",
            "version": 1,
            "created_at": Time::now(),
        });
        Ok(Self {
            order: serde_json::from_value(order)?,
            product_name: PROBE_NAME.into(),
            lang: "en".into(),
            email: None,
            return_url: format!("{site}/checkout?order={id}").parse()?,
        })
    }

    /// No parameter depends on the clock, so that repeated clicks share an idempotency key.
    pub fn to_params(&self, site: &str, shipping_countries: &[String]) -> Result<Params> {
        let Self {
            order,
            product_name,
            return_url,
            ..
        } = self;
        let id = order.id.to_string();
        let unit_amount = to_stripe_amount(order.unit_price, order.currency)?;
        let mut params = build_params([
            ("mode", "payment"),
            // Cards, with Apple Pay and Google Pay, can be held and are decided at once.
            ("allowed_payment_method_types[0]", "card"),
            ("payment_intent_data[capture_method]", "manual"),
            ("adaptive_pricing[enabled]", "false"),
            // An account's default may turn it on, and it refuses inline prices and shipping.
            ("managed_payments[enabled]", "false"),
            ("locale", select_locale(&self.lang)),
            ("line_items[0][quantity]", &order.quantity.to_string()),
            (
                "line_items[0][price_data][currency]",
                &order.currency.code().to_lowercase(),
            ),
            (
                "line_items[0][price_data][unit_amount]",
                &unit_amount.to_string(),
            ),
            (
                "line_items[0][price_data][product_data][name]",
                product_name,
            ),
            ("client_reference_id", &id),
            (
                "success_url",
                &format!("{return_url}&session={{CHECKOUT_SESSION_ID}}"),
            ),
            ("cancel_url", return_url.as_str()),
            ("metadata[flashsale_order]", &id),
            ("metadata[flashsale_site]", site),
            (
                "payment_intent_data[description]",
                &format!("{} × {product_name}", order.quantity),
            ),
        ]);
        // With these, `sale recover` can write back an order that the ledger has lost.
        let metadata = [
            ("flashsale_order", id),
            ("flashsale_site", site.into()),
            ("flashsale_sale", order.sale.to_string()),
            ("flashsale_buyer", order.buyer.to_string()),
            ("flashsale_unit_price", order.unit_price.to_string()),
            ("sku", order.sku.clone()),
        ];
        params.extend(
            metadata.map(|(key, value)| (format!("payment_intent_data[metadata][{key}]"), value)),
        );
        params.extend(
            self.email
                .clone()
                .map(|email| ("customer_email".into(), email)),
        );
        for (index, country) in shipping_countries.iter().enumerate() {
            params.push((
                format!("shipping_address_collection[allowed_countries][{index}]"),
                country.clone(),
            ));
        }
        Ok(params)
    }
}
