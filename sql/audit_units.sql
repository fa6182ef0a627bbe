-- $1: sale key. Counts units from the rows themselves, beside the counters that should agree.
SELECT i.number, i.sku, i.stock, i.reserved, i.paid, i.unpaid, i.waiting,
    coalesce(c.reserved, 0) AS counted_reserved, coalesce(c.paid, 0) AS counted_paid,
    coalesce(c.unpaid, 0) AS counted_unpaid, coalesce(c.waiting, 0) AS counted_waiting
FROM flashsale.items i LEFT JOIN (
    SELECT item,
        sum(quantity) FILTER (WHERE state = 'reserved') AS reserved,
        sum(quantity) FILTER (WHERE state = 'paid') AS paid,
        sum(quantity) FILTER (WHERE state = 'reserved' AND due_at IS NOT NULL) AS unpaid,
        sum(quantity) FILTER (WHERE state = 'waiting') AS waiting
    FROM flashsale.claims WHERE sale = $1 GROUP BY item
) c ON c.item = i.number
WHERE i.sale = $1 ORDER BY i.number
