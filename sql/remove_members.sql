-- $1: sale key, $2: group, $3: version, $4: buyers. Gives those who were members.
-- OFFSET 0 holds the planner to one index probe per buyer.
UPDATE flashsale.members m SET is_member = false, version = $3, position = -n
FROM unnest($4) WITH ORDINALITY AS b (name, n), LATERAL (
    SELECT ctid FROM flashsale.members WHERE sale = $1 AND group_name = $2 AND buyer = name AND is_member OFFSET 0
) found
WHERE m.ctid = found.ctid
RETURNING buyer
