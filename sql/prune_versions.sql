-- Deletes up to $2 rows of versions that lie more than $1 behind their sale's.
DELETE FROM flashsale.versions WHERE ctid = ANY (ARRAY(
    SELECT old.ctid FROM flashsale.sales s, LATERAL (
        SELECT ctid FROM flashsale.versions WHERE sale = s.key AND version <= s.version - $1 ORDER BY version LIMIT $2
    ) old
    WHERE s.version > $1 AND s.halted IS NULL LIMIT $2
))
