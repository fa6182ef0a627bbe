//! Guarantee 9 after the ledger is restored from a backup.

use std::sync::atomic::Ordering::SeqCst;

use super::*;

impl Shop {
    async fn restore_ledger(&mut self, backup: &std::path::Path, flushes_redis: bool) {
        self.stack.workers[0].process.stop();
        self.stack.restore(backup);
        if flushes_redis {
            self.stack.redis(&["FLUSHALL"]);
        }
        self.stack.workers[0].restart().await;
    }

    async fn wait_for_halt(&self) {
        wait_until!(
            self.stack
                .admin("GET", "/v1/sales/drop", Value::Null)
                .await
                .body["paused_reason"]
                .is_string()
        );
    }

    fn recover_sale(&self) {
        self.stack.cli(&["sale", "recover", SALE]).ok();
        self.stack.cli(&["sale", "resume", SALE]).ok();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn events_during_a_halt_refund_nothing_and_lowered_orders_stay_lowered() {
    let mut shop = Shop::open(20, json!({"max_quantity": 2})).await;
    let winners =
        all((0..10).map(async |index| shop.winner(&format!("buyer{index}@example.com"), 2).await))
            .await;
    let backup = shop.stack.back_up();
    let mut orders = Vec::new();
    for (mut visitor, order) in winners {
        shop.stripe
            .pay(&visitor.click_pay().await, Card::Good)
            .unwrap();
        shop.settles(&order, "paid", 3980).await;
        orders.push(order);
    }
    shop.is_quiet().await;
    shop.stripe.holds_events.store(true, SeqCst);
    for order in &orders[..5] {
        let change = json!({"quantity": 1, "refunded": true});
        shop.stack.order("change", order, change).await.expect(200);
        shop.settles(order, "paid", 1990).await;
    }
    wait_until!(
        shop.mail.count_subjects("has changed") == 5 && shop.mail.count_subjects("Paid") == 10
    );

    shop.restore_ledger(&backup, false).await;
    shop.wait_for_halt().await;
    shop.stripe.holds_events.store(false, SeqCst);
    let stale_read = shop
        .stack
        .admin("GET", &format!("/v1/orders/{}", orders[0]), Value::Null)
        .await;
    assert_eq!(stale_read.status, 503);
    sleep_ms(3000).await;
    shop.recover_sale();
    shop.is_quiet().await;

    for (index, order) in orders.iter().enumerate() {
        shop.settles(order, "paid", if index < 5 { 1990 } else { 3980 })
            .await;
    }
    assert_eq!(shop.stripe.account.lock().refunds.len(), 5);
    assert_eq!(shop.stack.units("paid").await, 15);
    assert_eq!(shop.list_incidents().await, [] as [Value; 0]);
    assert_eq!(shop.mail.count_subjects("Paid"), 10);
    shop.stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn restore_with_empty_redis_recovers_paid_orders_from_stripe() {
    let mut shop = Shop::open(30, json!({})).await;
    let backup = shop.stack.back_up();
    let orders = all(
        (0..30).map(async |index| shop.create_paid_order(&format!("buyer-{index}"), 1).await.0)
    )
    .await;
    shop.is_quiet().await;

    // With no storefront, nothing can tell the ledger what it has lost.
    shop.fronts.iter_mut().for_each(Daemon::kill);
    shop.restore_ledger(&backup, true).await;
    let latecomers = shop.stack.crowd("latecomer", 30);
    for _ in 0..10 {
        assert_eq!(count(&all(latecomers.iter().map(Buyer::buy)).await, 202), 0);
        sleep_ms(300).await;
    }
    shop.stack.cli(&["status"]).fails_with("checkout");

    shop.fronts[0].restart().await;
    shop.wait_for_halt().await;
    wait_until!(shop.list_incidents().await.len() == 30);
    shop.stack.cli(&["status"]).fails_with("halted");
    shop.recover_sale();
    for order in &orders {
        shop.settles(order, "paid", 1990).await;
    }
    shop.stack.everywhere("sold_out").await;
    assert_eq!(count(&all(latecomers.iter().map(Buyer::buy)).await, 202), 0);
    assert_eq!(
        shop.stack.buyer("buyer-7").reaches("won").await["order"]["state"],
        "paid"
    );
    assert_eq!(shop.list_incidents().await, [] as [Value; 0]);
    shop.stack.assert_clean(SALE).await;

    shop.stack.refund(&orders[0]).await;
    shop.settles(&orders[0], "cancelled", 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn restore_that_lost_no_payment_reopens_without_an_operator() {
    let mut shop = Shop::open(2, json!({})).await;
    let (mut visitor, order) = shop.winner("ann", 1).await;
    let backup = shop.stack.back_up();
    shop.stripe
        .pay(&visitor.click_pay().await, Card::Good)
        .unwrap();
    shop.settles(&order, "paid", 1990).await;
    shop.is_quiet().await;

    shop.restore_ledger(&backup, true).await;
    shop.settles(&order, "paid", 1990).await;
    shop.create_paid_order("bo", 1).await;
    assert_eq!(shop.stack.units("paid").await, 2);
    shop.stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn halted_sale_does_not_keep_another_sale_from_taking_payments() {
    let mut shop = Shop::open(1, json!({})).await;
    shop.create_sale(1, json!({"id": "other"})).await;
    let (mut visitor, halted_order) = shop.winner("ann", 1).await;
    let backup = shop.stack.back_up();
    shop.stripe
        .pay(&visitor.click_pay().await, Card::Good)
        .unwrap();
    shop.settles(&halted_order, "paid", 1990).await;
    shop.restore_ledger(&backup, false).await;
    shop.wait_for_halt().await;

    let buyer = shop.stack.buyer("bo").in_sale("other");
    wait_until!(buyer.buy().await.status == 202);
    let order = buyer.order().await;
    let mut visitor = Visitor::with_cookie("flashsale_session", &buyer.session);
    visitor
        .go(&shop.at(&format!("/checkout?order={order}")))
        .await;
    shop.stripe
        .pay(&visitor.click_pay().await, Card::Good)
        .unwrap();
    shop.settles(&order, "paid", 1990).await;
    assert!(shop.stack.read("/v1/sales/drop").await["paused_reason"].is_string());
}

#[tokio::test(flavor = "multi_thread")]
async fn charge_of_a_lost_sale_halts_no_other_sale_and_is_recovered_under_a_new_order_id() {
    let mut shop = Shop::start([free_port().unwrap(), free_port().unwrap()], |_, _| {}).await;
    let backup = shop.stack.back_up();
    shop.create_sale(1, json!({})).await;
    let (lost_order, _) = shop.create_paid_order("ann", 1).await;
    shop.is_quiet().await;
    let select_key = "SELECT key FROM flashsale.sales";
    let lost_sale_key = shop.stack.sql(select_key);

    shop.fronts.iter_mut().for_each(Daemon::kill);
    shop.restore_ledger(&backup, true).await;
    // The order's id contains the key of its sale, which another sale now has.
    shop.stack.sql(&format!(
        "UPDATE flashsale.sale_keys SET last = {lost_sale_key} - 1, instance = flashsale.instance()"
    ));
    shop.create_sale(1, json!({"id": "other"})).await;
    assert_eq!(shop.stack.sql(select_key), lost_sale_key);
    shop.fronts[0].restart().await;
    assert_eq!(
        shop.wait_for_incident("charge_without_order").await["sale"],
        SALE
    );
    assert!(shop.stack.read("/v1/sales/other").await["paused_reason"].is_null());

    shop.create_sale(1, json!({})).await;
    shop.wait_for_halt().await;
    shop.recover_sale();
    let orders = shop.stack.rows("orders").await;
    assert_eq!(column(&json!(orders), "state"), json!(["paid"]));
    let recovered_order = text(&orders[0]["id"]);
    assert_ne!(recovered_order, lost_order);

    // Stripe still reports the payment under the lost id.
    shop.stack.refund(&recovered_order).await;
    wait_until!(kept_of(&shop.stripe.payments_for(&lost_order)) == 0);
    shop.is_quiet().await;
    assert_eq!(shop.list_incidents().await, [] as [Value; 0]);
    shop.stack.assert_clean(SALE).await;
}
