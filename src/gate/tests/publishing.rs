//! publish.lua, the stream's scripts, and what edges see of them.

use serde_json::json;

use super::rig::{QUEUED, Rig, claim, in_an_hour};
use crate::gate::Bought::Refused;
use crate::gate::{
    Availability, ChangeMark, ClaimRequest, GateError, Sighting, ViewMark, holder_mark,
};
use crate::sale::{
    ClaimId, ClaimStatus, Code, Cursor, EntryBody, Position, Publication, Removal, Start, Time,
    Trace,
};

#[tokio::test]
async fn units_left_are_the_ledgers_room_less_what_is_pending_however_often_it_is_published() {
    let mut rig = Rig::selling(10, json!({})).await;
    rig.buy(claim("ann")).await;
    let batch = rig.read().await.unwrap();
    rig.buy(ClaimRequest {
        quantity: 3,
        ..claim("bo")
    })
    .await;
    assert_eq!(rig.units().await, (6, 4));

    let rows = rig.decide(&batch);
    for start in [Start::Continue, Start::Continue, Start::Rebuild] {
        rig.commit(rows.clone(), Vec::new(), start).await;
        assert_eq!(rig.units().await, (6, 3));
        assert_eq!(rig.status("ann").await, Some(ClaimStatus::Won));
        assert_eq!(rig.status("bo").await, Some(ClaimStatus::Queued));
    }
}

#[tokio::test]
async fn a_publish_from_another_head_changes_nothing() {
    let mut rig = Rig::selling(10, json!({})).await;
    let stale = rig.head;
    rig.publish(Vec::new()).await;
    let before = rig.gate.survey(rig.lane).await.unwrap().heads;
    let publication = rig.publication(Vec::new(), Vec::new());
    for expected in [stale, None] {
        assert!(
            !rig.gate
                .publish(&rig.ledger, &publication, expected, Start::Replace)
                .await
                .unwrap()
        );
    }
    assert_eq!(rig.gate.survey(rig.lane).await.unwrap().heads, before);
}

#[tokio::test]
async fn a_row_clears_only_the_pending_claim_with_its_id() {
    let mut rig = Rig::selling(10, json!({})).await;
    rig.buy(claim("ann")).await;
    let batch = rig.read().await.unwrap();
    let mut rows = rig.decide(&batch);
    rows[0].id = ClaimId(1);
    rig.publish(rows).await;
    assert_eq!(rig.units().await, (8, 1));
}

#[tokio::test]
async fn the_units_of_an_entry_that_was_set_aside_come_back() {
    let mut rig = Rig::selling(10, json!({})).await;
    rig.buy(claim("ann")).await;
    rig.gate
        .acknowledge(&rig.ledger, rig.read().await.unwrap().receipt)
        .await
        .unwrap();
    assert!(
        rig.gate
            .survey(rig.lane)
            .await
            .unwrap()
            .stranded
            .contains(&rig.sale)
    );
    rig.publish(Vec::new()).await;
    assert_eq!(
        (rig.units().await, rig.status("ann").await),
        ((10, 0), None)
    );
}

#[tokio::test]
async fn a_receipt_does_not_delete_another_entry_with_the_same_stream_id() {
    let rig = Rig::selling(10, json!({})).await;
    rig.buy(claim("ann")).await;
    let mut receipt = rig.read().await.unwrap().receipt;
    receipt.ids_and_first_values[1] = "another claim".into();
    rig.gate.acknowledge(&rig.ledger, receipt).await.unwrap();
    assert_eq!(rig.gate.survey(rig.lane).await.unwrap().backlog, 1);
    assert!(rig.read().await.is_some());
}

#[tokio::test]
async fn a_sale_is_not_served_between_the_pages_of_a_rebuild() {
    let mut rig = Rig::selling(10, json!({})).await;
    let cursor = Some(Cursor {
        version: 1,
        position: Position(1),
    });
    let page = Publication {
        cursor,
        ..rig.publication(Vec::new(), Vec::new())
    };
    assert!(
        rig.gate
            .publish(&rig.ledger, &page, rig.head, Start::Rebuild)
            .await
            .unwrap()
    );
    let answer = rig.admission.buy(&rig.target, claim("ann")).await;
    assert!(matches!(answer, Err(GateError::NotLoaded)));
    assert!(matches!(
        rig.gate.view(&rig.sale, &ViewMark::default()).await,
        Ok(Sighting::Loading)
    ));

    rig.head = Some(page.head());
    rig.publish(Vec::new()).await;
    assert_eq!(rig.buy(claim("ann")).await, QUEUED);
}

#[tokio::test]
async fn a_sell_out_is_announced_with_its_holders_and_a_restock_reopens() {
    let mut rig = Rig::selling(1, json!({})).await;
    let before = rig
        .gate
        .changes(rig.lane, &ChangeMark::default())
        .await
        .unwrap()
        .mark;
    assert!(
        rig.gate
            .changes(rig.lane, &before)
            .await
            .unwrap()
            .sales
            .is_empty()
    );
    rig.buy(claim("ann")).await;
    assert_eq!(
        rig.gate.changes(rig.lane, &before).await.unwrap().sales,
        [rig.sale.clone()]
    );
    let Ok(Sighting::Whole(reading)) = rig.gate.view(&rig.sale, &ViewMark::default()).await else {
        panic!("the sale is not whole")
    };
    assert_eq!(reading.items[0].availability, Availability::SoldOut);
    assert_eq!(reading.new_holders, [holder_mark(claim("ann").fingerprint)]);
    assert_eq!(rig.buy(claim("bo")).await, Refused(Code::SoldOut));

    rig.edit(json!({"items": [{"sku": "a", "stock": 2}]})).await;
    rig.outwait_hold().await;
    assert_eq!(rig.buy(claim("bo")).await, QUEUED);
}

#[tokio::test]
async fn a_draw_closes_only_when_redis_has_reached_its_time() {
    for (draw_at, closes) in [(in_an_hour(), false), (Time(1000), true)] {
        let rig = Rig::selling(1, json!({"draw_at": draw_at})).await;
        rig.gate
            .close_draw(&rig.ledger, &rig.sale, rig.record.uid, draw_at)
            .await
            .unwrap();
        let marker = rig
            .read()
            .await
            .map(|mut batch| batch.entries.remove(0).body);
        assert_eq!(marker, closes.then_some(EntryBody::DrawClosed(draw_at)));
    }
}

#[tokio::test]
async fn a_removed_sale_is_gone_and_leaves_a_note() {
    let rig = Rig::selling(1, json!({})).await;
    let head = rig.head.unwrap();
    assert!(
        rig.gate
            .remove(&rig.ledger, &rig.sale, head, Removal::Deleted)
            .await
            .unwrap()
    );
    assert!(matches!(
        rig.gate.view(&rig.sale, &ViewMark::default()).await,
        Ok(Sighting::Gone)
    ));
    let witness = rig
        .gate
        .witness(rig.lane, std::slice::from_ref(&rig.sale))
        .await
        .unwrap();
    assert_eq!(
        witness.sales[0].trace,
        Some(Trace::Removed(Removal::Deleted, head))
    );
}
