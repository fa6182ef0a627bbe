-- Takes up to $2 due deliveries of the endpoint $1 for $3 seconds, those of orders first. If the worker
-- dies, they fall due again.
UPDATE flashsale.deliveries SET next_attempt_at = now() + $3 * interval '1 second'
WHERE ctid = ANY (ARRAY(
    SELECT due.ctid FROM unnest('{false, true}'::boolean[]) AS of_claims, LATERAL (
        SELECT ctid FROM flashsale.deliveries
        WHERE endpoint = $1 AND state = 'pending' AND is_of_claim = of_claims AND next_attempt_at <= now()
        ORDER BY next_attempt_at LIMIT $2 FOR UPDATE SKIP LOCKED
    ) due
    ORDER BY of_claims LIMIT $2
))
RETURNING event
