-- Numbers the batches that have committed. The caller holds the outbox's row.
WITH fresh AS (
    SELECT id, sum(size) OVER (ORDER BY id) AS offset_of_last
    FROM (SELECT id, size FROM flashsale.event_batches WHERE last_number IS NULL ORDER BY id + 0 LIMIT 10000) b
), numbered AS (
    UPDATE flashsale.event_batches b
    SET last_number = (SELECT last_numbered FROM flashsale.outbox) + offset_of_last
    FROM fresh WHERE b.id = fresh.id RETURNING last_number
)
UPDATE flashsale.outbox SET last_numbered = (SELECT max(last_number) FROM numbered)
WHERE EXISTS (SELECT FROM numbered)
