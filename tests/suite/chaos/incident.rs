//! The one larger thing that goes wrong in a run, and what the checker must know of it.

use std::process::Command;
use std::sync::atomic::Ordering::SeqCst;

use flashsale::servers::Postgres;

use super::faults::{Part, kill, revive};
use super::ledger::Ledger;
use super::payments::StorefrontFixture;
use super::traffic::Traffic;
use crate::support::*;

const OUTAGE_MS: u64 = 4000;
const CHECKOUT_OUTAGE_MS: u64 = 9000;

#[derive(Clone, Copy, Debug)]
pub enum CheckoutPart {
    Storefront,
    PublicUrl,
    StripeSessions,
}

#[derive(Clone, Copy, Debug)]
pub enum Incident {
    /// Every process of the kind is away.
    Outage(Part),
    WorkerOnEmptyDatabase,
    WorkerOnCopy,
    CheckoutOutage(CheckoutPart),
    MailOutage,
    Restore,
    /// Stripe is then the only evidence of what the ledger has lost.
    RestoreWithEmptyRedis,
    ClockStep,
}

pub enum Trace {
    Outage {
        from: Time,
        to: Time,
    },
    CheckoutOutage {
        from: Time,
        to: Time,
    },
    MailOutage {
        to: Time,
    },
    RestoreWithEmptyRedis,
    StrayWorker {
        was_ready: bool,
        claims_taken: usize,
    },
    Restore {
        replaced: Ledger,
    },
    None,
}

impl Incident {
    /// In turn, so that a few seeds in a row cover them all.
    pub fn of_seed(seed: u64) -> Self {
        // Each has an even place, where Redis keeps its data. A restore needs that, and has no other.
        let incidents = [
            Self::Restore,
            Self::WorkerOnCopy,
            Self::Outage(Part::Worker),
            Self::ClockStep,
            Self::Restore,
            Self::Outage(Part::Edge),
            Self::WorkerOnEmptyDatabase,
            Self::Outage(Part::Redis),
            Self::Outage(Part::Postgres),
            Self::WorkerOnEmptyDatabase,
            Self::WorkerOnCopy,
            Self::Outage(Part::Worker),
            Self::ClockStep,
            Self::Outage(Part::Postgres),
            Self::Outage(Part::Edge),
            Self::ClockStep,
            Self::Outage(Part::Redis),
            Self::WorkerOnCopy,
            Self::CheckoutOutage(CheckoutPart::Storefront),
            Self::CheckoutOutage(CheckoutPart::PublicUrl),
            Self::RestoreWithEmptyRedis,
            Self::CheckoutOutage(CheckoutPart::StripeSessions),
            Self::MailOutage,
            Self::CheckoutOutage(CheckoutPart::Storefront),
            Self::CheckoutOutage(CheckoutPart::PublicUrl),
            Self::MailOutage,
            Self::CheckoutOutage(CheckoutPart::StripeSessions),
            Self::RestoreWithEmptyRedis,
        ];
        incidents[seed as usize % incidents.len()]
    }

    pub async fn inject(
        self,
        stack: &mut Stack,
        storefront: &mut StorefrontFixture,
        traffic: &Traffic,
        clock: Option<&RedisClock>,
    ) -> Trace {
        for daemon in stack.workers.iter_mut().chain(&mut stack.edges) {
            daemon.ready().await;
        }
        match self {
            Self::Outage(part) => outage(stack, part).await,
            Self::WorkerOnEmptyDatabase => {
                stray_worker(stack, stack.with_new_database("stray", "")).await
            }
            Self::WorkerOnCopy => stray_worker(stack, stack.with_copy_of_ledger("stray")).await,
            Self::CheckoutOutage(part) => inject_checkout_outage(storefront, part).await,
            Self::MailOutage => {
                storefront.mail.stop();
                traffic.send_absent_buyers(CHECKOUT_OUTAGE_MS).await;
                let to = Time::now();
                storefront.mail.resume().await;
                Trace::MailOutage { to }
            }
            Self::Restore => restore(stack).await,
            Self::RestoreWithEmptyRedis => restore_with_empty_redis(stack).await,
            Self::ClockStep => {
                let clock = clock.unwrap();
                clock.set_ahead(20);
                sleep_ms(1500).await;
                clock.set_ahead(0);
                Trace::None
            }
        }
    }
}

async fn outage(stack: &mut Stack, part: Part) -> Trace {
    let count = if matches!(part, Part::Edge | Part::Worker) {
        2
    } else {
        1
    };
    for which in 0..count {
        kill(stack, part, which);
    }
    let from = Time::now();
    sleep_ms(OUTAGE_MS).await;
    let to = Time::now();
    for which in 0..count {
        revive(stack, part, which).await;
    }
    Trace::Outage { from, to }
}

async fn stray_worker(stack: &Stack, settings: Settings) -> Trace {
    let sql = |statement: &str| {
        let mut psql = Command::new(Postgres::program("psql").unwrap());
        run(psql.args(["-qXAt", "-d", &settings["DATABASE_URL"], "-c", statement]))
    };
    let claims = || {
        let has_table = "SELECT to_regclass('flashsale.claims') IS NOT NULL";
        if sql(has_table) == "t" {
            sql("SELECT count(*) FROM flashsale.claims")
                .parse()
                .unwrap()
        } else {
            0_usize
        }
    };
    let claims_before = claims();
    let mut stray = Daemon::start(WORKER, &settings, stack.dir.path());
    let mut was_ready = false;
    // For longer than a lease lasts.
    for _ in 0..50 {
        was_ready |= stray.site.get("/readyz").await.status == 200;
        sleep_ms(100).await;
    }
    // One that never ran would prove nothing.
    stray.process.require_running().unwrap();
    wait_until!(stray.site.get("/readyz").await.status != 0);
    Trace::StrayWorker {
        was_ready,
        claims_taken: claims() - claims_before,
    }
}

async fn restore(stack: &mut Stack) -> Trace {
    let backup = stack.back_up();
    sleep_ms(1500).await;
    for worker in &mut stack.workers {
        worker.process.stop();
    }
    let replaced = Ledger::read(stack);
    stack.restore(&backup);
    for worker in &mut stack.workers {
        worker.respawn();
    }
    for worker in &mut stack.workers {
        worker.ready().await;
    }
    stack.cli(&["sale", "recover", SALE]).ok();
    stack.cli(&["sale", "resume", SALE]).ok();
    Trace::Restore { replaced }
}

async fn inject_checkout_outage(storefront: &mut StorefrontFixture, part: CheckoutPart) -> Trace {
    let mut set_down = |is_down| match part {
        CheckoutPart::Storefront if is_down => storefront.daemon.kill(),
        CheckoutPart::Storefront => storefront.daemon.respawn(),
        CheckoutPart::PublicUrl => {
            storefront
                .proxy
                .set(if is_down { Link::Cut } else { Link::Open })
        }
        CheckoutPart::StripeSessions => storefront.stripe.refuses_sessions.store(is_down, SeqCst),
    };
    set_down(true);
    let from = Time::now();
    sleep_ms(CHECKOUT_OUTAGE_MS).await;
    let to = Time::now();
    set_down(false);
    Trace::CheckoutOutage { from, to }
}

async fn restore_with_empty_redis(stack: &mut Stack) -> Trace {
    let backup = stack.back_up();
    sleep_ms(3000).await;
    for worker in &mut stack.workers {
        worker.process.stop();
    }
    stack.restore(&backup);
    stack.redis(&["FLUSHALL"]);
    for worker in &mut stack.workers {
        worker.respawn();
    }
    // Reconciliation halts the sale if it finds a charge without an order.
    wait_until!({
        let sale = stack.admin("GET", "/v1/sales/drop", Value::Null).await.body;
        if sale["paused_reason"].is_string() {
            stack.cli(&["sale", "recover", SALE]);
            stack.cli(&["sale", "resume", SALE]);
        }
        stack.sql("SELECT bool_and(reconciled_instance = known_instance) FROM flashsale.checkouts, flashsale.ledger") == "t"
            && sale["state"].is_string()
            && sale["paused_reason"].is_null()
    });
    Trace::RestoreWithEmptyRedis
}
