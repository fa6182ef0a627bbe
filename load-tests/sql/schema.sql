-- The usual tables, for comparing ways to guard stock with pgbench.
DROP TABLE IF EXISTS bench_items, bench_orders;
CREATE TABLE bench_items (id integer PRIMARY KEY, free bigint NOT NULL CHECK (free >= 0), version bigint NOT NULL DEFAULT 0);
CREATE TABLE bench_orders (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    item integer NOT NULL,
    buyer text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (item, buyer)
);
INSERT INTO bench_items SELECT generate_series(1, 1000), 1000000000;
