seed: 1
duration: 30s
protocol: {name: kocra, k: 2}

defaults:
  link: {rate: 2Mbps, delay: 5ms}

routers: [oslo, bergen, bodø, tromsø]
links:
  - [oslo, bergen]
  - [bergen, bodø]
  - [bodø, tromsø]
  - {between: [tromsø, oslo], rate: 1Mbps, delay: 12ms}

classes:
  voice: {delay: 40ms}

traffic:
  - {name: call, from: oslo, to: bodø, rate: 50pps, size: 200B, pattern: constant, class: voice}
  - {matrix: uniform, load: 0.3}

events:
  - {at: 15s, link: [oslo, bergen], state: down, for: 5s}

expect: {min_delivered: 95%, max_recovery: 2s}
