//! The only process that talks to the ledger.
//!
//! [`Jobs`] run by themselves: the heartbeat, the leases, comparing, settling, the schedule,
//! draws, webhooks and the mail queue. [`Worker`] is what the admin API may ask for.

mod audit;
mod beacon;
mod buyers;
mod catch_up;
mod checkouts;
mod chores;
mod compare;
mod courier;
mod custody;
mod draws;
mod endpoint;
mod error;
mod events;
mod health;
mod heartbeat;
mod incidents;
mod keys;
mod kinship;
mod lease;
mod metrics;
mod notifications;
mod orders;
mod payments;
mod recovery;
mod reports;
mod sales;
mod schedule;
mod settle;
mod sign_outs;
mod stores;
mod webhooks;

use std::sync::Arc;
use std::time::Duration;

use prometheus_client::registry::Registry;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use audit::Audit;
pub use beacon::Beacon;
pub use buyers::{Dossier, Erased};
pub use endpoint::Endpoint;
pub use error::WorkerError;
pub use health::{Backlog, Status};
pub use kinship::{Kinship, kinship};
pub use recovery::{Recovery, Resolution};

use crate::gate::{Announcement, Gate};
use crate::ledger::Ledger;
use crate::process::{spawn_vital, vital};
use crate::sale::Lane;
use stores::Stores;

/// After the stop signal, work in hand gets this long. Cutting it short loses nothing.
const DRAIN_DEADLINE: Duration = Duration::from_secs(8);

pub struct Worker {
    pub sales: sales::Sales,
    pub orders: orders::Orders,
    pub events: events::Events,
    pub webhooks: webhooks::Webhooks,
    pub auditor: audit::Auditor,
    pub recoverer: recovery::Recoverer,
    pub health: health::Health,
    pub buyers: buyers::Buyers,
    pub reports: reports::Reports,
    pub keys: keys::Keys,
    pub payments: payments::Payments,
    pub incidents: incidents::Incidents,
    pub checkouts: checkouts::Checkouts,
    pub notifications: notifications::Notifications,
}

pub struct Jobs {
    stores: Arc<Stores>,
    notifications: notifications::Notifications,
    endpoint: Option<Endpoint>,
    beacon: Option<Beacon>,
    stop: CancellationToken,
}

pub fn new(
    gate: Arc<Gate>,
    ledger: Ledger,
    endpoint: Option<Endpoint>,
    beacon: Option<Beacon>,
    registry: &mut Registry,
    stop: CancellationToken,
) -> (Worker, Jobs) {
    let stores = Arc::new(Stores::new(
        gate,
        ledger,
        metrics::Metrics::register(registry),
    ));
    let endpoint_digest = endpoint.as_ref().map(|endpoint| endpoint.digest.clone());
    let orders = orders::Orders::new(stores.clone());
    let notifications = notifications::Notifications {
        stores: stores.clone(),
        orders: orders.clone(),
    };
    let worker = Worker {
        sales: sales::Sales {
            stores: stores.clone(),
            has_beacon: beacon.is_some(),
        },
        payments: payments::Payments {
            stores: stores.clone(),
            orders: orders.clone(),
        },
        incidents: incidents::Incidents(stores.clone()),
        checkouts: checkouts::Checkouts(stores.clone()),
        notifications: notifications.clone(),
        orders,
        events: events::Events(stores.clone()),
        webhooks: webhooks::Webhooks {
            stores: stores.clone(),
            default_digest: endpoint_digest.clone(),
        },
        auditor: audit::Auditor(stores.clone()),
        buyers: buyers::Buyers(stores.clone()),
        reports: reports::Reports::new(stores.clone()),
        keys: keys::Keys(stores.clone()),
        recoverer: recovery::Recoverer(stores.clone()),
        health: health::Health {
            stores: stores.clone(),
            endpoint_digest,
            stop: stop.clone(),
        },
    };
    (
        worker,
        Jobs {
            stores,
            notifications,
            endpoint,
            beacon,
            stop,
        },
    )
}

impl Jobs {
    /// Works until stopped, waiting for servers that are away. Fails only if one of them turns
    /// out to be misconfigured at the start.
    pub async fn run(
        self,
        announcement: Announcement,
        retention_days: Option<u16>,
    ) -> Result<(), WorkerError> {
        let Self {
            stores,
            notifications,
            endpoint,
            beacon,
            stop,
        } = self;
        let heartbeat = heartbeat::Heartbeat::new(stores.clone(), endpoint.is_some());
        let draining = TaskTracker::new();
        for lane in Lane::all() {
            spawn_vital(lease::keep(stores.clone(), lane));
            spawn_vital(compare::keep_comparing(stores.clone(), lane));
            draining.spawn(vital(
                settle::Settler {
                    stores: stores.clone(),
                    lane,
                    stop: stop.clone(),
                }
                .run(),
            ));
        }
        spawn_vital(draws::Drawmaster::run(stores.clone(), beacon));
        spawn_vital(schedule::run(stores.clone(), stop.clone()));
        spawn_vital(notifications.clone().run_enqueue_loop());
        spawn_vital(notifications.run_read_receipt_loop());
        spawn_vital(chores::keep_announcing(stores.clone(), announcement));
        spawn_vital(chores::keep_collecting_demand(stores.clone()));
        spawn_vital(chores::keep_tidying(stores.clone(), retention_days));
        if let Some(endpoint) = endpoint {
            draining.spawn(vital(
                courier::Courier::new(stores.clone(), endpoint, stop.clone()).run(),
            ));
        }
        draining.spawn(vital(courier::dispatch(stores.clone(), stop.clone())));
        draining.close();

        let drained = async {
            stop.cancelled().await;
            let _ = tokio::time::timeout(DRAIN_DEADLINE, draining.wait()).await;
        };
        tokio::select! {
            () = drained => Ok(()),
            fault = heartbeat.run() => Err(fault.into()),
            fault = stores.gate.watch() => Err(fault.into()),
        }
    }
}
