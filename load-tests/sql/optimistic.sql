-- Read, then write only if the version has not moved. A conflict makes no order.
\set item random(1, :items)
\set buyer random(1, 1000000000000000)
SELECT version FROM bench_items WHERE id = :item AND free > 0 \gset
BEGIN;
WITH taken AS (
    UPDATE bench_items SET free = free - 1, version = version + 1 WHERE id = :item AND version = :version RETURNING id
) SELECT count(*) AS won FROM taken \gset
\if :won
INSERT INTO bench_orders (item, buyer) VALUES (:item, :buyer);
\endif
COMMIT;
