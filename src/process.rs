//! Tasks without which a daemon would run on, looking well, and do nothing. If one panics, the
//! process ends, so that a supervisor starts a whole one.

use std::panic::{AssertUnwindSafe, catch_unwind};

use futures_util::FutureExt;
use tokio::task::JoinHandle;

fn exit() -> ! {
    tracing::error!("a task that this process needs has failed; exiting");
    std::process::exit(1)
}

pub async fn vital<T>(work: impl Future<Output = T>) -> T {
    AssertUnwindSafe(work)
        .catch_unwind()
        .await
        .unwrap_or_else(|_| exit())
}

pub fn spawn_vital<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> JoinHandle<T> {
    tokio::spawn(vital(work))
}

pub fn spawn_vital_thread(work: impl FnOnce() + Send + 'static) {
    std::thread::spawn(|| catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| exit()));
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::time::Duration;

    /// Runs a second time in a process of its own, which it can afford to lose.
    #[tokio::test]
    async fn a_panic_in_a_vital_task_ends_the_process() {
        if std::env::var_os("IS_THE_CHILD").is_some() {
            super::spawn_vital(async { panic!("on purpose") });
            return tokio::time::sleep(Duration::from_secs(10)).await;
        }
        let mut child = Command::new(std::env::current_exe().unwrap());
        child
            .arg("a_panic_in_a_vital_task")
            .env("IS_THE_CHILD", "1");
        assert_eq!(child.output().unwrap().status.code(), Some(1));
    }
}
