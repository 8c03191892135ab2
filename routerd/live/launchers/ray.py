"""Workers as Ray actors."""

from concurrent.futures import Future
from typing import Any

from routerd.errors import RunError
from routerd.live.launchers.helper import Orders, taking_orders
from routerd.live.launchers.ray_session import ray_session
from routerd.live.worker.factory import WorkerFactory


class Actors:
    def __init__(self, ray: Any, orders: Orders, portable: dict[str, Any], nodes: list[str]) -> None:
        self._ray = ray
        self._orders = orders
        self._portable = portable
        self._nodes = nodes
        self._class = ray.remote(num_cpus=0)(WorkerFactory)
        self._kept: list[Any] = []  # an actor ends when its last handle goes
        # An actor takes a second to start, so one is kept ready for a router that returns from a crash.
        self._spares: dict[str, Any] = {}

    def start(self, workers: list[tuple[int, list[int], int | None]]) -> None:
        """A worker with no machine goes to this one, which is known to be alive."""
        here = self._ray.get_runtime_context().get_node_id()
        nodes = [here if machine is None else self._nodes[machine] for *_, machine in workers]
        actors = [self._spares.pop(node, None) or self._new(node) for node in nodes]
        self._spares |= {node: self._new(node) for node in {here, *nodes} - self._spares.keys()}
        if not self._kept:
            try:
                self._ray.get([actor.check_way_home.remote() for actor in [*actors, *self._spares.values()]])
            except self._ray.exceptions.RayError as error:
                raise RunError(f"an actor could not start: {error}") from None
        self._kept += actors
        for actor, (number, routers, _) in zip(actors, workers, strict=True):
            actor.serve.remote(number, routers).future().add_done_callback(self._on_end)

    def _on_end(self, call: Future[None]) -> None:
        # The supervisor sees to an actor that died. This is for one that could not run its routers at all.
        if isinstance(error := call.exception(), self._ray.exceptions.RayTaskError):
            self._orders.reply("failed", f"an actor could not start: {error}")

    def _new(self, node: str) -> Any:
        strategy = self._ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(node, soft=False)
        return self._class.options(scheduling_strategy=strategy).remote(self._portable)


def _launch(ray: Any, orders: Orders, in_cluster: bool) -> None:
    alive = sorted(
        (node for node in ray.nodes() if node["Alive"]), key=lambda node: node["NodeManagerAddress"]
    )
    nodes = [node for node in alive if node["Resources"].get("CPU")] or alive
    machines = [(node["Resources"].get("CPU", 1), node["Resources"].get("memory", 0)) for node in nodes]
    orders.reply(
        "ready", {"machines": machines, "host": ray.util.get_node_ip_address()} if in_cluster else {}
    )
    for portable in orders:
        actors = Actors(ray, orders, portable, [node["NodeID"] for node in nodes])
        for workers in orders:
            actors.start(workers)


def main() -> None:
    with taking_orders() as (settings, orders), ray_session(settings["address"]) as ray:
        _launch(ray, orders, in_cluster=bool(settings["address"]))


if __name__ == "__main__":
    main()
