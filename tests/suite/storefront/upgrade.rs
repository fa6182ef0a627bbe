//! Payments that the released version took, after an upgrade.

use super::*;
use crate::upgrade::{RELEASED_EDGE, RELEASED_WORKER, replace};

async fn open_released_shop() -> Shop {
    let mut stack = Stack::start_stores();
    stack.workers.push(Daemon::start(
        RELEASED_WORKER,
        &stack.settings,
        stack.dir.path(),
    ));
    stack.edges.push(Daemon::start(
        RELEASED_EDGE,
        &stack.settings,
        stack.dir.path(),
    ));
    let ports = [free_port().unwrap(), free_port().unwrap()];
    let mut shop = Shop::start_on_stack(stack.run(0, 0).await, ports, |_, _| {}).await;
    shop.fronts.truncate(1);
    replace(&mut shop.fronts[0], RELEASED_EDGE).await;
    shop.create_sale(20, json!({"max_quantity": 2})).await;
    shop
}

#[tokio::test(flavor = "multi_thread")]
async fn earlier_payments_are_adopted_without_a_refund_or_a_mail() {
    let mut shop = open_released_shop().await;
    let names = ["kept", "lowered", "cancelled", "erased", "refund-due"]
        .map(|name| format!("{name}@example.com"));
    let mut orders = Vec::new();
    for name in &names {
        let order = shop.payer(name, 2, Card::Good).await;
        shop.mail.gets(name, "Paid").await;
        orders.push(order);
    }
    let [kept, lowered, cancelled, erased, refund_due] = &orders[..] else {
        unreachable!()
    };
    let declined = shop
        .payer("declined@example.com", 1, Card::FailsCapture)
        .await;
    shop.mail
        .gets("declined@example.com", "did not go through")
        .await;
    shop.stack
        .order("change", lowered, json!({"quantity": 1, "refunded": true}))
        .await
        .expect(200);
    shop.stack.refund(cancelled).await;
    shop.mail.gets(&names[1], "has changed").await;
    shop.mail.gets(&names[2], "refunded").await;
    shop.stack
        .edit(json!({"ends_at": in_ms(0)}))
        .await
        .expect(200);
    shop.stack
        .admin("POST", "/v1/buyers/erase", json!({"buyer": names[3]}))
        .await
        .expect(200);
    shop.fronts[0].kill();
    let erased_payment = shop.stripe.payments_for(erased).remove(0).id;
    shop.stripe
        .account
        .lock()
        .refund_payment(&erased_payment, Some(500))
        .unwrap();
    shop.stack.refund(refund_due).await;
    let mail_count = shop.mail.all().len();

    replace(&mut shop.stack.edges[0], FLASHSALE).await;
    replace(&mut shop.stack.workers[0], WORKER).await;
    replace(&mut shop.fronts[0], FLASHSALE).await;
    shop.is_quiet().await;
    for (order, state, amount) in [
        (kept, "paid", 3980),
        (lowered, "paid", 1990),
        (cancelled, "cancelled", 0),
        (erased, "paid", 3480),
        (refund_due, "cancelled", 3980),
        (&declined, "cancelled", 0),
    ] {
        shop.settles(order, state, amount).await;
    }
    assert_eq!(shop.stripe.account.lock().refunds.len(), 3);
    assert_eq!(
        column(&json!(shop.list_incidents().await), "order"),
        json!([refund_due])
    );
    assert_eq!(
        shop.stack.read(&format!("/v1/orders/{declined}")).await["money"]["status"],
        "not_charged"
    );
    assert_eq!(shop.mail.all().len(), mail_count);
    shop.stack.refund(erased).await;
    shop.settles(erased, "cancelled", 0).await;
    let unrefunded_payment = shop.stripe.payments_for(refund_due).remove(0).id;
    shop.stripe
        .account
        .lock()
        .refund_payment(&unrefunded_payment, None)
        .unwrap();
    wait_until!(shop.list_incidents().await.is_empty());
    shop.stack.assert_clean(SALE).await;
}
