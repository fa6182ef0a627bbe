-- $1: positions, $2: their buyers, $3: contacts. The claim must still have that buyer, who may have
-- been erased since the contact was read.
INSERT INTO flashsale.contacts (buyer, contact)
SELECT n.buyer, contact::jsonb FROM unnest($1, $2, $3) AS n (position, buyer, contact)
WHERE (SELECT buyer FROM flashsale.claims c WHERE c.position = n.position) = n.buyer
ORDER BY n.buyer
ON CONFLICT ON CONSTRAINT contacts_key DO UPDATE SET contact = excluded.contact, updated_at = now()
