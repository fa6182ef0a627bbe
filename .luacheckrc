std = "lua51"
max_line_length = 120
read_globals = { "redis", "cjson", "KEYS", "ARGV" }

files["load-tests"] = {
  std = "luajit",
  globals = { "setup", "init", "delay", "request", "response", "done", "outcomes" },
  read_globals = { "wrk", "thread_number" },
}
