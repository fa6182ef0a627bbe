-- $1: sale key, $2: blocked, $3: version, $4: buyers, $5: positions
INSERT INTO flashsale.blocks (sale, blocked, version, buyer, position)
SELECT $1, $2, $3, * FROM unnest($4, $5)
ON CONFLICT ON CONSTRAINT blocks_key DO UPDATE
SET blocked = excluded.blocked, version = excluded.version, position = excluded.position
