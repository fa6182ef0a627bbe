-- Moves a halted sale's entries out of the lane's way, until they can be settled.
--
-- KEYS   the lane's, the sale's, its parked entries
-- ARGV   owner, sale id, then a receipt
-- Reply  1, or 0 if the sale is not halted
local sale = take_sale(ARGV[2])
local parked_key = next_key()

if redis.call('HEXISTS', lane_key, LANE_HALTED .. sale.id) == 0 then return 0 end

local parked = {}
for _, entry in ipairs(entries_on_receipt(3)) do
  if entry_field(entry, ENTRY_SALE) == sale.id then
    redis.call('XADD', parked_key, '*', unpack(entry_fields(entry)))
    parked[#parked + 1] = entry
  end
end
delete_entries(parked)
return 1
