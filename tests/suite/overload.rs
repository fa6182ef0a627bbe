//! More than the edge can take.

use futures_util::future::join_all;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::*;

fn resident_mb(daemon: &Daemon) -> u64 {
    run(std::process::Command::new("ps").args([
        "-o",
        "rss=",
        "-p",
        &daemon.process.id().to_string(),
    ]))
    .parse::<u64>()
    .unwrap()
        / 1024
}

async fn connect(port: u16, count: usize, first_bytes: &[u8]) -> Vec<TcpStream> {
    all((0..count).map(async |_| {
        let mut stream = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
        stream.write_all(first_bytes).await.unwrap();
        stream
    }))
    .await
}

#[tokio::test(flavor = "multi_thread")]
async fn while_redis_hangs_requests_fail_within_two_seconds_and_the_excess_at_once_exclusive() {
    let mut stack = Stack::start_stores()
        .set("MAX_QUEUE", 50)
        .run(1, 1)
        .await
        .open(1000, json!({}))
        .await;
    let crowd = stack.crowd("buyer", 400);
    stack.redis.process.signal(Signal::SIGSTOP);
    let timed = async |buyer: &Buyer| {
        let started = Instant::now();
        buyer.buy().await.refused(503, "unavailable");
        started.elapsed()
    };
    for round in 0..2 {
        // One call is out first; a crowd that all fits into it would leave no excess.
        let (first, mut waits) = tokio::join!(timed(&crowd[0]), async {
            sleep_ms(100).await;
            join_all(crowd[1..].iter().map(timed)).await
        });
        waits.push(first);
        waits.sort();
        assert!(
            waits[250] < Duration::from_secs(1) && waits[399] < Duration::from_secs(2),
            "round {round}: {waits:?}"
        );
    }
    stack.redis.process.signal(Signal::SIGCONT);
    stack.edges[0].ready().await;
    // The batches that Redis finds on waking are past their deadline.
    assert_eq!(
        stack.read("/v1/sales/drop/audit").await["pending_claims"],
        0
    );
    assert_eq!(stack.units("reserved").await, 0);
    stack.buyer("later").win().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn ten_thousand_idle_or_dribbling_connections_cost_little_and_are_closed_exclusive() {
    let stack = Stack::start_stores()
        .run(1, 1)
        .await
        .open(10, json!({}))
        .await;
    let (port, padding) = (stack.edges[0].port, "x".repeat(7000));
    let body_begun =
        format!("POST /v1/sessions HTTP/1.1\r\nhost: x\r\ncontent-length: 8000\r\n\r\n{padding}");
    let mut crowds = [
        connect(port, 2000, b"").await,
        connect(
            port,
            4000,
            format!("GET / HTTP/1.1\r\nx-padding: {padding}").as_bytes(),
        )
        .await,
        connect(port, 4000, body_begun.as_bytes()).await,
    ];
    stack.buyer("ann").win().await;
    assert!(
        resident_mb(&stack.edges[0]) < 300,
        "{} MB",
        resident_mb(&stack.edges[0])
    );
    let deadline = tokio::time::Instant::now() + Duration::from_secs(45);
    for (number, connection) in crowds.iter_mut().flatten().enumerate() {
        let closed =
            tokio::time::timeout_at(deadline, connection.read_to_end(&mut Vec::new())).await;
        assert!(closed.is_ok(), "connection {number} is still open");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn out_of_connections_or_file_descriptors_the_edge_sheds_and_recovers() {
    let stack = Stack::start_stores()
        .set("MAX_CONNECTIONS", 200)
        .run(1, 1)
        .await
        .open(10, json!({}))
        .await;
    let (edge, newcomer) = (&stack.edges[0], Site::at(stack.edges[0].port));
    let crowd = connect(edge.port, 300, b"").await;
    wait_until!(newcomer.get("/v1/time").await.code() == "unavailable");
    drop(crowd);

    rlimit::prlimit(
        edge.process.id() as i32,
        rlimit::Resource::NOFILE,
        Some((64, 64)),
        None,
    )
    .unwrap();
    let crowd = connect(edge.port, 300, b"").await;
    wait_until!(edge.log().contains("cannot accept connections"));
    drop(crowd);
    stack.buyer("ann").on(&newcomer).win().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn oversized_headers_and_bodies_are_refused_at_once() {
    let stack = Stack::start().await;
    let endless_body = "POST /v1/sessions HTTP/1.1\r\nhost: x\r\ncontent-length: 999999999\r\n\r\n";
    let endless_sale = endless_body
        .replace("sessions", "sales")
        .replace("host: x", &format!("authorization: Bearer {ADMIN_TOKEN}"));
    for (port, request, status) in [
        (stack.edges[0].port, endless_body.to_owned(), "413"),
        (stack.workers[0].port, endless_sale, "413"),
        (
            stack.edges[0].port,
            format!("GET / HTTP/1.1\r\nx: {}", "x".repeat(16_400)),
            "431",
        ),
    ] {
        let mut reply = [0; 12];
        connect(port, 1, request.as_bytes()).await[0]
            .read_exact(&mut reply)
            .await
            .unwrap();
        assert!(
            reply.ends_with(status.as_bytes()),
            "{}",
            String::from_utf8_lossy(&reply)
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn with_redis_full_claims_get_503_while_results_and_settling_go_on() {
    let mut stack = Stack::selling(10, json!({})).await;
    stack.workers[0].kill();
    let ann = stack.buyer("ann");
    ann.buy().await.expect(202);
    stack.redis(&["CONFIG", "SET", "maxmemory", "1"]);
    stack.buyer("bo").buy().await.refused(503, "unavailable");
    stack.workers[0].restart().await;
    ann.reaches("won").await;
    stack.redis(&["CONFIG", "SET", "maxmemory", "0"]);
    stack.sell_out(10).await;
}
