-- Records that an edge can show this lane's results, and reads the log of sessions that have ended.
--
-- KEYS   the lane's, its presence, its sign-outs
-- ARGV   '1' if the caller is an edge that is serving, the id of the last sign-out that it read
-- Reply  { the id to go on from, up to SIGN_OUTS_PAGE marks of sessions, 1 if the log has lost the
--        caller's last entry and is read from its start, ms since a worker reached the ledger or 0 }
local presence_key = next_key()
local sign_outs_key = next_key()
local is_serving = ARGV[1] == '1'
local last_id = ARGV[2]
local start_id = '0-0'

if is_serving then
  -- Worthless within seconds, so it is kept out of the log and the replicas.
  redis.set_repl(redis.REPL_NONE)
  redis.call('HSET', presence_key, PRESENCE_EDGE, digits(now))
end

local ledger_silence = now - (redis.call('HGET', presence_key, PRESENCE_LEDGER) or now)

local newest = newest_entry(sign_outs_key)
if (newest and entry_id(newest) or start_id) == last_id then return { last_id, {}, 0, ledger_silence } end

local is_reset = last_id ~= start_id and #redis.call('XRANGE', sign_outs_key, last_id, last_id) == 0
if is_reset then last_id = start_id end

local marks = {}
for index, entry in ipairs(redis.call('XRANGE', sign_outs_key, '(' .. last_id, '+', 'COUNT', SIGN_OUTS_PAGE)) do
  marks[index] = first_value(entry)
  last_id = entry_id(entry)
end
return { last_id, marks, flag(is_reset), ledger_silence }
