"""The interface of a routing protocol."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Final

from routerd.algorithms.paths import Graph
from routerd.router.context import Context
from routerd.router.forwarding_table import ForwardingTable, OneWay
from routerd.router.interfaces.hooks import Hooks
from routerd.router.packet import Packet
from routerd.support.settings import Settings
from routerd.support.units import SECOND

HOLD: Final = -2
"""Returned by `route` to keep a packet until `router.release` or `router.discard`."""


@dataclass(frozen=True)
class Route:
    """One way towards a destination, as `routerd routes` shows it."""

    next_hop: int
    share: float = 1.0
    values: Mapping[str, float] = field(default_factory=dict)
    path: tuple[int, ...] = ()


class Protocol(Hooks, ABC):
    """Each router has its own instance, made anew after a crash. Set up timers and handlers in `__init__`."""

    __slots__ = ()  # compiled code checks for overrides far more quickly if an instance has no dict

    Options: ClassVar[type[Settings]] = Settings
    header_shape: ClassVar[Any] = Any
    """The type of `packet.header`. One that does not fit it ends the run."""
    needs_radio: ClassVar[bool] = False
    """A protocol runs either on links or on radios, where it must find its neighbours for itself."""
    routes_to_gateways: ClassVar[bool] = False
    """If so, hosts with one link do not run it, and `route` looks each destination up in `router.gateways`.

    A subclass must say so again, since its own `route` may know nothing of that.
    """
    live_only: ClassVar[bool] = False
    """True of the real daemons, which cannot follow a virtual clock."""

    def __init__(self, router: Context, options: Any) -> None:
        self.router = router  # type: ignore[misc]
        self.options = options  # type: ignore[misc]

    @classmethod
    def check_network(cls, options: Any, degrees: Sequence[int]) -> None:
        """Before the start, given each router's number of links. Raise ValueError if the options do not fit."""

    def check_start(self) -> None:
        """Before a run, on a trial instance of each router. Raise ValueError if it could not do its work."""

    @abstractmethod
    def route(self, packet: Packet, previous: int | None) -> int | None:
        """The neighbour to send to, None for no route, or HOLD. `previous` is None at the source."""

    def on_arrival(self, packet: Packet, previous: int) -> None:
        """A data packet came in, for this router or another. It has not waited here yet."""

    def on_carrier(self, neighbour: int, up: bool) -> None:
        """A port lost or regained its carrier."""

    def on_cost_change(self, neighbour: int) -> None:
        """An event or a change of delay gave the port to this neighbour another `cost`."""

    def on_sent(self, neighbour: int | None, size: int, seconds: float) -> None:
        """Radio: a frame was acknowledged, or broadcast (None), this long after it joined the queue."""

    def on_send_failed(self, neighbour: int, packet: Packet | None) -> bool:
        """Radio: no attempt at a packet, or a message (None), was acknowledged.

        Return True to have the packet routed again. Those that wait for the same neighbour always are.
        """
        return False

    def routes(self, destination: int) -> list[Route]:
        """Describe the ways to a destination. This must change nothing and draw no random number."""
        return []


class TableProtocol(Protocol):
    """Its next hops depend only on the destination. Unless `route` is overridden, the router reads the table."""

    forwarding_table: ForwardingTable

    def route(self, packet: Packet, previous: int | None) -> int | None:
        return self.forwarding_table.next_hop(packet)


class DefaultRoute(TableProtocol):
    """What a host runs in place of a protocol that routes to gateways."""

    def __init__(self, router: Context) -> None:
        super().__init__(router, None)
        self._gateway = router.gateways[router.id]
        self.forwarding_table = OneWay(self._gateway)

    def routes(self, destination: int) -> list[Route]:
        return [Route(self._gateway)]


@dataclass(frozen=True)
class Offer:
    """What one flow sends."""

    rate: float
    """Packets a second, all pairs together."""
    size: float
    exponential: bool
    """Whether `size` is the mean of an exponential distribution."""
    weights: Mapping[int, Mapping[int, float]]
    """By source and destination."""
    start: float
    stop: float
    """Both count as `Reference.run_time` does. Infinite if neither the flow nor the run has an end."""


@dataclass(frozen=True, eq=False)
class LinksNow:
    """All link directions of a moving network, without faults. Its numpy arrays follow the run. Only read them."""

    ends: Sequence[tuple[int, int]]
    """From and to. A direction's place here is its place in each array."""
    is_there: Any
    rates: Any
    delays: Any
    """In nanoseconds."""
    watchers: list[Callable[[Any, list[int]], object]] = field(default_factory=list)
    """After each step, they get the places whose delay was set, and those that changed in anything else."""


@dataclass(frozen=True, eq=False)
class Truth:
    """The file's network as it is at the start, and its traffic. All routers of a process get the same object."""

    graph: Graph
    links: Mapping[tuple[int, int], tuple[float, float]]
    """The rate and delay of each link direction."""
    traffic: Sequence[Offer]
    hosts: frozenset[int] = frozenset()
    """The routers that forward nothing."""
    now: LinksNow | None = None
    """None unless the network moves."""
    names: Sequence[str] = ()
    """Of the routers, by number."""


class Reference(Protocol):
    """A yardstick that is handed what no real router has."""

    @property
    def run_time(self) -> float:
        """Seconds since the run began. Unlike `router.now`, it goes on across a crash."""
        return self.router.inner_clock.now / SECOND

    @abstractmethod
    def reveal(self, truth: Truth) -> None: ...
