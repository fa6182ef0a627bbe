//! The orders API, as a shop calls it.

use std::time::Duration;

use reqwest::{Method, StatusCode};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use url::Url;

use crate::api::{
    CheckoutHeartbeat, DuePayment, DuePayments, HeartbeatReply, NotificationBatch,
    NotificationExchange, OrderDetail, Payment, PaymentLease, PaymentList, PaymentOutcome,
    PaymentRefusal, PaymentSearch,
};
use crate::sale::{OrderId, PaymentAction, PaymentReport, Time};
use crate::secret::Secret;

const MAX_ATTEMPTS: u32 = 3;
const RETRY_DELAY: Duration = Duration::from_millis(400);

type Result<T> = std::result::Result<T, WorkerError>;

#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    #[error("FLASHSALE_ORDERS_TOKEN is not set")]
    NoToken,
    /// The outcome is unknown.
    #[error("the worker is unreachable")]
    Transport(#[source] reqwest::Error),
    #[error("the worker returned {0}: {1}")]
    Status(StatusCode, String),
    #[error("the worker's reply is invalid")]
    InvalidReply(#[from] serde_json::Error),
}

impl From<reqwest::Error> for WorkerError {
    fn from(error: reqwest::Error) -> Self {
        Self::Transport(error.without_url())
    }
}

impl WorkerError {
    pub fn is_invalid_request(&self) -> bool {
        matches!(self, Self::Status(StatusCode::BAD_REQUEST, _))
    }

    /// A repeat of the request would get the same reply.
    fn is_permanent(&self) -> bool {
        match self {
            Self::NoToken => true,
            Self::Transport(_) | Self::InvalidReply(_) => false,
            Self::Status(status, _) => status.is_client_error(),
        }
    }
}

fn ignore_status<T>(result: Result<T>, ignored_status: StatusCode) -> Result<Option<T>> {
    match result {
        Err(WorkerError::Status(status, _)) if status == ignored_status => Ok(None),
        result => result.map(Some),
    }
}

#[derive(Clone)]
pub struct WorkerClient {
    client: reqwest::Client,
    url: Url,
    token: Option<Secret>,
}

impl WorkerClient {
    pub fn new(client: reqwest::Client, url: Url, token: Option<Secret>) -> Self {
        Self { client, url, token }
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    async fn send_once<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&impl Serialize>,
    ) -> Result<T> {
        let token = self.token.as_ref().ok_or(WorkerError::NoToken)?;
        let url = format!("{}/v1/{path}", self.url.as_str().trim_end_matches('/'));
        let mut request = self.client.request(method, url).bearer_auth(token.expose());
        if let Some(body) = body {
            request = request.json(body);
        }
        let reply = request.send().await?;
        let status = reply.status();
        // A 204 has no body, and reads as null.
        let body: Value = serde_json::from_slice(&reply.bytes().await?).unwrap_or_default();
        if status.is_success() {
            return Ok(T::deserialize(body)?);
        }
        let detail = body["detail"].as_str().unwrap_or_default();
        Err(WorkerError::Status(status, detail.into()))
    }

    /// Every route that is called through this is idempotent.
    async fn send_with_retry<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&impl Serialize>,
    ) -> Result<T> {
        for attempt in 1..MAX_ATTEMPTS {
            match self.send_once(method.clone(), path, body).await {
                Err(error) if !error.is_permanent() => {}
                result => return result,
            }
            tokio::time::sleep(RETRY_DELAY * attempt).await;
        }
        self.send_once(method, path, body).await
    }

    async fn post_json<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.send_with_retry(Method::POST, path, Some(body)).await
    }

    pub async fn get_order(&self, id: OrderId) -> Result<OrderDetail> {
        self.send_with_retry(Method::GET, &format!("orders/{id}"), None::<&()>)
            .await
    }

    pub async fn find_order(&self, id: OrderId) -> Result<Option<OrderDetail>> {
        ignore_status(self.get_order(id).await, StatusCode::NOT_FOUND)
    }

    /// A conflict means that the order has ended or is paid, which the caller reads afterwards.
    async fn change_order(&self, id: OrderId, action: &str, body: &impl Serialize) -> Result<()> {
        let path = format!("orders/{id}/{action}");
        let result = self.post_json::<IgnoredAny>(&path, body).await;
        ignore_status(result, StatusCode::CONFLICT).map(drop)
    }

    pub async fn confirm_order(&self, id: OrderId, reference: &str) -> Result<()> {
        self.change_order(id, "confirm", &json!({"reference": reference}))
            .await
    }

    /// Never shortens the deadline.
    pub async fn extend_order(&self, id: OrderId, pay_by: Time) -> Result<()> {
        self.change_order(id, "extend", &json!({"pay_by": pay_by}))
            .await
    }

    pub async fn report_refusal(&self, id: OrderId, detail: String) -> Result<()> {
        self.change_order(id, "payment-refusal", &PaymentRefusal { detail })
            .await
    }

    pub async fn report_payment(&self, report: &PaymentReport) -> Result<PaymentAction> {
        let outcome: PaymentOutcome = self.post_json("payments", report).await?;
        Ok(outcome.action)
    }

    /// For a caller that retries by itself.
    pub async fn report_payment_once(&self, report: &PaymentReport) -> Result<PaymentAction> {
        let outcome: PaymentOutcome = self
            .send_once(Method::POST, "payments", Some(report))
            .await?;
        Ok(outcome.action)
    }

    pub async fn search_payments(&self, references: Vec<String>) -> Result<Vec<Payment>> {
        let search = PaymentSearch { references };
        let list: PaymentList = self.post_json("payments/search", &search).await?;
        Ok(list.payments)
    }

    pub async fn lease_payments(&self, lease: &PaymentLease) -> Result<Vec<DuePayment>> {
        let due: DuePayments = self
            .send_once(Method::POST, "payments/lease", Some(lease))
            .await?;
        Ok(due.payments)
    }

    pub async fn exchange_notifications(
        &self,
        exchange: &NotificationExchange,
    ) -> Result<NotificationBatch> {
        self.send_once(Method::POST, "notifications/lease", Some(exchange))
            .await
    }

    pub async fn send_heartbeat(&self, heartbeat: &CheckoutHeartbeat) -> Result<HeartbeatReply> {
        self.send_once(Method::PUT, "checkout-heartbeat", Some(heartbeat))
            .await
    }
}
