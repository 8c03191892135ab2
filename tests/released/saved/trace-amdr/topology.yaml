format: 1
name: trace-amdr
seed: 1
duration: 25s
warmup: 8s
ttl: 255
protocol: {name: amdr, interval: 3s, reply: best, replies: 3, max_delay: 100ms, rule: quotient, k: 50ms, smoothing: 0.02,
  flooding: mpr, hello: 2s, patience: 250ms, retries: 2, jitter: 10ms}
scheduler: fifo
routers: [0, 1, 2, 3]
radio: {range: 250m, rate: 1Mbps, queue: 64}
mobility: {trace: moves.tcl}
traffic:
  - {name: call, from: 0, to: 2, rate: 5pps, size: 512B, pattern: poisson, class: best-effort, start: 0s}
