# Two paths of three 10 Mbps links, and no traffic of its own: it is for `routerd exec`.
#
#         north1 - north2
#        /               \
#    west                 east
#        \               /
#         south1 - south2
warmup: 0s
protocol: tide

defaults:
  link: {rate: 10Mbps, delay: 2ms}

routers:
  west: {position: [0, 1]}
  north1: {position: [1, 0]}
  north2: {position: [2, 0]}
  south1: {position: [1, 2]}
  south2: {position: [2, 2]}
  east: {position: [3, 1]}

links:
  - [west, north1]
  - [north1, north2]
  - [north2, east]
  - [west, south1]
  - [south1, south2]
  - [south2, east]

classes:
  voice: {delay: 20ms, dscp: 46}
