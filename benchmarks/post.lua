-- wrk posts one file over and over, then prints: failures, requests a second, median and p99 in ms.

function init(args)
  wrk.method = "POST"
  wrk.body = io.open(args[1], "rb"):read("*a")
  wrk.headers["Content-Type"] = args[2]
end

function done(summary, latency)
  local e = summary.errors
  print(e.connect + e.read + e.write + e.status + e.timeout, summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3)
end
