-- For wrk: sends requests drawn at random from a file, and prints the figures as JSON.
-- A line of the file is a path, and perhaps a space and a body to post.

local requests = {}

function init(arguments)
  math.randomseed(tonumber(arguments[2]))
  wrk.headers["Content-Type"] = "application/json"
  for line in io.lines(arguments[1]) do
    local path, body = line:match("(%S+) (.+)")
    requests[#requests + 1] = wrk.format(body and "POST" or "GET", path or line, nil, body)
  end
end

function request()
  return requests[math.random(#requests)]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"requests": %d, "seconds": %f, "median": %f, "p99": %f, "failed": %d}',
    summary.requests, summary.duration / 1e6,
    latency:percentile(50) / 1e6, latency:percentile(99) / 1e6,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
