BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL client_min_messages = warning;
SET LOCAL idle_in_transaction_session_timeout = '5s';
-- Workers that start together take turns. The first number spells "flsh"; lanes use 0 to 15.
SELECT pg_advisory_xact_lock(1718383464, -1);
CREATE SCHEMA IF NOT EXISTS flashsale;
CREATE TABLE IF NOT EXISTS flashsale.migrations (
    number integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);
