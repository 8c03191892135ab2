"""The `classes`, `traffic` and `hosts` sections."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, TypeAdapter, model_validator

from routerd.errors import Mistake
from routerd.settings import Settings
from routerd.topology.fields import Name, Spread, SpreadOf
from routerd.units import ANY_RATE, LONGEST_TIME, SIZE, TIME, Duration, Interval, Quantity

BEST_EFFORT = "best-effort"

_NEEDED_BY_PATTERN = {"on_for": "onoff", "off_for": "onoff", "slot": "bernoulli"}


def _rate(given: object) -> str:
    if not 0 <= ANY_RATE.parse(given) <= 1e13:
        raise ValueError(f"{given} is negative or too large. Write it like {ANY_RATE.examples}.")
    return str(given).strip()


def _matrix(given: object) -> Any:
    if not isinstance(given, dict) and given != "uniform":
        raise ValueError("unknown matrix. Write uniform, or weights like {a: {b: 3, c: 1}}.")
    return given if given == "uniform" else _WEIGHTS.validate_python(given)


Rate = Annotated[str, PlainValidator(_rate, json_schema_input_type=str | int)]
Size = Annotated[Spread, SpreadOf(Quantity(SIZE, 1, 65_535))]
Spell = Annotated[Spread, SpreadOf(Quantity(TIME, 1e-4, LONGEST_TIME))]
Weights = dict[Name, dict[Name, Annotated[float, Field(ge=0, le=1e18)]]]
_WEIGHTS: TypeAdapter[Weights] = TypeAdapter(Weights)
Matrix = Annotated[
    Any, PlainValidator(_matrix, json_schema_input_type=Literal["uniform"] | Weights | list[list[float]])
]


class ClassSettings(Settings):
    delay: Interval | None = None
    """The target for the mean end-to-end delay."""
    dscp: int | None = Field(None, ge=0, le=63)
    """The IP packets of hosts that carry this code point belong to the class."""


def distinct_code_points(classes: dict[str, ClassSettings]) -> dict[str, ClassSettings]:
    owners: dict[int, str] = {}
    for name, each in classes.items():
        if each.dscp is not None and (owner := owners.setdefault(each.dscp, name)) != name:
            raise Mistake(f"the class {owner!r} has the dscp {each.dscp} too. Change one.", name, "dscp")
    return classes


class HostOptions(Settings):
    """For the real traffic of `routerd exec`."""

    in_order: bool = True
    """Put each real flow back in order where it leaves the network."""
    hold: Interval = 0.1
    """The longest that a packet waits there for an older one."""
    had_traffic: bool = False
    """A saved run sets it if hosts sent packets, which this file cannot replay."""


class Traffic(Settings):
    """One flow (`from` and `to`), or many (`matrix`)."""

    name_keys = ("name", "from", "to", "class")

    name: Name | None = None
    """Its key in the result. Default: a->b, or matrix."""
    source: Name | None = Field(None, alias="from")
    to: Name | None = None
    matrix: Matrix | None = None
    """uniform, or a weight for each source and destination: by their names, or in rows and columns."""
    among: list[Name] | None = None
    """The routers of the matrix. Default: all."""
    rate: Rate | None = None
    """The long-run mean, in packets or bits a second. For a matrix, the total."""
    load: float | None = Field(None, ge=0, le=1000)
    """For a matrix: 1 is the most that any routing could carry."""
    size: Size = Spread(512)
    """What the link carries, headers included."""
    pattern: Literal["poisson", "constant", "onoff", "bernoulli"] = "poisson"
    on_for: Spell | None = None
    off_for: Spell | None = None
    slot: Interval | None = None
    """bernoulli: at most one packet in each slot."""
    traffic_class: Name = Field(BEST_EFFORT, alias="class")
    start: Duration = 0.0
    stop: Duration | None = None

    @model_validator(mode="after")
    def _is_flow_or_matrix(self) -> Self:
        if self.matrix is not None:
            if self.source is not None or self.to is not None:
                raise Mistake("a matrix takes no from or to. Use among, or make two entries.", "matrix")
            if (self.rate is None) == (self.load is None):
                raise Mistake("a matrix needs either a load or a total rate. Write it like load: 0.6.")
            return self
        if self.source is None or self.to is None:
            raise Mistake(
                "traffic needs from and to, or a matrix. Write it like {from: a, to: b, rate: 50pps}."
            )
        if self.source == self.to:
            raise Mistake(f"traffic from {self.to!r} to itself crosses no link. Name another router.", "to")
        for key in ("among", "load"):
            if getattr(self, key) is not None:
                raise Mistake(f"only a matrix takes {key}. One flow has from, to and a rate.", key)
        if self.rate is None:
            raise Mistake("the flow has no rate. Write it like rate: 50pps.")
        return self

    @model_validator(mode="after")
    def _fits_its_pattern(self) -> Self:
        for key, pattern in _NEEDED_BY_PATTERN.items():
            if getattr(self, key) is None and self.pattern == pattern:
                raise Mistake(f"the pattern {pattern} needs {key}. Write it like {key}: 100ms.", "pattern")
            if getattr(self, key) is not None and self.pattern != pattern:
                raise Mistake(f"{key} has no effect on {self.pattern} traffic. Add pattern: {pattern}.", key)
        if self.stop is not None and self.stop <= self.start:
            raise Mistake("stop must come after start. Both count from the start of the run.", "stop")
        if not self.size.exponential and self.size.mean % 1:
            raise Mistake("a size is a whole number of bytes. Write it like 512B.", "size")
        return self
