//! The way from a request to its handler.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use hyper::Method;
use hyper::body::Incoming;
use hyper::header::HeaderValue;
use hyper::http::request::Parts;
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::access::Tokens;
use super::call::{Addresses, Answer, Call, Site};
use super::routes::{self, Action};
use super::site::WEB_FILES;
use crate::http::{
    self, Allowances, Assets, Found, Handler, Reply, Request, RequestMetrics, Router,
};
use crate::sale::{Author, Code, Refusal};
use crate::worker::Worker;

/// Tells a worker's replies from an edge's, which has routes of the same names.
pub const API_HEADER: &str = "flashsale-api";
const MAX_CONNECTIONS: usize = 2048;
/// Room for the longest list of buyers to block.
const MAX_BODY_BYTES: usize = 8 * 1024 * 1024;

struct Server {
    worker: Arc<Worker>,
    site: Arc<Site>,
    tokens: Tokens,
    router: Router<Action>,
    metrics: RequestMetrics,
}

/// Serves until `stop`.
pub async fn serve(
    worker: Worker,
    mut registry: Registry,
    tokens: Tokens,
    addresses: Addresses,
    listener: TcpListener,
    stop: CancellationToken,
) {
    let router = Router::new(routes::table());
    let metrics = RequestMetrics::register(&mut registry, &router.routes);
    let site = Site {
        assets: Assets::new(&WEB_FILES, &Allowances::default()),
        openapi: routes::openapi(&router.routes),
        registry,
        addresses,
    };
    let server = Server {
        worker: Arc::new(worker),
        site: Arc::new(site),
        tokens,
        router,
        metrics,
    };
    http::serve(listener, Arc::new(server), MAX_CONNECTIONS, stop).await;
}

impl Handler for Server {
    /// An export, an audit or a recovery of a large sale takes a while.
    const PATIENCE_SECONDS: u32 = 900;

    async fn handle(&self, request: Request, _: IpAddr) -> Reply {
        let started = Instant::now();
        let (head, body) = request.into_parts();
        let uri = head.uri.clone();
        let id = http::request_id(&head.headers);
        let mut reply = match self.router.find(&head.method, uri.path()) {
            Ok(found) => {
                let answer = self.answer(&found, head, body, http::id_text(&id)).await;
                self.metrics.finish(
                    found.index,
                    started,
                    answer.map_err(|refusal| self.explained(refusal)),
                )
            }
            Err(code) => self.router.refuse(code, uri.path()),
        };
        reply
            .headers_mut()
            .insert(API_HEADER, HeaderValue::from_static("admin"));
        reply.headers_mut().insert(&http::REQUEST_ID, id);
        reply
    }
}

impl Server {
    async fn answer(
        &self,
        found: &Found<'_, '_, Action>,
        head: Parts,
        body: Incoming,
        request_id: &str,
    ) -> Answer {
        let actor = self
            .tokens
            .authorize(&self.worker, &head.headers, found.action.needs)
            .await?;
        let max_bytes = actor.as_ref().map_or(0, |_| MAX_BODY_BYTES);
        let (actor, role) = actor
            .map(|actor| (actor.name, actor.role))
            .unwrap_or_default();
        if head.method != Method::GET {
            tracing::debug!(
                actor,
                request_id,
                route = self.router.routes[found.index].name,
                "asked for a change"
            );
        }
        let call = Call {
            author: Author {
                actor,
                request_id: Some(request_id.into()),
            },
            role,
            worker: self.worker.clone(),
            site: self.site.clone(),
            params: found
                .params()
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
            body: http::read_body(body, max_bytes).await?,
            head,
        };
        (found.action.handler)(call).await
    }

    /// A worker that keeps away from the gate says why with every 503.
    fn explained(&self, refusal: Refusal) -> Refusal {
        let objection = (refusal.code == Code::Unavailable).then(|| self.worker.health.objection());
        objection
            .flatten()
            .map_or(refusal, |why| Refusal::new(Code::Unavailable, why))
    }
}
