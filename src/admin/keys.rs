//! Named keys, and who the caller is.

use hyper::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::call::{Answer, Call};
use crate::http;
use crate::ledger::{Key, Role};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewKey {
    name: String,
    role: Role,
}

#[derive(Serialize, ToSchema)]
pub(super) struct IssuedKey {
    #[serde(flatten)]
    key: Key,
    /// It is not shown again.
    token: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct KeyList {
    keys: Vec<Key>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Me<'a> {
    name: &'a str,
    role: Option<Role>,
    /// The worker's `FLASHSALE_URL`, where buyers find the sales.
    url: Option<&'a str>,
    /// Its `FLASHSALE_STOREFRONT_URL`.
    storefront_url: Option<&'a str>,
}

pub(super) async fn me(call: Call) -> Answer {
    let addresses = &call.site.addresses;
    Ok(http::ok(&Me {
        name: &call.author.actor,
        role: call.role,
        url: addresses.edge.as_deref(),
        storefront_url: addresses.storefront.as_deref(),
    }))
}

pub(super) async fn list(call: Call) -> Answer {
    Ok(http::ok(&KeyList {
        keys: call.worker.keys.list().await?,
    }))
}

pub(super) async fn add(call: Call) -> Answer {
    let NewKey { name, role } = call.json()?;
    let (key, token) = call.worker.keys.add(&call.author, &name, role).await?;
    Ok(http::json(StatusCode::CREATED, &IssuedKey { key, token }))
}

pub(super) async fn revoke(call: Call) -> Answer {
    call.worker
        .keys
        .revoke(&call.author, &call.param::<String>("name")?)
        .await?;
    Ok(http::empty(StatusCode::NO_CONTENT))
}
