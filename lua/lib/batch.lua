-- Put behind the scripts that edges call for buyers. Such a script is written for one sale, and here it
-- is the function `for_sale`, whose parameter is its ARGV. One call serves all of a lane's sales.
--
-- KEYS   the lane's, then each sale's
-- ARGV   for each sale, the number of its arguments, and then those
-- Reply  the script's, for each sale. A sale whose keys are damaged gets nil, and fails no other
local replies = {}
local has_any_run = false
local failure
local count_at = 1
while count_at <= #ARGV do
  local last = count_at + ARGV[count_at]
  local has_run, reply = pcall(for_sale, { unpack(ARGV, count_at + 1, last) })
  replies[#replies + 1] = has_run and reply or false
  if has_run then has_any_run = true else failure = reply end
  count_at = last + 1
end
-- The edge logs it, and tells a wrong ACL by it.
if not has_any_run then error(failure, 0) end
return replies
