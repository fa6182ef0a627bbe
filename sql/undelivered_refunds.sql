-- $1: positions. Whether an endpoint has yet to be told that one of these orders was cancelled or lowered.
-- Only recent events count, so that an endpoint that has died cannot hold up an erasure for good.
SELECT FROM flashsale.event_batches b
CROSS JOIN unnest(b.positions) WITH ORDINALITY AS p (position, n)
CROSS JOIN LATERAL (SELECT b.last_number - b.size + p.n AS number) event
JOIN flashsale.endpoints e ON e.last_queued IS NOT NULL AND b.type = ANY (e.types)
WHERE b.type IN ('order.cancelled', 'order.changed') AND b.at > now() - interval '7 days'
    AND b.positions && $1 AND p.position = ANY ($1)
    -- Erasure keeps the reference of a payment that a provider has reported.
    AND NOT EXISTS (SELECT FROM flashsale.payments m WHERE m.position = p.position AND pays_order AND provider IS NOT NULL)
    AND (
        event.number IS NULL
        OR event.number > flashsale.queued_through(b.type, e.last_queued, e.last_order_queued)
        OR EXISTS (
            SELECT FROM flashsale.deliveries d
            WHERE d.event = event.number AND d.endpoint = e.id AND d.state <> 'delivered'
        )
    )
LIMIT 1
