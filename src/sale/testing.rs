//! Shared by the unit tests.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use strum::VariantArray;

use super::{
    Admitted, CheckoutHealth, Claim, ClaimId, ClaimState, PendingStep, Position, Record, Sale,
    Service, Time,
};

pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

prop_compose! {
    pub fn any_claim()(
        position: i64,
        id: i64,
        item: u16,
        quantity: u16,
        unit_price in 0_i64..,
        attempt in 0_u16..100,
        rank: Option<i64>,
        place: Option<u32>,
        unit_limit: Option<u32>,
        state in prop::sample::select(ClaimState::VARIANTS),
        due_at in prop::option::of(0..Time::NEVER.0),
        pending_step in prop::option::of(prop::sample::select(&[PendingStep::Notification, PendingStep::Capture][..])),
        reference in prop::option::of("\\PC{1,20}"),
    ) -> Claim {
        Claim {
            position: Position(position),
            id: ClaimId(id),
            buyer: "ann".parse().unwrap(),
            number: 1,
            unit_limit,
            item,
            quantity,
            unit_price,
            state,
            reason: None,
            attempt,
            rank,
            place,
            claimed_at: Time(0),
            address: None,
            ordered_at: None,
            due_at: due_at.map(Time),
            paid_at: None,
            reference,
            order_version: 0,
            is_final: false,
            pending_step,
        }
    }
}

/// A claim for the first item.
pub fn admitted(buyer: &str, quantity: u16) -> Admitted {
    Admitted {
        id: ClaimId(rand::random()),
        buyer: buyer.parse().unwrap(),
        number: 1,
        item: 1,
        quantity,
        unit_price: 100,
        enters_draw: false,
        address: None,
    }
}

/// An open sale of one item at one euro, with `changes` applied.
pub fn sale(stock: u32, changes: Value) -> Sale {
    let mut sale = json!({
        "id": "drop",
        "title": "Drop",
        "currency": "EUR",
        "starts_at": Time(0),
        "ends_at": Time(Time::NEVER.0 - 1),
        "items": [{"sku": "a", "name": "A", "price": 1, "stock": stock}],
    });
    sale.as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    Sale::parse(sale).unwrap()
}

/// That sale as the ledger would hand it over, at the time 5.
pub fn record(stock: u32, changes: Value) -> Record {
    let progress = json!({
        "key": 1, "version": 0, "tag": 0, "revision": 0, "last_arrival": 0, "claims": 0,
        "last_item": 0, "draw": "none", "seed": "", "drawn_units": {}, "held_ms": 0, "outage_ms": 0,
        "aborted_through": null, "owed": [], "losing": [], "has_blocks": false,
        "has_several": false,
        "standby": "while_unpaid",
        "lines": {},
        "lines_version": 0,
        "ticket_key": "key",
        "lot": {},
        "ranked_through": 0,
        "proof_parts": 0,
        "members": {},
    "member_spellings": 0,
    "rebuilds_before": 0,
    "anonymised_through": 0,
        "is_unverified": false,
        "standby_held_ms": 0,
    });
    let sale = sale(stock, changes);
    let mut record = Record {
        uid: 1,
        sale: sale.clone().into(),
        stocks: Vec::new(),
        progress: serde_json::from_value(progress).unwrap(),
        service: Service {
            served_at: Time(Time::NEVER.0),
            outage_ms: 0,
        },
        checkout: CheckoutHealth::UNMONITORED,
        has_mailer: false,
        now: Time(5),
    };
    record.redefine(sale);
    record.progress.owed.clear();
    record
}
