format: 1
name: slow-links
seed: 1
duration: 20s
warmup: 2s
ttl: 255
protocol: {name: spf, hello: 250ms, dead: 1s, spf_delay: 5ms, lsa_interval: 50ms, refresh: 1800s}
scheduler: fifo
defaults:
  link: {rate: 64kbps, delay: 1ms, queue: 100, loss: 0%, cost: 1}
  router: {}
routers: [a, b, c, d]
links:
  - [a, b]
  - [b, c]
  - [c, d]
  - {between: [d, a], delay: 5ms, cost: 2}
traffic:
  - {from: a, to: c, rate: 5pps, size: 512B, pattern: poisson, class: best-effort, start: 0s}
events:
  - {at: 3s, link: [b, c], carrier: true, for: 1s}
