-- $1: sale key, $2: group, $3: version, $4: buyers. Gives those who were not members yet.
INSERT INTO flashsale.members AS m (sale, group_name, version, is_member, buyer, position)
SELECT $1, $2, $3, true, buyer, -n FROM unnest($4) WITH ORDINALITY AS b (buyer, n)
ON CONFLICT ON CONSTRAINT members_key
DO UPDATE SET is_member = true, version = excluded.version, position = excluded.position WHERE NOT m.is_member
RETURNING buyer
