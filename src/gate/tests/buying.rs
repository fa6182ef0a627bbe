//! buy.lua, result.lua and permit.lua.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::json;

use super::rig::{MAX_BACKLOG, QUEUED, Rig, buyer, claim, in_an_hour};
use crate::gate::Bought::{Existing, New, Refused};
use crate::gate::{Access, ClaimRequest, GateError, Permit, PermitRequest, PermitRoute, Target};
use crate::sale::{ClaimState, ClaimStatus, Code, List, ListChange, Start, Time};

#[tokio::test]
async fn each_phase_and_access_has_one_verdict() {
    let later = in_an_hour();
    let early = json!({"starts_at": later, "early_access": {"group": "g", "starts_at": Time(0)}});
    for (rules, access, expected) in [
        (json!({}), Access::Public, QUEUED),
        (json!({}), Access::NotEligible, Refused(Code::NotEligible)),
        (
            json!({"visible_at": later}),
            Access::NotEligible,
            Refused(Code::NotFound),
        ),
        (
            json!({"starts_at": later}),
            Access::Public,
            Refused(Code::NotStarted),
        ),
        (early.clone(), Access::Public, Refused(Code::NotStarted)),
        (early, Access::EarlyMember, QUEUED),
        (
            json!({"paused": true}),
            Access::Public,
            Refused(Code::Paused),
        ),
        (
            json!({"ends_at": Time(1000)}),
            Access::Public,
            Refused(Code::Ended),
        ),
        (
            json!({"draw_at": later}),
            Access::Public,
            New(ClaimStatus::Entered),
        ),
    ] {
        let rig = Rig::selling(1, rules.clone()).await;
        let is_admitted = matches!(expected, New(_));
        assert_eq!(
            rig.buy(ClaimRequest {
                access,
                ..claim("ann")
            })
            .await,
            expected,
            "{rules}"
        );
        assert_eq!(rig.read().await.is_some(), is_admitted, "{rules}");
    }
}

#[tokio::test]
async fn a_batch_is_served_in_order_and_a_buyer_in_it_only_once() {
    let rig = Rig::selling(3, json!({})).await;
    let pair = |name| ClaimRequest {
        quantity: 2,
        ..claim(name)
    };
    let claims = [
        pair("ann"),
        claim("ann"),
        pair("bo"),
        claim("cy"),
        claim("di"),
    ];
    let answers = join_all(claims.map(|claim| rig.buy(claim))).await;
    let anns = Existing(rig.holding("ann").await.unwrap().into());
    assert_eq!(
        answers,
        [
            QUEUED,
            anns,
            Refused(Code::NotEnoughStock),
            QUEUED,
            Refused(Code::SoldOut)
        ]
    );
    assert_eq!(rig.units().await, (0, 3));
    assert_eq!(rig.read().await.unwrap().entries.len(), 1);
}

#[tokio::test]
async fn a_claim_is_admitted_only_at_the_price_that_its_buyer_saw_and_keeps_it() {
    let mut rig = Rig::selling(5, json!({})).await;
    let at = |name, price| ClaimRequest {
        stated_price: Some(price),
        ..claim(name)
    };
    let claims = [at("ann", 10), claim("bo"), at("cy", 100), at("di", 1000)];
    let answers = join_all(claims.map(|claim| rig.buy(claim))).await;
    assert_eq!(
        answers,
        [
            Refused(Code::PriceChanged),
            QUEUED,
            QUEUED,
            Refused(Code::PriceChanged)
        ]
    );

    rig.edit(json!({"items": [{"sku": "a", "price": 9}]})).await;
    rig.settle().await;
    assert_eq!(
        rig.holding("cy").await.unwrap().order.unwrap().unit_price,
        Some(100)
    );
}

#[tokio::test]
async fn a_holder_is_shown_their_claim_before_any_refusal() {
    let mut rig = Rig::selling(1, json!({})).await;
    rig.buy(claim("ann")).await;
    rig.settle().await;
    rig.edit(json!({"paused": true, "visible_at": in_an_hour()}))
        .await;
    let hopeless = ClaimRequest {
        item: 9,
        stated_price: Some(1),
        access: Access::NotEligible,
        ..claim("ann")
    };
    let Existing(holding) = rig.buy(hopeless).await else {
        panic!("refused")
    };
    assert_eq!(holding.status, ClaimStatus::Won);
}

#[tokio::test]
async fn an_ended_order_uses_a_retry_and_its_own_claim_is_not_admitted_again() {
    for (retries, expected) in [(0, Refused(Code::AlreadyClaimed)), (1, QUEUED)] {
        let mut rig = Rig::selling(5, json!({"retries": retries})).await;
        rig.buy(claim("ann")).await;
        let mut order = rig.settle().await.remove(0);
        rig.record.transition(&mut order, ClaimState::Cancelled);
        let replayed = ClaimRequest {
            id: order.id,
            ..claim("ann")
        };
        rig.publish(vec![order]).await;
        assert!(matches!(rig.buy(replayed).await, Existing(_)));
        assert_eq!(rig.buy(claim("ann")).await, expected);
    }
}

#[tokio::test]
async fn a_block_refuses_until_it_is_lifted() {
    let mut rig = Rig::selling(5, json!({})).await;
    rig.record.progress.has_blocks = true;
    for (blocked, expected) in [(true, Refused(Code::NotEligible)), (false, QUEUED)] {
        let blocks = vec![ListChange {
            list: List::Blocked,
            buyer: buyer("ann"),
            is_listed: blocked,
        }];
        rig.commit(Vec::new(), blocks, Start::Continue).await;
        assert_eq!(rig.buy(claim("ann")).await, expected);
    }
}

#[tokio::test]
async fn a_full_backlog_an_unknown_item_and_an_earlier_sale_admit_nothing() {
    let mut rig = Rig::selling(1000, json!({})).await;
    let unknown_item = rig
        .admission
        .buy(
            &rig.target,
            ClaimRequest {
                item: 9,
                ..claim("ann")
            },
        )
        .await;
    assert!(matches!(unknown_item, Err(GateError::Busy)));
    let earlier_sale = Arc::new(Target::new(rig.sale.clone(), rig.record.uid + 1));
    assert!(matches!(
        rig.admission.buy(&earlier_sale, claim("ann")).await,
        Err(GateError::NotLoaded)
    ));

    let crowd = (0..2 * MAX_BACKLOG)
        .map(|number| rig.admission.buy(&rig.target, claim(&number.to_string())));
    let admitted = join_all(crowd).await.iter().flatten().count();
    assert_eq!(admitted, MAX_BACKLOG as usize);
    assert_eq!(rig.settle().await.len(), admitted);
    assert_eq!(rig.buy(claim("ann")).await, QUEUED);
}

#[tokio::test]
async fn permits_are_counted_per_buyer_and_route_and_a_challenge_has_one_attempt() {
    let rig = Rig::selling(1, json!({})).await;
    for (name, route, challenge, expected) in [
        ("ann", PermitRoute::Path, Some("first"), None),
        (
            "ann",
            PermitRoute::Path,
            Some("first"),
            Some(Code::WrongAnswer),
        ),
        (
            "ann",
            PermitRoute::Path,
            Some("second"),
            Some(Code::RateLimited),
        ),
        ("ann", PermitRoute::Challenge, None, None),
        ("bo", PermitRoute::Path, Some("third"), None),
    ] {
        let request = PermitRequest {
            buyer: buyer(name),
            route,
            per_minute: 2,
            access: Access::Public,
            challenge: challenge.map(Into::into),
        };
        let refused = match rig.admission.permit(&rig.target, request).await.unwrap() {
            Permit::Granted => None,
            Permit::Refused(refusal) => Some(refusal.code),
        };
        assert_eq!(refused, expected, "{name} {challenge:?}");
    }
}
