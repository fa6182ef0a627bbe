-- Reads what a batch of buyers hold in one sale.
-- See lib/batch.lua.
--
-- KEYS   the lane's, the sale's
-- ARGV   sale id, uid, aliases for lib/lists.lua, the access that each token gives, buyers
-- Reply  nil if the sale is not loaded; otherwise { held ms, 1 if a draw is undecided,
--        an access per buyer or '' without lists, { for each item waited for, its number, first place and gaps },
--        then per buyer nil or their one record, or where they may have several,
--        { orders ended, then numbers and records in turn } }
local sale = take_sale(ARGV[1])
local uid = ARGV[2]
local aliases = ARGV[3]
local by_token = ARGV[4]
local buyers = { unpack(ARGV, 5) }

local rules = load_rules(sale)
if not rules or rules.uid ~= uid then return nil end

local accesses = has_lists(rules) and access_by_lists(sale, rules, buyers, aliases, function(index)
  return by_token:sub(index, index)
end)
local fronts = {}
local has_front = {}

local function noting_its_line(record)
  local letter = record and letter_of(record)
  local number = (letter == ROW_STANDBY or letter == ROW_ENTRANT) and item_number(record)
  if number and not has_front[number] then
    has_front[number] = true
    fronts[#fronts + 1] = tonumber(number, 16)
    -- In the middle of a publish, a row can be ahead of its item.
    local item = load_item(sale, number)
    fronts[#fronts + 1] = item and item.first_in_line or 1
    fronts[#fronts + 1] = redis.call('HGET', sale.state_key, WAITLIST_GAPS_FIELD .. number) or '[]'
  end
  return record
end

local reply = { held_ms(rules), flag(rules.drawing), table.concat(accesses or {}), fronts }
local before_buyers = #reply

if not rules.has_several then
  local rows = redis.call('HMGET', sale.rows_key, unpack(buyers))
  local pendings = redis.call('HMGET', sale.pending_key, unpack(buyers))
  for index = 1, #buyers do
    reply[before_buyers + index] = noting_its_line(shown_record(rows[index], pendings[index]))
  end
  return reply
end

local accounts = load_accounts(sale, buyers)
for index, buyer in ipairs(buyers) do
  local account = accounts[buyer]
  local fields = { account.ended_orders }
  for number, record in pairs(account.records) do
    fields[#fields + 1] = number
    fields[#fields + 1] = noting_its_line(record)
  end
  reply[before_buyers + index] = fields
end
return reply
