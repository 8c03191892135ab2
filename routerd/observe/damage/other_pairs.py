"""Among very many pairs, those that lost a packet do not send again. Then the others must show the recovery."""

from collections.abc import Sequence

from routerd.observe.damage.diversions import Pair
from routerd.observe.damage.history import HarmedPair, Progress
from routerd.topology.flow_plan import FlowPlan, total

_CHANCE = 0.001
_REPEATS_THAT_MUST_SHOW = 7  # none comes once in a thousand times


def others_show_recovery(
    flow: FlowPlan, harmed: Sequence[tuple[Pair, HarmedPair]], progress: Progress, start: int, end: int
) -> bool:
    """Only steady Poisson traffic draws each packet's pair anew, so that later packets are a fair sample."""
    is_udp = not flow.over_tcp and flow.acknowledges is None
    if not (is_udp and flow.traffic.pattern == "poisson" and len(flow.periods) == 1) or flow.listed:
        return False
    last, drops = max(each.last_drop for _, each in harmed), sum(each.drops for _, each in harmed)
    during, since = progress.between("sent", start, last), progress.between("sent", last, end)
    share = sum(flow.weights[source][destination] for _, source, destination in dict(harmed)) / total(
        flow.weights
    )
    if not since or share > 0.5 or share * since >= _REPEATS_THAT_MUST_SHOW:
        return False
    missing = since - progress.between("delivered", last, end)  # they may be held, instead of dropped
    drops_had_it_gone_on = drops * since / max(during, drops)
    return (during / (during + since)) ** drops <= _CHANCE and missing < drops_had_it_gone_on / 2
