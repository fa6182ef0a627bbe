-- $1: a JSON array of rows. A shop's `confirm` writes without reading, so it must not overwrite
-- what a provider has reported.
INSERT INTO flashsale.payments AS p
SELECT * FROM jsonb_populate_recordset(NULL::flashsale.payments, $1)
ON CONFLICT ON CONSTRAINT payments_key DO UPDATE SET
    amount = CASE WHEN excluded.provider IS NULL THEN p.amount ELSE excluded.amount END,
    provider = coalesce(excluded.provider, p.provider),
    provider_id = coalesce(excluded.provider_id, p.provider_id),
    pays_order = excluded.pays_order,
    state = excluded.state,
    detail = excluded.detail,
    next_attempt_at = excluded.next_attempt_at
