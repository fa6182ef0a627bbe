//! The route table: for each route its action, and what OpenAPI says of it.

use bytes::Bytes;
use hyper::Method;
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::buying::HiddenPath;
use super::captcha::{Attempt, Challenge, ChallengeWish};
use super::choice::Choice;
use super::front::FrontPage;
use super::public::{PublicSale, PublicSales};
use super::result::BuyerResult;
use super::session::SessionReply;
use super::sign_in::NewSession;
use crate::http::{self, Health, Route, shape};
use crate::sale::Time;
use crate::shop_token::SESSION_COOKIE;

const PREFER: (&str, &str) = (
    "Prefer",
    "`wait=SECONDS`: wait up to so long, at most 3, for the ledger's decision",
);

pub(super) enum Action {
    Anyone(OpenAction),
    Proof,
    SignIn,
    SignOut,
    /// These need a session, and are limited per buyer.
    Buyer(BuyerAction),
}

pub(super) enum OpenAction {
    Page(&'static str),
    Asset,
    Health,
    Ready,
    OpenApi,
    Time,
    Sales,
    Front,
    Sale,
}

pub(super) enum BuyerAction {
    Session,
    Challenge,
    Path,
    Buy,
    Result,
    Withdraw,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Now {
    pub now: Time,
}

pub(super) fn table() -> Vec<Route<Action>> {
    [
        site_routes(),
        sale_routes(),
        session_routes(),
        buying_routes(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn open(path: &'static str, name: &'static str, action: OpenAction) -> Route<Action> {
    Route::new(Method::GET, path, name, Action::Anyone(action))
}

fn for_buyer(
    method: Method,
    path: &'static str,
    name: &'static str,
    action: BuyerAction,
) -> Route<Action> {
    Route::new(method, path, name, Action::Buyer(action))
}

fn site_routes() -> Vec<Route<Action>> {
    vec![
        open("/", "index_page", OpenAction::Page("index.html"))
            .summary("The list of sales")
            .gives_other("text/html")
            .cacheable(),
        open("/s/{sale}", "sale_page", OpenAction::Page("sale.html"))
            .summary("A sale's page")
            .gives_other("text/html")
            .cacheable(),
        open("/v1/embed.js", "embed_script", OpenAction::Page("embed.js"))
            .summary("Puts a sale into a shop's own page")
            .gives_other("text/javascript")
            .cacheable(),
        open(
            "/v1/client.js",
            "client_module",
            OpenAction::Page("module.js"),
        )
        .summary("The purchase logic, as a JavaScript module")
        .gives_other("text/javascript")
        .cacheable(),
        open("/assets/{hash}/{name}", "asset", OpenAction::Asset)
            .summary("A script or style")
            .gives_other("*/*")
            .cacheable(),
        open("/healthz", "health", OpenAction::Health)
            .summary("The process is alive")
            .gives(200, shape::<Health>),
        open("/readyz", "ready", OpenAction::Ready)
            .summary("Redis is loaded, and the edges share their secrets")
            .gives(200, shape::<Health>),
        open("/openapi.json", "openapi", OpenAction::OpenApi)
            .summary("This document")
            .gives_other("application/json"),
    ]
}

fn sale_routes() -> Vec<Route<Action>> {
    vec![
        open("/v1/time", "time", OpenAction::Time)
            .summary("The clock that opens sales")
            .gives(200, shape::<Now>),
        open("/v1/sales", "sales", OpenAction::Sales)
            .summary("All listed sales, in full")
            .gives(200, shape::<PublicSales>)
            .cacheable(),
        open("/v1/front/{page}", "front", OpenAction::Front)
            .summary("A few words on 48 listed sales, the most urgent first; pages count from 1")
            .gives(200, shape::<FrontPage>)
            .cacheable(),
        open("/v1/sales/{sale}", "sale", OpenAction::Sale)
            .summary("One sale")
            .gives(200, shape::<PublicSale>)
            .cacheable(),
        Route::new(
            Method::GET,
            "/v1/sales/{sale}/proof",
            "proof",
            Action::Proof,
        )
        .summary("The file by which anyone can check the draw")
        .gives_other("application/json")
        .cacheable(),
    ]
}

fn session_routes() -> Vec<Route<Action>> {
    vec![
        Route::new(Method::POST, "/v1/sessions", "sign_in", Action::SignIn)
            .summary("Exchange the shop's token for a session")
            .takes(shape::<NewSession>)
            .gives(201, shape::<SessionReply>),
        for_buyer(Method::GET, "/v1/sessions", "session", BuyerAction::Session)
            .summary("Who is signed in")
            .gives(200, shape::<SessionReply>),
        Route::new(Method::DELETE, "/v1/sessions", "sign_out", Action::SignOut)
            .summary("End the session, and clear the cookie")
            .gives_nothing(204),
    ]
}

fn buying_routes() -> Vec<Route<Action>> {
    vec![
        for_buyer(
            Method::POST,
            "/v1/sales/{sale}/challenge",
            "challenge",
            BuyerAction::Challenge,
        )
        .summary("Get a captcha")
        .takes(shape::<ChallengeWish>)
        .gives(200, shape::<Challenge>),
        for_buyer(
            Method::POST,
            "/v1/sales/{sale}/path",
            "path",
            BuyerAction::Path,
        )
        .summary("Answer it, and get a hidden path")
        .takes(shape::<Attempt>)
        .gives(200, shape::<HiddenPath>),
        for_buyer(
            Method::POST,
            "/v1/sales/{sale}/buy/{key}",
            "buy",
            BuyerAction::Buy,
        )
        .summary("The hidden path: claim, or repeat a claim")
        .headers(&[PREFER])
        .takes(shape::<Choice>)
        .gives(202, shape::<BuyerResult>)
        .gives(200, shape::<BuyerResult>),
        for_buyer(
            Method::GET,
            "/v1/sales/{sale}/result",
            "result",
            BuyerAction::Result,
        )
        .summary("What became of the claim, and whether another may be made")
        .headers(&[PREFER])
        .gives(200, shape::<BuyerResult>),
        for_buyer(
            Method::DELETE,
            "/v1/sales/{sale}/claims/{claim}",
            "withdraw",
            BuyerAction::Withdraw,
        )
        .summary(
            "Withdraw a waiting claim, or release an unpaid order; 202 until the ledger has it",
        )
        .headers(&[PREFER])
        .gives(200, shape::<BuyerResult>)
        .gives(202, shape::<BuyerResult>),
    ]
}

pub(super) fn openapi(routes: &[Route<Action>]) -> Bytes {
    let schemes = json!({
        "session": {"type": "http", "scheme": "bearer"},
        "cookie": {"type": "apiKey", "in": "cookie", "name": SESSION_COOKIE},
    });
    http::document(
        "flashsale buyer API",
        routes,
        &schemes,
        |action| match action {
            Action::Buyer(_) => json!([{"session": []}, {"cookie": []}]),
            Action::SignOut => json!([{}, {"session": []}, {"cookie": []}]),
            Action::Anyone(_) | Action::Proof | Action::SignIn => json!([]),
        },
    )
}
