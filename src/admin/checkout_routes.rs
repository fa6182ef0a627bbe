//! The routes of payments, incidents, heartbeats and the mail queue.

use hyper::Method;

use super::access::Right::{Read, RunCheckout, Support};
use super::routes::{AFTER, Action, LIMIT};
use super::{checkouts, incidents, payments};
use crate::api::{
    CheckoutHeartbeat, CheckoutList, DuePayments, HeartbeatReply, Incident, IncidentPage,
    NotificationBatch, NotificationExchange, PaymentLease, PaymentList, PaymentOutcome,
    PaymentRefusal, PaymentSearch,
};
use crate::http::{Route, shape};
use crate::sale::PaymentReport;

pub(super) fn create_routes() -> Vec<Route<Action>> {
    let heartbeat_path = "/v1/checkout-heartbeat";
    vec![
        RunCheckout
            .opens(Method::PUT, heartbeat_path, "checkout_heartbeat", checkouts::save_heartbeat)
            .summary("Say whether a checkout can take payments; its sales' deadlines stop while it cannot")
            .takes(shape::<CheckoutHeartbeat>)
            .gives(200, shape::<HeartbeatReply>),
        RunCheckout
            .opens(Method::DELETE, heartbeat_path, "remove_checkout", checkouts::remove_checkout)
            .summary("Stop waiting for a checkout's heartbeat")
            .query(&[("checkout_url", "As in its heartbeat; a JSON body may have it instead")])
            .gives_nothing(204),
        Read.opens(Method::GET, "/v1/checkouts", "checkouts", checkouts::list_checkouts)
            .summary("The checkouts that send heartbeats")
            .gives(200, shape::<CheckoutList>),
        RunCheckout
            .opens(Method::POST, "/v1/payments", "report_payment", payments::report_payment)
            .summary("Record a payment as its provider has it, and get the next call to make")
            .takes(shape::<PaymentReport>)
            .gives(200, shape::<PaymentOutcome>),
        RunCheckout
            .opens(Method::POST, "/v1/payments/search", "search_payments", payments::search_payments)
            .summary("The recorded entries of some payments; changes nothing")
            .takes(shape::<PaymentSearch>)
            .gives(200, shape::<PaymentList>),
        RunCheckout
            .opens(Method::POST, "/v1/payments/lease", "lease_payments", payments::lease_payments)
            .summary("Payments with an outstanding capture, void or refund")
            .takes(shape::<PaymentLease>)
            .gives(200, shape::<DuePayments>),
        RunCheckout
            .opens(Method::POST, "/v1/orders/{id}/payment-refusal", "report_refusal", payments::report_refusal)
            .summary("The provider will not take this order's payment: open an incident, and keep the order for a day")
            .takes(shape::<PaymentRefusal>)
            .gives_nothing(204),
        RunCheckout
            .opens(Method::POST, "/v1/notifications/lease", "lease_notifications", checkouts::exchange_notifications)
            .summary("Report on leased mail, and lease more")
            .takes(shape::<NotificationExchange>)
            .gives(200, shape::<NotificationBatch>),
        Read.opens(Method::GET, "/v1/incidents", "incidents", incidents::list_incidents)
            .summary("Open incidents, the oldest first")
            .query(&[
                ("sale", "Only those of this sale"),
                ("all", "`true` includes those that are resolved"),
                LIMIT,
                AFTER,
            ])
            .gives(200, shape::<IncidentPage>),
        Support
            .opens(Method::POST, "/v1/incidents/{id}/resolve", "resolve_incident", incidents::resolve_incident)
            .summary("Record that an incident has been dealt with; moves no money")
            .gives(200, shape::<Incident>),
    ]
}
