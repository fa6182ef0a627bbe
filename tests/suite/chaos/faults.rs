//! What goes wrong. Each fault is over when `inject` returns.

use std::path::PathBuf;
use std::process::Command;

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::support::*;

#[derive(Clone, Copy, Debug)]
pub enum Part {
    Edge,
    Worker,
    Redis,
    Postgres,
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Kill(Part),
    Freeze(Part),
    /// Between the daemons and a store.
    Break(Part, Link),
    FlushScripts,
    FillMemory,
    FlushData,
    RollBack,
}

pub fn plan(rng: &mut StdRng, count: usize, loses_data: bool) -> Vec<Fault> {
    let mut harmless = vec![Fault::FlushScripts, Fault::FillMemory];
    for part in [Part::Edge, Part::Worker, Part::Redis, Part::Postgres] {
        harmless.extend([Fault::Kill(part), Fault::Freeze(part)]);
    }
    for link in [Link::Cut, Link::Stalled, Link::DropsReplies] {
        harmless.extend([
            Fault::Break(Part::Redis, link),
            Fault::Break(Part::Postgres, link),
        ]);
    }
    let pick = |n| {
        *if loses_data && n < 2 {
            &[Fault::FlushData, Fault::RollBack]
        } else {
            &harmless[..]
        }
        .choose(rng)
        .unwrap()
    };
    let mut faults: Vec<_> = (0..count).map(pick).collect();
    faults.shuffle(rng);
    faults
}

impl Fault {
    pub async fn inject(self, stack: &mut Stack, proxies: &[Proxy; 2], rng: &mut StdRng) {
        // Now and then for longer than the edge waits for Redis.
        let lasts = sleep_ms(if rng.random_ratio(1, 5) {
            1800
        } else {
            rng.random_range(100..600)
        });
        let which = rng.random_range(0..2);
        match self {
            Self::Kill(part) => {
                kill(stack, part, which);
                lasts.await;
                revive(stack, part, which).await;
            }
            Self::Freeze(part) => {
                signal_family(process(stack, part, which), Signal::SIGSTOP);
                lasts.await;
                signal_family(process(stack, part, which), Signal::SIGCONT);
            }
            Self::Break(part, link) => {
                let proxy = &proxies[usize::from(matches!(part, Part::Postgres))];
                proxy.set(link);
                lasts.await;
                proxy.set(Link::Open);
            }
            Self::FillMemory => {
                stack.redis(&["SETRANGE", "ballast", "30000000", "x"]);
                stack.redis(&["CONFIG", "SET", "maxmemory", "20mb"]);
                lasts.await;
                stack.redis(&["CONFIG", "SET", "maxmemory", "0"]);
                stack.redis(&["DEL", "ballast"]);
            }
            Self::FlushScripts => assert_eq!(stack.redis(&["SCRIPT", "FLUSH"]), "OK"),
            Self::FlushData => assert_eq!(stack.redis(&["FLUSHALL"]), "OK"),
            Self::RollBack => {
                let snapshot = snapshot_redis(stack);
                lasts.await;
                roll_redis_back(stack, snapshot);
            }
        }
    }
}

pub fn kill(stack: &mut Stack, part: Part, which: usize) {
    let process = process(stack, part, which);
    signal_family(process, Signal::SIGKILL);
    process.end_with(Signal::SIGKILL);
}

pub async fn revive(stack: &mut Stack, part: Part, which: usize) {
    match part {
        Part::Edge => stack.edges[which].respawn(),
        Part::Worker => stack.workers[which].respawn(),
        Part::Redis => stack.redis.restart().unwrap(),
        // It refuses to start until the last of its old processes has gone.
        Part::Postgres => wait_until!(stack.postgres.restart().is_ok()),
    }
}

fn process(stack: &mut Stack, part: Part, which: usize) -> &mut flashsale::servers::Process {
    match part {
        Part::Edge => &mut stack.edges[which].process,
        Part::Worker => &mut stack.workers[which].process,
        Part::Redis => &mut stack.redis.process,
        Part::Postgres => &mut stack.postgres.process,
    }
}

pub fn snapshot_redis(stack: &Stack) -> PathBuf {
    let snapshot = stack.dir.path().join("redis-snapshot");
    run(Command::new("cp")
        .arg("-R")
        .arg(&stack.redis.dir)
        .arg(&snapshot));
    snapshot
}

pub fn roll_redis_back(stack: &mut Stack, snapshot: PathBuf) {
    stack.redis.process.end_with(Signal::SIGKILL);
    std::fs::remove_dir_all(&stack.redis.dir).unwrap();
    std::fs::rename(snapshot, &stack.redis.dir).unwrap();
    stack.redis.restart().unwrap();
}
