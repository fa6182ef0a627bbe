//! Who is calling, and whether they may.

use hyper::header::HeaderMap;

use crate::http;
use crate::ledger::Role;
use crate::sale::{Code, Refusal};
use crate::secret::Secret;
use crate::worker::Worker;

/// Each list may hold a second token, during a rotation.
pub struct Tokens {
    pub admin: Vec<Secret>,
    pub orders: Vec<Secret>,
}

/// What a route needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Right {
    Anyone,
    Read,
    ReadOrders,
    ChangeOrders,
    /// For a checkout: payment reports, the mail queue and the heartbeat.
    RunCheckout,
    Support,
    Manage,
}

pub(super) struct Actor {
    pub name: String,
    /// `None` for the orders token.
    pub role: Option<Role>,
}

impl Actor {
    fn require(self, right: Right) -> Result<Self, Refusal> {
        let limit = match (self.role, right) {
            (Some(Role::Admin), _)
            | (Some(Role::Support), Right::ChangeOrders | Right::Support)
            | (Some(_), Right::Read)
            | (_, Right::Anyone | Right::ReadOrders)
            | (None, Right::ChangeOrders | Right::RunCheckout) => return Ok(self),
            (Some(Role::Support), _) => {
                "A support key may read, change orders, block and resolve incidents. This needs an admin's."
            }
            (Some(Role::Viewer), _) => "A viewer's key may only read sales, orders and buyers.",
            (None, _) => {
                "The orders token is good only for orders, payments, the checkout's heartbeat and reading events."
            }
        };
        Err(Refusal::new(Code::Forbidden, limit))
    }
}

impl Tokens {
    /// `None` for a route that is open to anyone.
    pub(super) async fn authorize(
        &self,
        worker: &Worker,
        headers: &HeaderMap,
        right: Right,
    ) -> Result<Option<Actor>, Refusal> {
        if right == Right::Anyone {
            return Ok(None);
        }
        let offered = http::bearer(headers).ok_or(Code::Unauthenticated)?;
        let is_among = |tokens: &[Secret]| tokens.iter().any(|token| token.matches(offered));
        let (name, role) = if is_among(&self.admin) {
            ("admin".into(), Some(Role::Admin))
        } else if is_among(&self.orders) {
            ("orders".into(), None)
        } else {
            let key = worker
                .keys
                .find(offered)
                .await?
                .ok_or(Code::Unauthenticated)?;
            (key.name, Some(key.role))
        };
        Actor { name, role }.require(right).map(Some)
    }
}
