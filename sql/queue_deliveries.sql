-- Queues up to $2 new events for the endpoint $1, those of orders first. The caller holds the outbox's row.
WITH endpoint AS (
    SELECT last_queued, greatest(last_queued, last_order_queued) AS last_order_queued,
        ARRAY(SELECT type FROM unnest(types) AS type WHERE type LIKE 'order%') AS order_types,
        ARRAY(SELECT type FROM unnest(types) AS type WHERE type LIKE 'claim%') AS claim_types,
        (SELECT max(last_number) FROM flashsale.event_batches) AS newest
    FROM flashsale.endpoints WHERE id = $1 AND last_queued IS NOT NULL
), of_orders AS (
    SELECT flashsale.events_after(last_order_queued, $2, order_types) AS event FROM endpoint
), room AS (
    SELECT $2 - count(*) AS for_claims FROM of_orders
), of_claims AS (
    SELECT flashsale.events_after(last_queued, for_claims, claim_types) AS event FROM endpoint, room
), queued AS (
    INSERT INTO flashsale.deliveries (endpoint, event, is_of_claim)
    SELECT $1, event, false FROM of_orders
    UNION ALL
    SELECT $1, event, true FROM of_claims
    ON CONFLICT ON CONSTRAINT deliveries_key DO NOTHING
), reached AS (
    -- With fewer than were asked for, it wants none of the rest.
    SELECT CASE WHEN for_claims = 0 THEN (SELECT max(event) FROM of_orders) ELSE newest END AS orders,
        (SELECT CASE WHEN count(*) = for_claims THEN max(event) ELSE newest END FROM of_claims) AS claims
    FROM endpoint, room
)
UPDATE flashsale.endpoints
SET last_order_queued = greatest(last_order_queued, orders), last_queued = greatest(last_queued, claims)
FROM reached WHERE id = $1
