# A short path and a long one. The short one fails in three ways, and `expect` holds the repair to a limit.
#
#          north
#         /     \
#     west       east
#         \     /
#      south1 - south2
duration: 40s
protocol: spf

defaults:
  link: {rate: 2Mbps, delay: 5ms}

routers:
  west: {position: [0, 1]}
  north: {position: [1.5, 0]}
  east: {position: [3, 1]}
  south1: {position: [1, 2]}
  south2: {position: [2, 2]}

links:
  - [west, north]
  - [north, east]
  - [west, south1]
  - [south1, south2]
  - [south2, east]

traffic:
  - {name: stream, from: west, to: east, rate: 100pps, pattern: constant}

events:
  - {at: 10s, link: [north, east], state: down, for: 5s}                 # silent: only missing hellos tell
  - {at: 20s, link: [north, east], state: down, carrier: true, for: 5s}  # both ends know at once
  - {at: 30s, router: north, state: down, for: 5s}                       # a crash

expect: {min_delivered: 90%, max_recovery: 1.3s}
