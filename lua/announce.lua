-- Notes that a daemon is running, and forgets those that have long been silent.
--
-- KEYS   the lane's, its fleet
-- ARGV   nothing, or the daemon's name and what it says of itself
-- Reply  for each daemon in turn, the ms since it was last heard, and what it said
local fleet_key = next_key()
local name = ARGV[1]

-- Worthless within seconds, so it is kept out of the log and the replicas.
redis.set_repl(redis.REPL_NONE)
if name then redis.call('HSET', fleet_key, name, digits(now) .. ' ' .. ARGV[2]) end

local reply = {}
local fields = redis.call('HGETALL', fleet_key)
for at = 1, #fields, 2 do
  local heard_at, description = fields[at + 1]:match('^(%d+) (.*)$')
  local silence = math.abs(now - heard_at)
  if silence > FORGET_DAEMON_MS then
    redis.call('HDEL', fleet_key, fields[at])
  elseif not name then
    reply[#reply + 1] = silence
    reply[#reply + 1] = description
  end
end
return reply
