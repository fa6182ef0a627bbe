-- $1: the spellings of one buyer's id. The lists that they are on; a null group is the block list.
SELECT s.id, NULL AS group_name FROM flashsale.sales s
WHERE s.has_blocks AND EXISTS (SELECT FROM flashsale.blocks b WHERE b.sale = s.key AND buyer = ANY ($1) AND blocked OFFSET 0)
UNION ALL
SELECT s.id, name FROM flashsale.sales s, jsonb_object_keys(s.members) AS name
WHERE EXISTS (
    SELECT FROM flashsale.members m
    WHERE m.sale = s.key AND group_name = name COLLATE "C" AND buyer = ANY ($1) AND is_member OFFSET 0
)
