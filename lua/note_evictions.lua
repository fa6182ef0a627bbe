-- Records which of the server's evictions the lane has been rebuilt after.
--
-- KEYS   the lane's
-- ARGV   owner, a mark of the evictions so far
-- Reply  nil
redis.call('HSET', lane_key, LANE_EVICTIONS_HEALED, ARGV[2])
return nil
