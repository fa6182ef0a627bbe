-- $1: sale key, $2: item numbers, $3: how many claims to read of each.
-- The waitlist positions of each item's first waiting claims.
SELECT requested.item, ARRAY(
    SELECT place FROM flashsale.claims c
    WHERE c.sale = $1 AND c.item = requested.item AND state = 'waiting' AND place IS NOT NULL
    ORDER BY rank, position LIMIT $3
) AS places
FROM unnest($2) AS requested (item)
