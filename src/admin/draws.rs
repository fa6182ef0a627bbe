//! A draw's entrants, and its proof.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::call::{Answer, Call};
use super::listing::{cut_page, page_size};
use crate::http;
use crate::sale::{Entrant, Refusal};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Query {
    limit: Option<usize>,
    after: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct EntrantPage {
    entrants: Vec<Entrant>,
    next: Option<String>,
}

pub(super) async fn entrants(call: Call) -> Answer {
    let Query { limit, after } = call.query()?;
    let limit = page_size(limit)?;
    let sales = &call.worker.sales;
    let record = sales.get(&call.sale()?).await?;
    let mut entrants = sales
        .entrants(&record, after.unwrap_or(0), limit + 1)
        .await?;
    let next = cut_page(&mut entrants, limit, |entrant| entrant.arrival.to_string());
    Ok(http::ok(&EntrantPage { entrants, next }))
}

pub(super) async fn proof(call: Call) -> Answer {
    let sales = call.worker.sales.clone();
    let record = Arc::new(sales.get(&call.sale()?).await?);
    if record.progress.proof_parts == 0 {
        return Err(Refusal::no_proof());
    }
    let parts = stream::iter(0..record.progress.proof_parts).then(move |part| {
        let sales = sales.clone();
        let record = record.clone();
        async move { sales.proof_part(&record, part).await.map(Bytes::from) }
    });
    let mut reply = http::streamed(parts);
    reply
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Ok(reply)
}
