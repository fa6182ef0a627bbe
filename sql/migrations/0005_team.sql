-- Workers of the previous version may be running. Giving way to them, and trying again, is quicker
-- than Postgres finding a deadlock and failing one of theirs.
SET LOCAL lock_timeout = '300ms';

-- See `Progress` in src/sale/record.rs.
ALTER TABLE flashsale.sales
    ADD rebuilds_before bigint NOT NULL DEFAULT 0,
    ADD anonymised_through bigint NOT NULL DEFAULT 0;

-- When its last unit was first taken.
ALTER TABLE flashsale.items ADD sold_out_at timestamptz;

CREATE OR REPLACE FUNCTION flashsale.move_units(
    of_sale integer, of_item integer, state flashsale.claim_state, is_due boolean, units bigint
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE flashsale.items SET
        reserved = reserved + units * (state = 'reserved')::integer,
        unpaid = unpaid + units * (state = 'reserved' AND is_due)::integer,
        paid = paid + units * (state = 'paid')::integer,
        waiting = waiting + units * (state = 'waiting')::integer,
        sold_out_at = coalesce(sold_out_at, CASE WHEN state <> 'waiting' AND reserved + paid + units = stock THEN now() END)
    WHERE sale = of_sale AND number = of_item AND state IN ('waiting', 'reserved', 'paid');
END
$$;

CREATE INDEX sales_by_uid ON flashsale.sales (uid);

-- For an item that is sold out already, its last order is the best that is known.
UPDATE flashsale.items i SET sold_out_at = last_order.at
FROM (SELECT sale, item, max(ordered_at) AS at FROM flashsale.claims GROUP BY sale, item) last_order
WHERE (last_order.sale, last_order.item) = (i.sale, i.number) AND reserved + paid = stock;

-- Who was refused for lack of stock, as a `Sketch` of src/sale/sketch.rs. Item 0 is for those who
-- had named none.
CREATE TABLE flashsale.demand (
    sale integer NOT NULL REFERENCES flashsale.sales ON DELETE CASCADE,
    item integer NOT NULL,
    sketch bytea NOT NULL,
    CONSTRAINT demand_key PRIMARY KEY (sale, item)
);

CREATE TABLE flashsale.keys (
    name text COLLATE "C" CONSTRAINT keys_key PRIMARY KEY,
    role text NOT NULL,
    token_hash bytea NOT NULL CONSTRAINT keys_by_hash UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- It outlives a deleted sale, and so names it by its id.
CREATE TABLE flashsale.history (
    id bigint GENERATED ALWAYS AS IDENTITY CONSTRAINT history_key PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    actor text NOT NULL,
    request_id text,
    action text NOT NULL,
    sale text COLLATE "C",
    order_id text COLLATE "C",
    -- The only column that names buyers.
    buyers text[],
    before jsonb NOT NULL,
    after jsonb NOT NULL
);
CREATE INDEX history_by_sale ON flashsale.history (sale, id);
CREATE INDEX history_by_order ON flashsale.history (order_id) WHERE order_id IS NOT NULL;
CREATE INDEX history_by_buyer ON flashsale.history USING gin (buyers) WHERE buyers IS NOT NULL;

-- For keys and webhook endpoints. Its arguments are the noun, and the columns that may be shown.
CREATE FUNCTION flashsale.note_setting() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    actor text := nullif(current_setting('flashsale.actor', true), '');
    verb text := CASE
        WHEN TG_OP = 'INSERT' THEN 'add'
        WHEN TG_OP = 'DELETE' THEN 'remove'
        WHEN to_jsonb(OLD) -> 'secret' <> to_jsonb(NEW) -> 'secret' THEN 'rotate'
        ELSE 'edit' END;
    before jsonb := (SELECT jsonb_object_agg(key, value) FROM jsonb_each(to_jsonb(OLD)) WHERE key = ANY (TG_ARGV[1:]));
    after jsonb := (SELECT jsonb_object_agg(key, value) FROM jsonb_each(to_jsonb(NEW)) WHERE key = ANY (TG_ARGV[1:]));
BEGIN
    IF verb <> 'edit' OR before <> after THEN
        INSERT INTO flashsale.history (actor, request_id, action, before, after)
        VALUES (coalesce(actor, 'database'), nullif(current_setting('flashsale.request_id', true), ''),
            verb || '_' || TG_ARGV[0], coalesce(before, '{}'), coalesce(after, '{}'));
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER note_key AFTER INSERT OR DELETE ON flashsale.keys
FOR EACH ROW EXECUTE FUNCTION flashsale.note_setting('key', 'name', 'role');
CREATE TRIGGER note_endpoint AFTER INSERT OR DELETE OR UPDATE OF url, types, secret ON flashsale.endpoints
FOR EACH ROW EXECUTE FUNCTION flashsale.note_setting('webhook', 'id', 'url', 'types');
