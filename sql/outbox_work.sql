-- $1: an endpoint, $2: the digest of its URL
SELECT types, coalesce(resumes_at > now() OR gone_url = $2, false) AS is_held,
    coalesce(last_queued < (SELECT max(last_number) FROM flashsale.event_batches), false)
        OR EXISTS (SELECT FROM flashsale.event_batches WHERE last_number IS NULL) AS has_new,
    EXISTS (
        SELECT FROM flashsale.deliveries
        WHERE endpoint = $1 AND state = 'pending' AND is_of_claim IN (false, true) AND next_attempt_at <= now()
    ) AS has_due
FROM flashsale.endpoints WHERE id = $1
