//! Reads JSON that a later version may have written.
//!
//! The types refuse unknown fields, since in an operator's file one is a typo. In a store it is a
//! newer feature, and must not stop an older daemon in the middle of an upgrade.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde_json::{Error, Result, Value};

pub fn read_stored<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json)
        .or_else(|_| T::deserialize(KnownFields(serde_json::from_slice(json)?)))
}

/// Shows each struct only the fields that it has.
struct KnownFields(Value);

impl IntoDeserializer<'_, Error> for KnownFields {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for KnownFields {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Array(values) => {
                visitor.visit_seq(SeqDeserializer::new(values.into_iter().map(Self)))
            }
            Value::Object(fields) => {
                let fields = fields.into_iter().map(|(name, value)| (name, Self(value)));
                visitor.visit_map(MapDeserializer::new(fields))
            }
            plain => plain.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        if let Value::Object(fields) = &mut self.0 {
            fields.retain(|name, _| known.contains(&name.as_str()));
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.0.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.0.deserialize_enum(name, variants, visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::sale::testing::record;
    use crate::sale::{Listing, Sale};

    #[test]
    fn fields_from_a_later_version_are_skipped_in_a_store_and_refused_from_an_operator() {
        let listing = record(5, json!({"pay_within_seconds": 60})).listing();
        let mut later = json!(listing);
        later["colour"] = "red".into();
        later["sale"]["mascot"] = json!({"name": "Owl"});
        later["sale"]["items"][0]["weight"] = "300 g".into();

        let read: Listing = read_stored(later.to_string().as_bytes()).unwrap();
        assert_eq!(read.sale, listing.sale);
        assert!(Sale::parse(later["sale"].take()).is_err());
    }
}
