# Start it with deploy/watch, which makes the folder of targets and sets ROUTERD_TARGETS.
# Networks listen on the host's loopback, which on Linux a container reaches only by host networking.
name: routerd

services:
  prometheus:
    image: prom/prometheus:v2.53.4
    network_mode: host
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.cors.origin=none # a pattern that no web page's origin matches
      - --web.listen-address=127.0.0.1:${PROMETHEUS_PORT:-9090}
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./alerts.yml:/etc/prometheus/alerts.yml:ro
      - ${ROUTERD_TARGETS:?start this with deploy/watch}:/etc/prometheus/targets:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    network_mode: host
    environment:
      GF_SERVER_HTTP_PORT: ${GRAFANA_PORT:-3000}
      PROMETHEUS_URL: http://127.0.0.1:${PROMETHEUS_PORT:-9090}
      ROUTERD_DASHBOARDS: /etc/routerd/dashboards
    volumes:
      - ../grafana/grafana.ini:/etc/grafana/grafana.ini:ro
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboards:/etc/routerd/dashboards:ro

volumes:
  prometheus:
