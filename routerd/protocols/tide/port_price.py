"""What it costs to put one more packet into a port.

A packet that finds the wait w also holds up those behind it, until the port is next idle. In an M/D/1 queue
with transmission time s and mean wait m, that adds w x 2m/s + m in all. The mean of the whole price is the
marginal delay that the best static routing equalises (Gallager 1977). A packet that pays the price of the wait
that it really finds improves on that routing.

A scheduler only decides who bears that delay, so the sum holds under any that never idles.
"""

import math
from math import inf

from routerd.api import Port, microseconds

_FOLLOWERS = (
    4 / 3
)  # for each transmission of mean wait. The theory has 2, but later packets can dodge a queue.
_STEEPEST_RISE = 5.0
_DROPS_AT_THE_MARGIN = 20  # a queue that drops one packet in this many is so full that any more are lost
_LEAST_USE = 0.5  # of the link: drops are a share of at least so much traffic
_MOST_OVERFLOW = 2.0  # over 1, so that noise does not move a full queue's price
_LOSS_SECONDS, _LOSS_TRANSMISSIONS = 0.25, 100  # a lost packet counts as the longer of these delays
_DOUBT = 0.1  # transmissions of waiting in a beat. Less cannot show whether packets come at random.
_LATEST_USE = 0.4  # its weight in the recent use, whose deviation is then half of one beat's
_CLEAR_CHANGE = 3.0  # deviations
_SHORTEST_MEMORY = 3.0  # beats
_QUICKER_FOR_TCP = 3.0  # its queues last while a transfer does, so old samples say little


def wait_at_price(price: float, transmission: float) -> float:
    """The mean wait of a port with this mean price, if all its packets mind alike."""
    steepest = math.sqrt(max(_LOSS_SECONDS / transmission, _LOSS_TRANSMISSIONS))
    unit = transmission / _FOLLOWERS
    return max(unit * (math.sqrt(1 + price / unit) - 1), price / (1 + steepest))


class PortPrice:
    __slots__ = (
        "_altruism", "_delay", "_found", "_mean_drops", "_mean_found", "_mean_packets", "_mean_urgency",
        "_mean_use", "_memory", "_offered", "_packets", "_rate", "_sending", "_tcp_packets", "_waited",
        "drops", "fixed", "link_price", "loss_price", "lost_packet", "mean_wait", "overflow", "port", "recent_use",
        "slope", "surcharge", "transmission", "urgency", "usual_wait",
    )  # fmt: skip

    def __init__(self, port: Port, altruism: float) -> None:
        self.port = port
        self.mean_wait = 0.0
        """Packets that a full queue drops count too, so it rises with an overload."""
        self.usual_wait = 0.0
        """The same, but never beyond what a packet can find."""
        self.slope, self.fixed = 1.0, 0.0
        """The price is slope x wait + fixed."""
        self.urgency = 0.0
        """By how much this beat's packets mind a wait here more than ordinary ones, all together."""
        self.drops = 0
        """In this beat."""
        self.recent_use = 0.0
        """What was offered in the last few beats, as a share of the link."""
        self.overflow = self.lost_packet = 0.0
        """The chance that one more packet makes a drop, and the delay that a drop counts as."""
        self.transmission = self.loss_price = self.link_price = 0.0
        """Of a mean packet: its time on the link, what the link's loss costs, and its whole mean price."""
        self.surcharge = 0.0
        """For a black hole. Others learn of that from the map, so it is no part of `loss_price`."""
        self._altruism = altruism
        self._rate, self._delay = port.rate, 0.0
        self._memory = inf
        self._mean_drops = self._mean_packets = self._mean_urgency = self._mean_use = 0.0
        self._found = self._mean_found = self._waited = self._sending = self._offered = 0.0
        self._packets = self._tcp_packets = 0

    @property
    def mean_price(self) -> float:
        return self.slope * self.mean_wait + self.fixed

    def count(self, size: float, is_tcp: bool) -> None:
        """A packet joins. Adding up the area under the wait's curve needs no timer, and misses no burst."""
        rate, wait = self.port.rate, self.port.wait
        transmission = 8 * size / rate
        self._found += wait
        self._waited += transmission * wait
        self._sending += transmission * transmission / 2
        self._offered += transmission
        self._packets += 1
        self._tcp_packets += is_tcp

    def learn(self, elapsed: float, memory: float) -> None:
        """From the beat that has ended."""
        step = self._step(elapsed, memory)
        # Packets that the link before has spaced never wait for each other, and nor would one more of them.
        at_random = self._mean_packets * self._mean_use * self.transmission / 2
        doubt = _DOUBT * self.transmission
        area = self._waited + min((self._mean_found + doubt) / (at_random + doubt), 1.0) * self._sending
        self._mean_found += step * (self._found - self._mean_found)
        # A price that leapt with an overload would drive all traffic away at once, into the next overload.
        sample = min(area / elapsed, _STEEPEST_RISE * (self.mean_wait + self.transmission))
        self.mean_wait += step * (sample - self.mean_wait)
        self.usual_wait += step * (min(area / max(elapsed, self._offered), sample) - self.usual_wait)
        self._mean_use += step * (self._offered / elapsed - self._mean_use)
        self._mean_packets += step * (self._packets - self._mean_packets)
        self._mean_urgency += step * (self.urgency - self._mean_urgency)
        self._mean_drops += step * (self.drops - self._mean_drops)
        # Without these two bounds, a link that all traffic has left would go on looking full.
        full = (max(self._mean_packets, _LEAST_USE * elapsed / self.transmission) + 1) / _DROPS_AT_THE_MARGIN
        self._mean_drops = min(self._mean_drops, _MOST_OVERFLOW * full)
        self.overflow = min(self._mean_drops / full, 1.0)
        self._found = self._waited = self._sending = self._offered = self.urgency = 0.0
        self._packets = self._tcp_packets = self.drops = 0

    def _step(self, elapsed: float, memory: float) -> float:
        """The weight of this beat in the means. They start afresh when an overload clearly begins or ends."""
        self.recent_use += _LATEST_USE * (self._offered / elapsed - self.recent_use)
        deviation = math.sqrt(self.transmission / elapsed) / 2
        self._memory += 1
        if (
            max(self.recent_use, self._mean_use) > 1
            and abs(self.recent_use - self._mean_use) > _CLEAR_CHANGE * deviation
        ):
            self._memory, self._mean_use = _SHORTEST_MEMORY, self.recent_use
        of_tcp = self._tcp_packets / max(self._packets, 1)
        return min(max((1 + (_QUICKER_FOR_TCP - 1) * of_tcp) / memory, 1 / self._memory), 1.0)

    def link_time(self, size: float) -> float:
        return 8 * size / self._rate + self._delay

    def reprice(self, size: float, delay: float, loss: float, longest_way: float) -> None:
        port = self.port
        # In the map's whole microseconds, or short links would look dearer here than further on.
        self._rate, self._delay = port.rate, microseconds(delay) / 1e6
        transmission = self.transmission = 8 * size / self._rate
        # No detour is too long to escape an overload.
        lost = self.lost_packet = max(_LOSS_SECONDS, _LOSS_TRANSMISSIONS * transmission, longest_way)
        full = transmission * (1 + (port.capacity if port.byte_limit is None else port.byte_limit / size))
        # Later packets count until the price is that of a lost one, which it must be before the queue is full.
        followers = min(_FOLLOWERS * self.mean_wait / transmission, math.sqrt(lost / transmission) - 1)
        followers += lost * self.mean_wait / (full * full)
        weight = self._altruism * (1 + self._mean_urgency / (self._mean_packets + 1))
        self.slope, self.fixed = 1 + weight * followers, weight * self.mean_wait + self.overflow * lost
        self.loss_price = loss * lost
        queueing = self.slope * self.mean_wait + self.fixed
        self.link_price = self.link_time(size) + self.loss_price + self.surcharge + queueing
