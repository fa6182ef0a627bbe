//! The owner's guard, halts, and what edges tell each other.

use serde_json::json;

use super::rig::{Rig, claim, in_an_hour};
use crate::gate::Bought::Refused;
use crate::gate::{GateError, Scan, SignOutCursor, Standing};
use crate::sale::{ClaimStatus, Code, LedgerIdentity, Removal, SessionMark, Start, Time};

#[tokio::test]
async fn no_script_of_a_worker_runs_for_another_ledger_or_instance() {
    let mut rig = Rig::selling(5, json!({})).await;
    rig.buy(claim("ann")).await;
    let publication = rig.publication(Vec::new(), Vec::new());
    let Rig {
        gate, sale, lane, ..
    } = &rig;
    let head = rig.head.unwrap();
    for stranger in ["theirs first", "ours second"] {
        let stranger: &LedgerIdentity = &stranger.parse().unwrap();
        let receipt = rig.read().await.unwrap().receipt;
        for refusal in [
            gate.publish(stranger, &publication, Some(head), Start::Replace)
                .await
                .err(),
            gate.remove(stranger, sale, head, Removal::Deleted)
                .await
                .err(),
            gate.halt(stranger, sale, head).await.err(),
            gate.park(stranger, sale, &receipt).await.err(),
            gate.unpark(stranger, sale).await.err(),
            gate.acknowledge(stranger, receipt).await.err(),
            gate.close_draw(stranger, sale, 1, Time(0)).await.err(),
            gate.open_lane(stranger, *lane, &[]).await.err(),
            gate.note_evictions_healed(stranger, *lane, "").await.err(),
        ] {
            assert!(matches!(refusal, Some(GateError::NotOwner)), "{refusal:?}");
        }
    }
    assert_eq!(rig.units().await, (4, 1));
}

#[tokio::test]
async fn a_lane_is_taken_only_from_the_owner_that_was_seen() {
    let Rig {
        gate, lane, ledger, ..
    } = &Rig::selling(1, json!({})).await;
    let next = &"ours second".parse().unwrap();
    assert_eq!(
        gate.renew_lease(*lane, next, true)
            .await
            .unwrap()
            .owner
            .as_ref(),
        Some(ledger)
    );
    assert_eq!(
        gate.take_lane(*lane, next, None)
            .await
            .unwrap()
            .owner
            .as_ref(),
        Some(ledger)
    );
    assert_eq!(
        gate.take_lane(*lane, next, Some(ledger))
            .await
            .unwrap()
            .owner
            .as_ref(),
        Some(next)
    );
}

#[tokio::test]
async fn a_halt_keeps_the_rows_and_parks_the_entries_until_they_can_be_settled() {
    let mut rig = Rig::selling(5, json!({})).await;
    rig.buy(claim("ann")).await;
    let order = rig.settle().await.remove(0);
    rig.buy(claim("bo")).await;
    let receipt = rig.read().await.unwrap().receipt;
    assert!(
        !rig.gate
            .park(&rig.ledger, &rig.sale, &receipt)
            .await
            .unwrap()
    );

    let remembered = rig
        .gate
        .halt(&rig.ledger, &rig.sale, rig.head.unwrap())
        .await
        .unwrap();
    assert_eq!(remembered.unwrap().listing.sale, rig.record.sale);
    assert_eq!(rig.buy(claim("cy")).await, Refused(Code::Paused));
    let rows = rig
        .gate
        .scan_rows(&rig.sale, &mut Scan::Start)
        .await
        .unwrap()
        .unwrap();
    assert_eq!((&rows[0].0, rows[0].1.id), (&order.buyer, order.id));

    assert!(
        rig.gate
            .park(&rig.ledger, &rig.sale, &receipt)
            .await
            .unwrap()
    );
    assert!(rig.read().await.is_none());
    let publication = rig.publication(Vec::new(), Vec::new());
    assert!(
        !rig.gate
            .publish(&rig.ledger, &publication, rig.head, Start::Continue)
            .await
            .unwrap()
    );
    rig.gate.unpark(&rig.ledger, &rig.sale).await.unwrap();
    rig.settle().await;
    assert_eq!(rig.status("bo").await, Some(ClaimStatus::Won));
    assert!(rig.gate.survey(rig.lane).await.unwrap().halted.is_empty());
}

#[tokio::test]
async fn an_edge_hears_of_each_sign_out_once_and_counts_as_present_only_while_it_serves() {
    let Rig { gate, .. } = &Rig::selling(1, json!({})).await;
    let session = SessionMark {
        buyer_fingerprint: 7,
        expires_at: in_an_hour(),
    };
    let lane = session.lane();
    gate.sign_out(lane, &[session]).await.unwrap();
    let sign_outs = gate
        .check_in(lane, false, &SignOutCursor::default())
        .await
        .unwrap();
    assert_eq!(sign_outs.sessions, [session]);
    let cursor = &sign_outs.cursor;
    assert!(gate.lease(lane).await.unwrap().edge_seen_ago.is_none());
    assert_eq!(
        gate.check_in(lane, true, cursor).await.unwrap().sessions,
        []
    );
    assert!(gate.lease(lane).await.unwrap().edge_seen_ago.is_some());
}

#[tokio::test]
async fn an_edge_is_accepted_only_if_it_knows_the_secret_in_use() {
    let Rig { gate, .. } = &Rig::selling(1, json!({})).await;
    for (secrets, is_accepted) in [
        ("old", true),
        ("other", false),
        ("old new", true),
        ("new old", true),
    ] {
        let fingerprints: Vec<_> = secrets.split(' ').map(String::from).collect();
        let answer = gate
            .vouch("SECRET", Standing::New, &fingerprints)
            .await
            .unwrap();
        assert_eq!(answer, is_accepted, "{secrets}");
    }
}
