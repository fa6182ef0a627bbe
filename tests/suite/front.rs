//! `doctor --url`, against caches that are set up as CDNs are by default.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use flashsale::servers::{Nginx, NginxSite, Process, free_port};

use crate::support::*;

/// What the doctor says of an nginx that stands in for a CDN with these `directives`.
fn diagnose(stack: &Stack, directives: &str) -> Ran {
    let dir = tempfile::TempDir::new_in("/tmp").unwrap();
    std::fs::set_permissions(dir.path(), std::fs::Permissions::from_mode(0o711)).unwrap();
    let (folder, port, edge) = (
        dir.path().display(),
        free_port().unwrap(),
        &stack.edge().url,
    );
    let temp_paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {folder}/{kind};"))
        .concat();
    let config = format!(
        "daemon off; pid {folder}/pid; events {{}} http {{ access_log off; {temp_paths} \
         proxy_cache_path {folder}/cache keys_zone=cdn:1m; \
         server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {edge}; {directives} }} }} }}"
    );
    std::fs::write(dir.path().join("nginx.conf"), config).unwrap();
    let log = dir.path().join("log");
    let mut nginx = Command::new(Nginx::program().unwrap());
    nginx
        .arg("-c")
        .arg(dir.path().join("nginx.conf"))
        .arg("-e")
        .arg(&log);
    let mut nginx = Process::start("nginx", nginx, &log).unwrap();
    nginx
        .wait_until(|| std::net::TcpStream::connect(("127.0.0.1", port)).is_ok())
        .unwrap();
    doctor(port)
}

/// From a machine that has nothing but the edges' secret.
fn doctor(port: u16) -> Ran {
    let mut doctor = command(FLASHSALE, &Settings::from([("SECRET", SECRET.into())]));
    doctor
        .args(["doctor", "--url", &format!("http://127.0.0.1:{port}")])
        .output()
        .unwrap()
        .into()
}

#[tokio::test(flavor = "multi_thread")]
async fn the_doctor_finds_a_front_that_shares_private_replies_or_serves_a_stale_sale() {
    let stack = Stack::selling(5, json!({})).await;
    let ignoring = "proxy_cache cdn; proxy_ignore_headers Cache-Control;";
    let faults = [
        (
            format!("{ignoring} proxy_cache_valid 200 1s;"),
            "gives a buyer's private reply to others",
        ),
        (
            format!("{ignoring} proxy_cache_valid 200 1m;"),
            "FAIL  freshness of /v1/sales/drop",
        ),
        (
            format!("{ignoring} proxy_cache_valid 404 10s;"),
            "FAIL  freshness of /v1/sales/flashsale-doctor",
        ),
        (
            "expires 4h;".into(),
            "lets browsers keep it for 14400 seconds",
        ),
        ("proxy_set_header Cookie '';".into(), "drops cookies"),
    ];
    let port = free_port().unwrap();
    let site = NginxSite {
        port,
        edges: vec![stack.edges[0].port],
        certificate_and_key: None,
        storefront: None,
        cdn: None,
    };
    let _shipped = Nginx::start(&site).unwrap();
    std::thread::scope(|scope| {
        for (directives, finding) in &faults {
            scope.spawn(|| diagnose(&stack, directives).fails_with(finding));
        }
        assert!(!doctor(port).ok().contains("warn"));
    });
}
