//! Seeded fault runs: buyers, payers and an operator against the real binaries, while things break.
//!
//! A seed fixes the sale's rules, the faults and each buyer's behaviour, though not the timing.
//! Odd seeds make Redis lose data; even ones do not, so that no guarantee is excused.

mod answers;
mod checker;
mod faults;
mod incident;
mod ledger;
mod payments;
mod traffic;

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

pub use faults::{roll_redis_back, snapshot_redis};

use crate::support::*;
use crate::webhooks::Endpoint;
use checker::Evidence;
use incident::{Incident, Trace};
use payments::PaymentFixture;
use traffic::{Features, Traffic};

const FAULTS_PER_SEED: usize = 6;
/// With fewer, a clean run would say little about guarantee 9.
const MIN_CARD_PAYMENT_COUNT: usize = 10;

async fn run_seed(seed: u64) {
    let (mut rng, loses_data) = (StdRng::seed_from_u64(seed), seed % 2 == 1);
    let mut stack = Stack::start_stores();
    let incident = Incident::of_seed(seed);
    // It slows Redis down.
    let clock = matches!(incident, Incident::ClockStep).then(|| RedisClock::install(&mut stack));
    let proxies = [
        Proxy::to(stack.redis.port).await,
        Proxy::to(stack.postgres.port).await,
    ];
    let redis_url = proxies[0].in_place_of(stack.redis.port, &stack.redis.url());
    let database_url = proxies[1].in_place_of(stack.postgres.port, &stack.postgres.url());
    let beacon = Beacon::start(Conduct::Honest).await;
    let mut stack = stack
        .set("BEACON_URL", &beacon.url)
        .set("REDIS_URL", redis_url)
        .set("DATABASE_URL", database_url)
        .run(2, 2)
        .await;
    // By the seed's number, so that the first few seeds have each once.
    let features = Features {
        max_per_buyer: (seed % 3 == 1).then_some(3),
        is_for_members: seed % 5 < 2,
    };
    let has_draw = rng.random_ratio(1, 4) || seed == 3;
    let (payments, mut storefront) = PaymentFixture::open(&stack, &mut rng).await;
    let rules = json!({
        "checkout_url": format!("{}/checkout", payments.url),
        "items": traffic::SKUS.map(|sku| item(sku, traffic::FIRST_STOCK)),
        "max_quantity": 2,
        "pay_within_seconds": 1,
        "retries": rng.random_range(0..3),
        "tolerance": if rng.random() && !matches!(incident, Incident::MailOutage) { 1 } else { 3 },
        "draw_at": has_draw.then(|| in_ms(1500)),
        "draw_beacon": has_draw && seed.is_multiple_of(3),
        "standby_until": (seed % 7 > 3).then(|| in_ms(rng.random_range(3000..12_000))),
        "max_per_buyer": features.max_per_buyer,
        "only_group": features.is_for_members.then_some(traffic::GROUP),
    });
    stack.create(0, rules).await;

    let (endpoint, url) = Endpoint::listening(204).await;
    let added = stack
        .admin(
            "POST",
            "/v1/webhooks",
            json!({"url": url, "types": ["claim.*", "order.changed"]}),
        )
        .await
        .expect(201);
    *endpoint.secrets.lock() = vec![text(&added["secret"])];
    let traffic = Traffic::start(&stack, features, payments.clone(), rng.random());
    let faults = faults::plan(&mut rng, FAULTS_PER_SEED, loses_data);
    let incident_before = rng.random_range(0..FAULTS_PER_SEED);
    let mut trace = Trace::None;
    wait_until!(payments.payment_count() > 0);
    for (number, fault) in faults.iter().enumerate() {
        sleep_ms(rng.random_range(150..500)).await;
        if number == incident_before {
            trace = incident
                .inject(&mut stack, &mut storefront, &traffic, clock.as_ref())
                .await;
        }
        fault.inject(&mut stack, &proxies, &mut rng).await;
        if rng.random_ratio(1, 4) {
            storefront.daemon.respawn();
        }
    }
    // A broken guarantee can make these waits time out, and the checker must still name it.
    let finish_run = async {
        wait_until!(payments.payment_count() >= MIN_CARD_PAYMENT_COUNT, 120_000);
        traffic.sell_out(&stack).await;
        payments.finish(&stack).await;
    };
    let finish_result = AssertUnwindSafe(finish_run).catch_unwind().await;
    let history = traffic.take_history();

    let was_restored = matches!(trace, Trace::Restore { .. } | Trace::RestoreWithEmptyRedis);
    let lost_both_stores = matches!(trace, Trace::RestoreWithEmptyRedis);
    let evidence = Evidence::gather(&stack, history, features, loses_data, trace).await;
    let violations = [
        evidence.violations(),
        payments.find_violations(&stack, &evidence.rows, lost_both_stores),
        payments.find_unrequested_refunds(&evidence.history),
    ]
    .concat();
    let verdict = if violations.is_empty() {
        "clean"
    } else {
        "FAILED"
    };
    println!(
        "seed {seed}: {verdict}; {}, {} card payments; {incident:?} among {faults:?}",
        evidence.summary(),
        payments.payment_count()
    );
    let by_guarantee = violations.chunk_by(|a, b| a.split(':').next() == b.split(':').next());
    let examples: Vec<_> = by_guarantee
        .flat_map(|same| same.iter().take(4).cloned())
        .collect();
    assert!(
        violations.is_empty(),
        "seed {seed}:\n{}",
        examples.join("\n")
    );
    assert!(finish_result.is_ok(), "seed {seed}: the run did not finish");
    stack.assert_clean(SALE).await;
    // A recovery cannot give back an entry whose buyer has claimed again.
    if has_draw && !was_restored {
        check_proof(&stack).await;
    }
    check_deliveries(&stack, &endpoint).await;
}

async fn check_proof(stack: &Stack) {
    wait_until!(stack.edge().get("/v1/sales/drop/proof").await.status == 200);
    let file = stack.file(
        "proof.json",
        stack.edge().get("/v1/sales/drop/proof").await.text,
    );
    stack.cli(&["verify-draw", &file]).ok();
    stack.cli(&["sale", "verify-draw", SALE]).ok();
}

async fn check_deliveries(stack: &Stack, endpoint: &Endpoint) {
    let mut cursor = String::new();
    loop {
        let page = stack
            .read(&format!(
                "/v1/events?types=claim.*,order.changed&limit=1000&after={cursor}"
            ))
            .await;
        let ids: Vec<_> = list(&page["events"])
            .iter()
            .map(|event| text(&event["id"]))
            .collect();
        if ids.is_empty() {
            return;
        }
        // A worker that was killed keeps its deliveries for twenty seconds.
        wait_until!(
            {
                let delivered = endpoint.delivered();
                ids.iter().all(|id| delivered.contains_key(id))
            },
            60_000
        );
        cursor = text(&page["cursor"]);
    }
}

/// CHAOS_SEEDS lists the seeds to run, separated by spaces.
#[tokio::test(flavor = "multi_thread")]
async fn the_guarantees_hold_under_faults() {
    for seed in std::env::var("CHAOS_SEEDS")
        .unwrap_or("1 2 3 4 20".into())
        .split_whitespace()
    {
        run_seed(seed.parse().unwrap()).await;
    }
}
