-- Workers of the previous version may be running. A short lock timeout and a retry is quicker than
-- Postgres detecting a deadlock and failing one of their transactions.
SET LOCAL lock_timeout = '300ms';

-- Two URLs name the same checkout if they differ only in case, query, default port or final slash.
CREATE FUNCTION flashsale.normalize_checkout_url(url text) RETURNS text LANGUAGE sql IMMUTABLE STRICT
RETURN rtrim(regexp_replace(lower(regexp_replace(url, '[?#].*', '')), '^(https://[^/]*):443(?=/|$)|^(http://[^/]*):80(?=/|$)', '\1\2'), '/');

-- `Progress` in src/sale/record.rs describes all but `checkout`.
ALTER TABLE flashsale.sales
    ADD checkout text GENERATED ALWAYS AS (flashsale.normalize_checkout_url(definition ->> 'checkout_url')) STORED,
    ADD clock_stopped_at timestamptz,
    ADD is_unverified boolean NOT NULL DEFAULT false,
    ADD standby_held_ms bigint NOT NULL DEFAULT 0,
    ADD notification_delay_until timestamptz;
UPDATE flashsale.sales SET standby_held_ms = held_ms WHERE held_ms <> 0;
CREATE INDEX sales_by_checkout ON flashsale.sales (checkout) WHERE checkout IS NOT NULL;
CREATE INDEX stopped_sales ON flashsale.sales (lane) WHERE clock_stopped_at IS NOT NULL OR is_unverified;

-- See `PendingStep` in src/sale/claim.rs.
ALTER TABLE flashsale.claims ADD pending_step text;

-- One row per checkout that has sent a heartbeat.
CREATE TABLE flashsale.checkouts (
    url text CONSTRAINT checkouts_key PRIMARY KEY,
    seen_at timestamptz NOT NULL,
    -- The last heartbeat with `ok`, or else the first heartbeat.
    ok_at timestamptz NOT NULL,
    -- The daemon that sent it. Only that daemon's failure sets `is_failing`, since others may still work.
    ok_by text,
    is_failing boolean NOT NULL,
    timeout interval NOT NULL,
    failed_at timestamptz,
    detail text,
    -- Null unless the checkout reports payments and reconciles them.
    provider text,
    price_limits jsonb NOT NULL,
    reconciled_at timestamptz,
    reconciled_instance text,
    -- The keys of sales that refused a report of that reconciliation, because they were halted.
    deferred_sales integer[] NOT NULL DEFAULT '{}',
    -- The prefixes of the event types that it mails: 'order', 'claim'.
    mail_topics text[] NOT NULL,
    mail_failed_at timestamptz,
    mail_detail text
) WITH (fillfactor = 10);

-- An outage stops deadlines, and delays them for mail, for at most one day.
CREATE VIEW flashsale.checkout_health AS
SELECT c.*, is_down,
    CASE WHEN is_down AND is_recent THEN greatest(ok_at, now() - timeout) END AS stops_clock_at,
    CASE WHEN is_recent THEN ok_at END AS expiry_cutoff,
    provider IS NULL OR coalesce(reconciled_instance = (SELECT known_instance FROM flashsale.ledger), false) AS is_verified,
    mail_topics <> '{}' AND seen_at > now() - interval '1 day' AS is_mailer
FROM flashsale.checkouts c, LATERAL (
    SELECT is_failing OR ok_at < now() - timeout AS is_down, ok_at > now() - interval '1 day' AS is_recent
) derived;

-- See `PaymentEntry` in src/sale/payment/entries.rs. Rows are never deleted.
CREATE TABLE flashsale.payments (
    position bigint NOT NULL,
    amount bigint NOT NULL,
    at timestamptz NOT NULL,
    -- When a checkout may next lease this row. Null once no call to the provider is outstanding.
    next_attempt_at timestamptz,
    pays_order boolean NOT NULL DEFAULT false,
    reference text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL DEFAULT '',
    state text NOT NULL,
    provider text,
    provider_id text,
    detail text,
    CONSTRAINT payments_key PRIMARY KEY (position, reference, kind, key)
);

-- Orders that were paid before this table existed. A lowered order's earlier amount is not known.
INSERT INTO flashsale.payments (position, reference, kind, key, amount, state, pays_order, at)
SELECT position, reference, kind, key, unit_price * quantity, 'succeeded', kind = 'capture', coalesce(paid_at, now())
FROM flashsale.claims, (VALUES ('capture', ''), ('refund', 'migrated')) AS entry (kind, key)
WHERE reference IS NOT NULL AND unit_price > 0 AND (kind = 'capture' OR state = 'cancelled');

-- A shop's own confirmations are left out, for their speed. Stripe's ids are also in entries that a
-- migration or a recovery wrote, which have no provider until they are reported.
CREATE INDEX payments_by_reference ON flashsale.payments (reference)
WHERE provider IS NOT NULL OR starts_with(reference, 'pi_');
CREATE INDEX payments_due ON flashsale.payments (next_attempt_at) WHERE next_attempt_at IS NOT NULL;

-- Conditions that need an operator. See `IncidentKind` in src/sale/incident.rs.
CREATE TABLE flashsale.incidents (
    id bigint GENERATED ALWAYS AS IDENTITY CONSTRAINT incidents_key PRIMARY KEY,
    kind text NOT NULL,
    -- The payment's reference, or else the sale's or the order's id.
    subject text COLLATE "C" NOT NULL,
    sale text COLLATE "C",
    order_id text COLLATE "C",
    reference text,
    detail text NOT NULL,
    opened_at timestamptz NOT NULL DEFAULT now(),
    resolved_at timestamptz,
    -- A key's name. Null if the cause went away.
    resolved_by text,
    -- The `PaymentReport` of an order that the ledger has lost, until `sale recover` has used it.
    evidence jsonb,
    CONSTRAINT incidents_by_subject UNIQUE (subject, kind)
);
CREATE INDEX open_incidents ON flashsale.incidents (id) WHERE resolved_at IS NULL;
CREATE INDEX incident_evidence ON flashsale.incidents (sale, id) WHERE evidence IS NOT NULL;

-- The mail queue. A row names a claim and a kind of message; its content is decided when it is leased.
CREATE TABLE flashsale.notifications (
    position bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    due_at timestamptz NOT NULL DEFAULT now(),
    leased_until timestamptz,
    finished_at timestamptz,
    failure_count integer NOT NULL DEFAULT 0,
    kind text COLLATE "C" NOT NULL,
    priority integer NOT NULL GENERATED ALWAYS AS (
        CASE WHEN kind = 'won' THEN 1 WHEN kind = 'reminder' THEN 2 WHEN kind IN ('entered', 'standby', 'lost') THEN 4 ELSE 3 END
    ) STORED,
    CONSTRAINT notifications_key PRIMARY KEY (position, kind)
);
CREATE INDEX notifications_due ON flashsale.notifications (priority, due_at) WHERE finished_at IS NULL;

-- Per topic, the number of the last event that has been turned into notifications.
CREATE TABLE flashsale.notification_cursors (
    topic text CONSTRAINT notification_cursors_key PRIMARY KEY,
    last_number bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 10);
INSERT INTO flashsale.notification_cursors (topic) VALUES ('order'), ('claim');

-- Where and in which language to mail a buyer who has a claim.
CREATE TABLE flashsale.contacts (
    buyer text COLLATE "C" CONSTRAINT contacts_key PRIMARY KEY,
    contact jsonb NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now()
);

-- A copy of the gate's sign-out log, from which workers restore it after Redis loses data.
CREATE TABLE flashsale.sign_outs (
    lane integer NOT NULL,
    expires_at timestamptz NOT NULL,
    buyer_fingerprint bigint NOT NULL,
    CONSTRAINT sign_outs_key PRIMARY KEY (lane, expires_at, buyer_fingerprint)
);

-- A webhook URL's user information and query may hold secrets.
CREATE FUNCTION flashsale.redact_url(setting jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN CASE WHEN setting ->> 'url' IS NULL THEN setting ELSE setting || jsonb_build_object(
    'url', regexp_replace(regexp_replace(setting ->> 'url', '://[^/]*@', '://***@'), '\?.*', '?***')
) END;

CREATE FUNCTION flashsale.redact_history() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.before := flashsale.redact_url(NEW.before);
    NEW.after := flashsale.redact_url(NEW.after);
    RETURN NEW;
END $$;

CREATE TRIGGER redact_history BEFORE INSERT ON flashsale.history
FOR EACH ROW WHEN (NEW.sale IS NULL) EXECUTE FUNCTION flashsale.redact_history();

UPDATE flashsale.history SET before = flashsale.redact_url(before), after = flashsale.redact_url(after)
WHERE sale IS NULL;
