-- Admits a batch of claims for one sale, with a fixed number of calls per item.
-- See lib/batch.lua.
--
-- KEYS   the lane's, the sale's
-- ARGV   as named below, then n slots, then n pending records
-- Reply  nil if the sale is not loaded or the deadline has passed; otherwise
--        { held ms, 1 if a draw is undecided, 1 if the admitted enter it }, then for each claim
--        that was not admitted its index, and a verdict or the record that its slot holds
local sale = take_sale(ARGV[1])
local uid = ARGV[2]
local deadline = tonumber(ARGV[3])
local backlog_limit = tonumber(ARGV[4])
local may_repeat_a_buyer = ARGV[5] == '1'
-- HOLDER_MARK_BYTES per claim.
local holder_marks = ARGV[6]
-- Empty, or PRICE_WIDTH per claim: the price that its buyer saw, padded with spaces, or just spaces.
local stated_prices = ARGV[7]
-- See lib/lists.lua.
local aliases = ARGV[8]
local before_slots = 8
local count = (#ARGV - before_slots) / 2
local before_records = before_slots + count

local rules = load_rules(sale)
if not rules or rules.uid ~= uid or now > deadline then return nil end

local function look_up_slots(key)
  return redis.call('HMGET', key, unpack(ARGV, before_slots + 1, before_records))
end

local function buyers_of_slots()
  local buyers = {}
  for index = 1, count do
    buyers[index] = buyer_and_number(ARGV[before_slots + index])
  end
  return buyers
end

local function access_by_token(index)
  return letter_of(ARGV[before_records + index])
end

local buyers = (rules.has_several or has_lists(rules)) and buyers_of_slots()
local rows = rules.has_rows and look_up_slots(sale.rows_key)
local pendings = look_up_slots(sale.pending_key)
local accesses = has_lists(rules) and access_by_lists(sale, rules, buyers, aliases, access_by_token)
-- Each comes to count this batch's claims too.
local accounts = rules.has_several and load_accounts(sale, buyers)
local backlog = redis.call('HGET', lane_key, LANE_BACKLOG) or 0
local backlog_room = backlog_limit - backlog

-- The items asked for, by number.
local items = {}

local function item_for(record)
  local number = item_number(record)
  if not items[number] then
    local item = load_item(sale, number)
    if item then
      item.left_before = item.left
      item.was_standby_only = is_standby_only(rules, item)
    end
    items[number] = item
  end
  return items[number]
end

local function refusal_of(item, quantity, access)
  local closed = closed_verdict(rules, access)
  if closed then return closed end
  -- The edge still shows an item that has been removed.
  if not item then return VERDICT_BUSY end
  if is_sold_out(rules, item) then return VERDICT_SOLD_OUT end
  if quantity > item.attainable then return VERDICT_NOT_ENOUGH_STOCK end
  return nil
end

-- Most claims of a batch ask for the same thing, so each distinct choice is judged once.
local choices = {}

local function judge(choice_key, record)
  local item = item_for(record)
  local quantity = quantity_of(record)
  local refusal = refusal_of(item, quantity, letter_of(record))
  choices[choice_key] = { item = item, quantity = quantity, refusal = refusal }
  return choices[choice_key]
end

local function is_past_limit(account, quantity)
  if not rules.max_per_buyer then return account.live_units > 0 end
  return account.live_units + quantity > rules.max_per_buyer
end

local function saw_another_price(index, item)
  local stated = stated_prices:match('^%d+', (index - 1) * PRICE_WIDTH + 1)
  return stated and stated ~= item.price
end

local reply = { held_ms(rules), flag(rules.drawing), flag(rules.is_entering) }
local before_verdicts = #reply
-- Slots and records in turn, as HSET takes them.
local admitted = {}
local admitted_count = 0

-- This loop is most of Redis's work in a sale, so it keeps what it needs in locals.
local arguments = ARGV
local sub = string.sub
local is_entering = rules.is_entering
local has_stated_prices = stated_prices ~= ''
local admitted_here = may_repeat_a_buyer and {}
local reply_length = before_verdicts
local last_choice_key, item, quantity, refusal
for index = 1, count do
  local slot = arguments[before_slots + index]
  local record = arguments[before_records + index]
  local access = accesses and accesses[index]
  if access and access ~= letter_of(record) then record = with_letter(record, access) end
  local row = rows and rows[index]
  local held = pendings[index] or admitted_here and admitted_here[slot]
  -- A row with this claim's id means that the batch is running for the second time.
  if row and (is_live(row) or claim_id(row) == claim_id(record)) then held = row end

  local choice_key = sub(record, ITEM_FIRST, LETTER_AT)
  if choice_key ~= last_choice_key then
    local choice = choices[choice_key] or judge(choice_key, record)
    last_choice_key = choice_key
    item = choice.item
    quantity = choice.quantity
    refusal = choice.refusal
  end

  local account = accounts and accounts[buyers[index]]
  local verdict
  if held then
    verdict = held
  elseif access == ACCESS_BLOCKED then
    verdict = VERDICT_NOT_ELIGIBLE
  elseif account and is_past_limit(account, quantity) then
    verdict = VERDICT_LIMIT_REACHED
  elseif account and account.ended_orders > rules.retries or row and ended_orders(row) > rules.retries then
    verdict = VERDICT_NO_RETRIES
  elseif refusal then
    verdict = refusal
  elseif not is_entering and quantity > item.left then
    verdict = item.left > 0 and VERDICT_NOT_ENOUGH_STOCK or VERDICT_SOLD_OUT
  elseif has_stated_prices and saw_another_price(index, item) then
    verdict = VERDICT_PRICE_CHANGED
  elseif admitted_count >= backlog_room then
    verdict = VERDICT_BUSY
  end

  if verdict then
    reply[reply_length + 1] = index
    reply[reply_length + 2] = verdict
    reply_length = reply_length + 2
  else
    if is_entering then record = with_letter(record, ENTERED) end
    if admitted_here then admitted_here[slot] = record end
    if account then account.live_units = account.live_units + quantity end
    item.left = item.left - quantity
    admitted_count = admitted_count + 1
    admitted[2 * admitted_count - 1] = slot
    admitted[2 * admitted_count] = record
  end
end
if admitted_count == 0 then return reply end

local function marks_of_the_admitted()
  if admitted_count == count then return holder_marks end
  local runs = {}
  local run_start = 1
  for at = before_verdicts + 1, reply_length, 2 do
    local refused_end = reply[at] * HOLDER_MARK_BYTES
    runs[#runs + 1] = holder_marks:sub(run_start, refused_end - HOLDER_MARK_BYTES)
    run_start = refused_end + 1
  end
  return table.concat(runs) .. holder_marks:sub(run_start)
end

local item_fields = {}
local prices = {}
local must_announce = false
for number, asked in pairs(items) do
  if asked.left < asked.left_before then
    asked.pending = asked.pending + asked.left_before - asked.left
    item_fields[#item_fields + 1] = number
    item_fields[#item_fields + 1] = encode_item(asked)
    prices[#prices + 1] = number .. '=' .. asked.price
    must_announce = must_announce or is_empty(rules, asked) or is_standby_only(rules, asked) ~= asked.was_standby_only
  end
end

local first_record = admitted[2]
local entry_id = append_entry(claim_id(first_record), KIND_CLAIMS, sale, uid, admitted_count,
  ENTRY_PRICES, table.concat(prices, ' '),
  ENTRY_CLAIMS, table.concat(admitted, '\n'))
redis.call('HSET', sale.pending_key, unpack(admitted))
if accounts then
  for at = 1, #admitted, 2 do
    note_number(sale, admitted[at])
  end
end
redis.call('HSET', sale.state_key, unpack(item_fields))
redis.call('APPEND', sale.holders_key, marks_of_the_admitted())
redis.call('HSET', lane_key,
  LANE_BACKLOG, digits(backlog + admitted_count),
  LANE_LAST_ENTRY .. sale.id, entry_id)
if must_announce then announce(sale.id) end
return reply
