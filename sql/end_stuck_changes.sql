-- Postgres's own timeouts miss a client that freezes in the middle of a message.
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE application_name = 'flashsale change' AND datname = current_database() AND usename = current_user
    AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '5 seconds'
