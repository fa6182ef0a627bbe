//! Shows on a terminal that a long job is going on. Elsewhere, and for a short one, nothing is shown.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const SHOWN_AFTER: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

pub struct Progress {
    bar: ProgressBar,
    started: Instant,
}

impl Progress {
    /// `template` is indicatif's, as in `{human_pos} of {human_len} buyers`.
    pub fn new(template: &str, total: Option<u64>) -> Self {
        let style = ProgressStyle::with_template(&format!("{{spinner}} {template} ({{elapsed}})"))
            .expect("a valid template");
        let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden());
        Self {
            bar: bar.with_style(style).with_finish(ProgressFinish::AndClear),
            started: Instant::now(),
        }
    }

    pub fn advance(&self, steps: usize) {
        self.bar.inc(steps as u64);
    }

    pub async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        loop {
            if self.started.elapsed() > SHOWN_AFTER && self.bar.is_hidden() {
                self.bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            self.bar.tick();
            if let Ok(outcome) = tokio::time::timeout(TICK, &mut work).await {
                return outcome;
            }
        }
    }
}
