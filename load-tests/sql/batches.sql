-- flashsale's way: one lock and one commit for many orders.
\set item random(1, :items)
\set buyer random(1, 1000000000000000)
BEGIN;
SELECT free FROM bench_items WHERE id = :item FOR UPDATE;
INSERT INTO bench_orders (item, buyer) SELECT :item, :buyer::bigint + n FROM generate_series(1, 1000) AS n;
UPDATE bench_items SET free = free - 1000 WHERE id = :item AND free >= 1000;
COMMIT;
