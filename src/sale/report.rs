//! How a sale went, counted from its claims and from the sketches of who was turned away.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Claim, ClaimState, Currency, Mark, Price, Record, Sketch, Time};

const MOST_STEPS: i64 = 120;
const STEP_SECONDS: [i64; 13] = [
    1,
    2,
    5,
    10,
    30,
    60,
    120,
    300,
    900,
    3600,
    6 * 3600,
    86_400,
    7 * 86_400,
];
const NOT_COUNTED: [&str; 4] = [
    "Visitors who read \"Sold out\" on the page and did not try, or never signed in.",
    "Which item a buyer wanted, if the whole sale had sold out and a client of your own had not named one.",
    "Buyers who were too early, too late, blocked or not eligible.",
    "Refunds, fees and disputes that only your payment provider knows of.",
];

/// What the ledger keeps of an item besides its claims.
#[derive(Default)]
pub struct ItemPast {
    pub sold_out_at: Option<Time>,
    pub turned_away: Option<Sketch>,
    /// Of the buyers who have been erased, by the ids that they had.
    pub erased_buyers: Option<Sketch>,
}

#[derive(Serialize, ToSchema)]
pub struct Report {
    currency: Currency,
    totals: Figures,
    /// In the sale's order.
    items: Vec<ItemFigures>,
    step_seconds: i64,
    /// From the first claim to the last claim, order or payment.
    timeline: Vec<Step>,
    not_counted: Vec<&'static str>,
}

#[derive(Serialize, ToSchema)]
struct ItemFigures {
    sku: String,
    name: String,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Serialize, ToSchema)]
struct Figures {
    /// Distinct buyers who claimed or were turned away. An estimate if any were turned away.
    came: u64,
    /// Distinct buyers with a claim.
    claimed: u64,
    /// Distinct buyers who were refused for lack of stock; an estimate, within 5%.
    turned_away: u64,
    stock: i64,
    #[serde(flatten)]
    units: Units,
    /// Of the paid orders, at their own prices.
    revenue: Price,
    /// When the last unit was first taken.
    sold_out_at: Option<Time>,
    /// From the start, or from early access.
    seconds_to_sell_out: Option<f64>,
}

/// By the state of their claims now.
#[derive(Clone, Default, Serialize, ToSchema)]
struct Units {
    waiting: i64,
    reserved: i64,
    paid: i64,
    expired: i64,
    cancelled: i64,
    /// Or withdrawn.
    lost: i64,
}

#[derive(Clone, Copy, Default, Serialize, ToSchema)]
struct Activity {
    claims: i64,
    units_ordered: i64,
    /// Of the orders that are still paid, as in the totals.
    units_paid: i64,
}

#[derive(Serialize, ToSchema)]
struct Step {
    at: Time,
    #[serde(flatten)]
    activity: Activity,
}

#[derive(Default)]
struct Count {
    /// By fingerprint, whether the buyer has been erased.
    buyers: HashMap<u64, bool>,
    units: Units,
    /// In minor units.
    revenue: i128,
}

impl Count {
    fn add(&mut self, claim: &Claim, fingerprint: u64) {
        let quantity = i64::from(claim.quantity);
        self.buyers.insert(fingerprint, claim.buyer.is_erased());
        *match claim.state {
            ClaimState::Waiting => &mut self.units.waiting,
            ClaimState::Reserved => &mut self.units.reserved,
            ClaimState::Paid => &mut self.units.paid,
            ClaimState::Expired => &mut self.units.expired,
            ClaimState::Cancelled => &mut self.units.cancelled,
            ClaimState::Lost | ClaimState::Withdrawn | ClaimState::Void => &mut self.units.lost,
        } += quantity;
        if claim.state == ClaimState::Paid {
            self.revenue += i128::from(claim.unit_price) * i128::from(quantity);
        }
    }

    fn figures(&self, record: &Record, stock: i64, past: &ItemPast) -> Figures {
        let claimed = self.buyers.len() as u64;
        let turned_away = past.turned_away.as_ref().map_or(0, Sketch::count);
        let came = past.turned_away.clone().map_or(claimed, |mut everyone| {
            past.erased_buyers
                .iter()
                .for_each(|sketch| everyone.merge(sketch));
            // Version 0.2.0 kept no sketch of those whom it erased, so their pseudonyms count.
            for (fingerprint, is_erased) in &self.buyers {
                if !is_erased || past.erased_buyers.is_none() {
                    everyone.note(Mark::of(*fingerprint));
                }
            }
            everyone
                .count()
                .clamp(claimed.max(turned_away), claimed + turned_away)
        });
        let since_start =
            |time: Time| (time.0 - record.sale.earliest_start().0).max(0) as f64 / 1000.0;
        Figures {
            came,
            claimed,
            turned_away,
            stock,
            units: self.units.clone(),
            revenue: Price::from_sum(self.revenue, record.sale.currency),
            sold_out_at: past.sold_out_at,
            seconds_to_sell_out: past.sold_out_at.map(since_start),
        }
    }
}

/// Takes a sale's claims one by one.
#[derive(Default)]
pub struct Reporter {
    whole: Count,
    by_item: HashMap<u16, Count>,
    by_second: BTreeMap<i64, Activity>,
}

impl Reporter {
    pub fn add(&mut self, claim: &Claim) {
        if claim.state == ClaimState::Void {
            return;
        }
        let fingerprint = claim.buyer.fingerprint();
        self.whole.add(claim, fingerprint);
        self.by_item
            .entry(claim.item)
            .or_default()
            .add(claim, fingerprint);
        self.second(claim.claimed_at).claims += 1;
        if let Some(time) = claim.ordered_at {
            self.second(time).units_ordered += i64::from(claim.quantity);
        }
        if let Some(time) = claim.paid_at.filter(|_| claim.state == ClaimState::Paid) {
            self.second(time).units_paid += i64::from(claim.quantity);
        }
    }

    fn second(&mut self, time: Time) -> &mut Activity {
        self.by_second.entry(time.seconds()).or_default()
    }

    fn timeline(&self) -> (i64, Vec<Step>) {
        let (Some(first), Some(last)) = (
            self.by_second.keys().next(),
            self.by_second.keys().next_back(),
        ) else {
            return (1, Vec::new());
        };
        let least = (last - first) / MOST_STEPS + 1;
        let length = STEP_SECONDS
            .into_iter()
            .find(|seconds| *seconds >= least)
            .unwrap_or(least);
        let step = |start: i64| {
            let mut activity = Activity::default();
            for (_, part) in self.by_second.range(start..start + length) {
                activity.claims += part.claims;
                activity.units_ordered += part.units_ordered;
                activity.units_paid += part.units_paid;
            }
            Step {
                at: Time(start * 1000),
                activity,
            }
        };
        (
            length,
            (*first..=*last)
                .step_by(length as usize)
                .map(step)
                .collect(),
        )
    }

    /// `pasts` are by item number, with 0 for buyers who named none.
    pub fn finish(&self, record: &Record, pasts: &HashMap<u16, ItemPast>) -> Report {
        let (no_count, no_past) = (Count::default(), ItemPast::default());
        let past_of = |item| pasts.get(&item).unwrap_or(&no_past);
        let items = record
            .sale
            .items
            .iter()
            .zip(record.item_stocks())
            .map(|(item, stock)| ItemFigures {
                sku: item.sku.clone(),
                name: item.name.clone(),
                figures: self
                    .by_item
                    .get(&stock.number)
                    .unwrap_or(&no_count)
                    .figures(record, stock.stock, past_of(stock.number)),
            });
        let mut whole = ItemPast::default();
        for sketch in pasts.values().filter_map(|past| past.turned_away.as_ref()) {
            whole.turned_away.get_or_insert_default().merge(sketch);
        }
        for sketch in pasts
            .values()
            .filter_map(|past| past.erased_buyers.as_ref())
        {
            whole.erased_buyers.get_or_insert_default().merge(sketch);
        }
        let offered = record.stocks.iter().filter(|stock| stock.stock > 0);
        let sold_out: Option<Vec<_>> = offered
            .map(|stock| past_of(stock.number).sold_out_at)
            .collect();
        whole.sold_out_at = sold_out.and_then(|times| times.into_iter().max());
        let (step_seconds, timeline) = self.timeline();
        Report {
            currency: record.sale.currency,
            totals: self.whole.figures(
                record,
                record.stocks.iter().map(|stock| stock.stock).sum(),
                &whole,
            ),
            items: items.collect(),
            step_seconds,
            timeline,
            not_counted: NOT_COUNTED.into(),
        }
    }
}
