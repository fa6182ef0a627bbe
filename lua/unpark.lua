-- Puts some of a sale's parked entries back into the lane's stream, oldest first.
--
-- KEYS   the lane's, the sale's, its parked entries
-- ARGV   owner, sale id
-- Reply  1 if more are parked
local sale = take_sale(ARGV[2])
local parked_key = next_key()

local page_size = 256

for _, entry in ipairs(redis.call('XRANGE', parked_key, '-', '+', 'COUNT', page_size)) do
  local new_id = redis.call('XADD', stream_key, '*', unpack(entry_fields(entry)))
  redis.call('HSET', lane_key, LANE_LAST_ENTRY .. sale.id, new_id)
  redis.call('HINCRBY', lane_key, LANE_BACKLOG, digits(claim_count(entry)))
  redis.call('XDEL', parked_key, entry_id(entry))
end
if redis.call('XLEN', parked_key) > 0 then return 1 end
redis.call('UNLINK', parked_key)
return 0
