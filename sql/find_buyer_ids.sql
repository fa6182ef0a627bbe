-- $1: a part of a buyer's id or mailbox, $2: the most claims to read, $3: the most to match.
WITH matches AS (
    SELECT buyer FROM (SELECT buyer, listed_as FROM flashsale.claims ORDER BY position DESC LIMIT $2) newest
    WHERE (strpos(lower(buyer COLLATE "default"), lower($1)) > 0 OR strpos(listed_as, lower($1)) > 0)
        AND NOT starts_with(buyer, 'erased:')
    LIMIT $3
)
SELECT array_agg(DISTINCT buyer) AS buyers,
    count(*) < $3 AND (SELECT coalesce(sum(claims), 0) FROM flashsale.sales) <= $2 AS is_complete
FROM matches
