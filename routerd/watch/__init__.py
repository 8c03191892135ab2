"""The page and Prometheus. Both read snapshots of a `WatchedNetwork`, which may run on either clock."""
