"""The hosts of `routerd exec`: a network namespace with a TUN device behind each router.

One process, the namespace holder, makes them and keeps them open. They have no name, so they end with the last
process that uses them. Workers and `exec` get their file descriptors from it, and no packet passes through it.
"""
