format: 1
name: faults
seed: 1
duration: 20s
warmup: 2s
ttl: 255
protocol: {name: spf, hello: 250ms, dead: 1s, spf_delay: 5ms, lsa_interval: 50ms, refresh: 1800s}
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
  - {at: 3s, link: [b, c], for: 2s}
  - {at: 8s, router: b, for: 2s}
  - {at: 13s, partition: [a]}
  - {at: 15s, heal: true}
expect: {min_delivered: 50%}
