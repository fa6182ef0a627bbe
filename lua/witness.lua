-- Reads whose the lane is, and the last that it saw of some sales.
--
-- KEYS   the lane's, its removed sales
-- ARGV   sale ids
-- Reply  { the owner or nil, then per sale { its head or nil, the note of its removal or nil,
--        1 if it is halted } }
local removed_key = next_key()

local reply = { redis.call('HGET', lane_key, LANE_OWNER) }
for index, sale_id in ipairs(ARGV) do
  local head = redis.call('HGET', heads_key, sale_id)
  local removal = not head and redis.call('HGET', removed_key, sale_id)
  reply[1 + index] = { head, removal, redis.call('HEXISTS', lane_key, LANE_HALTED .. sale_id) }
end
return reply
