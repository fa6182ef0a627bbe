-- $1: sale keys, $2: buyers. Each row's `n` is the index of its buyer, counted from 1.
-- $3, $4: such indexes, and the list entries that would block each. Rows without a claim id are blocks.
-- OFFSET 0 holds the planner to one index probe per buyer.
SELECT b.n, known.*
FROM unnest($1, $2) WITH ORDINALITY AS b (sale, buyer, n), LATERAL (
    SELECT id, claim_number, quantity, state::text, reason
    FROM flashsale.claims c WHERE c.sale = b.sale AND c.buyer = b.buyer
    OFFSET 0
) known
UNION ALL
SELECT e.n, NULL, NULL, NULL, NULL, NULL
FROM unnest($3, $4) AS e (n, entry), LATERAL (
    SELECT FROM flashsale.blocks k WHERE k.sale = ($1)[e.n] AND k.buyer = e.entry AND blocked
    OFFSET 0
) block
