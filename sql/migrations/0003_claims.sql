-- Workers of the previous version may be running. Giving way to them, and trying again, is quicker
-- than Postgres finding a deadlock and failing one of theirs.
SET LOCAL lock_timeout = '300ms';

ALTER TABLE flashsale.sales
    ADD has_several boolean NOT NULL DEFAULT false,
    ADD standby text NOT NULL DEFAULT 'while_unpaid',
    ADD lines jsonb NOT NULL DEFAULT '{}',
    ADD lines_version bigint NOT NULL DEFAULT 0,
    ADD members jsonb NOT NULL DEFAULT '{}',
    ADD ticket_key text NOT NULL DEFAULT gen_random_uuid()::text || gen_random_uuid()::text,
    ADD lot jsonb NOT NULL DEFAULT '{}',
    ADD ranked_through bigint NOT NULL DEFAULT 0,
    ADD proof_parts integer NOT NULL DEFAULT 0;

CREATE INDEX unfinished_draws ON flashsale.sales (lane)
WHERE draw = 'awaiting_beacon' AND aborted_through IS NULL OR draw = 'drawn' AND proof_parts = 0;

CREATE TABLE flashsale.proofs (
    sale integer NOT NULL REFERENCES flashsale.sales ON DELETE CASCADE,
    result_digest text NOT NULL,
    part integer NOT NULL,
    content bytea NOT NULL,
    CONSTRAINT proofs_key PRIMARY KEY (sale, result_digest, part)
);
-- Compressing tickets gains little, and takes longer than the rest of the proof.
ALTER TABLE flashsale.proofs ALTER content SET STORAGE EXTERNAL;

ALTER TABLE flashsale.claims
    ADD claim_number integer NOT NULL DEFAULT 1,
    ADD unit_limit integer,
    ADD place integer,
    -- The buyer's id as lists spell it, where that differs.
    ADD listed_as text COLLATE "C";

UPDATE flashsale.claims SET listed_as = lower(buyer)
WHERE state IN ('waiting', 'reserved') AND buyer LIKE '%@%' AND buyer <> lower(buyer);
CREATE INDEX claims_by_listed_as ON flashsale.claims (sale, listed_as) WHERE listed_as IS NOT NULL;

-- One who has left a group stays as a row, so that the gate hears of it. A foreign key would double
-- the time that a long list takes.
CREATE TABLE flashsale.members (
    version bigint NOT NULL,
    -- Orders the rows of one version. Negative, so that it is no claim's.
    position bigint NOT NULL,
    sale integer NOT NULL,
    is_member boolean NOT NULL,
    group_name text COLLATE "C" NOT NULL,
    buyer text COLLATE "C" NOT NULL,
    CONSTRAINT members_key PRIMARY KEY (sale, group_name, buyer)
);
CREATE INDEX members_by_version ON flashsale.members (sale, version, position) WHERE version > 0;

CREATE OR REPLACE FUNCTION flashsale.note_deletion() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO flashsale.deleted_sales VALUES (OLD.uid) ON CONFLICT ON CONSTRAINT deleted_sales_key DO NOTHING;
    DELETE FROM flashsale.versions WHERE sale = OLD.key;
    DELETE FROM flashsale.members WHERE sale = OLD.key;
    RETURN NULL;
END $$;

-- Entrants who have lost, and would still take a unit that comes back.
CREATE INDEX runners_up ON flashsale.claims (sale, item, rank, quantity)
WHERE state = 'lost' AND reason = 'no_stock' AND rank < 0;

ALTER TYPE flashsale.claim_state ADD VALUE 'withdrawn';

CREATE FUNCTION flashsale.is_live(state flashsale.claim_state) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN state IN ('waiting', 'reserved', 'paid');

-- All of a buyer's live claims of one number would share the last column, so there can be only one.
-- The same index finds a buyer's history.
DROP INDEX flashsale.one_live_claim;
CREATE UNIQUE INDEX one_live_claim ON flashsale.claims
    (sale, buyer, (CASE WHEN flashsale.is_live(state) THEN -claim_number ELSE position END));

-- Refuses a statement that takes a buyer past their limit, whoever wrote it. A limit that has been
-- lowered binds only the claims made since, so the highest among the buyer's live claims counts.
CREATE FUNCTION flashsale.hold_buyer_limit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM after a, LATERAL (
        SELECT FROM flashsale.claims c
        WHERE c.sale = a.sale AND c.buyer = a.buyer AND flashsale.is_live(c.state)
        HAVING sum(c.quantity) > max(c.unit_limit)
    ) past_the_limit
    WHERE a.unit_limit IS NOT NULL AND flashsale.is_live(a.state);
    IF FOUND THEN
        RAISE check_violation USING CONSTRAINT = 'buyer_limit',
            MESSAGE = 'a buyer would hold more than max_per_buyer';
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER limit_inserted AFTER INSERT ON flashsale.claims
REFERENCING NEW TABLE AS after
FOR EACH STATEMENT EXECUTE FUNCTION flashsale.hold_buyer_limit();

CREATE TRIGGER limit_updated AFTER UPDATE ON flashsale.claims
REFERENCING NEW TABLE AS after
FOR EACH STATEMENT EXECUTE FUNCTION flashsale.hold_buyer_limit();

-- What an order was for before each exchange, which its earlier events and a draw's proof must show.
CREATE TABLE flashsale.exchanges (
    position bigint NOT NULL,
    -- The one that the exchange gave it.
    order_version integer NOT NULL,
    item_before integer NOT NULL,
    quantity_before integer NOT NULL,
    CONSTRAINT exchanges_key PRIMARY KEY (position, order_version)
);

-- A batch's events are now of one type, so that a reader can skip it whole. In a batch of the type
-- 'order', each event is named after its order's state.
ALTER TABLE flashsale.event_batches
    ADD type text NOT NULL DEFAULT 'order',
    ADD reasons text[];

CREATE FUNCTION flashsale.is_wanted(batch_type text, types text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN batch_type = ANY (types)
    OR batch_type = 'order' AND types && '{order.reserved, order.paid, order.expired, order.cancelled}';

-- Event numbers have gaps: each instance starts beyond any that an earlier one can have given out.
DROP FUNCTION flashsale.events_after;
CREATE FUNCTION flashsale.events_after(after bigint, most bigint, types text[]) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    first bigint;
    last bigint;
BEGIN
    FOR first, last IN
        SELECT greatest(last_number - size, after) + 1, last_number FROM flashsale.event_batches
        WHERE last_number > after AND flashsale.is_wanted(type, types) ORDER BY last_number LIMIT most
    LOOP
        last := least(last, first + most - 1);
        RETURN QUERY SELECT generate_series(first, last);
        most := most - (last - first + 1);
        EXIT WHEN most = 0;
    END LOOP;
END $$;

-- The endpoint 'default' has its URL and secrets in the workers' settings.
CREATE TABLE flashsale.endpoints (
    id text COLLATE "C" CONSTRAINT endpoints_key PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now(),
    types text[] NOT NULL,
    url text,
    secret text,
    -- Signs too, until then.
    old_secret text,
    old_secret_until timestamptz,
    -- Events after this number have yet to be queued for it. Null until it is first used.
    last_queued bigint,
    -- It asked us to wait.
    resumes_at timestamptz,
    -- The digest of a URL that answered 410.
    gone_url text
);

INSERT INTO flashsale.endpoints (id, types, last_queued, resumes_at, gone_url)
SELECT 'default', '{order.reserved, order.paid, order.expired, order.cancelled, order.changed}',
    last_queued, resumes_at, gone_endpoint
FROM flashsale.outbox;

-- While this is null, a worker of version 0.1.0 queues nothing. It would queue events of any type.
UPDATE flashsale.outbox SET last_queued = NULL;
ALTER TABLE flashsale.outbox DROP resumes_at, DROP gone_endpoint;

ALTER TABLE flashsale.deliveries
    ADD endpoint text COLLATE "C" NOT NULL DEFAULT 'default',
    DROP CONSTRAINT deliveries_key,
    ADD CONSTRAINT deliveries_key PRIMARY KEY (event, endpoint);

DROP INDEX flashsale.deliveries_due, flashsale.deliveries_failing;
CREATE INDEX deliveries_due ON flashsale.deliveries (endpoint, next_attempt_at) WHERE state = 'pending';
CREATE INDEX deliveries_failing ON flashsale.deliveries (endpoint, event) WHERE last_error IS NOT NULL;
