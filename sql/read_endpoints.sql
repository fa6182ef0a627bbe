-- $1: the digest of the default endpoint's URL
SELECT id, url, types, secret,
    (SELECT count(*) FROM flashsale.deliveries WHERE endpoint = e.id AND state = 'pending') + unqueued.events
        AS pending,
    (SELECT count(*) FROM flashsale.deliveries WHERE endpoint = e.id AND last_error IS NOT NULL AND state = 'failed')
        AS failed,
    -- The second retry comes about five seconds after the first attempt.
    (SELECT count(*) FROM flashsale.deliveries
        WHERE endpoint = e.id AND last_error IS NOT NULL AND state = 'pending' AND attempts >= 3) AS failing,
    coalesce(extract(epoch FROM now() - least(unqueued.since, (
        SELECT at FROM flashsale.event_batches
        WHERE last_number >= (SELECT min(event + 0) FROM flashsale.deliveries WHERE endpoint = e.id AND state = 'pending')
        ORDER BY last_number LIMIT 1
    ))), 0)::float8 AS lag_seconds,
    coalesce(gone_url = CASE WHEN url IS NULL THEN $1 ELSE gone_url END, false) AS stopped
FROM flashsale.endpoints e, LATERAL (
    SELECT coalesce(sum(least(size, last_number - through)), 0)::bigint AS events, min(at) AS since
    FROM flashsale.event_batches, flashsale.queued_through(type, e.last_queued, e.last_order_queued) AS through
    WHERE last_number > e.last_queued AND last_number > through AND flashsale.is_wanted(type, e.types)
) unqueued
ORDER BY created_at, id
