-- $1: ids, $2: the tags of the definitions that the caller has cached, which come back as null.
-- $3: null, or the position of a claim. Only that claim's item is then among the stocks.
SELECT
    s.uid,
    s.definition_tag::text,
    CASE WHEN s.definition_tag::text <> ALL ($2) THEN s.definition::text END AS definition,
    -- Unlike the operator `-`, this does not decompress the definition.
    to_json(jsonb_populate_record(s, '{"definition": null}'))::text AS progress,
    stocks.*,
    l.served_at[s.lane + 1] AS served_at,
    l.outage_ms[s.lane + 1] AS outage_ms,
    c.stops_clock_at,
    c.expiry_cutoff,
    coalesce(c.is_verified AND s.key <> ALL (c.deferred_sales), true) AS is_verified,
    EXISTS (SELECT FROM flashsale.checkout_health WHERE is_mailer) AS has_mailer,
    clock_timestamp() AS now
FROM flashsale.sales s JOIN flashsale.ledger l ON l.is_the_row
LEFT JOIN flashsale.checkout_health c ON c.url = s.checkout
CROSS JOIN LATERAL (
    SELECT array_agg(number) AS item_numbers, array_agg(sku) AS skus, array_agg(stock) AS stock_units,
        array_agg(reserved) AS reserved_units, array_agg(paid) AS paid_units,
        array_agg(unpaid) AS unpaid_units, array_agg(waiting) AS waiting_units
    FROM flashsale.items
    WHERE sale = s.key
        AND number >= coalesce((SELECT item FROM flashsale.claims WHERE position = $3), 0)
        AND number <= coalesce((SELECT item FROM flashsale.claims WHERE position = $3), 65535)
) stocks
WHERE s.id = ANY ((SELECT $1)::text[]) ORDER BY s.id
