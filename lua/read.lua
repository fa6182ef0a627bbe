-- Reads a lane's oldest entries, up to about a number of claims.
--
-- KEYS   the lane's
-- ARGV   the stream id to read after, claims wanted
-- Reply  { 1 if the limit was reached, entries as XRANGE gives them }
local after = ARGV[1]
local wanted = tonumber(ARGV[2])

-- Small, since one entry can hold a thousand claims.
local page_size = 32

local entries = {}
repeat
  local page = redis.call('XRANGE', stream_key, '(' .. after, '+', 'COUNT', page_size)
  for _, entry in ipairs(page) do
    entries[#entries + 1] = entry
    after = entry_id(entry)
    wanted = wanted - math.max(claim_count(entry), 1)
    if wanted <= 0 then return { flag(true), entries } end
  end
until #page < page_size
return { flag(false), entries }
