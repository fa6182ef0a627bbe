-- Entries of a stream, as XRANGE gives them.

local function entry_id(entry)
  return entry[1]
end

-- Names and values in turn.
local function entry_fields(entry)
  return entry[2]
end

local function entry_field(entry, name)
  local fields = entry_fields(entry)
  for at = 1, #fields, 2 do
    if fields[at] == name then return fields[at + 1] end
  end
  return nil
end

local function first_value(entry)
  return entry_fields(entry)[2]
end

local function claim_count(entry)
  return tonumber(entry_field(entry, ENTRY_COUNT)) or 0
end

local function oldest_entry(key)
  return redis.call('XRANGE', key, '-', '+', 'COUNT', 1)[1]
end

local function newest_entry(key)
  return redis.call('XREVRANGE', key, '+', '-', 'COUNT', 1)[1]
end

-- A receipt fills the arguments from `first`: per entry, in order, its id and its first value.
-- Ids can repeat after a failover, so an entry counts only if both match.
local function entries_on_receipt(first)
  local first_values = {}
  for at = first, #ARGV, 2 do
    first_values[ARGV[at]] = ARGV[at + 1]
  end
  local most = (#ARGV - first + 1) / 2
  local entries = {}
  for _, entry in ipairs(redis.call('XRANGE', stream_key, ARGV[first], ARGV[#ARGV - 1], 'COUNT', most)) do
    if first_values[entry_id(entry)] == first_value(entry) then entries[#entries + 1] = entry end
  end
  return entries
end

-- Takes entries out of the lane's stream and its backlog.
local function delete_entries(entries)
  if #entries == 0 then return end
  local ids = {}
  local backlog = redis.call('HGET', lane_key, LANE_BACKLOG) or 0
  for index, entry in ipairs(entries) do
    ids[index] = entry_id(entry)
    backlog = backlog - claim_count(entry)
  end
  redis.call('XDEL', stream_key, unpack(ids))
  if redis.call('XLEN', stream_key) == 0 then backlog = 0 end
  redis.call('HSET', lane_key, LANE_BACKLOG, digits(math.max(backlog, 0)))
end
