SELECT
    current_setting('server_version_num')::integer / 10000 AS major_version,
    clock_timestamp() AS now,
    current_setting('fsync')::boolean AS fsync,
    pg_is_in_recovery() AS is_standby,
    to_regclass('flashsale.sales') IS NOT NULL AS has_tables,
    -- A restore makes the tables first, and these objects last.
    to_regclass('flashsale.one_live_claim') IS NOT NULL
        AND to_regclass('flashsale.versions_key') IS NOT NULL
        AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = to_regclass('flashsale.claims') AND tgname = 'count_updated')
        AND EXISTS (SELECT FROM pg_constraint WHERE conrelid = to_regclass('flashsale.items') AND contype = 'f')
        AS is_whole,
    current_setting('server_encoding') AS encoding
