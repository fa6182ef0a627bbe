-- Reads one sale's counters at one instant, for audits and for edits that need it to be quiet.
--
-- KEYS   the lane's, the sale's
-- ARGV   sale id
-- Reply  nil if the sale is not loaded; otherwise { head, member phase, ms that it lasts,
--        pending claims, published rows, members, { item number, units left, units pending } per item }
local sale = take_sale(ARGV[1])

local rules = load_rules(sale)
if not rules then return nil end

local units = {}
for index, item in ipairs(load_items(sale, rules)) do
  units[index] = { tonumber(rules.items[index], 16), item.left, item.pending }
end
local phase, changes_at = sale_phase(rules, ACCESS_EARLY_MEMBER)
return {
  redis.call('HGET', heads_key, sale.id),
  phase,
  changes_at - now,
  redis.call('HLEN', sale.pending_key),
  redis.call('HLEN', sale.rows_key),
  redis.call('SCARD', sale.members_key),
  units,
}
