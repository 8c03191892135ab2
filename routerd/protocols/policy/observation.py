"""What a policy sees: the same features for each destination and port, scaled to suit any network.

`observing` works them out. A change in either changes what every trained model sees, so it needs a new version
of both environments.
"""

import numpy as np
from numpy.typing import NDArray

from routerd.api import Port

FEATURES = (
    "allowed", "link", "idle_beyond", "links_beyond", "queueing_beyond", "share", "demand", "mean_wait", "use",
    "wait", "fill",
)  # fmt: skip
ALLOWED, LINK, IDLE_BEYOND, LINKS_BEYOND, QUEUEING_BEYOND, SHARE, DEMAND, MEAN_WAIT, USE, WAIT, FILL = range(
    len(FEATURES)
)
HIGHEST = 10.0
"""Every feature lies between 0 and this."""
LINKS_IN_A_UNIT = 10
"""Times are in units of this many mean links, so that a path of usual length comes to less than 1."""

Observation = NDArray[np.float32]


def fill(port: Port) -> float:
    if port.byte_limit:
        return min(port.queued_bytes / port.byte_limit, 1.0)
    return min(port.queued / port.capacity, 1.0) if port.capacity else 0.0
