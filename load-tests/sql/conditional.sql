-- The unique index refuses a repeat, and the update refuses to go below zero.
\set item random(1, :items)
\set buyer random(1, 1000000000000000)
BEGIN;
INSERT INTO bench_orders (item, buyer) VALUES (:item, :buyer);
UPDATE bench_items SET free = free - 1 WHERE id = :item AND free > 0;
COMMIT;
