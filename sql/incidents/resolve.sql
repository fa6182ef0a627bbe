-- $1: an incident's id, $2: a key's name, $3: the request's id. Safe to repeat.
WITH resolved AS (
    UPDATE flashsale.incidents SET resolved_at = now(), resolved_by = $2, evidence = NULL
    WHERE id = $1 AND resolved_at IS NULL RETURNING *
), recorded AS (
    INSERT INTO flashsale.history (actor, request_id, action, sale, order_id, before, after)
    SELECT $2, $3, 'resolve_incident', sale, order_id, '{}', jsonb_build_object('incident', kind) FROM resolved
)
SELECT * FROM resolved
UNION ALL
SELECT * FROM flashsale.incidents WHERE id = $1 AND NOT EXISTS (SELECT FROM resolved)
