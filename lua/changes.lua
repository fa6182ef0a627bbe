-- Tells an edge which of a lane's sales to read again.
--
-- KEYS   the lane's
-- ARGV   id and stamp of the last change that the edge saw, or two empty strings
-- Reply  { now, 1 if the lane is loaded, id and stamp of the newest change,
--        1 if these are all its sales, sale ids }
local last_id = ARGV[1]
local last_stamp = ARGV[2]

local is_loaded = redis.call('HEXISTS', lane_key, LANE_LOADED)
local changes = last_id ~= '' and redis.call('XRANGE', changes_key, last_id, '+') or {}

-- Without the change that the edge last saw, the log was trimmed, flushed or rolled back.
local oldest = changes[1]
if not oldest or entry_id(oldest) ~= last_id or first_value(oldest) ~= last_stamp then
  local newest = newest_entry(changes_key)
  local newest_id = newest and entry_id(newest) or ''
  local newest_stamp = newest and first_value(newest) or ''
  return { now, is_loaded, newest_id, newest_stamp, flag(true), redis.call('HKEYS', heads_key) }
end

local sale_ids = {}
for index = 2, #changes do
  -- A change has one field, named after its sale.
  sale_ids[index - 1] = entry_fields(changes[index])[1]
end
local newest = changes[#changes]
return { now, is_loaded, entry_id(newest), first_value(newest), flag(false), sale_ids }
