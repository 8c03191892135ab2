"""What `next_hop_env` tells of each decision, once it is known."""

from dataclasses import dataclass, field

from routerd.router.packet import Packet


@dataclass(slots=True)
class Outcome:
    """What became of one decision."""

    decision: int
    router: str
    """Its agent."""
    action: int
    """The port that the packet took."""
    packet: Packet = field(compare=False)
    time: float
    """When the decision was made."""
    fate: str = "stranded"
    """forwarded, delivered, the reason of a drop, or stranded if the packet never ended."""
    seconds: float = 0.0
    """From the decision to that."""
    next_decision: int | None = None
    """If it was forwarded: the next on the same packet."""
    reward: float = 0.0
