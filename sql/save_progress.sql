-- $1: a JSON array of `Progress`
WITH p AS (SELECT * FROM jsonb_populate_recordset(NULL::flashsale.sales, $1)),
history AS (INSERT INTO flashsale.versions SELECT key, version, tag FROM p)
UPDATE flashsale.sales s SET
    version = p.version, tag = p.tag, revision = p.revision, last_arrival = p.last_arrival,
    claims = p.claims, last_item = p.last_item, draw = p.draw, seed = p.seed,
    drawn_units = p.drawn_units, paused_at = p.paused_at, held_ms = p.held_ms, halted = p.halted,
    outage_ms = p.outage_ms, accepted_tag = p.accepted_tag,
    aborted_through = p.aborted_through, owed = p.owed, losing = p.losing, has_blocks = p.has_blocks,
    has_several = p.has_several, standby = p.standby, lines = p.lines,
    lines_version = p.lines_version, members = p.members, member_spellings = p.member_spellings,
    ticket_key = p.ticket_key, lot = p.lot, ranked_through = p.ranked_through, proof_parts = p.proof_parts,
    rebuilds_before = p.rebuilds_before, anonymised_through = p.anonymised_through,
    clock_stopped_at = p.clock_stopped_at, is_unverified = p.is_unverified,
    standby_held_ms = p.standby_held_ms, notification_delay_until = p.notification_delay_until,
    wake_at = p.wake_at, retires_at = p.retires_at
FROM p WHERE s.key = p.key
