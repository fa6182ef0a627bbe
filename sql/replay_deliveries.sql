-- $1: an endpoint, or null for all. $2: an event's number, or null for all whose last delivery failed.
-- Each gets a fresh day of retries, and an endpoint that had asked us to wait or stop is called again.
WITH chosen AS (
    UPDATE flashsale.endpoints SET resumes_at = NULL, gone_url = NULL WHERE id = coalesce($1, id)
    RETURNING id, types
), replayed AS (
    INSERT INTO flashsale.deliveries (endpoint, event)
    SELECT id, event FROM chosen, flashsale.events_after($2 - 1, 1, types) AS event WHERE event = $2
    UNION ALL
    SELECT endpoint, event FROM chosen JOIN flashsale.deliveries ON endpoint = id
    WHERE $2 IS NULL AND last_error IS NOT NULL
    ON CONFLICT ON CONSTRAINT deliveries_key
    DO UPDATE SET state = 'pending', attempts = 0, queued_at = now(), next_attempt_at = now()
    RETURNING 1
)
SELECT count(*) FROM replayed
