-- Deletes the parts of proofs that were made for a draw, and never committed.
--
-- KEYS   the lane's, the sale's, its proof
-- ARGV   owner, sale id, how the names of the committed proof's parts begin
-- Reply  nil
take_sale(ARGV[2])
local proof_key = next_key()
local kept = ARGV[3]

for _, name in ipairs(redis.call('HKEYS', proof_key)) do
  if name:sub(1, #kept) ~= kept then redis.call('HDEL', proof_key, name) end
end
return nil
