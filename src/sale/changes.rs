//! Who changed something, and what it was before and after.

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::{Order, Record, Refusal, Sale, SaleId, Time, from_json};

#[derive(Clone)]
pub struct Author {
    /// A key's name.
    pub actor: String,
    pub request_id: Option<String>,
}

/// Values by their fields' names. An item's field is named as in `items[SKU].price`.
pub type Outline = Map<String, Value>;

/// Only the fields that differ. A field that was or became null is left out on that side.
#[derive(Default, Serialize, ToSchema)]
pub struct Difference {
    #[schema(value_type = Object)]
    pub before: Outline,
    #[schema(value_type = Object)]
    pub after: Outline,
}

impl Difference {
    pub fn between(before: &Outline, after: &Outline) -> Self {
        let only_in = |one: &Outline, other: &Outline| {
            let differing = one
                .iter()
                .filter(|(field, value)| !value.is_null() && other.get(*field) != Some(value));
            differing
                .map(|(field, value)| (field.clone(), value.clone()))
                .collect()
        };
        Self {
            before: only_in(before, after),
            after: only_in(after, before),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }
}

impl Sale {
    pub fn outline(&self) -> Outline {
        let mut outline = self.fields();
        outline.shift_remove("items");
        for item in &self.items {
            let Value::Object(fields) = json!(item) else {
                unreachable!("an item is an object")
            };
            outline.extend(
                fields
                    .into_iter()
                    .map(|(field, value)| (format!("items[{}].{field}", item.sku), value)),
            );
        }
        outline
    }

    /// Drops what the admin API adds to a sale that it shows, so that this can be sent back.
    pub fn drop_standing(shown: &mut Value) {
        let Some(sale) = shown
            .as_object_mut()
            .filter(|sale| sale.contains_key("revision"))
        else {
            return;
        };
        for field in [
            "state",
            "revision",
            "claims",
            "aborted",
            "paused_reason",
            "draw",
            "drawn_units",
            "members",
            "deadlines_stopped_at",
            "warnings",
        ] {
            sale.shift_remove(field);
        }
        let items = sale
            .get_mut("items")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten();
        for item in items.filter_map(Value::as_object_mut) {
            item.retain(|field, _| {
                !["free", "reserved", "paid", "standby"].contains(&field.as_str())
            });
        }
    }

    /// A new sale like this one, with the fields of `patch`. If that moves the start, all its other
    /// times move with it, on the clocks of the patch's `time_zone`, or else of UTC.
    pub fn cloned(&self, mut patch: Outline, now: Time) -> Result<Self, Refusal> {
        let mut copy = self.clone();
        copy.id = from_json(json!({"id": patch.shift_remove("id")})).map(|Named { id }| id)?;
        let zone = parse_time_zone(patch.shift_remove("time_zone"))?;
        if let Some(start) = patch
            .get("starts_at")
            .and_then(|start| start.as_str()?.parse::<Time>().ok())
        {
            let early = copy.early_access.as_mut().map(|early| &mut early.starts_at);
            let others = [
                Some(&mut copy.ends_at),
                copy.draw_at.as_mut(),
                copy.standby_until.as_mut(),
                copy.visible_at.as_mut(),
                early,
            ];
            others
                .into_iter()
                .flatten()
                .for_each(|time| *time = time.shift_in_zone(self.starts_at, start, &zone));
        }
        // A copy of a running sale must not go on sale by surprise.
        copy.paused = !patch.contains_key("starts_at") && self.earliest_start() <= now;
        copy.patched(patch.into())
    }
}

fn parse_time_zone(name: Option<Value>) -> Result<TimeZone, Refusal> {
    let Some(name) = name.filter(|name| !name.is_null()) else {
        return Ok(TimeZone::UTC);
    };
    let zone = name.as_str().and_then(|name| TimeZone::get(name).ok());
    zone.ok_or_else(|| {
        Refusal::invalid(format!(
            "time_zone: {name} is no IANA name such as Europe/Berlin"
        ))
    })
}

#[derive(Deserialize)]
struct Named {
    id: SaleId,
}

impl Record {
    /// Empty for a sale that is only being created.
    pub fn outline(&self) -> Outline {
        if self.is_blank() {
            return Outline::new();
        }
        let mut outline = self.sale.outline();
        outline.insert("aborted".into(), self.is_aborted().into());
        outline.insert("halted".into(), self.is_halted().into());
        outline.insert(
            "anonymised".into(),
            (self.progress.anonymised_through == super::Progress::ALL_ANONYMISED).into(),
        );
        outline.extend(
            self.progress
                .members
                .iter()
                .map(|(group, count)| (format!("members[{group}]"), json!(count))),
        );
        outline
    }
}

impl Order {
    /// Without the buyer and the reference, which must be erasable.
    pub fn outline(&self) -> Outline {
        let fields = [
            ("state", json!(self.state)),
            ("sku", json!(self.sku)),
            ("quantity", json!(self.quantity)),
            ("pay_by", json!(self.pay_by)),
        ];
        fields
            .into_iter()
            .map(|(field, value)| (field.into(), value))
            .collect()
    }
}
