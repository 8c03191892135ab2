"""What each wired protocol takes of a compiled core, fitted to runs on 36 to 10,000 routers. They are rough."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ProtocolCosts:
    """Times are in microseconds. A cell is a router times a link direction: what is kept of the whole network."""

    hop: float
    """For each hop of a packet's shortest path, in a small network."""
    hop_when_large: float = 0.0
    """That much more for each 250 routers, as packets wander or each one meets a router that has yet to search."""
    cell_bytes: float = 0.0
    cell_at_start: float = 0.0
    cell_a_second: float = 0.0
    pair_bytes: float = 0.0
    """For each hop of each pair that sends."""
    probe: float = 0.0
    """For each link that one of hula's probes crosses."""
    searches_by_destination: bool = False
    all_cells_from: float = 0.0
    """In a large network, it keeps all cells only if a router sends to this share of the routers."""


SHORTEST_PATHS = ProtocolCosts(0.6, searches_by_destination=True)
_K_PATHS = ProtocolCosts(1.8, 10, pair_bytes=100)

_BY_CLASS = {
    "Static": ProtocolCosts(0.5, searches_by_destination=True),
    "Snapshot": ProtocolCosts(0.5, searches_by_destination=True),
    "Optimal": ProtocolCosts(2, cell_bytes=100, cell_at_start=3),
    "Spf": SHORTEST_PATHS,
    "Ecmp": SHORTEST_PATHS,
    "Balancer": ProtocolCosts(2, searches_by_destination=True),
    "Hula": ProtocolCosts(2, probe=2.5, searches_by_destination=True),
    "Drill": ProtocolCosts(3, cell_at_start=0.3, searches_by_destination=True),
    "Tuned": ProtocolCosts(2, cell_bytes=60, cell_at_start=3, searches_by_destination=True),
    "KPathProtocol": _K_PATHS,
    "Kocra": ProtocolCosts(3, 12, pair_bytes=300),
    "Laspa": ProtocolCosts(1.5, 3, cell_bytes=330, cell_at_start=6, cell_a_second=0.5),
    "Tide": ProtocolCosts(8, 8, cell_bytes=330, cell_at_start=1.5, cell_a_second=2, all_cells_from=1 / 16),
    "Halo": ProtocolCosts(3.5, 60, cell_bytes=240, cell_at_start=6, cell_a_second=2),
    "Backpressure": ProtocolCosts(4, cell_bytes=100, cell_at_start=2),
    "PolicyBase": ProtocolCosts(4.5, 10, cell_bytes=600, cell_at_start=10, cell_a_second=0.5),
    "GraphPolicy": ProtocolCosts(2, 4, cell_bytes=600, cell_at_start=10, cell_a_second=20),
    "Controller": ProtocolCosts(2.5, 12, cell_bytes=160, cell_at_start=6, cell_a_second=1),
    "DistanceVector": ProtocolCosts(1, cell_bytes=230, cell_at_start=6, cell_a_second=2),
    "QRouting": ProtocolCosts(2.5, 70, cell_bytes=180),
    "ConfidenceQ": ProtocolCosts(3, 80, cell_bytes=340),
    "DualReinforcementQ": ProtocolCosts(4, 150, cell_bytes=340),
    "Konrs": ProtocolCosts(14, 650, cell_bytes=350),
    "AntNet": ProtocolCosts(6, 80, cell_bytes=700),
    "Cpn": ProtocolCosts(9, 250, cell_bytes=450),
}
_UNKNOWN = ProtocolCosts(5)


def costs_of(protocol: type) -> ProtocolCosts:
    """A plug-in counts as the built-in protocol that it derives from. Going by name spares importing them all."""
    built_in = (
        each.__name__ for each in protocol.__mro__ if each.__module__.startswith("routerd.protocols.")
    )
    return next((_BY_CLASS[name] for name in built_in if name in _BY_CLASS), _UNKNOWN)
