//! What happens by the clock: expiry, draws, and work that a change left unfinished.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::MissedTickBehavior;
use tokio_util::sync::CancellationToken;

use super::error::Result;
use super::stores::{Stores, if_possible};
use crate::ledger::{Committed, Tick};
use crate::log::warn_sparsely;
use crate::process::vital;
use crate::sale::{DrawPhase, SaleId};

const POLL_EVERY: Duration = Duration::from_millis(200);
const CONCURRENT_SALES: usize = 4;
/// After this many chunks a sale goes to the back of the line.
const CHUNKS_PER_TURN: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    Finished,
    MoreIsDue,
}

pub(super) async fn run(stores: Arc<Stores>, stop: CancellationToken) {
    let mut line = VecDeque::new();
    let mut turns = JoinSet::new();
    // Those in the line, and those having their turn.
    let mut in_hand: HashSet<SaleId> = HashSet::new();
    let mut poll = tokio::time::interval(POLL_EVERY);
    poll.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            () = stop.cancelled() => return,
            _ = poll.tick() => {
                let due = due_sales(&stores).await;
                line.extend(due.into_iter().filter(|sale| in_hand.insert(sale.clone())));
            }
            Some(Ok((sale, turn))) = turns.join_next() => match turn {
                Turn::MoreIsDue => line.push_back(sale),
                Turn::Finished => {
                    in_hand.remove::<SaleId>(&sale);
                }
            },
        }
        while turns.len() < CONCURRENT_SALES
            && let Some(sale) = line.pop_front()
        {
            turns.spawn(vital(scheduled_turn(stores.clone(), sale)));
        }
    }
}

async fn due_sales(stores: &Stores) -> Vec<SaleId> {
    let lanes = stores.custody.held_lanes();
    if lanes.is_empty() {
        return Vec::new();
    }
    stores
        .ledger
        .due_sales(&lanes)
        .await
        .unwrap_or_else(|error| {
            warn_sparsely!(%error, "cannot look for deadlines");
            Vec::new()
        })
}

async fn scheduled_turn(stores: Arc<Stores>, sale: SaleId) -> (SaleId, Turn) {
    let turn = take_turn(&stores, &sale).await.unwrap_or_else(|error| {
        warn_sparsely!(%error, "cannot expire or draw");
        stores.custody.note_trouble(sale.lane());
        Turn::Finished
    });
    (sale, turn)
}

/// Works on what is due in one sale, publishing each chunk while the next is being done.
pub(super) async fn take_turn(stores: &Stores, sale: &SaleId) -> Result<Turn> {
    let Some(mut latest) = tick(stores, sale).await? else {
        return Ok(Turn::Finished);
    };
    for _ in 1..CHUNKS_PER_TURN {
        if outlook(&latest) == Turn::Finished {
            break;
        }
        // A publish that fails here is made up for by the next.
        let (_, next) = tokio::join!(
            stores.publish(&latest.ledger, &latest.sales),
            tick(stores, sale)
        );
        let Some(next) = next? else {
            return Ok(Turn::Finished);
        };
        latest = next;
    }
    if_possible(stores.publish(&latest.ledger, &latest.sales)).await;
    Ok(outlook(&latest))
}

/// `None` if the sale has gone, or is halted.
async fn tick(stores: &Stores, sale: &SaleId) -> Result<Option<Committed<()>>> {
    let witness = stores.witness(sale).await;
    let may_expire = stores.custody.lane(sale.lane()).may_expire();
    let Ok(committed) = stores.ledger.change(&witness, Tick { may_expire }).await? else {
        return Ok(None);
    };
    let record = &committed.sales[0].publication.record;
    if let Some(draw_at) = record
        .awaited_draw()
        .filter(|draw_at| *draw_at <= record.now)
    {
        stores
            .gate
            .close_draw(&committed.ledger, sale, record.uid, draw_at)
            .await?;
    }
    Ok(Some(committed))
}

/// A tick that could do nothing waits for the next poll.
fn outlook(committed: &Committed<()>) -> Turn {
    let publication = &committed.sales[0].publication;
    let record = &publication.record;
    let is_due = record
        .progress
        .wake_at
        .is_some_and(|time| time <= record.now);
    let has_worked = !publication.claims.is_empty() || record.progress.draw == DrawPhase::Ranking;
    if is_due && has_worked {
        Turn::MoreIsDue
    } else {
        Turn::Finished
    }
}
