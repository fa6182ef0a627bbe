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
        waiting = waiting + units * (state = 'waiting')::integer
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
    listed_as text COLLATE pg_catalog."C"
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
    CONSTRAINT deliveries_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'delivered'::text, 'failed'::text])))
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
    gone_url text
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
    CONSTRAINT no_oversell CHECK (((reserved + paid) <= stock))
)
WITH (fillfactor='50');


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
-- Name: outbox; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.outbox (
    is_the_row boolean DEFAULT true NOT NULL,
    last_numbered bigint DEFAULT 0 NOT NULL,
    last_queued bigint,
    CONSTRAINT outbox_is_the_row_check CHECK (is_the_row)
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
    proof_parts integer DEFAULT 0 NOT NULL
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
54997	blocked	t	12	236210316378117
\.


--
-- Data for Name: claims; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.claims ("position", id, version, unit_price, claimed_at, sale, item, quantity, state, attempt, order_version, ordered_at, due_at, paid_at, rank, is_final, buyer, address, reason, reference, claim_number, unit_limit, place, listed_as) FROM stdin;
236210316378113	-5027028659408342184	3	1990	2027-01-04 16:37:24.137+00	54997	1	1	expired	0	2	2027-01-04 16:37:24.145+00	2027-01-04 16:37:25.145+00	\N	\N	f	expired	127.0.0.1	\N	\N	1	\N	\N	\N
236210316378114	6835528750050334614	6	1990	2027-01-04 16:37:25.369+00	54997	1	1	cancelled	0	2	2027-01-04 16:37:25.373+00	2027-01-04 16:47:25.373+00	\N	\N	f	cancelled	127.0.0.1	\N	\N	1	\N	\N	\N
236210316378115	-656942861152589359	8	1990	2027-01-04 16:37:25.449+00	54997	1	1	paid	0	2	2027-01-04 16:37:25.452+00	2027-01-04 16:47:25.452+00	2027-01-04 16:37:25.521+00	\N	f	张伟	127.0.0.1	\N	payment-1	1	\N	\N	\N
236210316378116	-3673655045657135603	10	1990	2027-01-04 16:37:25.53+00	54997	1	1	reserved	0	2	2027-01-04 16:37:25.532+00	2150-01-01 00:00:00+00	\N	\N	f	reserved	127.0.0.1	\N	\N	1	\N	\N	\N
236214611345409	1639454342913952158	2	1990	2027-01-04 16:37:25.615+00	54998	1	1	waiting	0	0	\N	\N	\N	-8136103863568045477	f	entrant	127.0.0.1	\N	\N	1	\N	\N	\N
236218906312705	3115985236693100765	5	1990	2027-01-04 16:37:25.73+00	54999	1	1	reserved	0	1	2027-01-04 16:37:28.704+00	\N	\N	-4035396662064687828	f	Ann@Example.com	127.0.0.1	\N	\N	1	3	\N	ann@example.com
236218906312706	-5802727466554058707	8	1990	2027-01-04 16:37:25.737+00	54999	1	1	reserved	0	2	2027-01-04 16:37:28.704+00	\N	\N	-4035396662064687828	f	Ann@Example.com	127.0.0.1	\N	\N	2	3	\N	ann@example.com
236218906312707	-6946637791468308682	9	1990	2027-01-04 16:37:28.967+00	54999	1	1	waiting	0	0	\N	\N	\N	3	f	leaver	127.0.0.1	\N	\N	1	3	1	\N
236218906312708	2435564651344541269	10	1990	2027-01-04 16:37:29.037+00	54999	1	1	waiting	0	0	\N	\N	\N	4	f	stayer	127.0.0.1	\N	\N	1	3	2	\N
\.


--
-- Data for Name: deleted_sales; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.deleted_sales (uid) FROM stdin;
\.


--
-- Data for Name: deliveries; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.deliveries (event, state, attempts, queued_at, next_attempt_at, last_error, endpoint) FROM stdin;
\.


--
-- Data for Name: endpoints; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.endpoints (id, created_at, types, url, secret, old_secret, old_secret_until, last_queued, resumes_at, gone_url) FROM stdin;
default	2027-01-04 16:37:23.53222+00	{order.reserved,order.paid,order.expired,order.cancelled,order.changed}	\N	\N	\N	\N	\N	\N	\N
whk_f12b6262052bcb7a	2027-01-04 16:37:25.647111+00	{claim.withdrawn}	http://127.0.0.1:1/hook	whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=	\N	\N	15	\N	\N
\.


--
-- Data for Name: event_batches; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.event_batches (id, last_number, size, at, positions, states, order_versions, pay_bys, ids_name_state, type, reasons) FROM stdin;
1	1	1	2027-01-04 16:37:24.145+00	{236210316378113}	{reserved}	{1}	{"2027-01-04 16:37:25.145+00"}	t	order.reserved	\N
2	2	1	2027-01-04 16:37:25.296+00	{236210316378113}	{expired}	{2}	{"2027-01-04 16:37:25.145+00"}	t	order.expired	\N
3	3	1	2027-01-04 16:37:25.373+00	{236210316378114}	{reserved}	{1}	{"2027-01-04 16:47:25.373+00"}	t	order.reserved	\N
4	4	1	2027-01-04 16:37:25.44+00	{236210316378114}	{cancelled}	{2}	{"2027-01-04 16:47:25.373+00"}	t	order.cancelled	\N
5	5	1	2027-01-04 16:37:25.452+00	{236210316378115}	{reserved}	{1}	{"2027-01-04 16:47:25.452+00"}	t	order.reserved	\N
6	6	1	2027-01-04 16:37:25.521+00	{236210316378115}	{paid}	{2}	{"2027-01-04 16:47:25.452+00"}	t	order.paid	\N
7	7	1	2027-01-04 16:37:25.532+00	{236210316378116}	{reserved}	{1}	{"2027-01-04 16:47:25.532+00"}	t	order.reserved	\N
8	8	1	2027-01-04 16:37:25.619+00	{236214611345409}	{waiting}	{0}	{NULL}	t	claim.entered	\N
9	9	1	2027-01-04 16:37:25.733+00	{236218906312705}	{waiting}	{0}	{NULL}	t	claim.entered	\N
10	10	1	2027-01-04 16:37:25.776+00	{236218906312706}	{waiting}	{0}	{NULL}	t	claim.entered	\N
11	12	2	2027-01-04 16:37:28.704+00	{236218906312705,236218906312706}	{reserved,reserved}	{1,1}	{NULL,NULL}	t	order.reserved	\N
12	13	1	2027-01-04 16:37:28.952+00	{236218906312706}	{reserved}	{2}	{NULL}	t	order.changed	\N
13	14	1	2027-01-04 16:37:28.977+00	{236218906312707}	{waiting}	{0}	{NULL}	t	claim.standby	\N
14	15	1	2027-01-04 16:37:29.042+00	{236218906312708}	{waiting}	{0}	{NULL}	t	claim.standby	\N
\.


--
-- Data for Name: exchanges; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.exchanges ("position", order_version, item_before, quantity_before) FROM stdin;
236218906312706	2	2	1
\.


--
-- Data for Name: items; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.items (sale, number, sku, stock, reserved, paid, unpaid, waiting) FROM stdin;
54997	1	a	4	1	1	1	0
54998	1	a	1	0	0	0	1
54999	2	b	2	0	0	0	0
54999	1	a	2	2	0	0	2
\.


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.ledger (is_the_row, id, known_instance, beat, has_had_an_edge, served_at, outage_ms) FROM stdin;
t	fbff75c3-9339-4bdb-a8ba-61184b22a3c0	1799080643445793-5-16392	9	t	{"2027-01-04 16:37:28.516+00","2027-01-04 16:37:28.515+00","2027-01-04 16:37:28.516+00","2027-01-04 16:37:28.515+00","2027-01-04 16:37:28.516+00","2027-01-04 16:37:28.516+00","2027-01-04 16:37:28.516+00","2027-01-04 16:37:28.516+00","2027-01-04 16:37:28.515+00","2027-01-04 16:37:28.515+00","2027-01-04 16:37:28.513+00","2027-01-04 16:37:28.516+00","2027-01-04 16:37:28.516+00","2027-01-04 16:37:28.516+00","2027-01-04 16:37:28.518+00","2027-01-04 16:37:28.518+00"}	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}
\.


--
-- Data for Name: members; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.members (version, "position", sale, is_member, group_name, buyer) FROM stdin;
2	-1	54999	t	club	ann@example.com
2	-2	54999	t	club	leaver
2	-3	54999	t	club	stayer
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.migrations (number, applied_at) FROM stdin;
1	2027-01-04 16:37:23.53222+00
2	2027-01-04 16:37:23.53222+00
3	2027-01-04 16:37:23.53222+00
\.


--
-- Data for Name: outbox; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.outbox (is_the_row, last_numbered, last_queued) FROM stdin;
t	15	\N
\.


--
-- Data for Name: proofs; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.proofs (sale, result_digest, part, content) FROM stdin;
54999	40c5a1c10275ca92a7d622e129d83c2053af38974ef5a31beeb5502083cde46f	0	\\x7b22666f726d6174223a312c2273616c65223a227365766572616c222c22636f6d6d69746d656e74223a2236306537303664356431666236333236663337363136326264666662356561343161333565333932326239396135333462613863353836363938333230376466222c2273656564223a2235653666323838623033383564313630313865366439373030323438363634666439633732313533373233336236646533333333643761393832343064616265222c22626561636f6e5f6166746572223a6e756c6c2c22626561636f6e223a6e756c6c2c22756e697473223a5b7b22736b75223a2261222c22756e697473223a327d2c7b22736b75223a2262222c22756e697473223a327d5d2c22626c6f636b65645f6265666f72655f636c6f7365223a302c2262616e6473223a5b325d2c22656e74726965735f646967657374223a2236346266363566303164356134373632333037663165653066336566303238623836613732353864353632633435623339396131393730646332383665383136222c22726573756c745f646967657374223a2234306335613163313032373563613932613764363232653132396438336332303533616633383937346566356133316265656235353032303833636465343666222c22656e7472696573223a5b0a7b227469636b6574223a223530643732663362303730613561666165633031383936356637643765306234222c22736b75223a2261222c227175616e74697479223a312c226f7574636f6d65223a22776f6e227d2c0a7b227469636b6574223a223530643732663362303730613561666165633031383936356637643765306234222c22736b75223a2262222c227175616e74697479223a312c226f7574636f6d65223a22776f6e227d0a5d7d0a
\.


--
-- Data for Name: sale_keys; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.sale_keys (is_the_row, last, instance) FROM stdin;
t	54999	1799080643445793-5-16392
\.


--
-- Data for Name: sales; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.sales (key, id, uid, lane, definition, version, tag, revision, last_arrival, claims, last_item, draw, seed, drawn_units, paused_at, held_ms, halted, aborted_through, owed, losing, has_blocks, wake_at, retires_at, outage_ms, accepted_tag, has_several, standby, lines, lines_version, members, ticket_key, lot, ranked_through, proof_parts) FROM stdin;
54997	drop	-7084684597986661971	7	{"id": "drop", "items": [{"sku": "a", "name": "Item a", "price": "19.90", "stock": 4, "list_price": null}], "title": "A drop", "listed": true, "paused": false, "captcha": "none", "draw_at": null, "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "image_url": null, "starts_at": "2020-01-01T00:00:00Z", "tolerance": 3, "only_group": null, "visible_at": null, "description": null, "sign_in_url": null, "checkout_url": null, "early_access": null, "max_quantity": 2, "path_ttl_seconds": 60, "pay_within_seconds": "never"}	12	-5552135619751993319	3	5	4	1	none	4ad20ac8b2a95a0faab214dd41cd4103cdeb3f06927ad5834b22cbf19387a323	{}	\N	0	\N	\N	{}	{}	t	2027-01-04 16:47:25.373+00	\N	0	\N	f	while_unpaid	{}	12	{}	913ed921-5be4-4e0a-b068-666948cd3f738cbb51bd-776a-45c8-96b1-0c1a1d845f09	{"beacon": null, "entries": null, "beacon_after": null, "result_digest": null, "entries_digest": null, "waiting_because": null}	0	0
54998	lottery	6977933748935010898	2	{"id": "lottery", "items": [{"sku": "a", "name": "Item a", "price": "19.90", "stock": 1, "list_price": null}], "title": "A drop", "listed": true, "paused": false, "captcha": "none", "draw_at": "2199-01-01T00:00:00Z", "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "image_url": null, "starts_at": "2020-01-01T00:00:00Z", "tolerance": 1, "only_group": null, "visible_at": null, "description": null, "sign_in_url": null, "checkout_url": null, "early_access": null, "max_quantity": 1, "path_ttl_seconds": 60, "pay_within_seconds": null}	2	-4316363479862964330	1	1	1	1	entering	3c6462c2dd447d0ac9f3a78ff629f232dcae646f953edb418cdd9e0af70b8de3	{}	\N	0	\N	\N	{1}	{}	f	2199-01-01 00:00:00+00	\N	0	\N	f	while_unpaid	{}	2	{}	5b9f1b06-8388-4dc4-ac87-c2c7438529af3e93a139-3c9f-4b18-8237-d0320bdbe8bd	{"beacon": null, "entries": null, "beacon_after": null, "result_digest": null, "entries_digest": null, "waiting_because": null}	0	0
54999	several	6131587382060186739	14	{"id": "several", "items": [{"sku": "a", "name": "Item a", "price": "19.90", "stock": 2, "list_price": null}, {"sku": "b", "name": "Item b", "price": "19.90", "stock": 2, "list_price": null}], "title": "A drop", "listed": true, "paused": false, "captcha": "none", "draw_at": "2027-01-04T16:37:28.657Z", "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "image_url": null, "starts_at": "2020-01-01T00:00:00Z", "tolerance": 5, "only_group": "club", "visible_at": null, "description": null, "sign_in_url": null, "checkout_url": null, "early_access": null, "max_quantity": 1, "max_per_buyer": 3, "standby_until": "2199-01-01T00:00:00Z", "path_ttl_seconds": 60, "pay_within_seconds": null}	10	-1214498130574708249	1	4	4	2	drawn	5e6f288b0385d16018e6d9700248664fd9c721537233b6de3333d7a98240dabe	{"a": 2, "b": 2}	\N	0	\N	\N	{}	{}	f	2199-01-01 00:00:00+00	\N	0	\N	t	standing	{"1": {"served": 0, "last_place": 2, "unplaced_from": null}, "2": {"served": 0, "last_place": 0, "unplaced_from": null}}	10	{"club": 3}	181e96d7-65be-41e4-846d-f9b442d46a3566dfb73e-3843-46e1-bf3b-70f0153d309c	{"beacon": null, "entries": 2, "beacon_after": null, "result_digest": "40c5a1c10275ca92a7d622e129d83c2053af38974ef5a31beeb5502083cde46f", "entries_digest": "64bf65f01d5a4762307f1ee0f3ef028b86a7258d562c45b399a1970dc286e816", "waiting_because": null}	0	1
\.


--
-- Data for Name: set_aside; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.set_aside (lane, stream_id, at, reason, content) FROM stdin;
\.


--
-- Data for Name: versions; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.versions (sale, version, tag) FROM stdin;
54997	1	-3866549015732672384
54998	1	4482441391119915010
54997	2	1119576716268503161
54997	3	6899825661819926557
54997	4	8510506095912367727
54997	5	3982629626423716842
54997	6	5384179879121470184
54997	7	446517729101423117
54997	8	-6192487604130325073
54997	9	-1109097108799092927
54997	10	-8207903234226348634
54997	11	2509525085679420032
54997	12	-5552135619751993319
54998	2	-4316363479862964330
54999	1	5028898140422277068
54999	2	-5582043122631897295
54999	3	3594666312576189931
54999	4	6732866045093930185
54999	5	-8666307990636165880
54999	6	4591819873761708229
54999	7	-8878851515499019618
54999	8	-98396988252422928
54999	9	-8064083549953283269
54999	10	-1214498130574708249
\.


--
-- Name: event_batches_id_seq; Type: SEQUENCE SET; Schema: flashsale; Owner: -
--

SELECT pg_catalog.setval('flashsale.event_batches_id_seq', 14, true);


--
-- Name: blocks blocks_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.blocks
    ADD CONSTRAINT blocks_key PRIMARY KEY (sale, buyer);


--
-- Name: claims claims_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.claims
    ADD CONSTRAINT claims_key PRIMARY KEY ("position");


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
-- Name: endpoints endpoints_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.endpoints
    ADD CONSTRAINT endpoints_key PRIMARY KEY (id);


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
-- Name: items items_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.items
    ADD CONSTRAINT items_key PRIMARY KEY (sale, number);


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
-- Name: outbox outbox_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.outbox
    ADD CONSTRAINT outbox_key PRIMARY KEY (is_the_row);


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

CREATE INDEX deliveries_due ON flashsale.deliveries USING btree (endpoint, next_attempt_at) WHERE (state = 'pending'::text);


--
-- Name: deliveries_failing; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX deliveries_failing ON flashsale.deliveries USING btree (endpoint, event) WHERE (last_error IS NOT NULL);


--
-- Name: members_by_version; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX members_by_version ON flashsale.members USING btree (sale, version, "position") WHERE (version > 0);


--
-- Name: one_live_claim; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE UNIQUE INDEX one_live_claim ON flashsale.claims USING btree (sale, buyer, (
CASE
    WHEN flashsale.is_live(state) THEN ((- claim_number))::bigint
    ELSE "position"
END));


--
-- Name: runners_up; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX runners_up ON flashsale.claims USING btree (sale, item, rank, quantity) WHERE ((state = 'lost'::flashsale.claim_state) AND (reason = 'no_stock'::text) AND (rank < 0));


--
-- Name: sales_by_lane; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX sales_by_lane ON flashsale.sales USING btree (lane);


--
-- Name: sales_by_wake_at; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX sales_by_wake_at ON flashsale.sales USING btree (wake_at) WHERE (wake_at IS NOT NULL);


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
-- Name: blocks blocks_sale_fkey; Type: FK CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.blocks
    ADD CONSTRAINT blocks_sale_fkey FOREIGN KEY (sale) REFERENCES flashsale.sales(key) ON DELETE CASCADE;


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

