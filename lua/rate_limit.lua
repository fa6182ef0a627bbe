-- The storefront's rate limiter: each token makes the next one due an interval later.
-- KEYS: a key whose TTL is the delay of the next token
-- ARGV: the interval in ms, negative to return a token; the maximum delay in ms
-- Replies: {1 if a token was acquired or else 0, its delay in ms}
local key = KEYS[1]
local interval = tonumber(ARGV[1])
local max_delay = tonumber(ARGV[2])

local delay = math.max(redis.call('PTTL', key), 0)
if interval > 0 and delay > max_delay then return { 0, delay } end
if delay + interval > 0 then
  redis.call('SET', key, '', 'PX', delay + interval)
else
  redis.call('DEL', key)
end
return { 1, delay }
