"""The public surface for protocols and schedulers. The built-in ones use nothing else of the router."""

from typing import Annotated

from routerd.files import File
from routerd.router.context import Context
from routerd.router.messages import BadMessage, Microseconds, RouterId, Seconds, microseconds
from routerd.router.packet import Frame, Packet
from routerd.router.port import Port
from routerd.router.protocol import HOLD, Protocol, Reference, Route, Truth
from routerd.router.radio import RADIO
from routerd.router.scheduler import Scheduler
from routerd.settings import Settings
from routerd.units import LONGEST_TIME, TIME, Duration, Interval, Quantity, Share

Period = Annotated[float, Quantity(TIME, 0.001, LONGEST_TIME)]
"""For the option of a repeating timer, which must not be so short that a run never ends."""

__all__ = [
    "HOLD",
    "RADIO",
    "BadMessage",
    "Context",
    "Duration",
    "File",
    "Frame",
    "Interval",
    "Microseconds",
    "Packet",
    "Period",
    "Port",
    "Protocol",
    "Reference",
    "Route",
    "RouterId",
    "Scheduler",
    "Seconds",
    "Settings",
    "Share",
    "Truth",
    "microseconds",
]
