-- What a sale's lists make of the access that buyers' tokens give them.

local function has_lists(rules)
  return rules.has_blocks or rules.listed_only_group or rules.listed_early_group
end

-- Returns the ids to look up, the buyers first, and for each further id the index of its buyer.
-- `aliases` has lines in turn: a buyer's index with ALIAS_ADDRESS or ALIAS_MAILBOX, and an alias.
local function collect_list_keys(buyers, aliases, includes_mailboxes)
  local keys = { unpack(buyers) }
  local buyer_indexes = {}
  for index, kind, alias in aliases:gmatch('(%d+)(%a)\n([^\n]+)') do
    if includes_mailboxes or kind == ALIAS_ADDRESS then
      keys[#keys + 1] = alias
      buyer_indexes[#keys] = tonumber(index)
    end
  end
  return keys, buyer_indexes
end

local function check_membership(set_key, prefix, entries)
  if #entries == 0 then return {} end
  local members = {}
  for index = 1, #entries do
    members[index] = prefix .. entries[index]
  end
  return redis.call('SMISMEMBER', set_key, unpack(members))
end

-- Returns true at the index of each buyer whom the set lists, by one of `keys` or by its `@domain`.
local function find_listed_buyers(set_key, prefix, keys, buyer_indexes)
  local domains = {}
  local domain_indexes = {}
  local key_domain_indexes = {}
  for index = 1, #keys do
    local key = keys[index]
    local domain = key:find('@', 1, true) and key:match('@[^@]*$')
    if domain and not domain_indexes[domain] then
      domains[#domains + 1] = domain
      domain_indexes[domain] = #domains
    end
    key_domain_indexes[index] = domain and domain_indexes[domain] or 0
  end
  local has_key = check_membership(set_key, prefix, keys)
  local has_domain = check_membership(set_key, prefix, domains)
  local is_listed = {}
  for index = 1, #keys do
    if has_key[index] == 1 or has_domain[key_domain_indexes[index]] == 1 then
      is_listed[buyer_indexes[index] or index] = true
    end
  end
  return is_listed
end

local function find_members(sale, group, buyers, aliases)
  if not group then return {} end
  return find_listed_buyers(sale.members_key, group .. GROUP_SEPARATOR, collect_list_keys(buyers, aliases, false))
end

local function find_blocked_buyers(sale, rules, buyers, aliases)
  if not rules.has_blocks then return {} end
  return find_listed_buyers(sale.blocked_key, '', collect_list_keys(buyers, aliases, true))
end

-- An ACCESS_ for each buyer. `by_token` gives the one for an index that their token grants.
local function access_by_lists(sale, rules, buyers, aliases, by_token)
  local is_blocked = find_blocked_buyers(sale, rules, buyers, aliases)
  local in_only_group = find_members(sale, rules.listed_only_group, buyers, aliases)
  local in_early_group = find_members(sale, rules.listed_early_group, buyers, aliases)
  local accesses = {}
  for index = 1, #buyers do
    local token = by_token(index)
    local is_eligible = token == ACCESS_PUBLIC or token == ACCESS_EARLY_MEMBER or in_only_group[index]
    local is_early = token == ACCESS_EARLY_MEMBER or token == ACCESS_EARLY_OUTSIDER or in_early_group[index]
    if is_blocked[index] then
      accesses[index] = ACCESS_BLOCKED
    elseif not is_eligible then
      accesses[index] = ACCESS_NOT_ELIGIBLE
    else
      accesses[index] = is_early and ACCESS_EARLY_MEMBER or ACCESS_PUBLIC
    end
  end
  return accesses
end
