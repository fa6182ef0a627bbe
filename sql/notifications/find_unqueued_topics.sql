-- The topics that some storefront mails, and that have events past their cursor.
SELECT topic FROM flashsale.notification_cursors
WHERE EXISTS (SELECT FROM flashsale.checkout_health WHERE is_mailer AND topic = ANY (mail_topics)) AND (
    last_number < (SELECT max(last_number) FROM flashsale.event_batches)
    OR EXISTS (SELECT FROM flashsale.event_batches WHERE last_number IS NULL)
)
