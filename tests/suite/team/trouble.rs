//! The status, and the Grafana dashboard.

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn the_status_lists_the_daemons_and_names_each_outage() {
    let mut stack = Stack::start().await;
    wait_until!(list(&stack.read("/v1/status").await["daemons"]).len() == 3);
    wait_until!(stack.cli(&["status"]).code == 0);
    let daemons = stack.read("/v1/status").await["daemons"].take();
    assert_eq!(column(&daemons, "role"), json!(["edge", "edge", "worker"]));
    assert_eq!(daemons[0]["version"], env!("CARGO_PKG_VERSION"));

    stack.redis(&["CONFIG", "SET", "maxmemory", "100000"]);
    stack.cli(&["status"]).fails_with("Redis is full");
    stack.cli(&["doctor"]).fails_with("raise maxmemory");
    stack.redis(&["CONFIG", "SET", "maxmemory", "0"]);

    stack.edges[1]
        .settings
        .insert("SECRET", "another-".repeat(4));
    stack.edges[1].respawn();
    wait_until!(stack.cli(&["status"]).out.contains("a daemon is not ready"));

    stack.edges.clear();
    wait_until!(stack.cli(&["status"]).out.contains("No edge is ready"));
    stack.redis.process.end_with(Signal::SIGKILL);
    stack
        .cli(&["status"])
        .fails_with("Redis is unreachable; buyers cannot claim");
    stack.redis.restart().unwrap();
    stack.postgres.process.end_with(Signal::SIGQUIT);
    stack.cli(&["status"]).fails_with("Postgres is unreachable");
}

#[tokio::test(flavor = "multi_thread")]
async fn every_query_of_the_grafana_dashboard_finds_data_in_a_real_prometheus() {
    let metrics = format!("127.0.0.1:{}", flashsale::servers::free_port().unwrap());
    let stack = Stack::start_stores()
        .set("METRICS_LISTEN", metrics)
        .run(1, 1)
        .await;
    stack.create(5, json!({})).await;
    stack.buyer("ann").win().await;
    let prometheus = Prometheus::scraping(&stack);
    let dashboard: Value =
        serde_json::from_str(include_str!("../../../deploy/grafana.json")).unwrap();
    let panels = list(&dashboard["panels"]);
    let targets: Vec<_> = panels
        .iter()
        .flat_map(|panel| list(&panel["targets"]))
        .collect();
    assert!(targets.len() > 10);
    let answer = async |query: &str| {
        let query = query
            .replace("$__rate_interval", "1m")
            .replace("$sale", ".*");
        let request = prometheus.site.request("GET", "/api/v1/query");
        send(request.query(&[("query", query)])).await.body["data"]["result"][0].clone()
    };
    for target in &targets {
        println!("{target}");
        wait_until!(answer(&text(&target["expr"])).await.is_object());
    }
    let free = r#"flashsale_worker_sale_units{sale="drop", state="free"}"#;
    assert_eq!(answer(free).await["value"][1], "4");
}
