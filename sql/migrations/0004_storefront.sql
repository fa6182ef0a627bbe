-- Workers of the previous version may be running. Giving way to them, and trying again, is quicker
-- than Postgres finding a deadlock and failing one of theirs.
SET LOCAL lock_timeout = '300ms';

-- Events of orders overtake those of claims, of which one draw can make a million. They have been
-- queued up to this number, or to `last_queued` if that is higher.
ALTER TABLE flashsale.endpoints ADD last_order_queued bigint NOT NULL DEFAULT 0;

CREATE FUNCTION flashsale.queued_through(batch_type text, last_queued bigint, last_order_queued bigint)
RETURNS bigint LANGUAGE sql IMMUTABLE STRICT
RETURN CASE WHEN batch_type LIKE 'order%' THEN greatest(last_queued, last_order_queued) ELSE last_queued END;

ALTER TABLE flashsale.deliveries ADD is_of_claim boolean NOT NULL DEFAULT false;
DROP INDEX flashsale.deliveries_due;
CREATE INDEX deliveries_due ON flashsale.deliveries (endpoint, is_of_claim, next_attempt_at)
WHERE state = 'pending';

-- Rows of `members` that only spell a listed mailbox another way, and are not counted as members.
ALTER TABLE flashsale.sales ADD member_spellings bigint NOT NULL DEFAULT 0;
