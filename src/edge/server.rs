//! Puts the edge together, and takes each request to its handler.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use hyper::body::Incoming;
use hyper::header::HeaderValue;
use hyper::http::request::Parts;
use hyper::{Method, StatusCode};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::buying::{BuyerRequest, Buying};
use super::captcha::ChallengeQueue;
use super::demand::Demand;
use super::limits::{Limiters, Limits};
use super::outcomes::OutcomeLog;
use super::presence::Presence;
use super::routes::{self, Action, BuyerAction, Now, OpenAction};
use super::secrets::SecretCheck;
use super::session::SessionReply;
use super::shop_token::ShopKeys;
use super::sign_in::SignIn;
use super::signer::Signer;
use super::view::View;
use super::waiting::{Patience, Waiters};
use super::{pages, public};
use crate::gate::timing::ANNOUNCE_EVERY;
use crate::gate::{Admission, Announcement, Gate, GateError, LoggedOutcome};
use crate::http::{self, Assets, Found, Handler, Health, Reply, Request, RequestMetrics, Router};
use crate::http::{Caller, ClientRules};
use crate::log::warn_sparsely;
use crate::process::spawn_vital;
use crate::sale::{Code, Lane, Refusal};
use crate::site::Site;
use crate::threads::Threads;

/// How long a starting edge waits to be ready before it serves anyway.
const WARM_UP: Duration = Duration::from_secs(1);
const HOUSEKEEPING_EVERY: Duration = Duration::from_secs(2);
/// Enough for a shop's token with its groups.
const MAX_BODY_BYTES: usize = 8 * 1024;

pub struct Settings {
    pub signer: Signer,
    pub shop_keys: ShopKeys,
    pub clients: ClientRules,
    pub site: Site,
    pub limits: Limits,
    pub max_connections: usize,
    pub max_queue: usize,
    pub max_backlog: u32,
    pub max_waiting: usize,
    /// Entries to keep; 0 for no log.
    pub outcome_log: usize,
    pub announcement: Announcement,
}

struct Edge {
    gate: Arc<Gate>,
    view: Arc<View>,
    buying: Buying,
    sign_in: SignIn,
    clients: ClientRules,
    router: Router<Action>,
    assets: Assets,
    openapi: Bytes,
    metrics: RequestMetrics,
    outcomes: Option<Arc<OutcomeLog>>,
    stop: CancellationToken,
}

/// Serves until `stop`. Fails only if Redis turns out to be misconfigured at the start.
pub async fn run(
    gate: Arc<Gate>,
    settings: Settings,
    threads: Threads,
    listener: TcpListener,
    metrics_listener: Option<TcpListener>,
    stop: CancellationToken,
) -> Result<(), GateError> {
    let max_connections = settings.max_connections;
    let announcement = settings.announcement.clone();
    let mut registry = Registry::with_prefix("flashsale_edge");
    let edge = Arc::new(Edge::start(
        &gate,
        settings,
        &threads,
        &mut registry,
        stop.clone(),
    ));
    spawn_vital(edge.clone().keep_house());
    spawn_vital(edge.clone().keep_announcing(announcement));
    if let Some(listener) = metrics_listener {
        spawn_vital(http::serve_metrics(listener, registry, stop.clone()));
    }
    let serving = async {
        // Connections wait in the listen queue meanwhile, which beats answering them 503.
        let _ = tokio::time::timeout(WARM_UP, edge.until_ready()).await;
        http::serve_on(threads, listener, edge.clone(), max_connections, stop).await;
    };
    tokio::select! {
        () = serving => Ok(()),
        fault = gate.watch() => Err(fault),
    }
}

impl Edge {
    fn start(
        gate: &Arc<Gate>,
        settings: Settings,
        threads: &Threads,
        registry: &mut Registry,
        stop: CancellationToken,
    ) -> Self {
        let Settings {
            signer,
            shop_keys,
            clients,
            site,
            limits,
            max_queue,
            max_backlog,
            max_waiting,
            outcome_log,
            ..
        } = settings;
        let router = Router::new(routes::table());
        let batch_sizes = Histogram::new(exponential_buckets(1.0, 2.0, 11));
        registry.register(
            "batch_size",
            "Claims per call to Redis",
            batch_sizes.clone(),
        );
        let view = View::start(gate);
        let secrets = SecretCheck::start(gate, signer.fingerprints(), shop_keys.fingerprints());
        let presence = Presence::start(gate, &view, &secrets);
        Self {
            buying: Buying {
                presence: presence.clone(),
                gate: gate.clone(),
                view: view.clone(),
                admission: Admission::start(gate, threads, max_queue, max_backlog, batch_sizes),
                signer: signer.clone(),
                waiters: Waiters::new(gate, max_waiting, stop.clone()),
                challenges: ChallengeQueue::start(),
                proofs: ChallengeQueue::start(),
                demand: Demand::start(gate),
                permits_per_minute: limits.per_minute,
            },
            sign_in: SignIn {
                signer,
                shop_keys,
                limiters: Limiters::new(&limits, router.routes.len()),
                presence,
                secrets,
            },
            assets: pages::assets(&site, &clients.allowed_origins),
            outcomes: OutcomeLog::start(gate, outcome_log),
            openapi: routes::openapi(&router.routes),
            metrics: RequestMetrics::register(registry, &router.routes),
            gate: gate.clone(),
            view,
            clients,
            router,
            stop,
        }
    }

    async fn keep_house(self: Arc<Self>) {
        loop {
            tokio::time::sleep(HOUSEKEEPING_EVERY).await;
            self.sign_in.limiters.forget_idle();
            if let Err(error) = self.sign_in.shop_keys.reload() {
                warn_sparsely!("keeping the shop's previous keys: {error:#}");
            }
        }
    }

    async fn keep_announcing(self: Arc<Self>, mut announcement: Announcement) {
        let _ = tokio::time::timeout(WARM_UP, self.until_ready()).await;
        loop {
            announcement.trouble = self.shortcoming(Instant::now());
            // The view logs a gate that is away.
            let _ = self.gate.announce(&announcement).await;
            tokio::time::sleep(ANNOUNCE_EVERY).await;
        }
    }

    /// Why the edge is not ready.
    fn shortcoming(&self, now: Instant) -> Option<String> {
        if self.stop.is_cancelled() {
            return Some("The edge is stopping.".into());
        }
        let is_served = self.view.is_ready(now) && self.sign_in.presence.is_checked_in();
        // An edge with the wrong secret never checks in, and that is the better explanation.
        if !is_served && !self.sign_in.secrets.is_at_odds() {
            return Some("Redis does not answer, or no worker has loaded it.".into());
        }
        self.sign_in.secrets.shortcoming()
    }

    async fn until_ready(&self) {
        while self.shortcoming(Instant::now()).is_some() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    /// Leaves the fingerprint of a signed-in buyer in `buyer`.
    async fn answer(
        &self,
        found: &Found<'_, '_, Action>,
        head: &Parts,
        body: Incoming,
        peer: IpAddr,
        now: Instant,
        buyer: &mut Option<u64>,
    ) -> Result<Reply, Refusal> {
        // Read first even if the answer is no: an unread body would cost the connection.
        let body = http::read_body(body, MAX_BODY_BYTES).await?;
        let caller = Caller {
            rules: &self.clients,
            headers: &head.headers,
            peer,
        };
        let time = self.gate.time_at(Lane::FIRST, now);
        // Rare routes are boxed, so that every request's future does not carry their size.
        let action = match found.action {
            Action::Anyone(action) => return self.serve_anyone(action, found, head, now),
            Action::Proof => {
                let sale = self.view.find_public(found.param("sale"), now)?;
                return Ok(Box::pin(sale.proof(&self.gate)).await?.reply(&head.headers));
            }
            Action::SignIn => return self.sign_in.sign_in(caller, &body, time),
            Action::SignOut => return Box::pin(self.sign_in.sign_out(caller, time)).await,
            Action::Buyer(action) => action,
        };
        let session = self.sign_in.authenticate(caller, time)?;
        *buyer = Some(session.fingerprint);
        self.sign_in
            .limiters
            .check_buyer(found.index, session.fingerprint)?;
        let request = BuyerRequest {
            session,
            sale: found.param("sale"),
            now,
            patience: Patience::preferred(&head.headers),
            is_claim: matches!(action, BuyerAction::Buy),
        };
        match action {
            BuyerAction::Buy => {
                self.buying
                    .buy(request, found.param("key"), caller.address(), &body)
                    .await
            }
            BuyerAction::Result => Box::pin(self.buying.result(request)).await,
            BuyerAction::Withdraw => {
                Box::pin(self.buying.withdraw(request, found.param("claim"))).await
            }
            BuyerAction::Challenge => Box::pin(self.buying.challenge(request, &body)).await,
            BuyerAction::Path => Box::pin(self.buying.path(request, &body)).await,
            BuyerAction::Session => Ok(http::ok(&SessionReply::new(&request.session, None))),
        }
    }

    fn log_answer(
        &self,
        found: &Found<'_, '_, Action>,
        buyer: Option<u64>,
        id: &HeaderValue,
        answer: &Result<Reply, Refusal>,
    ) {
        let route = self.router.routes[found.index].name;
        let code = answer.as_ref().err().map(|refusal| refusal.code);
        if code == Some(Code::Unavailable) && buyer.is_some() {
            warn_sparsely!(
                request_id = http::id_text(id),
                route,
                "a buyer was answered 503"
            );
        }
        let (Some(log), Some(fingerprint)) = (&self.outcomes, buyer) else {
            return;
        };
        // Pages ask these all the time.
        if code.is_none()
            && matches!(
                found.action,
                Action::Buyer(BuyerAction::Result | BuyerAction::Session)
            )
        {
            return;
        }
        log.note(fingerprint, || LoggedOutcome {
            at: self.gate.time_at(Lane::FIRST, Instant::now()),
            sale: found.param("sale").parse().ok(),
            route: route.into(),
            status: answer.as_ref().map_or_else(
                |refusal| refusal.code.status(),
                |reply| reply.status().as_u16(),
            ),
            code: code.map(|code| <&str>::from(code).into()),
            request_id: http::id_text(id).into(),
        });
    }

    fn serve_anyone(
        &self,
        action: &OpenAction,
        found: &Found<'_, '_, Action>,
        head: &Parts,
        now: Instant,
    ) -> Result<Reply, Refusal> {
        let headers = &head.headers;
        match action {
            OpenAction::Page(name) => self.assets.page(name, headers),
            OpenAction::Asset => {
                self.assets
                    .asset(found.param("hash"), found.param("name"), headers)
            }
            OpenAction::Health => Health::reply(None),
            OpenAction::Ready => Health::reply(self.shortcoming(now)),
            OpenAction::OpenApi => Ok(http::json_bytes(StatusCode::OK, self.openapi.clone())),
            OpenAction::Time => Ok(http::ok(&Now {
                now: self.gate.time_at(Lane::FIRST, now),
            })),
            OpenAction::Sales => Ok(self.view.list(now)?.whole().reply(headers)),
            OpenAction::Front => {
                let list = self.view.list(now)?;
                let page = found
                    .param("page")
                    .parse()
                    .ok()
                    .and_then(|number| list.page(number));
                Ok(page.ok_or(Code::NotFound)?.reply(headers))
            }
            OpenAction::Sale => Ok(self
                .view
                .find_public(found.param("sale"), now)?
                .public
                .reply(headers)),
        }
    }
}

impl Handler for Edge {
    async fn handle(&self, request: Request, peer: IpAddr) -> Reply {
        let now = Instant::now();
        let (head, body) = request.into_parts();
        let id = http::request_id(&head.headers);
        let mut reply = match self.router.find(&head.method, head.uri.path()) {
            Err(Code::MethodNotAllowed) if head.method == Method::OPTIONS => {
                self.clients.preflight(&head.headers)
            }
            Err(Code::NotFound)
                if head.method == Method::GET
                    && let Some(page) =
                        pages::stray(&self.assets, head.uri.path(), &head.headers) =>
            {
                page
            }
            Err(code) => self.router.refuse(code, head.uri.path()),
            Ok(found) => {
                let mut buyer = None;
                let answer = self
                    .answer(&found, &head, body, peer, now, &mut buyer)
                    .await;
                self.log_answer(&found, buyer, &id, &answer);
                let mut reply = self.metrics.finish(found.index, now, answer);
                if matches!(
                    found.action,
                    Action::Anyone(OpenAction::Sale | OpenAction::Sales | OpenAction::Front)
                ) {
                    let time = self.gate.time_at(Lane::FIRST, now);
                    public::add_freshness(&head.headers, reply.headers_mut(), time);
                }
                reply
            }
        };
        self.clients
            .allow_origin(&head.headers, reply.headers_mut());
        reply.headers_mut().insert(&http::REQUEST_ID, id);
        reply
    }
}
