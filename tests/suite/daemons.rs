//! Starting, stopping, and what operators see of the daemons.

use flashsale::servers::free_port;

use crate::support::*;

/// The daemon must exit by itself, name the cause, and show no secret.
#[track_caller]
pub fn fails_to_start(program: &'static str, settings: &Settings, cause: &str) {
    let dir = tempfile::TempDir::new().unwrap();
    let (mut daemon, started) = (Daemon::start(program, settings, dir.path()), Instant::now());
    while daemon.process.exit_status().is_none() && started.elapsed() < Duration::from_secs(10) {
        std::thread::sleep(Duration::from_millis(10));
    }
    let log = daemon.log();
    assert!(
        daemon
            .process
            .exit_status()
            .is_some_and(|status| status.code() == Some(1))
            && log.contains(cause),
        "no {cause:?} in {log}"
    );
    assert!(!log.contains("hunter2") && !log.contains(PASSWORD), "{log}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_setting_is_named_at_once_without_the_secret() {
    let stack = Stack::start_stores();
    let (redis, postgres) = (stack.redis.url(), stack.postgres.url());
    for (program, name, value, cause) in [
        (
            FLASHSALE,
            "SECRET",
            "hunter2".into(),
            "FLASHSALE_SECRET is shorter than 32 bytes",
        ),
        (
            FLASHSALE,
            "SECRET",
            String::new(),
            "FLASHSALE_SECRET is not set",
        ),
        (
            FLASHSALE,
            "LOG",
            "warning".into(),
            "FLASHSALE_LOG: \"warning\" is not a level",
        ),
        (
            FLASHSALE,
            "SHOP_SECRET",
            String::new(),
            "FLASHSALE_SHOP_SECRET",
        ),
        (
            FLASHSALE,
            "ALLOWED_ORIGINS",
            "*".into(),
            "FLASHSALE_ALLOWED_ORIGINS",
        ),
        (
            FLASHSALE,
            "REDIS_URL",
            redis.replace(PASSWORD, "hunter2"),
            "password",
        ),
        (
            FLASHSALE,
            "REDIS_URL",
            redis.replace(&format!(":{PASSWORD}@"), ""),
            "password",
        ),
        (
            FLASHSALE,
            "REDIS_URL",
            "redis://:hunter2@host:port".into(),
            "FLASHSALE_REDIS_URL",
        ),
        (
            FLASHSALE,
            "REDIS_URL",
            redis.replace("redis:", "redis-cluster:"),
            "not a cluster",
        ),
        (
            WORKER,
            "REDIS_URL",
            redis.replace(PASSWORD, "hunter2"),
            "password",
        ),
        (
            WORKER,
            "DATABASE_URL",
            postgres.replace(PASSWORD, "hunter2"),
            "password authentication failed",
        ),
        (
            WORKER,
            "DATABASE_URL",
            format!("{postgres}-typo"),
            "\"postgres-typo\" does not exist",
        ),
        (
            WORKER,
            "DATABASE_URL",
            "mysql://u:hunter2@host".into(),
            "FLASHSALE_DATABASE_URL",
        ),
        (
            WORKER,
            "ADMIN_TOKEN",
            "hunter2".into(),
            "FLASHSALE_ADMIN_TOKEN is shorter",
        ),
        (
            WORKER,
            "ORDERS_TOKEN_ALT",
            ADMIN_TOKEN.into(),
            "must differ",
        ),
        (
            WORKER,
            "WEBHOOK_URL",
            "https://u:hunter2@127.0.0.1".into(),
            "FLASHSALE_WEBHOOK_SECRET is not set",
        ),
    ] {
        let mut settings = stack.settings.clone();
        settings.insert(name, value);
        fails_to_start(program, &settings, cause);
    }
    let help =
        stack.cli(&["edge", "--help"]).ok() + &run(command(WORKER, &stack.settings).arg("--help"));
    assert!(stack.settings.values().all(|value| !help.contains(value)));

    stack.redis(&[
        "CONFIG",
        "SET",
        "maxmemory-policy",
        "volatile-lru",
        "maxmemory",
        "1gb",
    ]);
    for program in [FLASHSALE, WORKER] {
        fails_to_start(program, &stack.settings, "set maxmemory-policy noeviction");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn daemons_wait_for_their_servers_and_say_truthfully_when_they_are_ready() {
    let mut stack = Stack::start_stores().set("LOG_FORMAT", "json");
    stack.redis.process.stop();
    stack.postgres.process.stop();
    let mut daemons = [FLASHSALE, WORKER, WORKER]
        .map(|program| Daemon::start(program, &stack.settings, stack.dir.path()));
    for daemon in &daemons {
        wait_until!(daemon.site.get("/healthz").await.status == 200);
        daemon.site.get("/readyz").await.refused(503, "unavailable");
    }
    stack.redis.restart().unwrap();
    sleep_ms(500).await;
    assert_eq!(daemons[0].site.get("/readyz").await.status, 503);
    stack.postgres.restart().unwrap();
    for daemon in &mut daemons {
        daemon.ready().await;
        assert!(
            daemon
                .log()
                .lines()
                .all(|line| serde_json::from_str::<Value>(line).unwrap()["level"].is_string())
        );
    }
    stack.redis.process.stop();
    for daemon in &daemons {
        wait_until!(daemon.site.get("/readyz").await.status == 503);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn sigterm_finishes_requests_in_hand_and_exits_within_its_deadline() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let mut stack = Stack::selling(5, json!({})).await;
    let ann = stack.buyer("ann");
    let head = format!(
        "POST {} HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {}\r\ncontent-length: 2\r\n\r\n{{",
        ann.path(),
        ann.session
    );
    let connect = || tokio::net::TcpStream::connect(("127.0.0.1", stack.edges[0].port));
    let (mut slow, mut stuck) = (connect().await.unwrap(), connect().await.unwrap());
    slow.write_all(head.as_bytes()).await.unwrap();
    stuck.write_all(b"GET / HT").await.unwrap();
    stack.edges[0].process.signal(Signal::SIGTERM);
    wait_until!(stack.edge().get("/readyz").await.status == 503);
    wait_until!(stack.edge().get("/healthz").await.status == 0);

    slow.write_all(b"}").await.unwrap();
    let mut reply = String::new();
    slow.read_to_string(&mut reply).await.unwrap();
    assert!(reply.starts_with("HTTP/1.1 202"), "{reply}");
    stack.workers[0].process.signal(Signal::SIGTERM);
    for daemon in [&mut stack.edges[0], &mut stack.workers[0]] {
        wait_until!(daemon.process.exit_status().is_some(), 12_000);
        assert!(daemon.process.exit_status().unwrap().success());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn metrics_count_outcomes_under_labels_that_callers_cannot_multiply() {
    let metrics = Site::at(free_port().unwrap());
    let stack = Stack::start_stores()
        .set("METRICS_LISTEN", metrics.url.replace("http://", ""))
        .run(1, 1)
        .await;
    stack.create(3, json!({})).await;
    all(stack.crowd("buyer", 10).iter().map(Buyer::buy)).await;
    stack.settled().await;
    for n in 0..20 {
        stack.edge().get(&format!("/v1/sales/made-up-{n}")).await;
        stack.edge().get(&format!("/made-up-{n}")).await;
    }
    stack.edge().get("/metrics").await.refused(404, "not_found");
    let heartbeat = json!({"checkout_url": "https://shop.example/pay", "ok": false, "mail": {"includes_claims": true, "error": "down"}});
    stack
        .admin("PUT", "/v1/checkout-heartbeat", heartbeat)
        .await
        .expect(200);
    stack
        .edit(json!({"checkout_url": "https://shop.example/pay", "pay_within_seconds": 600}))
        .await
        .expect(200);
    let scraped = metrics.get("/metrics").await.text
        + &stack.admin("GET", "/metrics", Value::Null).await.text;
    for line in [
        r#"flashsale_edge_requests_total{route="buy",outcome="ok"} 3"#,
        r#"flashsale_edge_requests_total{route="buy",outcome="sold_out"} 7"#,
        r#"flashsale_edge_request_seconds_count{route="buy"} 10"#,
        r#"flashsale_worker_settled_total{outcome="reserved"} 3"#,
        r#"flashsale_worker_sale_units{sale="drop",state="reserved"} 3"#,
        "flashsale_worker_ready 1",
    ] {
        assert!(
            scraped.lines().any(|scraped| scraped == line),
            "no {line} in {scraped}"
        );
    }
    assert!(!scraped.contains("made-up"));
    let rules = include_str!("../../deploy/alerts.yml")
        .split(|c: char| !c.is_ascii_lowercase() && c != '_');
    rules
        .filter(|word| word.starts_with("flashsale_") && !word.contains("storefront"))
        .for_each(|metric| assert!(scraped.contains(metric), "{metric}"));
    // No request is logged. A busy machine can cause warnings.
    let log = stack.edges[0].log() + &stack.workers[0].log();
    assert_eq!(log.matches(" INFO ").count(), 3, "{log}");
    assert!(!log.contains("made-up"), "{log}");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_doctor_says_what_to_change() {
    let mut stack = Stack::start_stores();
    assert!(
        stack
            .cli(&["doctor"])
            .ok()
            .contains("ok    Postgres: fsync on")
    );
    let doctor = command(FLASHSALE, &stack.settings);
    let ten_minutes_fast = std::process::Command::new("faketime")
        .args(["--exclude-monotonic", "-f", "+10m", FLASHSALE, "doctor"])
        .envs(
            doctor
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        )
        .output();
    let findings = String::from_utf8(ten_minutes_fast.unwrap().stdout).unwrap();
    assert_eq!(findings.matches("run NTP on both").count(), 2, "{findings}");

    stack.redis(&[
        "CONFIG",
        "SET",
        "appendfsync",
        "everysec",
        "maxmemory-policy",
        "allkeys-lru",
        "maxmemory",
        "1gb",
    ]);
    stack.sql("ALTER SYSTEM SET fsync = off");
    stack.postgres.restart().unwrap();
    stack
        .cli(&["doctor"])
        .fails_with("appendfsync everysec: a crash")
        .fails_with("set maxmemory-policy noeviction")
        .fails_with("FAIL  Postgres: fsync off");
    stack.redis.process.stop();
    stack
        .cli(&["doctor"])
        .fails_with("FAIL  Redis cannot be used");

    let (_, closed_pipe) = std::io::pipe().unwrap();
    let unheard = command(FLASHSALE, &stack.settings)
        .arg("doctor")
        .stdout(closed_pipe)
        .output();
    assert_eq!(
        unheard.map(|ran| (ran.status.code(), ran.stderr)).unwrap(),
        (Some(1), vec![])
    );
}
