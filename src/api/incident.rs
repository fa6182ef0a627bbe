//! Incidents as operators read them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::sale::{IncidentKind, Time, json_schema};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct IncidentId(pub i64);

json_schema!(IncidentId, {"type": "string", "pattern": "^inc_[0-9]{1,18}$"});

impl fmt::Display for IncidentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "inc_{}", self.0)
    }
}

impl FromStr for IncidentId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text
            .strip_prefix("inc_")
            .and_then(|digits| digits.parse().ok());
        number
            .map(Self)
            .ok_or_else(|| format!("{text:?} is not an incident id, such as inc_7"))
    }
}

impl TryFrom<String> for IncidentId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<IncidentId> for String {
    fn from(id: IncidentId) -> Self {
        id.to_string()
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Incident {
    pub id: IncidentId,
    pub kind: IncidentKind,
    pub sale: Option<String>,
    pub order: Option<String>,
    /// The payment's id at its provider.
    pub reference: Option<String>,
    /// What is wrong, and what to do.
    pub detail: String,
    pub opened_at: Time,
    pub resolved_at: Option<Time>,
    /// A key's name. Null while it is open, and if its cause went away.
    pub resolved_by: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct IncidentPage {
    pub incidents: Vec<Incident>,
    pub next: Option<String>,
}

/// The provider will not take the payment of one order, although it takes others.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PaymentRefusal {
    /// The provider's explanation. It must not name the buyer.
    pub detail: String,
}
