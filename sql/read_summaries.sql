-- Up to $3 sales with keys below $1 whose id or title contains $2, the newest first. The columns are
-- those of read_sales.sql, but without the items, and with only the stocks that decide the state.
SELECT
    s.uid,
    (s.definition - 'translations' || '{"items": []}')::text AS definition,
    (to_jsonb(s) - 'definition')::text AS progress,
    (SELECT coalesce(json_agg(deciding), '[]') FROM (
        SELECT * FROM flashsale.items i WHERE i.sale = s.key ORDER BY stock - reserved - paid DESC
        LIMIT CASE WHEN total.free > 0 AND s.owed = '{}' THEN 1 END
    ) deciding)::text AS stocks,
    l.served_at[s.lane + 1] AS served_at,
    l.outage_ms[s.lane + 1] AS outage_ms,
    -- A summary shows no deadline.
    NULL::timestamptz AS stops_clock_at,
    NULL::timestamptz AS expiry_cutoff,
    true AS is_verified,
    false AS has_mailer,
    clock_timestamp() AS now,
    total.*
FROM (
    SELECT * FROM flashsale.sales
    WHERE key < $1 AND ($2 = '' OR strpos(lower(id COLLATE "default" || ' ' || (definition ->> 'title')), lower($2)) > 0)
    ORDER BY key DESC LIMIT $3
) s
JOIN flashsale.ledger l ON l.is_the_row,
LATERAL (
    SELECT coalesce(sum(stock), 0)::bigint AS stock, coalesce(sum(stock - reserved - paid), 0)::bigint AS free,
        coalesce(sum(reserved), 0)::bigint AS reserved, coalesce(sum(paid), 0)::bigint AS paid,
        coalesce(sum(waiting), 0)::bigint AS standby
    FROM flashsale.items WHERE sale = s.key
) total
ORDER BY s.key DESC
