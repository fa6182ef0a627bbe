-- wrk script: takes each buyer through path, claim and result, in a sale without a captcha.
--
--   flashsale load prepare SALE --route path -o paths
--   wrk -t64 -c64 -d10s -s flow.lua URL -- paths 64 [SKU]
--
-- wrk does not say which connection a reply came on, so -t and -c must be equal.
local file, width, buyers_left, claim_body, next_request, headers, result_path
local threads = {}

function setup(thread)
  thread:set("thread_number", #threads)
  threads[#threads + 1] = thread
end

local function next_buyer()
  buyers_left = buyers_left - 1
  if buyers_left < 0 then return wrk.thread:stop() end
  next_request = file:read(width)
  headers = { Host = next_request:match("Host: (%S+)"), Authorization = next_request:match("Bearer %S+") }
  result_path = next_request:match("^POST (%S+)/path ") .. "/result"
end

function init(args)
  file = assert(io.open(assert(args[1], "name the file of requests after --"), "rb"))
  width = assert(tonumber(file:read("*l")), "this file is not from `flashsale load prepare`")
  local start, thread_count = file:seek(), assert(tonumber(args[2]), "give the number of threads")
  buyers_left = math.floor((file:seek("end") - start) / width / thread_count)
  file:seek("set", start + thread_number * buyers_left * width)
  claim_body = args[3] and string.format('{"sku":%q}', args[3]) or ""
  outcomes = {}
  next_buyer()
end

function request()
  return next_request
end

-- As a buyer's page would, wait before asking again.
local pause_ms = 0
function delay()
  return pause_ms
end

function response(_, _, body)
  local path = body:match('"path":"(.-)"')
  local outcome = body:match('"code":"(.-)"') or body:match('"status":"(.-)"')
  pause_ms = 0
  if path then
    next_request = wrk.format("POST", path, headers, claim_body)
  elseif outcome == "queued" then
    next_request, pause_ms = wrk.format("GET", result_path, headers), 60
  else
    outcome = outcome or "unreadable"
    outcomes[outcome] = (outcomes[outcome] or 0) + 1
    next_buyer()
  end
end

function done()
  local totals = {}
  for _, thread in ipairs(threads) do
    for outcome, count in pairs(thread:get("outcomes")) do totals[outcome] = (totals[outcome] or 0) + count end
  end
  for outcome, count in pairs(totals) do io.write(string.format("buyers %s %d\n", outcome, count)) end
end
