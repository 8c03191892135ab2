"""Bytes between processes: datagrams among routers, and the channel to the supervisor."""
