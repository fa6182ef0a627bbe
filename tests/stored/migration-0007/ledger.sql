--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: flashsale; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA flashsale;


--
-- Name: claim_state; Type: TYPE; Schema: flashsale; Owner: -
--

CREATE TYPE flashsale.claim_state AS ENUM (
    'waiting',
    'reserved',
    'paid',
    'expired',
    'cancelled',
    'lost',
    'void',
    'withdrawn'
);


--
-- Name: count_units(); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.count_units() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: events_after(bigint, bigint, text[]); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.events_after(after bigint, most bigint, types text[]) RETURNS SETOF bigint
    LANGUAGE plpgsql STABLE
    AS $$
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


--
-- Name: hold_buyer_limit(); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.hold_buyer_limit() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: instance(); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.instance() RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
    RETURN concat_ws('-',
        (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint,
        (SELECT oid FROM pg_database WHERE datname = current_database()),
        to_regclass('flashsale.sales')::oid);
END
$$;


--
-- Name: is_live(flashsale.claim_state); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.is_live(state flashsale.claim_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (state = ANY (ARRAY['waiting'::flashsale.claim_state, 'reserved'::flashsale.claim_state, 'paid'::flashsale.claim_state]));


--
-- Name: is_wanted(text, text[]); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.is_wanted(batch_type text, types text[]) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN ((batch_type = ANY (types)) OR ((batch_type = 'order'::text) AND (types && '{order.reserved,order.paid,order.expired,order.cancelled}'::text[])));


--
-- Name: move_units(integer, integer, flashsale.claim_state, boolean, bigint); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.move_units(of_sale integer, of_item integer, state flashsale.claim_state, is_due boolean, units bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: next_sale_key(); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.next_sale_key() RETURNS integer
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: normalize_checkout_url(text); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.normalize_checkout_url(url text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT
    RETURN rtrim(regexp_replace(lower(regexp_replace(url, '[?#].*'::text, ''::text)), '^(https://[^/]*):443(?=/|$)|^(http://[^/]*):80(?=/|$)'::text, '\1\2'::text), '/'::text);


--
-- Name: note_deletion(); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.note_deletion() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO flashsale.deleted_sales VALUES (OLD.uid) ON CONFLICT ON CONSTRAINT deleted_sales_key DO NOTHING;
    DELETE FROM flashsale.versions WHERE sale = OLD.key;
    DELETE FROM flashsale.members WHERE sale = OLD.key;
    RETURN NULL;
END $$;


--
-- Name: note_setting(); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.note_setting() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: queued_through(text, bigint, bigint); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.queued_through(batch_type text, last_queued bigint, last_order_queued bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE STRICT
    RETURN CASE WHEN (batch_type ~~ 'order%'::text) THEN GREATEST(last_queued, last_order_queued) ELSE last_queued END;


--
-- Name: redact_history(); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.redact_history() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.before := flashsale.redact_url(NEW.before);
    NEW.after := flashsale.redact_url(NEW.after);
    RETURN NEW;
END $$;


--
-- Name: redact_url(jsonb); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.redact_url(setting jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN ((setting ->> 'url'::text) IS NULL) THEN setting ELSE (setting || jsonb_build_object('url', regexp_replace(regexp_replace((setting ->> 'url'::text), '://[^/]*@'::text, '://***@'::text), '\?.*'::text, '?***'::text))) END;


--
-- Name: renew_definition_tag(); Type: FUNCTION; Schema: flashsale; Owner: -
--

CREATE FUNCTION flashsale.renew_definition_tag() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.definition_tag = gen_random_uuid();
    RETURN NEW;
END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: blocks; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.blocks (
    sale integer NOT NULL,
    buyer text NOT NULL COLLATE pg_catalog."C",
    blocked boolean NOT NULL,
    version bigint NOT NULL,
    "position" bigint NOT NULL
);


--
-- Name: checkouts; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.checkouts (
    url text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    ok_at timestamp with time zone NOT NULL,
    ok_by text,
    is_failing boolean NOT NULL,
    timeout interval NOT NULL,
    failed_at timestamp with time zone,
    detail text,
    provider text,
    price_limits jsonb NOT NULL,
    reconciled_at timestamp with time zone,
    reconciled_instance text,
    deferred_sales integer[] DEFAULT '{}'::integer[] NOT NULL,
    mail_topics text[] NOT NULL,
    mail_failed_at timestamp with time zone,
    mail_detail text
)
WITH (fillfactor='10');


--
-- Name: ledger; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.ledger (
    is_the_row boolean DEFAULT true NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    known_instance text,
    beat bigint DEFAULT 0 NOT NULL,
    has_had_an_edge boolean DEFAULT false NOT NULL,
    served_at timestamp with time zone[] DEFAULT array_fill(clock_timestamp(), '{16}'::integer[]) NOT NULL,
    outage_ms bigint[] DEFAULT array_fill((0)::bigint, '{16}'::integer[]) NOT NULL,
    CONSTRAINT ledger_is_the_row_check CHECK (is_the_row)
)
WITH (fillfactor='10');


--
-- Name: checkout_health; Type: VIEW; Schema: flashsale; Owner: -
--

CREATE VIEW flashsale.checkout_health AS
 SELECT c.url,
    c.seen_at,
    c.ok_at,
    c.ok_by,
    c.is_failing,
    c.timeout,
    c.failed_at,
    c.detail,
    c.provider,
    c.price_limits,
    c.reconciled_at,
    c.reconciled_instance,
    c.deferred_sales,
    c.mail_topics,
    c.mail_failed_at,
    c.mail_detail,
    derived.is_down,
        CASE
            WHEN (derived.is_down AND derived.is_recent) THEN GREATEST(c.ok_at, (now() - c.timeout))
            ELSE NULL::timestamp with time zone
        END AS stops_clock_at,
        CASE
            WHEN derived.is_recent THEN c.ok_at
            ELSE NULL::timestamp with time zone
        END AS expiry_cutoff,
    ((c.provider IS NULL) OR COALESCE((c.reconciled_instance = ( SELECT ledger.known_instance
           FROM flashsale.ledger)), false)) AS is_verified,
    ((c.mail_topics <> '{}'::text[]) AND (c.seen_at > (now() - '1 day'::interval))) AS is_mailer
   FROM flashsale.checkouts c,
    LATERAL ( SELECT (c.is_failing OR (c.ok_at < (now() - c.timeout))) AS is_down,
            (c.ok_at > (now() - '1 day'::interval)) AS is_recent) derived;


--
-- Name: claims; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.claims (
    "position" bigint NOT NULL,
    id bigint NOT NULL,
    version bigint NOT NULL,
    unit_price bigint NOT NULL,
    claimed_at timestamp with time zone NOT NULL,
    sale integer NOT NULL,
    item integer NOT NULL,
    quantity integer NOT NULL,
    state flashsale.claim_state NOT NULL,
    attempt integer NOT NULL,
    order_version integer NOT NULL,
    ordered_at timestamp with time zone,
    due_at timestamp with time zone,
    paid_at timestamp with time zone,
    rank bigint,
    is_final boolean DEFAULT false NOT NULL,
    buyer text NOT NULL COLLATE pg_catalog."C",
    address inet,
    reason text,
    reference text,
    claim_number integer DEFAULT 1 NOT NULL,
    unit_limit integer,
    place integer,
    listed_as text COLLATE pg_catalog."C",
    pending_step text,
    ended_at timestamp with time zone
);


--
-- Name: contacts; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.contacts (
    buyer text NOT NULL COLLATE pg_catalog."C",
    contact jsonb NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: deleted_sales; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.deleted_sales (
    uid bigint NOT NULL
);


--
-- Name: deliveries; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.deliveries (
    event bigint NOT NULL,
    state text DEFAULT 'pending'::text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    queued_at timestamp with time zone DEFAULT now() NOT NULL,
    next_attempt_at timestamp with time zone DEFAULT now() NOT NULL,
    last_error text,
    endpoint text DEFAULT 'default'::text NOT NULL COLLATE pg_catalog."C",
    is_of_claim boolean DEFAULT false NOT NULL,
    CONSTRAINT deliveries_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'delivered'::text, 'failed'::text])))
);


--
-- Name: demand; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.demand (
    sale integer NOT NULL,
    item integer NOT NULL,
    sketch bytea NOT NULL
);


--
-- Name: endpoints; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.endpoints (
    id text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    types text[] NOT NULL,
    url text,
    secret text,
    old_secret text,
    old_secret_until timestamp with time zone,
    last_queued bigint,
    resumes_at timestamp with time zone,
    gone_url text,
    last_order_queued bigint DEFAULT 0 NOT NULL
);


--
-- Name: erased_buyers; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.erased_buyers (
    sale integer NOT NULL,
    item integer NOT NULL,
    sketch bytea NOT NULL
);


--
-- Name: event_batches; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.event_batches (
    id bigint NOT NULL,
    last_number bigint,
    size integer NOT NULL,
    at timestamp with time zone NOT NULL,
    positions bigint[] NOT NULL,
    states text[] NOT NULL,
    order_versions integer[] NOT NULL,
    pay_bys timestamp with time zone[] NOT NULL,
    ids_name_state boolean DEFAULT false NOT NULL,
    type text DEFAULT 'order'::text NOT NULL,
    reasons text[]
);
ALTER TABLE ONLY flashsale.event_batches ALTER COLUMN positions SET STORAGE EXTERNAL;
ALTER TABLE ONLY flashsale.event_batches ALTER COLUMN states SET STORAGE EXTERNAL;
ALTER TABLE ONLY flashsale.event_batches ALTER COLUMN order_versions SET STORAGE EXTERNAL;
ALTER TABLE ONLY flashsale.event_batches ALTER COLUMN pay_bys SET STORAGE EXTERNAL;


--
-- Name: event_batches_id_seq; Type: SEQUENCE; Schema: flashsale; Owner: -
--

ALTER TABLE flashsale.event_batches ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME flashsale.event_batches_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: exchanges; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.exchanges (
    "position" bigint NOT NULL,
    order_version integer NOT NULL,
    item_before integer NOT NULL,
    quantity_before integer NOT NULL
);


--
-- Name: history; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.history (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    actor text NOT NULL,
    request_id text,
    action text NOT NULL,
    sale text COLLATE pg_catalog."C",
    order_id text COLLATE pg_catalog."C",
    buyers text[],
    before jsonb NOT NULL,
    after jsonb NOT NULL
);


--
-- Name: history_id_seq; Type: SEQUENCE; Schema: flashsale; Owner: -
--

ALTER TABLE flashsale.history ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME flashsale.history_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: incidents; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.incidents (
    id bigint NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    sale text COLLATE pg_catalog."C",
    order_id text COLLATE pg_catalog."C",
    reference text,
    detail text NOT NULL,
    opened_at timestamp with time zone DEFAULT now() NOT NULL,
    resolved_at timestamp with time zone,
    resolved_by text,
    evidence jsonb
);


--
-- Name: incidents_id_seq; Type: SEQUENCE; Schema: flashsale; Owner: -
--

ALTER TABLE flashsale.incidents ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME flashsale.incidents_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: items; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.items (
    sale integer NOT NULL,
    number integer NOT NULL,
    sku text NOT NULL,
    stock bigint NOT NULL,
    reserved bigint DEFAULT 0 NOT NULL,
    paid bigint DEFAULT 0 NOT NULL,
    unpaid bigint DEFAULT 0 NOT NULL,
    waiting bigint DEFAULT 0 NOT NULL,
    sold_out_at timestamp with time zone,
    CONSTRAINT no_oversell CHECK (((reserved + paid) <= stock))
)
WITH (fillfactor='50');


--
-- Name: keys; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.keys (
    name text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    token_hash bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: members; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.members (
    version bigint NOT NULL,
    "position" bigint NOT NULL,
    sale integer NOT NULL,
    is_member boolean NOT NULL,
    group_name text NOT NULL COLLATE pg_catalog."C",
    buyer text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: migrations; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.migrations (
    number integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: notification_cursors; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.notification_cursors (
    topic text NOT NULL,
    last_number bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='10');


--
-- Name: notifications; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.notifications (
    "position" bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    leased_until timestamp with time zone,
    finished_at timestamp with time zone,
    failure_count integer DEFAULT 0 NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    priority integer GENERATED ALWAYS AS (
CASE
    WHEN (kind = 'won'::text) THEN 1
    WHEN (kind = 'reminder'::text) THEN 2
    WHEN (kind = ANY (ARRAY['entered'::text, 'standby'::text, 'lost'::text])) THEN 4
    ELSE 3
END) STORED NOT NULL
);


--
-- Name: outbox; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.outbox (
    is_the_row boolean DEFAULT true NOT NULL,
    last_numbered bigint DEFAULT 0 NOT NULL,
    last_queued bigint,
    CONSTRAINT outbox_is_the_row_check CHECK (is_the_row)
);


--
-- Name: payments; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.payments (
    "position" bigint NOT NULL,
    amount bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    next_attempt_at timestamp with time zone,
    pays_order boolean DEFAULT false NOT NULL,
    reference text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    key text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    provider text,
    provider_id text,
    detail text
);


--
-- Name: proofs; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.proofs (
    sale integer NOT NULL,
    result_digest text NOT NULL,
    part integer NOT NULL,
    content bytea NOT NULL
);
ALTER TABLE ONLY flashsale.proofs ALTER COLUMN content SET STORAGE EXTERNAL;


--
-- Name: sale_keys; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.sale_keys (
    is_the_row boolean DEFAULT true NOT NULL,
    last integer DEFAULT 0 NOT NULL,
    instance text,
    CONSTRAINT sale_keys_is_the_row_check CHECK (is_the_row)
);


--
-- Name: sales; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.sales (
    key integer DEFAULT flashsale.next_sale_key() NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    uid bigint NOT NULL,
    lane smallint NOT NULL,
    definition jsonb NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    tag bigint DEFAULT 0 NOT NULL,
    revision bigint DEFAULT 0 NOT NULL,
    last_arrival bigint DEFAULT 0 NOT NULL,
    claims bigint DEFAULT 0 NOT NULL,
    last_item integer DEFAULT 0 NOT NULL,
    draw text DEFAULT 'none'::text NOT NULL,
    seed text DEFAULT ''::text NOT NULL,
    drawn_units jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    held_ms bigint DEFAULT 0 NOT NULL,
    halted text,
    aborted_through bigint,
    owed integer[] DEFAULT '{}'::integer[] NOT NULL,
    losing integer[] DEFAULT '{}'::integer[] NOT NULL,
    has_blocks boolean DEFAULT false NOT NULL,
    wake_at timestamp with time zone,
    retires_at timestamp with time zone,
    outage_ms bigint DEFAULT 0 NOT NULL,
    accepted_tag bigint,
    has_several boolean DEFAULT false NOT NULL,
    standby text DEFAULT 'while_unpaid'::text NOT NULL,
    lines jsonb DEFAULT '{}'::jsonb NOT NULL,
    lines_version bigint DEFAULT 0 NOT NULL,
    members jsonb DEFAULT '{}'::jsonb NOT NULL,
    ticket_key text DEFAULT ((gen_random_uuid())::text || (gen_random_uuid())::text) NOT NULL,
    lot jsonb DEFAULT '{}'::jsonb NOT NULL,
    ranked_through bigint DEFAULT 0 NOT NULL,
    proof_parts integer DEFAULT 0 NOT NULL,
    member_spellings bigint DEFAULT 0 NOT NULL,
    rebuilds_before bigint DEFAULT 0 NOT NULL,
    anonymised_through bigint DEFAULT 0 NOT NULL,
    checkout text GENERATED ALWAYS AS (flashsale.normalize_checkout_url((definition ->> 'checkout_url'::text))) STORED,
    clock_stopped_at timestamp with time zone,
    is_unverified boolean DEFAULT false NOT NULL,
    standby_held_ms bigint DEFAULT 0 NOT NULL,
    notification_delay_until timestamp with time zone,
    definition_tag uuid DEFAULT gen_random_uuid() NOT NULL
)
WITH (fillfactor='50');


--
-- Name: set_aside; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.set_aside (
    lane smallint NOT NULL,
    stream_id text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    reason text NOT NULL,
    content bytea NOT NULL
);


--
-- Name: sign_outs; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.sign_outs (
    lane integer NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    buyer_fingerprint bigint NOT NULL
);


--
-- Name: versions; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.versions (
    sale integer NOT NULL,
    version bigint NOT NULL,
    tag bigint NOT NULL
);


--
-- Data for Name: blocks; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.blocks (sale, buyer, blocked, version, "position") FROM stdin;
64465	blocked	t	12	276875066736645
\.


--
-- Data for Name: checkouts; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.checkouts (url, seen_at, ok_at, ok_by, is_failing, timeout, failed_at, detail, provider, price_limits, reconciled_at, reconciled_instance, deferred_sales, mail_topics, mail_failed_at, mail_detail) FROM stdin;
https://shop.example/pay	2027-01-10 13:09:17.766693+00	2027-01-10 13:09:17.766693+00	\N	f	00:00:08	\N	\N	\N	{}	\N	\N	{}	{order}	\N	\N
\.


--
-- Data for Name: claims; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.claims ("position", id, version, unit_price, claimed_at, sale, item, quantity, state, attempt, order_version, ordered_at, due_at, paid_at, rank, is_final, buyer, address, reason, reference, claim_number, unit_limit, place, listed_as, pending_step, ended_at) FROM stdin;
276875066736641	3777602527603125730	3	1990	2027-01-10 13:09:15.182+00	64465	1	1	expired	0	2	2027-01-10 13:09:15.193+00	2027-01-10 13:09:16.193+00	\N	\N	f	expired	127.0.0.1	\N	\N	1	\N	\N	\N	\N	2027-01-10 13:09:16.265689+00
276875066736642	8110721400351142539	6	1990	2027-01-10 13:09:16.341+00	64465	1	1	cancelled	0	2	2027-01-10 13:09:16.351+00	2027-01-10 13:19:16.351+00	\N	\N	f	cancelled	127.0.0.1	\N	\N	1	\N	\N	\N	\N	2027-01-10 13:09:16.409843+00
276875066736643	-8026936535269831157	8	1990	2027-01-10 13:09:16.431+00	64465	1	1	paid	0	2	2027-01-10 13:09:16.441+00	2027-01-10 13:19:16.441+00	2027-01-10 13:09:16.508+00	\N	f	张伟	127.0.0.1	\N	payment-1	1	\N	\N	\N	\N	\N
276875066736644	9077780760632971433	10	1990	2027-01-10 13:09:16.521+00	64465	1	1	reserved	0	2	2027-01-10 13:09:16.531+00	2150-01-01 00:00:00+00	\N	\N	f	reserved	127.0.0.1	\N	\N	1	\N	\N	\N	\N	\N
276879361703937	-523442159142373831	2	1990	2027-01-10 13:09:16.643+00	64466	1	1	waiting	0	0	\N	\N	\N	-5463047617816058190	f	entrant	127.0.0.1	\N	\N	1	\N	\N	\N	\N	\N
276883656671233	-8756039164995781826	3	1990	2027-01-10 13:09:16.785+00	64467	1	1	cancelled	0	2	2027-01-10 13:09:16.793+00	\N	\N	\N	f	erased:2d75806e23c297119e4ba79e1c30ec0f	\N	\N	\N	1	\N	\N	\N	\N	2027-01-10 13:09:17.704986+00
276887951638529	878181355456006740	4	1990	2027-01-10 13:09:17.814+00	64468	1	1	cancelled	0	3	2027-01-10 13:09:17.819+00	\N	2027-01-10 13:09:17.883+00	\N	f	payer@example.com	127.0.0.1	refund_pending	pi_stored	1	\N	\N	\N	\N	2027-01-10 13:09:17.898826+00
276892246605825	5591598765814112671	5	1990	2027-01-10 13:09:18.078+00	64469	1	1	reserved	0	1	2027-01-10 13:09:21.07+00	\N	\N	-3435778945382549982	f	Ann@Example.com	127.0.0.1	\N	\N	1	3	\N	ann@example.com	\N	\N
276892246605826	-1967213835147893970	8	1990	2027-01-10 13:09:18.08+00	64469	1	1	reserved	0	2	2027-01-10 13:09:21.07+00	\N	\N	-3435778945382549982	f	Ann@Example.com	127.0.0.1	\N	\N	2	3	\N	ann@example.com	\N	\N
276892246605827	3093241062897477765	9	1990	2027-01-10 13:09:21.47+00	64469	1	1	waiting	0	0	\N	\N	\N	3	f	leaver	127.0.0.1	\N	\N	1	3	1	\N	\N	\N
276892246605828	-7040390492601388511	10	1990	2027-01-10 13:09:21.536+00	64469	1	1	waiting	0	0	\N	\N	\N	4	f	stayer	127.0.0.1	\N	\N	1	3	2	\N	\N	\N
\.


--
-- Data for Name: contacts; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.contacts (buyer, contact, updated_at) FROM stdin;
\.


--
-- Data for Name: deleted_sales; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.deleted_sales (uid) FROM stdin;
\.


--
-- Data for Name: deliveries; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.deliveries (event, state, attempts, queued_at, next_attempt_at, last_error, endpoint, is_of_claim) FROM stdin;
\.


--
-- Data for Name: demand; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.demand (sale, item, sketch) FROM stdin;
64467	1	\\x00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000100000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
\.


--
-- Data for Name: endpoints; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.endpoints (id, created_at, types, url, secret, old_secret, old_secret_until, last_queued, resumes_at, gone_url, last_order_queued) FROM stdin;
default	2027-01-10 13:09:14.718846+00	{order.reserved,order.paid,order.expired,order.cancelled,order.changed}	\N	\N	\N	\N	\N	\N	\N	0
whk_b96eb7d3b15a6918	2027-01-10 13:09:17.948852+00	{claim.withdrawn}	http://127.0.0.1:1/hook	whsec_eWluUA4wCzFNJgk6Es+9Ft7zgjE0uXwjWYRYoICReCQ=	\N	\N	17	\N	\N	17
\.


--
-- Data for Name: erased_buyers; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.erased_buyers (sale, item, sketch) FROM stdin;
64467	1	\\x00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000002000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
\.


--
-- Data for Name: event_batches; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.event_batches (id, last_number, size, at, positions, states, order_versions, pay_bys, ids_name_state, type, reasons) FROM stdin;
1	1	1	2027-01-10 13:09:15.193+00	{276875066736641}	{reserved}	{1}	{"2027-01-10 13:09:16.193+00"}	t	order.reserved	\N
2	2	1	2027-01-10 13:09:16.268+00	{276875066736641}	{expired}	{2}	{"2027-01-10 13:09:16.193+00"}	t	order.expired	\N
3	3	1	2027-01-10 13:09:16.351+00	{276875066736642}	{reserved}	{1}	{"2027-01-10 13:19:16.351+00"}	t	order.reserved	\N
4	4	1	2027-01-10 13:09:16.417+00	{276875066736642}	{cancelled}	{2}	{"2027-01-10 13:19:16.351+00"}	t	order.cancelled	\N
5	5	1	2027-01-10 13:09:16.441+00	{276875066736643}	{reserved}	{1}	{"2027-01-10 13:19:16.441+00"}	t	order.reserved	\N
6	6	1	2027-01-10 13:09:16.508+00	{276875066736643}	{paid}	{2}	{"2027-01-10 13:19:16.441+00"}	t	order.paid	\N
7	7	1	2027-01-10 13:09:16.531+00	{276875066736644}	{reserved}	{1}	{"2027-01-10 13:19:16.531+00"}	t	order.reserved	\N
8	8	1	2027-01-10 13:09:16.649+00	{276879361703937}	{waiting}	{0}	{NULL}	t	claim.entered	\N
9	9	1	2027-01-10 13:09:16.793+00	{276883656671233}	{reserved}	{1}	{NULL}	t	order.reserved	\N
10	10	1	2027-01-10 13:09:17.707+00	{276883656671233}	{cancelled}	{2}	{NULL}	t	order.cancelled	\N
11	11	1	2027-01-10 13:09:17.819+00	{276887951638529}	{reserved}	{1}	{NULL}	t	order.reserved	\N
12	12	1	2027-01-10 13:09:17.883+00	{276887951638529}	{paid}	{2}	{NULL}	t	order.paid	\N
13	13	1	2027-01-10 13:09:17.901+00	{276887951638529}	{cancelled}	{3}	{NULL}	t	order.cancelled	\N
14	14	1	2027-01-10 13:09:18.083+00	{276892246605825}	{waiting}	{0}	{NULL}	t	claim.entered	\N
15	15	1	2027-01-10 13:09:18.133+00	{276892246605826}	{waiting}	{0}	{NULL}	t	claim.entered	\N
16	17	2	2027-01-10 13:09:21.07+00	{276892246605825,276892246605826}	{reserved,reserved}	{1,1}	{NULL,NULL}	t	order.reserved	\N
17	18	1	2027-01-10 13:09:21.458+00	{276892246605826}	{reserved}	{2}	{NULL}	t	order.changed	\N
18	19	1	2027-01-10 13:09:21.475+00	{276892246605827}	{waiting}	{0}	{NULL}	t	claim.standby	\N
19	20	1	2027-01-10 13:09:21.541+00	{276892246605828}	{waiting}	{0}	{NULL}	t	claim.standby	\N
\.


--
-- Data for Name: exchanges; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.exchanges ("position", order_version, item_before, quantity_before) FROM stdin;
276892246605826	2	2	1
\.


--
-- Data for Name: history; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.history (id, at, actor, request_id, action, sale, order_id, buyers, before, after) FROM stdin;
1	2027-01-10 13:09:15.068926+00	admin	6150216358953930829	create	drop	\N	\N	{}	{"id": "drop", "title": "A drop", "halted": false, "listed": true, "paused": false, "aborted": false, "captcha": "none", "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "starts_at": "2020-01-01T00:00:00Z", "tolerance": 3, "anonymised": false, "draw_beacon": false, "items[a].sku": "a", "max_quantity": 2, "translations": {}, "items[a].name": "Item a", "items[a].price": "19.90", "items[a].stock": 4, "path_ttl_seconds": 60, "pay_within_seconds": 1}
2	2027-01-10 13:09:15.121098+00	admin	5024334811551315058	create	lottery	\N	\N	{}	{"id": "lottery", "title": "A drop", "halted": false, "listed": true, "paused": false, "aborted": false, "captcha": "none", "draw_at": "2199-01-01T00:00:00Z", "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "starts_at": "2020-01-01T00:00:00Z", "tolerance": 1, "anonymised": false, "draw_beacon": false, "items[a].sku": "a", "max_quantity": 1, "translations": {}, "items[a].name": "Item a", "items[a].price": "19.90", "items[a].stock": 1, "path_ttl_seconds": 60}
3	2027-01-10 13:09:16.336857+00	admin	10006359606164430519	edit	drop	\N	\N	{"pay_within_seconds": 1}	{"pay_within_seconds": 600}
4	2027-01-10 13:09:16.425123+00	orders	6687663142137478321	cancel	drop	ord_708f12242416b28b0000fbd100000002	\N	{"state": "reserved"}	{"state": "cancelled"}
5	2027-01-10 13:09:16.515327+00	orders	8613324095441219287	confirm	drop	ord_909a97bfeca30e0b0000fbd100000003	\N	{"state": "reserved"}	{"state": "paid"}
6	2027-01-10 13:09:16.610208+00	orders	13779990806960221525	extend	drop	ord_7dfac181726750a90000fbd100000004	\N	{"pay_by": "2027-01-10T13:19:16.531Z"}	{"pay_by": "2150-01-01T00:00:00Z"}
7	2027-01-10 13:09:16.624199+00	admin	10296078811082258817	edit	drop	\N	\N	{"pay_within_seconds": 600}	{"pay_within_seconds": "never"}
8	2027-01-10 13:09:16.639532+00	admin	16215131151032566284	block	drop	\N	{blocked}	{}	{"buyers": 1}
9	2027-01-10 13:09:16.706511+00	admin	13704789626656304072	add_key	\N	\N	\N	{}	{"name": "kim", "role": "support"}
10	2027-01-10 13:09:16.726594+00	admin	3350206062669941841	create	team	\N	\N	{}	{"id": "team", "title": "A drop", "halted": false, "listed": true, "paused": false, "aborted": false, "captcha": "none", "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "starts_at": "2020-01-01T00:00:00Z", "tolerance": 1, "anonymised": false, "draw_beacon": false, "items[a].sku": "a", "max_quantity": 1, "translations": {}, "items[a].name": "Item a", "items[a].price": "19.90", "items[a].stock": 1, "path_ttl_seconds": 60}
11	2027-01-10 13:09:17.712083+00	orders	2939889313572920183	cancel	team	ord_867c4cc55b04bb3e0000fbd300000001	\N	{"state": "reserved"}	{"state": "cancelled"}
12	2027-01-10 13:09:17.757982+00	admin	6139810191640410368	erase	team	\N	\N	{}	{"buyers": 1}
13	2027-01-10 13:09:17.780881+00	admin	10558447328035973594	create	payments	\N	\N	{}	{"id": "payments", "title": "A drop", "halted": false, "listed": true, "paused": false, "aborted": false, "captcha": "none", "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "starts_at": "2020-01-01T00:00:00Z", "tolerance": 1, "anonymised": false, "draw_beacon": false, "checkout_url": "https://shop.example/pay", "items[a].sku": "a", "max_quantity": 1, "translations": {}, "items[a].name": "Item a", "items[a].price": "19.90", "items[a].stock": 1, "path_ttl_seconds": 60, "pay_within_seconds": "never"}
14	2027-01-10 13:09:17.893524+00	admin	14410394884317851655	confirm	payments	ord_0c2fed4a3c538a540000fbd400000001	\N	{"state": "reserved"}	{"state": "paid"}
15	2027-01-10 13:09:17.907045+00	orders	3389813864129618347	cancel	payments	ord_0c2fed4a3c538a540000fbd400000001	\N	{"state": "paid"}	{"state": "cancelled"}
16	2027-01-10 13:09:17.953265+00	admin	3769853118674309146	add_webhook	\N	\N	\N	{}	{"id": "whk_b96eb7d3b15a6918", "url": "http://127.0.0.1:1/hook", "types": ["claim.withdrawn"]}
17	2027-01-10 13:09:17.968285+00	admin	10631407439047369730	create	several	\N	\N	{}	{"id": "several", "title": "A drop", "halted": false, "listed": true, "paused": false, "aborted": false, "captcha": "none", "draw_at": "2027-01-10T13:09:20.958Z", "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "starts_at": "2020-01-01T00:00:00Z", "tolerance": 5, "anonymised": false, "only_group": "club", "draw_beacon": false, "items[a].sku": "a", "items[b].sku": "b", "max_quantity": 1, "translations": {}, "items[a].name": "Item a", "items[b].name": "Item b", "max_per_buyer": 3, "standby_until": "2199-01-01T00:00:00Z", "items[a].price": "19.90", "items[a].stock": 2, "items[b].price": "19.90", "items[b].stock": 2, "path_ttl_seconds": 60}
18	2027-01-10 13:09:18.073463+00	admin	13981734682646649580	add_members	several	\N	{ann@example.com,leaver,stayer}	{}	{"buyers": 3, "members[club]": 3}
19	2027-01-10 13:09:21.465425+00	orders	16852841353985809257	change	several	ord_e4b30d708ec6a32e0000fbd500000002	\N	{"sku": "b"}	{"sku": "a"}
\.


--
-- Data for Name: incidents; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.incidents (id, kind, subject, sale, order_id, reference, detail, opened_at, resolved_at, resolved_by, evidence) FROM stdin;
1	dispute	pi_stored	payments	ord_0c2fed4a3c538a540000fbd400000001	pi_stored	The cardholder disputes 19.90 EUR. Respond at the provider.	2027-01-10 13:09:17.881459+00	\N	\N	\N
\.


--
-- Data for Name: items; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.items (sale, number, sku, stock, reserved, paid, unpaid, waiting, sold_out_at) FROM stdin;
64465	1	a	4	1	1	1	0	\N
64466	1	a	1	0	0	0	1	\N
64467	1	a	1	0	0	0	0	2027-01-10 13:09:16.790942+00
64468	1	a	1	0	0	0	0	2027-01-10 13:09:17.816756+00
64469	2	b	2	0	0	0	0	\N
64469	1	a	2	2	0	0	2	2027-01-10 13:09:21.456387+00
\.


--
-- Data for Name: keys; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.keys (name, role, token_hash, created_at) FROM stdin;
kim	support	\\x31c1b4d4d40f40d8e59afe5da872c8d19a8658ee7859132185d2b29ee2e824e8	2027-01-10 13:09:16.703795+00
\.


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.ledger (is_the_row, id, known_instance, beat, has_had_an_edge, served_at, outage_ms) FROM stdin;
t	b6c7aff4-20a4-4824-9b14-cf69d20a0788	1799586554419322-5-16392	13	t	{"2027-01-10 13:09:21.122+00","2027-01-10 13:09:21.122+00","2027-01-10 13:09:21.122+00","2027-01-10 13:09:21.122+00","2027-01-10 13:09:21.122+00","2027-01-10 13:09:21.122+00","2027-01-10 13:09:21.122+00","2027-01-10 13:09:21.123+00","2027-01-10 13:09:21.123+00","2027-01-10 13:09:21.123+00","2027-01-10 13:09:21.123+00","2027-01-10 13:09:21.123+00","2027-01-10 13:09:21.123+00","2027-01-10 13:09:21.123+00","2027-01-10 13:09:21.123+00","2027-01-10 13:09:21.123+00"}	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}
\.


--
-- Data for Name: members; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.members (version, "position", sale, is_member, group_name, buyer) FROM stdin;
2	-1	64469	t	club	ann@example.com
2	-2	64469	t	club	leaver
2	-3	64469	t	club	stayer
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.migrations (number, applied_at) FROM stdin;
1	2027-01-10 13:09:14.718846+00
2	2027-01-10 13:09:14.718846+00
3	2027-01-10 13:09:14.718846+00
4	2027-01-10 13:09:14.718846+00
5	2027-01-10 13:09:14.718846+00
6	2027-01-10 13:09:14.718846+00
7	2027-01-10 13:09:14.718846+00
\.


--
-- Data for Name: notification_cursors; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.notification_cursors (topic, last_number) FROM stdin;
claim	0
order	20
\.


--
-- Data for Name: notifications; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.notifications ("position", created_at, due_at, leased_until, finished_at, failure_count, kind) FROM stdin;
276887951638529	2027-01-10 13:09:17.910717+00	2027-01-10 13:09:17.910717+00	\N	\N	0	paid
276887951638529	2027-01-10 13:09:17.910717+00	2027-01-10 13:09:17.910717+00	\N	\N	0	cancelled
276887951638529	2027-01-10 13:09:17.910717+00	2027-01-10 13:09:17.910717+00	\N	\N	0	won
276892246605825	2027-01-10 13:09:21.172674+00	2027-01-10 13:09:21.172674+00	\N	\N	0	won
276892246605826	2027-01-10 13:09:21.172674+00	2027-01-10 13:09:21.172674+00	\N	\N	0	won
276892246605826	2027-01-10 13:09:21.580986+00	2027-01-10 13:09:21.580986+00	\N	\N	0	changed
\.


--
-- Data for Name: outbox; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.outbox (is_the_row, last_numbered, last_queued) FROM stdin;
t	20	\N
\.


--
-- Data for Name: payments; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.payments ("position", amount, at, next_attempt_at, pays_order, reference, kind, key, state, provider, provider_id, detail) FROM stdin;
276875066736643	1990	2027-01-10 13:09:16.508+00	\N	t	payment-1	capture		succeeded	\N	\N	\N
276887951638529	1990	2027-01-10 13:09:17.883+00	\N	f	pi_stored	dispute		open	stripe	\N	\N
276887951638529	1990	2027-01-10 13:09:17.883+00	\N	f	pi_stored	authorization		succeeded	stripe	\N	\N
276887951638529	1990	2027-01-10 13:09:17.883+00	\N	t	pi_stored	capture		succeeded	stripe	pi_stored	\N
276887951638529	1990	2027-01-10 13:09:17.901+00	2027-01-10 13:09:17.901+00	f	pi_stored	refund	keep-0-0	requested	stripe	\N	\N
\.


--
-- Data for Name: proofs; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.proofs (sale, result_digest, part, content) FROM stdin;
64469	9d5cfb54b80b9c47c4c29936db1d0eedcca30335bb5506e57eea8948a0eb5b5d	0	\\x7b22666f726d6174223a312c2273616c65223a227365766572616c222c22636f6d6d69746d656e74223a2231303039356433633165636364663739623761363130373137353833663866643130653062343932643030653331336364366233306630623739353435613938222c2273656564223a2236623833306564646632633865613730353162316262356234386237646230633939653439306636616463336532343163353132376631623739363931393035222c22626561636f6e5f6166746572223a6e756c6c2c22626561636f6e223a6e756c6c2c22756e697473223a5b7b22736b75223a2261222c22756e697473223a327d2c7b22736b75223a2262222c22756e697473223a327d5d2c22626c6f636b65645f6265666f72655f636c6f7365223a302c2262616e6473223a5b325d2c22656e74726965735f646967657374223a2231373532656233613338643761633261333937393634656639393239306435346435663835373439316530333331353965306539636437643338333335663761222c22726573756c745f646967657374223a2239643563666235346238306239633437633463323939333664623164306565646363613330333335626235353036653537656561383934386130656235623564222c22656e7472696573223a5b0a7b227469636b6574223a223333363237316433336635336436663537383536316662336366346361333538222c22736b75223a2261222c227175616e74697479223a312c226f7574636f6d65223a22776f6e227d2c0a7b227469636b6574223a223333363237316433336635336436663537383536316662336366346361333538222c22736b75223a2262222c227175616e74697479223a312c226f7574636f6d65223a22776f6e227d0a5d7d0a
\.


--
-- Data for Name: sale_keys; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.sale_keys (is_the_row, last, instance) FROM stdin;
t	64469	1799586554419322-5-16392
\.


--
-- Data for Name: sales; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.sales (key, id, uid, lane, definition, version, tag, revision, last_arrival, claims, last_item, draw, seed, drawn_units, paused_at, held_ms, halted, aborted_through, owed, losing, has_blocks, wake_at, retires_at, outage_ms, accepted_tag, has_several, standby, lines, lines_version, members, ticket_key, lot, ranked_through, proof_parts, member_spellings, rebuilds_before, anonymised_through, clock_stopped_at, is_unverified, standby_held_ms, notification_delay_until, definition_tag) FROM stdin;
64465	drop	-3176154938299221083	7	{"id": "drop", "items": [{"sku": "a", "name": "Item a", "price": "19.90", "stock": 4, "list_price": null}], "title": "A drop", "listed": true, "paused": false, "captcha": "none", "draw_at": null, "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "image_url": null, "starts_at": "2020-01-01T00:00:00Z", "tolerance": 3, "only_group": null, "visible_at": null, "description": null, "sign_in_url": null, "checkout_url": null, "early_access": null, "max_quantity": 2, "path_ttl_seconds": 60, "pay_within_seconds": "never"}	12	790972492370825799	3	5	4	1	none	fec8a2a0a431670af5f29d68dd35e9317f1e63db04b4d89ecb3f6b404f04280b	{}	\N	0	\N	\N	{}	{}	t	2027-01-10 13:19:16.351+00	\N	0	\N	f	while_unpaid	{}	12	{}	dc5050a9-63fe-4af9-a116-f743dd502d59f669f8d3-e853-4fd8-81d5-c7c7db505f4c	{"beacon": null, "entries": null, "beacon_after": null, "result_digest": null, "entries_digest": null, "waiting_because": null}	0	0	0	0	0	\N	f	0	\N	17c0b389-e819-4084-b6fc-17e75e22a284
64466	lottery	-3759466193406743665	2	{"id": "lottery", "items": [{"sku": "a", "name": "Item a", "price": "19.90", "stock": 1, "list_price": null}], "title": "A drop", "listed": true, "paused": false, "captcha": "none", "draw_at": "2199-01-01T00:00:00Z", "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "image_url": null, "starts_at": "2020-01-01T00:00:00Z", "tolerance": 1, "only_group": null, "visible_at": null, "description": null, "sign_in_url": null, "checkout_url": null, "early_access": null, "max_quantity": 1, "path_ttl_seconds": 60, "pay_within_seconds": null}	2	2410041945430520525	1	1	1	1	entering	12bb64b94f061fdb0626e97209949d8a41c45f9c157072556281c491232f9c6f	{}	\N	0	\N	\N	{1}	{}	f	2199-01-01 00:00:00+00	\N	0	\N	f	while_unpaid	{}	2	{}	e0223af7-0cd8-4ec7-a5c8-66002f3c98e0a9b311ff-afec-4836-8d2a-3ec52695a019	{"beacon": null, "entries": null, "beacon_after": null, "result_digest": null, "entries_digest": null, "waiting_because": null}	0	0	0	0	0	\N	f	0	\N	86e0473e-15b3-4c3d-9dab-85dc0a82b01c
64467	team	-7844696971667807754	2	{"id": "team", "items": [{"sku": "a", "name": "Item a", "price": "19.90", "stock": 1, "list_price": null}], "title": "A drop", "listed": true, "paused": false, "captcha": "none", "draw_at": null, "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "image_url": null, "starts_at": "2020-01-01T00:00:00Z", "tolerance": 1, "only_group": null, "visible_at": null, "description": null, "sign_in_url": null, "checkout_url": null, "early_access": null, "max_quantity": 1, "path_ttl_seconds": 60, "pay_within_seconds": null}	4	-170136997077721345	1	1	1	1	none	02361d97f0a2a08b45ce114bcbff97b82fd4ddd83cb152cbd4158c7d534f5616	{}	\N	0	\N	\N	{}	{}	f	\N	2199-01-08 00:00:00+00	0	\N	f	while_unpaid	{}	4	{}	8d23eeea-718c-4496-b383-ce22d4d0da3227e19358-92b1-473a-8067-2a528140fdf2	{"beacon": null, "entries": null, "beacon_after": null, "result_digest": null, "entries_digest": null, "waiting_because": null}	0	0	0	4	0	\N	f	0	\N	9ca1ce7a-2bf0-4ddc-8c2e-b4ee744a1176
64468	payments	6223471386035719763	5	{"id": "payments", "items": [{"sku": "a", "name": "Item a", "price": "19.90", "stock": 1, "list_price": null}], "title": "A drop", "listed": true, "paused": false, "captcha": "none", "draw_at": null, "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "image_url": null, "starts_at": "2020-01-01T00:00:00Z", "tolerance": 1, "only_group": null, "visible_at": null, "description": null, "sign_in_url": null, "checkout_url": "https://shop.example/pay", "early_access": null, "max_quantity": 1, "path_ttl_seconds": 60, "pay_within_seconds": "never"}	4	4648715955956263917	1	1	1	1	none	cf68833cafebb826106049efdae28aa105f8b5acbe4eb38ea4b4543180dee7cd	{}	\N	0	\N	\N	{}	{}	f	\N	2199-01-08 00:00:00+00	0	\N	f	while_unpaid	{}	4	{}	bb10ab78-d728-4fa2-affa-6bada1ab099825b5b212-153c-44c8-a51a-ff84c8343a5c	{"beacon": null, "entries": null, "beacon_after": null, "result_digest": null, "entries_digest": null, "waiting_because": null}	0	0	0	0	0	\N	f	0	\N	796eebb8-9613-4205-8d9a-81e6a82e2456
64469	several	-2792858237601843531	14	{"id": "several", "items": [{"sku": "a", "name": "Item a", "price": "19.90", "stock": 2, "list_price": null}, {"sku": "b", "name": "Item b", "price": "19.90", "stock": 2, "list_price": null}], "title": "A drop", "listed": true, "paused": false, "captcha": "none", "draw_at": "2027-01-10T13:09:20.958Z", "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "image_url": null, "starts_at": "2020-01-01T00:00:00Z", "tolerance": 5, "only_group": "club", "visible_at": null, "description": null, "sign_in_url": null, "checkout_url": null, "early_access": null, "max_quantity": 1, "max_per_buyer": 3, "standby_until": "2199-01-01T00:00:00Z", "path_ttl_seconds": 60, "pay_within_seconds": null}	10	-4454437235544868913	1	4	4	2	drawn	6b830eddf2c8ea7051b1bb5b48b7db0c99e490f6adc3e241c5127f1b79691905	{"a": 2, "b": 2}	\N	0	\N	\N	{}	{}	f	2199-01-01 00:00:00+00	\N	0	\N	t	standing	{"1": {"served": 0, "undrawn": null, "last_place": 2, "unplaced_from": null}, "2": {"served": 0, "undrawn": null, "last_place": 0, "unplaced_from": null}}	10	{"club": 3}	3ed98007-e604-4135-8c56-a9d9920e2fe3efa95234-fc94-458d-b34f-eb1363a9002b	{"beacon": null, "entries": 2, "beacon_after": null, "result_digest": "9d5cfb54b80b9c47c4c29936db1d0eedcca30335bb5506e57eea8948a0eb5b5d", "entries_digest": "1752eb3a38d7ac2a397964ef99290d54d5f857491e033159e0e9cd7d38335f7a", "waiting_because": null}	0	1	0	0	0	\N	f	0	\N	d37b1e95-b675-454b-9017-50853130bc05
\.


--
-- Data for Name: set_aside; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.set_aside (lane, stream_id, at, reason, content) FROM stdin;
\.


--
-- Data for Name: sign_outs; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.sign_outs (lane, expires_at, buyer_fingerprint) FROM stdin;
\.


--
-- Data for Name: versions; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.versions (sale, version, tag) FROM stdin;
64465	1	-5798861574283990448
64466	1	-2130383282666625806
64465	2	-6583736274644585590
64465	3	-3056974058135203625
64465	4	2604573903223444348
64465	5	935033746277800827
64465	6	-4625165128003878554
64465	7	1720437904515066068
64465	8	5840944282827656641
64465	9	-5496726732428097494
64465	10	-3857872610831765806
64465	11	594121710935250361
64465	12	790972492370825799
64466	2	2410041945430520525
64467	1	8863755467734728695
64467	2	3879829196393695213
64467	3	8328830848334552842
64467	4	-170136997077721345
64468	1	-2431365056120036268
64468	2	6784801328365530257
64468	3	-5432298376817003486
64468	4	4648715955956263917
64469	1	-457256445581234662
64469	2	-8505776756689038781
64469	3	-2447722072797358047
64469	4	-2110402408106827488
64469	5	-7126696809739211411
64469	6	-8695007657311234418
64469	7	-502431941665788990
64469	8	-7253045277238815904
64469	9	-5889406075309664208
64469	10	-4454437235544868913
\.


--
-- Name: event_batches_id_seq; Type: SEQUENCE SET; Schema: flashsale; Owner: -
--

SELECT pg_catalog.setval('flashsale.event_batches_id_seq', 19, true);


--
-- Name: history_id_seq; Type: SEQUENCE SET; Schema: flashsale; Owner: -
--

SELECT pg_catalog.setval('flashsale.history_id_seq', 19, true);


--
-- Name: incidents_id_seq; Type: SEQUENCE SET; Schema: flashsale; Owner: -
--

SELECT pg_catalog.setval('flashsale.incidents_id_seq', 1, true);


--
-- Name: blocks blocks_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.blocks
    ADD CONSTRAINT blocks_key PRIMARY KEY (sale, buyer);


--
-- Name: checkouts checkouts_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.checkouts
    ADD CONSTRAINT checkouts_key PRIMARY KEY (url);


--
-- Name: claims claims_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.claims
    ADD CONSTRAINT claims_key PRIMARY KEY ("position");


--
-- Name: contacts contacts_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.contacts
    ADD CONSTRAINT contacts_key PRIMARY KEY (buyer);


--
-- Name: deleted_sales deleted_sales_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.deleted_sales
    ADD CONSTRAINT deleted_sales_key PRIMARY KEY (uid);


--
-- Name: deliveries deliveries_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.deliveries
    ADD CONSTRAINT deliveries_key PRIMARY KEY (event, endpoint);


--
-- Name: demand demand_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.demand
    ADD CONSTRAINT demand_key PRIMARY KEY (sale, item);


--
-- Name: endpoints endpoints_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.endpoints
    ADD CONSTRAINT endpoints_key PRIMARY KEY (id);


--
-- Name: erased_buyers erased_buyers_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.erased_buyers
    ADD CONSTRAINT erased_buyers_key PRIMARY KEY (sale, item);


--
-- Name: event_batches event_batches_by_number; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.event_batches
    ADD CONSTRAINT event_batches_by_number UNIQUE (last_number);


--
-- Name: event_batches event_batches_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.event_batches
    ADD CONSTRAINT event_batches_key PRIMARY KEY (id);


--
-- Name: exchanges exchanges_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.exchanges
    ADD CONSTRAINT exchanges_key PRIMARY KEY ("position", order_version);


--
-- Name: history history_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.history
    ADD CONSTRAINT history_key PRIMARY KEY (id);


--
-- Name: incidents incidents_by_subject; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.incidents
    ADD CONSTRAINT incidents_by_subject UNIQUE (subject, kind);


--
-- Name: incidents incidents_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.incidents
    ADD CONSTRAINT incidents_key PRIMARY KEY (id);


--
-- Name: items items_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.items
    ADD CONSTRAINT items_key PRIMARY KEY (sale, number);


--
-- Name: keys keys_by_hash; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.keys
    ADD CONSTRAINT keys_by_hash UNIQUE (token_hash);


--
-- Name: keys keys_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.keys
    ADD CONSTRAINT keys_key PRIMARY KEY (name);


--
-- Name: ledger ledger_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.ledger
    ADD CONSTRAINT ledger_key PRIMARY KEY (is_the_row);


--
-- Name: members members_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.members
    ADD CONSTRAINT members_key PRIMARY KEY (sale, group_name, buyer);


--
-- Name: migrations migrations_pkey; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (number);


--
-- Name: notification_cursors notification_cursors_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.notification_cursors
    ADD CONSTRAINT notification_cursors_key PRIMARY KEY (topic);


--
-- Name: notifications notifications_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.notifications
    ADD CONSTRAINT notifications_key PRIMARY KEY ("position", kind);


--
-- Name: outbox outbox_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.outbox
    ADD CONSTRAINT outbox_key PRIMARY KEY (is_the_row);


--
-- Name: payments payments_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.payments
    ADD CONSTRAINT payments_key PRIMARY KEY ("position", reference, kind, key);


--
-- Name: proofs proofs_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.proofs
    ADD CONSTRAINT proofs_key PRIMARY KEY (sale, result_digest, part);


--
-- Name: sale_keys sale_keys_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.sale_keys
    ADD CONSTRAINT sale_keys_key PRIMARY KEY (is_the_row);


--
-- Name: sales sales_id; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.sales
    ADD CONSTRAINT sales_id UNIQUE (id);


--
-- Name: sales sales_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.sales
    ADD CONSTRAINT sales_key PRIMARY KEY (key);


--
-- Name: set_aside set_aside_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.set_aside
    ADD CONSTRAINT set_aside_key PRIMARY KEY (lane, stream_id);


--
-- Name: sign_outs sign_outs_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.sign_outs
    ADD CONSTRAINT sign_outs_key PRIMARY KEY (lane, expires_at, buyer_fingerprint);


--
-- Name: versions versions_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.versions
    ADD CONSTRAINT versions_key PRIMARY KEY (sale, version);


--
-- Name: blocks_by_version; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX blocks_by_version ON flashsale.blocks USING btree (sale, version, "position") WHERE (version > 0);


--
-- Name: claims_by_listed_as; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX claims_by_listed_as ON flashsale.claims USING btree (sale, listed_as) WHERE (listed_as IS NOT NULL);


--
-- Name: claims_by_version; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX claims_by_version ON flashsale.claims USING btree (sale, version, "position") WHERE (version > 0);


--
-- Name: deadlines; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX deadlines ON flashsale.claims USING btree (sale, due_at) WHERE ((state = 'reserved'::flashsale.claim_state) AND (due_at IS NOT NULL));


--
-- Name: deliveries_due; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX deliveries_due ON flashsale.deliveries USING btree (endpoint, is_of_claim, next_attempt_at) WHERE (state = 'pending'::text);


--
-- Name: deliveries_failing; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX deliveries_failing ON flashsale.deliveries USING btree (endpoint, event) WHERE (last_error IS NOT NULL);


--
-- Name: history_by_buyer; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX history_by_buyer ON flashsale.history USING gin (buyers) WHERE (buyers IS NOT NULL);


--
-- Name: history_by_order; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX history_by_order ON flashsale.history USING btree (order_id) WHERE (order_id IS NOT NULL);


--
-- Name: history_by_sale; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX history_by_sale ON flashsale.history USING btree (sale, id);


--
-- Name: incident_evidence; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX incident_evidence ON flashsale.incidents USING btree (sale, id) WHERE (evidence IS NOT NULL);


--
-- Name: members_by_version; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX members_by_version ON flashsale.members USING btree (sale, version, "position") WHERE (version > 0);


--
-- Name: notifications_due; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX notifications_due ON flashsale.notifications USING btree (priority, due_at) WHERE (finished_at IS NULL);


--
-- Name: one_live_claim; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE UNIQUE INDEX one_live_claim ON flashsale.claims USING btree (sale, buyer, (
CASE
    WHEN flashsale.is_live(state) THEN ((- claim_number))::bigint
    ELSE "position"
END));


--
-- Name: open_incidents; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX open_incidents ON flashsale.incidents USING btree (id) WHERE (resolved_at IS NULL);


--
-- Name: payments_by_reference; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX payments_by_reference ON flashsale.payments USING btree (reference) WHERE ((provider IS NOT NULL) OR starts_with(reference, 'pi_'::text));


--
-- Name: payments_due; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX payments_due ON flashsale.payments USING btree (next_attempt_at) WHERE (next_attempt_at IS NOT NULL);


--
-- Name: runners_up; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX runners_up ON flashsale.claims USING btree (sale, item, rank, quantity) WHERE ((state = 'lost'::flashsale.claim_state) AND (reason = 'no_stock'::text) AND (rank < 0));


--
-- Name: sales_by_checkout; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX sales_by_checkout ON flashsale.sales USING btree (checkout) WHERE (checkout IS NOT NULL);


--
-- Name: sales_by_lane; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX sales_by_lane ON flashsale.sales USING btree (lane);


--
-- Name: sales_by_uid; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX sales_by_uid ON flashsale.sales USING btree (uid);


--
-- Name: sales_by_wake_at; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX sales_by_wake_at ON flashsale.sales USING btree (wake_at) WHERE (wake_at IS NOT NULL);


--
-- Name: stopped_sales; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX stopped_sales ON flashsale.sales USING btree (lane) WHERE ((clock_stopped_at IS NOT NULL) OR is_unverified);


--
-- Name: unfinished_draws; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX unfinished_draws ON flashsale.sales USING btree (lane) WHERE (((draw = 'awaiting_beacon'::text) AND (aborted_through IS NULL)) OR ((draw = 'drawn'::text) AND (proof_parts = 0)));


--
-- Name: waiting_list; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX waiting_list ON flashsale.claims USING btree (sale, item, rank) WHERE (state = 'waiting'::flashsale.claim_state);


--
-- Name: waiting_quantities; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX waiting_quantities ON flashsale.claims USING btree (sale, item, quantity) WHERE (state = 'waiting'::flashsale.claim_state);


--
-- Name: claims count_inserted; Type: TRIGGER; Schema: flashsale; Owner: -
--

CREATE TRIGGER count_inserted AFTER INSERT ON flashsale.claims REFERENCING NEW TABLE AS after FOR EACH STATEMENT EXECUTE FUNCTION flashsale.count_units();


--
-- Name: claims count_updated; Type: TRIGGER; Schema: flashsale; Owner: -
--

CREATE TRIGGER count_updated AFTER UPDATE ON flashsale.claims REFERENCING OLD TABLE AS before NEW TABLE AS after FOR EACH STATEMENT EXECUTE FUNCTION flashsale.count_units();


--
-- Name: claims limit_inserted; Type: TRIGGER; Schema: flashsale; Owner: -
--

CREATE TRIGGER limit_inserted AFTER INSERT ON flashsale.claims REFERENCING NEW TABLE AS after FOR EACH STATEMENT EXECUTE FUNCTION flashsale.hold_buyer_limit();


--
-- Name: claims limit_updated; Type: TRIGGER; Schema: flashsale; Owner: -
--

CREATE TRIGGER limit_updated AFTER UPDATE ON flashsale.claims REFERENCING NEW TABLE AS after FOR EACH STATEMENT EXECUTE FUNCTION flashsale.hold_buyer_limit();


--
-- Name: sales note_deletion; Type: TRIGGER; Schema: flashsale; Owner: -
--

CREATE TRIGGER note_deletion AFTER DELETE ON flashsale.sales FOR EACH ROW EXECUTE FUNCTION flashsale.note_deletion();


--
-- Name: endpoints note_endpoint; Type: TRIGGER; Schema: flashsale; Owner: -
--

CREATE TRIGGER note_endpoint AFTER INSERT OR DELETE OR UPDATE OF url, types, secret ON flashsale.endpoints FOR EACH ROW EXECUTE FUNCTION flashsale.note_setting('webhook', 'id', 'url', 'types');


--
-- Name: keys note_key; Type: TRIGGER; Schema: flashsale; Owner: -
--

CREATE TRIGGER note_key AFTER INSERT OR DELETE ON flashsale.keys FOR EACH ROW EXECUTE FUNCTION flashsale.note_setting('key', 'name', 'role');


--
-- Name: history redact_history; Type: TRIGGER; Schema: flashsale; Owner: -
--

CREATE TRIGGER redact_history BEFORE INSERT ON flashsale.history FOR EACH ROW WHEN ((new.sale IS NULL)) EXECUTE FUNCTION flashsale.redact_history();


--
-- Name: sales renew_definition_tag; Type: TRIGGER; Schema: flashsale; Owner: -
--

CREATE TRIGGER renew_definition_tag BEFORE UPDATE OF definition ON flashsale.sales FOR EACH ROW EXECUTE FUNCTION flashsale.renew_definition_tag();


--
-- Name: blocks blocks_sale_fkey; Type: FK CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.blocks
    ADD CONSTRAINT blocks_sale_fkey FOREIGN KEY (sale) REFERENCES flashsale.sales(key) ON DELETE CASCADE;


--
-- Name: demand demand_sale_fkey; Type: FK CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.demand
    ADD CONSTRAINT demand_sale_fkey FOREIGN KEY (sale) REFERENCES flashsale.sales(key) ON DELETE CASCADE;


--
-- Name: erased_buyers erased_buyers_sale_fkey; Type: FK CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.erased_buyers
    ADD CONSTRAINT erased_buyers_sale_fkey FOREIGN KEY (sale) REFERENCES flashsale.sales(key) ON DELETE CASCADE;


--
-- Name: items items_sale_fkey; Type: FK CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.items
    ADD CONSTRAINT items_sale_fkey FOREIGN KEY (sale) REFERENCES flashsale.sales(key) ON DELETE CASCADE;


--
-- Name: proofs proofs_sale_fkey; Type: FK CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.proofs
    ADD CONSTRAINT proofs_sale_fkey FOREIGN KEY (sale) REFERENCES flashsale.sales(key) ON DELETE CASCADE;


--
-- PostgreSQL database dump complete
--

