-- Put in front of every script: the clock, and the lane whose keys come first.
--
-- Names in capitals come from src/gate/contract.rs. docs/architecture.md lists the keys.

local keys_taken = 0

local function next_key()
  keys_taken = keys_taken + 1
  return KEYS[keys_taken]
end

local lane_key = next_key()
local heads_key = next_key()
local stream_key = next_key()
local changes_key = next_key()

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- Lua would print a large number with an exponent.
local function digits(number)
  return string.format('%d', number)
end

local function flag(is_true)
  return is_true and 1 or 0
end

-- Differs between any two calls of a script.
local function stamp()
  return time[1] .. '.' .. time[2]
end

-- Tells edges to read a sale again. The stamp lets them notice a log that was rolled back.
local function announce(sale_id)
  redis.call('XADD', changes_key, 'MAXLEN', '~', CHANGES_KEPT, '*', sale_id, stamp())
end
