-- For scripts with which a worker changes the gate. Their first argument is its ledger's identity,
-- and they fail with NOT_OWNER, before anything else, unless the lane belongs to that ledger.

if redis.call('HGET', lane_key, LANE_OWNER) ~= ARGV[1] then
  return redis.error_reply(NOT_OWNER .. ' the lane belongs to another ledger')
end
