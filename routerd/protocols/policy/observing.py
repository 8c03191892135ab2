"""Works out the features that `observation` names, for a whole router or for one packet."""

import numpy as np

from routerd.api import Context
from routerd.protocols.policy.meters import Meters, flat
from routerd.protocols.policy.news import News
from routerd.protocols.policy.observation import (
    DEMAND,
    FEATURES,
    FILL,
    HIGHEST,
    LINKS_IN_A_UNIT,
    MEAN_WAIT,
    QUEUEING_BEYOND,
    SHARE,
    USE,
    WAIT,
    Observation,
    fill,
)
from routerd.protocols.policy.ways import Ways

_WIDTH = len(FEATURES)


class Observations:
    """Of one router, padded with zeros to this many routers and ports. Looking changes nothing."""

    def __init__(
        self, router: Context, meters: Meters, news: News, step: float, routers: int, degree: int
    ) -> None:
        self.ports = list(router.ports.values())
        self._meters = meters
        self._news = news
        self._step = step
        self._traffic, self._heard = flat(meters.traffic), flat(news.heard)
        self._table = np.zeros((routers, degree, _WIDTH), np.float32)
        self._rows = np.zeros((degree, _WIDTH), np.float32)
        self._flat_table, self._flat_rows = flat(self._table), flat(self._rows)
        self._of_ports = flat(np.zeros((degree, _WIDTH), np.float32))
        """The features that are the same for all destinations. That of demand is for one byte."""
        self._ways: Ways | None = None
        self._steps_seen = self._changes_seen = -1
        self.steps = 0
        self.version = 0
        """While it stays, only the wait and the fill of a packet's ports can change."""

    def of_router(self, ways: Ways) -> Observation:
        """By destination, port and feature."""
        self._read_means(ways)
        self._steps_seen, degree, padded = -1, len(self.ports), len(self._rows)
        for number in range(degree):
            self._read_queue(number)
        self._table.fill(0)
        for destination in range(ways.routers):
            for number in range(degree):
                if self._idle[(destination * degree + number) * QUEUEING_BEYOND]:
                    self._write(
                        destination, number, self._flat_table, (destination * padded + number) * _WIDTH
                    )
        return self._table.copy()

    def of_packet(self, ways: Ways, destination: int, allowed: list[int]) -> Observation:
        """By port and feature."""
        self.follow(ways)
        for at in range(len(self._flat_rows)):
            self._flat_rows[at] = 0
        for number in allowed:
            self.write_row(destination, number)
        return self._rows.copy()

    def follow(self, ways: Ways) -> None:
        changes = self._news.changes
        if ways is not self._ways or self.steps != self._steps_seen or changes != self._changes_seen:
            self._steps_seen, self._changes_seen = self.steps, changes
            self._read_means(ways)

    def write_row(self, destination: int, number: int) -> None:
        """One port of `of_packet`, for `feature` to read. Call `follow` first."""
        self._read_queue(number)
        self._write(destination, number, self._flat_rows, number * _WIDTH)

    def feature(self, number: int, feature: int) -> float:
        return self._flat_rows[number * _WIDTH + feature]

    def _read_means(self, ways: Ways) -> None:
        if ways is not self._ways:
            self._ways, self._scale = ways, 1 / (LINKS_IN_A_UNIT * ways.mean_link)
            self._idle = flat(_idle_features(ways, self._scale))
        self.version += 1
        waits, uses = self._meters.mean_wait, self._meters.use
        for number, port in enumerate(self.ports):
            at, rate, wait = number * _WIDTH, port.rate, waits[number]
            self._of_ports[at + DEMAND] = 8 / (rate * self._step)
            self._of_ports[at + MEAN_WAIT] = min(wait * self._scale, HIGHEST)
            self._of_ports[at + USE] = uses[number]

    def _read_queue(self, number: int) -> None:
        port = self.ports[number]
        wait = port.wait
        self._of_ports[number * _WIDTH + WAIT] = min(wait * self._scale, HIGHEST)
        self._of_ports[number * _WIDTH + FILL] = fill(port) if wait and port.queued else 0.0

    def _write(self, destination: int, number: int, into: "memoryview[float]", at: int) -> None:
        degree, demand = len(self.ports), 0.0
        place = destination * degree + number
        for other in range(destination * degree, (destination + 1) * degree):
            demand += self._traffic[other]
        for feature in range(QUEUEING_BEYOND):
            into[at + feature] = self._idle[place * QUEUEING_BEYOND + feature]
        into[at + QUEUEING_BEYOND] = min(self._heard[place] * self._scale, HIGHEST)
        into[at + SHARE] = self._traffic[place] / (demand + 1e-9)
        into[at + DEMAND] = min(self._of_ports[number * _WIDTH + DEMAND] * demand, HIGHEST)
        for feature in range(MEAN_WAIT, _WIDTH):
            into[at + feature] = self._of_ports[number * _WIDTH + feature]


def _idle_features(ways: Ways, scale: float) -> Observation:
    """The first four, which change only with the map. By destination and port, with no padding."""
    seconds, links = ways.beyond
    allowed = np.isfinite(seconds)
    first = np.broadcast_to(ways.links, seconds.shape)
    features = np.stack([allowed, first * scale, seconds * scale, links / LINKS_IN_A_UNIT], axis=-1)
    return np.where(allowed[..., None], np.minimum(features, HIGHEST), 0).astype(np.float32)
