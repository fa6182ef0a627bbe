-- $1: sale key. Per item with a waiting list: its lowest place, and whether places rise with rank.
SELECT item, min(place) AS first_place, max(place) AS last_place,
    coalesce(bool_and(place > place_before), true) AS is_in_order
FROM (
    SELECT item, place, lag(place) OVER (PARTITION BY item ORDER BY rank, position) AS place_before
    FROM flashsale.claims WHERE sale = $1 AND state = 'waiting' AND place IS NOT NULL
) waiting
GROUP BY item
