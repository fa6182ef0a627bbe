//! The route table: for each route who may call it, its handler, and what OpenAPI says of it.

use bytes::Bytes;
use futures_util::future::BoxFuture;
use hyper::Method;
use serde_json::json;

use super::access::Right::{
    self, Anyone, ChangeOrders, Manage, Read, ReadOrders, RunCheckout, Support,
};
use super::call::{Answer, Call};
use super::standing::{SalePage, SaleStanding};
use super::{
    buyers, checkout_routes, draws, events, export, imports, keys, listing, lists, orders,
    recovery, reports, sales, schemas, site, webhooks,
};
use crate::api::OrderDetail;
use crate::http::{self, Health, Route, shape};
use crate::ledger::Webhook;
use crate::sale::{Cancellation, Exchange, Extension, Order, Report, Sale};
use crate::worker::{Audit, Backlog, Dossier, Erased, Recovery, Status};

pub(super) const LIMIT: (&str, &str) = ("limit", "1 to 1,000; 100 by default");
pub(super) const AFTER: (&str, &str) = ("after", "The `next` of the previous page");
const BUYER: (&str, &str) = ("buyer", "Only this buyer's");
const STATE: (&str, &str) = ("state", "reserved, paid, expired or cancelled");
const STATUS: (&str, &str) = (
    "status",
    "entered, standby, won, lost, withdrawn, expired or cancelled",
);
const DELIVERY: (&str, &str) = (
    "delivery",
    "`failing`: only events whose last delivery failed",
);
const TYPES: (&str, &str) = (
    "types",
    "Separated by commas; also `order.*`, which is the default, and `claim.*`",
);
const WEBHOOK: (&str, &str) = ("webhook", "An endpoint's id");
const IF_MATCH: (&str, &str) = (
    "If-Match",
    "The sale's ETag; 412 if it has been edited since",
);

pub(super) struct Action {
    pub needs: Right,
    pub handler: Box<dyn Fn(Call) -> BoxFuture<'static, Answer> + Send + Sync>,
}

impl Right {
    /// A route that needs this right.
    pub(super) fn opens<F: Future<Output = Answer> + Send + 'static>(
        self,
        method: Method,
        path: &'static str,
        name: &'static str,
        handler: fn(Call) -> F,
    ) -> Route<Action> {
        let action = Action {
            needs: self,
            handler: Box::new(move |call| Box::pin(handler(call))),
        };
        Route::new(method, path, name, action)
    }
}

pub(super) fn table() -> Vec<Route<Action>> {
    let groups = [
        site_routes(),
        sale_routes(),
        report_routes(),
        order_routes(),
        checkout_routes::create_routes(),
        event_routes(),
        webhook_routes(),
        setup_routes(),
        team_routes(),
    ];
    groups.into_iter().flatten().collect()
}

fn site_routes() -> Vec<Route<Action>> {
    vec![
        Anyone
            .opens(Method::GET, "/", "dashboard", site::dashboard)
            .summary("The dashboard, which asks for the token")
            .gives_other("text/html")
            .cacheable(),
        Anyone
            .opens(Method::GET, "/assets/{hash}/{name}", "asset", site::asset)
            .summary("A script or style")
            .gives_other("*/*")
            .cacheable(),
        Anyone
            .opens(Method::GET, "/healthz", "health", site::health)
            .summary("The process is alive")
            .gives(200, shape::<Health>),
        Anyone
            .opens(Method::GET, "/readyz", "ready", site::ready)
            .summary("Both stores answer and agree")
            .gives(200, shape::<Health>),
        Anyone
            .opens(Method::GET, "/openapi.json", "openapi", site::openapi)
            .summary("This document")
            .gives_other("application/json"),
        Read.opens(Method::GET, "/metrics", "metrics", site::metrics)
            .summary("Prometheus metrics")
            .gives_other("application/openmetrics-text"),
        Read.opens(Method::GET, "/v1/backlog", "backlog", site::backlog)
            .summary("Unsettled claims and undelivered webhooks")
            .gives(200, shape::<Backlog>),
    ]
}

fn sale_routes() -> Vec<Route<Action>> {
    let standing = shape::<SaleStanding>;
    vec![
        Read.opens(Method::GET, "/v1/sales", "sales", sales::list)
            .summary("Sales by id")
            .query(&[("limit", "1 to 1,000, the default"), AFTER])
            .gives(200, shape::<SalePage>),
        Manage
            .opens(Method::POST, "/v1/sales", "create_sale", sales::create)
            .summary("Create a sale; safe to repeat")
            .takes(shape::<Sale>)
            .gives(201, standing)
            .gives(200, standing),
        Read.opens(Method::GET, "/v1/sales/{sale}", "sale", sales::show)
            .summary("A sale and its stock")
            .gives(200, standing),
        Manage
            .opens(Method::PATCH, "/v1/sales/{sale}", "edit_sale", sales::edit)
            .summary("Change the fields given")
            .headers(&[IF_MATCH])
            .takes(shape::<schemas::SalePatch>)
            .gives(200, standing),
        Manage
            .opens(
                Method::DELETE,
                "/v1/sales/{sale}",
                "delete_sale",
                sales::delete,
            )
            .summary("Remove a closed sale without claims")
            .gives_nothing(204),
        Manage
            .opens(
                Method::POST,
                "/v1/sales/{sale}/abort",
                "abort",
                sales::abort,
            )
            .summary("End the sale and cancel unpaid orders")
            .gives(200, standing),
        Support
            .opens(
                Method::POST,
                "/v1/sales/{sale}/blocked",
                "block",
                lists::block,
            )
            .summary("Bar buyers and cancel their unpaid orders")
            .takes(shape::<lists::BuyerList>)
            .gives(200, shape::<lists::Blocked>),
        Support
            .opens(
                Method::DELETE,
                "/v1/sales/{sale}/blocked",
                "unblock",
                lists::unblock,
            )
            .summary("Lift the bar")
            .takes(shape::<lists::BuyerList>)
            .gives(200, shape::<lists::Blocked>),
        Manage
            .opens(
                Method::POST,
                "/v1/sales/{sale}/groups/{group}",
                "add_members",
                lists::add_members,
            )
            .summary("Add buyers, who then count as if their token named the group")
            .takes(shape::<lists::BuyerList>)
            .gives(200, shape::<lists::Membership>),
        Manage
            .opens(
                Method::DELETE,
                "/v1/sales/{sale}/groups/{group}",
                "remove_members",
                lists::remove_members,
            )
            .summary("Take them off its list; their claims stand")
            .takes(shape::<lists::BuyerList>)
            .gives(200, shape::<lists::Membership>),
        Manage
            .opens(
                Method::PUT,
                "/v1/sales/{sale}/items/{sku}/stock",
                "set_stock",
                sales::set_stock,
            )
            .summary("Set an item's total stock")
            .headers(&[IF_MATCH])
            .takes(shape::<sales::NewStock>)
            .gives(200, standing),
        Read.opens(
            Method::GET,
            "/v1/sales/{sale}/recovery",
            "recovery",
            recovery::show,
        )
        .summary("What Redis knows and a restored Postgres has forgotten")
        .gives(200, shape::<Recovery>),
        Manage
            .opens(
                Method::POST,
                "/v1/sales/{sale}/recovery",
                "recover",
                recovery::write_back,
            )
            .summary("Write it back; the sale stays paused")
            .gives(200, shape::<Recovery>),
        Manage
            .opens(
                Method::DELETE,
                "/v1/sales/{sale}/recovery",
                "discard",
                recovery::discard,
            )
            .summary("Drop it for good; the sale stays paused")
            .gives(200, shape::<Recovery>),
    ]
}

fn report_routes() -> Vec<Route<Action>> {
    vec![
        Read.opens(
            Method::GET,
            "/v1/sales/{sale}/orders",
            "orders",
            listing::orders,
        )
        .summary("Orders, in order of arrival")
        .query(&[BUYER, STATE, LIMIT, AFTER])
        .gives(200, shape::<listing::OrderPage>),
        Read.opens(
            Method::GET,
            "/v1/sales/{sale}/claims",
            "claims",
            listing::claims,
        )
        .summary("Settled claims, winners or not")
        .query(&[BUYER, STATUS, LIMIT, AFTER])
        .gives(200, shape::<listing::ClaimPage>),
        Read.opens(
            Method::GET,
            "/v1/sales/{sale}/orders.csv",
            "orders_csv",
            export::orders,
        )
        .summary("All orders")
        .gives_other("text/csv"),
        Read.opens(
            Method::GET,
            "/v1/sales/{sale}/claims.csv",
            "claims_csv",
            export::claims,
        )
        .summary("All claims")
        .gives_other("text/csv"),
        Read.opens(
            Method::GET,
            "/v1/sales/{sale}/entrants",
            "entrants",
            draws::entrants,
        )
        .summary("A draw's entries as they were made, with their tickets")
        .query(&[LIMIT, AFTER])
        .gives(200, shape::<draws::EntrantPage>),
        Read.opens(Method::GET, "/v1/sales/{sale}/proof", "proof", draws::proof)
            .summary("The file by which anyone can check the draw")
            .gives_other("application/json"),
        Read.opens(Method::GET, "/v1/sales/{sale}/audit", "audit", sales::audit)
            .summary("Check the guarantees")
            .gives(200, shape::<Audit>),
    ]
}

fn order_routes() -> Vec<Route<Action>> {
    let order = shape::<Order>;
    vec![
        ReadOrders
            .opens(Method::GET, "/v1/orders/{id}", "order", orders::show)
            .summary("One order with its payments; 503 while its sale is halted")
            .gives(200, shape::<OrderDetail>),
        ChangeOrders
            .opens(
                Method::POST,
                "/v1/orders/{id}/confirm",
                "confirm",
                orders::confirm,
            )
            .summary("Record the payment; a 409 means refund it")
            .takes(shape::<orders::Confirmation>)
            .gives(200, order),
        ChangeOrders
            .opens(
                Method::POST,
                "/v1/orders/{id}/cancel",
                "cancel",
                orders::cancel,
            )
            .summary(
                "Release the units; `refunded` makes the storefront refund a payment that it took",
            )
            .takes(shape::<Cancellation>)
            .gives(200, order),
        ChangeOrders
            .opens(
                Method::POST,
                "/v1/orders/{id}/extend",
                "extend",
                orders::extend,
            )
            .summary("Move a running deadline later, or with `shorten` earlier")
            .takes(shape::<Extension>)
            .gives(200, order),
        ChangeOrders
            .opens(
                Method::POST,
                "/v1/orders/{id}/change",
                "change",
                orders::exchange,
            )
            .summary("Move it to another item, or lower its quantity")
            .takes(shape::<Exchange>)
            .gives(200, order),
    ]
}

fn event_routes() -> Vec<Route<Action>> {
    vec![
        ReadOrders
            .opens(Method::GET, "/v1/events", "events", events::list)
            .summary("What webhooks carry, oldest first")
            .query(&[TYPES, WEBHOOK, DELIVERY, LIMIT, AFTER])
            .gives(200, shape::<events::EventPage>),
        Manage
            .opens(
                Method::POST,
                "/v1/events/replay",
                "replay_failing",
                events::replay_failing,
            )
            .summary("Deliver all failing events again")
            .query(&[WEBHOOK])
            .gives(200, shape::<events::Replayed>),
        Manage
            .opens(
                Method::POST,
                "/v1/events/{cursor}/replay",
                "replay",
                events::replay_one,
            )
            .summary("Deliver one event again")
            .query(&[WEBHOOK])
            .gives(200, shape::<events::Replayed>),
    ]
}

fn webhook_routes() -> Vec<Route<Action>> {
    let webhook = shape::<Webhook>;
    let one = "/v1/webhooks/{webhook}";
    vec![
        Manage
            .opens(Method::GET, "/v1/webhooks", "webhooks", webhooks::list)
            .summary("The endpoints, each with its backlog")
            .gives(200, shape::<webhooks::WebhookList>),
        Manage
            .opens(Method::POST, "/v1/webhooks", "add_webhook", webhooks::add)
            .summary("Add an endpoint; safe to repeat")
            .takes(shape::<webhooks::NewWebhook>)
            .gives(201, webhook)
            .gives(200, webhook),
        Manage
            .opens(Method::GET, one, "webhook", webhooks::show)
            .summary("One endpoint")
            .gives(200, webhook),
        Manage
            .opens(Method::PATCH, one, "edit_webhook", webhooks::edit)
            .summary("Change its URL or types")
            .takes(shape::<webhooks::WebhookPatch>)
            .gives(200, webhook),
        Manage
            .opens(Method::DELETE, one, "remove_webhook", webhooks::remove)
            .summary("Remove it, and drop its backlog")
            .gives_nothing(204),
        Manage
            .opens(
                Method::POST,
                "/v1/webhooks/{webhook}/rotate",
                "rotate_webhook",
                webhooks::rotate,
            )
            .summary("Give it a new secret; the old one signs too for a day")
            .gives(200, webhook),
    ]
}

fn setup_routes() -> Vec<Route<Action>> {
    let standing = shape::<SaleStanding>;
    vec![
        Read.opens(
            Method::GET,
            "/v1/summaries",
            "summaries",
            reports::summaries,
        )
        .summary("Sales without their items, the newest first")
        .query(&[("search", "Part of the id or the title"), LIMIT, AFTER])
        .gives(200, shape::<reports::SummaryPage>),
        Manage
            .opens(
                Method::POST,
                "/v1/sales/{sale}/clone",
                "clone_sale",
                sales::copy,
            )
            .summary("Copy it under a new `id`; a new `starts_at` moves its other times")
            .takes(shape::<schemas::SaleClone>)
            .gives(201, standing)
            .gives(200, standing),
        Manage
            .opens(
                Method::POST,
                "/v1/sales/{sale}/preview",
                "preview_edit",
                sales::preview,
            )
            .summary("What an edit would change; changes nothing")
            .takes(shape::<schemas::SalePatch>)
            .gives(200, shape::<sales::Preview>),
        Manage
            .opens(
                Method::POST,
                "/v1/item-sheets",
                "read_sheet",
                imports::read_item_sheet,
            )
            .summary("The items in the CSV or .xlsx file that is the body; changes nothing")
            .query(&[
                (
                    "stock",
                    "For rows that have none, or whose stock the shop does not track",
                ),
                (
                    "include_drafts",
                    "true also takes drafts and unpublished products",
                ),
                ("currency", "The sale's. Prices are checked against it"),
                (
                    "starts_at",
                    "The sale's. A discount with dates counts if it runs then",
                ),
            ])
            .gives(200, shape::<crate::api::ItemSheet>),
        Manage
            .opens(
                Method::POST,
                "/v1/buyer-sheets",
                "read_buyer_sheet",
                imports::read_buyer_sheet,
            )
            .summary("The buyers in the text, CSV or .xlsx file that is the body; changes nothing")
            .query(&[("column", "The heading of the ids, where that is ambiguous")])
            .gives(200, shape::<crate::api::BuyerSheet>),
    ]
}

fn team_routes() -> Vec<Route<Action>> {
    let history = shape::<reports::HistoryPage>;
    vec![
        Read.opens(Method::GET, "/v1/status", "status", site::status)
            .summary("What is wrong, and which daemons are running")
            .gives(200, shape::<Status>),
        Read.opens(Method::GET, "/v1/me", "me", keys::me)
            .summary("The caller's name and role")
            .gives(200, shape::<keys::Me>),
        Read.opens(
            Method::GET,
            "/v1/sales/{sale}/report",
            "report",
            reports::report,
        )
        .summary("Who came, what sold and when, and demand per item")
        .gives(200, shape::<Report>),
        Read.opens(
            Method::GET,
            "/v1/sales/{sale}/history",
            "history",
            reports::sale_history,
        )
        .summary("Who changed the sale or its orders, the newest first")
        .query(&[
            ("orders", "`false` leaves out changes to orders"),
            LIMIT,
            AFTER,
        ])
        .gives(200, history),
        Manage
            .opens(
                Method::GET,
                "/v1/history",
                "settings_history",
                reports::settings_history,
            )
            .summary("Who changed keys and webhooks, the newest first")
            .query(&[LIMIT, AFTER])
            .gives(200, history),
        Read.opens(Method::GET, "/v1/buyers", "buyer", buyers::show)
            .summary("All that is held of one buyer")
            .query(&[
                ("buyer", "Their id, or the id of one of their orders"),
                (
                    "brief",
                    "`true` is quicker, and leaves out what only Redis has",
                ),
            ])
            .gives(200, shape::<Dossier>),
        Read.opens(
            Method::GET,
            "/v1/buyer-ids",
            "find_buyer_ids",
            buyers::find_ids,
        )
        .summary("The ids of buyers with a claim, by a part of the id")
        .query(&[("contains", "In any case")])
        .gives(200, shape::<crate::api::BuyerIdList>),
        Manage
            .opens(Method::POST, "/v1/buyers/erase", "erase", buyers::erase)
            .summary("Remove their id, addresses and references; safe to repeat")
            .takes(shape::<buyers::Erasure>)
            .gives(200, shape::<Erased>),
        Manage
            .opens(Method::GET, "/v1/keys", "keys", keys::list)
            .summary("The named keys")
            .gives(200, shape::<keys::KeyList>),
        Manage
            .opens(Method::POST, "/v1/keys", "add_key", keys::add)
            .summary("Make a key; its token is shown once")
            .takes(shape::<keys::NewKey>)
            .gives(201, shape::<keys::IssuedKey>),
        Manage
            .opens(
                Method::DELETE,
                "/v1/keys/{name}",
                "revoke_key",
                keys::revoke,
            )
            .summary("End a key at once")
            .gives_nothing(204),
    ]
}

pub(super) fn openapi(routes: &[Route<Action>]) -> Bytes {
    let bearer = json!({"type": "http", "scheme": "bearer"});
    let schemes = json!({"admin_token": bearer, "orders_token": bearer});
    http::document(
        "flashsale admin API",
        routes,
        &schemes,
        |action| match action.needs {
            Anyone => json!([]),
            ReadOrders | ChangeOrders | RunCheckout => {
                json!([{"admin_token": []}, {"orders_token": []}])
            }
            Read | Support | Manage => json!([{"admin_token": []}]),
        },
    )
}
