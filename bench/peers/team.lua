-- For wrk: sends the request bodies in the file args[1] at random, and counts answers without hits.
local requests, threads = {}, {}
misses = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  for body in io.lines(args[1]) do
    table.insert(requests, wrk.format("POST", nil, nil, body))
  end
end

function request()
  return requests[math.random(#requests)]
end

function response(status, _, body)
  if status ~= 200 or not body:find('"uri":"doc://', 1, true) then
    misses = misses + 1
  end
end

function done(summary, latency)
  local errors = summary.errors
  local failures = threads[1]:get("misses") + errors.connect + errors.read + errors.write + errors.timeout
  local rate = summary.requests / summary.duration * 1e6
  print(rate, latency:percentile(50) / 1000, latency:percentile(99) / 1000, failures)
end
