-- wrk script: sends the requests that `flashsale load prepare` wrote.
--
--   wrk -t2 -c256 -d10s -s replay.lua URL -- FILE [THREADS] [loop]
--
-- THREADS must match -t, so that each thread gets buyers of its own. Without `loop`, a thread
-- stops at the end of its share; with it, the buyers come again, as in a sold-out flood.
-- Requests are read one at a time: a million of them in a table would make wrk the bottleneck.
local file, width, first, count, sent, loops, last
local threads_started = 0

function setup(thread)
  thread:set("thread_number", threads_started)
  threads_started = threads_started + 1
end

function init(args)
  file = assert(io.open(assert(args[1], "name the file of requests after --"), "rb"))
  width = assert(tonumber(file:read("*l")), "this file is not from `flashsale load prepare`")
  local start, threads = file:seek(), tonumber(args[2] or 1)
  assert(thread_number < threads, "give the number of threads after the file's name")
  count = math.floor((file:seek("end") - start) / width / threads)
  first, sent, loops = start + thread_number * count * width, 0, args[3] == "loop"
  file:seek("set", first)
  last = file:read(width)
  file:seek("set", first)
  -- wrk asks its first thread for one request that it never sends.
  if thread_number == 0 then sent = -1 end
  local pause_ms = tonumber(os.getenv("PAUSE_MS"))
  if pause_ms then delay = function() return pause_ms end end
end

function request()
  if sent == count and loops then
    sent = 0
    file:seek("set", first)
  elseif sent == count then
    wrk.thread:stop()
    return last
  end
  sent = sent + 1
  if sent > 0 then last = file:read(width) end
  return last
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format("result: %d answered in %d us, 99%% within %d us; %d refused; %d unanswered\n",
    summary.requests, summary.duration, latency:percentile(99), errors.status,
    errors.connect + errors.read + errors.write + errors.timeout))
end
