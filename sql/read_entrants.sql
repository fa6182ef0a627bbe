-- Up to $3 entrants between the positions $1 and $2, with the item and quantity that they entered for.
SELECT c.position, buyer, state::text, reason, is_final, rank,
    coalesce(item_before, item) AS item, coalesce(quantity_before, quantity) AS quantity
FROM flashsale.claims c
LEFT JOIN LATERAL (
    SELECT * FROM flashsale.exchanges x WHERE c.order_version > 1 AND x.position = c.position
    ORDER BY x.order_version LIMIT 1
) first_exchange ON true
WHERE c.position > $1 AND c.position < $2 AND rank < 0
ORDER BY c.position LIMIT $3
