-- $1: the time, $2 to $6: one element per event, $7 and $8: the type and size of each batch
INSERT INTO flashsale.event_batches
    (type, size, at, positions, states, order_versions, pay_bys, reasons, ids_name_state)
SELECT type, size, $1, $2[first:last], $3[first:last], $4[first:last], $5[first:last],
    CASE WHEN type = 'claim.lost' THEN $6[first:last] END, true
FROM (
    SELECT type, size, (sum(size) OVER (ORDER BY n))::integer AS last
    FROM unnest($7, $8) WITH ORDINALITY AS b (type, size, n)
) batches, LATERAL (SELECT last - size + 1 AS first) f
ORDER BY last
