//! The dashboard, and what the worker says of itself.

use hyper::StatusCode;

use super::call::{Answer, Call};
use crate::http::{self, Health};

pub(super) const WEB_FILES: [(&str, &str); 35] = http::web_files![
    "dashboard/api.js",
    "dashboard/buyer.js",
    "dashboard/dashboard.css",
    "dashboard/dashboard.html",
    "dashboard/dashboard.js",
    "dashboard/dialog.js",
    "dashboard/draft-items.js",
    "dashboard/draft-preview.js",
    "dashboard/draft-translations.js",
    "dashboard/draft.js",
    "dashboard/draw-progress.js",
    "dashboard/endpoint-dialogs.js",
    "dashboard/feed.js",
    "dashboard/fields.js",
    "dashboard/history.js",
    "dashboard/incidents.js",
    "dashboard/lists.js",
    "dashboard/local-time.js",
    "dashboard/nodes.js",
    "dashboard/orders.js",
    "dashboard/overview.js",
    "dashboard/report.js",
    "dashboard/sale-actions.js",
    "dashboard/sale-form.js",
    "dashboard/sale.js",
    "dashboard/screen.js",
    "dashboard/status.js",
    "dashboard/team.js",
    "dashboard/types.js",
    "dashboard/webhooks.js",
    "dashboard/widgets.js",
    "dashboard/words.js",
    "shared/dom.js",
    "shared/icon.svg",
    "shared/shop.css",
];

pub(super) async fn dashboard(call: Call) -> Answer {
    call.site.assets.page("dashboard.html", &call.head.headers)
}

pub(super) async fn asset(call: Call) -> Answer {
    call.site.assets.asset(
        &call.params["hash"],
        &call.params["name"],
        &call.head.headers,
    )
}

pub(super) async fn health(_: Call) -> Answer {
    Health::reply(None)
}

pub(super) async fn ready(call: Call) -> Answer {
    Health::reply(call.worker.health.shortcoming())
}

pub(super) async fn openapi(call: Call) -> Answer {
    Ok(http::json_bytes(StatusCode::OK, call.site.openapi.clone()))
}

pub(super) async fn metrics(call: Call) -> Answer {
    call.worker.health.refresh_gauges().await;
    Ok(http::metrics_reply(&call.site.registry))
}

pub(super) async fn backlog(call: Call) -> Answer {
    Ok(http::ok(&call.worker.health.backlog().await?))
}

pub(super) async fn status(call: Call) -> Answer {
    Ok(http::ok(&call.worker.health.status().await))
}
