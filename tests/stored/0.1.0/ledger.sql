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
    'void'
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
    WHERE sale = of_sale AND number = of_item AND state <= 'paid';
END
$$;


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
    reference text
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
    CONSTRAINT deliveries_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'delivered'::text, 'failed'::text])))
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
    pay_bys timestamp with time zone[] NOT NULL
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
-- Name: sales; Type: TABLE; Schema: flashsale; Owner: -
--

CREATE TABLE flashsale.sales (
    key integer NOT NULL,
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
    retires_at timestamp with time zone
)
WITH (fillfactor='50');


--
-- Name: sales_key_seq; Type: SEQUENCE; Schema: flashsale; Owner: -
--

ALTER TABLE flashsale.sales ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME flashsale.sales_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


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
1	blocked	t	12	4294967301
\.


--
-- Data for Name: claims; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.claims ("position", id, version, unit_price, claimed_at, sale, item, quantity, state, attempt, order_version, ordered_at, due_at, paid_at, rank, is_final, buyer, address, reason, reference) FROM stdin;
4294967297	-8620675747047914246	3	1990	2027-01-02 17:56:07.58+00	1	1	1	expired	0	2	2027-01-02 17:56:07.587+00	2027-01-02 17:56:08.587+00	\N	\N	f	expired	127.0.0.1	\N	\N
4294967298	6277193637690116822	6	1990	2027-01-02 17:56:08.779+00	1	1	1	cancelled	0	2	2027-01-02 17:56:08.785+00	2027-01-02 18:06:08.785+00	\N	\N	f	cancelled	127.0.0.1	\N	\N
4294967299	-1546451920380954320	8	1990	2027-01-02 17:56:08.86+00	1	1	1	paid	0	2	2027-01-02 17:56:08.867+00	2027-01-02 18:06:08.867+00	2027-01-02 17:56:08.936+00	\N	f	张伟	127.0.0.1	\N	payment-1
4294967300	8019121870540843649	10	1990	2027-01-02 17:56:08.945+00	1	1	1	reserved	0	2	2027-01-02 17:56:08.949+00	2199-01-01 00:00:00+00	\N	\N	f	reserved	127.0.0.1	\N	\N
8589934593	801016650404161463	2	1990	2027-01-02 17:56:09.06+00	2	1	1	waiting	0	0	\N	\N	\N	-5668586853500537666	f	entrant	127.0.0.1	\N	\N
\.


--
-- Data for Name: deliveries; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.deliveries (event, state, attempts, queued_at, next_attempt_at, last_error) FROM stdin;
\.


--
-- Data for Name: event_batches; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.event_batches (id, last_number, size, at, positions, states, order_versions, pay_bys) FROM stdin;
1	1	1	2027-01-02 17:56:07.587+00	{4294967297}	{reserved}	{1}	{"2027-01-02 17:56:08.587+00"}
2	2	1	2027-01-02 17:56:08.697+00	{4294967297}	{expired}	{2}	{"2027-01-02 17:56:08.587+00"}
3	3	1	2027-01-02 17:56:08.785+00	{4294967298}	{reserved}	{1}	{"2027-01-02 18:06:08.785+00"}
4	4	1	2027-01-02 17:56:08.848+00	{4294967298}	{cancelled}	{2}	{"2027-01-02 18:06:08.785+00"}
5	5	1	2027-01-02 17:56:08.867+00	{4294967299}	{reserved}	{1}	{"2027-01-02 18:06:08.867+00"}
6	6	1	2027-01-02 17:56:08.936+00	{4294967299}	{paid}	{2}	{"2027-01-02 18:06:08.867+00"}
7	7	1	2027-01-02 17:56:08.949+00	{4294967300}	{reserved}	{1}	{"2027-01-02 18:06:08.949+00"}
\.


--
-- Data for Name: items; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.items (sale, number, sku, stock, reserved, paid, unpaid, waiting) FROM stdin;
1	1	a	4	1	1	1	0
2	1	a	1	0	0	0	1
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.migrations (number, applied_at) FROM stdin;
1	2027-01-02 17:56:07.171294+00
\.


--
-- Data for Name: outbox; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.outbox (is_the_row, last_numbered, last_queued) FROM stdin;
t	7	\N
\.


--
-- Data for Name: sales; Type: TABLE DATA; Schema: flashsale; Owner: -
--

COPY flashsale.sales (key, id, uid, lane, definition, version, tag, revision, last_arrival, claims, last_item, draw, seed, drawn_units, paused_at, held_ms, halted, aborted_through, owed, losing, has_blocks, wake_at, retires_at) FROM stdin;
2	lottery	-4906112041780461631	2	{"id": "lottery", "items": [{"sku": "a", "name": "Item a", "price": "19.90", "stock": 1, "list_price": null}], "title": "A drop", "listed": true, "paused": false, "captcha": "none", "draw_at": "2199-01-01T00:00:00Z", "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "image_url": null, "starts_at": "2020-01-01T00:00:00Z", "tolerance": 1, "only_group": null, "visible_at": null, "description": null, "sign_in_url": null, "checkout_url": null, "early_access": null, "max_quantity": 1, "path_ttl_seconds": 60, "pay_within_seconds": null}	2	6557048031949066888	1	1	1	1	entering	216594d592bae38f52a69527caa5130ea49d9b7cf35e61372499d0fc63bdd190	{}	\N	0	\N	\N	{1}	{}	f	2199-01-01 00:00:00+00	\N
1	drop	-5736432350655937871	7	{"id": "drop", "items": [{"sku": "a", "name": "Item a", "price": "19.90", "stock": 4, "list_price": null}], "title": "A drop", "listed": true, "paused": false, "captcha": "none", "draw_at": null, "ends_at": "2199-01-01T00:00:00Z", "retries": 1, "currency": "EUR", "image_url": null, "starts_at": "2020-01-01T00:00:00Z", "tolerance": 3, "only_group": null, "visible_at": null, "description": null, "sign_in_url": null, "checkout_url": null, "early_access": null, "max_quantity": 2, "path_ttl_seconds": 60, "pay_within_seconds": "never"}	12	-2895365429783889399	3	5	4	1	none	926273b94b22c0e43cd2bf9f8901b5796b4f4ebd8ca3b94784928108021b249f	{}	\N	0	\N	\N	{}	{}	t	2027-01-02 18:06:08.785+00	\N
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
1	1	4111008244845651260
2	1	-7303848537316753114
1	2	7892898188760837585
1	3	5091582915555521479
1	4	420130986662677571
1	5	-9220960295491765271
1	6	6387078769223952156
1	7	6464740086197470099
1	8	2969663638033705553
1	9	1938322729262188491
1	10	-7089109675456983429
1	11	-6164403758541741944
1	12	-2895365429783889399
2	2	6557048031949066888
\.


--
-- Name: event_batches_id_seq; Type: SEQUENCE SET; Schema: flashsale; Owner: -
--

SELECT pg_catalog.setval('flashsale.event_batches_id_seq', 7, true);


--
-- Name: sales_key_seq; Type: SEQUENCE SET; Schema: flashsale; Owner: -
--

SELECT pg_catalog.setval('flashsale.sales_key_seq', 2, true);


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
-- Name: deliveries deliveries_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.deliveries
    ADD CONSTRAINT deliveries_key PRIMARY KEY (event);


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
-- Name: items items_key; Type: CONSTRAINT; Schema: flashsale; Owner: -
--

ALTER TABLE ONLY flashsale.items
    ADD CONSTRAINT items_key PRIMARY KEY (sale, number);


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

CREATE INDEX deliveries_due ON flashsale.deliveries USING btree (next_attempt_at) WHERE (state = 'pending'::text);


--
-- Name: deliveries_failing; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX deliveries_failing ON flashsale.deliveries USING btree (event) WHERE (last_error IS NOT NULL);


--
-- Name: one_live_claim; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE UNIQUE INDEX one_live_claim ON flashsale.claims USING btree (sale, buyer, (
CASE
    WHEN (state <= 'paid'::flashsale.claim_state) THEN (0)::bigint
    ELSE "position"
END));


--
-- Name: sales_by_lane; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX sales_by_lane ON flashsale.sales USING btree (lane);


--
-- Name: sales_by_wake_at; Type: INDEX; Schema: flashsale; Owner: -
--

CREATE INDEX sales_by_wake_at ON flashsale.sales USING btree (wake_at) WHERE (wake_at IS NOT NULL);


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
-- PostgreSQL database dump complete
--

