-- Stores one part of a draw's proof.
--
-- KEYS   the lane's, the sale's, its proof
-- ARGV   owner, sale id, the part's name, its bytes
-- Reply  nil
take_sale(ARGV[2])
local proof_key = next_key()

redis.call('HSET', proof_key, ARGV[3], ARGV[4])
return nil
