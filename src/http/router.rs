//! Route tables. Dispatch, metrics and the OpenAPI document all come from them.

use std::collections::BTreeMap;

use hyper::Method;
use hyper::header::{ALLOW, HeaderValue};

use super::{Reply, Shape, problem};
use crate::sale::Code;

pub struct Route<A> {
    pub method: Method,
    pub path: &'static str,
    /// The `operationId`, and the `route` label in metrics.
    pub name: &'static str,
    pub action: A,
    pub(super) summary: &'static str,
    pub(super) query: &'static [(&'static str, &'static str)],
    pub(super) headers: &'static [(&'static str, &'static str)],
    pub(super) body: Option<Shape>,
    pub(super) replies: Vec<DescribedReply>,
}

pub(super) struct DescribedReply {
    pub status: u16,
    /// `None` without a body.
    pub media_type: Option<&'static str>,
    pub shape: Option<Shape>,
}

impl<A> Route<A> {
    pub fn new(method: Method, path: &'static str, name: &'static str, action: A) -> Self {
        Self {
            method,
            path,
            name,
            action,
            summary: "",
            query: &[],
            headers: &[],
            body: None,
            replies: Vec::new(),
        }
    }

    pub fn summary(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    /// Names and meanings of query parameters.
    pub fn query(self, query: &'static [(&'static str, &'static str)]) -> Self {
        Self { query, ..self }
    }

    /// Names and meanings of optional request headers.
    pub fn headers(self, headers: &'static [(&'static str, &'static str)]) -> Self {
        Self { headers, ..self }
    }

    pub fn takes(self, body: Shape) -> Self {
        Self {
            body: Some(body),
            ..self
        }
    }

    pub fn gives(self, status: u16, json: Shape) -> Self {
        self.with(DescribedReply {
            status,
            media_type: Some("application/json"),
            shape: Some(json),
        })
    }

    pub fn gives_other(self, media_type: &'static str) -> Self {
        self.with(DescribedReply {
            status: 200,
            media_type: Some(media_type),
            shape: None,
        })
    }

    pub fn gives_nothing(self, status: u16) -> Self {
        self.with(DescribedReply {
            status,
            media_type: None,
            shape: None,
        })
    }

    pub fn cacheable(self) -> Self {
        self.gives_nothing(304)
    }

    fn with(mut self, reply: DescribedReply) -> Self {
        self.replies.push(reply);
        self
    }
}

pub struct Router<A> {
    pub routes: Vec<Route<A>>,
    by_path: matchit::Router<Vec<usize>>,
}

pub struct Found<'r, 'p, A> {
    /// The route's place in the table.
    pub index: usize,
    pub action: &'r A,
    params: matchit::Params<'r, 'p>,
}

impl<'p, A> Found<'_, 'p, A> {
    /// A parameter of the path, as sent. Empty if the route has none of that name.
    pub fn param(&self, name: &str) -> &'p str {
        self.params.get(name).unwrap_or_default()
    }

    pub fn params(&self) -> impl Iterator<Item = (&str, &str)> {
        self.params.iter()
    }
}

impl<A> Router<A> {
    pub fn new(routes: Vec<Route<A>>) -> Self {
        let mut indexes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, route) in routes.iter().enumerate() {
            indexes.entry(route.path).or_default().push(index);
        }
        let mut by_path = matchit::Router::new();
        for (path, indexes) in indexes {
            by_path
                .insert(path, indexes)
                .expect("routes do not overlap");
        }
        Self { routes, by_path }
    }

    pub fn find<'p>(&self, method: &Method, path: &'p str) -> Result<Found<'_, 'p, A>, Code> {
        let matched = self.by_path.at(path).map_err(|_| Code::NotFound)?;
        let method = if method == Method::HEAD {
            &Method::GET
        } else {
            method
        };
        let mut at_path = matched.value.iter().copied();
        let index = at_path
            .find(|index| self.routes[*index].method == method)
            .ok_or(Code::MethodNotAllowed)?;
        Ok(Found {
            index,
            action: &self.routes[index].action,
            params: matched.params,
        })
    }

    /// The reply to a request for which [`Router::find`] gave `code`.
    pub fn refuse(&self, code: Code, path: &str) -> Reply {
        let mut reply = problem(&code.into());
        if let Ok(matched) = self.by_path.at(path) {
            let methods = matched
                .value
                .iter()
                .map(|index| self.routes[*index].method.as_str());
            let allowed = methods.collect::<Vec<_>>().join(", ");
            reply.headers_mut().insert(
                ALLOW,
                HeaderValue::try_from(allowed).expect("methods are ASCII"),
            );
        }
        reply
    }
}
