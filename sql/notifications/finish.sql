-- $1: positions, $2: claim ids, $3: kinds, $4: the `created_at` that was leased, $5: each one's next
-- step: 'finish', 'renew', 'fail' or 'defer', $6: for 'defer', until when; $7: the lease in seconds.
-- A failure is tried again after 2 to 60 seconds, for a day.
WITH updated AS (
    UPDATE flashsale.notifications n SET
        -- If the order changed again meanwhile, the row has been queued anew.
        finished_at = CASE
            WHEN step = 'finish' AND n.created_at < queued_at + interval '1 millisecond' THEN now()
            WHEN step = 'fail' AND failure_count >= 1440 THEN now()
        END,
        leased_until = CASE WHEN step = 'renew' THEN now() + $7 * interval '1 second' END,
        failure_count = failure_count + (step = 'fail')::integer,
        due_at = CASE step
            WHEN 'fail' THEN now() + least(2 ^ least(failure_count + 1, 6), 60) * interval '1 second'
            ELSE coalesce(deferred_until, n.due_at)
        END
    FROM unnest($1, $2, $3, $4, $5, $6) AS r (position, claim_id, kind, queued_at, step, deferred_until)
    WHERE n.position = r.position AND n.kind = r.kind AND n.finished_at IS NULL
        AND (SELECT id FROM flashsale.claims c WHERE c.position = r.position) = claim_id
    RETURNING n.position, n.kind, step
)
INSERT INTO flashsale.notifications (position, kind)
SELECT position, 'reminder' FROM updated WHERE kind = 'won' AND step = 'finish'
ON CONFLICT ON CONSTRAINT notifications_key DO NOTHING
