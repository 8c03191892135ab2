# One link at 90% use with two delay targets, of 8 and 2 slots: Table 3 of Mellouk (2008).
# A slot is 8 ms, the time of one packet. The warm-up is 15,000 slots, and the 100,000 that follow count.
# Any control message would shift the figures, so routing is static and there are no ants.
duration: 920s
warmup: 120s
protocol: static
scheduler: {name: demal, ants: false}

routers:
  a: {position: [0, 0]}
  b: {position: [1, 0]}

links:
  - {between: [a, b], rate: 512kbps, delay: 0ms, queue: 200}

classes:
  q1: {delay: 64ms}
  q2: {delay: 16ms}

# 0.3, 0.2 and 0.4 packets a slot.
traffic:
  - {name: q1, from: a, to: b, rate: 37.5pps, pattern: bernoulli, slot: 8ms, class: q1}
  - {name: q2, from: a, to: b, rate: 25pps, pattern: bernoulli, slot: 8ms, class: q2}
  - {name: best-effort, from: a, to: b, rate: 50pps, pattern: bernoulli, slot: 8ms}
