//! TLS to both stores, and PgBouncer.

use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::process::Command;

use flashsale::servers::{Process, Redis, find_program, free_port, run_unprivileged};

use crate::daemons::fails_to_start;
use crate::support::*;

/// Both stores present a certificate for `names`.
async fn over_tls(names: &str) -> Stack {
    let mut stack = Stack::start_stores();
    let (certificates, port) = (
        Certificates::new(stack.dir.path(), names),
        free_port().unwrap(),
    );
    let Certificates {
        authority,
        certificate,
        key,
    } = &certificates;
    let config = format!(
        "tls-port {port}\ntls-cert-file {certificate:?}\ntls-key-file {key:?}\ntls-auth-clients no"
    );
    stack.redis = Redis::start(&stack.dir.path().join("redis-tls"), PASSWORD, &config).unwrap();

    let data = stack.postgres.dir.join("data");
    for (from, name) in [(certificate, "server.crt"), (key, "server.key")] {
        std::fs::copy(from, data.join(name)).unwrap();
        chown(data.join(name), Some(data.metadata().unwrap().uid()), None).unwrap();
    }
    stack.sql("ALTER SYSTEM SET ssl = on");
    std::fs::write(
        data.join("pg_hba.conf"),
        "hostssl all all 127.0.0.1/32 scram-sha-256\n",
    )
    .unwrap();
    stack.postgres.restart().unwrap();

    let database_url = format!(
        "{}?sslmode=verify-full&sslrootcert={}",
        stack.postgres.url(),
        authority.display()
    );
    let stack = stack
        .set(
            "REDIS_URL",
            format!("rediss://:{PASSWORD}@127.0.0.1:{port}"),
        )
        .set("DATABASE_URL", database_url);
    stack.set("REDIS_CA_FILE", authority.display())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sale_sells_out_over_tls_to_both_stores() {
    let stack = over_tls("IP:127.0.0.1")
        .await
        .run(1, 1)
        .await
        .open(100, json!({}))
        .await;
    stack.sell_out(100).await;
    stack.cli(&["doctor"]).ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_certificate_from_another_authority_or_for_another_name_is_refused() {
    let for_another_name = over_tls("DNS:elsewhere.example").await;
    assert_refused(&for_another_name);
    drop(for_another_name);
    let from_another_authority = over_tls("IP:127.0.0.1").await;
    Certificates::new(
        &from_another_authority.dir.path().join("other"),
        "IP:127.0.0.1",
    );
    let authority = |folder: &str| {
        from_another_authority
            .dir
            .path()
            .join(folder)
            .join("authority.pem")
    };
    std::fs::copy(authority("other"), authority("")).unwrap();
    assert_refused(&from_another_authority);

    let mut settings = from_another_authority.settings.clone();
    settings.insert("REDIS_URL", from_another_authority.redis.url());
    settings.remove("REDIS_CA_FILE");
    settings.insert(
        "DATABASE_URL",
        from_another_authority.postgres.url() + "?sslmode=require",
    );
    fails_to_start(WORKER, &settings, "set sslrootcert");
}

fn assert_refused(stack: &Stack) {
    fails_to_start(FLASHSALE, &stack.settings, "certificate");
    let mut plain_redis = stack.settings.clone();
    plain_redis.insert("REDIS_URL", stack.redis.url());
    plain_redis.remove("REDIS_CA_FILE");
    fails_to_start(WORKER, &plain_redis, "certificate");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sale_sells_out_through_pgbouncer_in_transaction_mode() {
    let stack = Stack::start_stores();
    let (dir, port) = (
        tempfile::TempDir::new_in("/tmp").unwrap(),
        free_port().unwrap(),
    );
    std::fs::set_permissions(dir.path(), std::fs::Permissions::from_mode(0o755)).unwrap();
    std::fs::write(
        dir.path().join("users"),
        format!("\"flashsale\" \"{PASSWORD}\"\n"),
    )
    .unwrap();
    let config = format!(
        "[databases]\npostgres = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
         auth_type = scram-sha-256\nauth_file = {}/users\npool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n",
        stack.postgres.port,
        dir.path().display()
    );
    std::fs::write(dir.path().join("pgbouncer.ini"), config).unwrap();
    let mut command = Command::new(find_program(&["pgbouncer"], "pgbouncer", "pgbouncer").unwrap());
    run_unprivileged(command.arg(dir.path().join("pgbouncer.ini"))).unwrap();
    let mut pgbouncer = Process::start(
        "PgBouncer",
        command,
        &stack.dir.path().join("pgbouncer.log"),
    )
    .unwrap();

    let url = stack
        .postgres
        .url()
        .replace(&format!(":{}", stack.postgres.port), &format!(":{port}"));
    let stack = stack
        .set("DATABASE_URL", url)
        .run(2, 2)
        .await
        .open(500, json!({"pay_within_seconds": 600}))
        .await;
    stack.sell_out(500).await;
    let order = text(&stack.rows("orders").await[0]["id"]);
    stack.pay(&order, "payment").await.expect(200);
    stack
        .order("cancel", &order, json!({"refunded": true}))
        .await
        .expect(200);
    stack.redis(&["FLUSHALL"]);
    stack.sell_out(500).await;
    assert_eq!(
        stack.read("/v1/events?after=502").await["events"][0]["type"],
        "order.reserved"
    );
    assert!(
        !std::fs::read_to_string(stack.postgres.dir.with_extension("log"))
            .unwrap()
            .contains("prepared statement")
    );
    pgbouncer.end_with(Signal::SIGKILL);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silent_first_host_and_libpqs_parameters_do_not_keep_the_worker_from_postgres() {
    let stack = Stack::start_stores();
    let silent = Proxy::to(stack.postgres.port).await;
    silent.set(Link::Stalled);
    let hosts = format!("@127.0.0.1:{},", silent.port);
    let query = "?target_session_attrs=primary&keepalives_count=3&client_encoding=UTF8";
    let url = stack.postgres.url().replace('@', &hosts) + query;
    let stack = stack
        .set("DATABASE_URL", url)
        .run(1, 1)
        .await
        .open(50, json!({}))
        .await;
    stack.sell_out(50).await;

    let mut settings = stack.settings.clone();
    settings.insert("DATABASE_URL", stack.postgres.url() + "?sslrootcert=system");
    fails_to_start(WORKER, &settings, "does not support TLS");
}

#[tokio::test(flavor = "multi_thread")]
async fn both_stores_may_demand_a_client_certificate_and_its_lack_is_named() {
    let mut stack = over_tls("IP:127.0.0.1").await;
    let file = |name: &str| stack.dir.path().join(name).display().to_string();
    let (authority, certificate, key) = (
        file("authority.pem"),
        file("server.pem"),
        file("server.key"),
    );
    let demands = [
        "CONFIG",
        "SET",
        "tls-ca-cert-file",
        &authority,
        "tls-auth-clients",
        "yes",
    ];
    assert_eq!(stack.redis(&demands), "OK");
    let data = stack.postgres.dir.join("data");
    std::fs::copy(&authority, data.join("authority.pem")).unwrap();
    stack.sql("ALTER SYSTEM SET ssl_ca_file = 'authority.pem'");
    let rule = "hostssl all all 127.0.0.1/32 scram-sha-256 clientcert=verify-ca\n";
    std::fs::write(data.join("pg_hba.conf"), rule).unwrap();
    stack.postgres.restart().unwrap();

    fails_to_start(FLASHSALE, &stack.settings, "FLASHSALE_REDIS_CERT_FILE");
    let stack = stack
        .set("REDIS_CERT_FILE", &certificate)
        .set("REDIS_KEY_FILE", &key);
    fails_to_start(WORKER, &stack.settings, "sslcert and sslkey");
    let url = format!(
        "{}&sslcert={certificate}&sslkey={key}",
        stack.settings["DATABASE_URL"]
    );
    let stack = stack
        .set("DATABASE_URL", url)
        .run(1, 1)
        .await
        .open(5, json!({}))
        .await;
    stack.buyer("ann").win().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_documented_acl_is_enough_and_a_narrower_one_is_named() {
    let stack = Stack::start_stores();
    let docs = include_str!("../../docs/configuration.md");
    let rule = docs
        .lines()
        .find(|line| line.starts_with("ACL SETUSER"))
        .unwrap();
    let set_user = |rule: &str| assert_eq!(stack.redis(&rule.split(' ').collect::<Vec<_>>()), "OK");
    let mut settings = stack.settings.clone();
    settings.insert(
        "REDIS_URL",
        format!("redis://flashsale:PASSWORD@127.0.0.1:{}", stack.redis.port),
    );
    for narrower in ["-@scripting", "-info", "resetkeys ~shop:*"] {
        set_user(&format!("{rule} {narrower}"));
        fails_to_start(FLASHSALE, &settings, "ACL");
    }

    set_user(rule);
    let mut stack = stack
        .set("REDIS_URL", &settings["REDIS_URL"])
        .run(1, 1)
        .await;
    stack.create(20, json!({"draw_at": in_ms(1500)})).await;
    stack
        .admin("POST", "/v1/sales/drop/blocked", json!({"buyers": ["bot"]}))
        .await
        .expect(200);
    let (backup, ann) = (stack.back_up(), stack.buyer("ann"));
    ann.ask("path", Value::Null).await.expect(200);
    ann.win().await;
    ann.site
        .call(&ann.session, "DELETE", "/v1/sessions", Value::Null)
        .await
        .expect(204);
    stack.restore(&backup);
    stack.everywhere("paused").await;
    stack.workers[0].ready().await;
    stack.cli(&["sale", "recover", SALE]).ok();
    stack.cli(&["sale", "resume", SALE]).ok();
    stack.sell_out(20).await;

    // As at a provider: no CONFIG, and no append-only file.
    stack.redis(&["CONFIG", "SET", "appendonly", "no"]);
    assert!(stack.cli(&["doctor"]).ok().contains("no append-only file"));
}
