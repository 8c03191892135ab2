"""Routing on prices: a packet takes the way on which it adds the least delay, to itself and to all others.

`port_price` prices a router's own ports, `gossip` spreads their slow averages, and `protocol` chooses.
docs/tide.md says why it works.
"""
