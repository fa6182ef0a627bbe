-- $1: a claim's position. Whether the gate shows another claim in its slot.
SELECT FROM flashsale.claims own JOIN flashsale.claims other USING (sale, buyer, claim_number)
WHERE own.position = $1 AND other.state <> 'void' AND (other.version, other.position) > (own.version, own.position)
LIMIT 1
