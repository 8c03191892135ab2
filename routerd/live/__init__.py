"""The real clock: routers in processes or Ray actors, which exchange UDP datagrams."""
