format: 1
name: schedulers
seed: 1
duration: 6s
warmup: 2s
ttl: 255
protocol: {name: spf, hello: 250ms, dead: 1s, spf_delay: 5ms, lsa_interval: 50ms, refresh: 1800s}
scheduler: fifo
defaults:
  link: {rate: 1Mbps, delay: 2ms, queue: 100, loss: 0%, cost: 1}
  router: {}
routers:
  a: {scheduler: fifo}
  b: {scheduler: priority}
  x: {scheduler: {name: wfq, weights: [4, 2], best_effort: 1}}
  y: {scheduler: {name: edf, best_effort: 1s}}
  z: {scheduler: {name: demal, values: table, hidden: 24, learning_rate: 0.1, discount: 0.5, temperature: 200, cooling: 200,
      epsilon: 0.01, margin: 3%, credit: 200, ants: true, ant_packets: 32, period: 1s, lifetime: 60s, evaporation: 5s,
      diffusion: 0.25, xi: 40, eta: 20}}
  c: {}
links:
  - [a, b]
  - [b, x]
  - [x, y]
  - [y, z]
  - [z, c]
classes:
  voice: {delay: 30ms}
traffic:
  - {name: call, from: a, to: c, rate: 50pps, size: 512B, pattern: constant, class: voice, start: 0s}
  - {name: bulk, from: a, to: c, rate: 170pps, size: {exponential: 512B}, pattern: poisson, class: best-effort,
    start: 0s}
expect: {min_delivered: 90%}
