-- $1: sale key, $2: definition, $3: item numbers, $4: skus, $5: stocks
WITH definition AS (UPDATE flashsale.sales SET definition = $2 WHERE key = $1),
removed AS (DELETE FROM flashsale.items WHERE sale = $1 AND number <> ALL ($3))
INSERT INTO flashsale.items AS i (sale, number, sku, stock)
SELECT $1, * FROM unnest($3, $4, $5)
ON CONFLICT ON CONSTRAINT items_key DO UPDATE SET
    stock = excluded.stock,
    sold_out_at = coalesce(i.sold_out_at, CASE WHEN excluded.stock = nullif(i.reserved + i.paid, 0) THEN now() END)
WHERE i.stock <> excluded.stock
