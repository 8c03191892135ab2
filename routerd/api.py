"""All that a protocol, scheduler or congestion controller imports. docs/reference/api.md describes each name.

To export a name, import it here as `Name as Name`. Type checkers take that form for an export, and the end of
this file reads the same lines to make `__all__`.
"""

import ast
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from routerd.router.context import Context as Context
from routerd.router.forwarding_table import ForwardingTable as ForwardingTable
from routerd.router.interfaces.congestion import CongestionControl as CongestionControl
from routerd.router.interfaces.congestion import Connection as Connection
from routerd.router.interfaces.congestion import TcpOptions as TcpOptions
from routerd.router.interfaces.learner_options import LearnerOptions as LearnerOptions
from routerd.router.interfaces.protocol import HOLD as HOLD
from routerd.router.interfaces.protocol import LinksNow as LinksNow
from routerd.router.interfaces.protocol import Offer as Offer
from routerd.router.interfaces.protocol import Protocol as Protocol
from routerd.router.interfaces.protocol import Reference as Reference
from routerd.router.interfaces.protocol import Route as Route
from routerd.router.interfaces.protocol import TableProtocol as TableProtocol
from routerd.router.interfaces.protocol import Truth as Truth
from routerd.router.interfaces.scheduler import Scheduler as Scheduler
from routerd.router.messages.packed import from_bytes as from_bytes
from routerd.router.messages.packed import to_bytes as to_bytes
from routerd.router.messages.shapes import BadMessage as BadMessage
from routerd.router.messages.shapes import Microseconds as Microseconds
from routerd.router.messages.shapes import RouterId as RouterId
from routerd.router.messages.shapes import Seconds as Seconds
from routerd.router.messages.sizing import microseconds as microseconds
from routerd.router.packet import Drop as Drop
from routerd.router.packet import Frame as Frame
from routerd.router.packet import Packet as Packet
from routerd.router.port import Port as Port
from routerd.router.radio import RADIO as RADIO
from routerd.router.traffic_class import TrafficClass as TrafficClass
from routerd.support.files import File as File
from routerd.support.settings import Settings as Settings
from routerd.support.units import LONGEST_TIME, TIME, Quantity
from routerd.support.units import Duration as Duration
from routerd.support.units import Interval as Interval
from routerd.support.units import Share as Share

Period = Annotated[float, Quantity(TIME, 0.001, LONGEST_TIME)]
"""For the option of a repeating timer, which must not be so short that a run never ends."""

# These build on this module, and some need numpy, so each is imported when it is first asked for.
if TYPE_CHECKING:
    from routerd.algorithms.learning.choice import weighted as weighted
    from routerd.algorithms.learning.network import NeuralNetwork as NeuralNetwork
    from routerd.protocols.agents.base import AgentOptions as AgentOptions
    from routerd.protocols.agents.base import AgentProtocol as AgentProtocol
    from routerd.protocols.agents.controller import Controller as Controller
    from routerd.protocols.agents.graph import GraphPolicy as GraphPolicy
    from routerd.protocols.agents.spaces import Space as Space
    from routerd.protocols.balancers.drill import Drill as Drill
    from routerd.protocols.balancers.hula import Hula as Hula
    from routerd.protocols.balancers.letflow import LetFlow as LetFlow
    from routerd.protocols.dv import DistanceVector as DistanceVector
    from routerd.protocols.exploring.antnet import AntNet as AntNet
    from routerd.protocols.exploring.cpn import Cpn as Cpn
    from routerd.protocols.linkstate.backpressure import Backpressure as Backpressure
    from routerd.protocols.linkstate.base import LinkStateOptions as LinkStateOptions
    from routerd.protocols.linkstate.base import LinkStateProtocol as LinkStateProtocol
    from routerd.protocols.linkstate.halo.protocol import Halo as Halo
    from routerd.protocols.linkstate.kocra import Kocra as Kocra
    from routerd.protocols.linkstate.laspa import Laspa as Laspa
    from routerd.protocols.linkstate.somra import Somra as Somra
    from routerd.protocols.linkstate.spf import Ecmp as Ecmp
    from routerd.protocols.linkstate.spf import Spf as Spf
    from routerd.protocols.parts.estimates import EstimateTable as EstimateTable
    from routerd.protocols.parts.neighbours import HelloOptions as HelloOptions
    from routerd.protocols.parts.neighbours import HelloProtocol as HelloProtocol
    from routerd.protocols.policy.protocol import Policy as Policy
    from routerd.protocols.qlearning.konrs import Konrs as Konrs
    from routerd.protocols.qlearning.qrouting import ConfidenceQ as ConfidenceQ
    from routerd.protocols.qlearning.qrouting import DualReinforcementQ as DualReinforcementQ
    from routerd.protocols.qlearning.qrouting import QRouting as QRouting
    from routerd.protocols.radio.amdr.protocol import Amdr as Amdr
    from routerd.protocols.radio.aodv.protocol import Aodv as Aodv
    from routerd.protocols.radio.olsr.protocol import Olsr as Olsr
    from routerd.protocols.reference.optimal import Optimal as Optimal
    from routerd.protocols.reference.snapshot import Snapshot as Snapshot
    from routerd.protocols.reference.static import Static as Static
    from routerd.protocols.reference.tuned import Tuned as Tuned
    from routerd.protocols.tide.protocol import Tide as Tide
    from routerd.schedulers.codel import Codel as Codel
    from routerd.schedulers.demal.scheduler import Demal as Demal
    from routerd.schedulers.edf import Edf as Edf
    from routerd.schedulers.fifo import Fifo as Fifo
    from routerd.schedulers.fq_codel import FqCodel as FqCodel
    from routerd.schedulers.priority import Priority as Priority
    from routerd.schedulers.stamped import Stamped as Stamped
    from routerd.schedulers.wfq import Wfq as Wfq
    from routerd.transports.cubic import Cubic as Cubic
    from routerd.transports.dctcp import Dctcp as Dctcp
    from routerd.transports.reno import Reno as Reno
else:
    _MODULE_OF = {
        alias.name: statement.module
        for statement in ast.walk(ast.parse(Path(__file__).read_bytes()))
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
        if alias.asname
    }
    __all__ = ["Period", *_MODULE_OF]

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'routerd.api' has no attribute {name!r}")
        return getattr(import_module(_MODULE_OF[name]), name)
