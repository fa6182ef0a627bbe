//! Counts the buyers who are refused for lack of stock. A refusal costs a look at one byte, and what
//! is new goes to the gate once a second.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use crate::gate::Gate;
use crate::process::spawn_vital;
use crate::sale::{Mark, REGISTERS, Refused};

const HAND_OVER_EVERY: Duration = Duration::from_secs(1);

/// This edge's sketch for one item.
pub(super) struct Tally {
    sale_uid: i64,
    item: u16,
    registers: OnceLock<Box<[AtomicU8]>>,
    /// The marks that have raised a register since the last hand-over. Each can rise only so often.
    news: Mutex<Vec<u8>>,
}

impl Tally {
    pub fn new(sale_uid: i64, item: u16) -> Arc<Self> {
        Arc::new(Self {
            sale_uid,
            item,
            registers: OnceLock::new(),
            news: Mutex::default(),
        })
    }
}

#[derive(Default)]
pub(super) struct Demand {
    with_news: Mutex<Vec<Arc<Tally>>>,
}

impl Demand {
    pub fn start(gate: &Arc<Gate>) -> Arc<Self> {
        let demand = Arc::new(Self::default());
        spawn_vital(demand.clone().keep_handing_over(gate.clone()));
        demand
    }

    pub fn note(&self, tally: &Arc<Tally>, fingerprint: u64) {
        let mark = Mark::of(fingerprint);
        let registers = tally
            .registers
            .get_or_init(|| (0..REGISTERS).map(|_| AtomicU8::new(0)).collect());
        let register = &registers[usize::from(mark.register)];
        if register.load(Relaxed) < mark.rank && register.fetch_max(mark.rank, Relaxed) < mark.rank
        {
            self.add_news(tally, &mark.to_bytes());
        }
    }

    fn add_news(&self, tally: &Arc<Tally>, marks: &[u8]) {
        let mut news = tally.news.lock();
        if news.is_empty() {
            self.with_news.lock().push(tally.clone());
        }
        news.extend(marks);
    }

    async fn keep_handing_over(self: Arc<Self>, gate: Arc<Gate>) {
        loop {
            tokio::time::sleep(HAND_OVER_EVERY).await;
            let tallies = std::mem::take(&mut *self.with_news.lock());
            let take_news = |tally: &Arc<Tally>| Refused {
                sale_uid: tally.sale_uid,
                item: tally.item,
                marks: std::mem::take(&mut *tally.news.lock()),
            };
            let refused: Vec<_> = tallies.iter().map(take_news).collect();
            // The view logs a gate that is away.
            if !refused.is_empty() && gate.hand_over(&refused).await.is_err() {
                tallies
                    .iter()
                    .zip(refused)
                    .for_each(|(tally, unsent)| self.add_news(tally, &unsent.marks));
            }
        }
    }
}
