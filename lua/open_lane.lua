-- Declares a lane loaded, after which edges answer 404 for sales that it lacks.
--
-- KEYS   the lane's
-- ARGV   owner, then the ids of all the lane's sales
-- Reply  1, or 0 if one is missing, as after another flush
for at = 2, #ARGV do
  if redis.call('HEXISTS', heads_key, ARGV[at]) == 0 then return 0 end
end
redis.call('HSET', lane_key, LANE_LOADED, '1')
announce('')
return 1
