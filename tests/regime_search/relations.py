"""What must hold between runs, whatever the figures are. Each relation draws its case, and yields what is wrong.

One run is noisy. So a relation that is broken under the first seed is tried under twelve, and fails only if their
mean lies five standard errors beyond its limit. In thousands of cases, a usual interval would raise false alarms.
"""

import math
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

import networkx as nx

import routerd
from routerd.topology.load.describe import describe
from tests.regime_search.cases import ALL_KINDS, PACED, draw_case, random_for

SEEDS = range(1, 13)
HOPS, LONGEST_SECONDS = 8000, 60
"""Of a short run. On slow links, it is the hellos and reports of each second that cost time."""


@cache
def run(case, protocol, seed, transmissions, settling=0.0):
    """`protocol` is a name, or the items of its options."""
    protocol = protocol if isinstance(protocol, str) else dict(protocol)
    return routerd.Simulation(
        case.scenario(protocol, seed, transmissions, settling), keep_tables=False
    ).finish()


def options(name, **keys):
    return tuple({"name": name, **keys}.items())


def beyond(limit, figure):
    """The mean of `figure(seed)`, if it is clearly over the limit. A seed without a figure is passed over."""
    values = []
    for seed in SEEDS:
        if (value := figure(seed)) is not None:
            values.append(value)
        if not values or fmean(values) <= limit:
            return None
    is_clear = len(values) >= 5 and fmean(values) - 5 * stdev(values) / math.sqrt(len(values)) > limit
    return fmean(values) if is_clear else None


def differ(limit, figure):
    """Likewise, in either direction."""
    return beyond(limit, figure) or beyond(limit, lambda seed: figure(seed) and -figure(seed))


def log_ratio(ours, theirs):
    return math.log(ours / theirs) if ours and theirs else None


def lost(result):
    return 1 - (result.packets.delivered_share or 0)


def length(case, hops=HOPS):
    """The transmissions at the slowest link in which the traffic makes about so many hops."""
    longest = LONGEST_SECONDS * hops / HOPS / case.transmission
    if case.kind == "greedy":
        return min(hops / len(case.links), longest)
    packets = describe(case.scenario("static", 1, 1).plan())["offered_pps"] * case.transmission
    return min(hops / packets / (2 + len(case.links) / len(case.demands) / 3), longest)


def no_static_routing_beats_optimal(random):
    case = draw_case(random, ("poisson", "poisson", *PACED))
    time = length(case)
    weighted = case.with_costs([random.randint(1, 4) for _ in case.links])
    rivals = {
        "static": (case, "static"),
        "static on other costs": (weighted, "static"),
        "ecmp on other costs": (weighted, options("ecmp", split="turn")),
        "the least utilisation": (case, options("optimal", objective="utilisation")),
    }
    for name, rival in rivals.items():

        def lead(seed, rival=rival):
            """In delay, if it loses no more."""
            best, other = run(case, "optimal", seed, time), run(*rival, seed, time)
            gap = log_ratio(best.delay_ms.mean, other.delay_ms.mean)
            return gap and (gap if lost(other) <= lost(best) + 0.0002 else min(gap, 0))

        if found := beyond(0.02, lead):
            yield f"{name} has {1 - math.exp(-found):.1%} less delay than optimal", case


def balancers_deliver_what_optimal_does(random):
    """All but what a queue of that size loses at 90% use, as a protocol may well fill the shortest path so far."""
    name = random.choice(["halo", "halo", "backpressure", "tide"])
    case = draw_case(random, ("poisson", "constant"), loads=(0.5, 0.7))
    if name == "backpressure":  # it steers by backlogs, and needs room for them
        case = replace(case, queue=max(case.queue, 100))
    period = max(
        50 * max(512 / case.size, 1) + 2 * max(link[3] for link in case.links), 0.001 / case.transmission
    )
    protocol, settling = name, 30 * period if name == "halo" else 3 * case.round_trip + 500
    if name == "halo" and period * case.transmission < 0.05:
        protocol = options(name, period=f"{period * case.transmission:.9f}s")
    if name == "tide":
        settling = max(settling, min(2 / case.transmission, 60 * (50 + case.round_trip)))
    if settling > length(case, (20 if name == "backpressure" else 80) * HOPS):
        yield from balancers_deliver_what_optimal_does(random)
        return
    time, unavoidable = max(length(case), settling / 3), 0.005 + 0.1 * math.exp(-0.2 * case.queue)

    def loss(seed):
        ours = lost(run(case, protocol, seed, time, settling))
        return ours - (lost(run(case, "optimal", seed, time)) if ours > unavoidable else 0)

    if found := beyond(unavoidable, loss):
        yield f"{name} loses {found:.1%} more than optimal", case


def the_graph_policy_delivers_what_optimal_does(random):
    """By the balancers' limit. Its step is as many transmissions as it was in training, unless it is too short."""
    case = draw_case(random, ("poisson", "constant"), loads=(0.5, 0.7))
    step = max(50, 0.001 / case.transmission)
    protocol = options("graph_policy", step=f"{step * case.transmission:.9f}s")
    settling = 3 * case.round_trip + 30 * step
    if settling > length(case, 20 * HOPS):
        yield from the_graph_policy_delivers_what_optimal_does(random)
        return
    time, unavoidable = max(length(case), settling / 3), 0.005 + 0.1 * math.exp(-0.2 * case.queue)

    def loss(seed):
        ours = run(case, protocol, seed, time, settling)
        assert not ours.packets.looped
        return lost(ours) - (lost(run(case, "optimal", seed, time)) if lost(ours) > unavoidable else 0)

    if found := beyond(unavoidable, loss):
        yield f"graph_policy loses {found:.1%} more than optimal", case


def tuned_delivers_what_other_weights_do(random):
    """ECMP splits only evenly, so that is all that it claims."""
    case = draw_case(random, ("poisson", "constant"), most_in_flight=10_000, loads=(0.4, 0.7))
    time, unavoidable = length(case), 0.005 + 0.1 * math.exp(-0.2 * case.queue)
    if lost(run(case, "tuned", 1, time)) <= unavoidable:
        return
    for _ in range(8):
        weighted = case.with_costs([random.randint(1, 3) for _ in case.links])

        def loss(seed, weighted=weighted):
            return lost(run(case, "tuned", seed, time)) - lost(
                run(weighted, options("ecmp", split="turn"), seed, time)
            )

        if found := beyond(unavoidable, loss):
            yield f"tuned loses {found:.1%} more than ecmp on random weights", case
            return


def a_settled_figure_stays(random):
    """Settling is judged by the second, so these cases are slow enough to last for some."""
    case = draw_case(random, ("greedy", "greedy", *ALL_KINDS), loads=(0.3, 1.2))
    seconds, protocol = random.choice([10, 15, 30]), random.choice(["static", "static", "ecmp"])
    rate = min(case.rate, 8 * case.size * length(case, 3 * HOPS) / seconds)
    slower = min(1, 0.3 * rate / (8 * case.size) / max(1e-9, *(link[3] for link in case.links)))
    links = tuple((a, b, speed, delay * slower, cost) for a, b, speed, delay, cost in case.links)
    case = replace(case, rate=max(float(f"{rate:.3g}"), 1e4), links=links)
    time, settling = seconds / case.transmission, 4 / case.transmission
    for name, figure in FIGURES.items():

        def change(seed, figure=figure):
            if (short := run(case, protocol, seed, time, settling)).trending is False:
                return log_ratio(figure(run(case, protocol, seed, 4 * time, settling)), figure(short))
            return None

        if found := differ(0.2, change):
            yield f"its {name} was settled after {seconds} s, and is {math.exp(found):.2f} times off", case


def a_small_change_stays_near_the_interval(random):
    """Another seed, with 1% more delay on one link."""
    case = draw_case(random, ("greedy", "greedy", "greedy", *PACED), most_in_flight=100)
    time, changed = (
        length(case, HOPS * (3 if case.kind == "greedy" else 0.5)),
        random.randrange(len(case.links)),
    )
    links = tuple(
        (a, b, rate, delay * (1 + 0.01 * (n == changed)), cost)
        for n, (a, b, rate, delay, cost) in enumerate(case.links)
    )

    def figures(result):
        flows = {
            name: flow.goodput_bps for name, flow in result.flows.items() if flow.goodput_bps is not None
        }
        return {f"goodput of {name}": value for name, value in flows.items()} | {
            "mean delay": result.delay_ms.mean
        }

    def others(seed):
        return figures(run(replace(case, links=links), "static", 10 + seed, time, time / 4))

    for name in others(1):

        def gap(seed, name=name):
            """Over a fifth of the mean and two standard deviations."""
            values = []
            for each in SEEDS[:5]:
                values.append(figures(run(case, "static", each, time, time / 4)).get(name) or 0)
                room = 0.2 * fmean(values) + (2 * stdev(values) if len(values) > 1 else 0)
                if (off := abs((others(seed).get(name) or 0) - fmean(values))) <= room:
                    return 0
            return off / (room or off)

        if beyond(1, gap):
            yield f"the {name} leaves its interval with 1% more delay on link {changed}", case


def scaling_all_times_changes_nothing(random):
    """Hellos keep their own time, so ecmp is tried where they take nothing to speak of."""
    protocol = random.choice(["static", "ecmp", "optimal"])
    case = draw_case(
        random, ("poisson", "exponential sizes", "constant"), (1e7 if protocol == "ecmp" else 1e4, 1e9)
    )
    other = replace(case, rate=case.rate * random.choice([7, 100]))
    yield from _same_figures(case, other, protocol, f"{other.rate / case.rate:g} times as fast")


def renaming_and_reordering_change_nothing(random):
    case = draw_case(random, PACED)
    names = dict(
        zip(case.routers, (f"r{n}" for n in random.sample(range(99), len(case.routers))), strict=True)
    )
    links = [(*random.sample([names[a], names[b]], 2), *rest) for a, b, *rest in case.links]
    random.shuffle(links)
    demands = tuple((names[a], names[b], weight) for a, b, weight in case.demands)
    other = replace(case, routers=tuple(sorted(names.values())), links=tuple(links), demands=demands)
    yield from _same_figures(case, other, random.choice(["ecmp", "ecmp", "optimal"]), "renamed")


def _same_figures(case, other, protocol, how):
    time = length(case)

    def both(seed):
        return run(case, protocol, seed, time), run(other, protocol, seed, time)

    def delays(seed):
        ours, theirs = (result.delay_ms.mean for result in both(seed))
        return log_ratio(ours and ours * case.rate, theirs and theirs * other.rate)

    if found := differ(0.05, delays):
        yield f"{how}, the delay of {protocol} is {math.exp(found):.2f} times off", case
    if found := differ(0.01, lambda seed: lost(both(seed)[0]) - lost(both(seed)[1])):
        yield f"{how}, the loss of {protocol} is {found:.1%} off", case


def load_is_the_link_use(random):
    """Under the routing that uses the busiest link least. What is lost or sent again cannot be planned."""
    case = replace(draw_case(random, ("transfers", "transfers", *PACED), loads=(0.1, 0.7)), queue=10_000)
    time = max(length(case), 10 * case.round_trip * (case.kind == "transfers"))
    if time > length(case, 5 * HOPS):
        case = replace(
            case, links=tuple((a, b, rate, delay / 100, cost) for a, b, rate, delay, cost in case.links)
        )
        time = length(case)
    protocol = options("optimal", objective="utilisation")
    steady = replace(case, kind="constant") if case.kind == "bursts" else case
    settling = max(time, case.round_trip) / 2  # until packets have reached the farthest link

    def use(seed):
        result = run(case, protocol, seed, time, settling)
        busiest = max(run(steady, protocol, 9, time, settling).links, key=lambda link: link.utilisation)
        is_clean = (result.retransmits or 0) <= 0.01 * result.packets.sent
        (link,) = (each for each in result.links if (each.source, each.to) == (busiest.source, busiest.to))
        return link.utilisation / case.load - 1 if is_clean else None

    if found := differ(0.1, use):
        yield f"the busiest link's use is {found:.0%} off the load", case


def a_cut_costs_what_was_sent_into_it(random):
    """All links of the first source are cut for a fifth of the run, under a routing that does not react."""
    case = replace(draw_case(random, ("poisson", "constant"), (1e4, 1e10), loads=(0.02, 0.08)), queue=1000)
    case = replace(case, demands=case.demands[:1])
    scenario = case.scenario("static", 1, max(length(case), 20 * case.round_trip, 0.006 / case.transmission))
    plan = scenario.plan()
    fifth = (plan.duration - plan.warmup) // 5
    event = {"at": f"{plan.warmup + 2 * fifth}ns", "partition": [case.demands[0][0]], "for": f"{fifth}ns"}
    result = routerd.simulate(scenario.changed(events=[event]))
    (found,), dropped = result.events, result.packets.dropped["link_down"]
    if dropped < 20 or result.packets.dropped["queue"]:  # too few to judge, or the path is overloaded
        return
    if found.outcome in ("unharmed", "recovered"):
        yield f"a cut that lost {dropped} packets until its repair is {found.outcome}", case
    if found.lost + found.after_repair.lost != sum(result.packets.dropped.values()):
        yield f"a cut that lost {dropped} packets is charged with {found.lost}", case


def ti_lfa_loses_only_what_ran_into_the_cut(random):
    """Nobody else ever hears of the cut, so the repair alone must do."""
    case = replace(draw_case(random, ("poisson", "constant"), (1e4, 1e10), loads=(0.02, 0.08)), queue=10_000)
    case = case.with_costs([random.randint(1, 4) for _ in case.links])
    graph = nx.Graph(link[:2] for link in case.links)
    if not (cuts := [ends for ends in graph.edges if set(ends) not in map(set, nx.bridges(graph))]):
        return
    name = random.choice(["spf", "ecmp"])
    protocol = {"name": name, "protect": "ti-lfa", "spf_delay": "10h", "start": "converged"}
    scenario = case.scenario(protocol, 1, length(case))
    event = {"at": f"{scenario.plan().warmup}ns", "link": list(random.choice(cuts)), "carrier": True}
    packets = routerd.simulate(scenario.changed(events=[event])).packets
    if packets.circled or packets.dropped["no_route"] or packets.dropped["ttl"]:
        yield f"under {name}, {packets.circled} packets circled, and the drops are {packets.dropped}", case


def a_schedule_gives_what_the_file_would(random):
    """The links begin twice as fast and three times as long. A schedule mends that before traffic starts."""
    case = draw_case(random, PACED)
    links = tuple((a, b, 2 * rate, 3 * delay, cost) for a, b, rate, delay, cost in case.links)
    before, time = replace(case, links=links, load=case.load / 2), length(case)
    rows = [
        f"0.5,{a},{b},{delay * case.transmission:.9f},{rate * case.rate:.9g}"
        for a, b, rate, delay, _ in case.links
    ]
    with TemporaryDirectory() as folder:
        (file := Path(folder, "plan.csv")).write_text("\n".join(["time_s,from,to,delay_s,rate_bps", *rows]))

        def gap(seed):
            moving = before.scenario("static", seed, time).changed(schedule=str(file))
            return log_ratio(
                routerd.simulate(moving).delay_ms.mean, run(case, "static", seed, time).delay_ms.mean
            )

        if found := differ(0.02, gap):
            yield f"with a schedule, the delay is {math.exp(found):.2f} times off", case


def a_balancer_keeps_to_shortest_paths(random):
    """At a load that one path can carry."""
    name = random.choice(["letflow", "drill", "hula"])
    rates = (1e4, 1e8) if name == "hula" else (1e4, 1e11)  # its probes cost time until the traffic starts
    case = replace(draw_case(random, PACED, rates, loads=(0.02, 0.08)), queue=10_000)
    result = run(case, name, 1, length(case))
    packets = result.packets
    if packets.circled or any(packets.dropped.values()):
        yield f"under {name}, {packets.circled} packets circled, and the drops are {packets.dropped}", case
    if result.stretch not in (None, 1):
        yield f"the stretch of {name} is {result.stretch}", case
    if (more := result.control.link_share - run(case, "ecmp", 1, length(case)).control.link_share) > 0.02:
        yield f"the messages of {name} take {more:.1%} more of the links than those of ecmp", case


def drill_queues_no_more_than_chance(random):
    """On equal paths, with one destination: the shorter of two queues is no longer than one that is drawn."""
    case = draw_case(random, ("poisson", "exponential sizes", "bursts"), most_in_flight=10)
    ways = [f"m{n}" for n in range(random.randint(2, 6))]
    links = tuple((*ends, 1, case.links[0][3], 1) for way in ways for ends in (("s", way), (way, "t")))
    case = replace(case, routers=("s", "t", *ways), links=links, demands=(("s", "t", 1),), queue=10_000)

    def gap(seed):
        return log_ratio(*(run(case, name, seed, length(case)).delay_ms.mean for name in ("drill", "ecmp")))

    if found := beyond(0.01, gap):
        yield f"drill has {math.exp(found):.2f} times the delay of ecmp", case


FIGURES = {"mean delay": lambda result: result.delay_ms.mean, "goodput": lambda result: result.goodput_bps}
RELATIONS = (
    no_static_routing_beats_optimal,
    balancers_deliver_what_optimal_does,
    a_settled_figure_stays,
    a_small_change_stays_near_the_interval,
    load_is_the_link_use,
    tuned_delivers_what_other_weights_do,
    scaling_all_times_changes_nothing,
    renaming_and_reordering_change_nothing,
    a_cut_costs_what_was_sent_into_it,
    ti_lfa_loses_only_what_ran_into_the_cut,
    a_schedule_gives_what_the_file_would,
)
OF_DATACENTRES, FIRST_OF_DATACENTRES = (
    (a_balancer_keeps_to_shortest_paths, drill_queues_no_more_than_chance),
    100_000,
)
"""They have numbers of their own, so that the cases which the results name keep theirs."""
FIRST_OF_AGENTS = 200_000


def relation_of(number):
    if number >= FIRST_OF_AGENTS:
        return the_graph_policy_delivers_what_optimal_does
    relations = RELATIONS if number < FIRST_OF_DATACENTRES else OF_DATACENTRES
    return relations[number % len(relations)]


def failures(number):
    """Of the case with this number, each with the case."""
    try:
        return list(relation_of(number)(random_for(number)))
    finally:
        run.cache_clear()
