-- Logs that sessions have ended, for as long as they could still be used.
--
-- KEYS   the lane's, its sign-outs
-- ARGV   the sessions' marks
-- Reply  1, or 0 if the log is full
local sign_outs_key = next_key()

redis.call('XTRIM', sign_outs_key, 'MINID', '~', digits(now - SESSION_LIFETIME_MS))
if redis.call('XLEN', sign_outs_key) >= MAX_SIGN_OUTS then return 0 end
for _, mark in ipairs(ARGV) do
  redis.call('XADD', sign_outs_key, '*', 'session', mark)
end
return 1
