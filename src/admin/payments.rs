//! What a checkout reports of its provider's payments.

use hyper::StatusCode;

use super::call::{Answer, Call};
use super::listing::{MAX_PAGE, page_size};
use super::orders::MAX_REFERENCE_CHARS;
use crate::api::{
    DuePayments, PaymentLease, PaymentList, PaymentOutcome, PaymentRefusal, PaymentSearch,
};
use crate::http;
use crate::sale::{PaymentReport, Refusal, check_text};

const MAX_DETAIL_CHARS: usize = 1000;

pub(super) async fn report_payment(call: Call) -> Answer {
    let report = call.json::<PaymentReport>()?.normalize()?;
    let action = call.worker.payments.report(&call.author, report).await?;
    Ok(http::ok(&PaymentOutcome { action }))
}

pub(super) async fn search_payments(call: Call) -> Answer {
    let PaymentSearch { references } = call.json()?;
    if references.len() > MAX_PAGE {
        return Err(Refusal::invalid(format!(
            "references: at most {MAX_PAGE} are accepted"
        )));
    }
    for reference in &references {
        check_text("references", reference, MAX_REFERENCE_CHARS)?;
    }
    let payments = call.worker.payments.find(&references).await?;
    Ok(http::ok(&PaymentList { payments }))
}

pub(super) async fn lease_payments(call: Call) -> Answer {
    let PaymentLease { provider, limit } = call.json()?;
    check_text("provider", &provider, MAX_REFERENCE_CHARS)?;
    let payments = call
        .worker
        .payments
        .lease(&provider, page_size(Some(limit))?)
        .await?;
    Ok(http::ok(&DuePayments { payments }))
}

pub(super) async fn report_refusal(call: Call) -> Answer {
    let order = call.param("id")?;
    let PaymentRefusal { detail } = call.json()?;
    check_text("detail", &detail, MAX_DETAIL_CHARS)?;
    call.worker
        .payments
        .record_refusal(&call.author, order, &detail)
        .await?;
    Ok(http::empty(StatusCode::NO_CONTENT))
}
