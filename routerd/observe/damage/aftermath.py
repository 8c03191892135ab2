"""The harm between one fault or repair and the next, set against the level of delivery before it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse

from routerd.observe.damage.baseline import Baseline, Level
from routerd.observe.damage.harm import Course, Harm, bursts_of, course_of
from routerd.observe.damage.history import Burst, Drops, History
from routerd.observe.damage.other_pairs import others_show_recovery
from routerd.observe.damage.reach import Reach
from routerd.observe.damage.stall import stall
from routerd.router.packet import Drop
from routerd.topology.link_settings import BurstLoss
from routerd.world.blame import BLAMED, Cause

Levels = Mapping[int, Level]
"""By flow."""

_TOLERATED_LOSS = 0.05
_LARGE_EXCESS, _LEAST_EXCESS = 0.1, 20
_LOSS = Cause(Drop.LOSS.value)


@dataclass(frozen=True)
class Change:
    """The faults and repairs of one instant, and the circumstances in which they came."""

    at: int
    levels: Levels | None
    reach: Reach
    converged: int
    """Until then, the network itself was still starting."""
    time_to_tell: int


class Aftermath:
    def __init__(self, history: History, change: Change, end: int, drained: int, rise: int | None) -> None:
        """Drops count until `drained`. `rise` is when more traffic was offered in this time, if it was."""
        self.start, self.end = change.at, end
        self.in_doubt = False
        """Whether there is harm that may well have another cause."""
        self._change = change
        self._drained = drained
        self._greedy = history.greedy
        self._levels = change.levels or {}
        self._progress = {flow: history.progress(self.start, flow) for flow in history.periods[self.start]}
        self._new: dict[int, list[Drops]] = defaultdict(list)
        """By flow, the drops for causes that no flow had before. Each of these counts."""
        self._new_at_queues: list[Drops] = []
        self._usual: dict[int, dict[Cause, Drops]] = defaultdict(dict)
        """By flow and cause, the others. Only those beyond the level count."""
        found = {why: flows for why, flows in history.drops[self.start].items() if why != BLAMED}
        usual = {why for level in self._levels.values() for why in level.causes}
        if any(level.backlog_share for level in self._levels.values()):  # a queue was filling already
            usual |= {why for why in found if why.reason == Drop.QUEUE}
        self._usual_causes = set(filter(change.reach.may_cause, usual)) - {_LOSS}
        for why, flows in found.items():
            if not (bursts := bursts_of(flows.values(), drained)):
                continue
            if why == _LOSS or not change.reach.may_cause(why):
                self._keep_usual(why, flows)
            elif change.levels is None:
                self.in_doubt |= max(burst.last for burst in bursts) > change.converged
            elif why.reason == Drop.QUEUE and rise is not None and bursts[0].first >= rise:
                self.in_doubt = True
            elif why in usual:
                self.in_doubt |= not all(map(self._has_level, flows))
                self._keep_usual(why, flows)
            elif why in history.filled_by_tcp:
                self.in_doubt = True
            else:
                self._keep_new(why, flows)
        self.in_doubt |= any(map(self._loses_much, filterfalse(self._has_level, self._progress)))
        self.in_doubt |= any(map(self._is_worse_unproven, filter(self._has_level, list(self._usual))))

    @cached_property
    def side_effects(self) -> list[Harm]:
        """All but the drops that a fault is blamed for directly."""
        counted = self.counted({}, self._drained)
        if not counted:
            return self.beyond_level
        course = Course.GOING_ON if counted.last >= self.end else self.course({}, self.end)
        return [*self.beyond_level, replace(counted, course=course)]

    @cached_property
    def beyond_level(self) -> list[Harm]:
        flows = list(filter(self._has_level, self._progress))
        stalls = (
            stall(self._progress[flow], self._levels[flow], self.start, self.end)
            for flow in filter(self._change.reach.has_flow, flows)
            if flow not in self._greedy
        )
        return [*self._more_congestion(flows), *filter(None, [*map(self._more_loss, flows), *stalls])]

    @property
    def has_new_drops(self) -> bool:
        return bool(self._new)

    def counted(self, blamed: Mapping[int, Drops], until: int) -> Harm | None:
        """The drops that count one by one, less those that would have been dropped further on."""
        lost = 0.0
        times: list[int] = []
        for flow in sorted(blamed.keys() | self._new.keys()):
            drops = [*self._new.get(flow, ()), *([blamed[flow]] if flow in blamed else ())]
            if bursts := bursts_of(drops, until):
                number, last = sum(burst.number for burst in bursts), max(burst.last for burst in bursts)
                lost += number - self._lost_anyway(flow, number, min(last, self.end))
                times += bursts[0].first, max(last, *(each.stalled_until for each in drops))
        return Harm(lost, min(times), max(times), Course.OVER) if times else None

    def course(self, blamed: Mapping[int, Drops], end: int) -> Course:
        """The last drops for lack of a route are the tail of those at a fault, so they are judged together."""
        new = [drops for each in self._new.values() for drops in each]

        def by_others(flow: int) -> bool:
            flows, groups = self._change.reach.plan.flows, [blamed.get(flow), *self._new.get(flow, ())]
            if flow >= len(flows) or flow not in self._progress:
                return False
            harmed = [item for drops in groups if drops for item in drops.pairs.items()]
            return others_show_recovery(flows[flow], harmed, self._progress[flow], self.start, end)

        long = self._change.time_to_tell
        return course_of(list(blamed.values()), new, self.start, end, self._backlog, long, by_others)

    def _keep_usual(self, why: Cause, flows: Mapping[int, Drops]) -> None:
        for flow, drops in flows.items():
            self._usual[flow][why] = drops

    def _keep_new(self, why: Cause, flows: Mapping[int, Drops]) -> None:
        for flow, drops in flows.items():
            had = self._levels[flow].causes if self._has_level(flow) else ()
            if why.reason == Drop.QUEUE and any(each.reason == Drop.QUEUE for each in had):
                self._usual_causes.add(why)  # its bottleneck may only have moved
                self._usual[flow][why] = drops
            else:
                self._new[flow].append(counted := drops.before(self._drained))
                self._new_at_queues += [counted] * (why.reason == Drop.QUEUE)

    def _relief(self, flow: int) -> float:
        """The share of a flow that queues out of the change's reach no longer drop."""
        level, packets = self._levels[flow], self._progress[flow].between("ended", self.start, self.end)
        elsewhere = level.causes - self._usual_causes - {_LOSS}
        dropped = sum(burst.number for burst in self._bursts(flow, elsewhere))
        return max(level.share(elsewhere) - dropped / packets, 0) if packets else 0.0

    def _is_worse_unproven(self, flow: int) -> bool:
        """A short baseline proves little, and that is no sign that all is well."""
        if not (flow in self._progress and (bursts := self._bursts(flow, self._usual_causes))):
            return False
        seen = bursts, self._progress[flow], self.start, self.end
        excess = self._baseline(flow, self._usual_causes).beyond(*seen)
        is_large = excess > max(
            _LARGE_EXCESS * self._progress[flow].between("ended", *seen[2:]), _LEAST_EXCESS
        )
        return is_large and not self._excess(flow, self._usual_causes)

    def _loses_much(self, flow: int) -> bool:
        lost = sum(burst.number for burst in self._bursts(flow, {_LOSS}))
        packets = self._progress[flow].between("ended", self.start, self.end)
        return self._change.reach.has_flow(flow) and lost > _TOLERATED_LOSS * packets

    def _has_level(self, flow: int) -> bool:
        return flow in self._levels and self._levels[flow].packets > 0

    def _backlog(self, time: float) -> float:
        flows = self._progress.values()
        return sum(
            each.between("sent", self.start, time) - each.between("ended", self.start, time) for each in flows
        )

    def _lost_anyway(self, flow: int, number: int, last: int) -> float:
        if not (self._has_level(flow) and flow in self._progress):
            return 0.0
        share = self._levels[flow].share(self._levels[flow].causes)
        expected = share * self._progress[flow].between("ended", self.start, last)
        seen = sum(burst.number for burst in bursts_of(self._usual[flow].values(), last))
        return min(max(expected - seen, 0), share * number)

    def _more_congestion(self, flows: list[int]) -> list[Harm]:
        found = {flow: harm for flow in flows if (harm := self._excess(flow, self._usual_causes))}
        clear: list[Harm | Burst] = [*found.values(), *bursts_of(self._new_at_queues, self.end)]
        if not clear:
            return []
        # Flows share queues. While some clearly lose more, what the others lose or gain belongs to it.
        first, last = min(each.first for each in clear), max(each.last for each in clear)
        others = sum(
            self._baseline(flow, self._usual_causes).beyond(
                [each for each in self._bursts(flow, self._usual_causes) if first <= each.first <= last],
                *(self._progress[flow], first, last),
            )
            for flow in flows
            if flow not in found
        )
        others = max(others, -sum(harm.lost for harm in found.values()))
        return [*found.values(), *([Harm(others, first, first, Course.OVER)] if others else [])]

    def _more_loss(self, flow: int) -> Harm | None:
        """A longer way round crosses more lossy links. That costs packets, but a little does not delay recovery."""
        if not (bursts := self._bursts(flow, {_LOSS})):
            return None
        usual, seen = (
            self._baseline(flow, {_LOSS}),
            (bursts, self._progress[flow], self.start, self.end),
        )
        if harm := replace(usual, share=min(usual.share + _TOLERATED_LOSS, 1)).excess(*seen):
            during = [each for each in bursts if harm.first <= each.first <= harm.last]
            return replace(harm, lost=usual.beyond(during, self._progress[flow], harm.first, harm.last))
        return (
            Harm(usual.beyond(*seen), self.start, self.start, Course.OVER)
            if usual.is_exceeded(*seen)
            else None
        )

    def _excess(self, flow: int, causes: set[Cause]) -> Harm | None:
        if not (bursts := self._bursts(flow, causes)):
            return None
        return self._baseline(flow, causes).excess(bursts, self._progress[flow], self.start, self.end)

    def _bursts(self, flow: int, causes: set[Cause]) -> list[Burst]:
        return bursts_of((drops for why, drops in self._usual[flow].items() if why in causes), self.end)

    def _baseline(self, flow: int, causes: set[Cause]) -> Baseline:
        level = self._levels[flow]
        moved = 0 if _LOSS in causes else level.backlog_share + self._relief(flow)
        share = min(level.share(causes) + moved, 1)
        if _LOSS in causes:
            dispersion = max(level.dispersion(causes), self._least_loss_dispersion)
        else:
            dispersion = level.dispersion(level.causes - {_LOSS})
        return Baseline(share, level.packets, dispersion, len(self._levels))

    @cached_property
    def _least_loss_dispersion(self) -> float:
        """That of geometric bursts. A baseline may hold too few of them to show it."""
        losses = (link.loss for link in self._change.reach.plan.directions.values())
        return 2 * max((loss.burst for loss in losses if isinstance(loss, BurstLoss)), default=1) - 1
