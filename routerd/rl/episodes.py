"""What all environments share: from a seed to a run, and from its end to the result."""

import warnings
from collections.abc import Callable
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from routerd.api import Settings, Share
from routerd.observe.result.schema import Result
from routerd.plugins.choices import Choice
from routerd.protocols.agents.base import ACTS_AFTER, AgentOptions
from routerd.sim.simulation import Simulation
from routerd.support.errors import InputError, RunError
from routerd.support.units import SECOND, TIME, nanoseconds
from routerd.topology.load.messages import mistakes_in
from routerd.topology.load.scenario import Scenario
from routerd.topology.plan.plan import Plan

Named = Scenario | str | PathLike[str]
Source = Named | Callable[[int], Named]

_SEEDS = 2**31
_MOST_ACTION_BYTES = 256 << 20


class _Given(AgentOptions):
    budget: Share = 0.0


class EpisodeResult(Result):
    """Episodes that went alike are equal, however long the machine took: the libraries' checks compare infos."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.model_dump(exclude={"host"}) == other.model_dump(
            exclude={"host"}
        )


class Episodes:
    def __init__(self, scenario: Source, on_radios: bool = False) -> None:
        self._on_radios = on_radios
        self._source = scenario if callable(scenario) else _read(scenario)
        self.varies = callable(scenario)
        """Whether episodes may have different networks."""
        self._random: np.random.Generator | None = None
        """Only a seed makes one. Else copies of this environment would all draw the same episodes."""
        self._simulation: Simulation | None = None
        self.is_over = True
        self.sample = self.plan_for(0)
        """It gives the spaces their default sizes."""
        self._scenario: Scenario | None = None
        self._actions: list[Any] = []
        self._action_bytes = 0

    def keep(self, action: Any, size: int = 8) -> None:
        """As `step` takes it, so that a copy can play the episode again."""
        self._action_bytes += size
        if self._action_bytes <= _MOST_ACTION_BYTES:
            self._actions.append(action)

    def __getstate__(self) -> dict[str, Any]:
        if self._action_bytes > _MOST_ACTION_BYTES:
            raise RunError(
                f"this episode's actions are over {_MOST_ACTION_BYTES >> 20} MiB, and were not all kept. "
                "Copy the environment earlier, or after a reset."
            )
        return vars(self) | {"_simulation": None, "_scenario": self._simulation and self._scenario}

    def play_again(self, env: Any) -> None:
        """In a copy, which has no run yet."""
        if self._scenario:
            source, random, actions, self._source = self._source, self._random, self._actions, self._scenario
            env.reset(seed=self._seed)
            for action in actions:
                env.step(action)
            self._source, self._random = source, random

    @property
    def simulation(self) -> Simulation:
        if self._simulation is None:
            raise RunError("there is no episode yet. Call reset first.")
        return self._simulation

    def next_plan(self, seed: int | None) -> Plan:
        """A seed that is given is the run's own, and decides those of later episodes."""
        self.is_over, self._simulation, self._actions, self._action_bytes = True, None, [], 0
        if seed is not None:
            self._random = np.random.default_rng(seed)
        else:
            seed = int((self._random or np.random.default_rng()).integers(_SEEDS))
        self._seed = int(seed)
        self._scenario = self._scenario_for(self._seed)
        return self._plan(self._scenario, self._seed)

    def plan_for(self, seed: int) -> Plan:
        return self._plan(self._scenario_for(seed), seed)

    def start(self, plan: Plan) -> Simulation:
        self._simulation, self.is_over = Simulation(plan), False
        self._simulation.forgo_injection()
        self._simulation.run_until(0)
        return self._simulation

    def run_first_step(self, step: int) -> None:
        """Up to between the routers' first observations and their actions."""
        simulation = self.simulation
        simulation.run_on(step + nanoseconds(ACTS_AFTER))
        if simulation.is_over:
            warnings.warn(
                f"The sources stop within the first step, of {TIME.format(step / SECOND)}, and so before any "
                "action. Give a shorter `step`, such as '100us' in a datacentre.",
                stacklevel=1,
            )

    def running(self) -> Simulation:
        if self.is_over:
            raise RunError("no episode is under way. Call reset first.")
        return self.simulation

    def finish(self, *notes: str) -> Result:
        self.is_over = True
        result = self.simulation.finish()
        fields: dict[str, Any] = dict(result) | {"notes": [*result.notes, *notes]}
        ours = EpisodeResult.model_construct(**fields)
        result.share_tables(ours)
        return ours

    def _scenario_for(self, seed: int) -> Scenario:
        return self._source if isinstance(self._source, Scenario) else _read(self._source(seed))

    def _plan(self, scenario: Scenario, seed: int) -> Plan:
        plan = scenario.changed(seed=seed).plan()
        if not (plan.links or (plan.radio and self._on_radios)):
            raise InputError(f"{plan.topology.name}: this environment needs a network of links.")
        if not plan.flows:
            raise InputError(f"{plan.topology.name}: an environment needs traffic.")
        return plan


def with_protocol(plan: Plan, name: str, cls: Any, **options: Any) -> Plan:
    """The scenario's own protocol gives way. Those of its options stay that this one has too."""
    own = plan.topology.protocol.options
    kept = {key: getattr(own, key) for key in own.model_fields_set & cls.Options.model_fields.keys()}
    choice = Choice(name, cls, cls.Options.model_construct(**kept | options), in_memory=True)
    plan.topology = plan.topology.model_copy(update={"protocol": choice})
    return plan


def checked_options(shape: type[Settings] = _Given, /, **given: object) -> dict[str, Any]:
    """Those that are given, as the protocols read them. A time may also be in seconds."""
    times = {key: f"{given[key]}s" for key in ("step", "inference_time") if isinstance(given.get(key), Real)}
    try:
        options = shape.model_validate(given | times)
    except ValidationError as error:
        mistake = next(mistakes_in(error))
        raise InputError(f"{mistake.path[0]}: {str(mistake).removeprefix(f'{mistake.path[0]}: ')}") from None
    return {key: getattr(options, key) for key in options.model_fields_set}


def limit(name: str, given: int | None, default: int) -> int:
    if given is not None and not (isinstance(given, int | np.integer) and given >= 1):
        raise InputError(f"{name}={given!r}: give a whole number from 1.")
    return int(given or default)


def check_limit(name: str, most: int, needed: int) -> None:
    if needed > most:
        raise InputError(f"this network needs {name}={needed} or more, and the environment has {most}.")


def _read(scenario: object) -> Scenario:
    if isinstance(scenario, Scenario):
        return scenario
    if isinstance(scenario, str | PathLike):
        return Scenario.read(Path(scenario))
    raise InputError(
        f"a {type(scenario).__name__} is no scenario. Give a path, a bundled name, or what routerd.load or "
        "routerd.build returns."
    )
