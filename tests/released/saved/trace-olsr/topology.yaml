format: 1
name: trace-olsr
seed: 1
duration: 25s
warmup: 8s
ttl: 255
protocol: {name: olsr, hello: 2s, tc: 5s, link_feedback: true}
scheduler: fifo
routers: [0, 1, 2, 3]
radio: {range: 250m, rate: 1Mbps, queue: 64}
mobility: {trace: moves.tcl}
traffic:
  - {name: call, from: 0, to: 2, rate: 5pps, size: 512B, pattern: poisson, class: best-effort, start: 0s}
