-- $1: references. Their entries, within the predicate of the index `payments_by_reference`.
SELECT p.*, c.id AS claim_id, s.currency
FROM flashsale.payments p
JOIN flashsale.claims c USING (position)
CROSS JOIN LATERAL (SELECT definition ->> 'currency' AS currency FROM flashsale.sales WHERE key = c.sale OFFSET 0) s
WHERE p.reference = ANY ($1) AND (provider IS NOT NULL OR starts_with(p.reference, 'pi_'))
