-- Leases up to $1 due notifications for $2 seconds, the most urgent first. A claim has one lease at a
-- time, so that its messages cannot overtake each other. The caller holds the queue's advisory lock.
WITH due AS (
    SELECT position, kind, priority FROM generate_series(1, 4) AS level, LATERAL (
        SELECT * FROM flashsale.notifications n
        WHERE finished_at IS NULL AND priority = level AND due_at <= now() AND NOT EXISTS (
            SELECT FROM flashsale.notifications other
            WHERE other.position = n.position AND other.leased_until > now() OFFSET 0
        )
        ORDER BY due_at LIMIT $1
    ) next_due
    LIMIT $1
), leased AS (
    UPDATE flashsale.notifications n SET leased_until = now() + $2 * interval '1 second'
    FROM (SELECT DISTINCT ON (position) position, kind FROM due ORDER BY position, priority) chosen
    WHERE n.position = chosen.position AND n.kind = chosen.kind
    RETURNING n.position, n.kind, n.created_at, n.priority
)
SELECT c.*, s.id AS sale_id, kind, leased.created_at AS queued_at, priority, contact
FROM leased
JOIN flashsale.claims c USING (position)
JOIN flashsale.sales s ON s.key = c.sale
LEFT JOIN flashsale.contacts USING (buyer)
