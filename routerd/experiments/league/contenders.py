"""Who takes part, with which options. docs/results/league.md has the search that chose them."""

from typing import Any

Contender = str | dict[str, Any]
"""As `compare` takes it."""

SUBJECT = "tide"
"""The protocol that the goals are for."""

LEADERS: tuple[Contender, ...] = (SUBJECT, "ecmp", "tuned", "halo")
"""They run every workload."""

CHOSEN_OPTIONS: dict[str, dict[str, Any]] = {
    "antnet": {"data_exponent": 2},
    "qrouting": {"learning_rate": 0.9},
    "cq": {"confidence_decay": "200ms"},
    "drq": {"confidence_decay": "200ms"},
    "laspa": {"hold": "200ms"},
}
"""Of the rivals that did better on the tuning networks with other options than their defaults."""

BALANCERS = ("letflow", "drill", "hula")

LEFT_OUT = ("optimal", "static", "snapshot", "dv", *BALANCERS, "controller")
"""The yardstick, those that keep to shortest paths as spf and ecmp do, and one that needs a model."""

ABLATION: tuple[Contender, ...] = (
    SUBJECT,
    {"name": SUBJECT, "live_queues": False},
    {"name": SUBJECT, "altruism": 0},
    {"name": SUBJECT, "budget": "0%"},
)


def with_chosen_options(contender: Contender) -> Contender:
    if isinstance(contender, str) and contender in CHOSEN_OPTIONS:
        return {"name": contender, "label": contender, **CHOSEN_OPTIONS[contender]}
    return contender


def by_flow(name: str) -> Contender:
    return {"name": name, "split": "flow", "label": f"{name} by flow"}
