"""The harm between one fault or repair and the next, set against the level of delivery before it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from routerd.observe.background import Background, Level
from routerd.observe.harm import Course, Harm, bursts_of, course_of
from routerd.observe.history import Burst, Drops, History
from routerd.observe.stall import stall
from routerd.router.packet import Drop
from routerd.world.drop_log import BLAMED

Levels = Mapping[int, Level]
"""By flow."""

_TOLERATED_LOSS = 0.05


class Aftermath:
    def __init__(
        self, history: History, levels: Levels | None, start: int, end: int, drained: int, rise: int | None
    ) -> None:
        """Drops count until `drained`. `rise` is when more traffic was offered in this time, if it was."""
        self.start, self.end = start, end
        self.in_doubt = False
        """Whether there is harm that may well have another cause."""
        self._drained = drained
        self._levels = levels or {}
        self._progress = {flow: history.progress(start, flow) for flow in history.periods[start]}
        self._new: dict[int, list[Drops]] = defaultdict(list)
        """By flow, the drops for reasons that no flow had before. Each of these counts."""
        self._usual: dict[int, dict[str, Drops]] = defaultdict(dict)
        """By flow and reason, the others. Only those beyond the level count."""
        self._usual_reasons = {why for level in self._levels.values() for why in level.reasons} - {Drop.LOSS}
        if any(level.backlog_share for level in self._levels.values()):
            self._usual_reasons.add(Drop.QUEUE)  # a queue was filling already
        for why, flows in history.drops[start].items():
            if why != BLAMED and (bursts := bursts_of(flows.values(), drained)):
                overload = why == Drop.QUEUE and rise is not None and bursts[0].first >= rise
                if why != Drop.LOSS and (levels is None or overload):
                    self.in_doubt = True
                else:
                    self._sort(why, flows)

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
        stalls = (stall(self._progress[flow], self._levels[flow], self.start, self.end) for flow in flows)
        return [*self._more_congestion(flows), *filter(None, [*map(self._more_loss, flows), *stalls])]

    @property
    def has_new_drops(self) -> bool:
        return bool(self._new)

    def counted(self, blamed: Mapping[int, Drops], until: int) -> Harm | None:
        """The drops that count one by one, less those that would have been dropped further on."""
        lost = 0.0
        times: list[int] = []
        for flow in sorted(blamed.keys() | self._new.keys()):
            if bursts := bursts_of(
                [*self._new.get(flow, ()), *([blamed[flow]] if flow in blamed else ())], until
            ):
                number, last = sum(burst.number for burst in bursts), max(burst.last for burst in bursts)
                lost += number - self._lost_anyway(flow, number, min(last, self.end))
                times += bursts[0].first, last
        return Harm(lost, min(times), max(times), Course.OVER) if times else None

    def course(self, blamed: Mapping[int, Drops], end: int) -> Course:
        """The last drops for lack of a route are the tail of those at a fault, so they are judged together."""
        new = [drops for each in self._new.values() for drops in each]
        return course_of(list(blamed.values()), new, self.start, end, self._backlog)

    def _sort(self, why: str, flows: Mapping[int, Drops]) -> None:
        for flow, drops in flows.items():
            if why != Drop.LOSS and why not in self._usual_reasons:
                self._new[flow].append(drops.before(self._drained))
            elif self._has_level(flow):
                self._usual[flow][why] = drops
            elif why != Drop.LOSS:
                self.in_doubt = True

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
        share = self._levels[flow].share(self._levels[flow].reasons)
        expected = share * self._progress[flow].between("ended", self.start, last)
        seen = sum(burst.number for burst in bursts_of(self._usual[flow].values(), last))
        return min(max(expected - seen, 0), share * number)

    def _more_congestion(self, flows: list[int]) -> list[Harm]:
        found = {flow: harm for flow in flows if (harm := self._excess(flow, self._usual_reasons))}
        if not found:
            return []
        # Flows share queues. While some clearly lose more, what the others lose or gain belongs to it.
        first, last = min(harm.first for harm in found.values()), max(harm.last for harm in found.values())
        others = sum(
            self._background(flow, self._usual_reasons).beyond(
                [each for each in self._bursts(flow, self._usual_reasons) if first <= each.first <= last],
                *(self._progress[flow], first, last),
            )
            for flow in flows
            if flow not in found
        )
        others = max(others, -sum(harm.lost for harm in found.values()))
        return [*found.values(), Harm(others, first, first, Course.OVER)]

    def _more_loss(self, flow: int) -> Harm | None:
        """A longer way round crosses more lossy links. That costs packets, but a little does not delay recovery."""
        if not (bursts := self._bursts(flow, {Drop.LOSS})):
            return None
        usual, seen = (
            self._background(flow, {Drop.LOSS}),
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

    def _excess(self, flow: int, reasons: set[str]) -> Harm | None:
        if not (bursts := self._bursts(flow, reasons)):
            return None
        return self._background(flow, reasons).excess(bursts, self._progress[flow], self.start, self.end)

    def _bursts(self, flow: int, reasons: set[str]) -> list[Burst]:
        return bursts_of((drops for why, drops in self._usual[flow].items() if why in reasons), self.end)

    def _background(self, flow: int, reasons: set[str]) -> Background:
        level = self._levels[flow]
        share = min(level.share(reasons) + level.backlog_share * (Drop.QUEUE in reasons), 1)
        return Background(share, level.packets, level.dispersion(reasons), len(self._levels))
