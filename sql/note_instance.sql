-- $1: the instance, $2: whether it is known to follow another, $3: the lanes that are empty in the gate.
-- Pollers may hold cursors from commits that this instance lacks, so its events are numbered from
-- the clock, in microseconds: no ledger makes a million of them a second.
WITH previous AS (
    SELECT known_instance FROM flashsale.ledger
), noted AS (
    UPDATE flashsale.ledger SET known_instance = $1
    WHERE known_instance IS DISTINCT FROM $1 AND flashsale.instance() = $1
    RETURNING 1
), closed AS (
    -- If this is a restore, the provider's payments are the only evidence of what these sales lost.
    UPDATE flashsale.sales SET is_unverified = true FROM noted
    WHERE lane = ANY ($3) AND (retires_at IS NULL OR retires_at > now())
        AND checkout IN (SELECT url FROM flashsale.checkouts WHERE provider IS NOT NULL)
)
UPDATE flashsale.outbox SET last_numbered = greatest(last_numbered, (extract(epoch FROM now()) * 1000000)::bigint)
FROM previous, noted WHERE previous.known_instance IS NOT NULL OR $2
