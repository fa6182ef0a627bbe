//! Routes requests, and starts the background loops.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use hyper::header::HeaderValue;
use hyper::http::request::Parts;
use hyper::{Method, StatusCode};
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::Storefront;
use super::heartbeat::{PROBE_BODY, PROBE_PATH};
use super::pages::PageRequest;
use crate::api::DaemonInfo;
use crate::http::{self, Caller, Handler, Health, Reply, Request, RequestMetrics, Route, Router};
use crate::log::warn_sparsely;
use crate::process::spawn_vital;
use crate::sale::{Code, Refusal};

const MAX_CONNECTIONS: usize = 16_384;
const MAX_FORM_BYTES: usize = 16 * 1024;
const MAX_EVENT_BYTES: usize = 512 * 1024;

#[derive(Clone, Copy)]
enum Endpoint {
    Health,
    Ready,
    PublicProbe,
    WorkerWebhook,
    StripeWebhook,
    Page(PageAction),
}

#[derive(Clone, Copy)]
enum PageAction {
    ShowAddressForm,
    SendCode,
    ShowCodeForm,
    VerifyCode,
    ShowLinkForm,
    VerifyLink,
    RedirectToProvider,
    HandleProviderCallback,
    Checkout,
}

/// The names are values of the metrics' `route` label.
fn list_routes() -> Vec<Route<Endpoint>> {
    use Endpoint::Page;
    let get = |path, name, endpoint| Route::new(Method::GET, path, name, endpoint);
    let post = |path, name, endpoint| Route::new(Method::POST, path, name, endpoint);
    vec![
        get("/healthz", "health", Endpoint::Health),
        get("/readyz", "ready", Endpoint::Ready),
        get(PROBE_PATH, "public_probe", Endpoint::PublicProbe),
        post(
            "/hooks/flashsale",
            "flashsale_hook",
            Endpoint::WorkerWebhook,
        ),
        post("/hooks/stripe", "stripe_hook", Endpoint::StripeWebhook),
        get("/sign-in", "sign_in", Page(PageAction::ShowAddressForm)),
        post("/sign-in", "send_code", Page(PageAction::SendCode)),
        get(
            "/sign-in/code",
            "ask_for_code",
            Page(PageAction::ShowCodeForm),
        ),
        post("/sign-in/code", "check_code", Page(PageAction::VerifyCode)),
        get(
            "/sign-in/link",
            "offer_link",
            Page(PageAction::ShowLinkForm),
        ),
        post("/sign-in/link", "follow_link", Page(PageAction::VerifyLink)),
        get(
            "/sign-in/provider",
            "provider",
            Page(PageAction::RedirectToProvider),
        ),
        get(
            "/sign-in/callback",
            "callback",
            Page(PageAction::HandleProviderCallback),
        ),
        get("/checkout", "checkout", Page(PageAction::Checkout)),
        post("/checkout", "pay", Page(PageAction::Checkout)),
    ]
}

struct Server {
    storefront: Storefront,
    router: Router<Endpoint>,
    metrics: RequestMetrics,
    stop: CancellationToken,
}

impl Server {
    /// It stays ready while another server is down, since its pages say more than a load balancer could.
    fn get_readiness_error(&self) -> Option<&'static str> {
        if self.stop.is_cancelled() {
            return Some("It is stopping.");
        }
        (!self.storefront.heartbeat.started.is_cancelled()).then_some("It is starting.")
    }

    async fn dispatch_request(
        &self,
        endpoint: Endpoint,
        request: Request,
        peer: IpAddr,
    ) -> Result<Reply, Refusal> {
        let (head, body) = request.into_parts();
        let webhooks = &self.storefront.webhooks;
        match endpoint {
            Endpoint::Health => Health::reply(None),
            Endpoint::Ready => Health::reply(self.get_readiness_error().map(Into::into)),
            Endpoint::PublicProbe => Ok(http::with_type(
                StatusCode::OK,
                HeaderValue::from_static("text/plain"),
                PROBE_BODY.into(),
            )),
            Endpoint::WorkerWebhook => {
                let body = http::read_body(body, MAX_EVENT_BYTES).await?;
                webhooks.handle_worker_webhook(&head.headers, &body).await
            }
            Endpoint::StripeWebhook => {
                let body = http::read_body(body, MAX_EVENT_BYTES).await?;
                webhooks.handle_stripe_webhook(&head.headers, &body).await
            }
            Endpoint::Page(action) => {
                let form = http::read_body(body, MAX_FORM_BYTES).await?;
                self.serve_page(action, head, &form, peer).await
            }
        }
    }

    async fn run_page_action(
        &self,
        action: PageAction,
        request: &PageRequest,
    ) -> anyhow::Result<Reply> {
        let Storefront {
            sign_in, checkout, ..
        } = &self.storefront;
        match action {
            PageAction::ShowAddressForm => sign_in.show_address_form(request).await,
            PageAction::SendCode => sign_in.send_code(request).await,
            PageAction::ShowCodeForm => sign_in.show_code_form(request).await,
            PageAction::VerifyCode => sign_in.verify_code(request).await,
            PageAction::ShowLinkForm => sign_in.show_link_form(request).await,
            PageAction::VerifyLink => sign_in.verify_link(request).await,
            PageAction::RedirectToProvider => sign_in.redirect_to_provider(request).await,
            PageAction::HandleProviderCallback => sign_in.handle_provider_callback(request).await,
            PageAction::Checkout => checkout.handle_request(request).await,
        }
    }

    async fn serve_page(
        &self,
        action: PageAction,
        head: Parts,
        form: &[u8],
        peer: IpAddr,
    ) -> Result<Reply, Refusal> {
        let Storefront { pages, counter, .. } = &self.storefront;
        let caller = Caller {
            rules: &pages.client_rules,
            headers: &head.headers,
            peer,
        };
        if head.method == Method::POST {
            caller.require_known_origin()?;
        }
        let client_address = caller.address();
        let request = PageRequest::new(head.uri, head.headers, form, client_address);
        self.run_page_action(action, &request)
            .await
            .or_else(|error| {
                let request_id = http::request_id(&request.headers);
                warn_sparsely!(
                    request_id = http::id_text(&request_id),
                    "a page failed, and will be retried: {error:#}"
                );
                counter.increment("page_failed");
                Ok(pages
                    .render_error_page(&request)
                    .map_err(|_| Code::Unavailable)?)
            })
    }
}

impl Handler for Server {
    /// A click may wait for Stripe's rate limit.
    const PATIENCE_SECONDS: u32 = 60;

    async fn handle(&self, request: Request, peer: IpAddr) -> Reply {
        let started_at = Instant::now();
        let (route_index, endpoint) = match self.router.find(request.method(), request.uri().path())
        {
            Ok(route) => (route.index, *route.action),
            Err(code) => return self.router.refuse(code, request.uri().path()),
        };
        let result = Box::pin(self.dispatch_request(endpoint, request, peer)).await;
        self.metrics.finish(route_index, started_at, result)
    }
}

pub async fn run(
    storefront: Storefront,
    listener: TcpListener,
    metrics_listener: Option<TcpListener>,
    stop: CancellationToken,
) -> std::io::Result<()> {
    let router = Router::new(list_routes());
    let mut registry = Registry::with_prefix("flashsale_storefront");
    let metrics = RequestMetrics::register(&mut registry, &router.routes);
    storefront.counter.register(&mut registry);
    if let Some(listener) = metrics_listener {
        spawn_vital(http::serve_metrics(listener, registry, stop.clone()));
    }
    let daemon = DaemonInfo::for_this_process(listener.local_addr()?);
    spawn_vital(storefront.heartbeat.clone().run_loops(daemon));
    if let Some(stripe) = &storefront.checkout.stripe {
        spawn_vital(stripe.clone().run_loops());
    }
    let mail_loops = storefront
        .mail
        .clone()
        .map(|mail| mail.run_loops(storefront.worker.clone(), stop.clone()));
    let server = Server {
        storefront,
        router,
        metrics,
        stop: stop.clone(),
    };
    let serve_requests = http::serve(listener, Arc::new(server), MAX_CONNECTIONS, stop);
    tokio::join!(
        serve_requests,
        futures_util::future::OptionFuture::from(mail_loops)
    );
    Ok(())
}
