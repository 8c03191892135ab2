format: 1
name: trace-aodv
seed: 1
duration: 25s
warmup: 8s
ttl: 255
protocol: {name: aodv, route_timeout: 3s, hop_time: 40ms, diameter: 35, retries: 2, expanding_ring: true, local_repair: false,
  jitter: 10ms}
scheduler: fifo
routers: [0, 1, 2, 3]
radio: {range: 250m, rate: 1Mbps, queue: 64}
mobility: {trace: moves.tcl}
traffic:
  - {name: call, from: 0, to: 2, rate: 5pps, size: 512B, pattern: poisson, class: best-effort, start: 0s}
