"""Launchers start workers, and do nothing else.

Each is a child of the supervisor, in a session of its own, and reads its orders from its standard input. When that
closes, because the supervisor ended or was killed, it ends all that it started.
"""
