-- Turns about $2 events of the topic $1 into notifications. The caller holds the outbox's row.
-- Returns one row per buyer who has a new notification, or one row of nulls; each has `has_more`.
WITH candidates AS (
    SELECT last_number, size, type, positions, sum(size) OVER (ORDER BY last_number) AS running_size
    FROM (
        SELECT * FROM flashsale.event_batches
        WHERE last_number > (SELECT last_number FROM flashsale.notification_cursors WHERE topic = $1)
            AND starts_with(type, $1 || '.')
        ORDER BY last_number LIMIT $2 + 1
    ) next_batches
), batches AS (
    SELECT * FROM candidates WHERE running_size - size < $2
), progress AS (
    SELECT (SELECT count(*) FROM batches) < (SELECT count(*) FROM candidates) AS has_more
), moved AS (
    UPDATE flashsale.notification_cursors SET last_number = CASE
        WHEN has_more THEN (SELECT max(last_number) FROM batches)
        ELSE (SELECT coalesce(max(last_number), 0) FROM flashsale.event_batches) END
    FROM progress WHERE topic = $1
), events AS (
    SELECT DISTINCT c.position, c.buyer, replace(split_part(type, '.', 2), 'reserved', 'won') AS kind
    FROM batches CROSS JOIN unnest(positions) AS p (position) JOIN flashsale.claims c USING (position)
    WHERE type <> 'claim.withdrawn' AND c.buyer LIKE '%@%'
), inserted AS (
    INSERT INTO flashsale.notifications (position, kind) SELECT position, kind FROM events
    -- An order can change more than once. Any other repeat comes from a recovery.
    ON CONFLICT ON CONSTRAINT notifications_key DO UPDATE
    SET created_at = now(), due_at = now(), finished_at = NULL WHERE excluded.kind = 'changed'
)
SELECT has_more, position, buyer
FROM progress LEFT JOIN (SELECT DISTINCT ON (buyer) position, buyer FROM events) buyers ON true
