-- Reads what the worker compares with the ledger each second.
--
-- KEYS   the lane's
-- Reply  { the lane's hash, the heads, then unless the stream is empty its oldest entry's id and
--        age in ms }
local reply = { redis.call('HGETALL', lane_key), redis.call('HGETALL', heads_key) }

local oldest = oldest_entry(stream_key)
if oldest then
  -- Not from the id: ids stay ahead after a clock has been put back.
  local admitted_at = tonumber(entry_field(oldest, ENTRY_AT)) or now
  table.insert(reply, entry_id(oldest))
  table.insert(reply, math.max(now - admitted_at, 0))
end
return reply
