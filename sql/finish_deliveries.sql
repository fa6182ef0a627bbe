-- $1: event numbers, $2: errors (null if delivered), $3: the least seconds to wait, $4: the endpoint.
-- Waits double from 2 seconds to an hour, with jitter, until a day has passed.
UPDATE flashsale.deliveries d SET
    attempts = attempts + 1,
    last_error = o.error,
    state = CASE WHEN o.error IS NULL THEN 'delivered'
                 WHEN queued_at < now() - interval '1 day' THEN 'failed' ELSE 'pending' END,
    next_attempt_at = now() + interval '1 second'
        * greatest(o.least_wait, least(2 ^ least(attempts + 1, 12), 3600) * (0.75 + random() / 4))
FROM unnest($1, $2, $3) AS o (event, error, least_wait)
-- Joining with '' keeps the planner on the primary key.
WHERE d.event = o.event AND d.endpoint || '' = $4 AND d.state = 'pending'
