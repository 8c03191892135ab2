# Eight fixed radios at 11 Mbps, with three flows that start one after another (Mellouk 2008, Table 1).
# The paper gives no positions, range or rates; these are ours. It runs for 1000 s: use --duration 1000s.
protocol: amdr
duration: 100s
warmup: 10s
ttl: 64

radio: {range: 250m, rate: 11Mbps, queue: 64}

# A ring with two rungs, so that every flow has more than one way.
routers:
  a: {position: [100, 500]}
  b: {position: [290, 610]}
  c: {position: [500, 610]}
  d: {position: [710, 610]}
  e: {position: [900, 500]}
  f: {position: [710, 390]}
  g: {position: [500, 340]}
  h: {position: [290, 390]}

traffic:
  - {from: a, to: e, rate: 40pps, start: 10s}
  - {from: b, to: d, rate: 40pps, start: 30s}
  - {from: f, to: b, rate: 40pps, start: 50s}
