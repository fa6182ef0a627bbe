//! Guarantee 9 for refunds, disputes, failed captures and erased buyers.

use std::sync::atomic::Ordering::SeqCst;

use super::*;

impl Shop {
    async fn erase_buyers(&self, names: &[&str]) {
        self.stack
            .edit(json!({"ends_at": in_ms(0)}))
            .await
            .expect(200);
        for name in names {
            wait_until!(self.stack.cli(&["buyer", "erase", name]).code == 0);
        }
    }

    async fn open_checkout(&self, name: &str, order: &str) -> Visitor {
        let mut visitor =
            Visitor::with_cookie("flashsale_session", &self.stack.buyer(name).session);
        visitor
            .go(&self.at(&format!("/checkout?order={order}")))
            .await;
        visitor
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn erased_buyers_orders_are_still_refunded_cancelled_and_captured() {
    let shop = Shop::open(3, json!({})).await;
    let (cancelled_order, _) = shop.create_paid_order("ann", 1).await;
    let (refunded_order, refunded_payment) = shop.create_paid_order("bo", 1).await;
    shop.stripe.holds_events.store(true, SeqCst);
    let (mut visitor, held_order) = shop.winner("cy", 1).await;
    let session = visitor.click_pay().await;
    shop.stripe.is_down.store(true, SeqCst);
    shop.stripe.pay(&session, Card::Good).unwrap();
    let hold = shop.stripe.payments_for(&held_order).remove(0).id;
    shop.stack.pay(&held_order, &hold).await.expect(200);
    shop.erase_buyers(&["ann", "bo", "cy"]).await;
    shop.stripe.is_down.store(false, SeqCst);
    shop.stripe.holds_events.store(false, SeqCst);

    shop.settles(&held_order, "paid", 1990).await;
    assert_eq!(
        shop.stack.pay(&held_order, "second-payment").await.status,
        409
    );
    shop.stack
        .cli(&["order", "cancel", &cancelled_order, "--refunded"])
        .ok();
    shop.settles(&cancelled_order, "cancelled", 0).await;
    shop.stripe
        .account
        .lock()
        .refund_payment(&refunded_payment, None)
        .unwrap();
    shop.settles(&refunded_order, "cancelled", 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn refund_refused_for_a_dispute_opens_incidents_and_is_never_called_refunded() {
    let mut shop = Shop::open(2, json!({})).await;
    let (order, payment) = shop.create_paid_order("ann@example.com", 1).await;
    shop.stripe
        .account
        .lock()
        .dispute_payment(&payment, "needs_response")
        .unwrap();
    assert_eq!(
        shop.wait_for_incident("dispute").await["reference"],
        payment
    );
    shop.stack.refund(&order).await;

    let incident = shop.wait_for_incident("refund_failed").await;
    assert!(text(&incident["detail"]).contains("disputed"), "{incident}");
    shop.mail
        .gets("ann@example.com", "refund did not go through")
        .await;
    let ann = shop.stack.buyer("ann@example.com");
    wait_until!(ann.result().await.body["reason"] == "refund_failed");
    shop.open_checkout("ann@example.com", &order)
        .await
        .reads("refund did not go through");
    shop.is_quiet().await;
    assert_eq!(shop.mail.count_subjects("refunded"), 0);
    shop.stack.cli(&["status"]).fails_with("incident");
    assert!(
        shop.stack
            .cli(&["incident", "list"])
            .ok()
            .contains(&payment)
    );

    for incident in shop.list_incidents().await {
        shop.stack
            .cli(&["incident", "resolve", &text(&incident["id"])])
            .ok();
    }
    // A new process reconciles every payment again.
    shop.fronts[0].restart().await;
    assert_eq!(shop.list_incidents().await, [] as [Value; 0]);
    shop.erase_buyers(&["ann@example.com"]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn keep_payment_refunds_nothing_and_no_restock_lowers_the_stock() {
    let shop = Shop::open(2, json!({})).await;
    let (order, _) = shop.create_paid_order("ann@example.com", 1).await;
    let refusal = shop.stack.cli(&["order", "cancel", &order]).err;
    assert!(refusal.contains("--keep-payment"), "{refusal}");
    let output = shop
        .stack
        .cli(&["order", "cancel", &order, "--keep-payment", "--no-restock"])
        .ok();
    assert!(output.contains("payment_kept"), "{output}");
    let mail = shop.mail.gets("ann@example.com", "cancelled").await;
    assert!(mail.text.contains("without a refund"), "{}", mail.text);
    shop.is_quiet().await;
    shop.settles(&order, "cancelled", 1990).await;
    assert_eq!(
        [
            shop.stack.units("stock").await,
            shop.stack.units("free").await
        ],
        [1, 1]
    );
    assert_eq!(shop.list_incidents().await, [] as [Value; 0]);
    shop.stack.assert_clean(SALE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn thin_events_report_payments_refunds_late_failures_and_disputes() {
    let shop = Shop::open(2, json!({})).await;
    shop.stripe.account.lock().sends_thin_events = true;
    let doctor = command(FLASHSALE, &shop.fronts[0].settings)
        .arg("doctor")
        .output()
        .unwrap();
    assert!(doctor.status.success(), "{doctor:?}");
    let (order, payment) = shop.create_paid_order("ann@example.com", 1).await;
    shop.is_quiet().await;
    shop.stripe
        .account
        .lock()
        .refund_payment(&payment, None)
        .unwrap();
    shop.settles(&order, "cancelled", 0).await;
    shop.mail.gets("ann@example.com", "has been refunded").await;

    shop.stripe.account.lock().fail_refund(&payment).unwrap();
    shop.wait_for_incident("refund_failed").await;
    shop.mail
        .gets("ann@example.com", "refund did not go through")
        .await;
    shop.stack.refund(&order).await;
    shop.settles(&order, "cancelled", 0).await;
    wait_until!(shop.list_incidents().await.is_empty());

    let (_, payment) = shop.create_paid_order("bo", 1).await;
    shop.stripe
        .account
        .lock()
        .dispute_payment(&payment, "needs_response")
        .unwrap();
    shop.wait_for_incident("dispute").await;
    shop.stripe
        .account
        .lock()
        .dispute_payment(&payment, "won")
        .unwrap();
    wait_until!(shop.list_incidents().await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn reconciliation_finds_refunds_and_disputes_whose_events_were_lost() {
    let mut shop = Shop::open(2, json!({})).await;
    let (order, refunded_payment) = shop.create_paid_order("ann", 1).await;
    let (_, disputed_payment) = shop.create_paid_order("bo", 1).await;
    shop.is_quiet().await;
    shop.stripe.holds_events.store(true, SeqCst);
    shop.stripe
        .account
        .lock()
        .refund_payment(&refunded_payment, None)
        .unwrap();
    shop.stripe
        .account
        .lock()
        .dispute_payment(&disputed_payment, "needs_response")
        .unwrap();
    shop.fronts[0].restart().await;
    shop.settles(&order, "cancelled", 0).await;
    shop.wait_for_incident("dispute").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn failed_capture_never_reads_as_paid_or_refunded() {
    let shop = Shop::open(1, json!({})).await;
    let ann = shop.stack.buyer("ann@example.com");
    shop.stripe.strike("capture", Fault::Hangs);
    let order = shop.payer("ann@example.com", 1, Card::FailsCapture).await;
    shop.stripe.has_struck().await;
    wait_until!(ann.result().await.body["order"]["payment_pending"] == true);
    assert_eq!(ann.result().await.body["order"]["state"], "reserved");
    shop.open_checkout("ann@example.com", &order)
        .await
        .reads("not known yet");

    assert_eq!(ann.reaches("cancelled").await["reason"], "payment_failed");
    let page = shop.open_checkout("ann@example.com", &order).await;
    page.reads("was not taken");
    assert!(!page.words().contains("refund"), "{}", page.words());
    let output = shop
        .stack
        .cli(&["order", "cancel", &order, "--refunded"])
        .ok();
    assert!(
        output.contains(" not_charged\n") && !output.contains("paid_at"),
        "{output}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn each_failed_refund_is_mailed_once() {
    let mut shop = Shop::open(1, json!({})).await;
    let (order, payment) = shop.create_paid_order("ann@example.com", 1).await;
    for failure_count in 1..=2 {
        shop.stack.refund(&order).await;
        shop.settles(&order, "cancelled", 0).await;
        shop.is_quiet().await;
        shop.stripe.account.lock().fail_refund(&payment).unwrap();
        wait_until!(shop.mail.count_subjects("refund did not go through") == failure_count);
    }

    // A new process reconciles the payment again.
    let select_reconciled_at = "SELECT reconciled_at FROM flashsale.checkouts";
    let reconciled_at = shop.stack.sql(select_reconciled_at);
    shop.fronts[0].restart().await;
    wait_until!(shop.stack.sql(select_reconciled_at) != reconciled_at);
    shop.is_quiet().await;
    assert_eq!(shop.mail.count_subjects("refund did not go through"), 2);
}
