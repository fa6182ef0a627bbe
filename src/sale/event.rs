//! What shops are told of orders and claims.

use serde::Serialize;
use serde_json::json;
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use super::{
    Buyer, Claim, ClaimId, ClaimState, ClaimStatus, Order, Reason, Record, Refusal, SaleId, Time,
};

/// A claim's events come in this order.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(into = "&str")]
pub enum EventType {
    #[strum(serialize = "claim.entered")]
    Entered,
    #[strum(serialize = "claim.standby")]
    Standby,
    #[strum(serialize = "claim.lost")]
    Lost,
    #[strum(serialize = "claim.withdrawn")]
    Withdrawn,
    #[strum(serialize = "order.reserved")]
    Reserved,
    #[strum(serialize = "order.paid")]
    Paid,
    #[strum(serialize = "order.expired")]
    Expired,
    #[strum(serialize = "order.cancelled")]
    Cancelled,
    #[strum(serialize = "order.changed")]
    Changed,
}

super::json_schema!(EventType, {
    "type": "string",
    "enum": EventType::VARIANTS.iter().map(|kind| kind.name()).collect::<Vec<_>>(),
});

impl EventType {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_of_an_order(self) -> bool {
        self >= Self::Reserved
    }

    /// For those who name no types: they take each event's `data` for an order.
    pub fn usual() -> Vec<Self> {
        Self::VARIANTS
            .iter()
            .copied()
            .filter(|kind| kind.is_of_an_order())
            .collect()
    }

    /// Each name is a type, `order.*` or `claim.*`. Gives each type once, in order.
    pub fn parse_all<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Vec<Self>, Refusal> {
        let mut types = Vec::new();
        for name in names.into_iter().map(str::trim) {
            let is_meant = |kind: &&Self| match name {
                "order.*" => kind.is_of_an_order(),
                "claim.*" => !kind.is_of_an_order(),
                _ => kind.name() == name,
            };
            let meant: Vec<_> = Self::VARIANTS.iter().filter(is_meant).collect();
            if meant.is_empty() {
                let known: Vec<_> = Self::VARIANTS.iter().map(|kind| kind.name()).collect();
                let known = known.join(", ");
                return Err(Refusal::invalid(format!(
                    "types: {name:?} is not one of {known}, order.* and claim.*"
                )));
            }
            types.extend(meant);
        }
        types.sort_unstable();
        types.dedup();
        if types.is_empty() {
            return Err(Refusal::invalid("types: give at least one"));
        }
        Ok(types)
    }

    /// The event for a claim that has just come to where it stands.
    pub fn of(claim: &Claim) -> Option<Self> {
        Some(match claim.state {
            ClaimState::Waiting if claim.place.is_some() => Self::Standby,
            ClaimState::Waiting if claim.is_draw_entry() => Self::Entered,
            // It has its event when it gets its place.
            ClaimState::Waiting => return None,
            ClaimState::Void => return None,
            ClaimState::Lost => Self::Lost,
            ClaimState::Withdrawn => Self::Withdrawn,
            ClaimState::Reserved => Self::Reserved,
            ClaimState::Paid => Self::Paid,
            ClaimState::Expired => Self::Expired,
            ClaimState::Cancelled => Self::Cancelled,
        })
    }
}

/// A claim that is no order, as it stood at an event.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ClaimAtEvent {
    id: ClaimId,
    sale: SaleId,
    buyer: Buyer,
    number: u8,
    sku: String,
    quantity: u16,
    status: ClaimStatus,
    reason: Option<Reason>,
    in_draw: bool,
    /// The number that it was given in its item's waiting list.
    place: Option<u32>,
    claimed_at: Time,
}

impl ClaimAtEvent {
    pub fn of(claim: Claim, kind: EventType, record: &Record) -> Self {
        let is_entering = kind == EventType::Entered;
        Self {
            id: claim.id,
            sale: record.sale.id.clone(),
            number: claim.number,
            sku: record.stock(claim.item).sku.clone(),
            quantity: claim.quantity,
            status: ClaimStatus::of(claim.state, is_entering),
            reason: claim.reason,
            in_draw: claim.is_draw_entry(),
            place: claim.place.filter(|_| !is_entering),
            claimed_at: claim.claimed_at,
            buyer: claim.buyer,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum EventData {
    Order(Order),
    Claim(ClaimAtEvent),
}

/// What an order was for, before it was changed.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Previous {
    pub sku: String,
    pub quantity: u16,
}

/// A webhook's body.
#[derive(Clone, Debug, Serialize)]
pub struct Event {
    #[serde(rename = "type")]
    pub kind: EventType,
    pub timestamp: Time,
    pub data: EventData,
    /// Only in `order.changed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<Previous>,
}

/// One variant for each type, so that a generated client can narrow `data` by `type`.
impl PartialSchema for Event {
    fn schema() -> RefOr<Schema> {
        let get_reference = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
        let build_variant = |kind: &EventType| {
            let data = match kind.is_of_an_order() {
                true => Order::name(),
                false => ClaimAtEvent::name(),
            };
            let mut fields = json!({
                "type": {"type": "string", "enum": [kind.name()]},
                "timestamp": get_reference(&Time::name()),
                "data": get_reference(&data),
            });
            let mut required = vec!["type", "timestamp", "data"];
            if *kind == EventType::Changed {
                fields["previous"] = get_reference(&Previous::name());
                required.push("previous");
            }
            json!({"type": "object", "properties": fields, "required": required})
        };
        let variants = Vec::from_iter(EventType::VARIANTS.iter().map(build_variant));
        let schema = json!({"description": "A webhook's body.", "oneOf": variants});
        serde_json::from_value(schema).expect("a valid schema")
    }
}

impl ToSchema for Event {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        schemas.extend([
            (Order::name().into(), Order::schema()),
            (ClaimAtEvent::name().into(), ClaimAtEvent::schema()),
            (Previous::name().into(), Previous::schema()),
        ]);
        Order::schemas(schemas);
        ClaimAtEvent::schemas(schemas);
    }
}

impl Event {
    /// The `webhook-id`: the same on every delivery. It names the type, since after a restore from
    /// a backup an order can reach a version a second time, and differently.
    pub fn id(&self) -> String {
        let (_, verb) = self.kind.name().split_once('.').expect("a noun and a verb");
        format!("{}_{verb}", self.id_without_type())
    }

    /// The id of an event that version 0.1.0 stored.
    pub fn id_without_type(&self) -> String {
        match &self.data {
            EventData::Order(order) => format!("evt_{}_{}", order.id, order.version),
            EventData::Claim(claim) => format!("evt_{}", claim.id),
        }
    }
}
