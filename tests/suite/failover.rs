//! Redis under Sentinel, and as a Cluster.

use std::process::Command;

use flashsale::servers::{Process, Redis, free_port};

use crate::support::*;

fn node(stack: &Stack, name: &str, extra: &str) -> Redis {
    let extra = format!("masterauth {PASSWORD}\nrepl-diskless-sync-delay 0\n{extra}");
    Redis::start(&stack.dir.path().join(name), PASSWORD, &extra).unwrap()
}

fn is_primary(node: &Redis) -> bool {
    redis_cli(node.port, &["ROLE"]).starts_with("master")
}

fn is_in_sync(replica: &Redis) -> bool {
    redis_cli(replica.port, &["INFO", "replication"]).contains("master_link_status:up")
}

/// Kills the primary while a crowd buys, and sells the rest on its replica.
async fn sell_through_a_failover(stack: &Stack, primary: &mut Redis, replica: &Redis) {
    let crowd = stack.crowd("buyer", 600);
    let killing = async {
        wait_until!(stack.units("reserved").await >= 50);
        primary.process.end_with(Signal::SIGKILL);
    };
    let trickle = async {
        for buyers in crowd.chunks(10) {
            all(buyers.iter().map(Buyer::buy)).await;
            sleep_ms(10).await;
        }
    };
    tokio::join!(trickle, killing);
    let winners = stack.rows("orders").await;

    wait_until!(is_primary(replica));
    let probes = stack.crowd("probe", stack.edges.len());
    wait_until!(
        all(probes.iter().map(Buyer::status))
            .await
            .iter()
            .all(|status| status == "won")
            || all(probes.iter().map(Buyer::buy)).await.is_empty(),
        5000
    );
    for winner in winners {
        assert_eq!(
            winner["id"],
            stack.buyer(&text(&winner["buyer"])).order().await
        );
    }
    stack.sell_out(1000).await;
}

struct Watched {
    stack: Stack,
    primary: Redis,
    replica: Redis,
    sentinels: [(u16, Process); 3],
}

fn documented_sentinel_rights() -> String {
    let docs = include_str!("../../docs/configuration.md");
    let (_, after) = docs.split_once("`sentinelUsername` needs `").unwrap();
    after.split('`').next().unwrap().replace('\n', " ")
}

fn sentinel(stack: &Stack, primary: &Redis) -> (u16, Process) {
    let port = free_port().unwrap();
    let config = [
        format!("port {port}"),
        "bind 127.0.0.1".into(),
        format!("requirepass {PASSWORD}"),
        format!("sentinel monitor gate 127.0.0.1 {} 2", primary.port),
        format!("sentinel auth-pass gate {PASSWORD}"),
        "sentinel down-after-milliseconds gate 1000".into(),
        "sentinel failover-timeout gate 3000".into(),
        format!(
            "user flashsale on >{PASSWORD} {}",
            documented_sentinel_rights()
        ),
    ];
    let mut command = Command::new(Redis::program().unwrap());
    command
        .arg(stack.file(&format!("sentinel-{port}.conf"), config.join("\n")))
        .arg("--sentinel");
    let log = stack.dir.path().join(format!("sentinel-{port}.log"));
    (port, Process::start("Sentinel", command, &log).unwrap())
}

/// Of the URL's two addresses the first is down, so two of the Sentinels have to be found.
async fn under_sentinel(stock: u32) -> Watched {
    let stack = Stack::start_stores();
    let primary = node(&stack, "primary", "");
    let replica = node(
        &stack,
        "replica",
        &format!("replicaof 127.0.0.1 {}", primary.port),
    );
    wait_until!(is_in_sync(&replica));
    let sentinels = [(); 3].map(|()| sentinel(&stack, &primary));
    for (port, _) in &sentinels {
        wait_until!(
            redis_cli(*port, &["SENTINEL", "MASTER", "gate"])
                .contains("num-slaves\n1\nnum-other-sentinels\n2")
        );
    }
    let url = format!(
        "redis-sentinel://:{PASSWORD}@127.0.0.1:{}?sentinelServiceName=gate&sentinelUsername=flashsale&sentinelPassword={PASSWORD}&node=127.0.0.1:{}",
        free_port().unwrap(),
        sentinels[0].0
    );
    let stack = stack
        .set("REDIS_URL", url)
        .run(2, 1)
        .await
        .open(stock, json!({}))
        .await;
    Watched {
        stack,
        primary,
        replica,
        sentinels,
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn under_sentinel_selling_resumes_by_itself_after_the_primary_is_killed_exclusive() {
    let mut watched = under_sentinel(1000).await;
    sell_through_a_failover(&watched.stack, &mut watched.primary, &watched.replica).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_planned_sentinel_failover_loses_no_claim_exclusive() {
    let mut watched = under_sentinel(100_000).await;
    // So that the gate alone has the claims.
    watched.stack.workers[0].kill();
    let mut admitted = Vec::new();
    for round in 0..120 {
        if round == 20 {
            assert_eq!(
                redis_cli(watched.sentinels[2].0, &["SENTINEL", "FAILOVER", "gate"]),
                "OK"
            );
        }
        let crowd = watched.stack.crowd(&format!("round-{round}"), 6);
        let replies = all(crowd.iter().map(Buyer::buy)).await;
        admitted.extend(
            crowd
                .into_iter()
                .zip(replies)
                .filter(|(_, reply)| reply.status == 202),
        );
        sleep_ms(25).await;
    }
    assert!(
        is_primary(&watched.replica) && admitted.len() > 600,
        "{}",
        admitted.len()
    );
    watched.primary.process.end_with(Signal::SIGKILL);
    watched.stack.workers[0].restart().await;
    all(admitted.iter().map(|(buyer, _)| buyer.reaches("won"))).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_connection_that_redis_closes_is_replaced_before_the_next_claim() {
    let stack = Stack::selling(100, json!({})).await;
    for round in 0..10 {
        assert_ne!(stack.redis(&["CLIENT", "KILL", "TYPE", "normal"]), "0");
        sleep_ms(20).await;
        stack
            .buyer(&format!("buyer-{round}"))
            .buy()
            .await
            .expect(202);
    }
}

/// Three primaries first, then their replicas.
async fn cluster(stack: &Stack, replicas: usize) -> Vec<Redis> {
    let settings = || {
        format!(
            "cluster-enabled yes\ncluster-node-timeout 1500\ncluster-port {}",
            free_port().unwrap()
        )
    };
    let nodes: Vec<_> = (0..3 + 3 * replicas)
        .map(|n| node(stack, &format!("node-{n}"), &settings()))
        .collect();
    let addresses: Vec<_> = nodes
        .iter()
        .map(|node| format!("127.0.0.1:{}", node.port))
        .collect();
    let options = [
        "--cluster-yes",
        "--cluster-replicas",
        &replicas.to_string(),
        "--cluster",
        "create",
    ];
    let output = redis_cli(
        0,
        &options
            .into_iter()
            .chain(addresses.iter().map(String::as_str))
            .collect::<Vec<_>>(),
    );
    assert!(output.contains("All 16384 slots covered"), "{output}");
    for (index, node) in nodes.iter().enumerate() {
        wait_until!(
            redis_cli(node.port, &["CLUSTER", "INFO"]).contains("cluster_state:ok")
                && (index < 3 || is_in_sync(node))
        );
        wait_until!(
            redis_cli(node.port, &["CLUSTER", "NODES"])
                .matches("slave")
                .count()
                == 3 * replicas
        );
    }
    nodes
}

fn cluster_url(seed: &Redis) -> String {
    seed.url().replace("redis://", "redis-cluster://")
}

#[tokio::test(flavor = "multi_thread")]
async fn in_a_cluster_selling_resumes_by_itself_after_the_primary_is_killed_exclusive() {
    let stack = Stack::start_stores();
    let mut nodes = cluster(&stack, 1).await;
    // The only node that the URL names is the one that will die.
    let shard = flashsale::sale::Lane::of(SALE).index() * 2 * 3 / 31;
    let stack = stack
        .set("REDIS_URL", cluster_url(&nodes[shard]))
        .run(2, 1)
        .await
        .open(1000, json!({}))
        .await;
    let mut primary = nodes.remove(shard);
    assert_ne!(redis_cli(primary.port, &["KEYS", "*:state:drop"]), "");
    let follows = |node: &&Redis| {
        redis_cli(node.port, &["ROLE"]).starts_with(&format!("slave\n127.0.0.1\n{}", primary.port))
    };
    let replica = nodes.iter().find(follows).unwrap();
    sell_through_a_failover(&stack, &mut primary, replica).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn two_hundred_sales_use_every_shard_and_all_audit_clean_exclusive() {
    let stack = Stack::start_stores();
    let mut nodes = cluster(&stack, 0).await;
    let stack = stack
        .set("REDIS_URL", cluster_url(&nodes[0]))
        .run(2, 2)
        .await;
    let sales: Vec<_> = (0..200).map(|n| format!("sale-{n}")).collect();
    all(sales.iter().map(|id| stack.create(5, json!({"id": id})))).await;
    all(sales.iter().map(async |sale| {
        for buyer in stack.crowd(sale, 8) {
            let buyer = buyer.in_sale(sale);
            if buyer.ask("path", Value::Null).await.status == 200 {
                buyer.buy().await.expect(202);
            }
        }
    }))
    .await;
    for sale in &sales {
        stack.assert_clean(sale).await;
    }
    assert_eq!(
        stack.sql("SELECT count(*) FROM flashsale.items WHERE reserved = 5"),
        "200"
    );
    let per_shard: Vec<_> = nodes
        .iter()
        .map(|node| redis_cli(node.port, &["KEYS", "*:state:*"]))
        .collect();
    assert!(
        per_shard.iter().all(|keys| keys.lines().count() > 40),
        "{per_shard:?}"
    );
    assert_eq!(
        stack
            .cli(&["doctor"])
            .ok()
            .matches("appendfsync always")
            .count(),
        3
    );

    // A shard that is down for good stops only its own sales.
    nodes[2].process.end_with(Signal::SIGKILL);
    let buyer_on = |shard: usize| {
        let sale = per_shard[shard].rsplit(':').next().unwrap();
        stack.buyer(&format!("{sale}-0")).in_sale(sale)
    };
    wait_until!(buyer_on(2).result().await.status == 503);
    sleep_ms(2500).await;
    buyer_on(0).reaches("won").await;
}
