//! Writes a route table as an OpenAPI document, with schemas derived from the types.

use bytes::Bytes;
use hyper::StatusCode;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;
use utoipa::openapi::{RefOr, Schema};

use super::reply::Problem;
use super::router::Route;

type Schemas = Vec<(String, RefOr<Schema>)>;

/// Adds a type's schemas to a list, and gives its name.
pub type Shape = fn(&mut Schemas) -> String;

pub fn shape<T: ToSchema>(schemas: &mut Schemas) -> String {
    schemas.push((T::name().into(), T::schema()));
    T::schemas(schemas);
    T::name().into()
}

/// Without any, a body may be left out.
fn has_required_fields(body: Shape) -> bool {
    let mut schemas = Schemas::new();
    body(&mut schemas);
    matches!(&schemas[0].1, RefOr::T(Schema::Object(object)) if !object.required.is_empty())
}

/// `security` gives an action's security requirements, which name the `schemes`.
pub fn document<A>(
    title: &str,
    routes: &[Route<A>],
    schemes: &Value,
    security: impl Fn(&A) -> Value,
) -> Bytes {
    let mut schemas = Schemas::new();
    let mut paths = json!({});
    for route in routes {
        let mut operation = json!({
            "operationId": route.name,
            "summary": route.summary,
            "parameters": parameters(route),
            "security": security(&route.action),
            "responses": responses(route, &mut schemas),
        });
        if let Some(body) = route.body {
            operation["requestBody"] = json!({
                "required": has_required_fields(body),
                "content": content(Some("application/json"), Some(body), &mut schemas),
            });
        }
        paths[route.path][route.method.as_str().to_lowercase()] = operation;
    }
    let schemas: Map<_, _> = schemas
        .into_iter()
        .map(|(name, schema)| (name, json!(schema)))
        .collect();
    let document = json!({
        "openapi": "3.1.0",
        "info": {"title": title, "version": env!("CARGO_PKG_VERSION")},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": schemes},
    });
    document.to_string().into()
}

fn parameters<A>(route: &Route<A>) -> Vec<Value> {
    let required = |part: &str| {
        let name = part.strip_prefix('{')?.strip_suffix('}')?;
        Some(json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}))
    };
    let optional = |place: &str, &(name, meaning): &(&str, &str)| {
        let kind = if name == "limit" { "integer" } else { "string" };
        json!({"name": name, "in": place, "description": meaning, "schema": {"type": kind}})
    };
    let in_path = route.path.split('/').filter_map(required);
    let in_query = route
        .query
        .iter()
        .map(|parameter| optional("query", parameter));
    let in_headers = route
        .headers
        .iter()
        .map(|parameter| optional("header", parameter));
    in_path.chain(in_query).chain(in_headers).collect()
}

fn responses<A>(route: &Route<A>, schemas: &mut Schemas) -> Value {
    let mut responses = json!({});
    for reply in &route.replies {
        let status = StatusCode::from_u16(reply.status).expect("a valid status");
        responses[status.as_str()] = json!({
            "description": status.canonical_reason(),
            "content": content(reply.media_type, reply.shape, schemas),
        });
    }
    responses["default"] = json!({
        "description": "A refusal; act on its `code`.",
        "content": content(Some("application/problem+json"), Some(shape::<Problem>), schemas),
    });
    responses
}

fn content(media_type: Option<&str>, shape: Option<Shape>, schemas: &mut Schemas) -> Value {
    match (media_type, shape) {
        (None, _) => json!({}),
        (Some(media_type), None) => json!({media_type: {}}),
        (Some(media_type), Some(shape)) => {
            let reference = format!("#/components/schemas/{}", shape(schemas));
            json!({media_type: {"schema": {"$ref": reference}}})
        }
    }
}
