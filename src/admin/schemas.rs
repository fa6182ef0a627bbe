//! OpenAPI schemas that are computed from others, so that generated clients get exact types.

use serde_json::{Value, json};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use crate::sale::{Item, Sale};

/// Makes every field of `T` optional and nullable.
fn derive_patch_schema<T: PartialSchema>() -> Value {
    let mut schema = json!(T::schema());
    let fields = schema["properties"]
        .as_object_mut()
        .expect("a struct has fields");
    for field in fields.values_mut() {
        // Generators make a field with a default a required one.
        if let Value::Object(keywords) = field {
            keywords.remove("default");
        }
        *field = json!({"anyOf": [field, {"type": "null"}]});
    }
    json!({"type": "object", "properties": fields})
}

fn build_sale_patch_schema() -> Value {
    let mut item = derive_patch_schema::<Item>();
    item["properties"]["sku"] = json!({"type": "string"});
    item["properties"]["remove"] = json!({"type": "boolean"});
    item["required"] = json!(["sku"]);
    let mut sale = derive_patch_schema::<Sale>();
    sale["properties"]["items"] = json!({"type": "array", "items": item});
    sale["description"] = json!(
        "Any fields of a `Sale`. Null restores a default. `items` merge by `sku`; \
         one with `\"remove\": true` is removed."
    );
    sale
}

fn build_sale_clone_schema() -> Value {
    let mut clone = build_sale_patch_schema();
    clone["properties"]["id"] = json!({"$ref": "#/components/schemas/SaleId"});
    clone["properties"]["time_zone"] = json!({
        "type": ["string", "null"],
        "description": "An IANA name. The times that move with `starts_at` keep their time of day there. By default UTC.",
    });
    clone["required"] = json!(["id"]);
    clone
}

/// Declares a type that exists only for its schema, which refers to those of `Sale`.
macro_rules! declare_schema {
    ($name:ident, $build:ident) => {
        pub(super) enum $name {}

        impl PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                serde_json::from_value($build()).expect("a valid schema")
            }
        }

        impl ToSchema for $name {
            fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
                Sale::schemas(schemas);
            }
        }
    };
}

declare_schema!(SalePatch, build_sale_patch_schema);
declare_schema!(SaleClone, build_sale_clone_schema);
