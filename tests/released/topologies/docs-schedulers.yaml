scheduler: demal                    # or {name: wfq, weights: [8, 2]}, or mine.py:ShortestFirst
routers: {a: {}, b: {scheduler: priority}}
links: [[a, b]]
classes:
  voice: {delay: 20ms}              # a target for the mean end-to-end delay
traffic:
  - {from: a, to: b, rate: 50pps, class: voice}
