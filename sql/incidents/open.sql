-- $1: kind, $2: subject, $3: sale, $4: order, $5: reference, $6: detail, $7: evidence or JSON null.
-- An incident that an operator has resolved opens again only if its detail changes.
-- Returns a row if the incident was inserted or changed.
INSERT INTO flashsale.incidents AS i (kind, subject, sale, order_id, reference, detail, evidence)
VALUES ($1, $2, $3, $4, $5, $6, nullif($7, 'null'))
ON CONFLICT ON CONSTRAINT incidents_by_subject DO UPDATE SET
    order_id = excluded.order_id,
    detail = excluded.detail,
    evidence = excluded.evidence,
    opened_at = CASE WHEN i.resolved_at IS NULL THEN i.opened_at ELSE now() END,
    resolved_at = NULL,
    resolved_by = NULL
WHERE i.resolved_at IS NOT NULL AND i.resolved_by IS NULL
    -- The detail of a lost charge also changes when a recovery cannot write it back.
    OR i.detail <> excluded.detail AND i.kind <> 'charge_without_order'
    -- Its subject is the sale, so another order is another occurrence.
    OR i.kind = 'payment_refused' AND i.resolved_at IS NOT NULL AND i.order_id <> excluded.order_id
RETURNING id
