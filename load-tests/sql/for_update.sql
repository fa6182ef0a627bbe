-- Lock the row, look, then write.
\set item random(1, :items)
\set buyer random(1, 1000000000000000)
BEGIN;
SELECT free FROM bench_items WHERE id = :item FOR UPDATE;
UPDATE bench_items SET free = free - 1 WHERE id = :item;
INSERT INTO bench_orders (item, buyer) VALUES (:item, :buyer);
COMMIT;
