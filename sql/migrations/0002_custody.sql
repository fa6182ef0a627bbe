-- Workers of the previous version may be running. Giving way to them, and trying again, is quicker
-- than Postgres finding a deadlock and failing one of theirs.
SET LOCAL lock_timeout = '300ms';

CREATE TABLE flashsale.sale_keys (
    is_the_row boolean DEFAULT true CONSTRAINT sale_keys_key PRIMARY KEY CHECK (is_the_row),
    last integer NOT NULL DEFAULT 0,
    -- The one that gave it out.
    instance text
);
INSERT INTO flashsale.sale_keys DEFAULT VALUES;

-- Keys rise, so that a new sale's claims go at the cheap, right-hand end of each index. Order ids
-- hold the key, so each instance leaps clear of those that a restore may have forgotten.
CREATE FUNCTION flashsale.next_sale_key() RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    given integer;
BEGIN
    UPDATE flashsale.sale_keys SET
        last = greatest(last, (SELECT max(key) FROM flashsale.sales))
            + CASE WHEN instance = flashsale.instance() THEN 1 ELSE 10000 + floor(random() * 90000) END,
        instance = flashsale.instance()
    WHERE is_the_row
    RETURNING last INTO given;
    RETURN given;
END
$$;

ALTER TABLE flashsale.sales
    ADD outage_ms bigint NOT NULL DEFAULT 0,
    ADD accepted_tag bigint,
    ALTER key DROP IDENTITY,
    ALTER key SET DEFAULT flashsale.next_sale_key();

-- Whether the ids of these events end with the order's state.
ALTER TABLE flashsale.event_batches ADD ids_name_state boolean NOT NULL DEFAULT false;

ALTER TABLE flashsale.outbox
    -- The endpoint asked us to wait.
    ADD resumes_at timestamptz,
    -- The digest of a URL that answered 410.
    ADD gone_endpoint text;

CREATE TABLE flashsale.ledger (
    is_the_row boolean DEFAULT true CONSTRAINT ledger_key PRIMARY KEY CHECK (is_the_row),
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    -- What flashsale.instance() gave when a worker last looked.
    known_instance text,
    -- Raised with each heartbeat, so that two workers cannot both count an outage.
    beat bigint NOT NULL DEFAULT 0,
    has_had_an_edge boolean NOT NULL DEFAULT false,
    -- Per lane; see `Service` in src/sale/service.rs.
    served_at timestamptz[] NOT NULL DEFAULT array_fill(clock_timestamp(), '{16}'),
    outage_ms bigint[] NOT NULL DEFAULT array_fill(0::bigint, '{16}')
) WITH (fillfactor = 10);
INSERT INTO flashsale.ledger DEFAULT VALUES;

-- Differs in every copy and after every restore: a dump makes new tables, a template a new
-- database, and a snapshot, a standby or a WAL archive needs a server of its own.
CREATE FUNCTION flashsale.instance() RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN concat_ws('-',
        (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint,
        (SELECT oid FROM pg_database WHERE datname = current_database()),
        to_regclass('flashsale.sales')::oid);
END
$$;

-- A sale that the gate has and the ledger lacks was either deleted, or forgotten in a restore.
CREATE TABLE flashsale.deleted_sales (uid bigint CONSTRAINT deleted_sales_key PRIMARY KEY);

CREATE FUNCTION flashsale.note_deletion() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO flashsale.deleted_sales VALUES (OLD.uid) ON CONFLICT ON CONSTRAINT deleted_sales_key DO NOTHING;
    DELETE FROM flashsale.versions WHERE sale = OLD.key;
    RETURN NULL;
END
$$;
CREATE TRIGGER note_deletion AFTER DELETE ON flashsale.sales
    FOR EACH ROW EXECUTE FUNCTION flashsale.note_deletion();

-- Event numbers have gaps: each instance starts beyond any that an earlier one can have given out.
CREATE FUNCTION flashsale.events_after(after bigint, most bigint) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    first bigint;
    last bigint;
BEGIN
    FOR first, last IN
        SELECT greatest(last_number - size, after) + 1, last_number FROM flashsale.event_batches
        WHERE last_number > after ORDER BY last_number LIMIT most
    LOOP
        last := least(last, first + most - 1);
        RETURN QUERY SELECT generate_series(first, last);
        most := most - (last - first + 1);
        EXIT WHEN most = 0;
    END LOOP;
END
$$;

-- Names the states that count. Only the index one_live_claim still relies on their order.
CREATE OR REPLACE FUNCTION flashsale.move_units(
    of_sale integer, of_item integer, state flashsale.claim_state, is_due boolean, units bigint
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE flashsale.items SET
        reserved = reserved + units * (state = 'reserved')::integer,
        unpaid = unpaid + units * (state = 'reserved' AND is_due)::integer,
        paid = paid + units * (state = 'paid')::integer,
        waiting = waiting + units * (state = 'waiting')::integer
    WHERE sale = of_sale AND number = of_item AND state IN ('waiting', 'reserved', 'paid');
END
$$;
