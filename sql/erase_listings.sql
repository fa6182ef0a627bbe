-- $1: sale key, $2: the spellings of one buyer's id. Gives what it deleted; a null group is the block list.
WITH blocks AS (DELETE FROM flashsale.blocks WHERE sale = $1 AND buyer = ANY ($2) RETURNING buyer),
members AS (DELETE FROM flashsale.members WHERE sale = $1 AND buyer = ANY ($2) RETURNING group_name, buyer, is_member)
SELECT group_name, buyer, is_member FROM members UNION ALL SELECT NULL, buyer, false FROM blocks
