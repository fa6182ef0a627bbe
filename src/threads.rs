//! The threads that serve an edge's buyers.

use std::cell::Cell;

use tokio::runtime::{Handle, Runtime};

use crate::process::spawn_vital_thread;

/// Runtimes of one thread each. What is spawned on one stays there, so nothing is stolen, and its
/// memory stays in one core's cache.
#[derive(Clone)]
pub struct Threads(Vec<Handle>);

thread_local! {
    static OWN_INDEX: Cell<usize> = const { Cell::new(0) };
}

impl Threads {
    /// The runtime that calls this, and then these, which run until the process ends.
    pub fn with_more(runtimes: Vec<Runtime>) -> Self {
        let mut handles = vec![Handle::current()];
        for runtime in runtimes {
            let index = handles.len();
            handles.push(runtime.handle().clone());
            spawn_vital_thread(move || {
                OWN_INDEX.set(index);
                runtime.block_on(std::future::pending())
            });
        }
        Self(handles)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The calling thread's place in what [`Threads::on_each`] gives.
    pub fn own_index() -> usize {
        OWN_INDEX.get()
    }

    /// What `start` spawns goes to each in turn.
    pub fn on_each<T>(&self, start: impl Fn() -> T) -> Vec<T> {
        let start_on = |handle: &Handle| {
            let _entered = handle.enter();
            start()
        };
        self.0.iter().map(start_on).collect()
    }

    pub fn in_turn(self) -> impl Iterator<Item = Handle> {
        self.0.into_iter().cycle()
    }
}
