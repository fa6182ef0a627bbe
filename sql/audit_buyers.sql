-- $1: sale key. A buyer's limit is the highest that any of their live claims was made under.
SELECT coalesce(sum(shown_numbers), 0)::bigint AS shown_rows,
    coalesce(sum(claims), 0)::bigint AS claims,
    coalesce((array_agg(buyer) FILTER (WHERE coalesce(units > unit_limit, live > 1)))[1:10], '{}')
        AS buyers_past_their_limit
FROM (
    SELECT buyer, count(*) AS claims,
        bit_count(bit_or(1::bit(128) << claim_number) FILTER (WHERE state <> 'void')) AS shown_numbers,
        count(*) FILTER (WHERE state IN ('waiting', 'reserved', 'paid')) AS live,
        sum(quantity) FILTER (WHERE state IN ('waiting', 'reserved', 'paid')) AS units,
        max(unit_limit) FILTER (WHERE state IN ('waiting', 'reserved', 'paid')) AS unit_limit
    FROM flashsale.claims WHERE sale = $1 GROUP BY buyer
) b
