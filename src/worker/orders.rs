//! Changes to orders. All of a sale's take its lock, so those that wait for it share a transaction.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::stores::{Stores, if_possible};
use crate::api::OrderDetail;
use crate::ledger::{AskedChange, ChangeOrders, ChangedOrder, Committed};
use crate::sale::{Code, OrderId, Refusal, SaleId};

/// A late payment costs two statements of its own, under the sale's lock.
const MAX_BATCH: usize = 256;
const MAX_WAITING: usize = 4 * MAX_BATCH;

type Answer = Result<ChangedOrder, Refusal>;

struct Request {
    change: AskedChange,
    asker: oneshot::Sender<Answer>,
}

enum Queue {
    /// It needs a task to work through it.
    New,
    BeingWorked,
}

#[derive(Clone)]
pub struct Orders {
    stores: Arc<Stores>,
    /// By the sale's key. A sale has an entry while a task is working through it.
    queues: Arc<Mutex<HashMap<i32, Vec<Request>>>>,
}

impl Orders {
    pub(super) fn new(stores: Arc<Stores>) -> Self {
        Self {
            stores,
            queues: Arc::default(),
        }
    }

    /// 503 while the ledger's copy may be stale.
    pub async fn get(&self, id: OrderId) -> Result<OrderDetail, Refusal> {
        let sale = self.sale_of(id).await?;
        let compared_ledger = self.stores.custody.lane(sale.lane()).agreed_with.clone();
        let ledger = compared_ledger.ok_or(Code::Unavailable)?;
        let found = self.stores.ledger.read_order(&sale, id, &ledger).await?;
        let (record, order) = found.ok_or(Code::NotFound)?;
        if let Some(reason) = record.get_suspension_reason() {
            return Err(Refusal::new(Code::Unavailable, reason.to_owned()));
        }
        Ok(order.ok_or(Code::NotFound)?)
    }

    pub async fn change(&self, change: AskedChange) -> Answer {
        if !change.change.may_share_a_transaction() {
            let committed = self.commit(&[change]).await?;
            return self.publish(committed).await.remove(0);
        }
        let sale_key = change.id.position.sale_key();
        let (asker, answer) = oneshot::channel();
        if let Queue::New = self.enqueue(sale_key, Request { change, asker })? {
            tokio::spawn(self.clone().work_through(sale_key));
        }
        answer.await.map_err(|_| Code::Unavailable)?
    }

    async fn sale_of(&self, order: OrderId) -> Result<SaleId, Refusal> {
        if let Some(sale) = self.stores.ledger.sale_of(order).await? {
            return Ok(sale);
        }
        // A missing sale may be one that a restored ledger has lost.
        self.stores.require_comparison()?;
        // The comparison may have entered it again since the first look.
        let sale = self.stores.ledger.sale_of(order).await?;
        Ok(sale.ok_or(Code::NotFound)?)
    }

    fn enqueue(&self, sale_key: i32, request: Request) -> Result<Queue, Code> {
        match self.queues.lock().entry(sale_key) {
            Entry::Occupied(queue) if queue.get().len() == MAX_WAITING => Err(Code::Unavailable),
            Entry::Occupied(queue) => {
                queue.into_mut().push(request);
                Ok(Queue::BeingWorked)
            }
            Entry::Vacant(place) => {
                place.insert(vec![request]);
                Ok(Queue::New)
            }
        }
    }

    fn take_or_close(&self, sale_key: i32) -> Option<Vec<Request>> {
        let mut queues = self.queues.lock();
        let mut waiting = queues
            .remove(&sale_key)
            .filter(|waiting| !waiting.is_empty())?;
        queues.insert(sale_key, waiting.split_off(waiting.len().min(MAX_BATCH)));
        Some(waiting)
    }

    async fn work_through(self, sale_key: i32) {
        while let Some(requests) = self.take_or_close(sale_key) {
            // A task of its own, so that a panic costs these requests and not the sale's queue.
            let _ = tokio::spawn(self.clone().commit_and_answer(requests)).await;
        }
    }

    /// Returns at the commit: a Redis that hangs must not make the next payments late.
    async fn commit_and_answer(self, requests: Vec<Request>) {
        let parts = requests
            .into_iter()
            .map(|request| (request.change, request.asker));
        let (changes, askers): (Vec<_>, Vec<_>) = parts.unzip();
        let committed = self.commit(&changes).await;
        tokio::spawn(async move {
            let answers = match committed {
                Ok(committed) => self.publish(committed).await,
                Err(refusal) => vec![Err(refusal); askers.len()],
            };
            for (asker, answer) in askers.into_iter().zip(answers) {
                // It fails only if the shop has hung up.
                let _ = asker.send(answer);
            }
        });
    }

    /// Takes one or more changes, all in one sale.
    async fn commit(&self, changes: &[AskedChange]) -> Result<Committed<Vec<Answer>>, Refusal> {
        let sale = self.sale_of(changes[0].id).await?;
        self.stores.commit(&sale, ChangeOrders(changes)).await
    }

    async fn publish(&self, committed: Committed<Vec<Answer>>) -> Vec<Answer> {
        if_possible(self.stores.publish(&committed.ledger, &committed.sales)).await;
        committed.outcome
    }
}
