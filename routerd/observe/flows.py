"""The flows of a run: those of the file, and then those that hosts have sent."""

from typing import NamedTuple

from routerd.observe.ledger import Ledger
from routerd.observe.result import RealTraffic
from routerd.topology.flow_table import FlowKind
from routerd.topology.plan import Plan
from routerd.world.ip import Refusal


class NamedFlow(NamedTuple):
    name: str
    traffic_class: int


def class_of(plan: Plan, flow: int) -> int:
    table = plan.flow_table
    return (table.host_flow(flow) if table.kind(flow) == FlowKind.HOST else plan.flows[flow]).traffic_class


def all_flows(ledger: Ledger) -> dict[int, NamedFlow]:
    plan = ledger.plan
    flows = {number: NamedFlow(flow.name, flow.traffic_class) for number, flow in enumerate(plan.flows)}
    taken = {flow.name for flow in plan.flows}
    for number in ledger.real_flows():
        real = plan.flow_table.host_flow(number)
        name = plan.flow_table.name(real)
        while name in taken:
            name += "'"
        taken.add(name)
        flows[number] = NamedFlow(name, real.traffic_class)
    return flows


def real_traffic(ledger: Ledger, flows: dict[int, NamedFlow]) -> RealTraffic | None:
    names = [flows[number].name for number in ledger.real_flows()]
    if not names and not ledger.refused:
        return None
    refused = {reason.value: 0 for reason in Refusal}
    for (_, reason), number in ledger.refused.items():
        refused[reason] += number
    return RealTraffic(flows=names, in_order=ledger.plan.topology.hosts.in_order, refused=refused)
