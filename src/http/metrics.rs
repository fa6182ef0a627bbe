//! Counts and times requests. Labels come from the route table and the list of codes, so callers
//! cannot multiply them.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use hyper::StatusCode;
use hyper::header::HeaderValue;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use strum::EnumCount;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{Handler, Reply, Request, Route, problem, with_type};
use crate::sale::{Code, Refusal};

const FIRST_BUCKET_SECONDS: f64 = 0.0005;
const MAX_SCRAPERS: usize = 64;
const BUCKETS: u16 = 13;

type Label = (&'static str, &'static str);

pub struct RequestMetrics {
    outcomes: Family<[Label; 2], Counter>,
    routes: Vec<RouteMetrics>,
}

struct RouteMetrics {
    name: &'static str,
    latency: Histogram,
    /// Each counter appears in the output when it first counts.
    successes: OnceLock<Counter>,
    refusals: [OnceLock<Counter>; Code::COUNT],
}

impl RequestMetrics {
    pub fn register<A>(registry: &mut Registry, routes: &[Route<A>]) -> Self {
        let outcomes = Family::<[Label; 2], Counter>::default();
        let latencies = Family::<[Label; 1], _>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(FIRST_BUCKET_SECONDS, 2.0, BUCKETS))
        });
        let routes = routes.iter().map(|route| RouteMetrics {
            name: route.name,
            latency: latencies.get_or_create_owned(&[("route", route.name)]),
            successes: OnceLock::new(),
            refusals: [const { OnceLock::new() }; Code::COUNT],
        });
        let routes = routes.collect();
        registry.register(
            "requests",
            "Requests by route and outcome",
            outcomes.clone(),
        );
        registry.register("request_seconds", "Time taken to answer", latencies);
        Self { outcomes, routes }
    }

    /// Counts a handler's answer and turns it into the reply.
    pub fn finish(
        &self,
        route_index: usize,
        started: Instant,
        answer: Result<Reply, Refusal>,
    ) -> Reply {
        let route = &self.routes[route_index];
        let (counter, outcome) = match &answer {
            Ok(_) => (&route.successes, "ok"),
            Err(Refusal { code, .. }) => (&route.refusals[*code as usize], code.into()),
        };
        let labels = [("route", route.name), ("outcome", outcome)];
        counter
            .get_or_init(|| self.outcomes.get_or_create_owned(&labels))
            .inc();
        route.latency.observe(started.elapsed().as_secs_f64());
        answer.unwrap_or_else(|refusal| problem(&refusal))
    }
}

pub fn metrics_reply(registry: &Registry) -> Reply {
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, registry)
        .expect("a String takes any write");
    let content_type =
        HeaderValue::from_static("application/openmetrics-text; version=1.0.0; charset=utf-8");
    with_type(StatusCode::OK, content_type, text.into())
}

struct MetricsServer(Registry);

impl Handler for MetricsServer {
    async fn handle(&self, request: Request, _: IpAddr) -> Reply {
        match request.uri().path() {
            "/metrics" => metrics_reply(&self.0),
            _ => super::empty(StatusCode::NOT_FOUND),
        }
    }
}

/// On a port of its own, apart from buyers.
pub async fn serve_metrics(listener: TcpListener, registry: Registry, stop: CancellationToken) {
    super::serve(
        listener,
        Arc::new(MetricsServer(registry)),
        MAX_SCRAPERS,
        stop,
    )
    .await;
}
