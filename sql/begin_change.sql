BEGIN ISOLATION LEVEL READ COMMITTED;
-- By this name, other workers find and end a change whose own worker has frozen.
SET LOCAL application_name = 'flashsale change';
SET LOCAL idle_in_transaction_session_timeout = '5s';
SET LOCAL lock_timeout = '10s';
SET LOCAL statement_timeout = '20s';
-- "Won" must survive a crash, whatever the server's default.
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
