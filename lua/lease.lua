-- Renews a ledger's lease on the lane, takes the lane for it, or just says whose it is.
--
-- KEYS   the lane's, its presence
-- ARGV   the ledger's identity or '', '1' if the worker reaches the ledger, then optionally the owner
--        to take the lane from ('' for none)
-- Reply  { the owner or nil, ms since the lease was renewed or nil, ms since an edge checked in or
--        nil, 1 if the lane is loaded }
local presence_key = next_key()
local identity = ARGV[1]
local reaches_ledger = ARGV[2] == '1'
local takes_from = ARGV[3]

local owner = redis.call('HGET', lane_key, LANE_OWNER)
if takes_from == (owner or '') then
  redis.call('HSET', lane_key, LANE_OWNER, identity)
  owner = identity
end
if owner == identity then
  -- Worthless within seconds, so it is kept out of the log and the replicas.
  redis.set_repl(redis.REPL_NONE)
  redis.call('HSET', presence_key, PRESENCE_WORKER, digits(now))
  if reaches_ledger then redis.call('HSET', presence_key, PRESENCE_LEDGER, digits(now)) end
end

local function ms_since(field)
  local seen_at = redis.call('HGET', presence_key, field)
  return seen_at and math.abs(now - seen_at)
end

local is_loaded = redis.call('HEXISTS', lane_key, LANE_LOADED)
return { owner, ms_since(PRESENCE_WORKER), ms_since(PRESENCE_EDGE), is_loaded }
