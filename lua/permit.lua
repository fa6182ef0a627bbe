-- Decides whether a batch of buyers may have a challenge or a path: the limit that all edges
-- share, the sale's phase, and each challenge's single attempt.
-- See lib/batch.lua.
--
-- KEYS   the lane's, the sale's, then two hashes of counters and used challenges: recent, older
-- ARGV   sale id, uid, aliases for lib/lists.lua, n buyers, n requests. A request has its route, its
--        buyer's fingerprint, its access and its limit per window, then its challenge if it has one
-- Reply  nil if the sale is not loaded; otherwise per request a verdict, or the milliseconds to wait
local sale = take_sale(ARGV[1])
local recent_key = next_key()
local older_key = next_key()
local uid = ARGV[2]
local aliases = ARGV[3]
local before_buyers = 3
local count = (#ARGV - before_buyers) / 2
local before_requests = before_buyers + count

local buyers = { unpack(ARGV, before_buyers + 1, before_requests) }

local rules = load_rules(sale)
if not rules or rules.uid ~= uid then return nil end

-- A field lives for one to two generations.
local function start_generation_if_due()
  local ms_left = redis.call('PTTL', recent_key)
  if ms_left >= 0 and ms_left < PERMIT_GENERATION_MS then
    redis.call('UNLINK', older_key)
    redis.call('RENAME', recent_key, older_key)
    redis.call('PEXPIRE', older_key, PERMIT_GENERATION_MS)
  end
end

local function stock_verdict()
  for _, number in ipairs(rules.items) do
    if not is_sold_out(rules, load_item(sale, number)) then return VERDICT_ALLOWED end
  end
  return VERDICT_SOLD_OUT
end

start_generation_if_due()

-- Per request, the fields of its counter and of its challenge.
local counters = {}
local challenges = {}
local fields = {}
for index = 1, count do
  local request = ARGV[before_requests + index]
  -- By fingerprint, so that no counter keeps an erased buyer's id.
  counters[index] = request:sub(PERMIT_ROUTE_AT, PERMIT_ACCESS_AT - 1)
  challenges[index] = #request >= PERMIT_CHALLENGE_AT and '!' .. request:sub(PERMIT_CHALLENGE_AT)
  fields[#fields + 1] = counters[index]
  if challenges[index] then fields[#fields + 1] = challenges[index] end
end

local recent = redis.call('HMGET', recent_key, unpack(fields))
local older = redis.call('EXISTS', older_key) == 1 and redis.call('HMGET', older_key, unpack(fields)) or {}
local stored = {}
for index, field in ipairs(fields) do
  stored[field] = recent[index] or older[index]
end

local writes = {}

local function store(field, value)
  stored[field] = value
  writes[#writes + 1] = field
  writes[#writes + 1] = value
end

local accounts

-- Only a buyer who would otherwise be refused needs looking up as a holder.
local function holds_live_claim(index)
  accounts = accounts or load_accounts(sale, buyers)
  return accounts[buyers[index]].live_units > 0
end

-- A counter is the end of the buyer's window, then the requests made in it.
local new_window_end = digits(now + PERMIT_WINDOW_MS)
local time_width = #new_window_end

local function read_counter(counter)
  if not counter then return new_window_end, 0 end
  local window_end = counter:sub(1, time_width)
  local ms_left = window_end - now
  -- A window that seems longer than windows are was opened by a clock that has been put back.
  if ms_left <= 0 or ms_left > PERMIT_WINDOW_MS then return new_window_end, 0 end
  return window_end, tonumber(counter:sub(time_width + 1))
end

local function spend(index, limit)
  local window_end, used = read_counter(stored[counters[index]])
  if used >= limit then return window_end - now end
  -- Printing a number is slow, and most requests are their buyer's first.
  store(counters[index], window_end .. (used == 0 and '1' or used + 1))
  local challenge = challenges[index]
  if not challenge then return VERDICT_ALLOWED end
  local was_used = stored[challenge]
  store(challenge, '1')
  return was_used and VERDICT_CHALLENGE_USED or VERDICT_ALLOWED
end

local open_verdict = stock_verdict()
local verdict_by_access = {}

local function access_by_token(index)
  return ARGV[before_requests + index]:sub(PERMIT_ACCESS_AT, PERMIT_ACCESS_AT)
end

local accesses = has_lists(rules) and access_by_lists(sale, rules, buyers, aliases, access_by_token)

local reply = {}
for index = 1, count do
  local request = ARGV[before_requests + index]
  local access = accesses and accesses[index] or access_by_token(index)
  local verdict = verdict_by_access[access] or closed_verdict(rules, access) or open_verdict
  verdict_by_access[access] = verdict
  if verdict == VERDICT_ALLOWED or holds_live_claim(index) then
    verdict = spend(index, request:byte(PERMIT_LIMIT_AT))
  end
  reply[index] = verdict
end
if #writes > 0 then
  redis.call('HSET', recent_key, unpack(writes))
  redis.call('PEXPIRE', recent_key, 2 * PERMIT_GENERATION_MS, 'NX')
end
return reply
