"""The hosts of `routerd exec`: a network namespace with a TUN device behind each router.

A process of its own, the holder, makes them and holds them. They have no name, so they end with the last process
that uses them. Workers and `exec` get their descriptors from the holder, and no packet passes through it.
"""
