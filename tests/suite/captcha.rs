//! Challenges, and the limits that all edges share.

use std::collections::HashSet;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_answer_burns_the_challenge_and_a_right_one_cannot_be_replayed() {
    let stack = Stack::start().await;
    for (kind, wrong) in [
        ("math", json!(100)),
        ("pow", json!({"counter": 1, "derivedKey": "00"})),
    ] {
        stack.create(5, json!({"id": kind, "captcha": kind})).await;
        let here = stack.buyer("ann").in_sale(kind);
        let there = here.on(&stack.edges[1].site);
        here.ask("path", Value::Null)
            .await
            .refused(403, "wrong_answer");

        let right = here.solve(&here.ask("challenge", Value::Null).await.expect(200));
        here.ask(
            "path",
            json!({"challenge": right["challenge"], "answer": wrong}),
        )
        .await
        .refused(403, "wrong_answer");
        there.ask("path", right).await.refused(403, "wrong_answer");

        let right = here.solve(&here.ask("challenge", Value::Null).await.expect(200));
        stack
            .buyer("bo")
            .in_sale(kind)
            .ask("path", right.clone())
            .await
            .refused(403, "wrong_answer");
        let replies =
            all([&here, &there, &here, &there].map(|buyer| buyer.ask("path", right.clone()))).await;
        assert_eq!((count(&replies, 200), count(&replies, 403)), (1, 3));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_challenge_is_bound_to_its_sale_and_cannot_be_made_easier() {
    let stack = Stack::selling(5, json!({"captcha": "pow"})).await;
    stack
        .create(5, json!({"id": "other", "captcha": "pow"}))
        .await;
    let ann = stack.buyer("ann");
    let mut challenge = ann.ask("challenge", Value::Null).await.expect(200);
    ann.in_sale("other")
        .ask("path", ann.solve(&challenge))
        .await
        .refused(403, "wrong_answer");
    challenge["challenge"]["parameters"]["keyPrefix"] = "0".into();
    ann.ask("path", ann.solve(&challenge))
        .await
        .refused(403, "wrong_answer");
}

#[tokio::test(flavor = "multi_thread")]
async fn guessing_is_held_to_the_shared_limit_over_two_edges() {
    let stack = Stack::selling(5, json!({"captcha": "math"})).await;
    let ann = [0, 1].map(|edge| stack.buyer("ann").on(&stack.edges[edge].site));
    for (route, served) in [("challenge", 200), ("path", 403)] {
        let replies =
            all((0..30).map(|n| ann[n % 2].ask(route, json!({"challenge": "x", "answer": n}))))
                .await;
        assert_eq!((count(&replies, served), count(&replies, 429)), (10, 20));
        let wait = replies
            .iter()
            .find(|reply| reply.status == 429)
            .unwrap()
            .header("retry-after");
        assert!((30..=60).contains(&wait.parse().unwrap()), "{wait}");
    }
    stack
        .buyer("bo")
        .ask("challenge", Value::Null)
        .await
        .expect(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn limits_and_used_challenges_outlast_a_change_of_generation() {
    let stack = Stack::start_stores()
        .set("LIMIT_PER_MINUTE", 2)
        .run(1, 1)
        .await
        .open(5, json!({"captcha": "math"}))
        .await;
    let ann = stack.buyer("ann");
    let right = ann.solve(&ann.ask("challenge", Value::Null).await.expect(200));
    ann.ask("path", right.clone()).await.expect(200);
    stack.redis(&["PEXPIRE", &stack.key("limits:drop"), "100000"]);
    ann.ask("path", right.clone())
        .await
        .refused(403, "wrong_answer");
    stack.key("older-limits:drop");
    ann.ask("path", right).await.refused(429, "rate_limited");
}

#[tokio::test(flavor = "multi_thread")]
async fn pictures_never_repeat_and_the_reply_does_not_give_the_answer_away() {
    let stack = Stack::selling(5, json!({"captcha": "math"})).await;
    let crowd = stack.crowd("buyer", 300);
    let challenges = all(crowd
        .iter()
        .map(async |buyer| buyer.ask("challenge", Value::Null).await.expect(200)))
    .await;
    let distinct =
        |part: &dyn Fn(&Value) -> String| challenges.iter().map(part).collect::<HashSet<_>>().len();
    assert_eq!(distinct(&|challenge| text(&challenge["image"])), 300);
    assert_eq!(
        distinct(&|c| format!(
            "{} {}",
            text(&c["image"]).len(),
            text(&c["challenge"]).len()
        )),
        1
    );
    assert!(text(&challenges[0]["image"]).starts_with("data:image/png;base64,iVBOR"));
    let answers: HashSet<_> = crowd
        .iter()
        .zip(&challenges)
        .map(|(buyer, c)| buyer.solve(c)["answer"].to_string())
        .collect();
    assert!(answers.len() > 80, "{}", answers.len());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_flood_of_challenges_is_shed_while_buying_goes_on_exclusive() {
    let stack = Stack::start_stores()
        .run(1, 1)
        .await
        .open(5, json!({"captcha": "math"}))
        .await;
    let crowd = stack.crowd("buyer", 3000);
    let flood = futures_util::future::join_all(
        crowd
            .iter()
            .map(|buyer| buyer.ask("challenge", json!({"accessible": true}))),
    );
    let ann = stack.buyer("ann");
    let (replies, _) = tokio::join!(flood, ann.win());
    assert!(count(&replies, 503) > 0 && count(&replies, 200) >= 1024);
    assert_eq!(count(&replies, 503) + count(&replies, 200), 3000);
}
