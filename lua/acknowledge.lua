-- Deletes entries that are settled and published.
--
-- KEYS   the lane's
-- ARGV   owner, then a receipt
-- Reply  the number of entries deleted
local entries = entries_on_receipt(2)

delete_entries(entries)
return #entries
