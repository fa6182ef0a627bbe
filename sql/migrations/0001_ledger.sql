CREATE TABLE flashsale.sales (
    key integer GENERATED ALWAYS AS IDENTITY CONSTRAINT sales_key PRIMARY KEY,
    id text COLLATE "C" NOT NULL CONSTRAINT sales_id UNIQUE,
    uid bigint NOT NULL,
    lane smallint NOT NULL,
    definition jsonb NOT NULL,
    -- The rest is described by `Progress` in src/sale/record.rs.
    version bigint NOT NULL DEFAULT 0,
    tag bigint NOT NULL DEFAULT 0,
    revision bigint NOT NULL DEFAULT 0,
    last_arrival bigint NOT NULL DEFAULT 0,
    claims bigint NOT NULL DEFAULT 0,
    last_item integer NOT NULL DEFAULT 0,
    draw text NOT NULL DEFAULT 'none',
    seed text NOT NULL DEFAULT '',
    drawn_units jsonb NOT NULL DEFAULT '{}',
    paused_at timestamptz,
    held_ms bigint NOT NULL DEFAULT 0,
    halted text,
    aborted_through bigint,
    owed integer[] NOT NULL DEFAULT '{}',
    losing integer[] NOT NULL DEFAULT '{}',
    has_blocks boolean NOT NULL DEFAULT false,
    wake_at timestamptz,
    retires_at timestamptz
) WITH (fillfactor = 50);
CREATE INDEX sales_by_lane ON flashsale.sales (lane);
CREATE INDEX sales_by_wake_at ON flashsale.sales (wake_at) WHERE wake_at IS NOT NULL;

-- Every version that a sale has had. A gate at any other has seen commits that were lost.
CREATE TABLE flashsale.versions (
    sale integer NOT NULL,
    version bigint NOT NULL,
    tag bigint NOT NULL,
    CONSTRAINT versions_key PRIMARY KEY (sale, version)
);

-- The counters are kept by the trigger below, never by the application.
CREATE TABLE flashsale.items (
    sale integer NOT NULL REFERENCES flashsale.sales ON DELETE CASCADE,
    number integer NOT NULL,
    sku text NOT NULL,
    stock bigint NOT NULL,
    reserved bigint NOT NULL DEFAULT 0,
    paid bigint NOT NULL DEFAULT 0,
    unpaid bigint NOT NULL DEFAULT 0,
    waiting bigint NOT NULL DEFAULT 0,
    CONSTRAINT items_key PRIMARY KEY (sale, number),
    CONSTRAINT no_oversell CHECK (reserved + paid <= stock)
) WITH (fillfactor = 50);

CREATE TYPE flashsale.claim_state AS ENUM
    ('waiting', 'reserved', 'paid', 'expired', 'cancelled', 'lost', 'void');

-- One row is a claim and, once it has won, its order; see `Claim` in src/sale/claim.rs.
-- There are no foreign keys: each would cost a look-up per row on the hottest path.
CREATE TABLE flashsale.claims (
    position bigint CONSTRAINT claims_key PRIMARY KEY,
    id bigint NOT NULL,
    version bigint NOT NULL,
    unit_price bigint NOT NULL,
    claimed_at timestamptz NOT NULL,
    sale integer NOT NULL,
    item integer NOT NULL,
    quantity integer NOT NULL,
    state flashsale.claim_state NOT NULL,
    attempt integer NOT NULL,
    order_version integer NOT NULL,
    ordered_at timestamptz,
    due_at timestamptz,
    paid_at timestamptz,
    rank bigint,
    is_final boolean NOT NULL DEFAULT false,
    buyer text COLLATE "C" NOT NULL,
    address inet,
    reason text,
    reference text
);

-- All live claims of a buyer would share the last column, so there can be only one. The same
-- index finds a buyer's history.
CREATE UNIQUE INDEX one_live_claim ON flashsale.claims
    (sale, buyer, (CASE WHEN state <= 'paid' THEN 0 ELSE position END));

-- The predicate is always true. It keeps the planner, whose statistics know nothing of a sale that
-- has just opened, from using this index to look up buyers.
CREATE INDEX claims_by_version ON flashsale.claims (sale, version, position) WHERE version > 0;
CREATE INDEX waiting_list ON flashsale.claims (sale, item, rank) WHERE state = 'waiting';
-- Tells at once that no waiting claim is small enough, and walks a list in the table's own order.
CREATE INDEX waiting_quantities ON flashsale.claims (sale, item, quantity) WHERE state = 'waiting';
CREATE INDEX deadlines ON flashsale.claims (sale, due_at) WHERE state = 'reserved' AND due_at IS NOT NULL;

CREATE FUNCTION flashsale.move_units(
    of_sale integer, of_item integer, state flashsale.claim_state, is_due boolean, units bigint
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE flashsale.items SET
        reserved = reserved + units * (state = 'reserved')::integer,
        unpaid = unpaid + units * (state = 'reserved' AND is_due)::integer,
        paid = paid + units * (state = 'paid')::integer,
        waiting = waiting + units * (state = 'waiting')::integer
    WHERE sale = of_sale AND number = of_item AND state <= 'paid';
END
$$;

-- With `no_oversell`, this refuses a statement that would oversell, whoever wrote it.
CREATE FUNCTION flashsale.count_units() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        PERFORM flashsale.move_units(sale, item, state, due_at IS NOT NULL, -sum(quantity))
        FROM before GROUP BY sale, item, state, due_at IS NOT NULL;
    END IF;
    PERFORM flashsale.move_units(sale, item, state, due_at IS NOT NULL, sum(quantity))
    FROM after GROUP BY sale, item, state, due_at IS NOT NULL;
    RETURN NULL;
END
$$;

CREATE TRIGGER count_inserted AFTER INSERT ON flashsale.claims
    REFERENCING NEW TABLE AS after FOR EACH STATEMENT EXECUTE FUNCTION flashsale.count_units();
CREATE TRIGGER count_updated AFTER UPDATE ON flashsale.claims
    REFERENCING OLD TABLE AS before NEW TABLE AS after
    FOR EACH STATEMENT EXECUTE FUNCTION flashsale.count_units();

-- A lifted block stays as a row, so that the gate hears of it.
CREATE TABLE flashsale.blocks (
    sale integer NOT NULL REFERENCES flashsale.sales ON DELETE CASCADE,
    buyer text COLLATE "C" NOT NULL,
    blocked boolean NOT NULL,
    version bigint NOT NULL,
    position bigint NOT NULL,
    CONSTRAINT blocks_key PRIMARY KEY (sale, buyer)
);
CREATE INDEX blocks_by_version ON flashsale.blocks (sale, version, position) WHERE version > 0;

-- The outbox: one row holds all the events of one transaction, as parallel arrays.
CREATE TABLE flashsale.event_batches (
    id bigint GENERATED ALWAYS AS IDENTITY CONSTRAINT event_batches_key PRIMARY KEY,
    -- The number of the last event. Given after commit, so that a cursor skips nothing.
    last_number bigint CONSTRAINT event_batches_by_number UNIQUE,
    size integer NOT NULL,
    at timestamptz NOT NULL,
    positions bigint[] NOT NULL,
    states text[] NOT NULL,
    order_versions integer[] NOT NULL,
    pay_bys timestamptz[] NOT NULL
);
-- Compressing them would cost more than the rest of the outbox together.
ALTER TABLE flashsale.event_batches
    ALTER positions SET STORAGE EXTERNAL, ALTER states SET STORAGE EXTERNAL,
    ALTER order_versions SET STORAGE EXTERNAL, ALTER pay_bys SET STORAGE EXTERNAL;

CREATE TABLE flashsale.outbox (
    is_the_row boolean DEFAULT true CONSTRAINT outbox_key PRIMARY KEY CHECK (is_the_row),
    last_numbered bigint NOT NULL DEFAULT 0,
    -- Events after this number have yet to be queued for delivery. Null until webhooks are on.
    last_queued bigint
);
INSERT INTO flashsale.outbox DEFAULT VALUES;

CREATE TABLE flashsale.deliveries (
    event bigint CONSTRAINT deliveries_key PRIMARY KEY,
    state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'delivered', 'failed')),
    attempts integer NOT NULL DEFAULT 0,
    queued_at timestamptz NOT NULL DEFAULT now(),
    next_attempt_at timestamptz NOT NULL DEFAULT now(),
    last_error text
);
CREATE INDEX deliveries_due ON flashsale.deliveries (next_attempt_at) WHERE state = 'pending';
CREATE INDEX deliveries_failing ON flashsale.deliveries (event) WHERE last_error IS NOT NULL;

-- Stream entries that can never be settled.
CREATE TABLE flashsale.set_aside (
    lane smallint NOT NULL,
    stream_id text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    reason text NOT NULL,
    content bytea NOT NULL,
    CONSTRAINT set_aside_key PRIMARY KEY (lane, stream_id)
);
