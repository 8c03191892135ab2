format: 1
name: dv
seed: 1
duration: 6s
warmup: 2s
ttl: 255
protocol: {name: dv, hello: 250ms, dead: 1s, update: 2s, timeout: 12s, trigger_delay: 20ms}
scheduler: fifo
defaults:
  link: {rate: 1Mbps, delay: 2ms, queue: 100, loss: 0%, cost: 1}
  router: {}
routers: [a, b, c, d]
links:
  - [a, b]
  - [b, c]
  - [c, d]
  - {between: [d, a], delay: 5ms, cost: 2}
traffic:
  - {name: call, from: a, to: c, rate: 100pps, size: 512B, pattern: constant, class: best-effort, start: 0s}
events:
  - {at: 3s, link: [b, c], carrier: true, for: 1s}
