"""What a scrape gets, and how Prometheus finds the networks."""
