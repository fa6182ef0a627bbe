-- $1: event numbers, $2: an endpoint. Each batch's arrays are unpacked once, however many of its
-- events are wanted.
WITH wanted AS (
    SELECT b.id, array_agg(number) AS numbers
    FROM unnest($1) AS number, LATERAL (
        SELECT id FROM flashsale.event_batches WHERE last_number >= number ORDER BY last_number LIMIT 1
    ) b
    GROUP BY b.id
), batches AS MATERIALIZED (
    SELECT numbers, last_number - size AS base, type, at, ids_name_state,
        positions || '{}' AS positions, states || '{}' AS states, order_versions || '{}' AS order_versions,
        pay_bys || '{}' AS pay_bys, reasons || '{}' AS reasons
    FROM wanted JOIN flashsale.event_batches USING (id)
), endpoint AS MATERIALIZED (
    SELECT types, last_queued, last_order_queued FROM flashsale.endpoints WHERE id = $2
)
SELECT c.*, s.id AS sale_id, number, b.at, b.ids_name_state,
    CASE WHEN b.type = 'order' THEN 'order.' || b.states[i] ELSE b.type END AS type,
    b.states[i] AS state_then, b.order_versions[i] AS version_then, b.pay_bys[i] AS pay_by_then,
    b.reasons[i] AS reason_then,
    coalesce(later.item_before, c.item) AS item_then,
    coalesce(later.quantity_before, c.quantity) AS quantity_then,
    this.item_before, this.quantity_before,
    d.state AS delivery_state, d.attempts, d.next_attempt_at, d.last_error,
    number > flashsale.queued_through(b.type, e.last_queued, e.last_order_queued)
        AND flashsale.is_wanted(b.type, e.types) AS awaits_queueing
FROM batches b
CROSS JOIN LATERAL (SELECT number, (number - b.base)::integer AS i FROM unnest(b.numbers) AS number) n
JOIN flashsale.claims c ON c.position = b.positions[i]
JOIN flashsale.sales s ON s.key = c.sale
LEFT JOIN LATERAL (
    SELECT * FROM flashsale.exchanges x
    WHERE c.order_version > b.order_versions[i]
        AND x.position = c.position AND x.order_version > b.order_versions[i]
    ORDER BY x.order_version LIMIT 1
) later ON true
LEFT JOIN LATERAL (
    SELECT * FROM flashsale.exchanges x
    WHERE b.type = 'order.changed' AND x.position = c.position AND x.order_version = b.order_versions[i]
    LIMIT 1
) this ON true
LEFT JOIN flashsale.deliveries d ON d.event = number AND d.endpoint = $2
LEFT JOIN endpoint e ON true
