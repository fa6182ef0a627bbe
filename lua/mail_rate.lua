-- The send rate that all storefronts share: additive increase, multiplicative decrease.
-- KEYS: the limiter's hash
-- ARGV: `acquire` or `decrease`; the configured messages per second, or 0; the maximum delay in ms
-- Replies: {1 if a token was acquired or else 0, the delay of the next token in ms}
local key = KEYS[1]
local operation = ARGV[1]
local max_rate = tonumber(ARGV[2])
local max_delay = tonumber(ARGV[3])

local MIN_RATE = 0.2
local DECREASE_FACTOR = 0.8
-- Messages in flight are throttled together, and count as one signal.
local DECREASE_INTERVAL_MS = 500
-- Per message, so the rate grows by this share for each second at full load.
local INCREASE_PER_MESSAGE = 0.04
local STATE_TTL_MS = 600000

local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000
local state = redis.call('HMGET', key, 'rate', 'next_at', 'decreased_at', 'window_start', 'window_count')
-- Absent until the provider has throttled.
local learned_rate = tonumber(state[1])
local next_at = tonumber(state[2]) or 0
local decreased_at = tonumber(state[3]) or 0
local window_start = tonumber(state[4]) or 0
local window_count = tonumber(state[5]) or 0

local rate = learned_rate
if max_rate > 0 then rate = math.min(rate or max_rate, max_rate) end
local delay = math.max(next_at - now, 0)

if operation == 'decrease' then
  if math.abs(now - decreased_at) >= DECREASE_INTERVAL_MS then
    -- The first estimate is the number of messages in the second that was throttled.
    rate = math.max((rate or math.max(window_count, 1)) * DECREASE_FACTOR, MIN_RATE)
    redis.call('HSET', key, 'rate', rate, 'decreased_at', now)
    redis.call('PEXPIRE', key, STATE_TTL_MS)
  end
  return { 0, math.ceil(delay) }
end

if delay > max_delay then return { 0, math.ceil(delay) } end
if now - window_start >= 1000 then window_start, window_count = now, 0 end
redis.call('HSET', key, 'window_start', window_start, 'window_count', window_count + 1)
if rate then redis.call('HSET', key, 'next_at', now + delay + 1000 / rate) end
if learned_rate then redis.call('HSET', key, 'rate', rate + INCREASE_PER_MESSAGE) end
redis.call('PEXPIRE', key, STATE_TTL_MS)
return { 1, math.ceil(delay) }
