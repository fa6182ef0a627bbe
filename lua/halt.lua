-- Pauses a sale whose head the ledger has forgotten. Its head, rows and pending claims stay as they
-- are: they are the evidence. The next publish ends the halt.
--
-- KEYS   the lane's, the sale's
-- ARGV   owner, sale id, expected head
-- Reply  nil if the head has moved; otherwise { the listing or nil, the rules or nil, any one row
--        or nil }
local sale = take_sale(ARGV[2])
local expected_head = ARGV[3]

if redis.call('HGET', heads_key, sale.id) ~= expected_head then return nil end

local listing, rules_text = unpack(redis.call('HMGET', sale.state_key, 'listing', 'rules'))
local is_newly_halted = redis.call('HSETNX', lane_key, LANE_HALTED .. sale.id, '1') == 1
if is_newly_halted and rules_text then
  local rules = cjson.decode(rules_text)
  if rules.paused_at == 0 then rules.paused_at = now end
  -- Makes the next publish treat its rules as a reopening.
  rules.digest = 'halted'
  redis.call('HSET', sale.state_key, 'rules', cjson.encode(rules))
  announce(sale.id)
end

local any_buyer = redis.call('HRANDFIELD', sale.rows_key)
return { listing, rules_text, any_buyer and redis.call('HGET', sale.rows_key, any_buyer) }
