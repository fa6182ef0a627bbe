-- $1: checkout URL, $2: ok, $3: detail, $4: the daemon's name, $5: timeout in seconds, $6: provider,
-- $7: price limits, $8: mail topics, $9: mail error, $10 and $11: the ledger instance and the start
-- time of a finished reconciliation, $12: the keys of the sales that deferred one of its reports.
WITH new_topics AS (
    -- A topic that nobody was mailing starts at the next event.
    UPDATE flashsale.notification_cursors
    SET last_number = (SELECT coalesce(max(last_number), 0) FROM flashsale.event_batches)
    WHERE topic = ANY ($8)
        AND NOT EXISTS (SELECT FROM flashsale.checkout_health WHERE is_mailer AND topic = ANY (mail_topics))
)
INSERT INTO flashsale.checkouts AS c (
    url, seen_at, ok_at, ok_by, is_failing, timeout, failed_at, detail, provider, price_limits,
    mail_topics, mail_failed_at, mail_detail, reconciled_instance, reconciled_at, deferred_sales
) VALUES (
    flashsale.normalize_checkout_url($1), now(), now(), $4, NOT $2, $5 * interval '1 second',
    CASE WHEN NOT $2 THEN now() END, $3, $6, $7,
    $8, CASE WHEN $9 IS NOT NULL THEN now() END, $9, $10, $11, $12
)
ON CONFLICT ON CONSTRAINT checkouts_key DO UPDATE SET
    seen_at = now(),
    ok_at = CASE WHEN $2 THEN now() ELSE c.ok_at END,
    ok_by = CASE WHEN $2 THEN $4 ELSE c.ok_by END,
    is_failing = NOT $2 AND (c.is_failing OR c.ok_by IS NOT DISTINCT FROM $4),
    timeout = excluded.timeout,
    failed_at = coalesce(excluded.failed_at, c.failed_at),
    detail = CASE WHEN $2 THEN c.detail ELSE $3 END,
    provider = $6,
    price_limits = $7,
    mail_topics = $8,
    mail_failed_at = coalesce(excluded.mail_failed_at, c.mail_failed_at),
    mail_detail = coalesce($9, c.mail_detail),
    reconciled_instance = CASE
        WHEN $10 = (SELECT known_instance FROM flashsale.ledger) THEN $10 ELSE c.reconciled_instance END,
    deferred_sales = CASE
        WHEN $10 = (SELECT known_instance FROM flashsale.ledger) THEN $12 ELSE c.deferred_sales END,
    -- The next storefront to start scans from here, and must find the deferred payments again.
    reconciled_at = CASE
        WHEN $10 = (SELECT known_instance FROM flashsale.ledger) AND cardinality($12) = 0 THEN greatest($11, c.reconciled_at) ELSE c.reconciled_at END
