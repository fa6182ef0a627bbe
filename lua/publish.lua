-- Applies the ledger's changed rows to the gate, if the gate is still where the worker saw it.
--
-- KEYS   the lane's, the sale's, its parked entries, the lane's removed sales
-- ARGV   as named below, then n slots, then n rows. In their place may stand a buyer and BLOCK or
--        UNBLOCK, a member and JOIN or LEAVE, or an erased buyer's slot and VACATE
-- Reply  1, or 0 if the head has moved or entries are still parked
local sale = take_sale(ARGV[2])
local parked_key = next_key()
local removed_key = next_key()
local expected_head = ARGV[3]
local new_head = ARGV[4]
local start = ARGV[5]
-- Three JSON documents, all empty while more pages follow. With `new_clock`, the rules and the
-- listing stay as they are, and `stocks` has only the items that changed.
local new_rules = ARGV[6]
local listing = ARGV[7]
local stocks = ARGV[8]
-- HOLDER_MARK_BYTES per row; rows come first.
local holder_marks = ARGV[9]
local has_several = ARGV[10] == '1'
local new_clock = ARGV[11]
local before_slots = 11
local count = (#ARGV - before_slots) / 2
local before_rows = before_slots + count

if (redis.call('HGET', heads_key, sale.id) or '') ~= expected_head then return 0 end
if redis.call('EXISTS', parked_key) == 1 then return 0 end

local kept_rules = new_clock ~= '' and load_rules(sale)
if new_clock ~= '' and not kept_rules then return 0 end

local must_announce = false

local function start_over()
  if start == START_REPLACE then redis.call('UNLINK', unpack(sale.keys)) end
  redis.call('UNLINK', sale.rows_key, sale.blocked_key, sale.members_key)
  redis.call('HDEL', sale.state_key, 'rules')
  redis.call('HDEL', removed_key, sale.id)
  must_announce = true
end

-- Buyers whom this gate never admitted, because it lost data, are holders all the same.
local function mark_new_holders(slots, indexes)
  local marks = {}
  for at, row in ipairs(redis.call('HMGET', sale.rows_key, unpack(slots))) do
    local mark_end = indexes[at] * HOLDER_MARK_BYTES
    if not row then marks[#marks + 1] = holder_marks:sub(mark_end - HOLDER_MARK_BYTES + 1, mark_end) end
  end
  if #marks > 0 then
    redis.call('APPEND', sale.holders_key, table.concat(marks))
    must_announce = true
  end
end

-- Per item and quantity, the number of pending claims cleared, and one of their records.
local cleared_counts = {}
local cleared_examples = {}

local list_edits = {
  [BLOCK] = { command = 'SADD', key = sale.blocked_key },
  [UNBLOCK] = { command = 'SREM', key = sale.blocked_key },
  [JOIN] = { command = 'SADD', key = sale.members_key },
  [LEAVE] = { command = 'SREM', key = sale.members_key },
  [VACATE] = { command = 'HDEL', key = sale.rows_key },
}

local function apply_rows(first, last)
  local arguments = ARGV
  local pendings = redis.call('HMGET', sale.pending_key, unpack(ARGV, before_slots + first, before_slots + last))
  local cleared = {}
  local shown = {}
  local shown_length = 0
  local not_pending = {}
  local not_pending_indexes = {}
  for index = first, last do
    local slot = arguments[before_slots + index]
    local row = arguments[before_rows + index]
    local pending = pendings[index - first + 1]
    local list_edit = list_edits[row]
    if list_edit then
      redis.call(list_edit.command, list_edit.key, slot)
    else
      -- Also for a pending claim, whose number an erasure may have dropped meanwhile.
      if has_several then note_number(sale, slot) end
      if not pending then
        not_pending[#not_pending + 1] = slot
        not_pending_indexes[#not_pending] = index
      elseif row:find(pending:sub(CLAIM_ID_FIRST, CLAIM_ID_LAST), 1, true) == 1 then
        local choice = pending:sub(ITEM_FIRST, QUANTITY_LAST)
        cleared[#cleared + 1] = slot
        cleared_counts[choice] = (cleared_counts[choice] or 0) + 1
        cleared_examples[choice] = pending
      end
      -- A void row only clears its pending claim.
      if row:sub(LETTER_AT, LETTER_AT) ~= ROW_VOID then
        shown[shown_length + 1] = slot
        shown[shown_length + 2] = row
        shown_length = shown_length + 2
      end
    end
  end
  if #not_pending > 0 then mark_new_holders(not_pending, not_pending_indexes) end
  if shown_length > 0 then redis.call('HSET', sale.rows_key, unpack(shown)) end
  if #cleared > 0 then redis.call('HDEL', sale.pending_key, unpack(cleared)) end
end

-- Until the last page brings the new stock, `left` stays as it was.
local function lower_pending_units()
  for choice, record in pairs(cleared_examples) do
    local number = item_number(record)
    local item = load_item(sale, number)
    if item then
      item.pending = math.max(item.pending - cleared_counts[choice] * quantity_of(record), 0)
      redis.call('HSET', sale.state_key, number, encode_item(item))
    end
  end
end

-- Fields and values for the sale's state, written together at the end.
local state_fields = {}

local function set_state(field, value)
  state_fields[#state_fields + 1] = field
  state_fields[#state_fields + 1] = value
end

-- Whoever the old rules refused stays refused until every edge has seen the new ones.
local function hold_reopening(old_rules)
  local public_phase = sale_phase(old_rules, ACCESS_PUBLIC)
  local member_phase = sale_phase(old_rules, ACCESS_EARLY_MEMBER)
  set_state('hold', cjson.encode({
    [ACCESS_PUBLIC] = public_phase,
    [ACCESS_EARLY_MEMBER] = member_phase,
    ends_at = now + REOPEN_HOLD_MS,
  }))
end

-- An edge that still shows a removed item must not get a claim for it admitted.
local function drop_removed_items(old_rules, rules)
  local kept = {}
  for _, number in ipairs(rules.items) do
    kept[number] = true
  end
  for _, number in ipairs(old_rules.items) do
    if not kept[number] then redis.call('HDEL', sale.state_key, number, WAITLIST_GAPS_FIELD .. number) end
  end
end

-- An entry is deleted only after its rows are published. Once the sale's last entry has gone,
-- whatever still looks pending belonged to one that was set aside. Says whether claims are pending.
local function drop_stranded_claims()
  local last_entry_field = LANE_LAST_ENTRY .. sale.id
  local last_entry = redis.call('HGET', lane_key, last_entry_field) or '+'
  local has_entries = #redis.call('XRANGE', stream_key, '-', last_entry, 'COUNT', 1) > 0
  if not has_entries then redis.call('UNLINK', sale.pending_key) end
  local has_pending = redis.call('EXISTS', sale.pending_key) == 1
  if not has_pending then redis.call('HDEL', lane_key, last_entry_field) end
  return has_pending
end

local function looks_different(rules, before, after)
  return is_empty(rules, before) ~= is_empty(rules, after)
    or is_standby_only(rules, before) ~= is_standby_only(rules, after)
    or before.first_in_line ~= after.first_in_line
end

local function apply_stocks(rules, was_loaded, has_pending)
  local new_stocks = cjson.decode(stocks)
  if #new_stocks == 0 then return end
  local numbers = {}
  for index, stock in ipairs(new_stocks) do
    numbers[index] = stock[1]
  end
  local old_texts = redis.call('HMGET', sale.state_key, unpack(numbers))
  for index, stock in ipairs(new_stocks) do
    local number, room, standby_room, attainable, price, first_in_line, waitlist_gaps = unpack(stock)
    if waitlist_gaps ~= cjson.null then set_state(WAITLIST_GAPS_FIELD .. number, waitlist_gaps) end
    local before = decode_item(old_texts[index])
    local pending = has_pending and before and before.pending or 0
    local item = {
      left = room - pending,
      pending = pending,
      attainable = attainable,
      price = price,
      opens_at = 0,
      standby_room = standby_room,
      first_in_line = first_in_line,
    }
    local was_empty = before and is_empty(rules, before)
    if before and looks_different(rules, before, item) then must_announce = true end

    local is_added = was_loaded and not before
    if is_added or (was_empty and not is_empty(rules, item)) then
      item.opens_at = now + REOPEN_HOLD_MS
    elseif before and is_holding_until(before.opens_at) then
      item.opens_at = before.opens_at
    end
    local text = encode_item(item)
    if text ~= old_texts[index] then set_state(number, text) end
  end
end

local function apply_rules()
  local old_rules = load_rules(sale)
  local rules = cjson.decode(new_rules)
  rules.is_entering = now < rules.draw_at
  set_state('rules', new_rules)
  if not old_rules or old_rules.digest ~= rules.digest then
    set_state('listing', listing)
    must_announce = true
    if old_rules then
      hold_reopening(old_rules)
      drop_removed_items(old_rules, rules)
    end
  elseif old_rules.hold ~= NO_HOLD and not is_holding_until(old_rules.hold.ends_at) then
    redis.call('HDEL', sale.state_key, 'hold')
  end
  apply_stocks(rules, old_rules ~= nil, drop_stranded_claims())
end

local function apply_changed_stocks()
  local rules_text = redis.call('HGET', sale.state_key, 'rules')
  set_state('rules', (rules_text:gsub('"clock":%-?%d+', '"clock":' .. new_clock, 1)))
  apply_stocks(kept_rules, true, true)
end

if start ~= START_CONTINUE then start_over() end
for first = 1, count, MAX_PAIRS do
  apply_rows(first, math.min(first + MAX_PAIRS - 1, count))
end
lower_pending_units()
if new_rules ~= '' then apply_rules() end
if kept_rules then apply_changed_stocks() end
if #state_fields > 0 then redis.call('HSET', sale.state_key, unpack(state_fields)) end
redis.call('HSET', heads_key, sale.id, new_head)
redis.call('HDEL', lane_key, LANE_HALTED .. sale.id)
if must_announce then announce(sale.id) end
return 1
