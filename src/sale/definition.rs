//! A sale as its operator writes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::{Brand, Currency, Price, Refusal, SaleId, Time, Translation};

// Fields that version 0.1.0 lacks are left out while unset, since it would refuse to read them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Sale {
    pub id: SaleId,
    pub title: String,
    pub description: Option<String>,
    pub image_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brand: Option<Brand>,
    /// By language, such as `de` or `pt-BR`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub translations: BTreeMap<String, Translation>,
    pub currency: Currency,
    pub starts_at: Time,
    /// Stops new claims, and nothing else.
    pub ends_at: Time,
    pub items: Vec<Item>,
    /// Most units in one claim.
    #[serde(default = "one")]
    pub max_quantity: u16,
    /// Most units that one buyer may hold, over several claims. Without it, a buyer has one claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_per_buyer: Option<u32>,
    #[serde(default)]
    pub captcha: Captcha,
    #[serde(default = "one_minute")]
    pub path_ttl_seconds: u32,
    /// Required when there is a `checkout_url`; otherwise `"never"` by default.
    pub pay_within_seconds: Option<PayWithin>,
    /// How often a buyer may claim again after their order expired or was cancelled.
    #[serde(default = "one")]
    pub retries: u16,
    /// Admit this many times the stock; the surplus stands by.
    #[serde(default = "one")]
    pub tolerance: u16,
    /// The waiting list stands until then, even with everything paid. No unit is offered after it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standby_until: Option<Time>,
    /// Claims made before this time are drawn by lot.
    pub draw_at: Option<Time>,
    /// The draw mixes in public randomness from the workers' `FLASHSALE_BEACON_URL`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub draw_beacon: bool,
    pub only_group: Option<String>,
    pub early_access: Option<EarlyAccess>,
    pub visible_at: Option<Time>,
    #[serde(default = "yes")]
    pub listed: bool,
    pub sign_in_url: Option<String>,
    pub checkout_url: Option<String>,
    #[serde(default)]
    pub paused: bool,
}

fn one() -> u16 {
    1
}

fn one_minute() -> u32 {
    60
}

fn yes() -> bool {
    true
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub sku: String,
    pub name: String,
    pub price: Price,
    pub list_price: Option<Price>,
    pub stock: u32,
    /// Items of one product are shown together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub product: Option<String>,
    /// What tells it from the product's other items, such as `{"Size": "M"}`.
    #[serde(
        default,
        deserialize_with = "read_options",
        skip_serializing_if = "BTreeMap::is_empty"
    )]
    pub options: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_url: Option<String>,
}

/// A shoe size is often written without quotes.
fn read_options<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, String>, D::Error> {
    let options: Option<BTreeMap<String, Value>> = Deserialize::deserialize(deserializer)?;
    let as_text = |(name, value)| match value {
        Value::String(text) => Ok((name, text)),
        Value::Number(number) => Ok((name, number.to_string())),
        _ => Err(de::Error::custom(format!("{name} must be a text"))),
    };
    options.into_iter().flatten().map(as_text).collect()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EarlyAccess {
    pub group: String,
    pub starts_at: Time,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Captcha {
    #[default]
    Math,
    Pow,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PayWithin {
    Never,
    Seconds(u32),
}

const MAX_PAY_WITHIN_SECONDS: u64 = 365 * 24 * 3600;

impl Serialize for PayWithin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Never => serializer.serialize_str("never"),
            Self::Seconds(seconds) => serializer.serialize_u32(*seconds),
        }
    }
}

impl<'de> Deserialize<'de> for PayWithin {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        match value.as_u64() {
            Some(seconds @ 1..=MAX_PAY_WITHIN_SECONDS) => Ok(Self::Seconds(seconds as u32)),
            _ if value == "never" => Ok(Self::Never),
            _ => Err(de::Error::custom(format!(
                "write a whole number of seconds from 1 to {MAX_PAY_WITHIN_SECONDS}, or \"never\""
            ))),
        }
    }
}

super::json_schema!(PayWithin, {
    "oneOf": [{"type": "integer", "minimum": 1}, {"type": "string", "enum": ["never"]}]
});

impl Sale {
    /// Reads and checks a sale; a refusal names the field at fault.
    pub fn parse(json: Value) -> Result<Self, Refusal> {
        super::validation::normalize(super::from_json(json)?)
    }

    /// Applies the fields given. `null` restores a default; `items` merge by `sku`, and an item
    /// with `"remove": true` goes.
    pub fn patched(&self, patch: Value) -> Result<Self, Refusal> {
        let Value::Object(patch) = patch else {
            return Err(Refusal::invalid("The body must be a JSON object."));
        };
        let mut fields = self.fields();
        for (field, value) in patch {
            match (field.as_str(), value) {
                ("items", Value::Array(changes)) => merge_items(&mut fields["items"], changes)?,
                (_, Value::Null) if fields.contains_key(&field) => {
                    fields.remove(&field);
                }
                (_, value) => {
                    fields.insert(field, value);
                }
            }
        }
        let sale = Self::parse(fields.into())?;
        if sale.id != self.id {
            return Err(Refusal::invalid(
                "id: cannot be changed; create another sale",
            ));
        }
        Ok(sale)
    }

    /// Every field, also those that are not stored while unset.
    pub fn fields(&self) -> Map<String, Value> {
        let Value::Object(mut fields) = json!(self) else {
            unreachable!("a sale is an object")
        };
        for name in ["brand", "max_per_buyer", "standby_until"] {
            fields.entry(name).or_insert(Value::Null);
        }
        fields.entry("translations").or_insert(json!({}));
        fields.insert("draw_beacon".into(), self.draw_beacon.into());
        fields
    }

    pub fn earliest_start(&self) -> Time {
        self.early_access
            .as_ref()
            .map_or(self.starts_at, |early| early.starts_at)
    }

    pub fn pay_within_ms(&self) -> Option<i64> {
        match self.pay_within_seconds? {
            PayWithin::Never => None,
            PayWithin::Seconds(seconds) => Some(i64::from(seconds) * 1000),
        }
    }

    /// What `pay_by` becomes if its winner is notified at `now`.
    pub fn get_restarted_deadline(&self, pay_by: Time, now: Time) -> Time {
        pay_by.max(now.plus_ms(self.pay_within_ms().unwrap_or(0)))
    }

    pub fn item(&self, sku: &str) -> Option<&Item> {
        self.item_index(sku).map(|index| &self.items[index])
    }

    pub fn item_index(&self, sku: &str) -> Option<usize> {
        self.items.iter().position(|item| item.sku == sku)
    }

    /// False if the patch touches nothing that [`Sale::is_restructured_by`] compares.
    pub fn may_be_restructured_by(patch: &Value) -> bool {
        ["currency", "draw_at", "draw_beacon", "items"]
            .iter()
            .any(|field| patch.get(field).is_some())
    }

    /// Whether turning into `edited` would change the meaning of existing claims.
    pub fn is_restructured_by(&self, edited: &Self) -> bool {
        self.currency != edited.currency
            || self.draw_at != edited.draw_at
            || self.draw_beacon != edited.draw_beacon
            || self
                .items
                .iter()
                .any(|item| edited.item(&item.sku).is_none())
    }
}

fn merge_items(items: &mut Value, changes: Vec<Value>) -> Result<(), Refusal> {
    super::validation::check_item_count(changes.len().max(1))?;
    let Value::Array(items) = items else {
        unreachable!("a sale has items")
    };
    for change in changes {
        let Value::Object(mut change) = change else {
            return Err(Refusal::invalid("items: each must be an object with a sku"));
        };
        let Value::Bool(remove) = change.remove("remove").unwrap_or(false.into()) else {
            return Err(Refusal::invalid(
                "items: write `remove` as true or false, without quotes",
            ));
        };
        match items
            .iter()
            .position(|item| item.get("sku") == change.get("sku"))
        {
            Some(index) if remove => {
                items.remove(index);
            }
            Some(index) => {
                for (field, value) in change {
                    items[index][field] = value;
                }
            }
            None if remove => {
                let sku = change.remove("sku").unwrap_or_default();
                return Err(Refusal::invalid(format!(
                    "items: there is no sku {sku} to remove"
                )));
            }
            None => {
                // A list of prices has no names.
                let sku = change.get("sku").cloned().unwrap_or_default();
                change.entry("name").or_insert(sku);
                items.push(Value::Object(change));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sale::testing::record;

    fn sale() -> Sale {
        Sale::clone(&record(5, json!({"tolerance": 3, "description": "Text"})).sale)
    }

    fn item(sku: &str) -> Value {
        json!({"sku": sku, "name": "New", "price": 2, "stock": 1})
    }

    #[test]
    fn an_edit_changes_only_what_it_names_and_null_restores_a_default() {
        let edited =
            sale().patched(json!({"title": "Encore", "tolerance": null, "description": null}));
        let expected = Sale {
            title: "Encore".into(),
            tolerance: 1,
            description: None,
            ..sale()
        };
        assert_eq!(edited, Ok(expected));
    }

    #[test]
    fn an_item_that_is_added_without_a_name_goes_by_its_sku() {
        let added = json!({"sku": "cap", "price": 2, "stock": 1});
        let grown = sale().patched(json!({"items": [added]})).unwrap();
        assert_eq!(grown.items[1].name, "cap");
    }

    #[test]
    fn items_merge_by_sku_and_only_a_removal_restructures() {
        let sale = sale();
        let sku = &sale.items[0].sku;
        let grown = sale
            .patched(json!({"items": [{"sku": sku, "price": 7.5}, item("new")]}))
            .unwrap();
        assert_eq!(json!(grown.items[0].price), "7.50");
        assert_eq!((grown.items[0].stock, &*grown.items[1].sku), (5, "new"));
        assert!(!sale.is_restructured_by(&grown));

        let shrunk = grown
            .patched(json!({"items": [{"sku": sku, "remove": true}]}))
            .unwrap();
        assert_eq!(shrunk.items, grown.items[1..]);
        assert!(grown.is_restructured_by(&shrunk));
    }

    #[test]
    fn a_bad_edit_is_refused_by_its_field() {
        let sku = sale().items.remove(0).sku;
        for (patch, complaint) in [
            (json!({"id": "other"}), "id: cannot be changed"),
            (json!({"title": null}), "missing field `title`"),
            (json!({"titel": null}), "unknown field `titel`"),
            (json!({"tolerance": 0}), "tolerance: must be from 1 to 100"),
            (
                json!({"ends_at": "1970-01-01T00:00:00Z"}),
                "ends_at: must be after",
            ),
            (
                json!({"checkout_url": "https://shop.example"}),
                "pay_within_seconds:",
            ),
            (
                json!({"currency": "JPY", "items": [{"sku": sku, "price": 1.5}]}),
                "items[0].price:",
            ),
            (
                json!({"items": [{"sku": "new"}]}),
                "items[1]: missing field",
            ),
            (
                json!({"items": [{"sku": "new", "remove": true}]}),
                "no sku \"new\"",
            ),
            (
                json!({"items": [{"sku": sku, "remove": "true"}]}),
                "without quotes",
            ),
            (
                json!({"items": [{"sku": sku, "remove": true}]}),
                "give 1 to",
            ),
        ] {
            let refusal = sale().patched(patch.clone()).unwrap_err();
            assert!(refusal.detail().contains(complaint), "{patch}: {refusal}");
        }
    }
}
