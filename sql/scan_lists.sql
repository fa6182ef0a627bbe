-- Entries of any list, present or past, that are one of $1 or may spell the mailbox name $2 another way.
SELECT DISTINCT s.id, buyer FROM (
    SELECT sale, buyer FROM flashsale.blocks UNION ALL SELECT sale, buyer FROM flashsale.members
) entry JOIN flashsale.sales s ON s.key = entry.sale
WHERE buyer = ANY ($1) OR replace(split_part(split_part(lower(buyer), '@', 1), '+', 1), '.', '') = $2
