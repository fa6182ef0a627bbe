-- Leases up to $2 entries for which a call to the provider $1 is outstanding. The retry delay is a
-- quarter of the entry's age, from 3 to 30 seconds.
WITH leased AS (
    UPDATE flashsale.payments
    SET next_attempt_at = now() + least(greatest((now() - at) / 4, interval '3 seconds'), interval '30 seconds')
    WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM flashsale.payments WHERE next_attempt_at <= now() AND provider = $1
        ORDER BY next_attempt_at LIMIT $2 FOR UPDATE SKIP LOCKED
    ))
    RETURNING position, reference
)
SELECT DISTINCT position, reference, (SELECT id FROM flashsale.claims c WHERE c.position = leased.position) AS claim_id
FROM leased
