-- A sale's keys, rules, items and records. Each helper takes the sale that it works on.

-- The sale whose keys come next.
local function take_sale(id)
  local first_key = keys_taken + 1
  local sale = {
    id = id,
    state_key = next_key(),
    rows_key = next_key(),
    pending_key = next_key(),
    blocked_key = next_key(),
    holders_key = next_key(),
    numbers_key = next_key(),
    withdrawals_key = next_key(),
    members_key = next_key(),
  }
  sale.keys = { unpack(KEYS, first_key, keys_taken) }
  return sale
end

-- A hold keeps the phases from before an edit for a moment: see publish.lua.
local NO_HOLD = { ends_at = 0 }

-- The sale's rules, or nil while it is not loaded.
local function load_rules(sale)
  local text, hold = unpack(redis.call('HMGET', sale.state_key, 'rules', 'hold'))
  if not text then return nil end
  local rules = cjson.decode(text)
  -- Without this, an evicted key would read as "nobody has won".
  if rules.has_rows and redis.call('EXISTS', sale.rows_key) == 0 then return nil end
  rules.hold = hold and cjson.decode(hold) or NO_HOLD
  rules.is_entering = now < rules.draw_at
  return rules
end

-- A hold that ends further off than holds last was set by a clock that has since been put back.
local function is_holding_until(ends_at)
  return now < ends_at and ends_at <= now + REOPEN_HOLD_MS
end

-- The phase for ACCESS_PUBLIC or ACCESS_EARLY_MEMBER, and when it may next change.
local function sale_phase(rules, access)
  local starts_at = access == ACCESS_EARLY_MEMBER and rules.early_at or rules.starts_at
  if now < rules.visible_at then return PHASE_HIDDEN, rules.visible_at end
  if now >= rules.ends_at then return PHASE_ENDED, NEVER end
  if rules.paused_at > 0 then return PHASE_PAUSED, rules.ends_at end
  if now < starts_at then return PHASE_UPCOMING, starts_at end
  if is_holding_until(rules.hold.ends_at) and rules.hold[access] ~= PHASE_OPEN then
    return rules.hold[access], rules.hold.ends_at
  end
  return PHASE_OPEN, rules.is_entering and rules.draw_at or rules.ends_at
end

-- Why the sale admits nobody with this access, or nil.
local function closed_verdict(rules, access)
  local phase = sale_phase(rules, access)
  if phase == PHASE_HIDDEN then return VERDICT_NOT_FOUND end
  if access ~= ACCESS_PUBLIC and access ~= ACCESS_EARLY_MEMBER then return VERDICT_NOT_ELIGIBLE end
  if phase == PHASE_UPCOMING then return VERDICT_NOT_STARTED end
  if phase == PHASE_PAUSED then return VERDICT_PAUSED end
  if phase == PHASE_ENDED then return VERDICT_ENDED end
  return nil
end

-- How far pauses and outages have moved deadlines.
local function held_ms(rules)
  local stopped_at = rules.clock_stopped_at or rules.paused_at
  return rules.held_ms + (stopped_at > 0 and now - stopped_at or 0)
end

local function decode_item(text)
  if not text then return nil end
  -- Version 0.1.0 wrote only the first five.
  local left, pending, attainable, price, opens_at, standby_room, first_in_line =
    text:match('(%S+) (%S+) (%S+) (%S+) (%S+) ?(%S*) ?(%S*)')
  return {
    left = tonumber(left),
    pending = tonumber(pending),
    attainable = tonumber(attainable),
    -- Stays text: it may have more digits than Lua keeps.
    price = price,
    opens_at = tonumber(opens_at),
    -- The last so many of the units left are places on the waiting list.
    standby_room = tonumber(standby_room) or 0,
    first_in_line = tonumber(first_in_line) or 1,
  }
end

local function encode_item(item)
  return string.format('%d %d %d %s %d %d %d',
    item.left, item.pending, item.attainable, item.price, item.opens_at, item.standby_room, item.first_in_line)
end

local function load_item(sale, number)
  return decode_item(redis.call('HGET', sale.state_key, number))
end

-- In the order of `rules.items`.
local function load_items(sale, rules)
  local items = redis.call('HMGET', sale.state_key, unpack(rules.items))
  for index, text in ipairs(items) do
    items[index] = decode_item(text) or false
  end
  return items
end

-- A draw takes any number of entries.
local function is_empty(rules, item)
  local units = rules.is_entering and item.attainable or item.left
  return units <= 0
end

local function is_standby_only(rules, item)
  return not rules.is_entering and item.left <= item.standby_room
end

local function is_sold_out(rules, item)
  return is_empty(rules, item) or is_holding_until(item.opens_at)
end

-- `batch` comes first, since a receipt knows the entry by it. Further fields follow as names and values.
local function append_entry(batch, kind, sale, uid, count, ...)
  return redis.call('XADD', stream_key, '*',
    ENTRY_BATCH, batch,
    ENTRY_COUNT, digits(count),
    ENTRY_KIND, kind,
    ENTRY_SALE, sale.id,
    ENTRY_UID, uid,
    ENTRY_AT, digits(now),
    ...)
end

local function claim_id(record)
  return record:sub(CLAIM_ID_FIRST, CLAIM_ID_LAST)
end

local function item_number(record)
  return record:sub(ITEM_FIRST, ITEM_LAST)
end

local function quantity_of(record)
  return tonumber(record:sub(QUANTITY_FIRST, QUANTITY_LAST), 16)
end

-- A pending record's access, or a row's status.
local function letter_of(record)
  return record:sub(LETTER_AT, LETTER_AT)
end

local function with_letter(record, letter)
  return record:sub(1, LETTER_AT - 1) .. letter .. record:sub(LETTER_AT + 1)
end

local function is_live(row)
  return row and LIVE_ROWS:find(letter_of(row), 1, true) ~= nil
end
