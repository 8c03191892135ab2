protocol: amdr
routers: 50
radio: {range: 250m, rate: 1Mbps, queue: 64}      # the defaults
mobility: {model: waypoint, area: [1000m, 1000m], speed: 5m/s, pause: 0s}
