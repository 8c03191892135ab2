# Five routers in a row with unequal cross traffic, where four hops share each end-to-end delay target.
duration: 360s
warmup: 60s
protocol: static
scheduler: demal

defaults:
  link: {rate: 512kbps, delay: 1ms, queue: 200}

routers:
  a: {position: [0, 0]}
  b: {position: [1, 0]}
  c: {position: [2, 0]}
  d: {position: [3, 0]}
  e: {position: [4, 0]}

links:
  - [a, b]
  - [b, c]
  - [c, d]
  - [d, e]

classes:
  voice: {delay: 80ms}
  video: {delay: 120ms}

# A link carries 125 packets a second. The four are used to 56%, 90%, 64% and 80%.
traffic:
  - {name: voice, from: a, to: e, rate: 25pps, class: voice}
  - {name: video, from: a, to: e, rate: 25pps, class: video}
  - {name: through, from: a, to: e, rate: 10pps}
  - {name: cross-ab, from: a, to: b, rate: 10pps}
  - {name: cross-bc, from: b, to: c, rate: 52.5pps}
  - {name: cross-cd, from: c, to: d, rate: 20pps}
  - {name: cross-de, from: d, to: e, rate: 40pps}
