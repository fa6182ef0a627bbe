-- Takes a deleted or long finished sale out of the gate, and leaves a note of it, by which a
-- restored ledger that still has the sale is found out.
--
-- KEYS   the lane's, the sale's, its parked entries, its proof, the lane's removed sales
-- ARGV   owner, sale id, expected head, the note
-- Reply  1, or 0 if the head has moved
local sale = take_sale(ARGV[2])
local parked_key = next_key()
local proof_key = next_key()
local removed_key = next_key()
local expected_head = ARGV[3]
local note = ARGV[4]

if redis.call('HGET', heads_key, sale.id) ~= expected_head then return 0 end
redis.call('UNLINK', parked_key, proof_key, unpack(sale.keys))
redis.call('HDEL', heads_key, sale.id)
redis.call('HDEL', lane_key, LANE_LAST_ENTRY .. sale.id, LANE_HALTED .. sale.id)
redis.call('HSET', removed_key, sale.id, note)
announce(sale.id)
return 1
