//! Links that let their bearer pay one order on any device, and do nothing else.

use std::time::Duration;

use url::Url;

use super::pages::build_url;
use super::signed_token::{Purpose, TokenSigner};
use crate::sale::{Order, OrderId, Time};

const LIFETIME: Duration = Duration::from_hours(30 * 24);
pub(super) const MAX_TIME_AT_STRIPE: Duration = Duration::from_hours(1);

#[derive(Clone)]
pub(super) struct PaymentLinks {
    pub public_url: Url,
    pub signer: TokenSigner,
}

impl PaymentLinks {
    /// Deterministic within each `LIFETIME` from the order's creation, since it is a session parameter.
    pub fn sign_pass(&self, order: &Order) -> String {
        let mut expires_at = order.created_at.plus(LIFETIME);
        while expires_at < Time::now().plus(MAX_TIME_AT_STRIPE) {
            expires_at = expires_at.plus(LIFETIME);
        }
        self.signer
            .sign(Purpose::PaymentLink, &order.id, expires_at)
    }

    pub fn is_valid_pass(&self, order: OrderId, pass: &str) -> bool {
        self.signer.verify(Purpose::PaymentLink, pass) == Some(order)
    }

    pub fn build_url(&self, order: &Order, extra_query: &[(&str, &str)]) -> Url {
        let id = order.id.to_string();
        let pass = self.sign_pass(order);
        let query = [&[("order", &*id), ("pass", &*pass)], extra_query].concat();
        build_url(&self.public_url, "/checkout", &query)
    }
}
