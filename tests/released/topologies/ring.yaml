# Six routers in a ring, with a call across it and light traffic between all pairs.
protocol: spf

defaults:
  link: {rate: 2Mbps, delay: 5ms, queue: 100}

routers:
  a: {position: [0, 1]}
  b: {position: [1, 0]}
  c: {position: [2.2, 0]}
  d: {position: [3.2, 1]}
  e: {position: [2.2, 2]}
  f: {position: [1, 2]}

links:
  - [a, b]
  - [b, c]
  - [c, d]
  - [d, e]
  - [e, f]
  - [f, a]

traffic:
  - {name: call, from: a, to: c, rate: 50pps, size: 200B, pattern: constant}
  - {name: background, matrix: uniform, load: 0.1}
