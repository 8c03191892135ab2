format: 1
name: plug-ins
seed: 1
duration: 6s
warmup: 2s
ttl: 255
protocol: {name: 'learner.py:Learner', rate: 0.3, explore: 0.02}
scheduler: shortest_first.py:ShortestFirst
defaults:
  link: {rate: 1Mbps, delay: 2ms, queue: 100, loss: 0%, cost: 1}
  router: {}
routers: [a, b, c, d]
links:
  - [a, b]
  - [b, c]
  - [c, d]
  - {between: [d, a], delay: 5ms, cost: 2}
classes:
  voice: {delay: 30ms}
traffic:
  - {name: call, from: a, to: c, rate: 50pps, size: 512B, pattern: constant, class: voice, start: 0s}
  - {name: bulk, from: a, to: c, rate: 170pps, size: {exponential: 512B}, pattern: poisson, class: best-effort,
    start: 0s}
events:
  - {at: 3s, link: [b, c], carrier: true, for: 1s}
