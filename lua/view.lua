-- Reads what an edge keeps of one sale: its phases, its sold-out flags and, once the edge has
-- something to refuse, the holders that it lacks.
--
-- KEYS   the lane's, the sale's
-- ARGV   sale id, then what the edge has: the listing's digest, bytes of holders, the last few of them
-- Reply  { VIEW_GONE }, { VIEW_LOADING }, or { VIEW_WHOLE, digest, the listing or '' if unchanged,
--        public phase, member phase, now, when a phase or flag may change, an AVAILABILITY_ per item,
--        { each item's first place in line }, offset of the holders sent, holders, 1 if more follow }
local sale = take_sale(ARGV[1])
local known_digest = ARGV[2]
local offset = tonumber(ARGV[3])
local known_tail = ARGV[4]

local rules = load_rules(sale)
if not rules then
  local is_lane_loaded = redis.call('HEXISTS', lane_key, LANE_LOADED) == 1
  local has_head = redis.call('HEXISTS', heads_key, sale.id) == 1
  return { is_lane_loaded and not has_head and VIEW_GONE or VIEW_LOADING }
end

local public_phase, public_changes_at = sale_phase(rules, ACCESS_PUBLIC)
local member_phase, member_changes_at = sale_phase(rules, ACCESS_EARLY_MEMBER)
local changes_at = math.min(public_changes_at, member_changes_at)
local has_something_to_refuse = member_phase ~= PHASE_OPEN
local flags = {}
local fronts = {}
for index, item in ipairs(load_items(sale, rules)) do
  local sold_out = is_sold_out(rules, item)
  local when_open = is_standby_only(rules, item) and AVAILABILITY_STANDBY_ONLY or AVAILABILITY_ON_SALE
  flags[index] = sold_out and AVAILABILITY_SOLD_OUT or when_open
  fronts[index] = item.first_in_line
  has_something_to_refuse = has_something_to_refuse or sold_out
  if is_holding_until(item.opens_at) then changes_at = math.min(changes_at, item.opens_at) end
end

local holders = ''
if has_something_to_refuse then
  local tail = offset > 0 and redis.call('GETRANGE', sale.holders_key, offset - #known_tail, offset - 1)
  if tail ~= known_tail then offset = 0 end
  holders = redis.call('GETRANGE', sale.holders_key, offset, offset + HOLDERS_PAGE_BYTES - 1)
end

local listing = rules.digest ~= known_digest and redis.call('HGET', sale.state_key, 'listing') or ''
return {
  VIEW_WHOLE,
  rules.digest,
  listing,
  public_phase,
  member_phase,
  now,
  changes_at,
  table.concat(flags), fronts,
  offset,
  holders,
  flag(#holders == HOLDERS_PAGE_BYTES),
}
