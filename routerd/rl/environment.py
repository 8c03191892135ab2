"""What every environment offers beside its steps: a copy, a picture and a graph."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from numpy.typing import NDArray

from routerd.experiments.report.drawing.network_map import Blank, Element, NetworkMap, figure_of_map
from routerd.protocols.agents.controller import LINK_FEATURES
from routerd.rl.episodes import Episodes
from routerd.rl.link_meter import LinkMeter
from routerd.sim.simulation import Simulation
from routerd.support.errors import InputError
from routerd.support.units import TIME
from routerd.topology.plan.plan import Plan

DRAWING: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 10}
"""For an environment's `metadata`."""

_UP, _USE = LINK_FEATURES.index("up"), LINK_FEATURES.index("use")


class Info(dict[str, Any]):
    """Libraries turn every value of an info into a tensor. What is no number is therefore only there by name."""

    __slots__ = ("_objects",)

    def __init__(self, numbers: dict[str, Any], **objects: Any) -> None:
        self.update(numbers)
        self._objects = objects

    def __missing__(self, key: str) -> Any:
        return self._objects[key]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or key in self._objects

    def get(self, key: str, default: Any = None, /) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def __deepcopy__(self, memo: dict[int, Any]) -> "Info":
        """Libraries copy all infos in each step, and a packet belongs to its run."""
        return Info(deepcopy(dict(self), memo), **self._objects)


class Environment:
    render_mode: str | None
    _meter: LinkMeter

    def __init__(self, episodes: Episodes, render_mode: str | None) -> None:
        if render_mode not in (None, *DRAWING["render_modes"]):
            raise InputError(f"render_mode={render_mode!r}: give 'rgb_array', or None.")
        self._episodes, self.render_mode = episodes, render_mode
        self._lasting: set[str] | None = None
        """The attributes that it had before its first episode. All others are made anew by `reset`."""

    @property
    def simulation(self) -> Simulation:
        return self._episodes.simulation

    def graph(self, convert: Callable[[NDArray[Any]], Any] = np.asarray) -> dict[str, Any]:
        """The network now, by PyTorch Geometric's names: `Data(**env.graph(torch.as_tensor))`."""
        simulation = self.simulation
        routers, ids = simulation.network.routers, range(len(simulation.plan.names))
        arrays: dict[str, NDArray[Any]] = {
            "x": np.array([[id in routers, len(simulation.plan.graph[id])] for id in ids], np.float32),
            "edge_index": np.array(self._meter.directions, np.int64).reshape(-1, 2).T.copy(),
            "edge_attr": self._edges(),
        }
        return {name: convert(array) for name, array in arrays.items()}

    def render(self) -> NDArray[np.uint8] | None:
        """The links, coloured by the use of their busier direction in the last step."""
        if self.render_mode is None:
            return None
        simulation = self.simulation
        plan, features = simulation.plan, self._edges()[:, : len(LINK_FEATURES)]
        links = list(self._meter.directions[::2])
        values: dict[Element, float | Blank] = {
            link: 100 * float(both[:, _USE].max()) if both[:, _UP].all() else Blank.DOWN
            for link, both in zip(links, features.reshape(len(links), 2, len(LINK_FEATURES)), strict=True)
        }
        positions = [router.position for router in plan.routers]
        if plan.radio:
            now = plan.radio.at(simulation.clock.now)
            positions, links = (
                list(now.points),
                [(a, b) for a in plan.graph for b in now.neighbours(a) if a < b],
            )
        title = f"{plan.topology.name} at {TIME.format(round(simulation.now, 6))}"
        drawn = NetworkMap("", "", "use of the link, %", plan.names, positions, links, {title: values}, 100)
        figure = figure_of_map(drawn)
        figure.set_size_inches(6.4, 4.8)  # a video needs frames of one size
        (canvas := FigureCanvasAgg(figure)).draw()  # type: ignore[no-untyped-call]
        return np.array(canvas.buffer_rgba())[..., :3].copy()  # type: ignore[no-untyped-call]

    def close(self) -> None:
        """It holds nothing that must be given back."""

    def _edges(self) -> NDArray[np.float32]:
        return self._meter.features()

    def _begin(self, seed: int | None) -> Plan:
        """Returns the plan of the next episode."""
        self._lasting = self._lasting or set(vars(self))
        return self._episodes.next_plan(seed)

    def __getstate__(self) -> dict[str, Any]:
        """A run cannot be copied, but it repeats. So a copy plays the episode again, up to the same step."""
        return {name: value for name, value in vars(self).items() if name in (self._lasting or [name])}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._episodes.play_again(self)
