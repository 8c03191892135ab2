# Fifty radios moving at 5 m/s in a square kilometre, with fifteen flows (Mellouk 2008, Table 2).
# The paper gives no range; 250 m is that of ns-2, which it used. It runs for 500 s: use --duration 500s.
protocol: amdr
duration: 130s
warmup: 15s
ttl: 64

routers: 50
radio: {range: 250m, rate: 1Mbps, queue: 64}
mobility: {model: waypoint, area: [1000m, 1000m], speed: 5m/s, pause: 0s}

# Traffic starts once a proactive protocol has had time to find its routes.
traffic:
  - {from: 0, to: 49, rate: 5pps, size: 512B, start: 15s}
  - {from: 1, to: 48, rate: 5pps, size: 512B, start: 15s}
  - {from: 2, to: 47, rate: 5pps, size: 512B, start: 15s}
  - {from: 3, to: 46, rate: 5pps, size: 512B, start: 15s}
  - {from: 4, to: 45, rate: 5pps, size: 512B, start: 15s}
  - {from: 5, to: 44, rate: 5pps, size: 512B, start: 15s}
  - {from: 6, to: 43, rate: 5pps, size: 512B, start: 15s}
  - {from: 7, to: 42, rate: 5pps, size: 512B, start: 15s}
  - {from: 8, to: 41, rate: 5pps, size: 512B, start: 15s}
  - {from: 9, to: 40, rate: 5pps, size: 512B, start: 15s}
  - {from: 10, to: 39, rate: 5pps, size: 512B, start: 15s}
  - {from: 11, to: 38, rate: 5pps, size: 512B, start: 15s}
  - {from: 12, to: 37, rate: 5pps, size: 512B, start: 15s}
  - {from: 13, to: 36, rate: 5pps, size: 512B, start: 15s}
  - {from: 14, to: 35, rate: 5pps, size: 512B, start: 15s}
