//! The heartbeats of checkouts, and the mail queue that they lease.

use hyper::StatusCode;

use super::call::{Answer, Call};
use super::listing::MAX_PAGE;
use crate::api::{CheckoutHeartbeat, CheckoutList, CheckoutSelector, NotificationExchange};
use crate::http;
use crate::sale::{Refusal, check_text, to_single_line};

const MAX_URL_CHARS: usize = 2000;
const MAX_TEXT_CHARS: usize = 1000;
const MAX_CURRENCY_COUNT: usize = 300;
const TIMEOUT_SECONDS: std::ops::RangeInclusive<u16> = 2..=600;

fn check_checkout_url(text: &str) -> Result<(), Refusal> {
    check_text("checkout_url", text, MAX_URL_CHARS)?;
    match url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        true => Ok(()),
        false => Err(Refusal::invalid(format!(
            "checkout_url: {text:?} must start with https:// or http://"
        ))),
    }
}

fn normalize_heartbeat(mut heartbeat: CheckoutHeartbeat) -> Result<CheckoutHeartbeat, Refusal> {
    check_checkout_url(&heartbeat.checkout_url)?;
    if heartbeat
        .timeout_seconds
        .is_some_and(|seconds| !TIMEOUT_SECONDS.contains(&seconds))
    {
        return Err(Refusal::invalid("timeout_seconds: must be from 2 to 600"));
    }
    let is_code =
        |code: &String| code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase());
    let codes = heartbeat.price_limits.keys();
    if codes.len() > MAX_CURRENCY_COUNT || !codes.clone().all(is_code) {
        return Err(Refusal::invalid(format!(
            "price_limits: give at most {MAX_CURRENCY_COUNT} ISO 4217 codes, such as EUR"
        )));
    }
    let mut texts = Vec::from_iter(&mut heartbeat.detail);
    texts.extend(&mut heartbeat.provider);
    texts.extend(heartbeat.mail.as_mut().and_then(|mail| mail.error.as_mut()));
    texts.extend(
        heartbeat
            .reconciliation
            .as_mut()
            .map(|finished| &mut finished.ledger_instance),
    );
    if let Some(daemon) = &mut heartbeat.daemon {
        texts.extend([&mut daemon.host, &mut daemon.listen, &mut daemon.version]);
    }
    // A heartbeat that is refused counts as an outage, so its texts are truncated and not checked.
    for text in texts {
        *text = to_single_line(text, MAX_TEXT_CHARS);
    }
    Ok(heartbeat)
}

pub(super) async fn save_heartbeat(call: Call) -> Answer {
    let heartbeat = normalize_heartbeat(call.json()?)?;
    Ok(http::ok(
        &call.worker.checkouts.save_heartbeat(&heartbeat).await?,
    ))
}

/// Takes `checkout_url` in the query or in the body.
pub(super) async fn remove_checkout(call: Call) -> Answer {
    let CheckoutSelector { checkout_url } = match call.head.uri.query() {
        Some(_) => call.query()?,
        None => call.json()?,
    };
    check_checkout_url(&checkout_url)?;
    call.worker.checkouts.remove(&checkout_url).await?;
    Ok(http::empty(StatusCode::NO_CONTENT))
}

pub(super) async fn list_checkouts(call: Call) -> Answer {
    let checkouts = call.worker.checkouts.list().await?;
    Ok(http::ok(&CheckoutList { checkouts }))
}

pub(super) async fn exchange_notifications(call: Call) -> Answer {
    let request: NotificationExchange = call.json()?;
    if request.limit.max(request.results.len()) > MAX_PAGE {
        return Err(Refusal::invalid(format!(
            "limit and results: at most {MAX_PAGE} are accepted"
        )));
    }
    Ok(http::ok(
        &call.worker.notifications.exchange(&request).await?,
    ))
}
