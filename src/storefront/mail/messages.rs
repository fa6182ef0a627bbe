//! Composes the content of each mail.

use url::Url;

use super::templates::{EmailContent, EmailKind};
use crate::api::Notification;
use crate::sale::{Link, MoneyStatus, NotificationKind, OrderState, Reason};
use crate::storefront::pages::Localizer;

pub(super) struct NotificationContext<'a> {
    pub localizer: &'a Localizer<'a>,
    pub zone: &'a str,
    /// The key of the button's label, and its URL.
    pub button: (&'static str, Url),
    /// With a shop's own checkout, the ledger may not know of a payment.
    pub knows_all_payments: bool,
}

fn build_content(
    localizer: &Localizer<'_>,
    kind: EmailKind,
    mut paragraphs: Vec<String>,
    (label_key, url): (&str, Url),
) -> EmailContent {
    use EmailKind::{Changed, Code, PaymentFailed, RefundFailed, Refunded, Reminder};
    let name = <&str>::from(kind);
    let heading = match kind {
        Code | Reminder | Changed | Refunded | RefundFailed | PaymentFailed => {
            localizer.translate(&format!("mail_{name}"))
        }
        // The sale's page has the same heading.
        _ => localizer.translate(name),
    };
    let title = localizer.get_title();
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    EmailContent {
        subject: localizer
            .translate_with("mail_subject", &[("heading", &heading), ("title", &title)]),
        button: Link {
            label: localizer.translate(label_key),
            url: url.into(),
        },
        code: String::new(),
        kind,
        heading,
        title,
        paragraphs,
    }
}

pub(super) fn compose_code(localizer: &Localizer<'_>, code: String, link: Url) -> EmailContent {
    let paragraphs = ["mail_code_text", "mail_code_ignore"].map(|key| localizer.translate(key));
    EmailContent {
        code,
        ..build_content(
            localizer,
            EmailKind::Code,
            paragraphs.into(),
            ("sign_in", link),
        )
    }
}

/// Returns the template and the key of the first paragraph.
fn select_template(notification: &Notification) -> (EmailKind, &'static str) {
    let is_cancelled = notification
        .order
        .as_ref()
        .is_some_and(|order| order.state == OrderState::Cancelled);
    match notification.id.kind {
        NotificationKind::Entered => (EmailKind::Entered, "entered_text"),
        NotificationKind::Standby => (EmailKind::Standby, "standby_text"),
        NotificationKind::Lost => (EmailKind::Lost, "lost_text"),
        NotificationKind::Won => (EmailKind::Won, "won_text"),
        NotificationKind::Reminder => (EmailKind::Reminder, "won_text"),
        NotificationKind::Paid => (EmailKind::Paid, "paid_text"),
        NotificationKind::Changed => (EmailKind::Changed, "mail_changed_text"),
        NotificationKind::Expired => (EmailKind::Expired, "expired_text"),
        NotificationKind::RefundFailed if is_cancelled => {
            (EmailKind::RefundFailed, "cancelled_text")
        }
        NotificationKind::RefundFailed => (EmailKind::RefundFailed, "paid_text"),
        NotificationKind::Cancelled => {
            let kind = match (notification.reason, notification.money) {
                (Some(Reason::PaymentFailed), _) => EmailKind::PaymentFailed,
                (_, Some(MoneyStatus::Refunded { .. }))
                    if notification.reason != Some(Reason::PaymentKept) =>
                {
                    EmailKind::Refunded
                }
                _ => EmailKind::Cancelled,
            };
            (kind, "cancelled_text")
        }
    }
}

pub(super) fn compose_notification(
    notification: &Notification,
    context: NotificationContext<'_>,
) -> EmailContent {
    let NotificationContext {
        localizer, zone, ..
    } = context;
    let format_time_text =
        |key, time| localizer.translate_with(key, &[("time", &localizer.format_time(time, zone))]);
    let (kind, text_key) = select_template(notification);
    let item = localizer.format_item(&notification.sku, notification.quantity);
    let mut paragraphs = vec![localizer.translate_with(text_key, &[("what", &item)])];
    match &notification.order {
        Some(order) => {
            let pay_by = order.pay_by.filter(|_| order.state == OrderState::Reserved);
            paragraphs.extend(pay_by.map(|time| format_time_text("pay_by", time)));
            let Notification { reason, money, .. } = *notification;
            paragraphs.extend(localizer.explain_order(
                order,
                reason,
                money,
                context.knows_all_payments,
            ));
            paragraphs.push(localizer.format_order_line(order));
        }
        None => {
            paragraphs.extend(
                notification
                    .reason
                    .map(|reason| localizer.format_reason(reason)),
            );
            let draw_at = localizer.sale.as_ref().and_then(|sale| sale.draw_at);
            let draw_at = draw_at.filter(|_| kind == EmailKind::Entered);
            paragraphs.extend(draw_at.map(|time| format_time_text("draw_at", time)));
        }
    }
    build_content(localizer, kind, paragraphs, context.button)
}
