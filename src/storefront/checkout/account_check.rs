//! Verifies, against a Stripe account in test mode, the behaviour that payment relies on.

use std::pin::pin;

use anyhow::{Context, Result, ensure};
use futures_util::TryStreamExt;

use super::session_params::SessionRequest;
use crate::sale::Time;
use crate::storefront::clients::stripe::{
    EXPAND_LISTED_CHARGES, Intent, IntentStatus, Refund, Session, SessionStatus, StripeClient,
    StripeError, build_params,
};
use crate::storefront::{Check, StripeOptions};

const SITE: &str = "https://stripe-check.example";
const REFUND_REQUEST: &str = "keep-1-0";

fn is_refused<T>(result: Result<T, StripeError>) -> bool {
    matches!(result, Err(StripeError::Refused(_)))
}

fn generate_key() -> String {
    format!("flashsale-check-{:x}", rand::random::<u128>())
}

async fn check_sessions(stripe: &StripeClient) -> Result<()> {
    let mut request = SessionRequest::create_probe(SITE)?;
    request.email = Some(request.order.buyer.to_string());
    let params = request.to_params(SITE, &["DE".into()])?;
    let key = generate_key();
    let session = stripe.create_session(params.clone(), &key).await?;
    ensure!(
        session.status == SessionStatus::Open && session.url.is_some(),
        "a new session is not open, or has no url"
    );
    let repeated_session = stripe.create_session(params.clone(), &key).await?;
    ensure!(
        repeated_session.id == session.id,
        "a repeated idempotency key created a second session"
    );

    let mut pages = pin!(stripe.list_pages::<Session>(build_params([("status", "open")])));
    let listed_session = pages
        .try_next()
        .await?
        .into_iter()
        .flatten()
        .find(|listed| listed.id == session.id);
    let metadata = listed_session
        .context("an open session is not listed")?
        .metadata
        .unwrap_or_default();
    ensure!(
        metadata.flashsale_order == request.order.id.to_string(),
        "a listed session lacks its metadata"
    );

    stripe.expire_session(&session.id).await?;
    ensure!(
        is_refused(stripe.expire_session(&session.id).await),
        "a session was expired twice"
    );
    let replayed_session = stripe.create_session(params, &key).await?;
    ensure!(
        replayed_session.status == SessionStatus::Expired,
        "a repeated idempotency key is not marked as a replay"
    );
    Ok(())
}

/// As Checkout would leave it, which cannot be filled in without a browser.
async fn authorize_payment(stripe: &StripeClient) -> Result<String> {
    let params = build_params([
        ("amount", "3000"),
        ("currency", "eur"),
        ("allowed_payment_method_types[0]", "card"),
        ("payment_method", "pm_card_visa"),
        ("capture_method", "manual"),
        ("confirm", "true"),
    ]);
    let intent = stripe.create_intent(params).await?;
    ensure!(
        intent.status == IntentStatus::RequiresCapture,
        "a test card was not authorized"
    );
    Ok(intent.id)
}

async fn check_capture_and_refund(stripe: &StripeClient) -> Result<()> {
    let id = authorize_payment(stripe).await?;
    let intent = stripe.capture_intent(&id, 2000).await?;
    ensure!(
        intent.status == IntentStatus::Succeeded,
        "a capture did not succeed at once"
    );
    ensure!(
        (intent.amount_received, intent.get_refunded_amount()) == (2000, 0),
        "a partial capture has unexpected amounts: {intent:?}"
    );
    ensure!(
        is_refused(stripe.capture_intent(&id, 1000).await),
        "a payment was captured twice"
    );
    ensure!(
        is_refused(stripe.void_intent(&id).await),
        "a captured payment was voided"
    );

    let key = generate_key();
    let create_refund =
        async |amount, key: &str| stripe.create_refund(&id, amount, REFUND_REQUEST, key).await;
    let refund = create_refund(500, &key).await?;
    ensure!(
        create_refund(500, &key).await?.id == refund.id,
        "a repeated idempotency key created a second refund"
    );
    ensure!(
        create_refund(600, &key).await.is_err(),
        "an idempotency key was accepted for another amount"
    );
    ensure!(
        is_refused(create_refund(1501, &generate_key()).await),
        "more was refunded than was captured"
    );
    let refunds = stripe.list_for_intent::<Refund>(&id).await?;
    let requests = Vec::from_iter(
        refunds
            .into_iter()
            .map(|refund| refund.metadata?.flashsale_refund),
    );
    ensure!(
        requests == [Some(REFUND_REQUEST.into())],
        "the list of refunds has the metadata {requests:?}"
    );

    let since = (Time::now().seconds() - 600).to_string();
    let filter = build_params([("created[gte]", &since), EXPAND_LISTED_CHARGES]);
    let intents: Vec<Intent> = stripe.list_pages(filter).try_concat().await?;
    let listed_intent = intents
        .iter()
        .find(|intent| intent.id == id)
        .context("a new payment is not listed")?;
    ensure!(
        listed_intent.get_refunded_amount() == 500,
        "a listed payment does not show its refund"
    );
    Ok(())
}

async fn check_void(stripe: &StripeClient) -> Result<()> {
    let id = authorize_payment(stripe).await?;
    ensure!(
        stripe.void_intent(&id).await?.status == IntentStatus::Canceled,
        "an authorized payment was not voided"
    );
    ensure!(
        is_refused(stripe.capture_intent(&id, 3000).await),
        "a voided payment was captured"
    );
    Ok(())
}

pub async fn check_stripe_account(options: &StripeOptions) -> Result<Vec<Check>> {
    let stripe = options.create_client(None)?;
    ensure!(
        stripe.is_sandbox(),
        "this makes payments, so it takes only a key that starts with sk_test_ or rk_test_"
    );
    Ok(vec![
        Check::new(
            "Stripe: creating, listing and expiring a Checkout Session",
            check_sessions(&stripe).await,
        ),
        Check::new(
            "Stripe: capturing, refunding and listing a payment",
            check_capture_and_refund(&stripe).await,
        ),
        Check::new("Stripe: voiding a payment", check_void(&stripe).await),
    ])
}
