"""The page and Prometheus."""
