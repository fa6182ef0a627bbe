-- Checks one of an edge's secrets against the one that the other edges use. All are fingerprints.
--
-- KEYS   the lane's, its presence
-- ARGV   the secret's name, the edge's STANDING_, its main secret, any others that it accepts
-- Reply  1 if the edge accepts the secret in use
local presence_key = next_key()
local field = 'secret:' .. ARGV[1]
local standing = ARGV[2]
local main_secret = ARGV[3]

local in_use = redis.call('HGET', lane_key, field)
local is_accepted = false
for at = 3, #ARGV do
  is_accepted = is_accepted or ARGV[at] == in_use
end

local function may_replace()
  -- A rotation: the edge that started last knows best.
  if is_accepted then return standing == STANDING_NEW end
  if not in_use then return standing ~= STANDING_REFUSED end
  local vouched_at = redis.call('HGET', presence_key, field) or 0
  return standing == STANDING_CANDIDATE and math.abs(now - vouched_at) > SECRET_LAPSE_MS
end

if in_use ~= main_secret and may_replace() then
  redis.call('HSET', lane_key, field, main_secret)
  is_accepted = true
end
if is_accepted then
  -- Worthless within seconds, so it is kept out of the log and the replicas.
  redis.set_repl(redis.REPL_NONE)
  redis.call('HSET', presence_key, field, digits(now))
end
return flag(is_accepted)
