use std::process::Command;

use flashsale::servers::{Process, find_program, free_port};

use super::*;

/// It scrapes a stack's daemons each second, with the alert rules that we ship.
pub struct Prometheus {
    pub site: Site,
    _process: Process,
}

impl Prometheus {
    pub fn scraping(stack: &Stack) -> Self {
        let workers = stack
            .workers
            .iter()
            .map(|worker| format!("127.0.0.1:{}", worker.port));
        let edges = stack.settings.get("METRICS_LISTEN").cloned();
        let job = |name: &str, targets: Vec<String>| {
            json!({
                "job_name": name,
                "authorization": {"credentials": ADMIN_TOKEN},
                "static_configs": [{"targets": targets}],
            })
        };
        let config = json!({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/alerts.yml")],
            "scrape_configs": [job("worker", workers.collect()), job("edge", Vec::from_iter(edges))],
        });
        let (port, dir) = (free_port().unwrap(), stack.dir.path());
        let mut command =
            Command::new(find_program(&["prometheus"], "prometheus", "prometheus").unwrap());
        command
            .arg(format!(
                "--config.file={}",
                stack.file("prometheus.yml", config.to_string())
            ))
            .arg(format!(
                "--storage.tsdb.path={}",
                dir.join("metrics").display()
            ))
            .arg(format!("--web.listen-address=127.0.0.1:{port}"));
        Self {
            site: Site::at(port),
            _process: Process::start("Prometheus", command, &dir.join("prometheus.log")).unwrap(),
        }
    }
}
