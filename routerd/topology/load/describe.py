"""What `check` says of a valid topology."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from routerd.algorithms.paths import hop_counts
from routerd.protocols.linkstate.fast_reroute import ProtectOptions
from routerd.support.units import SECOND
from routerd.topology.plan.plan import Plan
from routerd.topology.plan.start_from import StartStates


def describe(plan: Plan) -> dict[str, Any]:
    topology, paced = plan.topology, [flow for flow in plan.flows if flow.periods]
    return {
        "name": topology.name,
        "routers": len(plan.names),
        "links": len(plan.radio.at(0).pairs() if plan.radio else plan.links),
        "components": len(set(plan.component_of.values())),
        "protocol": topology.protocol.name,
        "scheduler": topology.scheduler.name,
        "flows": len(topology.traffic),
        "offered_pps": sum(flow.packet_rate for flow in paced if flow.acknowledges is None),
        "acks_pps": sum(flow.rate for flow in paced if flow.acknowledges is not None),
        "paced_by_tcp": sum(traffic.opens_at_once for traffic in topology.traffic),
        "workloads": workloads(plan),
        "events": len(topology.events),
        "notes": list(notes(plan)),
    }


def workloads(plan: Plan) -> list[dict[str, Any]]:
    """What each file of traffic came to, so that a wrong unit is seen. `offered_bps` is None without a pace."""
    found = []
    for flow in plan.flows[: len(plan.topology.traffic)]:
        traffic, listed = flow.traffic, flow.listed
        sizes = traffic.bytes or traffic.size
        mean, bits = sizes.mean, 8 * flow.rate * traffic.size.mean if flow.periods else None
        if listed:
            # n arrivals have n - 1 gaps between them.
            mean, span = sum(listed.sizes) / len(listed), (listed.times[-1] - listed.times[0]) / SECOND
            bits = 8 * mean * (len(listed) - 1) / span if span else None
        files = (traffic.demands, traffic.packets, traffic.transfers, getattr(sizes, "file", None))
        if names := [file.path.name for file in files if file]:
            unit = "transfer" if flow.over_tcp else "packet"
            found.append(
                {
                    "flow": flow.name,
                    "files": names,
                    "of": unit,
                    "mean_bytes": mean,
                    "offered_bps": bits,
                    "is_series": bool(traffic.demands),
                }
            )
    return found


def notes(plan: Plan) -> Iterator[str]:
    """What is allowed, but may not be meant."""
    topology = plan.topology
    for path in dict.fromkeys(each.plug_in.path for each in topology.choices() if each.plug_in):
        yield f"It loads and runs the code in {path}."
    if not plan.radio:
        yield from _gaps(plan)
        yield from _beyond_ttl(plan)
        yield from _jitter_beyond_delay(plan)
    elif len({part for id, part in plan.component_of.items() if id not in plan.radio.at(0).absent}) > 1:
        yield "At the start, some radios have no path to each other."
    if plan.radio:
        yield from plan.radio.movement.notes()
    yield from _of_traffic(plan)
    yield from _dctcp_without_marks(plan)
    yield from _without_ti_lfa(plan)
    yield from _down_before_up(plan)
    if missing := StartStates(plan).without_state():
        names = ", ".join(missing[:5]) + (", ..." if len(missing) > 5 else "")
        yield f"start_from holds nothing for the routers that were down when it was saved: {names}."
    if topology.hosts.had_traffic:
        yield "The saved run also carried real traffic from `routerd exec`, which is not replayed."
    if late := sum(event.at >= (topology.duration or float("inf")) for event in topology.events):
        yield f"The run ends before {late} of its events."
    if topology.schedule and plan.duration:
        times = topology.schedule.content.times
        if late := int((times >= plan.duration).sum()):
            yield f"The run ends before {late:,} of the schedule's {len(times):,} rows."


def _of_traffic(plan: Plan) -> Iterator[str]:
    duration = plan.topology.duration
    for flow in plan.flows[: len(plan.topology.traffic)]:
        traffic, (start, stop) = flow.traffic, flow.span
        if traffic.demands or flow.listed:
            early = (
                "" if duration is None or stop <= duration + 1e-9 else f", and the run ends at {duration:g} s"
            )
            yield f"The {traffic.kind} of {flow.name} last from {start:.4g} s to {stop:.4g} s{early}."
        if flow.listed and flow.listed.ends_at:
            yield (
                f"As in HPCC, the list of {flow.name} ends with the {len(flow.listed):,} rows that its first line "
                f"announces, on line {flow.listed.ends_at:,}."
            )


def _dctcp_without_marks(plan: Plan) -> Iterator[str]:
    topology = plan.topology
    if not any(each.transport and each.transport.name == "dctcp" for each in topology.traffic):
        return
    thresholds = [link.ecn for link in plan.directions.values()] + [event.ecn for event in topology.events]
    schedulers = [each.scheduler for each in plan.routers]
    may_mark = any(
        each.plug_in or each.in_memory or getattr(each.options, "ecn", False) for each in schedulers
    )
    if not may_mark and all(each is None for each in thresholds):
        yield "No queue marks packets, so dctcp behaves as reno. Give the links a threshold, like ecn: 100kB."


def _without_ti_lfa(plan: Plan) -> Iterator[str]:
    """No mistake, as a comparison may vary `protect` and keep the rest."""
    options = plan.topology.protocol.options
    if isinstance(options, ProtectOptions) and options.protect != "ti-lfa":
        for key in ("node_protection", "microloop_avoidance"):
            if getattr(options, key):
                yield f"{key} has no effect with protect: {options.protect}. It needs protect: ti-lfa."


def _down_before_up(plan: Plan) -> Iterator[str]:
    if plan.timetable and (links := plan.timetable.down_before_up()):
        a, b = (plan.names[id] for id in links[0])
        others = f" The same holds for {len(links) - 1:,} more." if len(links) > 1 else ""
        yield (
            f"The schedule takes the link {a} - {b} down, but it is away from the start, as `links` does not "
            f"list it. List it, or give it an earlier row.{others}"
        )


def _jitter_beyond_delay(plan: Plan) -> Iterator[str]:
    if links := [link for link in plan.directions.values() if link.jitter > link.delay]:
        yield (
            f"From {plan.names[links[0].a]} to {plan.names[links[0].b]}, the jitter is greater than the delay. "
            "No delay is below 0, so the mean is above the one stated."
        )


def _beyond_ttl(plan: Plan) -> Iterator[str]:
    """By two sweeps of the largest part, which may miss a pair that is only just too far apart."""
    ttl, ((start, size),) = plan.topology.ttl, Counter(plan.component_of.values()).most_common(1)
    if size > ttl:
        neighbours = [list(peers) for peers in plan.graph.values()]
        hops = hop_counts(neighbours, start)
        hops = hop_counts(neighbours, edge := hops.index(max(hops)))
        if (most := max(hops)) > ttl:
            ends = f"{plan.names[edge]} and {plan.names[hops.index(most)]}"
            yield f"{ends} are {most:,} links apart, and a packet is dropped after {ttl}, its ttl."


def _gaps(plan: Plan) -> Iterator[str]:
    part = plan.component_of
    if plan.sky and (blind := [plan.names[id] for id in sorted(plan.hosts) if not plan.graph[id]]):
        yield f"No satellite comes into sight of {', '.join(blind)} during this run, so all their packets are lost."
    elif len(set(part.values())) > 1:
        yield "The network is not connected. A matrix covers connected pairs only."
    for flow in plan.flows[: len(plan.topology.traffic)]:
        source, destination = flow.traffic.source, flow.traffic.to
        if source and destination and part[plan.ids[source]] != part[plan.ids[destination]]:
            yield f"No path leads from {source} to {destination}, so the flow {flow.name} cannot arrive."
