-- Appends to the log of what buyers were answered.
--
-- KEYS   the lane's, its outcomes
-- ARGV   how many entries to keep, then for each a buyer's fingerprint and the outcome
-- Reply  1
local outcomes_key = next_key()
local kept = ARGV[1]

for at = 2, #ARGV, 2 do
  redis.call('XADD', outcomes_key, 'MAXLEN', '~', kept, '*', ARGV[at], ARGV[at + 1])
end
return 1
