//! The fields of Stripe's objects that the storefront reads.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Metadata {
    pub flashsale_order: String,
    /// The storefront's origin, which marks its payments among the account's others.
    pub flashsale_site: String,
    pub flashsale_sale: String,
    pub flashsale_buyer: String,
    pub flashsale_unit_price: String,
    /// On a refund: the id of the ledger's request.
    pub flashsale_refund: Option<String>,
    pub sku: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionStatus {
    Open,
    Complete,
    Expired,
}

#[derive(Debug, Deserialize)]
pub struct Session {
    pub id: String,
    pub status: SessionStatus,
    pub url: Option<String>,
    pub payment_intent: Option<String>,
    pub metadata: Option<Metadata>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IntentStatus {
    RequiresCapture,
    Processing,
    Succeeded,
    Canceled,
    /// It waits for the buyer, perhaps after a decline.
    #[serde(other)]
    Unauthorized,
}

#[derive(Debug, Deserialize)]
pub struct Intent {
    pub id: String,
    pub status: IntentStatus,
    /// In lower case.
    pub currency: String,
    /// As authorized.
    pub amount: i64,
    #[serde(default)]
    pub amount_received: i64,
    pub latest_charge: Option<Charge>,
    #[serde(default)]
    pub metadata: Metadata,
}

#[derive(Debug, Deserialize)]
pub struct Charge {
    /// Without failed refunds.
    pub amount_refunded: i64,
    #[serde(default)]
    pub disputed: bool,
}

impl Intent {
    pub fn get_refunded_amount(&self) -> i64 {
        self.latest_charge
            .as_ref()
            .map_or(0, |charge| charge.amount_refunded)
    }

    pub fn is_disputed(&self) -> bool {
        self.latest_charge
            .as_ref()
            .is_some_and(|charge| charge.disputed)
    }
}

#[derive(Debug, Deserialize)]
pub struct Refund {
    pub id: String,
    pub payment_intent: Option<String>,
    pub amount: i64,
    pub status: Option<String>,
    pub failure_reason: Option<String>,
    /// In Unix seconds.
    pub created: i64,
    pub metadata: Option<Metadata>,
}

#[derive(Debug, Deserialize)]
pub struct Dispute {
    pub id: String,
    pub payment_intent: Option<String>,
    pub amount: i64,
    pub status: String,
    pub reason: Option<String>,
}

/// A webhook endpoint of API v1, or an event destination of API v2.
#[derive(Deserialize)]
pub struct Webhook {
    pub url: Option<String>,
    pub webhook_endpoint: Option<WebhookTarget>,
    pub status: String,
    pub enabled_events: Vec<String>,
}

#[derive(Deserialize)]
pub struct WebhookTarget {
    pub url: Option<String>,
}

impl Webhook {
    pub fn get_url(&self) -> Option<&str> {
        let nested_url = self
            .webhook_endpoint
            .as_ref()
            .and_then(|target| target.url.as_deref());
        self.url.as_deref().or(nested_url)
    }
}

#[derive(Deserialize)]
pub struct List<T> {
    pub data: Vec<T>,
    #[serde(default)]
    pub has_more: bool,
}

/// An object of a list that is paginated by id.
pub trait Listable: serde::de::DeserializeOwned {
    const PATH: &'static str;

    fn get_id(&self) -> &str;
}

macro_rules! impl_listable {
    ($($object:ty => $path:literal),*) => {$(
        impl Listable for $object {
            const PATH: &'static str = $path;

            fn get_id(&self) -> &str {
                &self.id
            }
        }
    )*};
}

impl_listable!(
    Session => "v1/checkout/sessions",
    Intent => "v1/payment_intents",
    Refund => "v1/refunds",
    Dispute => "v1/disputes"
);
