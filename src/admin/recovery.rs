//! Dealing with a sale whose commits Postgres has lost.

use super::call::{Answer, Call};
use crate::http;
use crate::worker::Resolution;

async fn resolve(call: Call, resolution: Resolution) -> Answer {
    Ok(http::ok(
        &call
            .worker
            .recoverer
            .resolve(&call.author, &call.sale()?, resolution)
            .await?,
    ))
}

pub(super) async fn show(call: Call) -> Answer {
    resolve(call, Resolution::OnlyShow).await
}

pub(super) async fn write_back(call: Call) -> Answer {
    resolve(call, Resolution::WriteBack).await
}

pub(super) async fn discard(call: Call) -> Answer {
    resolve(call, Resolution::Discard).await
}
